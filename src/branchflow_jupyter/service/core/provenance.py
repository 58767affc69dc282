"""Follows a trail to the confidential and restricted sources behind it, with their owners and grants."""

from collections.abc import Collection

from ...model import access
from ...model.access import Provenance, Source
from ...model.results import Trail
from ...state import branches, dataflows, rights, trails, versions
from ...state.database import Tx


def provenance(tx: Tx, trail: Trail) -> Provenance:
    protected = trails.protected(tx) if trail else []
    stops = trails.behind(tx, trail) if protected else {}
    if not (reached := [each for each in protected if each.id in stops]):
        return Provenance(trail, stops, {})
    grants = rights.grants_from(tx, {each.dataset_id for each in reached})
    return Provenance(trail, stops, as_they_are(tx, reached), grants)


def as_they_are(tx: Tx, stored: Collection[trails.StoredSource]) -> dict[str, Source]:
    """With their present names and owners. Only main's metadata names an owner, since anyone can edit a branch's."""
    homes, found = trails.homes(tx, {each.dataset_id for each in stored}), {}
    for each in stored:
        place = each.dataset_id, each.branch_id
        if each.dataset_id not in homes:
            found[each.id] = Source(place, each.dataflow, each.name, each.level, (each.keeper,), deleted=True)
            continue
        dataflow_id, dataset = homes[each.dataset_id]
        dataflow, main = dataflows.by_id(tx, dataflow_id), branches.main(tx, dataflow_id)
        definitions = versions.definitions_of(tx, main.version_id)
        name = next((name for name, own in definitions.datasets.items() if own.id == dataset), None)
        owners = filter(None, (access.named_owners(definitions).get(dataset), each.keeper, dataflow.owner))
        deleted = name is None and each.branch_id == main.id
        found[each.id] = Source(
            place,
            dataflow.name,
            name or each.name,
            each.level,
            tuple(dict.fromkeys(owners)),
            main.id,
            deleted,
        )
    return found
