"""Runs a dataset's checks on rows that are not published yet."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from ...api.rows import RowSet
from ...api.runs import CheckWarning
from ...model.access import joined
from ...model.check_columns import check_columns
from ...model.definitions import Check, Sensitivity, key_of
from ...model.errors import BranchflowError, Invalid, NotFound, Refused, counted, listed
from ...model.keying import VALID_TO
from ...model.masking import cut
from ...model.names import find
from ...model.other_checks import checks_of_others
from ...model.plan import checks_identity
from ...model.reading import Reading, Readings
from ...model.results import Result
from ...model.status import RunKind
from ...model.types import quoted
from ...model.variables import Value
from ...worker.protocol import CutPage, PageCut, Sql
from ..core.provenance import provenance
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
        for other in (other for check in checks if not check.warn for other in check.inputs if other != name):
            readings.rows(other)
        key = definitions.datasets[name].key if name in definitions.datasets else ()
        return replace(cls.among(readings, name, checks), key=key)

    @classmethod
    def among(cls, readings: Readings, name: str, checks: tuple[Check, ...]) -> "Checks":
        """Only some of them, and not the key."""
        read = {other: readings[other] for check in checks for other in check.inputs if other != name}
        others = {other: each.result for other, each in read.items() if each.result}
        level = Sensitivity.highest(each.sensitivity for each in (readings[name], *read.values()))
        identity, of_versions = checks_identity(readings, name), readings[name].refresh.keeps_versions
        return cls(name, identity, (), checks, others, level, readings.own.variables, of_versions)

    def after_a_batch(self, before: Reading) -> "Checks":
        """A keyed mode keeps a key unique, so that is checked only if the earlier rows had yet to pass."""
        held = before.base
        passed = held is None or not held.row_count or held.checked == self.identity
        return replace(self, key=()) if before.refresh.keyed and passed else self

    def unproven_for(self, held: Result) -> "Checks":
        """Those that `held` has yet to pass. One that warns, reads the clock or is random is never passed for good."""
        if held.checked != self.identity:
            return self
        return replace(self, key=(), checks=tuple(each for each in self.checks if each.warn or not each.pure))

    @property
    def impure(self) -> "Checks":
        return replace(self, key=(), checks=tuple(check for check in self.checks if not check.pure))

    def run(self, job: Job, result: Result, step: str | None = None) -> None:
        """Raise `CheckFailed` for the first one that returns rows. Those that warn are noted on the job before that.

        `step` is what the run reports them under, if that is not the dataset.
        """
        if not self.identity or not result.visible:
            return
        for check in (each for each in self.checks if each.warn):
            self.warn(job, result, check, step or self.dataset)
        for title, code in self._of_the_key(result):
            _refuse(job, title, self._offending(job, result, title, code))
        for check in (each for each in self.checks if not each.warn):
            with self.blamed(job, result, check, step or self.dataset):
                _refuse(job, f"The check {check.name!r}", self.failing(job, result, check))

    @contextmanager
    def blamed(self, job: Job, result: Result, check: Check, step: str) -> Iterator[None]:
        """An error that quotes open rows gives the step their trail, which closes it if they are marked later."""
        try:
            yield
        except (BranchflowError, CheckFailed):
            held = {**self.others, self.dataset: result}
            read = [held[name] for name in check.inputs if name in held]
            if Sensitivity.highest([self.level, result.sensitivity]).storable:
                job.gate.may_quote(step, joined(*(each.trail for each in read)))
            raise

    def warn(self, job: Job, result: Result, check: Check, step: str) -> None:
        """One that cannot run stops nothing either. Its error may quote a value, so that is not kept."""
        found = job.warnings.setdefault(step, {})
        found.pop(check.name, None)
        title = f"The check {check.name!r} on {self.dataset!r}"
        try:
            rows = self.failing(job, result, check)
        except (Invalid, NotFound, Refused):
            if job.stopped_for:
                raise
            message = f"{title} could not run. Its query, run by itself, shows why."
            found[check.name] = CheckWarning(check.name, self.dataset, message)
            return
        if rows.row_count:
            message = f"{title} failed on {counted(rows.row_count, 'row')}."
            found[check.name] = CheckWarning(check.name, self.dataset, message, rows)

    def failing(self, job: Job, result: Result, check: Check) -> RowSet:
        return self._offending(job, result, f"The check {check.name!r}", check.sql, check)

    def _offending(self, job: Job, result: Result, title: str, code: str, of: Check | None = None) -> RowSet:
        held = {**self.others, self.dataset: result}
        with job.project.db.read() as tx:
            names = of.inputs if of else (self.dataset,)
            tables = tuple(table_of(job.project, tx, name, held[name]) for name in names if name in held)
            behind = provenance(tx, trail := joined(*(table.trail for table in tables))).level
        if trail and job.run.kind is RunKind.REHEARSAL:
            job.gate.follow(self.dataset, trail, behind)
        level = Sensitivity.highest([self.level, result.sensitivity, behind])
        sql = Sql(code, tables, values_for(of.needs, self.variables), of.macros) if of else Sql(code, tables)
        try:
            if of:
                check_columns(of, result.visible)
            return materialise(job.project, sql, level, job.workers, key_of(of) if of else None)
        except BranchflowError as error:
            raise type(error)(
                f"{title} could not run. {error.message}", error.hint, detail=error.detail
            ) from None

    def _of_the_key(self, result: Result) -> Iterator[tuple[str, str]]:
        if self.key:
            names = [field.name for field in result.visible]
            columns = [quoted(find("key column", column, names)) for column in self.key]
            table, key = quoted(self.dataset), ", ".join(columns)
            current = f"(from {table} where {VALID_TO} is null)" if self.of_versions else table
            nulls = f"from {table} where {' or '.join(f'{column} is null' for column in columns)}"
            repeated = f"(select {key} from {current} group by all having count(*) > 1)"
            yield f"The check that the key {listed(self.key)} is never null", nulls
            repeats = f"from {current} semi join {repeated} using ({key}) order by {key}"
            yield f"The check that the key {listed(self.key)} is unique", repeats


@dataclass(frozen=True)
class OtherChecks:
    """The checks of other datasets that read one whose rows no step writes, each with the rows that it guards."""

    name: str
    guarded: Sequence[tuple[Checks, Result]]

    @classmethod
    def of(cls, readings: Readings, name: str) -> "OtherChecks":
        found = checks_of_others(readings, [name], [name]).items()
        return cls(name, [(Checks.among(readings, on, checks), readings.rows(on)) for on, checks in found])

    def run(self, job: Job, new: Result, *, blocking: bool) -> None:
        """Without `blocking`, they all only warn."""
        for before, held in self.guarded if new.visible else ():
            level = Sensitivity.highest([before.level, new.sensitivity])
            checks = replace(before, others={**before.others, self.name: new}, level=level)
            for check in checks.checks:
                if check.warn or not blocking:
                    checks.warn(job, held, check, self.name)
                else:
                    self._require(job, checks, held, check)

    def _require(self, job: Job, checks: Checks, held: Result, check: Check) -> None:
        """Its message has no sample, since a saved output is known to quote only the dataset that was imported."""
        hint = (
            f"Correct the rows, or bring {check.on!r} in line first. "
            f"To change {check.on!r} afterwards, import with `--break-checks`."
        )
        try:
            with checks.blamed(job, held, check, self.name):
                rows = checks.failing(job, held, check)
        except (Invalid, NotFound) as error:
            raise Invalid(error.message, hint, detail=error.detail) from None
        except Refused as error:
            message = f"The check {check.name!r} on {check.on!r} could not run. {error.message}"
            raise job.stopped_for or Refused(message, hint, detail=error.detail) from None
        if rows.row_count:
            message = (
                f"With these rows in {self.name!r}, the check {check.name!r} on {check.on!r} "
                f"fails on {counted(rows.row_count, 'row')}."
            )
            raise CheckFailed(Refused(message, hint), rows)


def _refuse(job: Job, title: str, rows: RowSet) -> None:
    if rows.row_count:
        message = f"{title} failed on {counted(rows.row_count, 'row')}.{_sample(job, rows)}"
        hint = "Correct the rows or the code that makes them, or change the check."
        raise CheckFailed(Refused(message, hint), rows)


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
