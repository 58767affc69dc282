"""Format 0001 recorded notes and errors whole, whatever the sensitivity of the rows that they quoted."""

import json
from collections import defaultdict
from collections.abc import Iterator

import sqlalchemy as sa

from ...model.definitions import Sensitivity
from ...model.names import Address
from ...model.withholding import rows_at
from ..database import Tx
from ..retracting import inputs_of_recorded_steps, marked_late, retract, steps_that_failed_checks

_RESULTS = "select dataflow_id, name, body from results join datasets on datasets.id = dataset_id"
_STEPS = "select distinct dataflow_id, name from steps join runs on runs.id = run_id"
_DATAFLOWS = "select lower(name) as name, id from dataflows"

Key = tuple[int, str]


def withhold_quoted_values(tx: Tx) -> None:
    """A step counts at the highest level of all that it has ever read, since a run that failed left no rows to tell.

    What never wrote has no known level, and is given the project's highest. So is a step that failed a check.
    """
    levels = defaultdict[Key, list[Sensitivity]](list, {k: [m.level] for k, m in marked_late(tx).items()})
    for dataflow_id, name, body in tx.execute(sa.text(_RESULTS)).all():
        levels[dataflow_id, name].append(Sensitivity(json.loads(body)["sensitivity"]))
    if (highest := Sensitivity.highest(level for found in levels.values() for level in found)).storable:
        return
    flows = {row.name: row.id for row in tx.execute(sa.text(_DATAFLOWS))}
    reads = defaultdict[Key, set[Key]](set)
    for flow in flows.values():
        for name, address in inputs_of_recorded_steps(tx, flow):
            at = Address.parse(address)
            reads[flow, name].add((flows.get(at.dataflow.lower(), 0) if at.dataflow else flow, at.dataset))
    checked = {(flow, name) for flow in flows.values() for name in steps_that_failed_checks(tx, flow)}
    for flow, name in tx.execute(sa.text(_STEPS)).all():
        found = (level for each in _behind((flow, name), reads) for level in levels.get(each, [highest]))
        if not (level := highest if (flow, name) in checked else Sensitivity.highest(found)).storable:
            retract(tx, flow, [name], rows_at(level))


def _behind(first: Key, reads: dict[Key, set[Key]]) -> Iterator[Key]:
    ahead, reached = [first], {first}
    while ahead:
        yield (key := ahead.pop())
        ahead += reads[key] - reached
        reached |= reads[key]
