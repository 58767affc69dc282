"""`uv run python -m benchmarks [NAME…]` prints the tables of `docs/performance.md`."""

import importlib
import os
import platform
import sys

import psutil

# `memory` counts this process too, so it comes before those that fill it.
NAMES = (
    "memory",
    "databases",
    "branch_loop",
    "daily",
    "in_and_out",
    "many_files",
    "big_data",
    "keys_and_partitions",
    "verbs",
    "growth",
    "lineage",
    "correcting",
    "applying",
    "catalog",
    "store",
    "clusters",
)

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {unknown.pop()!r}. Choose from {', '.join(NAMES)}.")
print(
    f"{os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB, Python {platform.python_version()}"
)
for name in sys.argv[1:] or NAMES:
    print(f"\n{name}, at a load of {os.getloadavg()[0]:.1f}\n", flush=True)
    importlib.import_module(f"benchmarks.{name}").main()
