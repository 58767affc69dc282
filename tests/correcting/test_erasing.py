from contextlib import suppress

import pyarrow as pa
import pytest

from branchflow_jupyter import BranchflowError, Refused, RunFailed, connect
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify
from branchflow_jupyter.service.running import erasing

from ..support import as_user, catalog, merge, python
from .conftest import events, rows
from .traces import traces_of

MARKER = "zq7marker"
WITHOUT = f"from {{}} where customer <> '{MARKER}' -- at {MARKER}'s wish"


def traces(home):
    return traces_of(MARKER, home)


def whole(home):
    return verify(Service(home).project).faults == ()


@pytest.fixture
def marked(main):
    main.import_frame("events", events((4, MARKER, 40), (5, "cy", 50)))
    main.run()
    return main


def erase(branch, *downstream, **options):
    branch.rebuild("events", WITHOUT.format("events"), erase=True, **options)
    for name in downstream:
        branch.rebuild(name, WITHOUT.format(name))


def test_no_trace_is_left_anywhere(project, home, shop, marked):
    main, setup = marked, shop.create_branch("setup")
    setup.transform("split", "select customer, amount from events", partition_by="customer")
    setup.transform("people", "from events", mode="history", key="customer", latest_by="id")
    python(setup, "loud", "print(totals)\nreturn totals", "totals")
    merge(setup)
    main.import_frame("events", events((6, MARKER, 40), (7, "di", 70)))
    main.run()
    # A branch with copies, a step of its own, a failed check, an error, a rehearsal, and a branch that is gone.
    other = as_user(shop, "bob").create_branch("other")
    other.transform("names", "select upper(customer) as name, customer from totals")
    other.clone("log")
    other.run()
    project.request(other.submit("Names").id).rehearse()
    other.check("nobody", "from names", on="names")
    other.transform("numbers", "select customer::int as n from events where id = 4")
    with pytest.raises(RunFailed):
        other.run()
    gone = shop.create_branch("gone")
    gone.transform("scrap", "select customer from events")
    gone.run()
    gone.delete()
    # Another dataflow, a query's stored rows, and a diff's.
    report = project.create_dataflow("report")
    report.main.transform("buyers", "select customer from shop.totals")
    report.deploy()
    main.query("select upper(customer), customer from events order by 1")
    assert {path.split("/")[0].split(".")[0].split("-")[0] for path in traces(home)} == {
        "warehouse",
        "logs",
        "scratch",
        "state",
    }

    branch = shop.create_branch("forget")
    erase(branch, "people")
    branch.rebuild("log")
    branch.diff("events")
    request = branch.submit("Erase one customer")
    request.rehearse()
    request.approve()

    assert traces(home) == []
    assert whole(home)
    assert [row[0] for row in rows(main, "log")] == [1, 2, 3, 5, 7]
    assert rows(report.main, "buyers") == [("ada",), ("bo",), ("cy",), ("di",)]
    assert len(main.history("events")) == len(catalog(home).load_table("shop.events").snapshots()) == 1
    assert "customer <> …" in project.request(request.id).info.rebuilds[0].queries[0]
    main.import_frame("events", events((8, "ed", 80)))
    main.run()
    assert len(catalog(home).load_table("shop.log").scan().to_arrow()) == 6
    other.update()
    other.delete_check("nobody")
    other.run("names")
    assert len(rows(other, "names")) == 5


def test_a_column_can_be_erased(home, marked, branch):
    branch.rebuild("events", "select id, amount from events", erase=True)
    branch.transform("log", "select id, amount from events", rebuild=True)
    branch.transform("totals", "select sum(amount)::bigint as amount from events")
    merge(branch)
    assert traces(home) == []


def test_it_is_refused_until_each_dataset_that_gathers_rows_is_rebuilt_or_exempted(
    project, home, marked, branch
):
    report = project.create_dataflow("report")
    report.main.transform("archive", "from shop.events", mode="append")
    report.deploy()
    erase(branch)
    request = branch.submit("Erase")
    assert "'log', 'report.archive' would keep the values" in request.info.obstacle.message
    with pytest.raises(Refused, match=r"--exempt log report\.archive"):
        request.approve()
    erase(branch, exempt=["log", "report.archive"])
    warnings = " ".join(request.show().info.rebuilds[0].warnings)
    assert all(
        each in warnings for each in ("stay in 'log', 'report.archive'", "cannot be reverted", "Backups")
    )
    request.approve()
    assert [len(rows(marked, name)) for name in ("events", "log")] == [4, 5]
    assert len(rows(report.main, "archive")) == 5
    assert len(marked.history("log")) == 3


