import pyarrow as pa
import pytest

from branchflow_jupyter import BranchflowError, NotFound, Refused

from ..support import (
    ORDERS,
    as_user,
    catalog,
    column,
    everything,
    files_of,
    merge,
    read,
    states,
    total,
)


def test_metadata_merges_like_code_and_makes_nothing_stale(shop, branch):
    branch.set_metadata(
        "total", title="Total", description="All of it", owner="bob", classification="gold", labels=["b", "a"]
    )

    assert merge(branch).run.outcomes == {}
    info = shop.main.dataset("total").info
    assert (info.title, info.description, info.owner, info.classification, info.labels) == (
        "Total",
        "All of it",
        "bob",
        "gold",
        ("a", "b"),
    )
    with pytest.raises(Refused, match="approved request"):
        shop.main.set_metadata("total", title="Other")


def test_an_output_takes_the_highest_sensitivity_and_keeps_it_while_it_holds_those_rows(draft):
    draft.import_frame("open_data", ORDERS, sensitivity="public")
    draft.set_metadata("orders", sensitivity="restricted")
    draft.transform("joined", "from open_data union all from orders")
    draft.run()
    assert (
        draft.dataset("total").sensitivity == draft.query("from joined").row_set.sensitivity == "restricted"
    )
    with pytest.raises(Refused, match="cannot be set by hand"):
        draft.set_metadata("joined", sensitivity="public")

    draft.transform("joined", "from open_data")
    assert draft.dataset("joined").sensitivity == "restricted"
    draft.run()
    assert draft.dataset("joined").sensitivity == "public"
    assert draft.rows("joined", version=1).row_set.sensitivity == "restricted"


def test_an_append_dataset_never_falls_below_its_oldest_rows(draft):
    draft.set_metadata("orders", sensitivity="confidential")
    draft.transform("log", "from orders", mode="append")
    draft.run()
    draft.import_frame("orders", ORDERS.slice(1), sensitivity="public")
    draft.run()

    assert (draft.dataset("large").sensitivity, draft.dataset("log").sensitivity) == (
        "public",
        "confidential",
    )


def test_sensitivity_and_mode_are_frozen(project, draft):
    draft.set_metadata("orders", sensitivity="confidential")
    draft.set_metadata("total", mode="append")
    draft.set_metadata("total", mode="replace")
    with pytest.raises(Refused, match="replace mode"):
        draft.import_frame("orders", ORDERS, mode="append")
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("fix")

    for attempt in (
        lambda: branch.set_metadata("orders", sensitivity="public"),
        lambda: branch.set_metadata("orders", sensitivity=None),
        lambda: branch.import_frame("orders", ORDERS.slice(1), sensitivity="restricted"),
        lambda: branch.restore(1),
    ):
        with pytest.raises(Refused, match="fixes its sensitivity"):
            attempt()
    with pytest.raises(Refused, match="replace mode"):
        branch.transform("total", "select 1::bigint as amount", mode="append")


def test_columns_are_described_in_a_draft_or_in_production_and_never_on_a_branch(project, draft):
    draft.describe("orders", "ID", "The order")
    project.dataflow("shop").deploy()
    version = draft.info().version
    draft.describe("orders", "amount", "In euros")
    branch = project.dataflow("shop").create_branch("fix")

    assert [each.description for each in branch.dataset("orders").columns] == ["The order", "In euros"]
    assert draft.info().version == version
    with pytest.raises(Refused, match="not edited on a branch"):
        branch.describe("orders", "id", "x")
    with pytest.raises(Refused, match="Only ann"):
        as_user(draft, "bob").describe("orders", "id", "x")


def test_the_library_lists_what_is_referenced_once_it_is_in_production(project, draft):
    draft.set_metadata("total", description="Revenue so far", labels="finance")
    assert draft.reference("total") == ()
    assert project.library() == ()
    shop = project.dataflow("shop")
    shop.deploy(reference="orders")
    branch = as_user(shop, "bob").create_branch("fix")
    branch.transform("extra", "from large")
    branch.reference("extra")
    with pytest.raises(Refused, match="Only ann"):
        branch.reference("large")

    def found(*words, **options):
        return [entry.name for entry in project.library(*words, **options)]

    assert found() == ["shop.orders", "shop.total"]
    assert found("REVENUE", "far") == found("finance") == found(labels="finance") == ["shop.total"]
    assert found("%") == []
    project.approve(branch.submit("Extra").id)
    assert found("ext") == ["shop.extra"]


