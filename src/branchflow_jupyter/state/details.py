"""The passages that are only shown live. They lie among the logs, last as long, and are in no backup."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..model.codec import decode, encode
from ..model.withholding import Passage
from .database import Database, is_id, new_id


def _path(database: Database, detail: str) -> Path:
    return database.path.parent / "logs" / f"{detail}.detail"


def keep(database: Database, passages: Sequence[Passage]) -> str:
    """The id under which they are found. A full disk loses them, and must not hide the error that they explain."""
    detail = new_id()
    with suppress(OSError):
        _path(database, detail).write_bytes(encode(tuple(passages), tuple[Passage, ...]))
    return detail


def read(database: Database, detail: str | None) -> tuple[Passage, ...]:
    """Nothing, once they have been cleaned away."""
    if detail and is_id(detail):
        with suppress(FileNotFoundError, ValueError):
            return decode(tuple[Passage, ...], _path(database, detail).read_bytes())
    return ()
