"""Each way of installing gives a working product, away from this checkout and with no Node."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import nbformat
import pytest

from scripts.toolchain import programs_of, uv
from tests.browser.server import REPOSITORY, isolated_environment, running_lab

# One worker makes the repository once. The limit leaves room for downloads on a machine with no caches.
pytestmark = [pytest.mark.xdist_group("packaging"), pytest.mark.timeout(900)]


def run(*command: object, cwd: Path, env: dict[str, str] | None = None) -> str:
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """What a clone would hold if the work in this checkout were committed."""
    folder = tmp_path_factory.mktemp("repository")
    names = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=REPOSITORY)
    for name in names.split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]
    run("git", *author, "commit", "--message", "Everything", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory: pytest.TempPathFactory) -> Path:
    return tmp_path_factory.mktemp("environment")


@pytest.fixture
def python(environment: Path) -> Path:
    """An environment with only the locked dependencies. Linking them from uv's cache takes a second."""
    options = ["--frozen", "--no-dev", "--extra=tour", "--no-install-project", f"--python={sys.executable}"]
    options.append("--no-compile-bytecode")  # The tour imports only a small part of what is installed.
    run(uv(), "sync", *options, cwd=REPOSITORY, env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(environment)})
    assert not (environment / "share/jupyter/labextensions/branchflow-jupyter/package.json").exists()
    return programs_of(environment) / "python"


@pytest.fixture
def without_node(tmp_path: Path) -> dict[str, str]:
    """An environment whose PATH holds git and a shell, and nothing else."""
    programs = tmp_path / "programs"
    programs.mkdir()
    for name in ("git", "sh"):
        (programs / name).symlink_to(str(shutil.which(name)))
    return isolated_environment(tmp_path) | {"PATH": str(programs)}


def test_a_wheel_made_from_an_sdist_is_whole(python: Path, tmp_path: Path) -> None:
    build = [uv(), "build", "--out-dir", tmp_path / "dist", f"--python={sys.executable}"]
    # This checkout's front end is built already. The next test builds one.
    run(*build, "--sdist", cwd=REPOSITORY, env=os.environ | {"HATCH_BUILD_NO_HOOKS": "true"})
    run(*build, "--wheel", *(tmp_path / "dist").glob("*.tar.gz"), cwd=tmp_path)
    (wheel,) = (tmp_path / "dist").glob("*.whl")

    run(uv(), "pip", "install", "--python", python, f"{wheel}[tour]", cwd=tmp_path)

    assert_both_extensions_load(python, tmp_path / "lab")
    package = REPOSITORY / "src" / "branchflow_jupyter"
    files = (each for each in package.rglob("*") if each.is_file() and each.suffix != ".pyc")
    assert {each.relative_to(package.parent).as_posix() for each in files} <= set(ZipFile(wheel).namelist())


def test_pip_installs_from_git_without_node(
    repository: Path, python: Path, without_node: dict[str, str], tmp_path: Path
) -> None:
    run(uv(), "pip", "install", "--python", python, "pip", cwd=tmp_path)

    run(python, "-m", "pip", "install", f"git+{repository.as_uri()}", cwd=tmp_path, env=without_node)

    assert_both_extensions_load(python, tmp_path / "lab")
    assert_the_tour_runs(python, tmp_path / "tour")


def assert_both_extensions_load(python: Path, folder: Path) -> None:
    with running_lab(folder, python) as server:
        assert server.call("dataflow.list") == []

        found = re.search(r'id="jupyter-config-data"[^>]*>(.*?)</script>', server.read("lab"), re.DOTALL)
        assert found
        extensions = {one["name"]: one for one in json.loads(found[1])["federated_extensions"]}
        entry = extensions["branchflow-jupyter"]["load"]
        assert "branchflow-jupyter" in server.read(f"lab/extensions/branchflow-jupyter/{entry}")


def assert_the_tour_runs(python: Path, folder: Path) -> None:
    folder.mkdir()
    tour = shutil.copy(REPOSITORY / "notebooks" / "01-tour.ipynb", folder)
    environment = isolated_environment(folder) | {"PATH": str(python.parent)}

    run(python.parent / "jupyter-execute", "--inplace", tour, cwd=folder, env=environment)

    cells = nbformat.read(tour, as_version=4).cells
    shown = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    assert any("application/vnd.branchflow.view+json" in data for data in shown)
    assert any("336,776" in data.get("text/plain", "") for data in shown)
