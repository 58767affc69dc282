"""Reads several files as one table. Each is read by itself, and again if the others give its columns other types."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

import pyarrow as pa

from ...frames.schemas import offered_schema
from ...model import contract
from ...model.common_types import common_schema, has_types_of, without_guesses
from ...model.errors import BranchflowError, Invalid, counted, listed
from ...model.files import FileOptions, FilePart, check_same_table, in_file
from ...model.types import Field, Kind, Schema, Type, by_name
from .. import duck
from ..channel import Channel
from ..protocol import ImportFile, Written
from ..streams import write_offered
from .reading import read_file
from .report import Report, is_no_rows, no_rows
from .spool import Spool
from .unpacking import Format

_MOST_NOTES = 12
_USUAL = {"decimal": "point"}
"""What a file that leaves an option in doubt is read by, if it is not refused."""


@dataclass
class _File:
    part: FilePart
    report: Report = field(default_factory=Report)
    schema: Schema = ()
    """Empty if it has no rows."""
    batches: Spool | None = None
    fault: BranchflowError | None = None


def import_several(job: ImportFile, channel: Channel) -> Written:
    with duck.spill_folder(job.confinement) as folder, Path(folder, "batches").open("w+b") as staged:
        reader = _Reader(job, Path(folder, "file"), staged)
        files, shown = reader.survey()
        wanted = files[: len(job.parts)]
        if not (filled := [each for each in wanted if each.schema]):
            if job.may_be_empty:
                return Written()
            raise no_rows("Each file" if wanted[1:] else "The file")
        common = common_schema(without_guesses(each.schema, each.report.blank) for each in files)
        offered = _offered(job, filled, common)
        widened = _widened(job, filled, common)
        output = replace(job.output, awaited=(*job.output.awaited, *widened))
        with duck.session(job.confinement) as connection, reader.blaming():
            rows = _after(job.rows_had, reader.rows(filled, common, offered))
            written = write_offered(connection, offered, rows, output, channel)
    return replace(written, notes=(*_notes(wanted, offered, job), *written.notes), inferred=shown)


class _Reader:
    def __init__(self, job: ImportFile, cut: Path, staged: IO[bytes]) -> None:
        self._job, self._cut, self._staged = job, cut, staged
        self._current: str | None = None

    def survey(self) -> tuple[list[_File], dict[str, str]]:
        """Each file, and what they settle together. That decides what one of them leaves in doubt."""
        job = self._job
        files = [self._surveyed(part) for part in (*job.parts, *job.peers)]
        pairs = {pair for each in files if not each.fault for pair in each.report.inferred.items()}
        shown = {name: value for name, value in pairs if sum(name == other for other, _ in pairs) == 1}
        settled = {name: shown.get(name) for name, _ in pairs if name != "records"}
        news = {
            name
            for name, value in settled.items()
            if value != (getattr(job.inferred, name) or _USUAL.get(name))
        }
        inferred: FileOptions = replace(job.inferred, **settled)  # type: ignore[arg-type]
        self._job = replace(job, inferred=inferred)
        files = [
            self._surveyed(each.part)
            if (settled and each.fault) or news - each.report.inferred.keys()
            else each
            for each in files
        ]
        for each in files[: len(job.parts)]:
            if each.fault:
                raise self._named(each.part.name, each.fault)
        return files, shown

    def _surveyed(self, part: FilePart) -> _File:
        file = _File(part)
        try:
            with self._opened(self._job, file) as batches:
                contract.check_shape(schema := offered_schema(batches.schema), "The file")
                if file.report.format is not Format.PARQUET and part not in self._job.peers:
                    file.batches = Spool(self._staged, start=self._staged.seek(0, 2))
                    for batch in batches:
                        file.batches.append(batch)
                file.schema = schema
        except BranchflowError as error:
            file.fault = None if is_no_rows(error) else error
        return file

    @contextmanager
    def _opened(self, job: ImportFile, file: _File) -> Iterator[pa.RecordBatchReader]:
        path, file.report = Path(job.path), Report()
        if file.part.size != path.stat().st_size:
            path = _cut_out(path, file.part, self._cut)
        alone = replace(job, path=str(path), filename=file.part.name)
        with read_file(alone, file.report, as_query=False) as batches:
            assert not isinstance(batches, str)
            yield batches

    def rows(self, files: Sequence[_File], common: Schema, offered: Schema) -> Iterator[pa.RecordBatch]:
        """With the columns `offered`, in that order."""
        output = self._job.output
        known = replace(output.registry, columns=contract.merged(output.registry.columns, common))
        typed = replace(self._job, output=replace(output, registry=known))
        for file in files:
            self._current = file.part.name
            if file.batches and has_types_of(file.schema, common):
                yield from (self._arranged(batch, file, offered) for batch in file.batches)
            else:
                with self._opened(typed, file) as batches:
                    yield from (self._arranged(batch, file, offered) for batch in batches)
        self._current = None

    def _arranged(self, batch: pa.RecordBatch, file: _File, offered: Schema) -> pa.RecordBatch:
        columns = {
            name.lower(): column for name, column in zip(batch.schema.names, batch.columns, strict=True)
        }
        if name := self._job.options.filename_column:
            columns[name.lower()] = pa.repeat(file.part.name, len(batch))
        arrays = [columns.get(each.name.lower(), pa.nulls(len(batch))) for each in offered]
        return pa.record_batch(arrays, [each.name for each in offered])

    @contextmanager
    def blaming(self) -> Iterator[None]:
        try:
            yield
        except BranchflowError as error:
            raise (self._named(self._current, error) if self._current else error) from None

    def _named(self, name: str, error: BranchflowError) -> BranchflowError:
        return in_file(name, error) if self._job.parts[1:] else error


def _after(rows: int, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in batches:
        yield batch.slice(min(rows, len(batch)))
        rows = max(rows - len(batch), 0)


def _cut_out(whole: Path, part: FilePart, target: Path) -> Path:
    with whole.open("rb") as source, target.open("wb") as sink:
        source.seek(part.start)
        while block := source.read(min(2**20, part.size - sink.tell())):
            sink.write(block)
    return target


def _offered(job: ImportFile, files: Sequence[_File], common: Schema) -> Schema:
    """The columns of the files that are written, and then that of their names."""
    seen: Schema = ()
    for file in files:
        if seen and not job.accept_columns:
            check_same_table(file.part.name, file.schema, seen, "the files before it")
        seen = contract.merged(seen, file.schema)
    offered = tuple(by_name(common)[name] for name in by_name(seen))
    if (name := job.options.filename_column) and name.lower() in by_name(seen):
        raise Invalid(
            f"A file has a column {name!r} of its own. Nothing was loaded.",
            "Choose another name with `--filename-column`.",
        ).quoting_nothing()
    return (*offered, Field(name, Type(Kind.STRING))) if name else offered


def _widened(job: ImportFile, files: Sequence[_File], common: Schema) -> set[str]:
    """The new columns that some Parquet file has in another type. Their values are converted, if that is exact."""
    known = by_name(job.output.registry.columns)
    schemas = {each.schema for each in files if not each.batches}
    differing = (each for schema in schemas for each in schema if not has_types_of((each,), common))
    return {each.name for each in differing if each.name.lower() not in known}


def _notes(files: Sequence[_File], offered: Schema, job: ImportFile) -> list[str]:
    """What goes for all the files is said once, and the rest with the names of those that it goes for."""
    said: dict[str, list[str]] = {}
    own = [each.name for each in offered if each.name != job.options.filename_column]
    for file in files:
        has = by_name(file.schema)
        lacking = [name for name in own if name.lower() not in has]
        notes = [*file.report.notes(), *[f"Lacks {listed(lacking)}: filled with nulls."] * bool(lacking)]
        for note in notes if file.schema else ["No rows."]:
            said.setdefault(note, []).append(file.part.name)
    # What is said of the files' columns and rows comes before how each was read.
    ordered = sorted(
        said.items(),
        key=lambda pair: len(pair[1]) < len(files) and not pair[0].startswith(("Lacks", "No rows")),
    )
    lines = [note if len(names) == len(files) else f"{_some(names)}: {note}" for note, names in ordered]
    more = len(lines) - _MOST_NOTES
    return lines[:_MOST_NOTES] + [f"And {more:,} more such notes."] * (more > 0)


def _some(names: Sequence[str]) -> str:
    return listed(names) if len(names) <= 3 else f"{names[0]!r} and {counted(len(names) - 1, 'other file')}"
