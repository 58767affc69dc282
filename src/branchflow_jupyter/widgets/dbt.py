"""The report of a dbt import."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from ..client.dbt import DbtImport
from ..model.dbt.findings import NOT_BROUGHT, Finding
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
    # The readers of a model that was not brought have no fault of their own, and no file was written.
    failing = (each for each in report.applied.failing if NOT_BROUGHT not in each.message)
    faults = [
        *(f"{PurePosixPath(each.path).stem}: {each.message}" for each in failing),
        *report.applied.notes,
    ]
    if faults or report.to_do:
        picture.heading("To do")
    for each in faults:
        picture.warning(each)
    _list(picture, report.to_do)
    picture.heading("Brought")
    for kind, found in _grouped(report.brought, "kind").items():
        names = list(dict.fromkeys(each.name for each in found))
        picture.line(f"{counted(len(names), kind)}: {_names(names)}")
    for title, findings in (("Left out", report.left_out), ("Changed", report.changed)):
        if findings:
            _list(picture.heading(title), findings)
    return picture


def _list(picture: Picture, findings: Sequence[Finding]) -> None:
    """Each note once, under all that it is about."""
    notes: dict[str, list[str]] = {}
    for note, found in _grouped(findings, "note").items():
        kinds = _grouped(found, "kind").items()
        about = (f"{kind}{'s' * (len(some) > 1)} {_names([x.name for x in some])}" for kind, some in kinds)
        notes.setdefault("; ".join(about), []).append(note)
    for subject, said in notes.items():
        picture.line(subject, "margin-top:4px")
        for note in said:
            picture.aside(note)


def _grouped(findings: Sequence[Finding], by: str) -> dict[str, list[Finding]]:
    groups: dict[str, list[Finding]] = {}
    for each in sorted(findings, key=lambda each: (each.kind, each.name)):
        groups.setdefault(getattr(each, by), []).append(each)
    return groups


def _names(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMES
    return ", ".join(names[:_MOST_NAMES]) + f" and {more:,} more, which the result lists" * (more > 0)
