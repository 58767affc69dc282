"""What is sent, and when."""

import pyarrow as pa
import pytest
from apprise.plugins.slack import NotifySlack

from branchflow_jupyter import BranchflowError, NotFound, Refused, RunFailed
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up

from ..leaks.searching import holding
from ..support import as_user, batch, python
from .conftest import night, settled
from .receivers import PASSWORD, TOKEN, Hook

MARKUP = "<!channel> @here <at>Ann</at> [pay](https://evil.test) <b>x</b> :smile: {{app_id}} \\n é"


def test_a_failure_is_told_once_and_clears_only_when_its_step_has_succeeded(main, hook):
    main.add_alert(hook.url, link="https://lab.example.com/lab/tree/a.ipynb?token=abc")

    failed = night(main, "The source is down")
    night(main, "The source is down")
    main.set_variable("trouble", "")
    main.run()
    assert (settled(main).problem, hook.titles) == (None, ["shop@main: fetch failed"])
    cleared = night(main)
    night(main)

    settled(main)
    assert hook.titles == ["shop@main: fetch failed", "shop@main: the failure of fetch has cleared"]
    lines = hook.got[0]["message"].splitlines()
    assert lines[:2] + lines[3:4] == ["Dataflow: shop", "Branch: main", "Step: fetch"]
    assert lines[4].startswith("Cause: ")
    assert "The source is down" in lines[4]
    assert lines[5:] == [f"https://lab.example.com/lab?branchflow=run-{failed.id}"]
    assert hook.got[1]["message"].endswith(f"run-{cleared.id}")


def test_a_step_that_completes_in_a_run_that_publishes_nothing_has_not_cleared(project, main, hook):
    branch = project.dataflow("shop").create_branch("more")
    main.set_variable("other", 1)
    branch.transform("later", "select if($other = 1, n, error('later'))::int as n from \"fetch\"")
    branch.submit("More").approve()
    main.add_alert(hook.url)

    night(main, "down")
    main.set_variable("other", 2)
    night(main)
    main.set_variable("other", 1)
    night(main)

    settled(main)
    assert [title.removeprefix("shop@main: ") for title in hook.titles] == [
        "fetch failed",
        "later failed",
        "the failure of fetch, later has cleared",
    ]


def test_a_failure_clears_by_a_fetch_of_nothing_new_by_a_writer_and_by_an_import(project, hook):
    main = project.create_dataflow("feeds").main
    main.import_frame("source", batch(1))
    main.set_variable("trouble", "")
    failing = "assert not trouble"
    python(
        main,
        "log",
        f"{failing}\nreturn pa.table({{'id': pa.array([], 'int64')}})",
        "*, trouble",
        mode="append",
    )
    python(main, "send", failing, "source, *, trouble", writer=True)
    main.add_alert(hook.url)

    night(main, "down")
    with pytest.raises(BranchflowError):
        main.import_frame("source", pa.table({"id": ["text"]}))
    night(main)
    main.import_frame("source", batch(1))

    settled(main)
    assert [title.removeprefix("feeds@main: ") for title in hook.titles] == [
        "log, send failed",
        "source failed",
        "the failure of log, send has cleared",
        "the failure of source has cleared",
    ]


def test_a_watchs_failure_clears_only_once_no_file_holds_it_up(project, hook, tmp_path):
    (drop := tmp_path / "drop").mkdir()
    (drop / "1.csv").write_text("id\n1\n")
    main = project.create_dataflow("feeds").main
    main.watch("sales", drop, settle=0)
    main.set_variable("trouble", "")
    for name, fails in (("first", "$trouble = 'first'"), ("second", "$trouble <> ''")):
        main.transform(name, f"select if({fails}, error('no'), id) as id from sales")
    project.dataflow("feeds").deploy()
    main.add_alert(hook.url)

    (drop / "2.csv").write_text("id\nx\n")
    night(main)
    for number in range(10, 16):
        main.import_frame("sales", batch(number))
    night(main)
    (drop / "2.csv").unlink()
    night(main, "first")
    (drop / "3.csv").write_text("id\n3\n")
    night(main, "second")

    settled(main)
    assert [title.removeprefix("feeds@main: ") for title in hook.titles] == [
        "sales failed",
        "the failure of sales has cleared",
        "first, second failed",
    ]


def test_an_alert_keeps_to_its_branch_its_occasions_and_its_owners(project, main, hook):
    alert = main.add_alert(hook.url, on="warning")
    bobs = project.as_user("bob").dataflow("shop").create_branch("fix")
    assert main.add_alert(hook.url, on=["failure", "warning"]).id == alert.id
    for attempt in (
        lambda b: b.add_alert(hook.url),
        lambda b: b.remove_alert(alert.id),
        lambda b: b.test_alert(alert.id),
    ):
        with pytest.raises(Refused, match="Only ann"):
            attempt(as_user(main, "bob"))
    with pytest.raises(NotFound):
        bobs.remove_alert(alert.id)

    night(bobs, "only on the branch")
    bobs.set_variable("trouble", "")
    bobs.check("is_two", 'from "fetch" where n <> 2', on="fetch", warn=True)
    bobs.submit("Check")
    project.approve(1)
    night(main)

    settled(main)
    assert (bobs.alerts(), hook.titles) == ((), ["shop@main: a warning on fetch"])
    assert "The check 'is_two' on 'fetch' failed on 1 row." in hook.got[0]["message"]