def test_a_reference_dies_with_its_unmerged_dataset(project, shop, branch):
    branch.transform("extra", "from large")
    branch.reference("extra")
    branch.delete()
    later = shop.create_branch("later")
    later.transform("extra", "from orders")
    merge(later)

    assert project.library() == ()


def test_another_dataflow_reads_only_the_librarys_published_rows(project, draft):
    draft.set_metadata("orders", sensitivity="confidential")
    project.dataflow("shop").deploy(reference_all=False, reference="total")
    report = project.as_user("bob").create_dataflow("report").main
    with pytest.raises(Refused, match="not in the library"):
        report.transform("copy", "from shop.large")
    report.transform("copy", "select total.amount from SHOP.Total")
    report.run()
    assert report.dataset("copy").sensitivity == "confidential"

    draft.set_variable("least", 0)
    assert report.run().outcomes == {}
    draft.run()
    assert states(report) == {"copy": "stale"}
    report.run()
    assert column(report, "copy", "amount") == column(report, "shop.total", "amount") == [60]


def test_labels_change_across_the_project_without_a_version_or_a_conflict(project, draft):
    draft.set_metadata("orders", labels=["pii", "raw"])
    shop = project.dataflow("shop")
    shop.deploy()
    branch = shop.create_branch("fix")
    branch.set_metadata("large", labels=["pii"])
    version = draft.info().version

    project.rename_label("pii", "personal")
    project.remove_label("raw")
    branch.set_metadata("total", labels=["raw"])

    assert draft.info().version == version
    assert {label.name: label.datasets for label in project.labels()} == {
        "personal": ("shop.large", "shop.orders"),
        "raw": ("shop.total",),
    }
    assert [change.name for change in merge(branch).info.changes] == ["large", "total"]
    with pytest.raises(NotFound, match="no label 'pii'"):
        project.remove_label("pii")


def test_reset_empties_a_dataset_on_a_branch_and_is_among_its_runs(shop, branch):
    for handle, message in ((shop.main, "never reset"), (as_user(branch, "bob"), "Only ann")):
        with pytest.raises(Refused, match=message):
            handle.reset("large")

    branch.reset("large")

    assert read(branch, "large").to_pydict() == {"id": [], "amount": []}
    assert (states(branch)["large"], states(branch)["total"], branch.runs()[0].kind) == (
        "stale",
        "not run",
        "reset",
    )
    branch.run()
    assert total(branch) == total(shop.main) == 50


def test_a_first_append_starts_from_nothing_unless_cloned_and_discard_inherits_again(project, draft, home):
    draft.import_frame("log", ORDERS.slice(0, 1), mode="append")
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("fix")

    branch.import_frame("log", ORDERS.slice(1, 1))
    assert column(branch, "log", "id") == [2]
    files = files_of(home)
    branch.clone("log")
    assert files_of(home) == files
    branch.import_frame("log", ORDERS.slice(2))
    assert (column(branch, "log", "id"), column(draft, "log", "id")) == ([1, 3], [1])
    branch.discard("log")
    assert states(branch)["log"] == "inherited, up to date"
    with pytest.raises(Refused, match="Only a branch"):
        draft.discard("log")


def test_earlier_versions_can_be_read_and_a_source_restored_as_a_new_snapshot(shop, home):
    main = shop.main
    main.import_frame("orders", pa.table({"id": [9], "note": ["x"]}), accept_columns=True)
    assert [(each.number, each.row_count) for each in main.history("orders")] == [(2, 1), (1, 3)]
    assert read(main, "orders", version=1).equals(ORDERS)
    for handle, name, message in (
        (as_user(main, "bob"), "orders", "Only ann"),
        (main, "large", "follow from its code"),
    ):
        with pytest.raises(Refused, match=message):
            handle.restore_dataset(name, 1)
    with pytest.raises(NotFound, match="no version 7"):
        main.restore_dataset("orders", 7)

    main.restore_dataset("orders", 1)

    table = catalog(home).load_table("shop.orders")
    assert len(table.snapshots()) == 3
    assert table.scan().to_arrow().to_pydict() == {**ORDERS.to_pydict(), "note": [None] * 3}


