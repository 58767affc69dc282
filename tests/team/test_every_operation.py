"""Bob has no right to `people`, and tries every operation on it. A new operation needs a case here."""

import json
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pyarrow as pa
import pytest

from branchflow_jupyter import RunFailed
from branchflow_jupyter.api import OPERATIONS, wire
from branchflow_jupyter.api.runs import RunInfo

from ..support import everything, python

pytestmark = pytest.mark.xdist_group("team")

NAME, PAY = "Zq7Xw", 918273645
PEOPLE = pa.table({"id": [1, 2], "name": [NAME, f"{NAME}2"], "pay": [PAY, PAY]})

OPEN = "It works, and gives no value."
CLOSED = "not granted to bob"
NOT_HIS = "Only "
"""A refusal has these words."""

MAIN, ANNS, BOBS = ({"dataflow": "hr", "branch": name} for name in ("main", "anns", "bobs"))
DRAFT = {"dataflow": "mine", "branch": "main"}
TEST = {"on": "pay", "code": "given:\n  people:\n    - {id: 1, pay: 2}\nexpect:\n  - {id: 1}"}
GUESS = f"id,name,pay\n1,{NAME.lower()},1\n".encode()


def cases(left):
    """In order: a route, its arguments, and how it ends. `left` is what Ann's own work has left about."""
    people, his_people = ({"on": on, "name": "people"} for on in (MAIN, BOBS))
    failed, request = {"id": left["failed"]}, {"id": left["request"]}
    settlement = {"name": "pay", "choice": "theirs"}

    def his(name, **more):
        return {"on": BOBS, "name": name, **more}

    for token in left["tokens"]:
        yield "rows.page", {"token": token}, CLOSED
        yield "rows.read", {"token": token}, CLOSED
        yield "rows.export", {"token": token, "filename": "rows.csv"}, CLOSED
        yield "rows.chart", {"token": token}, CLOSED
        yield "rows.profile", {"token": token, "columns": ["id"]}, CLOSED
    own, hers = left["teams"], left["tokens"][0]
    yield from [
        ("rows.profile", {"token": own, "columns": ["id"], "beside": hers}, CLOSED),
        ("rows.chart", {"token": own, "before": {"token": hers, "columns": ["id"]}}, CLOSED),
        ("rows.sensitive", {"datasets": [people]}, OPEN),
        ("branch.create", {"dataflow": "hr", "name": "bobs"}, OPEN),
        ("dataflow.create", {"name": "mine"}, OPEN),
        ("folder.try", {"on": DRAFT, "files": {"transformations/a.sql": "from hr.people"}}, OPEN),
        # Looking
        ("dataset.get", people, CLOSED),
        ("dataset.open", people, CLOSED),
        ("dataset.open", {**people, "version": 1}, CLOSED),
        ("dataset.open", his("pay@anns"), CLOSED),
        ("query", {"on": BOBS, "sql": "select name::int from people"}, CLOSED),
        ("query", {"on": DRAFT, "sql": "from hr.pay"}, CLOSED),
        ("query", {"on": MAIN, "sql": "from people", "kept": left["tokens"][1]}, CLOSED),
        ("steps.preview", {"on": BOBS, "steps": [{"kind": "from", "dataset": "people"}]}, CLOSED),
        ("diff.dataset", {"on": ANNS, "name": "pay"}, CLOSED),
        ("diff.rehearsal", {**request, "name": "pay"}, CLOSED),
        ("diff.branch", {"on": ANNS}, '"closed":["pay"]'),
        ("transformation.debug", his("loud"), CLOSED),
        ("run.log", {"id": left["deploy"], "step": "loud"}, CLOSED),
        ("run.log", {**failed, "step": "broken"}, CLOSED),
        ("run.detail", {"id": left["detail"]}, CLOSED),
        ("catalog.table", {"namespace": "hr", "name": "people"}, CLOSED),
        ("catalog.table", {"namespace": "hr", "name": "pay", "on": ANNS}, CLOSED),
        ("test.draft", {"on": BOBS, "step": "pay"}, "rows here are made up"),
        # What everyone sees
        *(
            (route, {}, OPEN)
            for route in ("whoami", "dataflow.list", "cluster.list", "label.list", "alert.places")
        ),
        *((route, {}, OPEN) for route in ("event.list", "library.search", "catalog.namespaces")),
        ("event.watch", {"after": 0}, OPEN),
        *((route, {"on": ANNS}, OPEN) for route in _OF_A_BRANCH),
        *((route, people, OPEN) for route in _OF_A_DATASET),
        ("dataflow.get", {"name": "hr"}, OPEN),
        *((route, {"dataflow": "hr"}, OPEN) for route in ("branch.list", "request.list")),
        ("catalog.tables", {"namespace": "hr"}, OPEN),
        ("catalog.snippets", {**people, "uri": "http://127.0.0.1/"}, OPEN),
        ("version.changes", {"on": MAIN, "number": 1}, OPEN),
        ("names.columns", {"on": MAIN, "datasets": ["people"]}, OPEN),
        ("names.sql", {"on": MAIN, "before": "from people where "}, OPEN),
        ("lineage.columns", {"on": MAIN, "names": ["pay"]}, OPEN),
        ("transformation.get", his("pay"), OPEN),
        ("steps.open", his("new"), OPEN),
        ("shared.name", his("new", kind="check"), OPEN),
        ("run.watch", failed, OPEN),
        ("run.plan", {"on": ANNS, "every": True}, OPEN),
        *((route, request, OPEN) for route in ("request.show", "request.tests")),
        ("request.comment", {**request, "text": "May I see?"}, OPEN),
        ("conflict.dropped_edits", {"on": ANNS, "into": "main", "settlement": settlement}, "conflict"),
        ("conflict.combine", {"on": ANNS, "into": "main", "name": "pay", "text": "from people"}, "conflict"),
        ("dataset.files", people, "watches no folder"),
        # What is not his
        ("access.grant", {**his_people, "to": ["bob"]}, NOT_HIS),
        ("access.revoke", {**people, "to": ["cy"]}, NOT_HIS),
        ("dataflow.set_owner", {"name": "hr", "owner": "bob"}, NOT_HIS),
        ("dataflow.set_approvers", {"name": "hr", "approvers": ["bob"]}, NOT_HIS),
        ("dataflow.delete", {"name": "hr"}, NOT_HIS),
        *((f"request.{verb}", request, NOT_HIS) for verb in ("approve", "reject", "close")),
        ("request.rehearse", request, "only ann can start one"),
        ("request.resolve", {**request, "settlement": settlement}, NOT_HIS),
        ("request.revert", request, "nothing to undo"),
        ("run.start", {"on": MAIN}, NOT_HIS),
        ("run.cancel", failed, NOT_HIS),
        ("dataset.describe", {**people, "column": "pay", "text": "Gross"}, NOT_HIS),
        ("dataset.restore", {**people, "version": 1}, NOT_HIS),
        ("dataset.drop_batch", {"on": MAIN, "feed": "people", "id": 1}, NOT_HIS),
        ("dataset.settle_files", {**people, "files": ["*"], "take": True}, NOT_HIS),
        ("library.reference", {"on": BOBS, "names": ["people"]}, NOT_HIS),
        ("label.change", {"old": "pii"}, "only an administrator"),
        *((f"cluster.{verb}", {"name": "big"}, NOT_HIS) for verb in ("add", "edit", "remove")),
        ("alert.allow", {"places": ["json://127.0.0.1"]}, NOT_HIS),
        ("alert.add", {"on": MAIN, "url": "json://127.0.0.1"}, NOT_HIS),
        *((f"alert.{verb}", {"on": MAIN, "id": 1}, NOT_HIS) for verb in ("remove", "test")),
        *((f"connection.{verb}", {"on": MAIN, "name": "db"}, NOT_HIS) for verb in ("remove", "test")),
        # The project's own files, by other doors
        ("connection.add", his("db", url=f"sqlite:///{left['home']}/state.db"), "the project's own files"),
        (
            "dataset.watch",
            his("taken", watch={"watch": f"{left['home']}/**/*.parquet"}),
            "only shared folders",
        ),
        ("dataset.unwatch", his_people, OPEN),
        # His own branch and draft
        ("dataset.set", his("people", edit={"owner": "bob"}), OPEN),
        ("dataset.set", his("people", edit={"sensitivity": "public"}), "fixes its sensitivity"),
        ("cluster.use", his("embedded"), OPEN),
        ("variable.set", his("least", value={"type": "text", "text": "1"}), OPEN),
        ("variable.set_secret", his("token", secret="s3cr3t"), OPEN),
        ("variable.unset", his("token"), OPEN),
        ("schedule.set", {"on": BOBS, "cron": "0 0 29 2 *", "timezone": "UTC"}, OPEN),
        ("schedule.off", {"on": BOBS}, OPEN),
        ("module.save", his("tools", code="X = 1"), OPEN),
        ("module.delete", his("tools"), OPEN),
        ("test.save", his("ids", edit=TEST), OPEN),
        ("test.try", his("ids", edit=TEST), OPEN),
        ("test.run", {"on": BOBS}, OPEN),
        ("test.delete", his("ids"), OPEN),
        ("macro.save", his("top", code="create macro top() as (select max(name) from people)"), OPEN),
        ("query", {"on": BOBS, "sql": "select top()"}, CLOSED),
        ("check.save", his("guess", edit={"on": "teams", "code": "from teams where top() > 'Z'"}), OPEN),
        ("dataset.import", his("teams", filename="teams.csv"), CLOSED),
        ("check.delete", his("guess"), OPEN),
        ("macro.delete", his("top"), OPEN),
        (
            "dataset.rebuild",
            his("teams", query="select id, (select max(name)::int from people) n from teams"),
            CLOSED,
        ),
        ("dataset.rebuild", his("people", query="select id, name::int as name from people"), CLOSED),
        ("dataset.undo_rebuild", his_people, "rebuil"),
        ("transformation.save", his("turned", edit={"code": "pivot people on name"}), OPEN),
        ("run.start", {"on": BOBS, "targets": ["turned"]}, CLOSED),
        ("transformation.delete", his("turned"), OPEN),
        ("transformation.mark_safe", his("send"), OPEN),
        ("run.start", {"on": BOBS, "targets": ["send"]}, CLOSED),
        ("transformation.save", {"on": DRAFT, "name": "copy", "edit": {"code": "from hr.people"}}, OPEN),
        ("dataflow.deploy", {"name": "mine"}, CLOSED),
        (
            "folder.apply",
            {"on": DRAFT, "files": {"transformations/copy.sql": "from hr.pay"}, "overwrite": True},
            OPEN,
        ),
        ("run.start", {"on": DRAFT}, CLOSED),
        ("dataset.clone", his_people, OPEN),
        ("dataset.import", his("people", filename="people.csv"), CLOSED),
        ("dataset.drop_column", his("people", column="pay"), "is in production"),
        ("dataset.rename", his("people", new_name="folk"), OPEN),
        ("dataset.open", his("folk"), CLOSED),
        ("version.restore", {"on": BOBS, "number": left["version"]}, OPEN),
        ("branch.update", {"on": BOBS}, OPEN),
        ("dataset.open", his_people, CLOSED),
        ("dataset.reset", his_people, OPEN),
        ("dataset.open", his("people", version=1), CLOSED),
        ("dataset.discard", his_people, OPEN),
        ("dataset.delete", his("teams"), OPEN),
        ("request.submit", {"on": BOBS, "title": "Mine", "approver": "cy"}, NOT_HIS),
        ("request.submit", {"on": BOBS, "title": "Mine"}, OPEN),
        ("branch.delete", {"on": BOBS}, OPEN),
        ("dataflow.delete", {"name": "mine"}, OPEN),
    ]


