import pytest

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.maintenance.verify import verify

from ..support import catalog, everything, merge, notes, python, states
from .conftest import events, rows

EVENTS = [(1, "ada", 10), (2, "bo", 20), (3, "ada", 30)]


@pytest.fixture
def shop(project, shop):
    """With readers of `events` in every language, and a check."""
    branch = shop.create_branch("readers")
    python(branch, "frame", "print('ran')\nreturn events[['id']]  # of events", "events")
    branch.transform("steps", "- from: events\n- filter: amount > 10", language="steps")
    branch.transform("joined", "select events.id, d.amount -- events\nfrom events join daily d using (id)")
    branch.check("positive", "from events where amount < 0", on="events")
    merge(branch, delete_branch=True)
    return shop


def test_every_reference_is_rewritten_and_nothing_else(branch):
    assert "Rewrote the references in" in notes(branch.rename("events", "sales"))
    assert (
        branch.transformation("joined").code
        == "select sales.id, d.amount -- events\nfrom sales join daily d using (id)"
    )
    assert "def transform(sales):" in (code := branch.transformation("frame").code)
    assert "return sales[['id']]  # of events" in code
    assert branch.transformation("steps").code == "- from: sales\n- filter: amount > 10"
    assert [(each.code, each.used_by) for each in branch.checks()] == [
        ("from sales where amount < 0", ("sales",))
    ]


def test_nothing_is_recomputed_on_the_branch_or_at_approval(home, main, branch):
    before = everything(main)
    branch.rename("events", "sales")
    branch.rename("log", "journal")
    assert everything(main) == before
    assert set(states(branch).values()) == {"inherited, up to date"}
    assert rows(branch, "sales") == EVENTS
    assert len(branch.history("sales")) == 2
    assert branch.diff("sales").info.unchanged == 3
    request = branch.submit("Rename")
    assert [(each.before, each.after) for each in request.info.renames] == [
        ("events", "sales"),
        ("log", "journal"),
    ]
    assert request.info.plan == ()
    request.approve()
    assert main.run().outcomes == {}
    assert {each.name for each in main.datasets() if each.orphaned} == set()
    assert verify(Service(home).project).faults == ()


def test_rows_history_batches_and_metadata_follow(project, home, main, branch):
    main.describe("days", "id", "The key")
    uuid = catalog(home).load_table("shop.days").metadata.table_uuid
    branch.set_metadata("days", title="Every day")
    for old, new in (("daily", "inbox"), ("days", "diary")):
        branch.rename(old, new)
    request = branch.submit("Rename")
    for number in (3, 4):
        main.import_frame("daily", events((number, "cy", number)))
    request.approve()
    assert "imported before" in notes(main.import_frame("inbox", events((1, "ada", 1))))
    main.run()
    assert [row[0] for row in rows(main, "diary")] == [1, 2, 3, 4]
    assert rows(main, "diary", version=1) == [(1, "ada", 1)]
    info = main.dataset("diary").info
    assert (info.title, info.referenced, info.columns[0].description) == ("Every day", True, "The key")
    table = catalog(home).load_table("shop.diary")
    assert (table.metadata.table_uuid, len(table.scan().to_arrow())) == (uuid, 4)
    assert not catalog(home).table_exists("shop.days")


def test_a_history_and_a_steps_state_go_on_in_a_draft(project):
    main = project.create_dataflow("draft").main
    body = "ctx.state['n'] = n = ctx.state.get('n', 0) + 1\nreturn pd.DataFrame({'id': [1], 'n': [n]})"
    python(main, "ticks", body, "ctx", mode="history", key="id")
    main.run()
    main.rename("ticks", "beats")
    main.run("beats")
    assert [row[1] for row in rows(main, "beats")] == [1, 2]


@pytest.mark.parametrize("rename_first", [True, False])
def test_it_merges_cleanly_with_another_branchs_edit_of_the_same_steps(shop, main, branch, rename_first):
    other = shop.create_branch("other")
    other.transform("totals", "select customer, max(amount)::bigint as amount from events group by all")
    other.transform("extra", "select count(*) as n from totals, events")
    other.run()
    branch.rename("totals", "sums")
    branch.rename("events", "sales")
    requests = [each.submit("A change") for each in (branch, other)]
    for request in requests if rename_first else reversed(requests):
        assert (request.show().info.status, request.info.undone) == ("open", ())
        request.approve()
    assert rows(main, "sums") == [("ada", 30), ("bo", 20)]
    assert main.transformation("extra").code == "select count(*) as n from sums, sales"
    assert "totals" not in states(main)


def test_an_older_branch_goes_on_under_the_old_name_and_its_copies_follow_an_update(shop, main, branch):
    older = shop.create_branch("older")
    older.clone("days")
    branch.rename("daily", "inbox")
    branch.rename("days", "diary")
    merge(branch)
    for number in (3, 4):
        main.import_frame("inbox", events((number, "cy", number)))
    assert rows(older, "daily") == [(4, "cy", 4)]
    older.update()
    older.run("diary")
    assert [row[0] for row in rows(older, "diary")] == [1, 2, 3, 4]


