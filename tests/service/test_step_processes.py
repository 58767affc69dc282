"""Each Python step has a process of its own, in UTC."""

import sys

import pytest

from branchflow_jupyter import connect
from branchflow_jupyter.engines.pool import shared_pool
from branchflow_jupyter.engines.sandbox import Sandbox
from branchflow_jupyter.service import Service

from ..support import python, read

SPOIL = """import decimal
decimal.getcontext().prec = 3
pd.left_behind = True
return orders"""
LOOK = """import datetime, decimal
seen = {'sum': str(decimal.Decimal(1234) + 0), 'left': hasattr(pd, 'left_behind')}
return pd.DataFrame([{**seen, 'epoch': str(datetime.datetime.fromtimestamp(0))}])"""


@pytest.fixture(autouse=True)
def _server_in_tokyo(monkeypatch):
    monkeypatch.setenv("TZ", "JST-9")
    shared_pool().python.close()


def assert_a_later_step_is_untouched(main):
    python(main, "spoiler", SPOIL, "orders")
    python(main, "later", LOOK, "spoiler", pure=True)

    main.run("later")

    assert read(main, "later").to_pylist() == [{"sum": "1234", "left": False, "epoch": "1970-01-01 00:00:00"}]


@pytest.mark.parametrize(
    "settings",
    [{}, {"threads": 1}, {"memory": "2GB"}, {"python": sys.executable}, {"spark": "local[1]"}],
    ids=str,
)
def test_on_every_cluster(project, draft, settings):
    if settings:
        draft.use_cluster(project.add_cluster("other", **settings).name)

    assert_a_later_step_is_untouched(draft)


def test_in_a_teams_sandbox(tmp_path):
    home = tmp_path / "team"
    Service(home, sandbox=Sandbox(home)).close()
    main = connect(home, "ann").create_dataflow("shop").main
    main.transform("orders", "select 1 as id")

    assert_a_later_step_is_untouched(main)


def test_a_step_that_never_imports_polars_can_be_followed_by_one_that_streams(draft):
    draft.transform("plain", "def transform(orders): return orders", language="python")
    code = "def transform(plain: 'pl.LazyFrame'): return plain.head(1)\nimport polars as pl"
    draft.transform("streamed", code, language="python")

    draft.run("streamed")

    assert read(draft, "streamed").to_pylist() == [{"id": 1, "amount": 10}]
