"""Loads into a branch those rows of dbt's seeds that it lacks."""

from collections.abc import Sequence
from dataclasses import dataclass

import duckdb
import pyarrow as pa

from ..model.dbt.findings import Finding, Findings
from ..model.errors import BranchflowError, Refused, listed
from ..model.types import quoted
from .branch import Branch


@dataclass(frozen=True)
class Seed:
    name: str
    rows: pa.Table
    appending: bool


def load_seeds(
    branch: Branch, seeds: Sequence[Seed], findings: Findings, *, allowed: bool
) -> tuple[str, ...]:
    """Returns those that had new rows."""
    due = {each.name: rows for each in seeds if (rows := _lacking(branch, each, findings)) is not None}
    if due and not allowed:
        raise Refused(f"This would load new rows of {listed(due)} into production.", "To do so, add `--yes`.")
    loaded = []
    for name, rows in due.items():
        try:
            # A seed that goes back to earlier rows has still changed. Related seeds arrive one by one.
            branch.import_frame(name, rows, again=True, break_checks=True)
            loaded.append(name)
        except BranchflowError as error:
            findings.to_do.append(Finding("seed", name, f"Its rows were not loaded. {error}"))
    return tuple(loaded)


def _lacking(branch: Branch, seed: Seed, findings: Findings) -> pa.Table | None:
    try:
        held = branch.rows(seed.name)
    except Refused:
        return seed.rows
    gained, lost = _difference(held.to_arrow(), seed.rows)
    if not (gained.num_rows or lost):
        return None
    # A branch's first append starts from no rows.
    if not seed.appending or held.origins[0].branch != branch.ref.branch:
        return seed.rows
    if lost:
        note = (
            f"Earlier rows differ, so none were appended. Correct those with `%%dataset rebuild {seed.name}`."
        )
        findings.to_do.append(Finding("seed", seed.name, note))
    return None if lost else gained


def _difference(held: pa.Table, rows: pa.Table) -> tuple[pa.Table, bool]:
    """The rows that `held` lacks, and whether it has any that `rows` has not. Only the columns of `rows` count."""
    known = set(map(str.lower, held.column_names))
    columns = ", ".join(quoted(name) if name.lower() in known else "null" for name in rows.column_names)
    with duckdb.connect() as connection:
        connection.register("held", held).register("seed", rows)
        before = f"select {columns} from held"
        try:
            lost = connection.sql(f"{before} except all from seed").limit(1).fetchall()
            gained = connection.sql(f"from seed except all {before} order by all").to_arrow_table()
        except duckdb.Error:  # A column's type has changed, which importing it will explain.
            return rows, True
    return gained, bool(lost)
