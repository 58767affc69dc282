"""Global and local variables."""

from ..api import branches as api
from ..model.errors import Invalid, NotFound, Refused
from ..model.names import check_identifier
from ..model.variables import parse_value
from ..state import branches, events
from .dispatch import handles
from .places import Place, locate
from .project import Call


def _describe(place: Place) -> dict[str, api.VariableInfo]:
    held = branches.variables_of(place.tx, place.branch)
    return {
        name: api.VariableInfo(
            name,
            value.type,
            str(value),
            scope="local" if name in held.locals else "global",
            hides=str(held.globals[name]) if name in held.locals and name in held.globals else None,
        )
        for name, value in sorted(held.effective.items())
    }


@handles
def set_variable(call: Call, op: api.SetVariable) -> api.VariableInfo:
    check_identifier("variable", op.name)
    if op.name == "ctx":
        raise Invalid(
            "A variable cannot be called 'ctx': that is a transformation's context.", "Choose another name."
        )
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        place.standing(call.user).must_own_branch("set its variables")
        branches.set_variable(
            tx, place.branch, op.name, parse_value(op.value.text, op.value.type), local=place.role == "branch"
        )
        events.record(tx, call.user, "variable.set", place.dataflow.name, place.branch.name, op.name)
        return _describe(place)[op.name]


@handles
def unset_variable(call: Call, op: api.UnsetVariable) -> None:
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        place.standing(call.user).must_own_branch("unset its variables")
        held, local = branches.variables_of(tx, place.branch), place.role == "branch"
        if op.name not in held.effective:
            raise NotFound.among("variable", op.name, held.effective)
        if local and op.name not in held.locals:
            raise Refused(
                f"{op.name!r} is global, and a branch can unset only its own variables.",
                f"Hide it with a local value: `%variable set {op.name} VALUE`.",
            )
        branches.unset_variable(tx, place.branch, op.name, local=local)
        events.record(tx, call.user, "variable.unset", place.dataflow.name, place.branch.name, op.name)


@handles
def list_variables(call: Call, op: api.ListVariables) -> tuple[api.VariableInfo, ...]:
    with call.project.db.read() as tx:
        return tuple(_describe(locate(tx, op.on)).values())
