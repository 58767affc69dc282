"""Pictures of requests."""

from ..api.requests import ConflictInfo
from ..client import Request
from ..model.errors import counted
from .definitions import draw_changes, draw_fields
from .drawing import draw
from .picture import Picture
from .runs import draw_steps


def draw_conflict(conflict: ConflictInfo) -> Picture:
    picture = Picture().warning(f"{conflict.kind.capitalize()} {conflict.name}: {conflict.cause}.")
    if conflict.diff:
        picture.note("- the target's, + this branch's").code(conflict.diff, diff=True)
    return picture.extend(draw_fields(conflict.fields))


@draw.register
def _request(request: Request) -> Picture:
    info = request.info
    picture = Picture().title(f"Request {info.id}: {info.title}", str(info.status))
    deleting = ", deleting the branch after the merge" * info.delete_branch
    picture.note(f"{info.source} → {info.target}, by {info.author}, for {info.approver} to approve{deleting}")
    if info.description:
        picture.line(info.description)
    if info.conflicts:
        picture.heading("Conflicts")
    for conflict in info.conflicts:
        picture.extend(draw_conflict(conflict))
    if info.changes or info.promoted or info.arriving:
        picture.heading("Changes").extend(draw_changes(info.changes))
    elif not info.conflicts:
        picture.warning(
            "It changes nothing. Imported rows never merge, and a local variable only with `--promote`."
        )
    for schema in info.schemas:
        words = [
            *(f"adds {column}" for column in schema.added),
            *(f"retires {column}" for column in schema.retired),
        ]
        picture.line(f"Columns of {schema.dataset}: {', '.join(words)}")
    for rows in info.arriving:
        picture.line(f"The source {rows.dataset} arrives with its {counted(rows.row_count, 'row')}")
    if info.promoted:
        picture.line("Promoted variables").extend(draw_fields(info.promoted))
    if info.obstacle:
        picture.heading("It cannot be approved yet").warning(str(info.obstacle.error()))
    elif info.status == "open":
        picture.heading("Approval will execute").extend(draw_steps(info.plan))
    if info.run:
        picture.heading("Approval").extend(draw(info.run))
    return picture
