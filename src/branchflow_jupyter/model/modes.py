"""One strategy for each refresh mode. No other code asks which mode a dataset is in."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .births import is_named_for
from .definitions import Mode, Sensitivity
from .errors import Refused
from .filesets import DataFile, FileChange, FileSet
from .ledgers import Entry, Ledger, Ledgers
from .partitions import Partitioning
from .results import Result
from .taken_files import TakenFile
from .types import Schema, field_ids


@dataclass(frozen=True)
class NewRows:
    schema: Schema
    """Empty when the step had no frame to give."""
    files: tuple[DataFile, ...] = ()
    file_set: str | None = None
    """A stored set that is exactly `files`, if there is one."""
    data_id: str | None = None
    batches: tuple[str, ...] = ()
    """The batches that they are, or were made from by a step that takes batches."""
    content: str | None = None
    """The hash by which an import of the same rows is to be known."""
    read: tuple[str, ...] = ()
    """Batches that count as taken from now on, though they gave no rows."""
    partitioning: Partitioning = ()
    born: int | None = None
    sketch: tuple[tuple[int, int], ...] = ()
    differs_from: tuple[str, FileChange] | None = None
    """A stored set that has many of `files`, and how they differ from it."""
    displaced: FileChange = FileChange((), ())  # noqa: RUF009
    """In a keyed mode, the files that held rows which these replace, and those that now hold the rest."""
    marks: FileChange = FileChange((), ())  # noqa: RUF009
    """In a keyed mode, how the result's marks change."""

    @property
    def count(self) -> int:
        return sum(file.rows for file in self.files)


@dataclass(frozen=True)
class Update:
    """A new result, with the records that are to be stored with it."""

    result: Result
    file_sets: tuple[FileSet, ...] = ()
    """Each after any of them that it builds on."""
    entries: tuple[Entry, ...] = ()
    """They follow the ledger `extends`, and the last is the result's."""
    extends: str | None = None
    noted: tuple[str | None, Entry] | None = None
    """The ledger of files that the result's follows, and what it adds."""

    def noting(self, earlier: str | None, files: Sequence[TakenFile]) -> "Update":
        if not files:
            return self.but(taken=earlier)
        entry = Entry(f"{self.result.id}-taken", (), taken=tuple(files))
        return replace(self.but(taken=entry.id), noted=(earlier, entry))

    def but(self, **fields: object) -> "Update":
        return replace(self, result=replace(self.result, **fields))  # type: ignore[arg-type]


class Refresh(ABC):
    """What a write does to the rows that a dataset has."""

    takes_batches: bool
    """Whether its step has a feed, and executes for the batches that it lacks. If not, it follows from its inputs."""
    accumulates: bool
    """Whether it holds many batches' rows. They cannot be computed again, and a reader takes them by its ledger."""
    keyed = False
    """Whether a batch's rows take the place of those with their keys. It then takes one batch at a time."""
    keeps_versions = False
    """Whether those stay, as rows that have ended."""
    mode = Mode.REPLACE
    verb = "append"
    """What a message says that it does with a batch's rows."""

    @property
    def adds(self) -> bool:
        """Whether rows that it takes twice are there twice."""
        return self.accumulates and not self.keyed

    @abstractmethod
    def base(self, held: Result | None, *, inherited: bool) -> Result | None:
        """What a branch's write builds on, of the result that it reads."""

    @abstractmethod
    def write(self, result_id: str, base: Result | None, rows: NewRows, level: Sensitivity) -> Update:
        """The files, batches and sensitivity that writing `rows` leaves."""

    @abstractmethod
    def why_skip(self, base: Result, ledger: Ledger, content: str) -> str | None:
        """Why importing rows with this hash would change nothing, if it would not."""

    @abstractmethod
    def receive(self, result_id: str, base: Result | None, arriving: Result, ledgers: Ledgers) -> Update:
        """What a source's rows from a merged branch leave. They are taken as an import of them would be."""

    @abstractmethod
    def emptied(self, blank: Result, held: Result) -> Result:
        """`blank`, with whatever of `held` a reset must not forget."""

    @abstractmethod
    def restored(self, earlier: Result, held: Result) -> Result:
        """`earlier`, with whatever of `held` going back must not forget."""


class Replace(Refresh):
    """Its rows are one batch. A source's ledger lists those that it has had, so that one is known when it returns."""

    takes_batches = accumulates = False

    def base(self, held: Result | None, *, inherited: bool) -> Result | None:
        return held

    def write(self, result_id: str, base: Result | None, rows: NewRows, level: Sensitivity) -> Update:
        ledger = base.ledger if base else None
        earlier, change = rows.differs_from or (None, FileChange(rows.files, ()))
        file_sets = (change.over(earlier, result_id),) if rows.files and not rows.file_set else ()
        entries = (Entry(result_id, rows.batches, content=rows.content),) if rows.content else ()
        result = Result(
            id=result_id,
            data_id=rows.data_id or result_id,
            files=result_id if file_sets else rows.file_set,
            row_count=rows.count,
            sensitivity=level,
            batch=rows.batches[0] if rows.batches else None,
            ledger=result_id if entries else ledger,
            partitioning=rows.partitioning,
            born=rows.born,
            sketch=rows.sketch,
        )
        return Update(result, file_sets, entries, ledger)

    def why_skip(self, base: Result, ledger: Ledger, content: str) -> str | None:
        return "Skipped: it has exactly these rows already." if base.data_id == content else None

    def receive(self, result_id: str, base: Result | None, arriving: Result, ledgers: Ledgers) -> Update:
        ledger = base.ledger if base else None
        known = (
            ledgers(ledger).batch_of(arriving.data_id)
            if is_named_for(arriving.batch, arriving.data_id)
            else None
        )
        entries = (
            (Entry(result_id, (arriving.batch,), content=arriving.data_id),)
            if arriving.batch and not known
            else ()
        )
        result = replace(
            arriving, id=result_id, batch=known or arriving.batch, ledger=result_id if entries else ledger
        )
        return Update(result, (), entries, ledger)

    def emptied(self, blank: Result, held: Result) -> Result:
        return replace(blank, batch=held.batch, content=held.content or held.data_id, ledger=held.ledger)

    def restored(self, earlier: Result, held: Result) -> Result:
        return replace(earlier, visible=held.schema, ledger=held.ledger)


