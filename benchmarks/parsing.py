"""`dbt parse`, under a Python that has dbt: python -m benchmarks.parsing dbt SIZE REPEATS"""

import json
import statistics
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from .peers import Dbt
from .timing import expect, seconds
from .workload import CHAINS


def parsing(root: Path, size: int) -> dict[str, float]:
    """Each is the whole command, in a process of its own. The second has dbt's cache of parsed files."""
    project = Dbt(root)
    for chain in range(CHAINS):
        for level in range(size // CHAINS):
            project.save(chain, level, 1)
    command = [
        sys.executable,
        "-m",
        "dbt.cli.main",
        "parse",
        "--no-version-check",
        "--log-level-file",
        "none",
    ]

    def parse() -> None:
        subprocess.run([*command, "--profiles-dir", root], cwd=root, capture_output=True, check=True)

    first = seconds(parse)
    expect(len(json.loads((root / "target/manifest.json").read_text())["nodes"]), size)
    project.save(0, size // CHAINS - 1, 2)
    return {"first": first, "edit": seconds(parse)}


if __name__ == "__main__":
    turns = []
    for _ in range(int(sys.argv[3])):
        with tempfile.TemporaryDirectory() as folder:
            turns.append(parsing(Path(folder), int(sys.argv[2])))
    medians = {step: statistics.median(each[step] for each in turns) for step in turns[0]}
    print(json.dumps({"version": version("dbt-core"), "seconds": medians}))
