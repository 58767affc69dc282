"""A team's workers open only the files that they were given, wherever the warehouse is."""

import pytest

from branchflow_jupyter import Refused, connect
from branchflow_jupyter.engines.sandbox import Sandbox
from branchflow_jupyter.model.definitions import Sensitivity
from branchflow_jupyter.model.errors import BranchflowError
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.core.rows import materialise, table_behind
from branchflow_jupyter.worker.protocol import Sql

from ..support import ORDERS, batch, column, python, read
from .servers import move, new_uri

PROBE = """import glob, pyarrow.parquet as pq
files = glob.glob(glob.escape(top) + '/**/*.parquet', recursive=True)
ids = sorted(each for path in files for each in pq.read_table(path)['id'].to_pylist())
return pa.table({'ids': [ids], 'names': [[name for name in os.environ if 'AWS' in name] + ['']]})"""


@pytest.fixture
def home(tmp_path):
    return tmp_path / "a [team]"


@pytest.fixture(params=["local", "share", "store"])
def team(request, home, tmp_path, store):
    """Its steps may read the folder that has both the project and the share."""
    move(home, {"local": "local", "share": tmp_path / "lake", "store": new_uri()}[request.param])
    project = connect(home, "ann")
    project.transport._service = Service(home, sandbox=Sandbox(home, (tmp_path,)))
    return project


def test_a_worker_finds_its_inputs_and_no_other_file_or_credential(team, tmp_path):
    shop = team.create_dataflow("shop")
    shop.main.import_frame("orders", ORDERS)
    shop.main.transform(
        "odd", "select id, id % 2 as odd from orders", partition_by="odd", mode="upsert", key="id"
    )
    shop.deploy()
    shop.create_branch("other").import_frame("orders", batch(9))
    (branch := shop.create_branch("mine")).set_variable("top", str(tmp_path))
    python(branch, "probe", PROBE, "orders, *, top")

    branch.run("probe")

    assert read(branch, "probe").to_pylist() == [{"ids": [1, 2, 3], "names": [""]}]
    assert column(shop.main, "odd", "id") == [1, 2, 3]
    opened = team.transport._service.project
    given, other = (
        table_behind(opened, each.rows("orders").row_set.token) for each in (branch, shop.branch("other"))
    )
    assert materialise(opened, Sql('from "the dataset"', (given,)), Sensitivity.PUBLIC).row_count == 3
    with pytest.raises(BranchflowError, match="Cannot access"):
        materialise(opened, Sql(f"from '{other.files[0]}'", (given,)), Sensitivity.PUBLIC)


def test_the_stores_credentials_cannot_be_passed_on(home, store):
    move(home, new_uri())

    with pytest.raises(Refused, match="'AWS_SECRET_ACCESS_KEY' cannot be passed"):
        Service(home, sandbox=Sandbox(home, variables=("AWS_REGION", "AWS_SECRET_ACCESS_KEY")))
