"""A project in format 0001 knew its batches by runs' numbers. Each still lands exactly once."""

import json
import shutil
from datetime import timedelta
from pathlib import Path

import pytest

from branchflow_jupyter import connect
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify

from ..support import batch, catalog, ids, merge, notes, take
from .saved.make_batches import instant, shown
from .saved.make_many import MANY, many


@pytest.fixture
def project(home):
    shutil.unpack_archive(Path(__file__).with_name("saved") / "0001-batches.zip", home)
    return connect(home, "ann")


@pytest.fixture
def shop(project):
    return project.dataflow("shop")


def test_it_shows_the_same_rows_history_and_states_also_after_cleaning(project, home):
    then = json.loads((home / "shown.json").read_text())
    assert shown(project) == then
    clean(Project(home), "ann", retention=timedelta(days=36_500))
    assert (shown(project), verify(Project(home)).faults) == (then, ())


def test_each_untaken_batch_is_taken_once(project, shop, home):
    main, draft, cloned = shop.main, project.dataflow("draft").main, shop.branch("cloned")
    for _ in range(2):
        for branch in (main, draft, cloned):
            branch.run()
        main.run("fetched")
        assert ids(main, "a") == ids(main, "b") == [10, 11, 11, 12, 13, 14]
        assert (ids(main), ids(main, "all_fetched"), ids(main, "copies")) == ([1, 2, 3], [100], [0])
        assert (ids(draft), ids(cloned)) == ([1, 1, 2], [1, 2, 50])
    assert len(catalog(home).load_table("shop.b").scan().to_arrow()) == 6


def test_readers_of_the_library_go_on_where_they_were(project, shop):
    archive = project.dataflow("archive")
    take(shop.main, "daily", 4)
    archive.main.run()
    assert [ids(archive.main, f"of_{name}") for name in ("daily", "clean", "named")] == [[1, 2, 3, 4]] * 3
    assert ids(archive.main, "of_a") == [10, 11, 11, 12, 13, 14]


def test_earlier_imports_are_still_recognised(shop):
    main = shop.main
    for name, number in (("events", 10), ("events", 12), ("daily", 1), ("daily", 2)):
        assert "imported before" in notes(main.import_frame(name, batch(number)))
    assert "imported before" in notes(main.import_frame("instants", instant(100)))
    main.run()
    assert (ids(main), ids(main, "b")) == ([1, 2, 3], [10, 11, 11, 12, 13, 14])


def test_its_batches_keep_their_identity_through_later_changes(shop):
    main = shop.main
    main.run()
    main.restore_dataset("a", 1)
    main.run()
    branch = shop.create_branch("fix")
    branch.transform("copy", "from events", mode="append")
    branch.transform("b", "from copy")
    branch.transform("copies", "from names", feed="names")
    merge(branch)
    take(main, "events", 15)
    assert (ids(main, "b"), ids(main, "copies")) == ([10, 11, 11, 12, 13, 14, 15], [0])


def test_its_open_requests_are_approved_as_they_were_seen(project, shop):
    for name in ("adding", "clashing"):
        assert project.as_user("bob").approve(shop.branch(name).request().id).status == "approved"
    take(shop.main, "extra", 8, 9)
    assert (ids(shop.main, "extra_log"), ids(shop.main, "total")) == ([7, 8, 9], [3])


def test_a_step_that_was_wrongly_taken_for_pure_is_impure(shop):
    assert not shop.main.transformation("clock").pure


def test_typing_productions_text_again_is_no_change(shop):
    branch = shop.create_branch("fix")
    for sql in ("select id + 1 as id from daily", "select id from daily"):
        branch.transform("clean", sql)
    assert (branch.status().changes, branch.dataset("clean").info.origin.inherited) == ((), True)


def test_many_rows_that_were_hashed_with_md5_are_still_recognised(home):
    shutil.unpack_archive(Path(__file__).with_name("saved") / "0001-many.zip", home)
    main = connect(home, "ann").dataflow("shop").main

    for name, value in (("events", 1), ("daily", 1), ("daily", 2)):
        assert "imported before" in notes(main.import_frame(name, many(value)))
    main.import_frame("daily", many(3))
    main.run("fetched", "log", "all_fetched")

    assert [main.rows(name).row_count // MANY for name in ("events", "log", "all_fetched")] == [1, 3, 1]


@pytest.mark.parametrize(
    ("dataflows", "again", "own", "readers"),
    [
        (("shop", "archive"), 1, [1, 1, 2, 3, 4], [1, 2, 4]),
        (("shop", "archive"), 3, [1, 1, 2, 3, 4], [1, 2, 3, 4]),
        (("lost", "of_lost"), 3, [1, 2, 3, 4], [1, 2, 3, 4]),
        (("back", "of_back"), 1, [1, 1, 4], [1, 4]),  # Its second import was waiting as a batch of its own.
    ],
)
def test_an_earlier_import_that_comes_again_reaches_the_steps_that_lack_it(
    home, dataflows, again, own, readers
):
    shutil.unpack_archive(Path(__file__).with_name("saved") / "0001-twice.zip", home)
    main, reader = (connect(home, "ann").dataflow(name).main for name in dataflows)

    for number in (4, again):
        take(main, "daily", number)
        reader.run()

    assert (ids(main), ids(reader)) == (own, readers)


def test_a_reader_that_lags_takes_every_write_of_its_feed(home):
    """Those were made from two origins, and two of them from the same rows."""
    shutil.unpack_archive(Path(__file__).with_name("saved") / "0001-twice.zip", home)
    joined, near, behind = (connect(home, "ann").dataflow(name).main for name in ("joined", "near", "behind"))

    take(joined, "daily", 4)
    near.run()
    behind.run()

    assert ids(near) == ids(behind) == [1, 1, 3, 4]
