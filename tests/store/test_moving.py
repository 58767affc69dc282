"""`init`, `move-warehouse`, and the claim that keeps two projects apart."""

import errno
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import closing

import pytest

from branchflow_jupyter import Invalid, Refused, RunFailed, Unavailable, connect
from branchflow_jupyter.cli import main as command
from branchflow_jupyter.model.claims import CLAIM
from branchflow_jupyter.model.errors import refusal_of
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.moving import move_warehouse
from branchflow_jupyter.service.maintenance.verify import repair, verify

from ..support import ORDERS, catalog, column, files_of, warehouse_of
from .servers import BUCKET, move, new_uri


def fill(home):
    """Production with two snapshots, and a branch. Nothing has the project open afterwards."""
    project = connect(home, "ann")
    shop = project.create_dataflow("shop")
    shop.main.import_frame("orders", ORDERS)
    shop.deploy()
    shop.main.import_frame("orders", ORDERS.slice(1))
    shop.create_branch("fix").import_frame("orders", ORDERS.slice(2))
    project.transport._service.close()


def assert_whole(home, place):
    table = catalog(home).load_table("shop.orders")
    assert [table.scan(snapshot_id=each.snapshot_id).to_arrow().num_rows for each in table.snapshots()] == [
        3,
        2,
    ]
    assert table.location().removeprefix("file://").startswith(f"{place}/")
    project = connect(home, "ann")
    assert column(project.dataflow("shop").branch("fix"), "orders", "id") == [3]
    assert verify(project.transport._service.project).faults == ()
    project.transport._service.close()


def test_a_project_moves_every_way_and_leaves_nothing_behind(home, store, tmp_path, capsys):
    first, second, share = new_uri(), new_uri(), tmp_path / "a share" / "lake"
    assert command(["init", "--home", str(home), "--warehouse", f"{first}/"]) == 0
    fill(home)

    for typed, place in ((second, second), (share, share), (first, first), ("local", home / "warehouse")):
        assert command(["move-warehouse", "--home", str(home), str(typed)]) == 0
        assert f"The warehouse is in {place}." in capsys.readouterr().out
        assert_whole(home, place)

    assert (store.keys(first), store.keys(second), list(share.iterdir())) == ({}, {}, [])
    assert not (home / "warehouse-cache").exists()
    assert command(["init", "--home", str(home), "--warehouse", first]) == 1
    assert "move-warehouse" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("inward", "kind", "suffix"),
    [(True, "PUT", ".parquet"), (True, "PUT", ".metadata.json"), (False, "DELETE", "")],
    ids=["copying", "rewriting", "deleting"],
)
def test_a_move_that_is_killed_leaves_the_project_whole_and_can_be_repeated(
    home, store, relay, inward, kind, suffix
):
    uri, local = new_uri(), home / "warehouse"
    move(home, "local" if inward else uri)
    fill(home)
    spared = len(files_of(home, "*.metadata.json")) if suffix.endswith("json") else 1 if inward else 0
    seen, line = [], [sys.executable, "-m", "branchflow_jupyter.cli", "move-warehouse", "--home", home]

    def kill(asked, path):
        if asked == kind and path.endswith(suffix) and (seen.append(path) or len(seen) > spared):
            moving.kill()
            return "drop"
        return None

    relay.fault = kill
    moving = subprocess.Popen([*line, uri if inward else "local"])
    assert moving.wait() == -9
    relay.fault = lambda kind, path: None
    Project(home).close()
    assert_whole(home, uri if suffix.endswith("json") else local)

    move(home, uri if inward else "local")

    assert_whole(home, uri if inward else local)
    assert not (list(local.iterdir()) if inward else store.keys(uri))


def test_cleaning_takes_the_copies_of_a_move_that_was_given_up(home, store, relay):
    fill(home)
    relay.fault = lambda kind, path: 403 if path.endswith(".avro") else None
    with pytest.raises(Unavailable, match="A request to the warehouse"):
        move(home, uri := new_uri())
    assert store.keys(uri)

    with closing(Project(home)) as opened:
        clean(opened, "ann")

    assert store.keys(uri) == {}
    assert_whole(home, home / "warehouse")


