"""The copies that a move leaves in its other place when it is cut short."""

import errno
import os
import shutil
from contextlib import closing

import pyarrow as pa
import pytest

from branchflow_jupyter import RunFailed, Unavailable, connect
from branchflow_jupyter.cli import main as command
from branchflow_jupyter.model.claims import CLAIM
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify

from ..support import merge
from .servers import move, new_uri
from .test_moving import assert_whole, fill


def move_but_for_the_deleting(home, place):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("branchflow_jupyter.service.maintenance.moving.clear_leftovers", lambda project: None)
        move(home, place)


@pytest.fixture
def moved(home, tmp_path):
    """The old folder and the new one."""
    move(home, old := tmp_path / "old")
    fill(home)
    move_but_for_the_deleting(home, new := tmp_path / "new")
    return old, new


def test_a_file_that_only_the_old_place_has_is_not_deleted_with_it(home, moved):
    old, new = moved
    next(new.rglob("*.parquet")).unlink()

    assert command(["gc", "--home", str(home)]) == 0

    assert_whole(home, new)
    assert list(old.iterdir()) == []


def test_a_link_from_the_old_place_to_the_new_is_not_emptied(home, moved):
    old, new = moved
    shutil.rmtree(old)
    old.symlink_to(new)

    assert command(["gc", "--home", str(home)]) == 0

    assert_whole(home, new)


@pytest.mark.parametrize("comes_back", [True, False])
def test_an_erasure_is_unfinished_while_the_copies_are_out_of_reach(
    home, moved, tmp_path, capsys, comes_back
):
    old, _ = moved
    away = old.rename(tmp_path / "unmounted")
    branch = connect(home, "ann").dataflow("shop").create_branch("erase")
    branch.rebuild("orders", "from orders where id > 2", erase=True)

    with pytest.raises(RunFailed, match=f"The rebuild is published, but .* left copies .* in {old}"):
        merge(branch)
    assert [command([verb, "--home", str(home)]) for verb in ("gc", "verify")] == [1, 1]
    assert "gc --forget-copies" in capsys.readouterr().err

    if comes_back:
        away.rename(old)
    assert command(["gc", "--home", str(home), *["--forget-copies"] * (not comes_back)]) == 0

    assert (command(["verify", "--home", str(home)]), list(old.rglob("*"))) == (0, [])


def test_a_move_is_not_resumed_into_the_mount_point_of_its_share(home, tmp_path):
    fill(home)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("branchflow_jupyter.warehouse.folders.Folder.copy_file", interrupt)
        with pytest.raises(KeyboardInterrupt):
            move(home, share := tmp_path / "share")
    away = share.rename(tmp_path / "unmounted")
    share.mkdir()

    with pytest.raises(Unavailable, match=r"(?s)Check that it is mounted.*gc --forget-copies"):
        move(home, share)

    share.rmdir()
    away.rename(share)
    move(home, share)
    assert_whole(home, share)


def test_copies_that_cannot_be_deleted_are_not_forgotten(home, moved, capsys):
    old, _ = moved
    unlink = os.unlink

    def read_only(path, **where):
        if str(path).endswith(".parquet"):
            raise OSError(errno.EROFS, "Read-only file system")
        unlink(path, **where)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "unlink", read_only)
        assert command(["gc", "--home", str(home)]) == 1
    assert f"left copies of the project's files in {old}" in capsys.readouterr().err

    assert (command(["gc", "--home", str(home)]), list(old.iterdir())) == (0, [])


def test_a_place_that_took_no_file_is_not_waited_for(home, relay, tmp_path):
    fill(home)
    relay.fault = lambda kind, path: 403 if kind == "PUT" else None
    with pytest.raises(Unavailable, match="AccessDenied"):
        move(home, new_uri())
    relay.fault = lambda kind, path: 403

    move(home, tmp_path / "share")

    assert_whole(home, tmp_path / "share")


def test_a_place_that_kept_only_the_claim_can_be_used_again(home, store, relay):
    move(home, uri := new_uri())
    fill(home)
    relay.fault = lambda kind, path: 403 if kind == "DELETE" and len(store.keys(uri)) == 1 else None
    move(home, "local")
    assert list(store.keys(uri)) == [CLAIM]

    move(home, uri)

    assert_whole(home, uri)


def test_deleting_the_copies_spares_the_files_that_wait_for_an_upload(home, relay):
    move(home, new_uri())
    fill(home)
    move_but_for_the_deleting(home, new_uri())
    main, cleaned = connect(home, "ann").dataflow("shop").main, []

    def clean_meanwhile(kind, path):
        if kind == "PUT" and path.endswith(".parquet") and not cleaned:
            with closing(Project(home)) as opened:
                cleaned.append(clean(opened, "ann"))

    relay.fault = clean_meanwhile
    main.import_frame("orders", pa.table({"id": [7]}))

    assert (len(cleaned), verify(Project(home)).faults) == (1, ())


def test_no_version_stays_in_a_bucket_that_was_left(home, store, monkeypatch):
    store.s3.create_bucket(Bucket="left")
    store.s3.put_bucket_versioning(Bucket="left", VersioningConfiguration={"Status": "Enabled"})
    move(home, "s3://left")
    fill(home)
    for body in (b"draft", b"final"):
        store.s3.put_object(Bucket="left", Key="notes/plan.txt", Body=body)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("branchflow_jupyter.warehouse.buckets.Bucket.forget_traces", interrupt)
        with pytest.raises(KeyboardInterrupt):
            move(home, "local")
    # Unlike SeaweedFS, a store need not list a folder whose files are all deleted.
    monkeypatch.setattr("branchflow_jupyter.warehouse.buckets.Bucket.top_level", lambda bucket: [])

    move(home, "local")

    keys = [each["Key"] for each in store.s3.list_object_versions(Bucket="left")["Versions"]]
    assert [key for key in keys if "/" in key] == ["notes/plan.txt"] * 2


def interrupt(*_):
    raise KeyboardInterrupt
