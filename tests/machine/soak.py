"""Many short-lived projects, each with a seed of its own. It is quickest with TMPDIR=/dev/shm."""

import argparse
import multiprocessing
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from .machine import Disagreement, play, shorten

LENGTH = 100
OUTCOMES = ("changed", "no effect", "refused", "failed")


def attempt(seed, seconds):
    """A project's counts, or the report of its disagreement."""
    try:
        return play(seed, LENGTH)
    except Disagreement as found:
        return str(shorten(found, seconds))


def report(counts):
    print(f"{'':16}", *(f"{outcome:>10}" for outcome in OUTCOMES))
    for verb in sorted({verb for verb, outcome in counts if outcome in OUTCOMES}):
        print(f"{verb:16}", *(f"{counts[verb, outcome]:10,}" for outcome in OUTCOMES))
    for case in sorted(case for case, outcome in counts if outcome == "seen"):
        print(f"{counts[case, 'seen']:8,}  {case}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operations", type=int)
    parser.add_argument("--seed", type=int, default=0, help="that of the first project")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--shorten", type=float, default=60, help="seconds to spend on each disagreement")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed - (-options.operations // LENGTH))
    counts, failures, start = Counter(), 0, time.monotonic()
    with ProcessPoolExecutor(options.processes, multiprocessing.get_context("spawn")) as pool:
        for result in pool.map(partial(attempt, seconds=options.shorten), seeds):
            if isinstance(result, str):
                failures += 1
                print(result, flush=True)
            else:
                counts += result
    report(counts)
    done = sum(count for (_, outcome), count in counts.items() if outcome in OUTCOMES)
    seconds = time.monotonic() - start
    print(f"{done:,} operations passed in {seconds:.0f} s. {failures} of {len(seeds)} projects failed.")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
