"""Keeps batches on disk between two passes over them, and makes the next while one is in use."""

import os
import pickle
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Generic, TypeVar

T = TypeVar("T")


class Spool(Generic[T]):
    """`file` must be a temporary file that nothing else can write."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self.count = 0

    def append(self, batch: T) -> None:
        self._file.seek(0, 2)
        pickle.dump(batch, self._file, pickle.HIGHEST_PROTOCOL)
        self.count += 1

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        for _ in range(self.count):
            yield pickle.load(self._file)


def ahead(batches: Iterator[T]) -> Iterator[T]:
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = pool.submit(next, batches, None)
            yield batch


def spill_folder(scratch: str) -> tempfile.TemporaryDirectory[str]:
    """Named for this process, so that the service clears it away if the process is killed."""
    return tempfile.TemporaryDirectory(prefix=f"spill-{os.getpid()}-", dir=scratch)
