"""Teaches IPython to show Branchflow's results."""

from dataclasses import asdict
from typing import Any

from ..api.rows import QueryInfo
from ..client import Dataset, Diff, Form, Graph, QueryResult, Request, Rows, Run, Update, WholeDiff
from ..client.outputs import metadata_quoting
from . import access, datasets, dbt, definitions, diffs, folders, lineage, requests, runs, unit_tests, watches
from .drawing import Listing, draw
from .runs import could_quote
from .withheld import QUERIES, LiveLog, LiveProblem

__all__ = [
    "access",
    "as_text",
    "datasets",
    "dbt",
    "definitions",
    "diffs",
    "folders",
    "lineage",
    "register",
    "requests",
    "runs",
    "unit_tests",
    "watches",
]

_VIEWS: dict[type, str] = {Run: "run", Update: "update"}
_LIVE = Rows | Dataset | Run | Request | Update | Diff | WholeDiff | Graph | Form | LiveLog | LiveProblem


def register(shell: Any) -> None:
    for shown in draw.registry.keys() - {object}:
        shell.display_formatter.mimebundle_formatter.for_type(shown, _bundle)
    # IPython's own way of printing a list would otherwise replace the bundle's text.
    shell.display_formatter.formatters["text/plain"].for_type(
        Listing, lambda value, out, _: out.text(as_text(value))
    )


def as_text(value: object) -> str:
    return draw(value).bundle()["text/plain"]


def _bundle(value: object, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
    picture = draw(value)
    return {**picture.bundle(), **_live(value)}, metadata_quoting(picture.quoted)


def _live(value: object) -> dict[str, Any]:
    if not isinstance(value, _LIVE):
        return {}
    from .live import mimebundle, mimebundle_at  # ipywidgets is slow to import.

    if isinstance(value, LiveLog):
        return mimebundle_at(value.link, "log", id=value.run, step=value.step)
    if isinstance(value, LiveProblem):
        return mimebundle(value.link, "problem", value.problem)
    if isinstance(value, QueryResult):
        rows, on = value.row_set, asdict(value.question.on)
        QUERIES[rows.token] = value.question.sql
        return mimebundle(value.link, "query", QueryInfo(rows, value.origins), on=on, sql=rows.token)
    if isinstance(value, Rows):
        return mimebundle(value.link, "query", QueryInfo(value.row_set, value.origins))
    if isinstance(value, Diff):
        return mimebundle(value.link, "diff", value.info, **asdict(value.question))
    if isinstance(value, WholeDiff):
        whole = value.info
        address = {"on": asdict(whole.on), "against": whole.against, "tolerance": whole.tolerance}
        return mimebundle(value.link, "branch-diff", whole, **address)
    if isinstance(value, Dataset):
        return mimebundle(value.link, "dataset", value.info, on=asdict(value.info.on), name=value.name)
    if isinstance(value, Graph):
        return mimebundle_at(value.link, "graph", on=asdict(value.info.on))
    if isinstance(value, Form):
        return mimebundle_at(
            value.link, "code", on=asdict(value.info.on), name=value.info.name, language="steps"
        )
    if isinstance(value, Run) and could_quote(value.info):
        # A widget's state can be saved, long after its output is gone and its rows have become sensitive.
        return mimebundle_at(value.link, "run", id=value.id)
    if isinstance(value, Request):
        # A request holds all its code several times over, and its screen follows the service in any case.
        return mimebundle_at(value.link, "request", id=value.id, seen=value.info.identity)
    return mimebundle(value.link, _VIEWS[type(value)], value.info)