def test_a_move_has_the_project_to_itself(home, relay):
    fill(home)
    with closing(Service(home)), pytest.raises(Refused, match="open elsewhere"):
        move(home, new_uri())
    refusals, lock = [], threading.Lock()

    def open_it(kind, path):
        if path.endswith(".parquet") and lock.acquire(blocking=False):
            refusals.append(refusal_of(lambda: Project(home)))

    relay.fault = open_it
    move(home, new_uri())

    assert "is being moved" in refusals[0]


def test_a_damaged_project_is_not_moved(home, tmp_path):
    fill(home)
    path = next((home / "warehouse").rglob("*.parquet"))
    path.write_bytes(path.read_bytes()[::-1])

    with pytest.raises(Refused, match=r"not moved: .* is not as it was written"):
        move(home, tmp_path / "share")

    assert path.exists()


@pytest.mark.parametrize("twin", ["link", "copy"])
def test_a_warehouse_is_not_moved_onto_itself_or_onto_a_copy(home, tmp_path, twin):
    move(home, share := tmp_path / "share")
    fill(home)
    other = shutil.copytree(share, tmp_path / "other")
    if twin == "link":
        shutil.rmtree(share)
        share.symlink_to(other)

    with pytest.raises(Refused, match="under another name, or a copy"):
        move(home, other)

    assert_whole(home, share)


@pytest.mark.parametrize("files_read", [0, 3], ids=["rows", "metadata"])
def test_a_share_that_goes_during_a_repair_is_not_taken_for_damage(home, tmp_path, monkeypatch, files_read):
    move(home, share := tmp_path / "share")
    fill(home)
    with closing(Project(home)) as opened:
        before, fault, seen = verify(opened), opened.warehouse.fault, []

        def unmount_when_due():
            if len(seen) == files_read:
                share.rename(tmp_path / "unmounted")
                share.mkdir()

        def then_unmount(file):
            seen.append(found := fault(file))
            unmount_when_due()
            return found

        def unmount_first(file):
            unmount_when_due()
            return then_unmount(file)

        with monkeypatch.context() as patch:
            patch.setattr(opened.warehouse, "fault", then_unmount if files_read else unmount_first)
            with pytest.raises(Unavailable, match="Check that it is mounted"):
                repair(opened, "ann")

        share.rmdir()
        (tmp_path / "unmounted").rename(share)
        assert verify(opened) == before


@pytest.fixture(params=["store", "folder"])
def place(request, store, tmp_path):
    return new_uri() if request.param == "store" else str(tmp_path / "share" / "lake")


def test_two_projects_cannot_claim_one_place(home, tmp_path, place):
    move(home, place)

    for taken, cause in (
        (place, f"belongs to another project, in '{home}'"),
        (f"{place}/inside", f"is in the warehouse {place}"),
        (place.rpartition("/")[0], "is not empty"),
        (home / "warehouse", "is in the warehouse"),
    ):
        with pytest.raises(Refused, match=cause):
            move(tmp_path / "other", taken)


def test_a_copy_of_the_project_changes_nothing_there_until_it_takes_the_claim(home, tmp_path, place):
    move(home, place)
    fill(home)
    copy = shutil.copytree(home, tmp_path / "copy")

    def assert_locked_out(folder):
        before, main = files_of(folder), connect(folder, "ann").dataflow("shop").main
        with pytest.raises((Refused, RunFailed), match="claim-warehouse"):
            main.import_frame("orders", ORDERS)
        with pytest.raises(Refused, match="claim-warehouse"):
            clean(Project(folder), "ann")
        assert (column(main, "orders", "id"), files_of(folder)) == ([2, 3], before)

    assert_locked_out(copy)
    for words, code in (
        (["verify"], 0),
        (["backup", str(tmp_path / "saved")], 0),
        (["verify", "--repair"], 1),
    ):
        assert command([*words, "--home", str(copy)]) == code
    assert command(["claim-warehouse", "--home", str(copy)]) == 0

    connect(copy, "ann").dataflow("shop").main.import_frame("orders", ORDERS)
    assert_locked_out(home)