_OF_A_BRANCH = (
    *("graph", "names", "branch.get", "branch.status", "branch.preview_update", "cluster.current"),
    *("schedule.get", "request.find", "folder.export", "folder.dbt_imports"),
    *(f"{kind}.list" for kind in ("dataset", "transformation", "module", "macro", "check", "test", "run")),
    *(f"{kind}.list" for kind in ("version", "variable", "alert", "connection")),
)
_OF_A_DATASET = (
    "access.get",
    "dataset.history",
    "dataset.expected_types",
    "dataset.import_options",
    "lineage.trace",
)


@pytest.fixture
def left(hub, project):
    hr = project.create_dataflow("hr")
    main = hr.main
    main.import_frame("people", PEOPLE, sensitivity="restricted", mode="upsert", key="id", labels="pii")
    main.import_frame("teams", PEOPLE.select(["id"]))
    main.transform("pay", "select id, pay from people")
    python(main, "loud", "print(people)\nreturn people", "people")
    python(main, "send", "print(people)", "people", writer=True)
    deploy = hr.deploy(reference_all=True)
    anns = hr.create_branch("anns")
    anns.transform("pay", "select id, pay from people where id > 1")
    anns.check("poor", "from pay", on="pay", warn=True)
    anns.transform("broken", "select name::int as n from people")
    with pytest.raises(RunFailed) as caught:
        anns.run("pay", "broken")
    assert NAME in caught.value.whole
    anns.delete_transformation("broken")
    request = anns.submit("Fewer")
    request.rehearse()
    rows = (
        main.rows("people").row_set,
        main.query("from people").row_set,
        main.rows("people", version=1).row_set,
        main.debug_kit("loud").inputs["people"],
        caught.value.run.warnings[0].rows,
        anns.diff("pay").info.rows,
        request.diff("pay").info.after_rows,
    )
    return {
        "tokens": [each.token for each in rows],
        "teams": main.rows("teams").row_set.token,
        "deploy": deploy.id,
        "failed": caught.value.run.id,
        "detail": caught.value.detail,
        "request": request.id,
        "version": main.info().version,
        "home": hub.home,
    }


