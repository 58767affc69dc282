"""Holds a worker to a cluster's limit on memory."""

import contextlib
import threading
from collections.abc import Iterator

from ..model.clusters import size_text
from ..model.errors import Unavailable
from .process import Worker

_POLL_SECONDS = 0.05


@contextlib.contextmanager
def memory_limit(worker: Worker, megabytes: int) -> Iterator[None]:
    """Resident memory is watched: frame libraries reserve far more than they use, which defeats an rlimit."""
    import psutil

    done = threading.Event()
    too_much = Unavailable(
        f"It was stopped for using more than its cluster's {size_text(megabytes)} of memory.",
        "Take the input as a `pl.LazyFrame`, write the step in SQL, or raise the cluster's `--memory`.",
    )

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(worker.pid)
                family = (process, *process.children(recursive=True))
                if sum(each.memory_info().rss for each in family) > megabytes * 2**20:
                    worker.kill(too_much)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        done.set()
