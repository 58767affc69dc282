"""Finds or installs uv, which sets up everything else. Uses nothing but the standard library."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TOOLS = ROOT / ".tools"


def programs_of(environment: Path) -> Path:
    return environment / ("Scripts" if os.name == "nt" else "bin")


def uv() -> str:
    """The path of uv. A machine without it gets a copy inside this checkout, and nowhere else."""
    programs = programs_of(TOOLS)
    if found := shutil.which("uv") or shutil.which("uv", path=programs):
        return found
    print(f"Installing uv into {TOOLS}", flush=True)
    if subprocess.call([sys.executable, "-m", "venv", TOOLS]):
        sys.exit("This Python cannot make a virtual environment. On Debian or Ubuntu, install python3-venv.")
    if subprocess.call([programs / "python", "-m", "pip", "install", "--quiet", "uv"]):
        sys.exit("uv could not be installed. Check that this machine can reach PyPI.")
    return str(programs / "uv")
