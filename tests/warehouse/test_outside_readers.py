import shutil

import polars as pl
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from branchflow_jupyter import Refused, connect

from ..support import ORDERS, catalog, merge, total


def test_stock_readers_see_a_linear_history_and_nothing_unmerged(shop, branch, home):
    for least in (0, 30, 25):
        branch.transform("large", f"select *, 'trial' as trial from orders where amount >= {least}")
        branch.run()
    branch.transform("large", "select *, [{'k': map {id: amount}}] as nested from orders")
    merge(branch)
    unmerged = shop.create_branch("unmerged")
    unmerged.transform("large", "select 9::bigint as id, 9::bigint as amount, 'x' as private")
    unmerged.transform("hidden", "from large")
    unmerged.run()

    table = catalog(home).load_table("shop.large")
    first, second = table.snapshots()

    assert sorted(catalog(home).list_tables("shop")) == [
        ("shop", name) for name in ("large", "orders", "total")
    ]
    assert (first.parent_snapshot_id, second.parent_snapshot_id, list(table.refs())) == (
        None,
        first.snapshot_id,
        ["main"],
    )
    assert table.scan(snapshot_id=first.snapshot_id).to_arrow().to_pydict() == {
        "id": [2, 3],
        "amount": [20, 30],
    }
    assert {field.name for schema in table.schemas().values() for field in schema.fields} == {
        "id",
        "amount",
        "nested",
    }
    assert table.scan(row_filter="id = 1").to_arrow().to_pylist() == [
        {"id": 1, "amount": 10, "nested": [{"k": [(1, 10)]}]}
    ]
    assert pl.scan_iceberg(table).filter(pl.col("id") > 1).collect()["amount"].to_list() == [20, 30]


def test_an_empty_dataset_is_an_empty_table(shop, home):
    shop.main.set_variable("least", 99)
    shop.main.run()

    assert catalog(home).load_table("shop.large").scan().to_arrow().to_pydict() == {"id": [], "amount": []}


def test_a_write_by_another_engine_stops_publishing(shop, home):
    SqlCatalog("branchflow", uri=f"sqlite:///{home}/state.db").load_table("shop.large").append(ORDERS)
    shop.main.set_variable("least", 0)

    with pytest.raises(Refused, match=r"Another tool has changed the production table shop\.large"):
        shop.main.run()

    assert total(shop.main) == 50


def test_a_copied_project_never_touches_its_original(shop, home, tmp_path):
    copy = tmp_path / "it's a copy #[1]"
    shutil.copytree(home, copy)
    before = sorted((home / "warehouse").rglob("*"))

    copied = connect(copy, "ann").dataflow("shop").main
    copied.set_variable("least", 0)
    copied.run()

    assert (total(copied), total(shop.main)) == (60, 50)
    assert sorted((home / "warehouse").rglob("*")) == before
    shutil.rmtree(home)
    outside = SqlCatalog("branchflow", uri=f"sqlite:///{copy}/state.db")
    assert outside.load_table("shop.orders").scan().to_arrow().equals(ORDERS)