def test_an_orphan_is_listed_and_its_owner_deletes_it_once_nothing_reads_it(project, draft, home):
    shop = project.dataflow("shop")
    shop.deploy(reference="total")
    reader = project.create_dataflow("report")
    reader.main.transform("copy", "from shop.total")
    branch = shop.create_branch("fix")
    branch.delete_transformation("total")
    merge(branch)

    assert [(entry.name, entry.orphaned) for entry in project.library()] == [("shop.total", True)]
    for handle, name, message in (
        (draft, "total", r"read by 'report\.copy@main'"),
        (as_user(draft, "bob"), "total", "Only ann"),
        (draft, "large", "written by a transformation"),
    ):
        with pytest.raises(Refused, match=message):
            handle.delete_dataset(name)
    reader.delete()
    draft.delete_dataset("total")

    assert (project.library(), list(states(draft))) == ((), ["orders", "large"])
    assert ("shop", "total") not in catalog(home).list_tables("shop")


def test_a_source_deleted_on_a_branch_is_kept_in_production_as_an_orphan(project, draft):
    draft.import_frame("spare", ORDERS)
    project.dataflow("shop").deploy()
    branch, before = project.dataflow("shop").create_branch("fix"), everything(draft)
    with pytest.raises(Refused, match="is read by 'large'"):
        branch.delete_dataset("orders")

    branch.delete_dataset("spare")
    assert everything(draft) == before
    merge(branch)

    assert (draft.dataset("spare").orphaned, column(draft, "spare", "id")) == (True, [1, 2, 3])


def test_a_profile_counts_nulls_and_spreads_values(draft):
    nan = float("nan")
    draft.import_frame(
        "t", pa.table({"n": [1, 1, 3, None], "f": [0.0, 1.2, nan, None], "s": ["b", "a", "b", None]})
    )

    n, f, s = draft.rows("t").profile("n", "f", "s")

    assert (n.bins, n.histogram.counts, n.histogram.nulls, n.histogram.rows) == (
        ("1", "2", "3"),
        (2, 0, 1),
        1,
        4,
    )
    assert (f.histogram.counts[0], f.histogram.counts[-1], sum(f.histogram.counts)) == (1, 1, 2)
    assert (s.ordered, s.bins, s.histogram.counts) == (False, ("b", "a"), (2, 1))


def test_an_export_arrives_whole_or_not_at_all(shop, tmp_path):
    assert shop.main.export("orders", tmp_path / "o.csv").rows == 3
    (tmp_path / "kept.doc").write_text("kept")

    with pytest.raises(BranchflowError):
        shop.main.export("orders", tmp_path / "kept.doc")

    assert (tmp_path / "o.csv").read_text().split() == ["id,amount", "1,10", "2,20", "3,30"]
    assert [path.read_text() for path in tmp_path.glob("*kept*")] == ["kept"]


def test_rows_keep_a_level_that_was_raised_after_they_were_written(project, draft):
    draft.run()
    draft.set_metadata("orders", sensitivity="restricted")
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("fix")
    branch.delete_transformation("total")
    merge(branch)

    assert draft.dataset("total").sensitivity == "restricted"


def test_an_error_does_not_quote_sensitive_values(draft):
    draft.import_frame("people", pa.table({"pin": ["Secretia"]}), sensitivity="confidential")
    draft.transform("by_sql", "select pin::int as pin from people")
    draft.transform("by_steps", "- from: people\n- cast: {pin: int}", language="steps")

    for attempt in (
        lambda: draft.query("select pin::int from people"),
        lambda: draft.run("by_sql", "by_steps"),
    ):
        with pytest.raises(BranchflowError, match="could quote confidential rows") as caught:
            attempt()
        assert "Secretia" not in repr((caught.value, draft.runs()))
    assert "Secretia" in caught.value.run.log("by_sql")
    with pytest.raises(BranchflowError, match="pinn"):
        draft.query("select pinn from people")


def test_a_branch_gains_no_right_to_list_what_is_not_its_own(project, shop, branch):
    bobs = as_user(shop, "bob").create_branch("bobs")
    bobs.set_metadata("orders", owner="bob")
    with pytest.raises(Refused, match="Only ann"):
        bobs.reference("orders")
    bobs.transform("pay", "from orders")
    bobs.reference("pay")
    assert bobs.submit("Pay").info.referenced == ("pay",)

    branch.transform("pay", "from large")
    merge(branch)

    assert project.library() == ()
