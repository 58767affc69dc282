import json
import os
import subprocess
import time
from datetime import timedelta

import pytest
from pyiceberg import exceptions
from pyiceberg.catalog.rest import RestCatalog

from branchflow_jupyter.api.catalog import GetSnippets
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify
from scripts.toolchain import uv

from ..every_type import ALL_TYPES, ALL_TYPES_SQL
from ..support import ORDERS, merge
from .conftest import ROUTES, catalog_alone, check_every_route_needs_a_token, send

CLICKHOUSE = """
import sys, chdb.session
session = chdb.session.Session()
session.query("set allow_database_iceberg = 1")
for name, warehouse in (("production", "branchflow"), ("branch", "shop@fix")):
    settings = f"catalog_type = 'rest', warehouse = '{warehouse}', auth_header = 'Authorization: Bearer {sys.argv[2]}'"
    settings += ", vended_credentials = false"
    session.query(f"create database {name} engine = DataLakeCatalog('{sys.argv[1]}') settings {settings}")
    print(session.query(f"select sum(amount) from {name}.`shop.large`", "CSV").bytes().decode().strip())
"""


def catalog(uri, warehouse="branchflow", token="secret"):
    return RestCatalog("branchflow", uri=uri, warehouse=warehouse, token=token)


def amounts(table):
    return sorted(table.scan().to_arrow()["amount"].to_pylist())


@pytest.fixture
def edited(branch):
    branch.transform("large", "from orders where amount > 20", partition_by="id")
    branch.run("large")
    return branch


def test_production_and_a_branch_are_read_apart(uri, project, edited):
    project.create_dataflow("unfinished").main.import_frame("orders", ORDERS)
    production, branch = catalog(uri), catalog(uri, "shop@fix")

    assert production.list_namespaces() == branch.list_namespaces() == [("shop",)]
    assert production.list_tables("shop") == [("shop", "large"), ("shop", "orders"), ("shop", "total")]
    assert amounts(production.load_table("shop.large")) == [20, 30]
    assert amounts(branch.load_table("shop.large")) == [30]
    assert amounts(branch.load_table("SHOP.Orders")) == [10, 20, 30]
    assert amounts(catalog(uri, "unfinished@main").load_table("unfinished.orders")) == [10, 20, 30]
    # Production's total is not what the branch's code gives.
    assert ("shop", "total") not in branch.list_tables("shop")
    with pytest.raises(exceptions.NoSuchTableError, match="not run"):
        branch.load_table("shop.total")


def test_a_held_table_follows_its_branch_through_runs_cleaning_and_a_merge(uri, server, shop, branch):
    asked = time.time()
    table = catalog(uri, "shop@fix").load_table("shop.large")
    assert table.metadata.last_updated_ms <= asked * 1000
    identity, before = table.metadata.table_uuid, catalog(uri).load_table("shop.large")

    branch.transform("large", "select *, 1 as extra from orders where amount < 20")
    branch.run()
    assert (amounts(table.refresh()), table.metadata.table_uuid) == ([10], identity)
    assert "extra" not in before.refresh().schema().column_names

    folder = Project(server.home)
    assert clean(folder, "ann", retention=timedelta(0)).files
    assert amounts(table.refresh()) == [10]
    merge(branch, delete_branch=True)
    assert (amounts(before.refresh()), verify(folder).faults) == ([10], ())
    assert send(uri, "config?warehouse=shop@fix")[1]["error"]["type"] == "NoSuchWarehouseException"
    folder.close()


def test_the_lines_to_paste_read_every_type(uri, branch, monkeypatch):
    branch.transform("every", ALL_TYPES_SQL)
    branch.run("every")
    monkeypatch.setenv("POLARS_ICEBERG_PLANNER", "pyiceberg")
    monkeypatch.setenv("BRANCHFLOW_CATALOG_TOKEN", "secret")
    lines = {each.tool: each.code for each in branch.link.call(GetSnippets(branch.ref, "every", uri))}

    exec(lines["pyiceberg"], by_pyiceberg := {})
    exec(lines["Polars"], by_polars := {})

    assert by_pyiceberg["rows"].to_pylist() == ALL_TYPES.to_pylist()
    assert by_polars["rows"]["long"].to_list() == ALL_TYPES["long"].to_pylist()
    assert [tool for tool, code in lines.items() if "shop@fix" in code and uri in code] == [*lines]


@pytest.mark.timeout(900)
def test_clickhouse_reads_both_from_the_command_that_serves_it_alone(server, edited):
    with catalog_alone(server.home) as (uri, token):
        check_every_route_needs_a_token(uri)
        environment = [uv(), "run", "--isolated", "--no-project", "--with", "chdb-core==26.12.0"]
        done = subprocess.run(
            [*environment, "python", "-c", CLICKHOUSE, uri, token],
            cwd=server.home,
            env=os.environ | {"AWS_EC2_METADATA_DISABLED": "true"},
            capture_output=True,
            text=True,
        )

    assert done.stdout.split() == ["50", "30"], done.stderr


def test_a_call_without_credentials_is_refused_on_every_route(uri, shop):
    check_every_route_needs_a_token(uri)


def test_writes_are_refused_and_errors_are_the_protocols(uri, shop):
    production = catalog(uri)

    assert {send(uri, route, method=method)[0] for route in ROUTES for method in ("POST", "DELETE")} == {403}
    assert (production.table_exists("shop.total"), production.table_exists("shop.nothing")) == (True, False)
    assert (production.namespace_exists("shop"), production.namespace_exists("mall")) == (True, False)
    assert production.list_namespaces("shop") == []
    for route, status, kind in [
        ("config?warehouse=fix", 404, "NoSuchWarehouseException"),
        ("namespaces?parent=mall", 404, "NoSuchNamespaceException"),
        ("namespaces/shop%1Fmore/tables", 404, "NoSuchNamespaceException"),
        ("namespaces/shop/tables/..%2Fstate.db", 404, "NoSuchTableException"),
        ("namespaces/shop/tables/total@fix", 404, "NoSuchTableException"),
        ("namespaces?pageToken=&pageSize=0", 400, "BadRequestException"),
        ("shop/namespaces", 400, "BadRequestException"),
        ("namespaces?parent=%FF", 400, "BadRequestException"),
        ("nothing", 404, "NotFoundException"),
    ]:
        code, body = send(uri, route)
        assert (code, body["error"]["code"], body["error"]["type"]) == (status, status, kind), json.dumps(
            body
        )


def test_a_renamed_table_and_names_that_need_escaping_are_found(uri, shop):
    branch = shop.create_branch("fix/größe")
    branch.rename("large", "größe")
    renamed = catalog(uri, "shop@fix/größe")
    assert amounts(renamed.load_table("shop.größe")) == [20, 30]

    merge(branch)

    assert catalog(uri).list_tables("shop") == [("shop", "größe"), ("shop", "orders"), ("shop", "total")]
    assert (amounts(catalog(uri).load_table("shop.größe")), renamed.table_exists("shop.large")) == (
        [20, 30],
        False,
    )


def test_listings_come_in_pages_only_when_asked(uri, shop):
    def page(query):
        body = send(uri, f"namespaces/shop/tables?{query}")[1]
        return [each["name"] for each in body["identifiers"]], body["next-page-token"]

    first, token = page("pageToken=&pageSize=2")

    assert (first, page(f"pageToken={token}&pageSize=2")) == (["large", "orders"], (["total"], None))
    assert page("pageSize=2") == (["large", "orders", "total"], None)
