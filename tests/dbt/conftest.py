"""The project in `shop/`, built by real dbt on one day, and again on the next."""

import os
import shutil
import subprocess
from pathlib import Path

import duckdb
import pytest

from scripts.toolchain import uv

DBT = ("--from", "dbt-core==1.11.17", "--with", "dbt-duckdb==1.12.0", "dbt")
QUIET = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false", "DBT_VERSION_CHECK": "false"}
PAYMENTS = "from (values (1, 1, 10.5::decimal(10,2)), (2, 2, 20)) as t(id, order_id, paid)"


def build(folder):
    """dbt has an environment of its own."""
    command = [uv(), "tool", "run", *DBT, "build"]
    done = subprocess.run(command, cwd=folder, env=os.environ | QUIET, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return folder


def edit(path, old, new):
    assert old in path.read_text(encoding="utf-8")
    path.write_text(path.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")


@pytest.fixture(scope="session")
def monday(tmp_path_factory):
    folder = shutil.copytree(Path(__file__).with_name("shop"), tmp_path_factory.mktemp("monday") / "shop")
    with duckdb.connect(folder / "shop.duckdb") as database:
        database.execute(f"create schema bank; create table bank.payments_feed as {PAYMENTS}")
    return build(folder)


@pytest.fixture(scope="session")
def tuesday(monday, tmp_path_factory):
    """Every seed has changed, and so have three models. Now `is_incremental()` is true."""
    folder = shutil.copytree(monday, tmp_path_factory.mktemp("tuesday") / "shop")
    edit(folder / "seeds/raw_customers.csv", "basic,true,2026-01-01", "plus,true,2026-01-08")
    edit(
        folder / "seeds/raw_orders.csv",
        "30,open\n4,3,2026-01-07,0.1,it's lost",
        "30,paid\n5,2,2026-01-08,1,open",
    )
    edit(folder / "seeds/visits.csv", "10:05:00\n", "10:05:00\n3,home,2026-01-06 09:00:00\n")
    edit(folder / "models/paid_total.sql", "as cents", "as cents, count(*) as orders")
    (folder / "models/by_status.sql").unlink()
    (folder / "models/pages.sql").write_text("select distinct page from {{ ref('page_views') }}")
    (folder / "target/partial_parse.msgpack").unlink()
    return build(folder)
