"""Pictures of requests."""

from collections.abc import Sequence

from ..api.requests import ConflictInfo, RebuildInfo, Rehearsal, RequestInfo, RequestSummary
from ..api.unit_tests import RunRequestTests
from ..client import Request, Update
from ..model.errors import BranchflowError, counted
from ..model.names import MAIN
from .definitions import draw_changes, draw_fields
from .drawing import draw, when
from .lineage import draw_reach
from .picture import Picture
from .runs import draw_steps, draw_warnings
from .unit_tests import draw_verdicts


def standing(request: RequestSummary) -> str:
    return f"reverted by request {request.reverted_by}" if request.reverted_by else str(request.status)


def draw_conflict(conflict: ConflictInfo) -> Picture:
    picture = Picture().warning(f"{conflict.kind.capitalize()} {conflict.name}: {conflict.cause}.")
    if conflict.diff:
        picture.note("- the target's, + this branch's").code(conflict.diff, diff=True)
    if conflict.combined and conflict.lines and conflict.lines.mine:
        numbers = ", ".join(map(str, conflict.lines.mine))
        picture.note(f"Lines of this branch's in conflict: {numbers}.")
    if conflict.combined:
        picture.note(
            "The target has edits that are not in conflict. `--combine` keeps them with this branch's."
        )
    if conflict.earlier_text:
        picture.note("An earlier resolution, merged by hand:").code(conflict.earlier_text)
    return picture.extend(draw_fields(conflict.fields))


def _rebuild(info: RebuildInfo) -> Picture:
    picture = Picture().heading(f"Rebuilds {'and erases ' * info.erase}{info.dataset}").line(info.how)
    for query in info.queries:
        picture.code(query)
    for effect in info.effects:
        picture.line(effect)
    for warning in info.warnings:
        picture.warning(warning)
    return picture


def _consequences(info: RequestInfo) -> Picture:
    picture = Picture()
    for work in info.undone:
        picture.warning(
            f"It undoes work of request {work.request} ({work.title}, by {work.author}) in {', '.join(work.names)}."
        )
    for rows in info.staying:
        count = (
            "changes that batches have made"
            if rows.row_count is None
            else f"{counted(rows.row_count, 'row')} appended"
        )
        picture.warning(f"{rows.dataset} keeps the {count} since that request was merged.")
    for each in info.returning:
        picture.warning(
            f"The column {each.column} of {each.dataset} was deleted on {info.source}. "
            f"If the code still produces it, approval brings it back{', for good' * (info.target == MAIN)}."
        )
    return picture


@draw.register
def _request(request: Request) -> Picture:
    info = request.info
    picture = Picture().title(f"Request {info.id}: {info.title}", standing(info))
    deleting = ", deleting the branch after the merge" * info.delete_branch
    picture.note(f"{info.source} → {info.target}, by {info.author}, for {info.approver} to approve{deleting}")
    if info.description:
        picture.line(info.description)
    if info.conflicts:
        picture.heading("Conflicts")
    picture.extend(_conflicts(info.conflicts, info.resolved))
    if info.changes or info.promoted or info.arriving or info.renames:
        picture.heading("Changes").extend(draw_changes(info.changes))
    elif not info.conflicts:
        picture.warning(
            "It changes nothing. Imported rows never merge, and a local variable only with `--promote`."
        )
    for each in info.renames:
        picture.line(f"{each.before} is renamed to {each.after}, with its rows, history and state.")
    for schema in info.schemas:
        words = [
            *(f"adds {column}" for column in schema.added),
            *(f"retires {column}" for column in schema.retired),
        ]
        picture.line(f"Columns of {schema.dataset}: {', '.join(words)}")
    for rows in info.arriving:
        picture.line(f"The source {rows.dataset} arrives with its {counted(rows.row_count, 'row')}")
    if info.referenced:
        picture.line(f"Listed in the library, for good: {', '.join(info.referenced)}")
    if info.promoted:
        picture.line("Promoted variables").extend(draw_fields(info.promoted))
    for rebuild in info.rebuilds:
        picture.extend(_rebuild(rebuild))
    if info.warnings:
        picture.heading(f"Warnings on {info.source}").extend(draw_warnings(info.warnings))
    picture.extend(_consequences(info)).extend(draw_reach(info.reached, pending=info.status.pending))
    if info.tests:
        picture.heading("Tests").extend(_tests(request))
    if info.obstacle:
        picture.heading("It cannot be approved yet").warning(str(info.obstacle.error()))
    elif info.status == "open":
        picture.heading("Approval will execute").extend(draw_steps(info.plan))
    if info.rehearsal:
        picture.heading("Rehearsal").extend(_rehearsal(info.rehearsal))
    if info.run:
        picture.heading("Approval").extend(draw(info.run))
    if info.comments:
        picture.heading("Comments")
    for comment in info.comments:
        picture.line(f"{comment.author}, {when(comment.created)}: {comment.text}")
    return picture


