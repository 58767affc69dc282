"""Format 0001 recorded notes and errors whole, whatever the sensitivity of the rows that they quoted."""

import json
from collections import defaultdict

import sqlalchemy as sa

from ...model.definitions import Sensitivity
from ...model.withholding import rows_at
from ..database import Tx
from ..retracting import retract

_RESULTS = "select dataflow_id, name, body from results join datasets on datasets.id = dataset_id"
_STEPS = "select distinct dataflow_id, name from steps join runs on runs.id = run_id"


def withhold_quoted_values(tx: Tx) -> None:
    """A step that never wrote has no known level, and is given the project's highest."""
    levels = defaultdict[tuple[int, str], list[Sensitivity]](list)
    for dataflow_id, name, body in tx.execute(sa.text(_RESULTS)).all():
        levels[dataflow_id, name].append(Sensitivity(json.loads(body)["sensitivity"]))
    highest = Sensitivity.highest(level for found in levels.values() for level in found)
    for dataflow_id, name in tx.execute(sa.text(_STEPS)).all():
        if not (level := Sensitivity.highest(levels.get((dataflow_id, name), [highest]))).storable:
            retract(tx, dataflow_id, [name], rows_at(level))
