import json
import shutil

import duckdb
import pytest

from branchflow_jupyter import Invalid, NotFound, Refused

from ..support import merge
from .conftest import PAYMENTS, edit

pytestmark = [pytest.mark.xdist_group("dbt"), pytest.mark.timeout(900)]

TABLES = {
    "customers": "main.dim_customers",
    "payments": "bank.payments_feed",
    "plan_history_as_in_dbt": "plan_history",
}


def imported(project, folder):
    report = project.import_dbt("shop", folder)
    main = project.dataflow("shop").main
    main.import_frame("payments", duckdb.sql(PAYMENTS).to_arrow_table())
    return main, report


def differing(branch, folder, *, but=()):
    """The datasets whose columns or rows are not those of dbt's table."""
    names = {each.name for each in branch.datasets()} - {"paid_orders", "large_orders", "plan_history", *but}
    assert len(names) > 14
    with duckdb.connect(folder / "shop.duckdb", read_only=True) as database:

        def same(name):
            ours, theirs = branch.read(name), f"from {TABLES.get(name, name)}"
            if name == "status_history":  # Its times are those of each run.
                ours = duckdb.sql(
                    "select order_id, status, valid_to is null as now from ours"
                ).to_arrow_table()
                theirs = f"select order_id, status, dbt_valid_to is null as now {theirs}"
            rows = [
                sorted(each.to_pylist(), key=str) for each in (ours, database.sql(theirs).to_arrow_table())
            ]
            return rows[0] and [[*row.items()] for row in rows[0]] == [[*row.items()] for row in rows[1]]

        return {name for name in names if not same(name)}


def code_of(branch):
    return {each.name: each.code for each in branch.transformations()}


def test_every_table_equals_dbts(project, monday):
    main, report = imported(project, monday)

    run = project.dataflow("shop").deploy()

    assert differing(main, monday) == set()
    assert report.applied.failing == ()
    assert [each.note for each in report.to_do] == ["Load the whole table: `%dataset import payments FILE`"]
    assert {each.name: str(each.mode) for each in main.transformations() if each.mode != "replace"} == {
        "latest_states": "upsert",
        "order_states": "upsert",
        "page_views": "append",
        "plan_history": "history",
        "status_history": "history",
    }
    assert not any(
        "shop" in code or "__dbt" in code for name, code in code_of(main).items() if name != "stg_payments"
    )
    warnings = " ".join(map(str, run.warnings))
    assert "not_null_customers_large_orders" in warnings
    assert "positive_orders_paid_warning" in warnings
    assert sorted(each.name for each in main.run_tests().verdicts if each.outcome == "passed") == [
        "amounts_become_cents",
        "payments_add_up",
        "states_start_whole",
    ]


def test_the_report_accounts_for_every_part_and_metadata_is_brought(served_project, monday):
    main, report = imported(served_project, monday)

    manifest = json.loads((monday / "target/manifest.json").read_text(encoding="utf-8"))
    parts = [
        each for part in ("nodes", "sources", "unit_tests", "exposures") for each in manifest[part].values()
    ]
    told = {(each.kind, each.name.rpartition(".")[2]) for each in (*report.brought, *report.left_out)}
    assert told == {(each["resource_type"].replace("_", " "), each["name"]) for each in parts} | {
        ("model", "unused")
    }
    assert {each.name.rpartition(".")[2] for each in report.left_out} == {
        *("customers", "payments", "sketch", "weekly_report", "unused", "large_follows_its_variable"),
    }
    main.run()
    customers, payments = main.dataset("customers").info, main.dataset("payments").info
    assert (customers.owner, customers.labels) == ("ann", ("mart",))
    assert customers.description.startswith("Customers, with their orders: all")
    assert customers.columns[0].description == "The shop's own number."
    assert (payments.owner, payments.columns[2].description) == ("finance", "In euros.")
    assert main.dataset("orders").info.owner == "sales-team"


@pytest.mark.parametrize(
    ("old", "new", "check"),
    [
        ("3,2,2026", "3,9,2026", "relationships_orders"),
        (",open", ",shut", "accepted_values_orders"),
        ("0.1,", "-1,", "positive_orders_cents|nothing_is_overpaid"),
        ("2026-01-07", "2026-01-06", "unique_orders_day"),
    ],
)
def test_dbts_tests_stop_bad_rows(project, monday, tmp_path, old, new, check):
    folder = shutil.copytree(monday, tmp_path / "shop")
    edit(folder / "seeds/raw_orders.csv", old, new)
    imported(project, folder)

    with pytest.raises(Exception, match=check):
        project.dataflow("shop").deploy()


