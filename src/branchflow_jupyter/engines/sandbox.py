"""Walls a Python worker off from the project with bubblewrap, so that code on a branch is no way round review."""

import os
import shutil
import subprocess
import sys
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from ..model.errors import Refused, listed
from ..model.parties import Party, Person
from .process import IN_UTC

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
# Not all of /etc, where a Hub keeps its secrets.
_ETC = (
    "alternatives ld.so.cache localtime hosts resolv.conf nsswitch.conf passwd group "
    "ssl/certs ssl/openssl.cnf pki/tls/certs pki/ca-trust"
)
_VARIABLES = ("PATH", "LANG", "LC_ALL", "SSL_CERT_FILE", "SSL_CERT_DIR", "OPENBLAS_CORETYPE")
_NAMING_CREDENTIALS = ("AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE")
_WALLS = (
    "--unshare-all",
    "--die-with-parent",
    "--cap-drop",
    "ALL",
    "--proc",
    "/proc",
    "--dev",
    "/dev",
)
_WHERE_PYTHON_IS = "import sys; print(sys.prefix, sys.base_prefix, *sys.path, sep='\\n')"

WORKING_DIRECTORY = "/tmp"


@cache
def _installation(python: str) -> list[str]:
    """The folders of an interpreter, of its libraries, and of this package."""
    found = subprocess.check_output([python, "-P", "-c", _WHERE_PYTHON_IS], text=True, env={}).splitlines()
    links = [Path(python)]
    while links[-1].is_symlink():
        links.append(links[-1].parent / links[-1].readlink())
    return [*filter(None, found), *(str(link.parent) for link in links), str(Path(__file__).parents[1])]


def plain_environment(home: str, more: Iterable[str] = ()) -> dict[str, str]:
    """Of this process's variables it has only those that can hold no credential, and `more`."""
    passed = {name: os.environ[name] for name in (*_VARIABLES, *more) if name in os.environ}
    return {**passed, **IN_UTC, "HOME": home}


@dataclass(frozen=True)
class Sandbox:
    """Inside are the network, the system's programs, Python, `shared`, and only a step's own part of the project."""

    home: Path
    shared: tuple[Path, ...] = ()
    """Folders that steps may read, such as those that extractors fetch files from."""
    variables: tuple[str, ...] = ()
    """More of the service's environment variables for steps to have."""

    hidden: tuple[Path, ...] = ()
    """Folders and files that they may not, wherever those lie. `home` is one anyway."""
    private: tuple[tuple[Path, Party], ...] = ()
    """Folders that no step may read, each with someone who may watch it."""

    @property
    def _closed(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys((self.home, *self.hidden, *(each.resolve() for each, _ in self.private))))

    def as_watched_by(self, people: Collection[Person]) -> "Sandbox":
        """With the private folders that all of them may watch among the shared ones."""
        theirs = [
            folder
            for folder in dict(self.private)
            if all(any(at == folder and to.includes(each) for at, to in self.private) for each in people)
        ]
        others = tuple(each for each in self.private if each[0] not in theirs)
        return replace(self, shared=(*self.shared, *theirs), private=others)

    def hiding(self, *folders: Path) -> "Sandbox":
        return replace(self, hidden=(*self.hidden, *(each.resolve() for each in folders)))

    def without_store(self) -> "Sandbox":
        """Steps are given copies of their inputs, and never a way to the store that has all the others."""
        if passed := [name for name in self.variables if name.startswith("AWS_") and "REGION" not in name]:
            raise Refused(
                f"{listed(passed)} cannot be passed to Python steps, since the warehouse is in a store.",
                "Give a step credentials of its own, with `%variable set NAME --secret`.",
            )
        named = (os.environ.get(name) for name in _NAMING_CREDENTIALS)
        return self.hiding(Path("~/.aws").expanduser(), *map(Path, filter(None, named)))

    def hides(self, path: Path) -> bool:
        return any(map(path.resolve().is_relative_to, self._closed))

    def environment(self) -> dict[str, str]:
        return plain_environment(WORKING_DIRECTORY, self.variables)

    def command(
        self, python: str, readable: Iterable[str], outbox: Path | None = None, *, offline: bool = False
    ) -> list[str]:
        """What to put before a command. Of the project, it can then read `readable` and write in `outbox`."""
        outside = (
            *_SYSTEM,
            *(f"/etc/{name}" for name in _ETC.split()),
            *_installation(python),
            *_installation(sys.executable),
            *map(str, self.shared),
        )
        words = [
            shutil.which("bwrap") or "bwrap",
            *_WALLS,
            *["--share-net"] * (not offline),
            "--tmpfs",
            WORKING_DIRECTORY,
        ]
        for path in dict.fromkeys(outside):
            words += ["--ro-bind-try", path, path]
        # The project may lie inside one of those folders, under any of its names.
        for path in dict.fromkeys(outside):
            real = Path(path).resolve()
            for each in (x for x in self._closed if x.is_relative_to(real) and x.exists()):
                cover = ["--tmpfs"] if each.is_dir() else ["--ro-bind", os.devnull]
                words += [*cover, str(path / each.relative_to(real))]
        for path in readable:
            words += ["--ro-bind", path, path]
        if outbox:
            words += ["--bind", str(outbox), str(outbox)]
        return [*words, "--chdir", WORKING_DIRECTORY, "--"]

    def check(self) -> None:
        """Refuse, with the way to set it up, unless a sandbox can really be made here."""
        if cause := _why_unavailable(tuple(self.command(sys.executable, ()))):
            raise Refused(
                f"A team's Python steps run only in a sandbox, and this service cannot make one: {cause}",
                "An administrator installs bubblewrap (`apt install bubblewrap`), allows the service's account to make "
                "user namespaces, and restarts the service. SQL and low-code need none of that.",
            )


@cache
def _why_unavailable(command: tuple[str, ...]) -> str | None:
    if shutil.which(command[0]) is None:
        return "bubblewrap is not installed."
    tried = subprocess.run(
        [*command, sys.executable, "-c", ""], capture_output=True, text=True, env={}, check=False
    )
    return (tried.stderr.strip() or "bubblewrap failed.") if tried.returncode else None
