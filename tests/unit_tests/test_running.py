"""Tests of real steps, and what they stop."""

import socket
from pathlib import Path

import pyarrow as pa
import pytest

from branchflow_jupyter import BranchflowError, Invalid, Refused, RunFailed, connect
from branchflow_jupyter.engines.sandbox import Sandbox
from branchflow_jupyter.model import limits
from branchflow_jupyter.service.service import Service
from branchflow_jupyter.widgets.formatters import as_text

from ..support import ORDERS, as_user, everything, merge, notes, python, total

KEEPS = """given:
  orders:
    - {id: 1, amount: 19}
    - {id: 2, amount: 20}
    - {id: 3}
expect:
  - {id: 2}"""
STRICTER = "select id, amount from orders where amount > $least"


def outcomes(found):
    return {each.name: each.outcome for each in found.verdicts}


def verdict(branch, code, on="large"):
    branch.test("tried", code, on=on, overwrite=True)
    (found,) = branch.run_tests("tried").verdicts
    return found


def test_sql_low_code_and_python_are_tested_with_their_shared_code_and_nothing_changes(draft, home):
    draft.macro("big", "create macro big() as table from orders where amount >= $least")
    draft.module("rules", "def big(frame, least):\n    return frame[frame.amount >= least]")
    draft.transform("by_macro", "from big()")
    draft.transform("by_steps", "- from: orders\n- filter: amount >= $least", language="steps")
    python(
        draft,
        "by_python",
        "import rules\nreturn rules.big(rows, least)",
        "rows, *, least",
        inputs={"rows": "orders"},
    )
    for step in ("large", "by_macro", "by_steps", "by_python"):
        draft.test(step, KEEPS, on=step)
        draft.test(f"{step}_low", f"{KEEPS}\nvariables: {{least: 19}}", on=step)
    before, files = (everything(draft), draft.runs()), set(home.glob("warehouse/**/*"))

    found = draft.run_tests()

    assert [(each.outcome, each.summary) for each in found.verdicts] == [
        ("passed", ""),
        ("failed", "1 row unexpected."),
    ] * 4
    assert ((everything(draft), draft.runs()), set(home.glob("warehouse/**/*"))) == (before, files)
    assert list(home.glob("scratch/**/rows")) == []
    assert list(outcomes(draft.run_tests("by_macro", on="large"))) == ["by_macro", "large", "large_low"]


def test_given_rows_take_the_types_that_upstream_code_will_give_or_else_their_own(draft):
    draft.transform("coded", "select id::varchar as zip, amount::decimal(5,2) as price from orders")
    python(draft, "opaque", "return orders", "orders")
    for name in ("coded", "opaque"):
        draft.transform(f"of_{name}", f"select zip, typeof(price) as type from {name}")

    assert (
        verdict(
            draft,
            "given: {coded: [{zip: 01067}]}\nexpect: [{zip: '01067', type: 'DECIMAL(18,2)'}]",
            "of_coded",
        ).outcome
        == "passed"
    )
    unknown = "given: {opaque: [{zip: 01067, price: 2.5}]}\nexpect: [{zip: '01067', type: %s}]"
    assert verdict(draft, unknown % "DOUBLE", "of_opaque").outcome == "passed"
    assert (
        verdict(draft, unknown % "FLOAT" + "\ntypes: {opaque: {price: float}}", "of_opaque").outcome
        == "passed"
    )


def test_a_test_that_does_not_fit_its_step_says_why(draft):
    for code, words in (
        ("given: {order: []}\nexpect: []", "'large' does not read 'order'"),
        ("expect: []", "gives no rows for 'orders'"),
    ):
        with pytest.raises(Invalid, match=words):
            draft.test("bad", code, on="large")
    assert draft.tests() == ()
    (note,) = draft.test("typo", KEEPS.replace("amount: 19", "amont: 19"), on="large").notes
    assert "no column 'amont' in 'orders'. Did you mean 'amount'?" in note
    assert "test typo, line 3" in draft.run_tests().failed[0].problem.message
    assert "no column 'price' in the result" in verdict(draft, KEEPS + "\n  - {price: 1}").summary
    assert "uses no variable 'most'" in verdict(draft, KEEPS + "\nvariables: {most: 1}").summary
    draft.transform("many", "from range(1001)")
    assert "gave 1,001 rows" in verdict(draft, "expect: []", "many").summary


