"""A run and the status never say that all is up to date while data may wait."""

import pytest

from branchflow_jupyter import NotFound, RunFailed
from branchflow_jupyter.cli import main
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.running.schedules import tick
from branchflow_jupyter.widgets.formatters import as_text

from ..support import batch, ids, merge, python, states


def left(info):
    return {each.name: each.waiting for each in info.left_out}


@pytest.fixture
def flow(project):
    """`log` copies `daily` whenever it is named."""
    flow = project.create_dataflow("shop")
    flow.main.import_frame("daily", batch(1))
    flow.main.transform("clean", "from daily")
    flow.main.transform("log", "from clean", mode="append", feed="none")
    flow.deploy()
    return flow


def test_a_step_with_no_feed_waits_from_when_its_input_changes_until_it_is_named(flow, home, capsys):
    assert "everything is up to date" in as_text(flow.main.run())
    flow.main.import_frame("daily", batch(2))
    assert (states(flow.main)["log"], left(flow.main.plan())) == ("waiting", {"log": True})

    assert left(flow.main.run().info) == {"log": True}
    assert main(["status", "shop", "--home", str(home)]) == 1
    said = as_text(flow.main.run())

    assert "up to date" not in said
    assert "its input 'clean' has changed" in said
    assert "`%run_transform log+`" in said
    assert "`branchflow run shop log+`" in capsys.readouterr().out
    assert (left(flow.main.graph().info), ids(flow.main)) == ({"log": True}, [1])
    assert left(flow.main.run("log+").info) == {}
    assert (states(flow.main)["log"], ids(flow.main)) == ("up to date", [1, 2])
    assert main(["status", "--home", str(home)]) == 0


def test_a_trial_of_new_code_takes_no_rows_so_the_step_still_waits(flow):
    flow.main.import_frame("daily", batch(2))
    branch = flow.create_branch("fix")
    branch.transform("log", "select id, 1 as one from clean")

    merge(branch)

    assert (states(flow.main)["log"], ids(flow.main)) == ("waiting", [1])


def test_an_extractor_is_reported_by_the_runs_that_read_it_and_do_not_execute_it(project, home):
    draft = project.create_dataflow("shop").main
    draft.transform("fetched", "select random() as n")
    draft.transform("constant", "select 1 as n")
    draft.transform("below", "from fetched")

    assert left(draft.run().info) == {}
    assert [left(draft.run(*names).info) for names in ((), ["below"], ["constant"], ["fetched"])] == [
        {"fetched": False},
        {"fetched": False},
        {},
        {},
    ]
    assert "up to date" not in as_text(draft.run()) + as_text(draft.plan())
    assert "as last fetched" in as_text(draft.status())
    assert main(["status", "shop", "--home", str(home)]) == 0


def test_a_schedule_runs_what_it_names_also_after_a_rename(flow, home, project):
    with pytest.raises(NotFound, match="'clean'"):
        flow.main.set_schedule("@hourly", "UTC", targets=["claen"])
    assert "Runs every transformation" in as_text(flow.main.set_schedule("@hourly", "UTC"))
    flow.main.set_schedule("@hourly", "UTC", targets=["Clean"])
    branch = flow.create_branch("fix")
    branch.rename("clean", "tidy")
    merge(branch)
    flow.main.import_frame("daily", batch(2))
    schedule, server = flow.main.schedule(), Service(home, served=True)

    try:
        (run_id,) = tick(server.project, schedule.due)
        outcomes = project.run(run_id).wait().outcomes
    finally:
        server.close()

    assert (schedule.targets, outcomes) == (("tidy",), {"tidy": "computed"})


def test_status_fails_until_a_failed_extractor_has_succeeded(project, home, tmp_path, capsys):
    draft, down = project.create_dataflow("shop").main, tmp_path / "down"
    python(draft, "api", f"assert not os.path.exists({str(down)!r})\nreturn pa.table({{'id': [1]}})")
    draft.run()
    down.touch()
    with pytest.raises(RunFailed):
        draft.run("api")
    draft.run()

    assert main(["status", "shop", "--home", str(home)]) == 1
    assert "api failed when it last ran" in capsys.readouterr().out
    down.unlink()
    draft.run("api")
    assert main(["status", "shop", "--home", str(home)]) == 0