def test_nothing_is_written_where_a_share_is_not_mounted(home, tmp_path):
    move(home, share := tmp_path / "share")
    fill(home)
    (main := connect(home, "ann").dataflow("shop").main).import_frame("orders", ORDERS)
    share.rename(tmp_path / "unmounted")
    share.mkdir()

    with pytest.raises((Unavailable, RunFailed), match="Check that it is mounted"):
        main.import_frame("orders", ORDERS.slice(2))

    assert command(["claim-warehouse", "--home", str(home)]) == 1
    assert list(share.iterdir()) == []


def test_a_read_from_a_share_that_is_not_mounted_says_so(home, tmp_path):
    move(home, share := tmp_path / "share")
    fill(home)
    fix = connect(home, "ann").dataflow("shop").branch("fix")
    fix.transform("doubled", "select id * 2 as id from orders")
    share.rename(tmp_path / "unmounted")

    for read in (
        lambda: fix.read("orders"),
        lambda: fix.query("select sum(id) from orders"),
        lambda: fix.diff("orders"),
        lambda: fix.run("doubled"),
    ):
        with pytest.raises((Unavailable, RunFailed), match="Check that it is mounted"):
            read()


def test_a_claim_that_was_lost_can_be_made_again(home, place):
    move(home, place)
    fill(home)
    with warehouse_of(home) as warehouse:
        warehouse.remove_files([CLAIM])

    assert command(["claim-warehouse", "--home", str(home)]) == 0

    assert_whole(home, place)


def test_a_project_with_no_files_can_claim_a_place_that_was_deleted(home, tmp_path):
    move(home, mistyped := tmp_path / "lkae")
    shutil.rmtree(mistyped)

    assert command(["claim-warehouse", "--home", str(home)]) == 0

    assert move(home, tmp_path / "lake").location == f"file://{tmp_path}/lake"


def test_a_project_that_was_restored_in_the_midst_of_a_move_can_take_the_claim(home, tmp_path):
    fill(home)
    with closing(Project(home)) as opened, pytest.MonkeyPatch.context() as patch:
        patch.setattr(opened, "open_warehouse", sys.exit)
        with pytest.raises(SystemExit):
            move_warehouse(opened, str(share := tmp_path / "share"), "ann")
    restored = shutil.copytree(home, tmp_path / "restored")

    assert command(["claim-warehouse", "--home", str(restored)]) == 0

    assert_whole(restored, share)


def test_a_share_that_takes_no_new_file_can_be_backed_up_and_left(home, tmp_path, monkeypatch):
    move(home, tmp_path / "share")
    fill(home)
    temporary = tempfile.TemporaryFile

    def full(*args, **options):
        if options.get("dir") == tmp_path / "share":
            raise OSError(errno.EDQUOT, "Disk quota exceeded")
        return temporary(*args, **options)

    monkeypatch.setattr(tempfile, "TemporaryFile", full)

    assert command(["backup", "--home", str(home), str(tmp_path / "saved")]) == 0
    move(home, "local")

    assert_whole(tmp_path / "saved", tmp_path / "saved" / "warehouse")
    assert_whole(home, home / "warehouse")


def test_a_folder_that_cannot_be_made_is_named(home, tmp_path):
    (file := tmp_path / "file").touch()

    with pytest.raises(Unavailable, match=f"cannot be made in {file}/lake: Not a directory"):
        move(home, file / "lake")


@pytest.mark.parametrize(
    ("typed", "error", "cause"),
    [
        ("gs://lake/a", Invalid, "cannot be at"),
        ("s3:/lake/a", Invalid, "cannot be at"),
        ("s3//lake/a", Invalid, "cannot be at"),
        ("gs:/lake/a", Invalid, "cannot be at"),
        ("s3://key:secret@lake/a", Invalid, "^That is not the name of a bucket"),
        (f"s3://{BUCKET}/a b", Invalid, "cannot be a warehouse's prefix"),
        (f"s3://{BUCKET}/a/../b", Invalid, "cannot be a warehouse's prefix"),
        ("s3://no-such-bucket/a", Unavailable, "NoSuchBucket"),
        (" ", Invalid, "is empty"),
    ],
)
def test_a_place_that_cannot_be_used_is_refused(home, store, typed, error, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(error, match=cause):
        move(home, typed)