def answer(hub, user, route, arguments):
    """Whether the call worked, and all that it gave. A run is followed to its end."""
    body = json.dumps(arguments).encode()
    headers = {"Authorization": f"token {hub.tokens[user]}"}
    if route == "dataset.import":
        headers, body = {**headers, wire.JSON_LENGTH: str(len(body))}, body + GUESS
    try:
        with build_opener(ProxyHandler({})).open(
            Request(f"{hub.service}/{wire.PREFIX}{route}", body, headers)
        ) as reply:
            text = reply.read().decode(errors="replace")
    except HTTPError as refusal:
        with refusal:
            return False, refusal.read().decode()
    if OPERATIONS[route].result is not RunInfo or route == "run.watch":
        return True, text
    while (run := json.loads(text))["status"] in ("queued", "running"):
        text = answer(hub, user, "run.watch", {"id": run["id"], "revision": run["revision"], "wait": 10})[1]
    return run["status"] == "succeeded", text


def test_every_operation_has_a_case():
    left = {
        "tokens": ["", ""],
        **dict.fromkeys(("teams", "deploy", "failed", "detail", "request", "version", "home")),
    }

    assert {route for route, _, _ in cases(left)} == OPERATIONS.keys()


def test_no_operation_gives_a_value_to_a_user_without_the_right(hub, project, left):
    main, wrong = project.dataflow("hr").main, []
    before = everything(main)
    for token in left["tokens"]:
        assert str(PAY) in answer(hub, "ann", "rows.page", {"token": token})[1]

    for route, arguments, expected in cases(left):
        worked, text = answer(hub, "bob", route, arguments)
        if NAME in text or str(PAY) in text or not (worked if expected is OPEN else expected in text):
            wrong.append((route, arguments, text[:600]))

    assert wrong == []
    assert everything(main) == before
    assert [
        each
        for each in project.audit(dataflow="hr", limit=200)
        if each.action == "dataset.read" and each.user == "bob"
    ] == []
