"""The words of an alert. They are plain text, which each service is then made to show as it stands."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from .alerts import News

Tone = Literal["info", "success", "warning", "failure"]

_LONGEST_CAUSE = 400
_MOST_STEPS = 5


@dataclass(frozen=True)
class Letter:
    title: str
    lines: tuple[str, ...]
    link: str
    tone: Tone = "info"

    @property
    def text(self) -> str:
        return "\n".join((*self.lines, self.link))


def _line(text: str) -> str:
    """On one line, so that nobody's text can pass for a line of ours."""
    line = " ".join("".join(each if each.isprintable() else " " for each in text[:10_000]).split())
    return line if len(line) <= _LONGEST_CAUSE else f"{line[:_LONGEST_CAUSE]}…"


def _heading(dataflow: str, branch: str) -> tuple[str, ...]:
    return f"Dataflow: {dataflow}", f"Branch: {branch}"


def _few(names: Sequence[str]) -> str:
    more = len(names) - 2
    return ", ".join(names[:2]) + (f" and {more} more" if more > 0 else "")


def about_a_run(
    news: News, dataflow: str, branch: str, run: str, causes: Mapping[tuple[str, str], str], link: str
) -> Letter:
    """`causes` is by step and check, either of which may be empty."""
    steps = _few(list(dict.fromkeys(each.name for each in news.subjects if each.name)))
    wordings: dict[str, tuple[str, Tone]] = {
        "failed": (f"{steps or 'a run'} failed", "failure"),
        "interrupted": ("a run was interrupted", "failure"),
        "warning": (f"a warning on {steps}", "warning"),
        "cleared": (f"the failure{f' of {steps}' if steps else ''} has cleared", "success"),
        "gone": (f"{steps} had failed, and is renamed or deleted", "info"),
    }
    what, tone = wordings[news.kind]
    lines = [*_heading(dataflow, branch), f"Run: {_line(run)}"]
    for subject in news.subjects[:_MOST_STEPS]:
        lines += [f"Step: {subject.name}"] if subject.name else []
        if tone in ("failure", "warning"):
            cause = causes.get((subject.name, subject.check)) or causes.get(
                ("", ""), "It is no longer on record."
            )
            lines.append(f"Cause: {_line(cause)}")
    if (more := len(news.subjects) - _MOST_STEPS) > 0:
        lines.append(f"And {more} more.")
    return Letter(_line(f"{dataflow}@{branch}: {what}"), tuple(lines), link, tone)


def about_a_request(
    news: News, dataflow: str, facts: Mapping[str, str], status: str, approver: str, link: str
) -> Letter:
    what = "waits for approval" if news.kind == "request" else f"was {status}"
    people = {"Approver": approver} if news.kind == "request" else {status.capitalize() + " by": news.user}
    lines = (f"{label}: {_line(text)}" for label, text in {"Dataflow": dataflow, **facts, **people}.items())
    tone: Tone = "success" if what == "was approved" else "info"
    return Letter(f"{dataflow}: request {news.number} {what}", tuple(lines), link, tone)


def as_a_test(dataflow: str, branch: str, user: str, lab: str) -> Letter:
    lines = (*_heading(dataflow, branch), f"Sent by: {_line(user)}")
    return Letter(f"{dataflow}@{branch}: a test of this alert", lines, f"{lab}lab")
