"""The branch loop, in Branchflow and in its peers."""

import json
import subprocess
import tempfile
from pathlib import Path

from .notebook import Branchflow, jupyter_server
from .workload import STEPS, medians

SIZE, REPEATS = 200, 3
PEERS = {"SQLMesh": ["sqlmesh"], "dbt": ["dbt-core<1.12", "dbt-duckdb"]}
AIMS = {"build": 4, "branch": 50, "leaf": 18, "chain": 6, "merge": 10, "nothing": 8}


def peer(name: str, module: str, *arguments: str) -> dict:
    """uv installs each in an environment of its own."""
    packages = [word for package in PEERS[name] for word in ("--with", package)]
    command = [
        "uv",
        "run",
        "--isolated",
        "--no-project",
        "--compile-bytecode",
        *packages,
        "python",
        "-m",
        module,
    ]
    done = subprocess.run([*command, name.lower(), *arguments], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{name} failed:\n{done.stderr[-3000:]}")
    return json.loads(done.stdout)


def main() -> None:
    peers = {name: peer(name, "benchmarks.peers", str(SIZE), str(REPEATS)) for name in PEERS}
    local = medians(Branchflow, SIZE, REPEATS)
    with tempfile.TemporaryDirectory() as folder, jupyter_server(Path(folder)) as url:
        served = medians(lambda _: Branchflow(url), SIZE, REPEATS)
    names = " | ".join(f"{name} {found['version']}" for name, found in peers.items())
    print(f"| Step | {names} | Branchflow | Over HTTP | Ahead by | Over HTTP | Aim |\n|---|{'--:|' * 7}")
    for step, title in STEPS.items():
        theirs, ours = [found["seconds"][step] for found in peers.values()], [local[step], served[step]]
        cells = [f"{seconds:.3f} s" for seconds in (*theirs, *ours)] + [
            f"{min(theirs) / seconds:.1f}×" for seconds in ours
        ]
        print(f"| {title} | {' | '.join(cells)} | {AIMS[step]}× |")
