"""Previews, queries and reads. They take no turn in any queue, and never wait for a run's workers."""

from contextlib import suppress

from ...api import BranchRef
from ...api import rows as api
from ...api.datasets import Exported, ExportRows
from ...model import limits
from ...model.authoring import tidy
from ...model.charts import Chart, comparable, plan_chart
from ...model.codec import encode
from ...model.definitions import Sensitivity
from ...model.errors import BranchflowError, Invalid, NotFound, Refused
from ...model.macros import AdHoc
from ...model.names import MAIN, find, is_local
from ...model.paging import ColumnProfile
from ...model.places import blank_lines_above
from ...model.types import Schema
from ...state.database import Tx
from ...worker import protocol
from ...worker.protocol import CutPage, Gathered, GatherFiles, PageCut, Profile, Profiled, Sql, Written
from ..core import exports
from ..core.branch_views import BranchView, locate, origin_of
from ..core.dispatch import Download, handles
from ..core.marking import shown_before_marking
from ..core.project import Call
from ..core.rows import materialise_unless_kept, scratch_rows, table_behind, table_of, values_for
from ..core.workers import ask

_ROWS_ALWAYS_STORED = 100_000


@handles
def query(call: Call, op: api.Query) -> api.QueryInfo:
    with call.project.db.read() as tx:
        # Its blank lines stay, so that an error counts them.
        view, code = locate(tx, op.on), "\n" * blank_lines_above(op.sql) + tidy(op.sql)
        read_as = AdHoc.of(code, view.resolve, view.definitions)
        analysis, readings = read_as.needs, view.readings
        tables = tuple(
            table_of(call.project, tx, name, readings.rows(name), for_people=True) for name in analysis.inputs
        )
        sql = Sql(code, tables, values_for(analysis, view.state.variables), read_as.macros)
    level = Sensitivity.highest(readings[name].sensitivity for name in analysis.inputs)
    origins = tuple(origin_of(name, readings[name]) for name in analysis.inputs)
    read = [readings.rows(name) for name in analysis.inputs]
    repeatable = len(read) == 1 and not (analysis.reads_clock or analysis.random or analysis.variables)
    over = read[0] if repeatable and read[0].row_count > _ROWS_ALWAYS_STORED else None
    try:
        return api.QueryInfo(materialise_unless_kept(call.project, sql, level, op.kept, over), origins)
    except BranchflowError as error:
        error.quotes = analysis.inputs if level.storable else None
        raise


@handles
def find_sensitive(call: Call, op: api.FindSensitive) -> tuple[api.DatasetRef, ...]:
    with call.project.db.read() as tx:
        views = {on: _view_or_main(tx, on) for on in {each.on for each in op.datasets}}
        marked = {on: shown_before_marking(view) if view else () for on, view in views.items()}
        return tuple(
            each
            for each in op.datasets
            if each.name in marked[each.on] or _is_sensitive(views[each.on], each.name)
        )


def _view_or_main(tx: Tx, on: BranchRef) -> BranchView | None:
    for ref in (on, BranchRef(on.dataflow, MAIN)):
        with suppress(NotFound):
            return locate(tx, ref)
    return None


def _is_sensitive(view: BranchView | None, address: str) -> bool:
    with suppress(NotFound, Refused, Invalid):
        if view and (not is_local(address) or view.definitions.defines(address)):
            return not view.readings[address].sensitivity.storable
    return False


@handles
def read_page(call: Call, op: api.ReadPage) -> api.Page:
    if not 0 <= op.limit <= limits.PAGE_ROWS or not 0 <= op.offset < 2**62:
        raise Invalid(f"A page has at most {limits.PAGE_ROWS} rows, from an offset of 0 or more.")
    table = table_behind(call.project, op.token)
    if not table.schema:
        return api.Page((), op.offset, 0)
    page = ask(
        call.project,
        CutPage(call.project.confinement, table, op.offset, op.limit, op.sort, op.filters, op.reveal),
        PageCut,
    )
    return api.Page(page.rows, op.offset, page.total)


@handles
def chart_rows(call: Call, op: api.ChartRows) -> Chart:
    table = table_behind(call.project, op.token)
    schema, before = table.schema, None
    if op.before:
        before = table_behind(call.project, op.before.token)
        schema = comparable(schema, before.schema, op.before.columns)
    job = protocol.DrawChart(
        call.project.confinement, table, plan_chart(schema, op.choice), op.filters, before
    )
    return ask(call.project, job, protocol.Charted).chart


@handles
def profile_columns(call: Call, op: api.ProfileColumns) -> tuple[ColumnProfile, ...]:
    if len(op.columns) > limits.PROFILED_COLUMNS:
        raise Invalid(f"At most {limits.PROFILED_COLUMNS} columns are profiled at a time.")
    tables = tuple(table_behind(call.project, token) for token in (op.token, op.beside) if token)
    names = [field.name for table in tables for field in table.schema]
    columns = tuple(find("column", column, names) for column in op.columns)
    return ask(call.project, Profile(call.project.confinement, tables, columns), Profiled).columns


@handles
def read_rows(call: Call, op: api.ReadRows) -> Download:
    table = table_behind(call.project, op.token)
    with scratch_rows(call.project, ".download") as path:
        found = ask(call.project, GatherFiles(call.project.confinement, table, str(path)), Gathered)
    return Download(api.ParquetFiles(encode(table.schema, Schema).decode(), found.sizes), path)


@handles
def export_rows(call: Call, op: ExportRows) -> Download:
    table = table_behind(call.project, op.token)
    with scratch_rows(call.project, ".download") as path:
        written = ask(
            call.project,
            protocol.ExportRows(call.project.confinement, table, str(path), op.filename),
            Written,
        )
        exports.remember(call.project.db, path, op.filename)
    return Download(Exported(written.rows, written.notes), path)