def test_the_next_days_project_goes_through_a_request(notebook, project, monday, tuesday):
    main, _ = imported(project, monday)
    before = code_of(main)
    notebook("%dataflow use shop\n%dataflow deploy")
    with pytest.raises(Refused, match="only by a request"):
        notebook(f'%dataflow import-dbt shop "{tuesday}" --yes')

    shown = notebook.text(f'%branch create dbt\n%dataflow import-dbt shop "{tuesday}"')

    assert "Updated: by_status, pages, paid_total\n" in shown
    assert "filter is gone: where seen_at > (select max(seen_at)" in shown
    assert "%dataset import payments" not in shown
    branch = project.dataflow("shop").branch("dbt")
    assert {name for name, code in code_of(branch).items() if before.get(name) != code} == {
        "pages",
        "paid_total",
    }
    branch.run()
    assert branch.read("page_views").num_rows == 3
    merge(branch)
    with pytest.raises(Refused, match="--yes"):
        project.import_dbt("shop", tuesday)
    assert project.import_dbt("shop", tuesday, yes=True).loaded == ("raw_customers", "raw_orders", "visits")
    main.run()
    # dbt's filter keeps an order that the seed has lost, and a full refresh does not.
    assert differing(main, tuesday, but=["by_status"]) == {"order_log"}
    assert project.import_dbt("shop", tuesday).loaded == ()


def test_edits_made_here_survive_or_stop_the_next_import(project, monday, tuesday):
    main, _ = imported(project, monday)
    main.transform("mine", "from customers")
    main.set_metadata("paid_total", title="Paid")
    main.transform("plans_now", "select 1 as edited")
    main.transform("paid_total", "select 2 as edited")

    with pytest.raises(Refused, match="'paid_total' would lose edits"):
        project.import_dbt("shop", tuesday)
    assert "pages" not in code_of(main)

    main.transform("paid_total", "select sum(cents) as cents from paid_orders", overwrite=True)
    report = project.import_dbt("shop", tuesday)
    assert "plans_now" in {each.name for each in report.left_out}
    assert (code_of(main)["plans_now"], "by_status" in code_of(main)) == ("select 1 as edited", False)

    project.import_dbt("shop", tuesday, overwrite=True)
    assert ("dbt_valid_to" in code_of(main)["plans_now"], code_of(main)["mine"]) == (True, "from customers")
    assert main.transformation("paid_total").options["title"] == "Paid"


def test_new_code_on_the_way_to_an_upsert_asks_for_a_rebuild(project, monday, tmp_path):
    main, _ = imported(project, monday)
    main.run()
    folder = shutil.copytree(monday, tmp_path / "shop")
    manifest = json.loads((path := folder / "target/manifest.json").read_text(encoding="utf-8"))
    manifest["nodes"]["model.shop.stg_orders"]["compiled_code"] += "\nlimit 1"
    path.write_text(json.dumps(manifest), encoding="utf-8")

    asked = {each.name for each in project.import_dbt("shop", folder).to_do if "rebuild" in each.note}

    assert "latest_states" in asked
    assert "page_views" not in asked


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        ("target/manifest.json", '"compiled_code"', '"gone"', "did not compile"),
        ("target/manifest.json", '"functions": {}', '"', "cut short"),
        (
            "target/manifest.json",
            '"adapter_type": "duckdb"',
            '"adapter_type": "abacus"',
            "cannot be translated",
        ),
        ("target/manifest.json", '"seeds/visits.csv"', '"../visits.csv"', "outside the project"),
        ("seeds/visits.csv", "2,cart,", "2,", "Row 2 of seeds.visits.csv has 2 values"),
    ],
)
def test_a_broken_project_makes_no_draft(project, monday, tmp_path, path, old, new, message):
    folder = shutil.copytree(monday, tmp_path / "shop")
    edit(folder / path, old, new)

    with pytest.raises(Invalid, match=message):
        project.import_dbt("shop", folder)
    with pytest.raises(NotFound, match=r"dbt_project\.yml"):
        project.import_dbt("shop", tmp_path)

    assert project.dataflows() == ()
