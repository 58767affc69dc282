"""Runs a dataset's checks on rows that are not published yet."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ...api.rows import RowSet
from ...model.definitions import Check, Key, Macro, Sensitivity, key_of
from ...model.errors import BranchflowError, Refused, counted, listed
from ...model.keying import VALID_TO
from ...model.masking import cut
from ...model.names import find
from ...model.plan import checks_identity
from ...model.reading import Reading, Readings
from ...model.results import Result
from ...model.types import quoted
from ...model.variables import Value
from ...worker.protocol import CutPage, PageCut, Sql
from ..core.rows import materialise, table_behind, table_of, values_for
from ..core.workers import ask
from .queue import Job

_SAMPLE_ROWS = 3


class CheckFailed(Exception):
    def __init__(self, error: BranchflowError, rows: RowSet) -> None:
        self.error = error
        self.rows = rows


@dataclass(frozen=True)
class Checks:
    """A dataset's key and checks, with everything else that they read."""

    dataset: str
    identity: str
    key: tuple[str, ...]
    checks: tuple[Check, ...]
    others: Mapping[str, Result]
    level: Sensitivity
    variables: Mapping[str, Value]
    of_versions: bool = False
    """Whether the key is unique only among the current rows of a history."""

    @classmethod
    def of(cls, readings: Readings, name: str) -> "Checks":
        definitions = readings.definitions
        checks = tuple(definitions.checks_on.get(name, ()))
        others = {other: readings.rows(other) for check in checks for other in check.inputs if other != name}
        level = Sensitivity.highest(readings[each].sensitivity for each in (name, *others))
        key = definitions.datasets[name].key if name in definitions.datasets else ()
        identity, of_versions = checks_identity(readings, name), readings[name].refresh.keeps_versions
        return cls(name, identity, key, checks, others, level, readings.own.variables, of_versions)

    def after_a_batch(self, before: Reading) -> "Checks":
        """A keyed mode keeps a key unique, so that is checked only if the earlier rows had yet to pass."""
        held = before.base
        passed = held is None or not held.row_count or held.checked == self.identity
        return replace(self, key=()) if before.refresh.keyed and passed else self

    def unproven_for(self, held: Result) -> "Checks":
        """Those that `held` has yet to pass. One that reads the clock or is random is never passed for good."""
        return self.impure if held.checked == self.identity else self

    @property
    def impure(self) -> "Checks":
        return replace(self, key=(), checks=tuple(check for check in self.checks if not check.pure))

    def run(self, job: Job, result: Result) -> None:
        """Raise `CheckFailed` for the first one that returns rows."""
        if not self.identity or not result.visible:
            return
        level = Sensitivity.highest([self.level, result.sensitivity])
        for title, code, inputs, values, of in self._queries(result):
            with job.project.db.read() as tx:
                tables = tuple(
                    table_of(job.project, tx, name, self.others.get(name, result)) for name in inputs
                )
            try:
                rows = materialise(
                    job.project, Sql(code, tables, values, self._macros(of)), level, job.workers, of
                )
            except BranchflowError as error:
                raise type(error)(
                    f"{title} could not run. {error.message}", error.hint, detail=error.detail
                ) from None
            if rows.row_count:
                message = f"{title} failed on {counted(rows.row_count, 'row')}.{_sample(job, rows)}"
                raise CheckFailed(
                    Refused(message, "Correct the rows or the code that makes them, or change the check."),
                    rows,
                )

    def _macros(self, of: Key | None) -> tuple[Macro, ...]:
        return next((check.macros for check in self.checks if key_of(check) == of), ())

    def _queries(
        self, result: Result
    ) -> Iterator[tuple[str, str, tuple[str, ...], dict[str, Value], Key | None]]:
        if self.key:
            names = [field.name for field in result.visible]
            columns = [quoted(find("key column", column, names)) for column in self.key]
            table, key = quoted(self.dataset), ", ".join(columns)
            current = f"(from {table} where {VALID_TO} is null)" if self.of_versions else table
            nulls = f"from {table} where {' or '.join(f'{column} is null' for column in columns)}"
            repeated = f"(select {key} from {current} group by all having count(*) > 1)"
            yield f"The check that the key {listed(self.key)} is never null", nulls, (self.dataset,), {}, None
            repeats = f"from {current} semi join {repeated} using ({key}) order by {key}"
            yield f"The check that the key {listed(self.key)} is unique", repeats, (self.dataset,), {}, None
        for check in self.checks:
            yield (
                f"The check {check.name!r}",
                check.code,
                check.inputs,
                values_for(check.needs, self.variables),
                key_of(check),
            )


def _sample(job: Job, rows: RowSet) -> str:
    """An error's text is saved in the notebook, so it shows rows only where a notebook may hold them."""
    if not rows.sensitivity.storable:
        return f" They are {rows.sensitivity}, so only the live view shows them."
    task = CutPage(job.project.confinement, table_behind(job.project, rows.token), 0, _SAMPLE_ROWS)
    names = [column.name for column in rows.columns]
    lines = (
        ", ".join(
            f"{name}={'null' if value is None else value}" for name, value in zip(names, row, strict=True)
        )
        for row in ask(job.project, task, PageCut, job.workers).rows
    )
    return "".join(f"\n    {cut(job.gate.mask(line), 160)}" for line in lines)
