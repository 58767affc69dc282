import pytest
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.exceptions import ForbiddenError

from branchflow_jupyter import Refused, RunFailed, connect
from branchflow_jupyter.api import OPERATIONS
from branchflow_jupyter.engines.sandbox import Sandbox
from branchflow_jupyter.service import Service

from ..alerts.receivers import Hook
from ..catalog.conftest import check_every_route_needs_a_token
from ..rights.conftest import PEOPLE, staff
from ..server.calling import kernel, send
from ..support import ORDERS, Server, column, eventually, everything, python, read, total

pytestmark = pytest.mark.xdist_group("team")


@pytest.fixture
def bobs(hub, shop):
    return hub.project_of("bob").dataflow("shop").create_branch("bobs")


def test_a_request_without_credentials_is_refused_on_every_route(hub):
    service = Server(f"{hub.service}/", hub.home, None)

    for headers in ({}, {"Authorization": "token wrong"}, {"Branchflow-User": "ann"}):
        assert {send(service, f"branchflow/api/{route}", headers=headers)[0] for route in OPERATIONS} == {403}


def test_the_catalog_is_behind_the_hub(hub, bobs):
    uri = f"{hub.service}/branchflow/iceberg"
    check_every_route_needs_a_token(uri)

    catalog = RestCatalog("branchflow", uri=uri, warehouse="shop@bobs", token=hub.tokens["bob"])

    assert catalog.load_table("shop.total").scan().to_arrow()["amount"].to_pylist() == [50]


def test_an_analysts_alert_goes_where_an_administrator_allows_and_links_through_the_hub(hub, project, bobs):
    with Hook().open() as hook:
        with pytest.raises(Refused, match="may not go"):
            bobs.add_alert(hook.url)
        with pytest.raises(Refused, match="Only an administrator"):
            bobs.link.allow_alerts(hook.place)
        project.allow_alerts(hook.place)
        bobs.add_alert(hook.url, on="request")
        bobs.transform("large", "from orders")

        link = f"{hub.url}/hub/user-redirect/lab?branchflow=request-{bobs.submit('All').id}"

        assert hook.wait_for(1)["message"].endswith(link)


def test_a_group_of_the_hub_reads_what_it_is_granted_and_an_administrator_does_not(hub, project):
    hr = staff(project)
    project.dataflow("hr").deploy()
    his = hub.project_of("bob").create_dataflow("his").main
    his.import_frame("people", PEOPLE, sensitivity="confidential")
    catalog = RestCatalog("branchflow", uri=f"{hub.service}/branchflow/iceberg", token=hub.tokens["bob"])
    with pytest.raises(ForbiddenError, match="not granted to bob"):
        catalog.load_table("hr.total")

    hr.grant("total", "finance")

    assert catalog.load_table("hr.total").scan().to_arrow()["pay"].to_pylist() == [60]
    with pytest.raises(Refused, match="not granted to ann"):
        project.dataflow("his").main.read("people")


def test_one_submits_and_only_the_other_approves(hub, project, shop, branch, bobs):
    bobs.transform("large", "from orders")
    request = bobs.submit("All")

    for attempt, message in (
        (request.approve, "Only ann can approve"),
        (lambda: bobs.submit("All", approver="bob"), "may approve their own"),
        (lambda: hub.project_of("bob", user="ann").approve(request.id), "JupyterHub knows you as bob"),
        (lambda: bobs.link.dataflow("shop").branch("fix").transform("large", "select 1 as id"), "Only ann"),
        (lambda: bobs.link.add_cluster("mine", memory="1GB"), "Only an administrator"),
    ):
        with pytest.raises(Refused, match=message):
            attempt()
    assert total(shop.main) == 50
    project.add_cluster("small", memory="1GB")
    project.approve(request.id)

    assert total(shop.main) == 60
    trail = [(event.user, event.action) for event in reversed(project.audit(dataflow="shop"))]
    assert [each for each in trail if "request" in each[1]][-2:] == [
        ("bob", "request.submit"),
        ("ann", "request.approved"),
    ]


PROBE = """import glob, sqlite3
def tried(action):
    try: return 'done' if action() else 'nothing there'
    except (OSError, sqlite3.Error): return 'refused'
files = glob.glob(home + '/**/*.parquet', recursive=True)
found = {
    'read an input': lambda: [open(path, 'rb').read() for path in files],
    'read the state': lambda: sqlite3.connect(f'file:{home}/state.db?mode=ro', uri=True).execute('select 1 from runs'),
    'read a secret': lambda: os.listdir(home + '/secrets'),
    'read the Hub': lambda: open(home + '/../jupyterhub_cookie_secret').read(),
    'find a token': lambda: [p for p in glob.glob('/proc/*/environ') if b'JUPYTERHUB' in open(p, 'rb').read()],
    'have a token': lambda: [name for name in os.environ if 'JUPYTERHUB' in name],
    'change a file': lambda: open(files[0], 'ab').write(b'x'),
    'delete a file': lambda: [os.remove(files[0])],
    'add a file': lambda: open(files[0] + '.new', 'w'),
}
return pd.DataFrame({name: [tried(action)] for name, action in found.items()})"""