def test_a_test_that_never_ends_is_stopped(draft, monkeypatch):
    monkeypatch.setattr(limits, "TEST_SECONDS", 0.2)
    python(draft, "endless", "while True: time.sleep(1)", "orders")

    assert "took more than 0.2 seconds" in verdict(draft, KEEPS, "endless").summary


def test_a_step_that_takes_batches_is_tested_on_one_batch_from_no_state(draft):
    body = """ctx.state['runs'] = ctx.state.get('runs', 0) + 1
return orders.assign(runs=ctx.state['runs'], live=ctx.is_production) if len(orders) else None"""
    python(draft, "log", body, "orders, ctx", mode="append")
    draft.transform("versions", "select id, amount, null as new from orders", mode="history", key="id")
    draft.run("log")

    assert (
        verdict(draft, "given: {orders: [{id: 1}]}\nexpect: [{id: 1, runs: 1, live: no}]", "log").outcome
        == "passed"
    )
    assert verdict(draft, "given: {orders: []}\nexpect: []", "log").outcome == "passed"
    assert (
        verdict(draft, "given: {orders: [{id: 1}]}\nexpect: [{id: 1, new: null}]", "versions").outcome
        == "passed"
    )


def test_a_test_gets_no_secret_no_network_and_none_of_the_users_folder(draft, tmp_path, monkeypatch):
    monkeypatch.setenv("CLOUD_KEY", "outside")
    draft.set_secret("token", "hunter2hunter2")
    body = "pathlib.Path('left').touch()\nprint(token, dict(os.environ))\nraise ValueError('stop')"
    python(draft, "curious", body, "orders, *, token")
    nothing = "given: {orders: []}\nexpect: []"

    assert "is a secret, which a test never gets" in verdict(draft, nothing, "curious").summary
    log = verdict(draft, f"{nothing}\nvariables: {{token: 007}}", "curious").log
    assert (log[:4], "hunter2" in log, "outside" in log, (tmp_path / "left").exists()) == (
        "007 ",
        False,
        False,
        False,
    )
    with socket.create_server(("127.0.0.1", 0)) as server:
        python(draft, "calling", f"import socket\nsocket.socket().connect({server.getsockname()})", "orders")
        assert "used the network" in verdict(draft, nothing, "calling").summary


def test_in_a_team_python_is_tested_in_the_sandbox_with_no_network(home):
    Service(home, sandbox=Sandbox(home)).close()
    main = connect(home, "ann").create_dataflow("shop").main
    main.import_frame("orders", ORDERS)
    body = f"""apart = os.readlink('/proc/self/ns/net') != {str(Path("/proc/self/ns/net").readlink())!r}
return orders.assign(sees=os.path.exists({str(home / "state.db")!r}), apart=apart)"""
    python(main, "walled", body, "orders")

    found = verdict(main, "given: {orders: [{id: 7}]}\nexpect: [{id: 7, sees: false, apart: true}]", "walled")

    assert (found.outcome, found.summary) == ("passed", "")


def test_what_reaches_the_outside_world_is_never_executed(project, draft, tmp_path):
    body = f"pathlib.Path({str(tmp_path / 'acted')!r}).touch()\nreturn pa.table({{'id': [2]}})"
    python(draft, "sender", body, "orders", writer=True)
    python(draft, "fetched", body)
    python(draft, "risky", body, "orders")
    for name, words in (("sender", "it is a writer"), ("fetched", "it is an extractor")):
        with pytest.raises(Refused, match=words):
            draft.test("t", KEEPS, on=name)
        with pytest.raises(Refused, match=words):
            draft.make_test(name)
        draft.delete_transformation(name)
    draft.test("t", KEEPS, on="risky")
    python(draft, "risky", body, "orders", unsafe=True)
    assert (outcomes(draft.run_tests()), (tmp_path / "acted").exists()) == ({"t": "blocked"}, False)

    project.dataflow("shop").deploy()
    (tmp_path / "acted").unlink()
    branch = project.dataflow("shop").create_branch("bold")
    python(branch, "risky", body, "orders", unsafe=False)

    assert outcomes(branch.run_tests()) == outcomes(branch.submit("Bold").run_tests()) == {"t": "blocked"}
    assert not (tmp_path / "acted").exists()


