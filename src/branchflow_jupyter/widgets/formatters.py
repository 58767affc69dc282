"""Teaches IPython to show Branchflow's results."""

from typing import Any

from ..api.rows import QueryInfo
from ..client import Dataset, Rows, Run
from . import datasets, definitions, requests, runs
from .drawing import draw

__all__ = ["datasets", "definitions", "register", "requests", "runs"]


def register(shell: Any) -> None:
    for shown in draw.registry.keys() - {object}:
        shell.display_formatter.mimebundle_formatter.for_type(shown, _bundle)


def _bundle(value: object, **_: object) -> dict[str, Any]:
    return {**draw(value).bundle(), **_live(value)}


def _live(value: object) -> dict[str, Any]:
    match value:
        case Dataset():
            view, state = "dataset", value.info
        case Rows():
            view, state = "query", QueryInfo(value.row_set, value.origins)  # type: ignore[assignment]
        case Run():
            view, state = "run", value.info  # type: ignore[assignment]
        case _:
            return {}
    from .live import mimebundle  # ipywidgets is slow to import.

    return mimebundle(value.link, view, state)  # type: ignore[arg-type]
