"""Drafts a test of a step from a few of its inputs' rows."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from ....api.unit_tests import Drafted
from ....engines.pool import RunWorkers
from ....model import authoring, limits
from ....model.cells import unit_test_cell
from ....model.definitions import Sensitivity, whole_text
from ....model.errors import BranchflowError, Invalid, Refused, listed
from ....model.lineage.outlook import Expected, Outlook
from ....model.types import Schema, by_name, quoted
from ....model.unit_tests import drafting as rules
from ....model.unit_tests.cases import Case, Rows, case_of
from ....model.unit_tests.matching import difference
from ....model.variables import Value
from ....worker.protocol import Sql, Table
from ...core.branch_views import BranchView
from ...core.project import Project
from ...core.rows import table_of
from .trials import Subject, Trial, trial_of
from .verdicts import result_of, subject_of


@dataclass(frozen=True)
class Material:
    """What a draft is made from."""

    subject: Subject
    columns: Mapping[str, Expected]
    real: Mapping[str, tuple[Table, int]]
    """The inputs whose rows may be saved, each with how many it has."""
    variables: Mapping[str, Value]
    notes: tuple[str, ...]

    @classmethod
    def of(cls, project: Project, view: BranchView, outlook: Outlook, name: str) -> "Material":
        subject, columns, real, notes = subject_of(view, outlook, name), {}, {}, []
        for each in view.definitions.transformations[name].inputs:
            reading, columns[each] = view.readings[each], outlook[outlook.beside(name, each)]
            held = reading.result
            level = Sensitivity.highest([reading.sensitivity, *([held.sensitivity] if held else [])])
            if not columns[each].columns:
                raise view.readings.not_run(each)
            if not level.storable:
                notes.append(f"{each!r} is {level}, so its rows here are made up.")
            elif not (held and held.row_count and _has(held.visible, columns[each].columns)):
                notes.append(f"{each!r} has no rows with its present columns, so these are made up.")
            else:
                real[each] = table_of(project, view.tx, each, held), held.row_count
        return cls(subject, columns, real, view.state.variables, tuple(notes))


def _has(schema: Schema, wanted: Schema) -> bool:
    types = {name: field.type.sql for name, field in by_name(schema).items()}
    return all(types.get(field.name.lower()) == field.type.sql for field in wanted)


def draft_test(project: Project, workers: RunWorkers, material: Material) -> Drafted:
    with trial_of(project, workers, material.subject) as trial:
        try:
            return _Drafter(trial, material).draft()
        except BranchflowError as error:
            # It has read no rows that may not be saved.
            error.discreet, error.quotes = None, tuple(material.real)
            raise


class _Drafter:
    def __init__(self, trial: Trial, material: Material) -> None:
        self._trial, self._material, self._step = trial, material, material.subject.step
        self._definitions = material.subject.definitions
        self._name = rules.free_name(self._step.name, self._definitions.tests)
        self._notes = list(material.notes)
        self._cuts: dict[tuple[str, rules.Window], Table] = {}
        used = self._definitions.needs_of(self._step).variables
        held = {name: material.variables[name] for name in used if name in material.variables}
        self._variables = {name: rules.STAND_IN if value.secret else value for name, value in held.items()}
        if secrets := [name for name, value in held.items() if value.secret]:
            self._notes.append(f"A test never gets a secret, so {listed(secrets)} has a stand-in.")

    def draft(self) -> Drafted:
        case, result = self._example()
        steady = result if self._step.pure or not result.schema else self._steady(case, result)
        if not result.rows:
            self._notes.append("The step gives no rows for these. Add some for which it does.")
        if not self._step.pure and self._step.language != "python":
            self._notes.append(
                "The step reads the clock or is random, so check that the test will go on passing."
            )
        for inputs in (self._without_unused_columns(case, result), case.inputs):
            with suppress(Invalid, Refused):
                if code := self._if_it_passes(replace(case, inputs=inputs), steady):
                    cell = unit_test_cell(self._name, self._step.name, code)
                    return Drafted(self._name, self._step.name, code, cell, tuple(self._notes))
        raise Refused(
            f"No passing test could be drafted for {self._step.name!r}: its rows differ from one run to the next, "
            "or hold values that a test cannot spell.",
            "Write one yourself, and leave those columns out.",
        )

    def _example(self) -> tuple[Case, Rows]:
        """Where made-up values fail the step, as a cast of text may, those inputs get no rows."""
        columns = self._material.columns
        invented = {n: rules.made_up(columns[n].columns) for n in columns if n not in self._material.real}
        if invented:
            with suppress(Invalid, Refused):
                return self._example_with(invented)
        return self._example_with({name: replace(rows, rows=()) for name, rows in invented.items()})

    def _example_with(self, invented: Mapping[str, Rows]) -> tuple[Case, Rows]:
        trial = self._trial
        fixed = {name: trial.table(name, rows) for name, rows in invented.items()}

        def score(windows: Mapping[str, rules.Window]) -> int:
            try:
                result, _ = trial.execute(
                    fixed | {n: self._cut(n, w) for n, w in windows.items()}, self._variables
                )
            except (Invalid, Refused):
                return -1
            return rules.worth(trial.read(result, limits.TEST_ROWS))

        counts = {name: count for name, (_, count) in self._material.real.items()}
        windows = rules.telling_windows(counts, score)
        real = {name: trial.read(self._cut(name, window), window.count) for name, window in windows.items()}
        case = Case({name: {**real, **invented}[name] for name in self._step.inputs}, self._variables)
        return case, result_of(trial, case)

    def _cut(self, name: str, window: rules.Window) -> Table:
        if (name, window) not in self._cuts:
            columns = ", ".join(quoted(field.name) for field in self._material.columns[name].columns)
            query = f"select {columns} from rows limit {window.count} offset {window.start}"
            table = replace(self._material.real[name][0], name="rows")
            self._cuts[name, window] = self._trial.store(name, Sql(query, (table,)))
        return self._cuts[name, window]

    def _steady(self, case: Case, result: Rows) -> Rows:
        steady = rules.steady_columns(result, result_of(self._trial, case))
        if varying := [field.name for field in result.schema if field.name not in steady]:
            self._notes.append(f"Left out, since it differs from one run to the next: {listed(varying)}.")
        return rules.with_columns(result, steady)

    def _without_unused_columns(self, case: Case, result: Rows) -> dict[str, Rows]:
        code = whole_text(self._step.code, [*self._definitions.modules_of(self._step), *self._step.macros])
        texts = [code, *(field.name for field in result.schema)]
        return {
            name: rules.with_columns(rows, rules.mentioned(rows.schema, texts))
            for name, rows in case.inputs.items()
        }

    def _if_it_passes(self, case: Case, expect: Rows) -> str | None:
        """The text is read back and run, as it will be once it is saved."""
        material = self._material
        types = {n: material.columns[n].columns for n in rules.needing_types(self._definitions, self._step)}
        code = rules.draft_text(case, expect, types)
        test = authoring.edited_test(self._name, self._step.name, code)
        read_back = case_of(test, self._definitions, material.columns, material.variables)
        return None if difference(test, result_of(self._trial, read_back)) else code
