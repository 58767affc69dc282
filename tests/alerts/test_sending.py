"""Servers that refuse, hang or drop, and processes that end."""

import subprocess
import sys
from contextlib import closing
from datetime import timedelta

import pytest

from branchflow_jupyter import Refused, Unavailable, connect
from branchflow_jupyter.api.alerts import AllowAlerts
from branchflow_jupyter.engines.sandbox import Sandbox
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up
from branchflow_jupyter.service.running.alerts import tend
from branchflow_jupyter.service.running.schedules import tick
from branchflow_jupyter.state.database import now

from ..support import eventually, python
from .conftest import night, settled
from .receivers import PASSWORD

BOTH = ["shop@main: fetch failed", "shop@main: the failure of fetch has cleared"]


def a_while_later(home):
    """Several servers find what is due, all at once."""
    servers = [Project(home, served=True) for _ in range(3)]
    for server in servers:
        tend(server, now() + timedelta(minutes=5))
    for server in servers:
        server.close()


@pytest.fixture(autouse=True)
def _ann_at_the_shell(_no_settings_from_outside, monkeypatch):
    monkeypatch.setenv("BRANCHFLOW_USER", "ann")


def command(home, *words):
    return [sys.executable, "-m", "branchflow_jupyter.cli", *words, f"--home={home}"]


@pytest.mark.parametrize(
    ("kind", "fault", "reason"),
    [
        ("closed_hook", "refuses", "refused the connection"),
        ("closed_hook", "hangs", "did not answer in time"),
        ("closed_hook", "drops", "dropped the connection"),
        ("closed_hook", 307, "status 307"),
        ("mailbox", "refuses", "refused the connection"),
        ("mailbox", "hangs", "It was for ann@example.com"),
        ("mailbox", "drops", "It was for ann@example.com"),
    ],
)
def test_what_cannot_be_sent_is_shown_and_later_sent_once_in_order(
    project, main, home, request, kind, fault, reason
):
    server = request.getfixturevalue(kind)
    if fault != "refuses":
        server.open().fault = fault
    url = f"{server.url}&" if kind == "mailbox" else f"json://{server.place}/hook?"
    main.add_alert(url + ("cto=2&rto=2" if fault == "hangs" else ""))

    assert (night(main, "down").status, night(main).status) == ("failed", "succeeded")

    alert = settled(main)
    assert (alert.waiting, reason in alert.problem, server.got) == (2, True, [])
    assert [alert.problem in notice for notice in project.whoami().notices] == [True]
    server.fault = None
    if fault == "refuses":
        server.open()
    a_while_later(home)
    eventually(lambda: main.alerts()[0].problem is None)
    # On a busy machine, the short patience may run out after the server has taken a message.
    titles = list(dict.fromkeys(server.titles)) if fault == "hangs" else server.titles
    assert (titles, project.whoami().notices) == (BOTH, ())
    assert "/elsewhere" not in getattr(server, "calls", ())


def test_a_wrong_recipient_or_password_is_named_and_holds_up_nobody_else(main, mailbox):
    mailbox.open().unknown.add("ann@example.com")
    main.add_alert(f"{mailbox.url}&cc=bob@example.com")

    night(main, "down")
    night(main)

    assert "It was for ann@example.com" in settled(main).problem
    eventually(lambda: len(mailbox.got) == 2)
    assert [(to, mail["Subject"]) for to, mail in mailbox.got] == [("bob@example.com", each) for each in BOTH]
    with pytest.raises(Unavailable, match="refused the user or the password"):
        main.test_alert(main.add_alert(mailbox.url.replace(PASSWORD, "wrong")).id)


def test_a_schedules_failure_is_sent(main, home, hook):
    main.add_alert(hook.url)
    main.set_variable("trouble", "down")
    main.set_schedule("0 6 * * *", timezone="UTC")

    with closing(Project(home, served=True)) as server:
        tick(server, now() + timedelta(days=1))

        assert "by its schedule" in hook.wait_for(1)["message"]


def test_the_shell_sends_before_it_exits_and_a_kill_while_sending_loses_nothing(main, home, hook):
    main.add_alert(hook.url)
    main.set_variable("trouble", "down")
    hook.fault = "hangs"
    with subprocess.Popen(command(home, "run", "shop", "--all"), stderr=subprocess.DEVNULL) as process:
        eventually(lambda: hook.calls)
        process.kill()
    hook.fault = None
    main.set_variable("trouble", "")

    done = subprocess.run(command(home, "run", "shop", "--all"), capture_output=True, text=True)

    assert (done.returncode, done.stderr, hook.titles) == (0, "", BOTH)


def test_a_run_whose_process_is_killed_is_told_by_a_server(project, home, hook, gate):
    main = project.create_dataflow("shop").main
    python(main, "slow", f"{gate.code}\nreturn pa.table({{'n': [1]}})")
    main.add_alert(hook.url)
    with subprocess.Popen(command(home, "run", "shop", "slow")) as process:
        gate.wait_until_reached()
        eventually(lambda: main.runs(1)[0].outcomes["slow"] == "running")
        process.kill()

    a_while_later(home)

    assert hook.titles == ["shop@main: a run was interrupted"]
    assert "Step: slow\nCause: The process that was executing the run ended." in hook.got[0]["message"]


def test_a_backup_has_the_alert_without_its_url_until_it_is_added_again(main, home, hook, tmp_path):
    main.add_alert(hook.url)
    back_up(Project(home), tmp_path / "backup", "ann")
    restored = connect(tmp_path / "backup", "ann").dataflow("shop").main

    night(restored, "down")
    assert "URL is missing" in settled(restored).problem

    assert (restored.add_alert(hook.url).id, hook.wait_for(1)["title"]) == (1, BOTH[0])


def test_a_teams_alerts_go_only_where_an_administrator_allows(main, home, hook, mailbox):
    main.add_alert(hook.url)
    with closing(Service(home, sandbox=Sandbox(home))) as team, closing(Service(home)) as shell:
        with pytest.raises(Refused, match="Only an administrator"):
            team.call(AllowAlerts((hook.place,)), "ann", admin=False)
        # The rule holds however the project is opened.
        main.link.transport._service = shell
        night(main, "down")
        assert (settled(main).problem, hook.calls) == (
            f"This team's alerts may not go to {hook.place!r}.",
            [],
        )

        main.link.allow_alerts(hook.place, mailbox.place)
        assert hook.wait_for(1)["title"] == BOTH[0]
        with pytest.raises(Refused, match=r"may not go to 'ann@example\.com'"):
            main.add_alert(mailbox.url)
        assert main.link.disallow_alerts(hook.place).allowed == (mailbox.place,)
        with pytest.raises(Unavailable, match="may not go"):
            main.test_alert(1)


def test_by_magics(notebook, main, hook, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda _: f" {hook.url}\n")

    added = notebook.text("%dataflow use shop\n%alert add --on failure,warning,request,decision")

    assert f"webhook at {hook.place}, on failure, warning, request, decision" in added
    assert "Sent a test" in notebook.text("%alert test 1")
    assert hook.titles == ["shop@main: a test of this alert"]
    assert hook.place in notebook.text("%alert")
    assert "No alerts" in notebook.text("%alert remove 1\n%alert list")