def test_the_old_name_is_free_for_another_dataset(shop, main, branch):
    older = shop.create_branch("older")
    branch.rename("events", "sales")
    branch.transform("events", "select 'other' as id")
    merge(branch)
    assert (rows(main, "events"), rows(main, "sales"), rows(older, "events")) == (
        [("other",)],
        EVENTS,
        EVENTS,
    )
    older.update()
    assert rows(older, "events") == [("other",)]


def test_two_names_can_be_swapped(home, main, branch):
    for old, new in (("log", "spare"), ("days", "log"), ("spare", "days")):
        branch.rename(old, new)
    merge(branch)
    assert rows(main, "days") == EVENTS
    assert len(catalog(home).load_table("shop.log").scan().to_arrow()) == 2
    assert main.run().outcomes == {}


def test_what_was_stale_stays_stale(branch):
    branch.transform("totals", "select customer, 1::bigint as amount from events")
    branch.run("totals")
    branch.transform("totals", "select customer, 2::bigint as amount from events")
    branch.rename("events", "sales")
    assert states(branch)["totals"] == "stale"


@pytest.mark.parametrize(("choice", "name"), [("mine", "sums"), ("theirs", "amounts")])
def test_two_renames_of_one_dataset_conflict(shop, main, branch, choice, name):
    other = shop.create_branch("other")
    other.rename("totals", "amounts")
    branch.rename("totals", "sums")
    branch.transform("more", "from sums")
    merge(other)
    request = branch.submit("Rename")
    assert [(each.fields[0].before, each.fields[0].after) for each in request.info.conflicts] == [
        ("amounts", "sums")
    ]
    request.resolve("sums", choice).approve()
    assert rows(main, name) == rows(main, "more") == [("ada", 40), ("bo", 20)]


def test_a_name_that_the_target_has_taken_meanwhile_is_refused(shop, main, branch):
    other = shop.create_branch("other")
    other.transform("sums", "select 1 as n")
    branch.rename("totals", "sums")
    merge(other)
    assert rows(branch, "sums") == [("ada", 40), ("bo", 20)]
    for attempt in (lambda: merge(branch), branch.update):
        with pytest.raises(Refused, match="would both be called 'sums'"):
            attempt()
    branch.rename("sums", "amounts")
    merge(branch)
    assert (rows(main, "sums"), len(rows(main, "amounts"))) == ([(1,)], 2)


def test_a_revert_gives_the_old_name_back_and_the_branch_can_try_again(project, main, branch):
    branch.rename("log", "journal")
    request = merge(branch)
    main.import_frame("events", events((4, "cy", 40)))
    main.run()
    request.revert().approve()
    assert (len(rows(main, "log")), "journal" in states(main)) == (4, False)
    branch.transform("more", "from journal")
    merge(branch)
    assert len(rows(main, "journal")) == len(rows(main, "more")) == 4


def test_restoring_an_earlier_version_gives_the_rows_their_old_name(project):
    main = project.create_dataflow("draft").main
    main.import_frame("events", events(*EVENTS), mode="append")
    main.rename("events", "sales")
    main.restore(1)
    assert rows(main, "events") == EVENTS


def test_a_rename_and_a_rebuild_share_a_request(main, branch):
    branch.rebuild("days", "from days where id > 1")
    branch.rename("days", "diary")
    merge(branch)
    assert rows(main, "diary") == [(2, "bo", 2)]


def test_a_safe_mark_and_a_writers_record_follow(shop, main, branch, tmp_path):
    sent = tmp_path / "sent"
    python(branch, "send", f"open({str(sent)!r}, 'a').write('x')", "events", writer=True)
    merge(branch)
    fix = shop.create_branch("rename")
    fix.mark_safe("send")
    fix.rename("events", "sales")
    assert fix.transformation("send").blocked is None
    merge(fix)
    main.run()
    assert sent.read_text() == "x"


def test_what_is_refused(main, branch):
    before = everything(branch)
    for error, words, attempt in (
        (Refused, "taken", lambda: branch.rename("events", "LOG")),
        (Invalid, "cannot be the name", lambda: branch.rename("events", "no good")),
        (NotFound, "nosuch", lambda: branch.rename("nosuch", "other")),
        (Refused, "production", lambda: main.rename("events", "sales")),
    ):
        with pytest.raises(error, match=words):
            attempt()
    assert everything(branch) == before
    branch.rename("events", "sales")
    assert "already" in notes(branch.rename("events", "sales"))
    branch.rename("sales", "events")
    with pytest.raises(Refused, match="nothing"):
        branch.submit("Nothing")


def test_a_reader_elsewhere_fails_until_it_reads_the_new_name_and_then_loses_nothing(project, main, branch):
    report = project.create_dataflow("report")
    report.main.transform("archive", "from shop.events", mode="append")
    report.deploy()
    branch.rename("events", "sales")
    branch.submit("Rename").approve(break_readers=True)
    main.import_frame("sales", events((4, "cy", 40)))
    with pytest.raises(RunFailed, match=r"'shop\.events' cannot be read"):
        report.main.run()
    fix = report.create_branch("fix")
    fix.transform("archive", "from shop.sales")
    merge(fix)
    assert rows(report.main, "archive") == [*EVENTS, (4, "cy", 40)]
