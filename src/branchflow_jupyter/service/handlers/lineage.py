"""Lineage."""

from ...api import lineage as api
from ...model.lineage.traces import trace
from ..core.branch_views import locate
from ..core.dispatch import handles
from ..core.outlooks import Around
from ..core.project import Call


@handles
def get_lineage(call: Call, op: api.GetLineage) -> api.LineageInfo:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        name = view.resolve(op.name)
        outlook = Around(view, subject=name).outlook()
        address = outlook.beside("", name)
        return api.LineageInfo(**vars(trace(outlook, address, op.column)), on=view.ref, dataset=address)


@handles
def expect_columns(call: Call, op: api.ExpectColumns) -> dict[str, api.ExpectedColumns]:
    with call.project.db.read() as tx:
        outlook = Around(locate(tx, op.on)).outlook()
        found = {name: outlook[outlook.beside("", name)] for name in op.names}
    return {
        name: api.ExpectedColumns(
            tuple(api.ExpectedColumn(field.name, str(field.type)) for field in each.columns), each.known
        )
        for name, each in found.items()
        if each.exists
    }
