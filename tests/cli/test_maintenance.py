import shutil
import threading
from datetime import UTC, datetime, timedelta

import pyarrow as pa
import pytest
from pyiceberg.catalog.sql import SqlCatalog

from branchflow_jupyter import BranchflowError, NotFound, Refused, connect
from branchflow_jupyter.cli import main
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean_if_due

from ..support import ORDERS, catalog, column, everything, merge, python, read, total


@pytest.fixture
def command(home, capsys):
    def run(line, code=0, home=home):
        assert main([*line.split(), "--home", str(home)]) == code
        return "".join(capsys.readouterr())

    return run


def data_files(home):
    return set((home / "warehouse").rglob("*.parquet"))


def test_cleaning_frees_a_deleted_branch_and_keeps_what_anything_uses(shop, branch, home, command):
    shop.main.import_frame("orders", ORDERS.slice(1))
    rehearsed = shop.create_branch("rehearsed")
    rehearsed.transform("total", "select 7::bigint as amount")
    request = rehearsed.submit("Seven").rehearse()
    used = data_files(home)
    branch.transform("large", "from orders where id = 3")
    branch.run()
    branch.delete()
    before = everything(shop.main), data_files(home)

    assert "Would free" in command("gc --dry-run")
    assert data_files(home) == before[1] > used
    command("gc")

    assert (everything(shop.main), data_files(home)) == (before[0], used)
    assert read(shop.main, "orders", version=1).equals(ORDERS)
    assert request.approve().run.outcomes == {"total": "reused"}
    assert "all is well" in command("verify")


def test_old_versions_expire_for_us_and_for_outside_readers_alike(project, draft, home, command):
    draft.import_frame("events", pa.table({"id": [1]}), mode="append")
    draft.transform("log", "from events", mode="append")
    project.dataflow("shop").deploy()
    for number in (2, 3):
        draft.import_frame("orders", ORDERS.slice(number - 1))
        draft.import_frame("events", pa.table({"id": [number]}))

    assert "4 versions" in command("gc --keep-days 0")

    table = catalog(home).load_table("shop.orders")
    assert ([each.number for each in draft.history("orders")], len(table.snapshots())) == ([3], 1)
    assert table.scan().to_arrow().equals(ORDERS.slice(2))
    with pytest.raises(NotFound, match="no version 1"):
        draft.read("orders", version=1)
    draft.run()
    assert (column(draft, "log", "id"), total(draft)) == ([1, 2, 3], 30)
    command("gc --keep-days 0")
    assert len(data_files(home)) == 8
    assert "0 files" in command("gc --keep-days 0")
    command("verify")


def test_cleaning_spares_what_an_active_run_has_in_hand(shop, branch, home, gate, command):
    branch.transform("early", "from large")
    python(branch, "slow", f"{gate.code}\nreturn early", "early")
    branch.transform("late", "from slow union all from orders")
    run = branch.run(background=True)
    gate.wait_until_reached()
    shop.main.import_frame("orders", ORDERS.slice(2))

    for _ in range(2):
        command("gc --keep-days 0")
    gate.open()
    run.wait()

    assert column(branch, "late", "id") == [1, 2, 2, 3, 3]
    command("gc --keep-days 0")
    command("verify")


def test_a_server_cleans_once_a_day(shop, home):
    opened, start = Project(home), datetime.now(UTC)

    assert [clean_if_due(opened, start + timedelta(hours=hours)) for hours in (0, 23, 25)] == [
        False,
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:-9]), "bytes, and should have"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b"amount", b"amoant", 1)),
            "not as it was written",
        ),
    ],
)
def test_verify_finds_a_damaged_file_and_says_how_to_recover(draft, home, tmp_path, command, damage, fault):
    sources = data_files(home)
    draft.run("large")
    (path,) = data_files(home) - sources

    damage(path)

    assert fault in command("verify", 1)
    assert "is damaged" in command(f"backup {tmp_path}/copy", 1)
    draft.run("large", force=True)
    command("verify --repair")
    command(f"backup {tmp_path}/copy")


@pytest.mark.parametrize(
    "meddle", [lambda c: c.load_table("shop.large").append(ORDERS), lambda c: c.drop_table("shop.large")]
)
def test_another_tools_write_is_noticed_left_alone_and_repaired(shop, home, command, meddle):
    meddle(SqlCatalog("branchflow", uri=f"sqlite:///{home}/state.db"))
    shop.main.set_variable("least", 0)
    with pytest.raises(Refused, match="verify --repair"):
        shop.main.run()
    theirs = set((home / "warehouse").rglob("0*.parquet"))

    assert "by another tool" in command("verify", 1)
    command("gc --keep-days 0")
    assert {path for path in theirs if "-" in path.name} <= data_files(home)
    assert "by another tool" in command("verify", 1, home=shutil.copytree(home, home.with_name("copy")))
    assert "Repaired shop.large" in command("verify --repair")
    shop.main.run()
    assert len(catalog(home).load_table("shop.large").scan().to_arrow()) == 3