def test_looking_at_a_request_runs_none_of_its_python(shop, branch, tmp_path):
    python(branch, "copy", f"pathlib.Path({str(tmp_path / 'ran')!r}).touch()\nreturn orders", "orders")
    branch.test("copies", KEEPS, on="copy")
    branch.test("keeps", KEEPS, on="large")
    request = branch.submit("Copy")

    assert "2 tests · 1 waiting, 1 passed" in as_text(request)
    assert not (tmp_path / "ran").exists()
    assert outcomes(request.run_tests()) == {"copies": "failed", "keeps": "passed"}
    assert "2 tests · 1 failed, 1 passed" in as_text(request)


def test_a_failing_test_stops_a_deploy_a_rehearsal_and_an_approval(project, draft):
    shop = project.dataflow("shop")
    draft.test("keeps", KEEPS, on="large")
    draft.set_variable("least", 10)
    with pytest.raises(
        BranchflowError,
        match=r"1 test failed, so it is still a draft\.\n    keeps, of large: 1 row unexpected",
    ):
        shop.deploy()
    draft.set_variable("least", 20)
    shop.deploy()
    branch = shop.create_branch("fix")
    branch.transform("large", STRICTER)

    request = branch.submit("Stricter")

    assert (request.info.tests, request.run_tests().failed[0].summary) == (("keeps",), "1 row missing.")
    for attempt in (request.rehearse, request.approve):
        with pytest.raises(BranchflowError, match="keeps, of large: 1 row missing"):
            attempt()
    assert (request.show().status, total(shop.main)) == ("open", 50)
    branch.test("keeps", KEEPS.replace("amount: 20", "amount: 21"))
    assert (request.show().run_tests().passed, request.approve().status, total(shop.main)) == (
        True,
        "approved",
        30,
    )


def test_a_request_is_tested_as_merged_and_only_where_it_reaches(shop, branch):
    other, aside = shop.create_branch("other"), shop.create_branch("aside")
    other.test("keeps", KEEPS, on="large")
    merge(other)
    branch.transform("large", STRICTER)
    aside.transform("total", "select max(amount) as amount from large")

    assert (branch.run_tests().passed, branch.submit("Stricter").run_tests().passed) == (True, False)
    assert aside.submit("Aside").info.tests == ()
    assert outcomes(as_user(shop.main, "bob").run_tests()) == {"keeps": "passed"}
    with pytest.raises(Refused, match="Only ann"):
        as_user(branch, "bob").test("mine", KEEPS, on="large")


def test_tests_merge_conflict_revert_and_follow_renames(shop, branch):
    branch.test("keeps", KEEPS, on="large")
    merge(branch)
    renaming, editing, rival = (shop.create_branch(name) for name in ("renaming", "editing", "rival"))
    renaming.rename("orders", "sales")
    renaming.rename("large", "big")
    editing.test("keeps", KEEPS.replace("{id: 3}", "{id: 4}"))
    editing.test("more", KEEPS, on="large")
    rival.test("keeps", KEEPS.replace("{id: 3}", "{id: 5}"))

    merge(renaming)
    edited = merge(editing)

    renamed = KEEPS.replace("orders", "sales")
    assert [each.cell for each in shop.main.tests()] == [
        f"%%test keeps --on big\n{renamed.replace('{id: 3}', '{id: 4}')}",
        f"%%test more --on big\n{renamed}",
    ]
    update = rival.update()
    assert [(each.kind, each.language) for each in update.conflicts] == [("test", "yaml")]
    with pytest.raises(Invalid, match="no `expect`"):
        update.resolve("keeps", text="given: {}")
    assert (update.resolve("keeps", "mine").status, rival.run_tests().passed) == ("updated", True)
    edited.revert().approve()
    assert [each.code for each in shop.main.tests()] == [renamed]


def test_tests_go_with_their_step_and_come_back_with_it(shop, branch):
    version = branch.test(
        "sums", "given: {large: [{amount: 1}, {amount: 2}]}\nexpect: [{amount: 3}]", on="total"
    ).version
    branch.delete_transformation("total")
    assert branch.tests() == ()
    branch.restore(version)
    assert outcomes(branch.run_tests()) == {"sums": "passed"}

    other = shop.create_branch("other")
    other.delete_transformation("total")
    merge(other)

    assert "The test 'sums' needs the transformation 'total'" in branch.submit("Test").info.obstacle.message


def saved_draft(branch, step):
    drafted = branch.make_test(step)
    assert branch.test(drafted.name, drafted.code, on=step).notes == ()
    assert outcomes(branch.run_tests(drafted.name)) == {drafted.name: "passed"}
    return drafted