def test_it_follows_values_that_a_rebuild_has_looked_up(project):
    main = project.create_dataflow("draft").main
    main.import_frame("events", events((1, "ada", 10), (4, MARKER, 40)))
    main.import_frame("tickets", pa.table({"id": [1, 4]}))
    main.rebuild("tickets", "select id, customer from tickets join events using (id)")
    with pytest.raises(Refused, match="'tickets' would keep the values"):
        erase(main)


def test_it_cannot_be_reverted(project, marked, branch):
    erase(branch, "log")
    request = merge(branch)
    assert not request.info.rights.revert
    with pytest.raises(Refused, match="cannot be reverted"):
        request.revert()


def test_nothing_is_erased_before_approval_or_by_one_that_fails(home, marked, branch):
    erase(branch, "log")
    branch.check("many", "select 1 from totals having count(*) < 4", on="totals")
    with pytest.raises(RunFailed, match="many"):
        merge(branch)
    assert len(rows(marked, "events")) == len(rows(marked, "events", version=3)) == 5


def test_other_datasets_keep_their_history_and_their_copies(shop, marked, branch):
    other = shop.create_branch("other")
    other.import_frame("daily", events((9, "zed", 9)))
    erase(branch, "log")
    merge(branch)
    assert rows(marked, "daily", version=1) == [(1, "ada", 1)]
    assert rows(other, "daily") == [(9, "zed", 9)]


def test_another_branchs_erasure_still_merges(home, shop, marked, branch):
    other = shop.create_branch("other")
    other.rebuild("events", "from events where customer <> 'bo'", erase=True)
    other.rebuild("log")
    waiting = other.submit("Erase bo")
    erase(branch, "log")
    merge(branch)
    waiting.show().approve()
    assert rows(marked, "totals") == [("ada", 40), ("cy", 50)]
    assert (len(rows(marked, "log")), traces(home)) == (3, [])


def test_a_history_forgets_when_it_saw_the_key(project, home):
    main = project.create_dataflow("draft").main
    for day in (1, 2):
        people = pa.table({"id": ["a", MARKER], "town": ["Ayr", "Bath"], "day": [day, day]})
        main.import_frame("people", people, mode="history", key="id", latest_by="day")
    main.rebuild("people", "from people where town <> 'Bath'", erase=True)
    assert traces(home) == []
    main.import_frame("people", pa.table({"id": ["a"], "town": ["Crewe"], "day": [1]}), again=True)
    assert ("a", "Ayr", 2, 2, None) in rows(main, "people"), "It still knows when it saw the others."


def test_a_draft_erases_at_once(project, home):
    main = project.create_dataflow("draft").main
    main.import_frame("events", events((1, "ada", 10), (4, MARKER, 40)), mode="append")
    main.transform("copy", "from events")
    main.run()
    main.rebuild("events", WITHOUT.format("events"))
    assert traces(home)
    erase(main)
    assert (rows(main, "copy"), traces(home)) == ([(1, "ada", 10)], [])
    assert not main.dataset("events").info.can_undo_rebuild
    with pytest.raises(Refused, match="erased"):
        main.undo_rebuild("events")


def test_it_follows_a_renamed_dataset_into_its_past(home, shop, marked, branch):
    branch.transform("scrap", "select customer::int as n from events where id = 4")
    with pytest.raises(RunFailed):
        branch.run()
    renaming = shop.create_branch("rename")
    renaming.rename("events", "happenings")
    renaming.rename("log", "journal")
    merge(renaming)
    fix = shop.create_branch("forget")
    fix.rebuild("happenings", WITHOUT.format("happenings"), erase=True)
    fix.rebuild("journal")
    merge(fix)
    assert traces(home) == []


def test_a_run_on_a_branch_does_not_bring_the_values_back(home, shop, marked, branch, gate):
    other = shop.create_branch("other")
    other.transform("early", "select customer from events")
    python(other, "slow", f"{gate.code}\nreturn early", "early")
    running = other.run(background=True)
    gate.wait_until_reached()
    erase(branch, "log")
    merge(branch)
    assert running.status == "cancelled"
    assert traces(home) == []


