"""What the project has across its dataflows: productions and labels."""

from ...api import library as api
from ...state import branches, dataflows
from ...state.database import Tx
from .branch_views import BranchView, every_view


def productions(tx: Tx) -> list[BranchView]:
    return [BranchView(tx, flow, branches.main(tx, flow.id)) for flow in dataflows.every(tx) if flow.deployed]


def labels_in_use(tx: Tx) -> dict[str, api.LabelInfo]:
    used: dict[str, set[str]] = {}
    for view in every_view(tx):
        for dataset in view.definitions.datasets.values():
            for label in dataset.labels:
                used.setdefault(label, set()).add(f"{view.dataflow.name}.{dataset.name}")
    return {label: api.LabelInfo(label, tuple(sorted(names))) for label, names in sorted(used.items())}