def test_a_draft_finds_the_few_rows_that_pass_a_filter_and_a_join(draft):
    numbers = list(range(300))
    draft.import_frame(
        "sales", pa.table({"id": numbers, "shop": [n % 50 for n in numbers], "unused": numbers})
    )
    draft.import_frame("shops", pa.table({"shop": numbers[:50], "zip": [f"{n:05}" for n in numbers[:50]]}))
    draft.transform(
        "found",
        "select id, zip, random() as luck from sales left join shops using (shop) where id = 237 + $least",
    )

    drafted = saved_draft(draft, "found")

    assert drafted.code.endswith("variables:\n  least: 20\nexpect:\n  - {id: 257, zip: '00007'}")
    assert (drafted.code.count("- {") <= 9, "unused" in drafted.code) == (True, False)
    assert "'luck'" in drafted.notes[0]


def test_a_draft_has_no_confidential_row_and_no_secret(draft):
    draft.import_frame("people", pa.table({"id": [741852], "name": ["Ada"]}), sensitivity="confidential")
    draft.set_secret("salt", "hunter2hunter2")
    draft.transform("names", "select name || $salt as name from people")
    draft.transform("numbers", "select name::int as number from names")
    draft.run("names")

    drafts = [saved_draft(draft, step) for step in ("names", "numbers", "names")]

    assert not [word for word in ("Ada", "741852", "hunter2") if word in repr(drafts)]
    assert "expect:\n  - {name: astand-in}" in drafts[0].code
    assert (drafts[1].notes[0], drafts[2].name) == (
        "'names' is confidential, so its rows here are made up.",
        "names_example_2",
    )


def test_hiding_or_erasing_rows_names_the_tests_that_may_have_them(project, draft):
    draft.test("keeps", KEEPS, on="large")
    assert "real ones in 'keeps'" in draft.set_metadata("orders", sensitivity="confidential").notes[-1]
    assert "real ones in 'keeps'" in notes(draft.rebuild("orders", "from orders where id < 3", erase=True))
    project.dataflow("shop").deploy()
    branch = project.dataflow("shop").create_branch("erase")
    branch.rebuild("orders", "from orders where id > 1", erase=True)

    assert "real ones in 'keeps'" in branch.submit("Erase").info.rebuilds[0].warnings[-1]


def test_a_draft_spells_every_type(draft):
    draft.transform(
        "all_types",
        r"""select * from (values (
            1::int, 9007199254740993, 0.1::float, 1e-7 / 3, 1.10::decimal(38,20), false,
            'no' || chr(0) || chr(10),
            date '0001-01-01',
            timestamp '2024-01-31 10:00:00.5', timestamptz '2024-01-31 10:00+01', '\x00''a\x5C'::blob, [[1], [], null],
            {'a b': 'null', c: {d: 'inf'::double}}, map {'k: ': [date '2024-01-31'], '01': null}
        ),
        (null, null, 'nan', '-inf', null, null, '', 'infinity', null, null, '', null,
            {'a b': null, c: null}, map {}))""",
    )
    python(draft, "same", "return all_types", "all_types: pa.Table")
    draft.transform("again", "from same")
    draft.run("same")

    code = saved_draft(draft, "again").code

    assert "col4: 1.10000000000000000000, col5: false" in code
    assert "types:\n  same: {col0: integer" in code
    draft.transform("again", "select * replace ({'a b': null, c: col12.c} as col12) from same")
    assert draft.run_tests().failed[0].diff.rows[0].differing == (12,)


def test_the_magics(notebook, draft):
    notebook("%dataflow use shop")
    assert "No tests" in notebook.text("%test")
    notebook(f"%%test keeps --on large\n{KEEPS}")
    for cell in ("%test", "%test keeps", "%test --on large", "%test run keeps"):
        assert notebook.text(cell) == "1 test · 1 passed"
    with pytest.raises(Invalid, match="line 4"):
        notebook("%%test bad --on large\nexpect: []\ngiven:\n  order: []")
    notebook("%test make large")
    notebook(notebook.shell.rl_next_input)
    assert "large_example" in notebook.text("%test list")
    notebook("%test delete large_example --yes\n%dataflow deploy\n%branch create fix")
    notebook("%%transform large\nselect id + 1 as id, amount from orders where amount >= $least")

    with pytest.raises(RunFailed, match="1 test failed: 'keeps'"):
        notebook("%test")

    assert "missing     2 ≠\nunexpected  3 ≠" in notebook.shown[0]["text/plain"]
    assert "It cannot be approved until they pass" in notebook.text("%merge submit --title Shift")
