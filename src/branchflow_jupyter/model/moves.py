"""Gives the batches of a source that arrives with a request the marks of their new place."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from . import births, contents
from .access import Place
from .ledgers import Entry, Ledgers
from .modes import Update
from .results import Result


@dataclass(frozen=True)
class Move:
    """The way of a source's rows into the target of a request."""

    start: Place
    end: Place
    in_production: bool
    """Production knows rows as it would its own imports, so none of its contents is ever veiled."""

    def batch(self, batch: str) -> str:
        moves = births.place_of(batch) == self.start
        return births.marked(batch, self.end, births.likeness_of(batch)) if moves else batch

    def content(self, content: str) -> str:
        return contents.unveiled(content) if self.in_production else content

    def result(self, result: Result) -> Result:
        return replace(
            result, data_id=self.content(result.data_id), batch=result.batch and self.batch(result.batch)
        )

    def entries(self, entries: Iterable[Entry]) -> tuple[Entry, ...]:
        return tuple(
            replace(
                entry,
                batches=tuple(map(self.batch, entry.batches)),
                content=entry.content and self.content(entry.content),
            )
            for entry in entries
        )

    def update(self, update: Update, ledgers: Ledgers) -> Update:
        """Where it goes on from the branch's ledger, that is copied."""
        result, added = self.result(update.result), self.entries(update.entries)
        stored = tuple(ledgers(update.extends if added else result.ledger).entries())
        if (moved := self.entries(stored)) == stored:
            return replace(update, result=result, entries=added)
        numbered = enumerate((*moved, *added))
        copies = tuple(replace(entry, id=f"{result.id}-{number}") for number, entry in numbered)
        return replace(update, result=replace(result, ledger=copies[-1].id), entries=copies, extends=None)
