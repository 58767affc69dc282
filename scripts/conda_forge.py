"""Installs conda-forge's packages into a folder, without root: `conda_forge.py FOLDER PACKAGE…`."""

import asyncio
import os
import sys
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve  # type: ignore[import-not-found]


async def main(folder: Path, packages: list[str]) -> None:
    cache = folder.with_name("cache")
    records = await solve(["conda-forge"], packages, Gateway(cache), virtual_packages=VirtualPackage.detect())
    await install(records, folder, cache, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]), sys.argv[2:]))
    os._exit(0)  # Rattler's threads can crash an interpreter that is shutting down.
