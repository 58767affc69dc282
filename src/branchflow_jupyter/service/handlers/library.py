"""The library, and labels across the project."""

from ...api import library as api
from ...model.errors import Invalid, NotFound, Refused
from ...model.names import is_among
from ...state import dataflows, datasets, events, labels
from ..core.branch_views import BranchView, locate
from ..core.datasets import rights_over
from ..core.dispatch import handles
from ..core.library import labels_in_use, productions
from ..core.project import Call


@handles
def search(call: Call, op: api.SearchLibrary) -> tuple[api.LibraryEntry, ...]:
    words = " ".join(op.words).casefold().split()
    wanted = {label.casefold() for label in op.labels}
    with call.project.db.read() as tx:
        entries = [entry for main in productions(tx) for entry in _entries(main)]
    return tuple(
        entry
        for entry in entries
        if wanted <= {label.casefold() for label in entry.labels}
        and all(word in _searched(entry) for word in words)
    )


def _searched(entry: api.LibraryEntry) -> str:
    return " ".join([entry.name, entry.title or "", entry.description or "", *entry.labels]).casefold()


def _entries(main: BranchView) -> list[api.LibraryEntry]:
    referenced, definitions = main.listed(), main.definitions
    return [
        api.LibraryEntry(
            name=f"{main.dataflow.name}.{name}",
            title=dataset.title,
            description=dataset.description,
            owner=dataset.owner or main.dataflow.owner,
            classification=dataset.classification,
            sensitivity=main.readings[name].sensitivity,
            labels=dataset.labels,
            row_count=held.row_count if (held := main.state.results.get(name)) else 0,
            orphaned=definitions.orphaned(name),
            referenced=name in referenced,
        )
        for name, dataset in sorted(definitions.datasets.items())
        if name in referenced or definitions.orphaned(name)
    ]


@handles
def reference(call: Call, op: api.ReferenceDatasets) -> tuple[str, ...]:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        names = list(dict.fromkeys(view.definitions.dataset(name).name for name in op.names))
        for name, stored in view.ensure_stored(names).items():
            rights_over(view, name, call.user).reference()
            if view.role == "branch" and not view.in_production(name):
                datasets.propose_reference(tx, view.branch.id, name)
            else:
                datasets.change(tx, stored, referenced=True)
            events.record(tx, call.user, "dataset.reference", view.dataflow.name, view.branch.name, name)
        return tuple(name for name in names if view.in_production(name))


@handles
def list_labels(call: Call, _: api.ListLabels) -> tuple[api.LabelInfo, ...]:
    with call.project.db.read() as tx:
        return tuple(labels_in_use(tx).values())


@handles
def change_label(call: Call, op: api.ChangeLabel) -> api.LabelInfo:
    if op.new is not None and not op.new.strip():
        raise Invalid(
            "A label cannot be empty.",
            "Give it a name, or remove it. In a cell: `%library remove-label NAME`.",
        )
    with call.project.db.write() as tx:
        if op.old not in (used := labels_in_use(tx)):
            raise NotFound.among("label", op.old, used)
        owners = {dataflows.get(tx, name.partition(".")[0]).owner for name in used[op.old].datasets}
        if not call.admin and not all(is_among(call.user, owner) for owner in owners):
            raise Refused(
                f"The label {op.old!r} is on other people's datasets, so only an administrator can change it.",
                "Change it on your own datasets with `%dataset set NAME --label …`.",
            )
        labels.change(tx, op.old, op.new and op.new.strip())
        events.record(tx, call.user, "label.change", None, None, f"{op.old} → {op.new or '(removed)'}")
        return used[op.old]
