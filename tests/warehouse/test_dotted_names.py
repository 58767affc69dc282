"""Iceberg names a nested field by its dotted path, which a column's own name can spell too."""

import polars as pl
import pytest

from branchflow_jupyter import Refused, RunFailed
from branchflow_jupyter.model import contract
from branchflow_jupyter.model.types import Field, Kind, Type, numbered
from branchflow_jupyter.warehouse.schemas import iceberg_schema

from ..support import catalog

LONG = Type(Kind.LONG)
CLASHING = numbered((Field("a.b", LONG), Field("a", Type(Kind.STRUCT, (Field("b", LONG),)))))


@pytest.mark.parametrize(
    "columns",
    [
        '1 as "a.b", {b: 2} as a',
        '1 as "A.b", {B: 2} as a',
        '1 as "a.element", [2] as a',
        '1 as "a.element.b", [{b: 2}] as a',
        '1 as "a.key", map {1: 2} as a',
        '1 as "a.value", map {1: 2} as a',
        "{'b.c': 1, b: {c: 2}} as a",
        "{c: 1} as \"a.b\", {'b.c': 2} as a",
    ],
)
def test_two_fields_of_one_path_are_refused_when_written(project, columns):
    main = project.create_dataflow("shop").main
    main.transform("odd", f"select {columns}")

    with pytest.raises(RunFailed, match="'odd' would have two fields called"):
        main.run()

    assert main.query(f"select {columns}").row_count == 1


def test_a_clash_with_a_column_of_any_branch_is_refused(shop, branch):
    branch.transform("total", 'select 1::bigint as amount, 1 as "a.b"')
    branch.run()

    for other in (branch, shop.create_branch("other")):
        other.transform("total", "select 1::bigint as amount, {b: 2} as a")
        with pytest.raises(RunFailed, match=r"two fields called 'a\.b'.* on fix"):
            other.run()


@pytest.mark.parametrize(
    "columns",
    [
        '1 as "a.b", {c: 2} as a',
        '1 as "a.b", [{b: 2}] as a',
        '1 as "a.b", map {3: {b: 2}} as a',
        "[{element: 2}] as a, map {1: {key: 2, value: 3}} as m",
    ],
)
def test_dots_and_short_names_that_readers_can_take_are_published(project, home, columns):
    shop = project.create_dataflow("shop")
    shop.main.transform("odd", f"select {columns}")
    shop.deploy()

    table = catalog(home).load_table("shop.odd")
    assert table.scan().to_arrow().to_pylist() == shop.main.read("odd").to_pylist()
    assert pl.scan_iceberg(table).collect().to_dicts() == shop.main.read("odd", "polars").to_dicts()


def test_stored_files_that_would_clash_are_not_taken_on():
    assert not contract.agrees(CLASHING[:1], CLASHING[1:])
    assert contract.agrees(CLASHING[:1], CLASHING)


def test_a_saved_draft_that_has_a_clash_is_told_so():
    with pytest.raises(Refused, match=r"two fields called 'a\.b'"):
        iceberg_schema(CLASHING, 0)