def test_a_dataflow_that_cannot_run_is_named_and_cleaning_finishes_the_job(project, home, marked, branch):
    report = project.create_dataflow("report")
    report.main.set_variable("n", 1)
    report.main.transform("buyers", "select customer, $n::int as n from shop.totals")
    report.deploy()
    report.main.set_variable("n", "none")
    erase(branch, "log")
    with pytest.raises(RunFailed, match=r"'report\.buyers' could not be computed again"):
        merge(branch)
    assert len(traces(home)) == 1
    assert "See that 'report.buyers' can run" in verify(Service(home).project).faults[0]
    report.main.set_variable("n", 2)
    clean(Service(home).project, "ann")
    assert traces(home) == []
    assert whole(home)


def test_one_that_was_cut_short_is_finished_when_the_project_is_opened(home, marked, branch, monkeypatch):
    erase(branch, "log")
    with monkeypatch.context() as patched, suppress(BranchflowError):
        patched.setattr(erasing, "clear_loose_files", lambda *_: 1 / 0)
        marked.query("select upper(customer), customer from events order by 1")
        merge(branch)
    assert traces(home)
    Service(home).close()
    assert traces(home) == []
    assert len(rows(connect(home, "ann").dataflow("shop").main, "events")) == 4


def test_approval_erases_whom_the_branch_showed_whatever_the_targets_variable(home, marked, branch):
    marked.set_variable("who", "ada")
    branch.set_variable("who", MARKER)
    branch.rebuild("events", "from events where customer <> $who", erase=True)
    branch.rebuild("log")
    request = branch.submit("Erase", delete_branch=True)
    assert MARKER in request.info.rebuilds[0].queries[0]
    request.approve()
    assert ([row[0] for row in rows(marked, "events")], traces(home)) == ([1, 2, 3, 5], [])


def test_a_lookup_that_only_the_branch_has_imported_stops_the_approval(marked, branch):
    branch.import_frame("daily", events((4, MARKER, 0)))
    branch.rebuild("events", "from events anti join daily using (customer)")
    with pytest.raises(Refused, match="read other rows of 'daily' than 'main' has"):
        merge(branch)


@pytest.mark.parametrize("mode", ["upsert", "history"])
@pytest.mark.parametrize(
    ("query", "left"),
    [
        ("from people where email <> 'new@x' {}", [1]),
        ("select * replace (if(email = 'new@x' {}, null, name) as name) from people", [1, 2]),
    ],
    ids=["dropped", "blanked"],
)
def test_a_keys_earlier_rows_go_with_its_present_one(project, home, mode, query, left):
    main = project.create_dataflow("draft").main
    for email in ("old@x", "new@x"):
        people = pa.table({"id": [1, 2], "email": ["a@x", email], "name": ["ada", MARKER]})
        main.import_frame("people", people, mode=mode, key="id")
    # A history's earlier version is one of its rows, and only its end tells it from the row that its batch wrote.
    ended = ("and valid_to is null" if "where" in query else "or valid_to is not null") * (mode == "history")
    main.rebuild("people", query.format(ended), erase=True)
    main.transform("later", "select id from people", mode="append")
    main.run()
    assert (sorted({row[0] for row in rows(main, "later")}), traces(home)) == (left, [])


def test_a_value_that_a_pivot_made_a_columns_name_goes_too(home, shop, marked, branch):
    branch.transform("wide", "pivot events on customer using sum(amount) group by id")
    branch.run()
    merge(branch)
    fix = shop.create_branch("forget")
    erase(fix, "log")
    with pytest.raises(Refused, match="'wide' would keep"):
        merge(fix)
    fix.rebuild("wide")
    merge(fix)
    assert traces(home) == []


def test_the_request_warns_of_a_query_downstream_that_drops_nothing(marked, branch):
    branch.rebuild("log", "select * replace (amount + 1 as amount) from log")
    erase(branch)
    branch.rebuild("events", WITHOUT.format("events"))
    first, second = branch.submit("Erase").info.rebuilds
    assert first.erase, "Running the cell again without the option does not take it away."
    assert "drops no row and no column" in second.warnings[0]
