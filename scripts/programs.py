"""Gets the programs that the tests need and PyPI lacks. Uses nothing but the standard library."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from toolchain import ROOT, TOOLS, uv

_LEAST_JAVA = 17
_RATTLER = "py-rattler>=0.30,<0.31"
_CHROMIUMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")


def provide_bubblewrap() -> None:
    if sys.platform == "linux" and not shutil.which("bwrap"):
        os.environ["PATH"] += os.pathsep + str(_from_conda_forge("bubblewrap") / "bin")


def provide_seaweedfs() -> None:
    if not shutil.which("weed"):
        os.environ["PATH"] += os.pathsep + str(_from_conda_forge("seaweedfs", ">=4.18") / "bin")


def provide_java() -> None:
    if _java_version() < _LEAST_JAVA:
        folder = _from_conda_forge("openjdk", "21.*")
        os.environ["JAVA_HOME"] = str(folder / ("Library/lib/jvm" if os.name == "nt" else "lib/jvm"))


def provide_databases() -> None:
    """The tests start them from there, whatever else the machine has."""
    _from_conda_forge("postgresql")
    _from_conda_forge("mysql-server")


def provide_chromium() -> None:
    """conda-forge has none. Debian's brings the libraries that it needs, which Playwright's download does not."""
    if any(map(shutil.which, _CHROMIUMS)) or _from_debian("chromium", "fonts-liberation"):
        return
    if subprocess.call([shutil.which("python") or "python", "-m", "tests.browser.chromium"]):
        sys.exit(
            "Chromium could not be downloaded. Install it or Chrome on the PATH, as with `apt install chromium`."
        )


def _java_version() -> int:
    """That of the Java which Spark would start, or 0."""
    home = os.environ.get("JAVA_HOME")
    if not (java := shutil.which("java", path=str(Path(home, "bin")) if home else None)):
        return 0
    said = subprocess.run([java, "-version"], capture_output=True, text=True, errors="replace").stderr
    found = re.search(r'version "(\d+)', said)
    return int(found[1]) if found else 0


def _from_conda_forge(package: str, version: str = "*") -> Path:
    folder = TOOLS / "conda-forge" / package
    if not (finished := folder / "finished").exists():
        print(f"Installing {package} into {folder}", flush=True)
        python = [uv(), "run", "--no-project", "--isolated", "--with", _RATTLER, "python"]
        if subprocess.call([*python, ROOT / "scripts" / "conda_forge.py", folder, f"{package} {version}"]):
            sys.exit(f"{package} could not be installed. Check that this machine can reach conda-forge.")
        finished.touch()
    return folder


def _from_debian(*packages: str) -> bool:
    """Only for root, as in a container."""
    if not (shutil.which("apt-get") and os.geteuid() == 0):
        return False
    print(f"Installing {' and '.join(packages)} with apt", flush=True)
    apt = ["env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq", "--yes"]
    commands = (["update"], ["install", "--no-install-recommends", *packages])
    return not any(subprocess.call([*apt, *command]) for command in commands)