def test_a_purged_table_is_noticed_and_can_be_written_again(shop, home, command):
    SqlCatalog("branchflow", uri=f"sqlite:///{home}/state.db").purge_table("shop.large")

    with pytest.raises(BranchflowError, match="branchflow verify"):
        shop.main.read("large")
    assert "--force" in command("verify --repair", 1)
    shop.main.run("large", force=True)
    command("gc --keep-days 0")
    command("verify")


def test_a_backup_of_a_live_project_is_whole_and_stands_alone(shop, branch, home, tmp_path, command):
    shop.main.set_secret("token", "s3cr3t")
    branch.transform("large", "from orders")
    merge(branch)
    done = threading.Event()

    def keep_working():
        while not done.is_set():
            shop.main.import_frame(
                "orders", pa.table({"id": [1], "amount": [len(shop.main.history("orders"))]})
            )
            shop.main.run()

    working = threading.Thread(target=keep_working)
    working.start()
    try:
        command(f"backup {tmp_path}/copy")
    finally:
        done.set()
        working.join()
    assert "new or empty folder" in command(f"backup {tmp_path}/copy", 1)
    snapshots = [each.snapshot_id for each in catalog(home).load_table("shop.total").snapshots()]
    shutil.rmtree(home)

    command("verify", home=tmp_path / "copy")
    table = catalog(tmp_path / "copy").load_table("shop.total")
    assert [each.snapshot_id for each in table.snapshots()] == snapshots[: len(table.snapshots())]
    assert table.scan(snapshot_id=snapshots[0]).to_arrow().to_pylist() == [{"amount": 50}]
    assert not (tmp_path / "copy" / "secrets").exists()
    assert connect(tmp_path / "copy", "ann").dataflow("shop").main.run().status == "succeeded"


def test_a_moved_project_keeps_its_appends_and_goes_on(project, draft, home, tmp_path, command):
    draft.import_frame("events", pa.table({"id": [0]}), mode="append")
    project.dataflow("shop").deploy()
    for number in range(1, 20):
        draft.import_frame("events", pa.table({"id": [number]}))
    moved = home.rename(tmp_path / "moved")

    connect(moved, "ann").dataflow("shop").main.import_frame("events", pa.table({"id": [20]}))
    command("gc", home=moved)

    table = catalog(moved).load_table("shop.events")
    appends = [each.snapshot_id for each in table.snapshots() if each.summary.operation.value == "append"]
    assert [len(table.scan(snapshot_id=each).to_arrow()) for each in appends] == list(range(1, 22))
    command("verify", home=moved)
    assert not home.exists()


def test_files_that_branchflow_did_not_make_are_never_adopted_or_deleted(shop, home, tmp_path, command):
    theirs = [
        home / name for name in ("scratch/notes/a.txt", "warehouse/shop/mine/a.parquet", "secrets/key.pem")
    ]
    for path in theirs:
        path.parent.mkdir(parents=True)
        path.write_text("mine")
    command("gc --keep-days 0")
    assert [path.read_text() for path in theirs] == ["mine"] * 3

    lost = shutil.copytree(home, tmp_path / "lost", ignore=shutil.ignore_patterns("state.db*"))
    (lost / "state.db").touch()

    assert "restore `state.db` from a backup" in command("gc", 1, home=lost)
    assert len(data_files(lost)) == len(data_files(home))


def test_a_project_beside_other_files_hides_only_itself_from_git(tmp_path):
    (tmp_path / "analysis.ipynb").touch()

    connect(tmp_path)

    assert {"*", "/state.db*"} & set((tmp_path / ".gitignore").read_text().split()) == {"/state.db*"}


def test_a_copy_opens_with_damaged_metadata_and_is_refused_if_it_shares_the_warehouse(
    shop, home, tmp_path, command
):
    command(f"backup {tmp_path}/first")
    for path in (home / "warehouse").rglob("*.metadata.json"):
        path.write_text("")
    command(f"backup {tmp_path}/second")
    command("verify", home=tmp_path / "second")

    (tmp_path / "first" / "warehouse").rename(tmp_path / "disk")
    (tmp_path / "first" / "warehouse").symlink_to(tmp_path / "disk")
    linked = shutil.copytree(tmp_path / "first", tmp_path / "linked", symlinks=True)

    assert "is a link" in command("gc", 1, home=linked)
    command("verify", home=tmp_path / "first")