def test_requests_and_decisions_reach_both_branches_even_one_that_the_merge_deletes(
    project, main, hook, home
):
    main.add_alert(hook.url, on="request,decision")
    bobs = project.as_user("bob").dataflow("shop").create_branch("fix")
    bobs.transform("one", "select 1 as n")
    with Hook().open() as his:
        bobs.add_alert(f"{his.url}-bob", on="decision")

        project.request(bobs.submit("First").id).reject()
        bobs.submit("Second")
        project.request(bobs.submit("Second, retitled", delete_branch=True).id).approve()

        assert his.wait_for(2)["message"].endswith(
            "Approved by: ann\nhttp://localhost:8888/lab?branchflow=request-2"
        )
    settled(main)
    assert [title.removeprefix("shop: request ") for title in hook.titles] == [
        "1 waits for approval",
        "1 was rejected",
        "2 waits for approval",
        "2 was approved",
    ]
    assert "Approver: ann" in hook.got[0]["message"]


def test_no_confidential_value_or_secret_is_sent_and_the_url_is_only_in_the_vault(
    project, closed_hook, home, tmp_path, caplog
):
    caplog.set_level(1)
    main = project.create_dataflow("clinic").main
    main.import_frame("open", batch(1))
    main.import_frame("late", batch(7654321))
    main.import_frame("people", batch(1234567), sensitivity="confidential")
    main.transform("a", "select error('bad ' || id)::int as n from people")
    main.transform("b", "select error('bad ' || id)::int as n from late")
    main.set_secret("key", "hunter2-hunter2")
    main.transform("c", "def transform(open, *, key):\n    raise ValueError(key)", language="python")
    main.add_alert(closed_hook.url)
    with pytest.raises(RunFailed):
        main.run()
    settled(main)

    main.set_metadata("late", sensitivity="confidential")
    back_up(Project(home), tmp_path / "backup", "ann")
    closed_hook.open()
    main.test_alert(1)

    message = closed_hook.wait_for(2)["message"]
    assert (message.count("only shown live"), "ValueError: ********" in message) == (2, True)
    assert [each for each in ("1234567", "7654321", "hunter2") if each in message] == []
    assert TOKEN not in f"{caplog.text} {main.alerts()} {project.audit()}"
    assert (
        [path.partition("/")[0] for path in holding(home, TOKEN)],
        holding(tmp_path / "backup", TOKEN),
    ) == (
        ["secrets"],
        [],
    )
    main.remove_alert(1)
    assert holding(home, TOKEN) == []


@pytest.mark.filterwarnings("ignore:Unverified HTTPS")
def test_users_text_stays_text_in_every_service(project, main, hook, mailbox, tmp_path, monkeypatch):
    with Hook().open() as slack, Hook().secure(tmp_path).open() as teams:
        monkeypatch.setattr(NotifySlack, "webhook_url", f"http://{slack.place}")
        for url in (
            f"{hook.url}?a=b%2Fc",
            mailbox.open().url,
            "slack://T01/B02/C03",
            f"workflow://{teams.place}/flow/signature?verify=no",
        ):
            main.add_alert(url, on="failure,request")
        branch = project.dataflow("shop").create_branch("fix")
        branch.transform("one", "select 1 as n")

        night(main, f"{MARKUP}\r\nBcc: eve@evil.test\nhttps://evil.test")
        branch.submit(MARKUP)
        settled(main)

    assert hook.calls[0].endswith(f"{TOKEN}?a=b%2Fc")
    for posted, (recipient, mail), to_slack, to_teams in zip(
        hook.got, mailbox.got, slack.got, teams.got, strict=True
    ):
        *lines, link = posted["message"].splitlines()
        assert [line for line in lines if MARKUP in line] != []
        assert [line for line in lines if line.startswith(("Bcc", "http"))] == []
        assert (recipient, mail["Bcc"], mail.get_content_type()) == ("ann@example.com", None, "text/plain")
        assert (mail["Subject"], mail.get_content().splitlines()) == (posted["title"], [*lines, link])
        assert PASSWORD not in str(mail)
        text = to_slack["attachments"][0]["text"]
        assert (to_slack["mrkdwn"], "<" in text, "@here" in text, "&lt;!channel&gt;" in text) == (
            False,
            False,
            False,
            True,
        )
        assert text.endswith(link)
        card = to_teams["attachments"][0]["content"]
        runs = [run for block in card["body"] for run in block["inlines"]]
        assert [(run["type"], run["text"]) for run in runs] == [
            ("TextRun", each) for each in (posted["title"], *lines)
        ]
        assert (card["actions"][0]["url"], "msteams" in card) == (link, False)
    assert len(hook.got) == 2
