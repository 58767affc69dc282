"""Pictures of definitions, their changes, and the branches that hold them."""

from collections.abc import Iterable

from ..api.branches import BranchInfo, BranchStatus, VariableInfo
from ..api.changes import Change, FieldChange, Saved
from ..api.dataflows import DataflowInfo, Identity
from ..api.graph import Node
from ..api.transforms import TransformationInfo
from ..client import Form, Graph
from ..model.errors import counted
from .datasets import dataset_listing, settled
from .drawing import draw
from .left_out import draw_left_out
from .picture import Picture


def draw_fields(fields: Iterable[FieldChange]) -> Picture:
    picture = Picture()
    for change in fields:
        was = "" if change.before is None else f"{change.before} → "
        picture.line(f"  {change.field}: {was}{'(none)' if change.after is None else change.after}")
    return picture


def draw_changes(changes: Iterable[Change]) -> Picture:
    """A dataset that comes or goes with its transformation is not named a second time."""
    picture, named = Picture(), set()
    for change in changes:
        if change.kind != "dataset" or (change.name, change.action) not in named:
            picture.line(f"{change.action.capitalize()} {change.kind} {change.name}")
        if change.kind == "transformation":
            named.add((change.name, change.action))
        if change.diff and change.action != "deleted":
            picture.code(change.diff, diff=True)
        picture.extend(draw_fields(change.fields))
    return picture


@draw.register
def _saved(saved: Saved) -> Picture:
    actions = {change.action for change in saved.changes}
    picture, where = Picture(), f"version {saved.version} of {saved.branch}"
    if not saved.changes:
        picture.title(f"{saved.name} is unchanged", where)
    elif saved.name not in {change.name for change in saved.changes}:
        picture.title(f"Restored {saved.name}", where).extend(draw_changes(saved.changes))
    else:
        picture.title(f"{'Deleted' if actions == {'deleted'} else 'Saved'} {saved.name}", where)
        for change in saved.changes:
            if change.action == "changed" and change.diff:
                picture.code(change.diff, diff=True)
            picture.extend(draw_fields(change.fields))
    for note in saved.notes:
        picture.warning(note)
    return picture


@draw.register
def _transformation(info: TransformationInfo) -> Picture:
    picture = Picture().title(info.name, f"{info.language}, {state_of(info)}").code(info.cell)
    if info.sql:
        picture.note("It compiles to:").code(info.sql)
    if info.inputs:
        picture.note(f"Reads {', '.join(info.inputs)}.")
    return picture.note(f"Uses the variables {', '.join(info.variables)}.") if info.variables else picture


def state_of(info: TransformationInfo) -> str:
    if info.blocked:
        return f"blocked: {info.blocked}"
    return f"{info.freshness}: {info.reason}" if info.reason else settled(info.freshness, info.fetches)


@draw.register
def _dataflow(info: DataflowInfo) -> Picture:
    state = "in production" if info.deployed else "a draft"
    detail = f"{state}{', a sandbox' * info.sandbox}, owned by {info.owner}"
    picture = Picture().title(f"Dataflow {info.name}", detail)
    if info.approvers:
        picture.note(f"Approvers, beside the owner: {', '.join(info.approvers)}")
    return picture.note(f"Branches: {', '.join(info.branches)}") if len(info.branches) > 1 else picture


@draw.register
def _branch(info: BranchInfo) -> Picture:
    role = {"draft": "the draft", "production": "PRODUCTION", "branch": "a branch"}[info.role]
    return Picture().title(f"On {info.name}", f"{role} of {info.dataflow}, owned by {info.owner}")


@draw.register
def _status(status: BranchStatus) -> Picture:
    picture = draw(status.branch).extend(draw(dataset_listing(status.datasets)))
    picture.extend(draw_left_out(status.left_out))
    if status.changes:
        picture.heading("Changed on this branch").extend(draw_changes(status.changes))
    if names := sorted({change.name for change in status.behind}):
        picture.warning(f"Production has since changed {', '.join(names)}. `%branch update` brings that in.")
    return picture


@draw.register
def _variable(info: VariableInfo) -> Picture:
    hides = f", hiding the global {info.hides}" if info.hides else ""
    return Picture().title(f"{info.name} = {info.shown}", f"{info.scope} {info.type}{hides}")


@draw.register
def _identity(identity: Identity) -> Picture:
    picture = Picture().title(f"You are {identity.user}", f"in {identity.project}")
    if identity.groups:
        picture.note(f"Groups: {', '.join(identity.groups)}")
    for notice in identity.notices:
        picture.warning(notice)
    if not identity.inbox:
        return picture.note("No request waits for you.")
    rows = (
        (
            str(r.id),
            r.dataflow,
            f"{r.source} → {r.target}",
            r.title,
            r.author,
            "reverted" if r.reverted_by else r.status,
        )
        for r in identity.inbox
    )
    picture.heading(f"Inbox: {counted(len(identity.inbox), 'request')}")
    return picture.table(("id", "dataflow", "merge", "title", "from", "status"), rows)


@draw.register
def _graph(graph: Graph) -> Picture:
    def marks(node: Node) -> str:
        flags = {
            "changed": node.changed,
            "inherited": node.inherited,
            "failed": node.failed,
            "blocked": node.blocked,
        }
        return ", ".join([*(name for name, on in flags.items() if on), settled(node.freshness, node.fetches)])

    picture, nodes = Picture().title(graph.info.on.dataflow, f"on {graph.info.on.branch}"), graph.info.nodes
    rows = ((node.name, node.language or node.kind, ", ".join(node.inputs), marks(node)) for node in nodes)
    return (
        picture.table(("dataset", "kind", "reads", "state"), rows) if nodes else picture.note("It is empty.")
    )


@draw.register
def _form(form: Form) -> Picture:
    picture = Picture().title(form.info.name, f"low-code, on {form.info.on.branch}")
    if form.info.steps:
        from ..model.lowcode.text import write_steps

        picture.code(write_steps(form.info.steps))
    return picture.note(
        f"The form needs a live notebook. `%%transform {form.info.name} --steps` takes the same steps as YAML."
    )
