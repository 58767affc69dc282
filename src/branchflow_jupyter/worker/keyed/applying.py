"""Applies a batch, and writes the rows that it adds apart from those that only have to move to a new file."""

from dataclasses import replace
from pathlib import Path

from ...model.types import quoted
from .. import duck
from ..channel import Channel
from ..protocol import Applied, ApplyBatch, Part, Splitting
from ..splitting import check_few_partitions, write_split
from .checking import check_batch
from .history import record_versions
from .tables import Tables, named
from .upsert import upsert


def apply_batch(job: ApplyBatch, _: Channel) -> Applied:
    with duck.session(job.splitting.confinement) as connection:
        tables, versions = Tables(connection, job), job.keying.keeps_versions
        tables.create_views()
        repeats = check_batch(tables)
        (record_versions if versions else upsert)(tables, repeats=repeats)
        displaced = [
            file for (file,) in connection.execute("select distinct file from edits order by 1").fetchall()
        ]
        ((dropped, ended),) = connection.execute(
            "select count(*) filter (dropped), count(*) filter (not dropped) from edits"
        ).fetchall()
        return Applied(
            fresh=_write(tables, "fresh", "fresh", job.splitting),
            displaced=tuple(displaced),
            rest=_write(tables, "rest", _rest(tables, displaced), job.splitting) if displaced else (),
            marks=_write_marks(tables),
            edited=ended if versions else dropped,
        )


def _rest(tables: Tables, displaced: list[int]) -> str:
    """The rows of the displaced files that stay."""
    rows = tables.rows_of(tuple(tables.job.held.files[file] for file in displaced))
    renumbered = f"select * replace ({displaced}[file + 1] as file) from ({rows})"
    if not tables.keying.keeps_versions:
        return f"(from ({renumbered}) anti join edits using (file, place))"
    _, until = tables.validity
    return (
        f"(select * replace (if(dropped is null, {until}, ending) as {until}) "
        f"from ({renumbered}) left join edits using (file, place) where dropped is not true)"
    )


def _write_marks(tables: Tables) -> tuple[Part, ...]:
    """In the order of time, by which they are looked for, and of keys, in which they take the least room."""
    if not (tables.keying.latest_by and tables.any_in("from new_marks")):
        return ()
    time = tables.validity[0] if tables.keying.keeps_versions else named(tables.keying.latest_by)
    marks = f"from new_marks union all by name {tables.columns_of(tables.job.small_marks)}"
    splitting = replace(tables.job.splitting, partitioning=())
    return _write(tables, "marks", f"({marks}) order by {time}, {tables.key}", splitting)


def _write(tables: Tables, name: str, source: str, splitting: Splitting) -> tuple[Part, ...]:
    rows = f"select {', '.join(f'{named(field)} as {quoted(field.name)}' for field in tables.schema)} from {source}"
    check_few_partitions(tables.connection, rows, splitting)
    whole = Path(tables.job.path)
    path = str(whole.with_stem(f"{whole.stem}-{name}"))
    return write_split(tables.connection, rows, {}, tables.schema, path, splitting)
