"""Pictures of how tests went."""

from collections import Counter

from ..api.unit_tests import Drafted, Verdict, Verdicts
from ..model.errors import counted
from .drawing import draw
from .picture import Picture


@draw.register
def draw_verdicts(found: Verdicts) -> Picture:
    if not found.verdicts:
        return Picture().note(
            "No tests. Save one with `%%test NAME --on STEP`, or draft one with `%test make STEP`."
        )
    counts = Counter(each.outcome for each in found.verdicts)
    tally = ", ".join(
        f"{counts[outcome]} {outcome}"
        for outcome in ("failed", "blocked", "waiting", "passed")
        if counts[outcome]
    )
    picture = Picture().title(counted(len(found.verdicts), "test"), tally)
    for each in found.verdicts:
        if each.outcome != "passed":
            picture.extend(_verdict(each))
    return picture


@draw.register
def _verdict(verdict: Verdict) -> Picture:
    picture = Picture().heading(f"{verdict.name}, of {verdict.step}: {verdict.outcome}")
    if verdict.problem:
        picture.warning(str(verdict.problem.error()))
    if diff := verdict.diff:
        rows = (
            (row.side, *(f"{cell} ≠" if at in row.differing else cell for at, cell in enumerate(row.cells)))
            for row in diff.rows
        )
        picture.warning(diff.summary).table(("", *diff.columns), rows)
        if (hidden := diff.missing + diff.unexpected - len(diff.rows)) > 0:
            picture.note(f"And {hidden:,} more.")
    return picture.note("It printed:").code(verdict.log.rstrip()) if verdict.log else picture


@draw.register
def _drafted(drafted: Drafted) -> Picture:
    picture = Picture().code(drafted.cell)
    for note in drafted.notes:
        picture.note(note)
    return picture
