"""Times the branch loop through the magics: `uv run python -m benchmarks.branch_loop`."""

import tempfile
from pathlib import Path

from .notebook import Branchflow, jupyter_server
from .workload import STEPS, medians


def main() -> None:
    local = medians(Branchflow, 200, 3)
    with tempfile.TemporaryDirectory() as folder, jupyter_server(Path(folder)) as url:
        served = medians(lambda _: Branchflow(url), 200, 3)
    print("| Step | In process | Over HTTP |\n|---|--:|--:|")
    for step, title in STEPS.items():
        print(f"| {title} | {local[step]:.3f} s | {served[step]:.3f} s |")


if __name__ == "__main__":
    main()
