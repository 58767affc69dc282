"""Keeps batches on disk between passes over them, and makes the next while one is in use."""

import pickle
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import IO, Any, TypeVar

T = TypeVar("T")


@dataclass
class Spool:
    file: IO[bytes]
    """A temporary file that nothing else can write."""
    count: int = 0
    start: int = 0
    """Where in the file its batches begin."""

    def append(self, batch: object) -> None:
        pickle.dump(batch, self.file, pickle.HIGHEST_PROTOCOL)
        self.count += 1

    def __iter__(self) -> Iterator[Any]:
        self.file.seek(self.start)
        return (pickle.load(self.file) for _ in range(self.count))


def ahead(batches: Iterator[T]) -> Iterator[T]:
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch
