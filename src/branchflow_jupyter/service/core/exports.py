"""Knows the project's own exports again, so that an import guesses nothing about their layout."""

import hashlib
from contextlib import suppress
from pathlib import Path, PurePath

from ...model.errors import Unavailable
from ...state import settings
from ...state.database import Database, Tx

_REMEMBERED = 1_000
_END_BYTES = 2**16


def remember(db: Database, path: Path, filename: str) -> None:
    """An export is whole without this, so it succeeds where the state cannot be written."""
    if mark := _fingerprint(path, filename):
        with suppress(Unavailable), db.write(durable=False) as tx:
            others = [each for each in _known(tx) if each != mark]
            settings.put(tx, "exports", " ".join([mark, *others][:_REMEMBERED]))


def is_known(tx: Tx, path: Path, filename: str) -> bool:
    return _fingerprint(path, filename) in _known(tx)


def _known(tx: Tx) -> list[str]:
    return (settings.get(tx, "exports") or "").split()


def _fingerprint(path: Path, filename: str) -> str | None:
    """A program that saves a file in its own way changes its size or one of its ends."""
    if (suffix := PurePath(filename).suffix.lower()) not in (".csv", ".tsv", ".xlsx"):
        return None
    with path.open("rb") as file:
        start, size = file.read(_END_BYTES), path.stat().st_size
        file.seek(max(0, size - _END_BYTES))
        return hashlib.sha256(f"{suffix} {size} ".encode() + start + file.read()).hexdigest()[:16]
