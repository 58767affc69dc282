"""Times two ways of doing a thing, and prints their ratio."""

import statistics
import time
from collections.abc import Callable


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def medians(*actions: Callable[[], object], repeats: int) -> list[float]:
    """The actions take turns, so that the machine's moods fall on all alike. The first turn is not counted."""
    turns = [[seconds(action) for action in actions] for _ in range(repeats + 1)][1:]
    return [statistics.median(column) for column in zip(*turns, strict=True)]


def header() -> None:
    print("| Work | Takes | Against | Ratio | Aim |\n|---|--:|--:|--:|--:|")


def row(title: str, ours: float, against: float, most: float) -> None:
    print(
        f"| {title} | {ours:.3f} s | {against:.3f} s | {ours / against:.2f}× | at most {most}× |", flush=True
    )


def expect(found: object, wanted: object) -> None:
    if found != wanted:
        raise AssertionError(f"Found {found}, and expected {wanted}.")