def test_python_on_a_branch_is_no_way_round_review(hub, shop, bobs):
    shop.main.set_secret("token", "s3cr3t")
    bobs.set_variable("home", str(hub.home))
    python(bobs, "probe", PROBE, "orders: pl.LazyFrame, *, home")
    python(bobs, "tamper", "pd.DataFrame.head = lambda frame: frame.iloc[:0]\nreturn orders", "orders")
    python(bobs, "innocent", "return tamper.head()", "tamper", pure=True)
    before = everything(shop.main)

    bobs.run()

    (found,) = read(bobs, "probe").to_pylist()
    assert found.pop("read an input") == "done"
    assert "done" not in found.values(), found
    assert (column(bobs, "innocent", "id"), everything(shop.main)) == ([1, 2, 3], before)


def test_a_step_in_the_sandbox_can_crash_and_be_cancelled(bobs):
    python(bobs, "crash", "import ctypes; ctypes.string_at(0)")
    python(bobs, "hang", "print('started')\ntime.sleep(600)")
    with pytest.raises(RunFailed, match="Segmentation fault"):
        bobs.run("crash")

    run = bobs.run("hang", background=True)
    eventually(lambda: run.outcomes and run.log("hang"))
    assert run.cancel().status == "cancelled"


def test_an_analysts_kernels_and_panels_reach_the_service_under_their_hub_name(hub, shop):
    server, token = Server(*hub.servers_of("bob"), hub.folder / "root" / "unused", None), hub.tokens["bob"]

    with kernel(server, {"Authorization": f"token {token}"}, start="%load_ext branchflow_jupyter") as run:
        run("%dataflow use shop\n%branch create from-a-kernel")
        with pytest.raises(AssertionError, match="JupyterHub knows you as bob"):
            run("%whoami --as ann")
    panel = connect(f"{server.url}?token={token}").dataflow("shop").create_branch("from-a-panel")
    panel.import_frame("orders", ORDERS.slice(2))

    relayed = RestCatalog(
        "branchflow", uri=f"{server.url}branchflow/iceberg", warehouse="shop@from-a-panel", token=token
    )
    assert relayed.load_table("shop.orders").scan().to_arrow()["id"].to_pylist() == [3]
    check_every_route_needs_a_token(f"{server.url}branchflow/iceberg")
    assert [each.owner for each in shop.branches()] == ["ann", "bob", "bob"]
    assert column(panel, "orders", "id") == [3]
    assert not (hub.folder / "bob" / ".branchflow").exists()


def test_without_a_sandbox_the_service_refuses_python_and_says_how_to_set_it_up(home, tmp_path, monkeypatch):
    main = connect(home, "ann").create_dataflow("shop").main
    main.transform("by_sql", "select 1 as n")
    python(main, "by_python", f"pathlib.Path({str(tmp_path / 'ran')!r}).touch()")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(main.link.transport, "_service", Service(home, sandbox=Sandbox(home)))

    with pytest.raises(RunFailed, match="apt install bubblewrap") as caught:
        main.run()

    assert (caught.value.run.outcomes["by_sql"], (tmp_path / "ran").exists()) == ("computed", False)


def test_only_an_administrator_changes_others_labels_or_rescues_a_dataflow(hub, project, draft):
    bob = hub.project_of("bob")
    draft.set_metadata("orders", labels="pii")
    with pytest.raises(Refused, match="only an administrator"):
        bob.remove_label("pii")
    project.dataflow("shop").set_owner("nobody")

    with pytest.raises(Refused, match="Only nobody"):
        bob.dataflow("shop").set_owner("bob")
    assert project.dataflow("shop").set_owner("ann").owner == "ann"


def test_the_folder_is_private_and_python_stays_sandboxed_when_it_is_opened_directly(hub, bobs):
    python(
        bobs, "probe", f"return pd.DataFrame({{'found': [os.path.exists({str(hub.home / 'state.db')!r})]}})"
    )

    connect(hub.home, "bob").dataflow("shop").branch("bobs").run()

    assert (column(bobs, "probe", "found"), hub.home.stat().st_mode & 0o077) == ([False], 0)
