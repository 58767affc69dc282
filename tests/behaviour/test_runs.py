from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

from branchflow_jupyter import NotFound, Refused, RunFailed
from branchflow_jupyter.widgets.formatters import as_text

from ..support import ORDERS, as_user, column, eventually, everything, python, read, states, total

ALL = "select id, amount from orders"


def test_running_a_child_after_editing_its_parent_runs_the_parent_first(branch):
    branch.transform("large", ALL)

    run = branch.run("total")

    assert list(run.outcomes.items()) == [("large", "computed"), ("total", "computed")]
    assert total(branch) == 60
    assert [(origin.dataset, origin.branch) for step in run.info.steps for origin in step.inputs] == [
        ("orders", "main"),
        ("large", "fix"),
    ]


def test_a_name_runs_only_itself_and_a_plus_takes_in_what_is_downstream(branch):
    branch.transform("large", ALL)
    assert branch.run("large").outcomes == {"large": "computed"}
    assert states(branch)["total"] == "not run"

    assert branch.run("orders+").outcomes == {"large": "current", "total": "computed"}


def test_with_nothing_stale_nothing_executes_unless_forced(shop):
    assert shop.main.run().outcomes == {}
    assert shop.main.run(all=True).outcomes == {"large": "current", "total": "current"}
    assert shop.main.run("total", force=True).outcomes == {"total": "computed"}


def test_comments_layout_case_and_metadata_make_nothing_stale(branch):
    branch.transform(
        "large", "SELECT id, /* all */ amount -- big\n  FROM orders WHERE amount>=$least;", title="Big"
    )
    branch.set_variable("unused", 1)

    assert set(states(branch).values()) == {"inherited, up to date"}


def test_going_back_to_earlier_code_or_values_reuses_the_results(draft):
    draft.run()
    draft.set_variable("least", 0)
    assert set(draft.run().outcomes.values()) == {"computed"}

    draft.set_variable("least", 20)

    assert draft.run().outcomes == {"large": "reused", "total": "reused"}
    assert total(draft) == 50


def test_an_impure_step_executes_whenever_it_is_named_and_is_never_reused(draft):
    draft.transform("lucky", "select random() as r from orders")
    draft.transform("most", "select max(r) as r from lucky")
    draft.run("most")
    first = column(draft, "most", "r")

    assert draft.run("most").outcomes == {"most": "current"}
    assert draft.run("lucky").outcomes == {"lucky": "computed"}
    assert states(draft)["most"] == "stale"
    draft.run("most")
    assert column(draft, "most", "r") != first


def test_an_extractor_that_finds_the_same_rows_leaves_its_readers_current(draft, tmp_path):
    source = tmp_path / "numbers"
    python(draft, "found", f"return pd.DataFrame({{'n': list(open({str(source)!r}).read())}})")
    draft.transform("passed_on", "from found")
    draft.transform("counted", "select count(*) as n from passed_on")
    outcomes = []
    for text in ("ab", "ba", "abc"):
        source.write_text(text)
        outcomes.append(list(draft.run("found", "counted").outcomes.values()))

    assert outcomes == [["computed"] * 3, ["computed", "current", "current"], ["computed"] * 3]
    assert column(draft, "counted", "n") == [3]


def test_on_a_branch_the_steps_that_succeeded_are_kept(branch):
    branch.transform("large", ALL)
    branch.transform("broken", "select error('no') as x from large")
    branch.transform("after", "from broken")

    with pytest.raises(RunFailed) as caught:
        branch.run()

    run = caught.value.run
    assert run.status == "failed"
    assert run.outcomes == {"large": "computed", "total": "computed", "broken": "failed", "after": "skipped"}
    assert total(branch) == 60


def test_in_production_a_run_publishes_everything_or_nothing(project, draft):
    draft.transform("picky", "select if(amount > 100, error('too much'), amount) as amount from large")
    project.dataflow("shop").deploy()
    draft.import_frame("orders", pa.table({"id": [1], "amount": [500]}))
    before = everything(draft)

    with pytest.raises(RunFailed, match="Nothing was published"):
        draft.run()

    assert everything(draft) == before


def test_a_missing_variable_fails_its_step_by_name(draft):
    saved = draft.transform("large", "from orders where amount > $leest")
    assert "'leest' is not set" in saved.notes[0]

    with pytest.raises(RunFailed, match=r"(?s)'leest' is not set.*Did you mean 'least'"):
        draft.run()


def test_a_mistyped_target_starts_no_run(draft):
    before = draft.runs()

    with pytest.raises(NotFound, match="Did you mean 'total'"):
        draft.run("totl")
    with pytest.raises(Refused, match=r"orders\+"):
        draft.run("orders")

    assert draft.runs() == before


def test_a_run_reads_its_inputs_as_they_were_when_it_started(shop, branch, gate):
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    branch.transform("twice", "from slow union all from orders")
    run = branch.run("twice", background=True)
    gate.wait_until_reached()

    shop.main.import_frame("orders", ORDERS.slice(2))
    assert total(branch) == 50  # A read does not wait for the run.
    gate.open()
    run.wait()

    assert column(branch, "twice", "id") == [1, 1, 2, 2, 3, 3]
    assert states(branch)["twice"] == "stale"


def test_changes_take_turns_on_one_branch_and_not_across_branches(shop, branch, gate):
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    first = branch.run("slow", background=True)
    gate.wait_until_reached()
    with ThreadPoolExecutor() as threads:
        importing = threads.submit(branch.import_frame, "orders", ORDERS.slice(2))
        eventually(lambda: len(branch.runs()) == 2)

        assert shop.create_branch("other").run("large", force=True).status == "succeeded"
        assert [run.status for run in branch.runs()] == ["queued", "running"]
        gate.open()
        importing.result()

    assert (first.status, column(branch, "slow", "id"), column(branch, "orders", "id")) == (
        "succeeded",
        [1, 2, 3],
        [3],
    )


def test_cancelling_stops_python_and_sql_and_frees_the_queue(branch, gate):
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    branch.transform(
        "endless", "select sum(a.range * b.range % 7) as n from range(10000000) a, range(10000000) b"
    )
    run, queued = branch.run(background=True), branch.run("total", background=True)
    gate.wait_until_reached()

    with pytest.raises(Refused, match="Only ann"):
        branch.link.as_user("bob").run(run.id).cancel()
    assert (queued.cancel().status, run.cancel().status) == ("cancelled", "cancelled")
    assert (run.outcomes["slow"], [step.problem for step in run.info.steps if step.problem]) == (
        "cancelled",
        [],
    )
    assert "failed" not in as_text(run)
    assert (states(branch)["slow"], states(branch)["endless"]) == ("not run", "not run")
    assert branch.run("large", force=True).status == "succeeded"


def test_a_transformation_deleted_during_its_run_leaves_no_rows_behind(branch, gate):
    python(branch, "slow", f"{gate.code}\nreturn orders", "orders")
    run = branch.run("slow", background=True)
    gate.wait_until_reached()
    branch.delete_transformation("slow")
    gate.open()
    run.wait()

    branch.transform("slow", "select 'text' as id")
    assert states(branch)["slow"] == "not run"
    branch.run("slow")
    assert read(branch, "slow").to_pylist() == [{"id": "text"}]


def test_a_dry_run_gives_the_reason_for_each_step_and_executes_nothing(branch):
    branch.set_variable("least", 0)

    plan = as_user(branch, "bob").plan("total")

    assert [(step.name, step.reason) for step in plan.steps] == [
        ("large", "the variable 'least' differs from production's"),
        ("total", "its input 'large' differs from production's"),
    ]
    assert branch.runs() == ()
