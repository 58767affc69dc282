"""The form for low-code."""

from dataclasses import replace

from ...api import lowcode as api
from ...model.definitions import Language, Sensitivity, Stage, sql_of
from ...model.errors import BranchflowError, Problem, Refused
from ...model.lowcode.compiling import compile_steps
from ...model.lowcode.text import read_steps, write_steps
from ...model.macros import AdHoc
from ...model.names import check_identifier
from ...worker.protocol import Sql, StagesTraced, TraceStages
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.project import Call, Project
from ..core.rows import columns_of, materialise_unless_kept, table_of, values_for
from ..core.workers import ask

_PREVIEW_ROWS = 1000


@handles
def open_steps(call: Call, op: api.OpenSteps) -> api.StepsForm:
    check_identifier("transformation", op.name)
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        step = view.definitions.transformations.get(op.name)
    if step and step.language is not Language.STEPS:
        raise Refused(
            f"{op.name!r} is {step.language}, and the form builds low-code.",
            f"Edit it with `%transform load {op.name}`.",
        )
    return api.StepsForm(view.ref, op.name, read_steps(step.code) if step else ())


def _bound(project: Project, view: BranchView, stages: tuple[Stage, ...]) -> tuple[Sql, Sensitivity]:
    code = sql_of(stages)
    query = AdHoc.of(code, view.resolve_input, view.definitions)
    analysis, readings = query.needs, view.readings
    tables = tuple(table_of(project, view.tx, name, readings.rows(name)) for name in analysis.inputs)
    level = Sensitivity.highest(readings[name].sensitivity for name in analysis.inputs)
    return Sql(code, tables, values_for(analysis, view.state.variables), query.macros), level


@handles
def preview_steps(call: Call, op: api.PreviewSteps) -> api.StepsPreview:
    project, problem = call.project, None
    stages, bound = tuple[Stage, ...](), list[tuple[Sql, Sensitivity]]()
    with project.db.read() as tx:
        view = locate(tx, op.on)
        try:
            for count in range(1, len(op.steps) + 1):
                # What is shown is what saving gives, so the steps go through their text here too.
                longer = compile_steps(read_steps(write_steps(op.steps[:count])), view.resolve_input)
                bound.append(_bound(project, view, longer))
                stages = longer
        except BranchflowError as error:
            problem = Problem.of(error)
    columns = {}
    if stages:
        traced = ask(project, TraceStages(project.confinement, bound[-1][0], stages, False), StagesTraced)
        columns = {
            stage.step: columns_of(schema) for stage, schema in zip(stages, traced.schemas, strict=False)
        }
        if traced.problem:
            problem = traced.problem
            columns.pop(stages[len(traced.schemas)].step, None)
    rows = None
    if shown := min(op.upto or len(columns), len(columns)):
        sql, level = bound[shown - 1]
        first = replace(sql, code=f"from (\n{sql.code}\n) limit {_PREVIEW_ROWS}")
        try:
            rows = materialise_unless_kept(project, first, level, op.kept)
        except BranchflowError as error:
            upto = tuple(stage for stage in stages if stage.step <= shown)
            traced = ask(project, TraceStages(project.confinement, sql, upto, True), StagesTraced)
            problem = traced.problem or Problem.of(error)
            failed = upto[min(len(traced.schemas), len(upto) - 1)].step
            columns = {number: each for number, each in columns.items() if number < failed}
    compiled = bound[len(columns) - 1][0].code if columns else ""
    return api.StepsPreview(write_steps(op.steps), compiled, tuple(columns.values()), problem, rows)
