"""Pictures of an export and of an apply."""

from collections.abc import Sequence

from ..api.changes import Change
from ..api.folders import Applied, Tried
from ..api.unit_tests import Verdicts
from ..client.folders import Export
from ..model.errors import counted
from .definitions import draw_changes, draw_fields
from .drawing import draw
from .picture import Picture

_MOST_SHOWN = 20


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_SHOWN
    return ", ".join(names[:_MOST_SHOWN]) + f" and {more:,} more" * (more > 0)


@draw.register
def _export(export: Export) -> Picture:
    changed = export.written or export.removed or export.kept
    title = f"Exported to {export.folder}" if changed else f"{export.folder} is up to date"
    picture = Picture().title(title, f"version {export.version} of {export.branch}")
    if export.written:
        picture.line(f"Wrote {_some(export.written)}.")
    if export.removed:
        picture.line(f"Removed {', '.join(export.removed)}.")
    if export.kept:
        picture.warning(f"Kept the edits in {', '.join(export.kept)}, which have yet to be applied.")
    return picture.note(f"Left {counted(export.unchanged, 'file')} alone.") if export.unchanged else picture


@draw.register
def _applied(applied: Applied) -> Picture:
    if not applied.changes_anything:
        title = "Nothing to change"
    else:
        title = "Applied the folder" if applied.done else "A dry run: applying the folder would do this"
    picture = Picture().title(title, f"version {applied.version} of {applied.branch}")
    if applied.updated:
        picture.line(f"Production's changes {'came' if applied.done else 'would come'} in first.")
    picture.extend(_changes(applied.changes))
    for heading, fields in (
        ("Variables", applied.variables),
        ("Columns of sources that have no rows", applied.columns),
        ("Column descriptions", applied.descriptions),
    ):
        if fields:
            picture.line(heading).extend(draw_fields(fields[:_MOST_SHOWN]))
        if len(fields) > _MOST_SHOWN:
            picture.line(f"  and {len(fields) - _MOST_SHOWN:,} more")
    for each in applied.rows_lost:
        verb = "Deleted" if applied.done else "With `--yes`, it would delete"
        if each.in_production:
            verb = (
                "Once merged, this replaces"
                if applied.done
                else "With `--yes`, once merged, it would replace"
            )
        picture.warning(
            f"{verb} {counted(each.rows, 'row')} of {each.dataset} that no run can compute again."
        )
    if applied.overwritten:
        picture.warning(f"Overwritten, though edited in Branchflow: {', '.join(applied.overwritten)}.")
    for note in (*applied.notes, *map(str, applied.failing[:_MOST_SHOWN])):
        picture.warning(note)
    if len(applied.failing) > _MOST_SHOWN:
        picture.warning(f"{len(applied.failing) - _MOST_SHOWN:,} more cannot run.")
    return picture


@draw.register
def _tried(tried: Tried) -> Picture:
    picture = Picture().title(counted(tried.files, "definition"), counted(len(tried.faults), "error"))
    for each in (*tried.faults, *tried.notes):
        picture.warning(str(each))
    if tried.tests:
        return picture.extend(draw(Verdicts(tried.tests)))
    return picture if tried.faults else picture.note("It has no unit tests.")


def _changes(changes: Sequence[Change]) -> Picture:
    """Many are only named, and every deletion is."""
    if len(changes) <= _MOST_SHOWN:
        return draw_changes(changes)
    picture = Picture()
    for action in ("added", "changed", "deleted"):
        if names := list(dict.fromkeys(each.name for each in changes if each.action == action)):
            picture.line(
                f"{action.capitalize()} {', '.join(names) if action == 'deleted' else _some(names)}."
            )
    return picture