def _tests(request: Request) -> Picture:
    try:
        found = request.link.call(RunRequestTests(request.id, glance=True))
    except BranchflowError as error:  # It may have ended since it was looked at.
        return Picture().note(error.message)
    picture = draw_verdicts(found)
    return picture if found.passed else picture.warning("It cannot be approved until they pass.")


def _conflicts(unresolved: Sequence[ConflictInfo], resolved: Sequence[ConflictInfo]) -> Picture:
    picture = Picture()
    for conflict in unresolved:
        picture.extend(draw_conflict(conflict))
    if unresolved:
        picture.note(
            "The branch's owner resolves each with `%merge resolve --name NAME --mine` or `--theirs`, "
            "or with a cell that starts `%%merge resolve --name NAME`."
        )
    for conflict in resolved:
        how = {"mine": "the branch's version", "theirs": "the target's version"}.get(
            conflict.resolution or "", "an edited version"
        )
        picture.note(f"The conflict over {conflict.name} is resolved, with {how}.")
    return picture


def _rehearsal(rehearsal: Rehearsal) -> Picture:
    picture, run = Picture(), rehearsal.run
    if rehearsal.outdated:
        return picture.warning("The request or the target has changed since. Rehearse again.")
    if run.status != "succeeded":
        return picture.extend(draw(run))
    rows = (
        (
            e.dataset,
            e.added,
            e.removed,
            e.changed if e.keyed else "no key",
            " ".join([*(f"+{c}" for c in e.added_columns), *(f"-{c}" for c in e.removed_columns)]),
        )
        for e in rehearsal.effects
    )
    if rehearsal.closed:
        picture.note(f"Its effects are not shown to you. {rehearsal.closed.error()}")
    elif rehearsal.effects:
        picture.table(("dataset", "added", "removed", "changed", "columns"), rows, right=[3])
    elif not rehearsal.unknown:
        picture.line("No rows changed.")
    picture.extend(draw_warnings(run.warnings))
    if rehearsal.unknown:
        picture.warning(f"The effect on {', '.join(rehearsal.unknown)} is not known.")
    if rehearsal.impure:
        picture.note(
            f"Approval executes impure steps again, so {', '.join(rehearsal.impure)} may get other rows."
        )
    blocked = [f"{step.name} ({step.reason})" for step in run.steps if step.outcome == "blocked"]
    return (
        picture.warning(f"Not rehearsed, though approval will execute them: {', '.join(blocked)}.")
        if blocked
        else picture
    )


@draw.register
def _update(update: Update) -> Picture:
    info = update.info
    titles = {
        "updated": "now has production's changes",
        "up to date": "is up to date",
        "conflict": "conflicts with production",
    }
    picture = Picture().title(
        f"{info.on.branch} {titles[info.status]}", "nothing has changed yet" * (info.status == "conflict")
    )
    picture.extend(_conflicts(info.conflicts, info.resolved))
    if info.status == "updated":
        picture.extend(draw_changes(info.changes))
        for each in info.rows_lost:
            picture.warning(f"Deleted this branch's own {counted(each.rows, 'row')} of {each.dataset}.")
        if info.variables:
            picture.line("Globals").extend(draw_fields(info.variables))
    return picture
