"""Global and local variables, and secrets."""

from collections.abc import Callable

from ...api import BranchRef
from ...api import branches as api
from ...model import limits
from ...model.connections import connection_in, plain_variables
from ...model.errors import Invalid, NotFound, Refused
from ...model.names import check_variable_name
from ...model.variables import Value, parse_value
from ...state import branches, events
from ..core.branch_views import BranchView, locate
from ..core.dispatch import handles
from ..core.project import Call
from ..core.secrets import forget_secrets


def _describe(view: BranchView) -> dict[str, api.VariableInfo]:
    held = branches.variables_of(view.tx, view.branch)
    return {
        name: api.VariableInfo(
            name,
            value.type,
            str(value),
            secret=value.secret,
            text="" if value.secret else value.text,
            scope="local" if name in held.locals else "global",
            hides=str(held.globals[name]) if name in held.locals and name in held.globals else None,
        )
        for name, value in sorted(held.effective.items())
        if not connection_in(name)
    }


@handles
def set_variable(call: Call, op: api.SetVariable) -> api.VariableInfo:
    return _set(
        call, op.on, op.name, lambda _: parse_value(op.value.text, None if op.as_it_looks else op.value.type)
    )


@handles
def set_secret(call: Call, op: api.SetSecret) -> api.VariableInfo:
    if not op.secret or len(op.secret) > limits.VARIABLE_CHARACTERS:
        raise Invalid(
            f"A secret has from 1 to {limits.VARIABLE_CHARACTERS:,} characters.", "Nothing was set."
        )

    def value(view: BranchView) -> Value:
        # The same secret keeps its identity, so that setting it again makes nothing stale.
        held, vault = view.state.variables, call.project.vault
        return held[op.name] if vault.reveal(held).get(op.name) == op.secret else vault.keep(op.secret)

    return _set(call, op.on, op.name, value)


def _set(call: Call, ref: BranchRef, name: str, value: Callable[[BranchView], Value]) -> api.VariableInfo:
    check_variable_name(name)
    with call.project.db.write() as tx:
        view = locate(tx, ref)
        view.standing(call.user).must_own_branch("set its variables")
        branches.set_variable(tx, view.branch, name, value(view), local=view.role == "branch")
        events.record(tx, call.user, "variable.set", view.dataflow.name, view.branch.name, name)
        info = _describe(view)[name]
    forget_secrets(call.project)
    return info


@handles
def unset_variable(call: Call, op: api.UnsetVariable) -> None:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        view.standing(call.user).must_own_branch("unset its variables")
        held, local = branches.variables_of(tx, view.branch), view.role == "branch"
        if op.name not in (names := plain_variables(held.effective)):
            raise NotFound.among("variable", op.name, names)
        if local and op.name not in held.locals:
            raise Refused(
                f"{op.name!r} is global, and a branch can unset only its own variables.",
                f"Hide it with a local value, using `%variable set {op.name} VALUE`.",
            )
        branches.unset_variable(tx, view.branch, op.name, local=local)
        events.record(tx, call.user, "variable.unset", view.dataflow.name, view.branch.name, op.name)
    forget_secrets(call.project)


@handles
def list_variables(call: Call, op: api.ListVariables) -> tuple[api.VariableInfo, ...]:
    with call.project.db.read() as tx:
        return tuple(_describe(locate(tx, op.on)).values())
