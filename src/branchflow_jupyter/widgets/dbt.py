"""The report of a dbt import."""

from collections.abc import Sequence

from ..client.dbt import DbtImport
from ..model.dbt.findings import Finding
from ..model.errors import counted
from .drawing import draw
from .picture import Picture

_MOST_NAMES = 40


@draw.register
def _report(report: DbtImport) -> Picture:
    picture = Picture().title(
        f"Imported the dbt project {report.project}", f"{report.dataflow}, on {report.branch}"
    )
    if report.again:
        names = list(dict.fromkeys(each.name for each in report.applied.changes))
        picture.line(f"Updated: {_names(names)}" if names else "No definition has changed.")
        picture.line(f"New rows: {_names(report.loaded)}" if report.loaded else "No seed has new rows.")
    picture.heading("Brought")
    for kind, found in _grouped(report.brought, "kind").items():
        names = list(dict.fromkeys(each.name for each in found))
        picture.line(f"{counted(len(names), kind)}: {_names(names)}")
    for title, findings in (("Changed", report.changed), ("Left out", report.left_out)):
        if findings:
            picture.heading(title)
        for note, found in _grouped(findings, "note").items():
            kinds = _grouped(found, "kind").items()
            subjects = (f"{kind} {_names([each.name for each in some])}" for kind, some in kinds)
            picture.line(f"{'; '.join(subjects)}{' (each)' * (len(found) > 1)}: {note}")
    if report.applied.failing or report.applied.notes:
        picture.heading("Needs a look")
    for each in (*report.applied.failing, *report.applied.notes):
        picture.warning(str(each))
    return picture


def _grouped(findings: Sequence[Finding], by: str) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for each in sorted(findings, key=lambda each: (each.kind, each.name)):
        groups.setdefault(getattr(each, by), []).append(each)
    return groups


def _names(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + f" and {more:,} more, which the result lists" * (more > 0)