class Append(Refresh):
    takes_batches = accumulates = True
    mode = Mode.APPEND

    def base(self, held: Result | None, *, inherited: bool) -> Result | None:
        """A branch's first append starts from nothing, whatever it inherited."""
        return None if inherited else held

    def write(self, result_id: str, base: Result | None, rows: NewRows, level: Sensitivity) -> Update:
        entries = (
            [Entry(result_id, rows.batches, rows.files, rows.content, born=rows.born)] if rows.batches else []
        )
        read = [Entry(f"{result_id}-read", rows.read)] if rows.read else []
        return self._with(result_id, base, read + entries, rows, level)

    def why_skip(self, base: Result, ledger: Ledger, content: str) -> str | None:
        seen = (
            f"Skipped: exactly these rows were imported before. Use `--again` to {self.verb} them once more."
        )
        return seen if ledger.batch_of(content) else None

    def receive(self, result_id: str, base: Result | None, arriving: Result, ledgers: Ledgers) -> Update:
        if base is None:
            return Update(replace(arriving, id=result_id))
        lacking = _lacking(ledgers(base.ledger), ledgers(arriving.ledger))
        entries = [replace(entry, id=f"{result_id}-{number}") for number, entry in enumerate(lacking)]
        update = self._with(result_id, base, entries, NewRows(arriving.schema), arriving.sensitivity)
        return update.but(recipe=None, remembered=arriving.remembered)

    def _with(
        self, result_id: str, base: Result | None, entries: list[Entry], rows: NewRows, level: Sensitivity
    ) -> Update:
        base = base or Result(result_id, result_id, mode=self.mode, produced=())
        result = replace(base, id=result_id, voided=None, ledger=entries[-1].id if entries else base.ledger)
        marks = (rows.marks.over(base.marks, f"{result_id}-marks"),) if rows.marks else ()
        result = replace(result, marks=marks[0].id) if marks else result
        files = tuple(file for entry in entries for file in entry.files)
        if not (change := replace(rows.displaced, added=(*rows.displaced.added, *files))):
            result = (
                result
                if base.row_count or not rows.schema
                else replace(result, partitioning=rows.partitioning)
            )
            return Update(result, marks, tuple(entries), base.ledger)
        result = replace(
            result,
            data_id=result_id,
            files=result_id,
            row_count=base.row_count + change.net_rows,
            sensitivity=Sensitivity.highest([base.sensitivity, level]),
            batch=entries[-1].batches[-1],
            born=entries[-1].born,
            produced=tuple(sorted(field_ids(base.filled) | field_ids(rows.schema))),
            # Files that are split in two ways are in effect not split at all.
            partitioning=rows.partitioning
            if base.partitioning == rows.partitioning or not base.row_count
            else (),
        )
        return Update(result, (*marks, change.over(base.files, result_id)), tuple(entries), base.ledger)

    def emptied(self, blank: Result, held: Result) -> Result:
        return blank

    def restored(self, earlier: Result, held: Result) -> Result:
        """Which columns steps see follows from the code, and that stays as it is."""
        return replace(earlier, visible=held.visible, intake=replace(earlier.intake, shape=held.intake.shape))


def _lacking(held: Ledger, other: Ledger) -> list[Entry]:
    return [
        entry
        for entry in other.entries()
        if not any(map(held.holds, entry.batches))
        and not (
            entry.content
            and is_named_for(entry.batches[0], entry.content)
            and held.has_rows_of(entry.content)
        )
    ]


class Upsert(Append):
    keyed = True
    mode = Mode.UPSERT
    verb = "apply"

    def receive(self, result_id: str, base: Result | None, arriving: Result, ledgers: Ledgers) -> Update:
        """A ledger has only what each batch changed where it was taken, so it cannot be applied to other rows."""
        held, theirs = ledgers(base.ledger if base else None), ledgers(arriving.ledger)
        if base and not _lacking(held, theirs):
            return Update(
                replace(base, id=result_id, recipe=None, voided=None, remembered=arriving.remembered)
            )
        if not theirs.goes_on_from(held):
            raise Refused(
                f"The target has another {self.mode} dataset of this name, and each has batches that the other lacks.",
                "Start the branch from the target's rows with `%dataset clone` and import again, or use another name.",
            )
        return Update(replace(arriving, id=result_id))


class History(Upsert):
    keeps_versions = True
    mode = Mode.HISTORY


_STRATEGIES: dict[Mode, Refresh] = {
    Mode.REPLACE: Replace(),
    Mode.APPEND: Append(),
    Mode.UPSERT: Upsert(),
    Mode.HISTORY: History(),
}


def refresh_of(mode: Mode) -> Refresh:
    return _STRATEGIES[mode]
