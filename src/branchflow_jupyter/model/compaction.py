"""Which of a dataset's small files are worth merging."""

from collections.abc import Sequence
from itertools import takewhile

from .filesets import DataFile
from .partitions import Partition

_SMALL = 4 * 2**20
_TINY = 256 * 2**10
_MERGED_AT = 10
_LEAST_MERGED = 6
_ENOUGH = 8 * _SMALL


def can_stay_apart(files: Sequence[DataFile]) -> bool:
    """Whether they are large enough, on average, to be read about as fast as one."""
    return sum(file.size for file in files) >= _TINY * len(files)


def to_merge(files: Sequence[DataFile], *, partitioned: bool) -> list[DataFile]:
    """Only the newest of a partition, so that its rows stay in order.

    A file joins them if it is not much larger than they are together, so a row is rewritten only a few times.
    """
    by_partition: dict[Partition, list[DataFile]] = {}
    for file in files:
        by_partition.setdefault(file.partition if partitioned else (), []).append(file)
    return [file for each in by_partition.values() if len(each) >= _MERGED_AT for file in _newest(each)]


def _newest(files: list[DataFile]) -> list[DataFile]:
    small = list(takewhile(lambda file: file.size < _SMALL, reversed(files)))
    if len(small) < _MERGED_AT:
        return []
    count, size = _LEAST_MERGED, sum(file.size for file in small[:_LEAST_MERGED])
    while count < len(small) and size < _ENOUGH and small[count].size <= max(_TINY, 2 * size):
        count, size = count + 1, size + small[count].size
    return files[-count:]
