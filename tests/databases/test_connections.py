"""A connection is tested, kept like a secret, and belongs to one branch."""

import sqlite3
from pathlib import Path

import pytest

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed, Unavailable, connect
from branchflow_jupyter.service.core import connections
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up

from ..leaks.searching import holding
from ..support import as_user, ids, merge, python, states
from .conftest import WITH_SERVERS
from .servers import ESCAPED, PASSWORD

pytestmark = WITH_SERVERS


def shop_with(path, *numbers):
    with sqlite3.connect(path) as link:
        link.execute("create table orders (id integer)")
        link.executemany("insert into orders values (?)", [(each,) for each in numbers])
    return f"sqlite:///{path}"


@pytest.fixture
def live(project, main, tmp_path):
    main.add_connection("shop", shop_with(tmp_path / "live.db", 1, 2))
    main.transform("orders", "select id from [orders]", connection="shop")
    main.transform("large", "from orders where id > 1")
    project.dataflow("shop").deploy()
    return project.dataflow("shop")


def test_the_password_is_only_in_the_vault(remote, main, home, tmp_path, notebook, monkeypatch):
    monkeypatch.setattr("getpass.getpass", lambda prompt: remote.url())
    said = notebook.text("%dataflow use shop\n%connection add shop\n%connection test shop\n%connection")
    assert f"{remote.kind}://ann@127.0.0.1:{remote.port}/{remote.name}" in said
    with pytest.raises(Invalid, match=r"Access denied|authentication failed") as wrong:
        main.add_connection("shop", remote.url().replace(ESCAPED, "wrongmarker"))
    main.transform("orders", "select * from nowhere", connection="shop")
    with pytest.raises(RunFailed, match="nowhere") as failed:
        main.run()
    python(
        main, "prying", "print(dict(os.environ))\nreturn pa.table({'a': [os.getenv('connection:shop', '')]})"
    )
    log = main.run("prying").log("prying")
    main.export_folder(tmp_path / "exported")
    back_up(Project(home), tmp_path / "backup", "ann")

    assert (
        "marker"
        not in f"{said} {wrong.value} {failed.value} {log} {main.read('prying')} {main.connections()}"
    )
    assert {Path(path).parent.as_posix() for path in holding(tmp_path, PASSWORD, ESCAPED)} - {
        "ipython/profile_default"
    } == {"project/secrets"}
    assert main.variables() == ()
    restored = connect(tmp_path / "backup", "ann").dataflow("shop").main
    assert [(each.name, each.url) for each in restored.connections()] == [("shop", None)]
    main.remove_connection("shop")
    assert holding(home, PASSWORD) == []


@pytest.mark.parametrize(
    ("url", "said"),
    [
        ("marker", "not the URL"),
        ("oracle://ann:marker@127.0.0.1/a", "PostgreSQL, MySQL or SQLite"),
        ("postgresql://ann:a@marker@127.0.0.1/a", "%40"),
        ("postgresql://ann:a@b/marker@127.0.0.1/a", "%40"),
        ("postgresql://ann:marker/a", "not the URL"),
        ("postgresql://127.0.0.1:99999/a", "port"),
        ("postgresql://127.0.0.1/a?read_timeout=marker", "read_timeout"),
        ("postgresql://127.0.0.1/a?service=marker", "does not take"),
        ("mysql+pymysql://127.0.0.1/a?local_infile=1", "does not take"),
        ("mysql://127.0.0.1/a?read_default_file=marker", "does not take"),
        ("sqlite://", "names a file"),
        ("sqlite:///:memory:", "names a file"),
    ],
)
def test_a_bad_url_is_refused_and_never_quoted(url, said):
    with pytest.raises(Invalid, match=said) as caught:
        connections.parse_url("shop", url, Path("/data"))

    assert "marker" not in str(caught.value)


