"""The passages that are only shown live. They lie among the logs, last as long, and are in no backup."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..model.access import joined
from ..model.codec import adapter, encode
from ..model.results import Trail
from ..model.withholding import Passage
from .database import Database, is_id, new_id


@dataclass(frozen=True)
class Detail:
    passages: tuple[Passage, ...] = ()
    trail: Trail = ()
    """That of the rows which they could quote."""


def _path(database: Database, detail: str) -> Path:
    return database.path.parent / "logs" / f"{detail}.detail"


def keep(database: Database, passages: Sequence[Passage], trail: Trail) -> str:
    """The id under which they are found. A full disk loses them, and must not hide the error that they explain."""
    detail = new_id()
    with suppress(OSError):
        _path(database, detail).write_bytes(encode(Detail(tuple(passages), trail)))
    return detail


def read(database: Database, detail: str | None) -> Detail:
    """An empty one, once it has been cleaned away. Up to format 0003, a file had the passages alone."""
    if detail and is_id(detail):
        with suppress(FileNotFoundError, ValueError):
            found = adapter(Detail | tuple[Passage, ...]).validate_json(_path(database, detail).read_bytes())
            return found if isinstance(found, Detail) else Detail(found)
    return Detail()


def extend_trail(database: Database, detail: str | None, trail: Trail) -> None:
    if detail and (held := read(database, detail)).passages:
        _path(database, detail).write_bytes(encode(Detail(held.passages, joined(held.trail, trail))))
