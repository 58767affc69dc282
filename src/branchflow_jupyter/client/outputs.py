"""A notebook's output names the datasets that it quotes, so that it can be emptied if they become sensitive."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict
from typing import Any

from ..api import BranchRef
from ..api.rows import DatasetRef

WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json"
VIEW_MIME_TYPE = "application/vnd.branchflow.view+json"
"""Hands the output to our Lab extension, which shows its HTML once the widget is gone."""

RETRACTED = "This quoted rows that have since become sensitive. Run the cell again to see them live."
_KEY = "branchflow"


def metadata_quoting(datasets: Iterable[DatasetRef]) -> dict[str, Any]:
    quoted = [{**asdict(each.on), "dataset": each.name} for each in dict.fromkeys(datasets)]
    return {_KEY: {"quotes": quoted}} if quoted else {}


def quoted_by(output: Mapping[str, Any]) -> set[DatasetRef]:
    quoted = (output.get("metadata") or {}).get(_KEY, {}).get("quotes", ())
    return {DatasetRef(BranchRef(each["dataflow"], each["branch"]), each["dataset"]) for each in quoted}


def retracted(data: Mapping[str, Any], text: str = RETRACTED) -> dict[str, Any]:
    """An output's data without its picture. Its live view stays."""
    live = {kind: data[kind] for kind in (WIDGET_MIME_TYPE, VIEW_MIME_TYPE) if kind in data}
    return {**live, "text/plain": text} if data else {}
