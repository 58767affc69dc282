"""The interpreter and the environment that a cluster's workers start with, and the versions that they then have."""

import json
import subprocess
import sys
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from ..model.clusters import EMBEDDED, Cluster, shown
from ..model.codec import digest, encode
from ..model.definitions import Language
from ..model.errors import Unavailable, listed
from .process import PYTHON_OPTIONS, worker_environment

_GUEST = Path(__file__).parents[1] / "worker" / "guest.py"
_FRAMES = ("pandas", "polars", "pyarrow", "numpy")
_NEEDED = ("pydantic", *_FRAMES)
_THREAD_VARIABLES = (
    "POLARS_MAX_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_MAX_THREADS",
)
_PROBE_SECONDS = 30


def thread_limits(cluster: Cluster) -> dict[str, str]:
    return dict.fromkeys(_THREAD_VARIABLES, str(cluster.threads)) if cluster.threads else {}


def guest_command(python: str) -> list[str]:
    host = {
        "version": [sys.implementation.name, *sys.version_info[:2]],
        "path": [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")],
    }
    return [python, *PYTHON_OPTIONS, str(_GUEST), json.dumps(host)]


def guest_versions(python: str) -> str:
    """Asked afresh each time, since trying new versions is what another interpreter is for."""
    try:
        done = subprocess.run(
            guest_command(python),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env=worker_environment(),
            timeout=_PROBE_SECONDS,
        )
        found = json.loads(done.stdout.splitlines()[-1])
        lacking = [name for name in _NEEDED if name not in found["packages"]]
    except (OSError, subprocess.TimeoutExpired, ValueError, LookupError, TypeError):
        raise Unavailable(
            f"The cluster's interpreter {python} is missing, or is not Python 3.11 or later.",
            "Name another with `%cluster edit NAME --python PATH`.",
        ) from None
    if lacking:
        raise Unavailable(
            f"The cluster's interpreter {python} lacks {listed(lacking)}.",
            f"Install them: `{python} -m pip install {' '.join(lacking)}`.",
        )
    return digest(found)


@cache
def _versions(*packages: str) -> str:
    try:
        return " ".join(f"{package} {version(package)}" for package in packages)
    except PackageNotFoundError:
        return ""


def engine_version(language: Language, cluster: Cluster, guest: str | None) -> str:
    """A stored result is reused only under the engine and the settings that computed it, credentials apart."""
    own = _versions(*_FRAMES) if language is Language.PYTHON else _versions("duckdb")
    if cluster == EMBEDDED:
        return own
    return digest(own, cluster.spark and _versions("pyspark"), guest, encode(shown(cluster)).decode())
