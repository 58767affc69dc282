"""Which batches a dataset holds, recorded apart from the files that it has now."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from . import births, contents
from .access import Place
from .filesets import DataFile
from .taken_files import TakenFile


@dataclass(frozen=True)
class Entry:
    """What one write took in."""

    id: str
    batches: tuple[str, ...]
    """Several, where a step took them in one go. Their rows can then no longer be told apart."""
    files: tuple[DataFile, ...] = ()
    """The rows that they gave, for the steps that this dataset feeds. They stay when its own files are merged."""
    content: str | None = None
    """For an import, the hash of its rows."""
    rows_in_0001: int | None = None
    """How many it has, if it is from format 0001. That always used MD5, and left out digits cut from timestamps."""
    born: int | None = None
    """When the last of its batches entered, in microseconds since 1970."""
    condensed: bool = False
    """Whether a rebuild has left it only the rows that a keyed dataset had then, and not all that its batches wrote."""
    taken: tuple[TakenFile, ...] = ()
    """All that an entry has in the ledger of a source's files."""


@dataclass
class _Log:
    """Entries, with where each entry, batch and content first stands. It only ever grows."""

    entries: list[Entry] = field(default_factory=list)
    ids: dict[str, int] = field(default_factory=dict)
    batches: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    """By their hash."""
    places: dict[Place, int] = field(default_factory=dict)
    likes: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    """By the outline of a step's own batch."""
    contents: dict[str, int] = field(default_factory=dict)
    unveiled: dict[str, int] = field(default_factory=dict)
    outlines: dict[str, list[int]] = field(default_factory=dict)
    sizes_in_0001: dict[int, int] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    def add(self, entry: Entry) -> None:
        position = self.ids[entry.id] = len(self.entries)
        self.entries.append(entry)
        for batch in entry.batches:
            self.batches.setdefault(births.hash_of(batch), []).append((position, batch))
            if place := births.place_of(batch):
                self.places.setdefault(place, position)
            if likeness := births.likeness_of(batch):
                self.likes.setdefault(likeness.outline, []).append((position, batch))
        if entry.content:
            self.contents.setdefault(entry.content, position)
            if (bare := contents.unveiled(entry.content)) != entry.content:
                self.unveiled.setdefault(bare, position)
            if outline := contents.outline_of(entry.content):
                self.outlines.setdefault(outline, []).append(position)
            if entry.rows_in_0001 is not None:
                self.sizes_in_0001.setdefault(entry.rows_in_0001, position)


class Ledger:
    """An immutable list of entries. Its id is that of the last.

    A ledger is the start of a log that it shares with those that extend it. So adding an entry and finding a
    batch take no longer at the 2,000th than at the 20th.
    """

    def __init__(self, entries: Iterable[Entry] = ()) -> None:
        self._log = _Log()
        for entry in entries:
            self._log.add(entry)
        self._length = len(self._log.entries)

    def extended(self, entry: Entry) -> "Ledger":
        log = self._log
        with log.lock:
            if 0 < self._length == len(log.entries):
                log.add(entry)
        if log.ids.get(entry.id) != self._length:
            return Ledger([*self.entries(), entry])
        longer = Ledger()
        longer._log, longer._length = log, self._length + 1
        return longer

    def _position(self, index: dict[str, int], key: str | None) -> int | None:
        position = None if key is None else index.get(key)
        return position if position is not None and position < self._length else None

    def entries(self, *, after: str | None = None) -> list[Entry]:
        """Oldest first: those that follow the entry `after`, or all if it is not among them."""
        position = self._position(self._log.ids, after)
        return self._log.entries[0 if position is None else position + 1 : self._length]

    @property
    def last_with_rows(self) -> Entry | None:
        newest_first = (self._log.entries[position] for position in reversed(range(self._length)))
        return next((entry for entry in newest_first if entry.files), None)

    def goes_on_from(self, other: "Ledger") -> bool:
        """Whether it starts with the same writes, under whatever ids and marks."""
        ours, theirs = (
            [(list(map(births.hash_of, entry.batches)), entry.files) for entry in each.entries()]
            for each in (self, other)
        )
        return ours[: len(theirs)] == theirs

    def holds(self, batch: str) -> bool:
        """Under any mark. So only those who may compare the two may learn the answer."""
        return bool(self.equals_of(batch))

    def equals_of(self, batch: str) -> list[str]:
        """Those of its batches that are this one, with their own marks."""
        found = self._log.batches.get(births.hash_of(batch), ())
        return [each for position, each in found if position < self._length]

    def likes_of(self, batch: str) -> list[str]:
        """Those that look the same, and that another DuckDB hashed."""
        if (likeness := births.likeness_of(batch)) is None:
            return []
        found = self._log.likes.get(likeness.outline, ())
        return [
            each
            for position, each in found
            if position < self._length and births.likeness_of(each) != likeness
        ]

    @property
    def birthplaces(self) -> set[Place]:
        return {place for place, position in self._log.places.copy().items() if position < self._length}

    def following(self, batch: str | None) -> Entry | None:
        """The next entry with rows after that of a batch which it holds. After None, that is the first."""
        position, _ = (
            self._log.batches.get(births.hash_of(batch), [(self._length, "")])[0] if batch else (-1, "")
        )
        later = range(position + 1, self._length)
        return next((entry for each in later if (entry := self._log.entries[each]).files), None)

    def batch_of(self, content: str | None) -> str | None:
        """The batch as which rows with this hash were first imported."""
        position = self._position(self._log.contents, content)
        return None if position is None else self._log.entries[position].batches[0]

    def veiled_as(self, content: str) -> str | None:
        """The content by which it knows these rows, if they came under any branch's veil."""
        position = self._position(self._log.unveiled, content)
        return None if position is None else self._log.entries[position].content

    def has_rows_of(self, content: str) -> bool:
        """Whether they came before, veiled or not."""
        bare = contents.unveiled(content)
        return bool(self.batch_of(bare) or self.veiled_as(bare))

    def had_in_0001(self, rows: int) -> bool:
        """Whether an import of so many rows is from format 0001."""
        return self._log.sizes_in_0001.get(rows, self._length) < self._length

    def is_from_0001(self, content: str) -> bool:
        position = self._position(self._log.contents, content)
        return position is not None and self._log.entries[position].rows_in_0001 is not None

    def lookalikes(self, content: str) -> list[Entry]:
        """The imports that may have had the same rows, and that another DuckDB hashed."""
        positions = self._log.outlines.get(contents.outline_of(content) or "", ())
        entries = (self._log.entries[position] for position in positions if position < self._length)
        return [entry for entry in entries if not contents.comparable(entry.content or "", content)]


def ledger_of(*batches: str | None) -> Ledger:
    return Ledger([Entry("", tuple(filter(None, batches)))])


NO_BATCHES = Ledger()
Ledgers = Callable[[str | None], Ledger]
"""Gives the ledger that has an id, and `NO_BATCHES` for None."""
