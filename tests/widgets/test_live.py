"""The kernel's side of the widgets, seen as a front end sees it: through comms."""

import json
from collections.abc import Iterator
from dataclasses import replace
from queue import Queue
from typing import Any

import comm
import ipywidgets
import pytest
from comm.base_comm import BaseComm

from branchflow_jupyter import connect
from branchflow_jupyter.api import BranchRef
from branchflow_jupyter.api.rows import Query, QueryInfo
from branchflow_jupyter.api.runs import RunInfo, StartRun
from branchflow_jupyter.client import Project
from branchflow_jupyter.widgets.bridge import current_bridge
from branchflow_jupyter.widgets.formatters import _live
from branchflow_jupyter.widgets.live import VIEW_MIME_TYPE, WIDGET_MIME_TYPE, LiveRun, mimebundle

MAIN = BranchRef("shop", "main")


class FrontEnd:
    """Receives all that the kernel's comms send."""

    def __init__(self) -> None:
        self.states: dict[str, dict[str, Any]] = {}
        self.closed: list[str] = []
        self.messages: Queue[dict[str, Any]] = Queue()

    def create_comm(self, **options: Any) -> BaseComm:
        front_end = self

        class Comm(BaseComm):
            def publish_msg(self, msg_type: str, data: Any = None, *_: Any, **__: Any) -> None:
                if msg_type == "comm_open":
                    front_end.states[self.comm_id] = data["state"]
                elif msg_type == "comm_close":
                    front_end.closed.append(self.comm_id)
                else:
                    front_end.messages.put(json.loads(json.dumps(data)))

        return Comm(**options)

    def state_of(self, bundle: dict[str, Any]) -> dict[str, Any]:
        return self.states[bundle[WIDGET_MIME_TYPE]["model_id"]]

    def call(self, bundle: dict[str, Any], route: str, **args: object) -> dict[str, Any]:
        """The reply to a call from the view in `bundle`."""
        content = {"ticket": "t", "project": self.state_of(bundle)["project"], "route": route, "args": args}
        message = {"content": {"data": {"method": "custom", "content": content}}, "buffers": []}
        current_bridge().comm.handle_msg(message)
        reply: dict[str, Any] = self.messages.get()["content"]
        assert reply.pop("ticket") == "t"
        return reply


@pytest.fixture
def front_end(monkeypatch: pytest.MonkeyPatch) -> Iterator[FrontEnd]:
    ipywidgets.Widget.close_all()
    front_end = FrontEnd()
    monkeypatch.setattr(comm, "create_comm", front_end.create_comm)
    yield front_end
    ipywidgets.Widget.close_all()


@pytest.fixture(scope="module")
def ada(tmp_path_factory: pytest.TempPathFactory) -> Project:
    project = connect(tmp_path_factory.mktemp("live"), user="ada")
    project.create_dataflow(MAIN.dataflow)
    return project


@pytest.fixture(scope="module")
def query(ada: Project) -> QueryInfo:
    return ada.call(Query(MAIN, "select 'value ' || n as text from range(30) numbers(n)"))


@pytest.fixture(scope="module")
def run(ada: Project) -> RunInfo:
    return ada.run(ada.call(StartRun(MAIN)).id).wait().info


def test_ten_views_share_one_copy_of_the_code(front_end: FrontEnd, ada: Project, query: QueryInfo) -> None:
    bundles = [mimebundle(ada, "query", query) for _ in range(10)]

    sizes = sorted(len(json.dumps(state)) for state in front_end.states.values())
    assert sizes[-2] < 2_000 < sizes[-1]
    assert len(sizes) == len(bundles) + 2  # The bridge and its layout.


def test_only_what_nbval_ignores_varies(front_end: FrontEnd, ada: Project, query: QueryInfo) -> None:
    first, second = mimebundle(ada, "query", query), mimebundle(ada, "query", query)

    assert first.pop(WIDGET_MIME_TYPE) != second.pop(WIDGET_MIME_TYPE)
    assert first == second == {VIEW_MIME_TYPE: {"view": "query"}}


def test_rows_reach_the_view_but_no_widget_state(front_end: FrontEnd, ada: Project, query: QueryInfo) -> None:
    bundle = mimebundle(ada, "query", query)

    reply = front_end.call(bundle, "rows.page", token=query.rows.token, offset=28)

    assert reply == {"result": {"rows": [["value 28"], ["value 29"]], "offset": 28, "total": 30}}
    assert "value 28" not in json.dumps(ipywidgets.Widget.get_manager_state())


def test_a_query_can_be_asked_again_though_no_widget_state_has_its_text(
    front_end: FrontEnd, ada: Project
) -> None:
    result = ada.dataflow(MAIN.dataflow).main.query("select 'Secretia' as name")
    bundle = _live(result)

    reply = front_end.call(bundle, "query", **front_end.state_of(bundle)["content"]["at"])

    page = front_end.call(bundle, "rows.page", token=reply["result"]["rows"]["token"])
    assert page["result"]["rows"] == [["Secretia"]]
    assert "Secretia" not in json.dumps(ipywidgets.Widget.get_manager_state())


def test_each_view_calls_as_its_own_user(front_end: FrontEnd, ada: Project, query: QueryInfo) -> None:
    bundles = [mimebundle(project, "query", query) for project in (ada, ada.as_user("bo"), ada)]

    assert [front_end.call(bundle, "whoami")["result"]["user"] for bundle in bundles] == ["ada", "bo", "ada"]


@pytest.mark.parametrize(
    ("route", "args", "kind", "words"),
    [
        ("rows.page", {"token": "query-0"}, "NotFound", "no longer kept"),
        ("rows.page", {"token": "query-0", "offset": "far"}, "Invalid", "'offset'"),
        ("rows.pages", {}, "NotFound", "no operation 'rows.pages'"),
    ],
)
def test_a_refused_call_is_answered_with_its_problem(
    front_end: FrontEnd,
    ada: Project,
    query: QueryInfo,
    route: str,
    args: dict[str, object],
    kind: str,
    words: str,
) -> None:
    problem = front_end.call(mimebundle(ada, "query", query), route, **args)["problem"]

    assert problem["kind"] == kind
    assert words in problem["message"]


def test_views_work_after_all_widgets_were_closed(
    front_end: FrontEnd, ada: Project, query: QueryInfo
) -> None:
    mimebundle(ada, "query", query)
    ipywidgets.Widget.close_all()

    bundle = mimebundle(ada, "query", query)

    assert front_end.state_of(bundle)["bridge"].removeprefix("anywidget:") not in front_end.closed
    assert front_end.call(bundle, "whoami")["result"]["user"] == "ada"


def test_a_burst_of_progress_is_thinned_but_ends_with_the_latest(
    front_end: FrontEnd, ada: Project, run: RunInfo
) -> None:
    live = LiveRun(ada, run)

    for revision in range(1, 1001):
        live.update(replace(run, revision=revision))

    seen: list[int] = []
    while 1000 not in seen:
        seen.append(front_end.messages.get()["state"]["content"]["value"]["revision"])
    assert seen == sorted(seen)
    assert len(seen) < 1000


def test_a_closed_run_sends_nothing_more(front_end: FrontEnd, ada: Project, run: RunInfo) -> None:
    live = LiveRun(ada, run)
    (view,) = (key for key, state in front_end.states.items() if state.get("pushed"))

    live.close()
    live.update(replace(run, revision=run.revision + 1))
    live.close()

    assert front_end.closed == [view]
    assert front_end.messages.empty()