def test_nothing_is_kept_unless_the_database_answers(main, home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes.txt").write_text("These are no tables. " * 50)
    for url, kind, said in (
        ("sqlite:///typo.db", NotFound, "no file"),
        ("sqlite:///notes.txt", Invalid, "not a database"),
        (f"sqlite:///{home}/state.db", Refused, "project's own"),
    ):
        with pytest.raises(kind, match=said):
            main.add_connection("shop", url)
    monkeypatch.setattr(connections, "find_spec", lambda name: None)
    with pytest.raises(Unavailable, match=r'pip install "branchflow-jupyter\[mysql\]"'):
        main.add_connection("shop", "mysql://127.0.0.1/shop")

    assert (main.connections(), (tmp_path / "typo.db").exists()) == ((), False)
    assert main.add_connection("shop", "sqlite:///new.db?mode=rwc").url == f"sqlite:///{tmp_path}/new.db"


def test_a_branch_reads_productions_rows_and_never_gets_its_connection(live, tmp_path):
    branch = live.create_branch("fix")
    branch.update()
    assert [(each.url, each.used_by) for each in branch.connections()] == [(None, ("orders",))]
    assert (states(branch)["orders"], ids(branch, "large")) == ("inherited, up to date", [2])
    with pytest.raises(RunFailed, match="'shop' is not set on 'fix'"):
        branch.run("orders")
    with pytest.raises(Refused, match="set its connections"):
        as_user(branch, "bob").add_connection("shop", "sqlite:///any.db")

    branch.add_connection("shop", shop_with(tmp_path / "test.db", 7))
    assert branch.transformation("orders").reason == "the connection 'shop' differs from production's"
    branch.transform("orders", "select id * 10 as id from [orders]")
    branch.run()
    assert (ids(branch, "large"), ids(live.main, "large")) == ([70], [2])
    assert live.create_branch("deeper", parent="fix").connections()[0].url is None

    with pytest.raises(Refused, match="secret"):
        branch.submit("With it", promote=["connection:shop"])
    request = branch.submit("Tenfold")
    request.rehearse()
    assert request.show().info.rehearsal.run.steps[0].reason == "it needs a connection"
    request.approve()
    assert (ids(live.main, "large"), live.main.connections()[0].url[-7:]) == ([10, 20], "live.db")


def test_only_another_connection_makes_its_steps_stale(live, tmp_path):
    live.main.add_connection("shop", f"sqlite:///{tmp_path}/live.db")
    assert states(live.main)["orders"] == "up to date"

    live.main.add_connection("shop", shop_with(tmp_path / "moved.db", 3))

    assert live.main.transformation("orders").reason == "the connection 'shop' changed"


def test_duckdb_never_reads_a_databases_query(live, project, tmp_path):
    branch = live.create_branch("fix")
    branch.macro("id", "create macro id(a) as 2 * a")
    branch.rename("orders", "sales")
    branch.transform("send", "from large", to_connection="shop", table="a.b", mode="upsert", key="id")
    branch.make_test("large")
    assert branch.transformation("sales").code == "select id from [orders]"
    assert list(branch.lineage("large", "id").upstream) == ["sales.id"]
    with pytest.raises(Refused, match="extractor"):
        branch.make_test("sales")
    cells = [each.cell.split("\n")[0] for each in branch.transformations()]
    assert cells[1:] == [
        "%%transform sales --connection shop",
        "%%transform send --mode upsert --to-connection shop --table a.b --key id",
    ]

    branch.export_folder(tmp_path / "folder")
    copy = project.create_dataflow("copy").main
    applied = copy.apply_folder(tmp_path / "folder")
    assert [each.cell for each in copy.transformations()] == [each.cell for each in branch.transformations()]
    assert "Connections that are not set, but needed to run: 'shop'" in str(applied)

    branch.delete_transformation("send")
    merge(branch)
    live.main.run("sales+")
    assert ids(live.main, "large") == [2]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"cursor": "id"}, "needs `--connection`"),
        ({"connection": "a", "lookback": "1h"}, "needs `--cursor`"),
        ({"connection": "a", "cursor": "id"}, "would lose all the others"),
        ({"connection": "a", "cursor": "id", "mode": "append", "lookback": "soon"}, "how far"),
        (
            {"connection": "a", "cursor": "id", "mode": "history", "key": "id", "close_missing": True},
            "every key",
        ),
        ({"connection": "a", "pure": True}, "reads a database"),
        ({"connection": "a", "language": "python"}, "query in SQL"),
        ({"connection": "a", "to_connection": "b", "table": "t"}, "cannot both"),
        ({"to_connection": "b"}, "needs `--table`"),
        ({"to_connection": "b", "table": "a.b.c"}, "not the name of a table"),
        ({"to_connection": "b", "table": "t", "mode": "upsert"}, "needs a key"),
        ({"to_connection": "b", "table": "t", "mode": "history"}, "replace, append or upsert"),
        ({"to_connection": "b", "table": "t", "title": "T"}, "no type or metadata"),
    ],
)
def test_options_that_do_not_fit_are_refused(main, options, said):
    with pytest.raises((Invalid, Refused), match=said):
        main.transform("step", "select 1 as id", **options)

    assert main.transformations() == ()
