"""Finds a Chromium to test in. Run as a module, it downloads Playwright's if the machine has none."""

import shutil
import subprocess
import sys

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")

QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    # A page lives for seconds, too short for the optimising compilers to repay their work.
    "--js-flags=--max-opt=1 --no-flush-bytecode --min-semi-space-size=64 --max-semi-space-size=64",
]


def on_path() -> str | None:
    return next(filter(None, map(shutil.which, _NAMES)), None)


if __name__ == "__main__" and on_path() is None:
    sys.exit(subprocess.call([sys.executable, "-m", "playwright", "install", "chromium"]))
