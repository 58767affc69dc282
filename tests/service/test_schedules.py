from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from branchflow_jupyter import Invalid, Refused, connect
from branchflow_jupyter.model.cron import next_tick
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.running.schedules import tick
from branchflow_jupyter.state import schedules

from ..support import as_user, column, eventually, jupyter_server, python


@pytest.fixture
def servers(home, project):
    """Two more openings of the project, each with a lease and connections of its own."""
    services = [Service(home, served=True) for _ in range(2)]
    yield [service.project for service in services]
    for service in services:
        service.close()


def test_times_are_in_the_schedules_zone_across_a_change_of_clocks():
    first = next_tick("0 6 * * *", "Europe/Paris", datetime(2025, 3, 29, tzinfo=UTC))

    assert (first.hour, next_tick("0 6 * * *", "Europe/Paris", first).hour) == (5, 4)


def test_a_schedule_belongs_to_its_branch_and_its_owner(shop):
    shop.main.set_schedule("0 6 * * *", "UTC")

    assert shop.create_branch("fix").schedule() is None
    with pytest.raises(Refused, match="Only ann"):
        as_user(shop.main, "bob").stop_schedule()
    for cron, zone, message in (
        ("61 * * * *", "UTC", "not a cron"),
        ("* * * * *", "Europe/Pariss", "Europe/Paris"),
    ):
        with pytest.raises(Invalid, match=message):
            shop.main.set_schedule(cron, zone)
    shop.main.stop_schedule()
    assert shop.main.schedule() is None


def test_missed_ticks_make_one_run_whichever_server_gets_there_first(project, branch, servers):
    branch.transform("ticks", "select 1 as n", mode="append")
    due = branch.set_schedule("0 * * * *", "UTC").due
    assert tick(servers[0], due - timedelta(seconds=1)) == []

    with ThreadPoolExecutor() as threads:
        (started,) = [
            run for runs in threads.map(tick, servers * 4, [due + timedelta(hours=5)] * 8) for run in runs
        ]

    assert project.run(started).wait().outcomes == {
        "large": "current",
        "total": "current",
        "ticks": "computed",
    }
    assert branch.schedule().due == due + timedelta(hours=6)


def test_a_tick_is_skipped_while_the_last_run_goes_on_and_a_failure_is_told(project, branch, servers, gate):
    python(branch, "slow", f"{gate.code}\nraise ValueError('down')")
    due = branch.set_schedule("0 * * * *", "UTC").due
    (first,) = tick(servers[0], due)
    gate.wait_until_reached()

    assert tick(servers[1], due + timedelta(hours=1)) == []
    gate.open()
    eventually(lambda: project.run(first).status == "failed")

    assert tick(servers[1], due + timedelta(hours=1)) == []
    assert "ValueError: down" in project.whoami().notices[0]
    assert project.as_user("bob").whoami().notices == ()


def test_two_real_servers_run_each_tick_once(draft, home, servers, tmp_path):
    draft.transform("ticks", "select 1 as n", mode="append")
    settings = {"BRANCHFLOW_HOME": str(home)}
    with (
        jupyter_server(tmp_path / "one", environment=settings) as one,
        jupyter_server(tmp_path / "two", environment=settings) as two,
    ):
        assert all(connect(f"{each.url}?token=secret").dataflows() for each in (one, two))
        draft.set_schedule("@yearly", "UTC")
        # Seconds cannot be set, but a stored schedule may have them.
        first = next_tick(often := "*/2 * * * * *", "UTC", datetime.now(UTC))
        with servers[0].db.write() as tx:
            (stored,) = schedules.every(tx)
            schedules.put(tx, replace(stored, cron=often, due=first))
        assert draft.schedule().cron == often
        eventually(lambda: sum(run.kind == "schedule" for run in draft.runs()) >= 3)
        draft.stop_schedule()
        draft.run()

    scheduled = [run for run in draft.runs() if run.kind == "schedule"]
    ticks = (scheduled[0].created - first) // timedelta(seconds=2) + 1
    assert len(column(draft, "ticks", "n")) == len(scheduled) <= ticks
