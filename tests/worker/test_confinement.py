"""The engine's own guard, behind the one that reads the SQL."""

import pytest

from branchflow_jupyter import BranchflowError
from branchflow_jupyter.engines.pool import RunWorkers, shared_pool
from branchflow_jupyter.worker.protocol import Confinement, Materialise, Materialised, Sql


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("from read_text('{folder}/private.txt')", "disabled by configuration"),
        ("from read_text('{folder}/allowed/../private.txt')", "disabled by configuration"),
        (
            "with x as (copy (select 1) to '{folder}/allowed/written.csv') select 1",
            "must be at the top level",
        ),
    ],
)
def test_the_engine_refuses_what_the_reader_of_sql_might_miss(tmp_path, sql, message):
    allowed = tmp_path / "allowed"
    allowed.mkdir()
    (tmp_path / "private.txt").write_text("private")
    job = Materialise(
        Confinement(str(allowed), str(allowed)), Sql(sql.format(folder=tmp_path), ()), str(allowed / "out")
    )

    with RunWorkers(shared_pool()).worker() as worker, pytest.raises(BranchflowError, match=message):
        worker.ask(job, Materialised)

    assert list(allowed.iterdir()) == []
