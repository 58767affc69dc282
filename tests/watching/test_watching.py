"""A source that watches a folder."""

import json
import os
import random
import shutil
import subprocess
import sys
from collections import Counter
from datetime import timedelta
from functools import partial

import pytest

from branchflow_jupyter import NotFound, Refused, RunFailed, connect
from branchflow_jupyter.api import BranchRef
from branchflow_jupyter.api.watches import WatchFolder
from branchflow_jupyter.cli import main as command
from branchflow_jupyter.client import local
from branchflow_jupyter.engines.sandbox import Sandbox
from branchflow_jupyter.model.watching import Watch
from branchflow_jupyter.service import Service
from branchflow_jupyter.service.core import watched
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import verify
from branchflow_jupyter.widgets.drawing import draw
from branchflow_jupyter.widgets.formatters import as_text

from ..support import as_user, column, ids, merge, notes, read, states


def sales(branch):
    """In the order in which they came."""
    return read(branch, "sales")["id"].to_pylist()


def files(branch):
    return {each.name: each.state for each in branch.files("sales").files}


def warned(run):
    return " ".join(each.message for each in run.warnings)


@pytest.fixture
def flow(project, main, drop):
    """In production, with day 1: sales, which watches the folder, feeds log."""
    drop.days(1)
    main.watch("sales", "drop/*.csv")
    main.transform("log", "from sales", mode="append")
    project.dataflow("shop").deploy()
    return project.dataflow("shop")


def test_each_run_takes_the_new_files_once_and_in_order(flow, main, drop, home):
    drop.days(10, 9)
    drop.put("~$day3.csv", "id,shop\n3,a\n")
    assert states(main) == {"sales": "stale", "log": "stale"}
    assert [(each.name, each.action) for each in main.plan().steps] == [
        ("sales", "import"),
        ("log", "execute"),
    ]
    assert command(["status", "--home", str(home)]) == 1

    assert main.run().outcomes == {"sales": "computed", "log": "computed"}

    assert "everything is up to date" in as_text(main.run())
    assert command(["status", "--home", str(home)]) == 0
    drop.days(2)
    main.run("log")
    assert (sales(main), ids(main)) == ([1, 9, 10, 2], [1, 2, 9, 10])


def test_the_files_that_wait_decide_a_new_sources_types_and_its_options_hold(main, drop):
    drop.put("1.csv", "id|day|price|code\n1|01/02/2024|3|7\n")
    drop.put("2.csv", "id|day|price|code\n2|13/02/2024|3.5|?\n")
    main.watch("sales", "drop", filename_column="file", nulls=["?"], types={"code": "text"})

    main.run()

    table = read(main, "sales")
    assert table.select(["price", "code", "file"]).to_pydict() == {
        "price": [3.0, 3.5],
        "code": ["7", None],
        "file": ["1.csv", "2.csv"],
    }
    assert [each.month for each in table["day"].to_pylist()] == [2, 2]


def test_files_that_were_imported_or_are_only_moved_or_touched_are_not_taken_again(main, drop):
    drop.days(1, 2)
    main.import_file("sales", ["drop/day2.csv", "drop/day1.csv"], mode="append")
    drop.days(3)
    main.import_file("sales", "drop/day3.csv")
    drop.days(4)
    main.watch("sales", "drop/*.csv", filename_column="file")
    main.run()

    (drop.folder / "day1.csv").rename(drop.folder / "first.csv")
    (drop.folder / "day2.csv").unlink()
    drop.days(3)
    assert "'first.csv' is not taken again" in notes(main.run())
    shutil.copytree(drop.folder, "moved")
    main.watch("sales", "moved/*.csv", filename_column="file")

    assert (main.run().info.steps, sales(main)) == ((), [1, 2, 3, 4])


def test_a_changed_file_is_reported_on_every_run_until_it_is_dealt_with(flow, main, drop):
    before = (drop.folder / "day1.csv").stat()
    os.utime(drop.put("day1.csv", "id,shop\n7,a\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    drop.days(2)

    for _ in range(2):
        assert "'day1.csv' of 'sales' is not taken: it has changed" in warned(main.run())
    assert (sales(main), states(main)["sales"]) == ([1, 2], "waiting")
    with pytest.raises(Refused, match="Only ann"):
        as_user(main, "bob").skip_file("sales", "day1.csv")
    main.skip_file("sales", "day1.csv")
    assert (main.run().info.steps, states(main)["sales"]) == ((), "up to date")
    drop.put("day1.csv", "id,shop\n88,a\n")
    assert files(main)["day1.csv"] == "changed"
    for _ in range(2):
        main.take_file("sales", "day1.csv")
    assert sales(main) == [1, 2, 88]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (b"PK\x03\x04 cut short", "cut short or damaged"),
        ("id,shop\nx,a\n", "cannot hold 'x'"),
        ("key,shop\n3,a\n", "other columns"),
        ("id,shop\n-3,a\n", "check 'positive' failed"),
    ],
)
def test_a_bad_file_fails_each_run_by_name_and_holds_up_the_later_ones(main, drop, text, cause):
    drop.days(1)
    main.watch("sales", "drop/*.csv")
    main.check("positive", "from sales where id < 0", on="sales")
    main.run()
    drop.days(2, 4)
    drop.put("day3.csv", text)

    for _ in range(2):
        with pytest.raises(RunFailed, match=f"'day3.csv' was not taken.*{cause}"):
            main.run()
    assert (sales(main), main.graph().info.nodes[0].failed is not None) == ([1, 2], True)
    drop.days(3)
    main.run()

    assert sales(main) == [1, 2, 3, 4]


def test_a_first_file_can_be_skipped_or_have_no_rows(main, drop):
    drop.put("day1.csv", b"PK\x03\x04")
    drop.put("day2.csv", "id,shop\n")
    main.watch("sales", "drop/*.csv")
    with pytest.raises(NotFound, match=r"Did you mean 'day1\.csv'"):
        main.skip_file("sales", "day1.cs")
    main.skip_file("sales", "*1.csv")

    assert "'day2.csv' of 'sales' has no rows" in warned(main.run())
    assert states(main) == {"sales": "not run"}
    drop.days(3)
    main.run()
    assert files(main) == {"day1.csv": "skipped", "day2.csv": "empty", "day3.csv": "taken"}
    drop.days(1, 2)
    main.run()
    assert sales(main) == [3, 1, 2]


def test_a_file_that_is_being_written_waits_with_those_after_it(flow, main, drop, monkeypatch):
    drop.put("day0.csv", "")
    drop.days(2, 3, 4)
    with (drop.folder / "day3.csv").open("a"):
        said = notes(main.run())
    assert "'day3.csv' is still being written" in said
    assert "'day0.csv' waits" in said
    assert sales(main) == [1, 2]

    def grow(_seconds):
        drop.put("day3.csv", "id,shop\n3,a\n33,a\n")

    with monkeypatch.context() as patch:
        patch.setattr(watched, "_age", lambda _stamp: 0)
        patch.setattr(watched, "sleep", grow)
        assert "'day3.csv' is still being written" in notes(main.run())
    main.run()
    assert sales(main) == [1, 2, 3, 33, 4]


def test_a_file_waits_for_the_settle_time(main, drop):
    drop.put("day1.csv", "id\n1\n", age=7200)
    drop.put("day2.csv", "id\n2\n")
    main.watch("sales", "drop", settle=3600)

    main.run()

    assert files(main) == {"day1.csv": "taken", "day2.csv": "being written"}


def test_a_file_with_the_rows_of_another_is_held_until_its_owner_decides(flow, main, drop, home):
    for name in ("day1 (1).csv", "day2.csv"):
        drop.put(name, "id,shop\n1,a\n", age=30)

    for _ in range(2):
        assert "'day2.csv' of 'sales' is not taken: it has exactly the rows of 'day1.csv'" in warned(
            main.run()
        )
    assert (sales(main), files(main)["day2.csv"], command(["status", "--home", str(home)])) == (
        [1],
        "repeat",
        1,
    )
    main.skip_file("sales", "day1 (1).csv")
    main.take_file("sales", "day2.csv")
    assert (main.run().warnings, ids(main), states(main)["sales"]) == ((), [1, 1], "up to date")


def test_an_upload_that_stalls_in_a_line_gives_no_rows(flow, main, drop):
    text = "id,shop\n" + "".join(f"{number},abc\n" for number in range(2, 1000))
    drop.put("day2.csv", text[:-2])

    assert "It may have stalled" in notes(main.run())
    assert (sales(main), files(main)["day2.csv"]) == ([1], "being written")
    drop.put("day2.csv", text)
    drop.put("day3.csv", text.replace("abc", "def").strip(), age=3600)
    drop.put("day4.csv", text.replace("abc", "ghi").strip())
    main.run()
    main.take_file("sales", "day4.csv")
    assert Counter(column(main, "sales", "shop")) == {"a": 1, "abc": 998, "def": 998, "ghi": 998}


def test_a_file_that_has_grown_gives_only_its_new_rows(flow, main, drop):
    for text in ("id,shop\n1,a\n1,a", "id,shop\n1,a\n1,a\n2,a\n"):
        path = drop.put("day1.csv", text)
        assert "add only the rows that it has gained" in notes(main.run())
        with path.open("a"):
            assert "still being written" in notes(main.take_file("sales", "day1.csv"))
        main.take_file("sales", "day1.csv")

    assert (main.run().warnings, sales(main), ids(main)) == ((), [1, 1, 2], [1, 1, 2])


def test_the_rows_of_a_changed_file_are_replaced_by_a_rebuild_and_taking_it(flow, main, drop):
    drop.put("day2.csv", "shop,id\na,2")
    drop.days(3)
    main.run()
    drop.put("day2.csv", "shop,id\na,22\na,23\n")
    assert "`%%dataset rebuild sales`" in notes(main.run())

    branch = flow.create_branch("fix")
    branch.rebuild("sales", "from sales where id <> 2")
    branch.rebuild("sales+")
    merge(branch)
    main.take_file("sales", "day2.csv")
    main.run()

    assert [ids(main, "sales"), ids(main)] == [[1, 3, 22, 23]] * 2


def test_files_stay_when_a_step_fails_and_the_error_says_so(main, project, drop):
    drop.days(1)
    main.watch("sales", "drop")
    main.transform("picky", "select if(id = 1, id, error('no')) as id from sales")
    project.dataflow("shop").deploy()
    drop.days(2)

    with pytest.raises(RunFailed, match="Nothing was published but the rows of the watched files"):
        main.run()

    assert (sales(main), ids(main, "picky")) == ([1, 2], [1])


@pytest.mark.parametrize(
    ("options", "shops"),
    [
        ({"mode": "replace"}, ["a"]),
        ({"mode": "upsert", "key": "id"}, ["a"]),
        ({"mode": "history", "key": "id"}, ["a", "a", "b"]),
    ],
)
def test_where_files_replace_rows_a_state_can_come_back_and_a_late_file_is_held(main, drop, options, shops):
    main.watch("sales", "drop/*.csv", **options)
    main.transform("log", "select id, shop from sales", mode="append")
    for number, shop in ((2, "a"), (3, "b"), (4, "a")):
        drop.put(f"day{number}.csv", f"id,shop\n1,{shop}\n")
    main.run()
    drop.put("day1.csv", "id,shop\n1,old\n")

    assert "'day1.csv' of 'sales' is not taken: it comes before 'day4.csv'" in warned(main.run())

    assert (column(main, "sales", "shop"), column(main, "log", "shop")) == (shops, ["a", "a", "b"])


def test_a_branch_takes_nothing_from_production(flow, main, drop):
    branch = flow.create_branch("fix")
    drop.days(2)
    assert (branch.run(all=True).outcomes.get("sales"), states(branch)["sales"]) == (
        None,
        "inherited, up to date",
    )

    branch.run("sales")
    drop.days(3)

    assert [each.name for each in branch.run().info.left_out] == ["sales"]
    assert (sales(branch), sales(main)) == ([1, 2], [1])
    branch.run("sales+")
    branch.transform("log", "select id, shop, 1 as one from sales")
    merge(branch)
    main.run()
    assert (sales(main), ids(main)) == ([1, 2, 3], [1, 2, 3])


def test_a_watch_comes_and_goes_by_request_and_no_file_lands_twice(shop, drop):
    drop.days(1, 2)
    with pytest.raises(Refused, match="approved request"):
        shop.main.watch("sales", "drop/*.csv")
    branch = shop.create_branch("fix")
    branch.watch("sales", "drop/*.csv", nulls=["?", "-"], filename_column="file")
    branch.run()
    request = branch.submit("Watch")
    assert "watch: drop/*.csv" in as_text(request)
    assert "nulls=[?, -]" in as_text(request)
    drop.days(3)
    request.approve()
    shop.main.run()
    assert sales(shop.main) == [1, 2, 3]

    revert = request.revert()
    revert.approve()
    drop.days(4)
    shop.main.run()
    assert sales(shop.main) == [1, 2, 3]
    again = shop.create_branch("again")
    again.watch("sales", "drop/*.csv", filename_column="file")
    again.run()
    merge(again)
    shop.main.run()
    assert sales(shop.main) == [1, 2, 3, 4]


def test_what_is_remembered_moves_with_the_rows(main, drop, home, tmp_path):
    main.watch("first", "drop/*.csv", filename_column="file")
    for number in (1, 2):
        drop.days(number)
        main.run()
    main.rename("first", "sales")
    main.restore_dataset("sales", 1)
    assert files(main) == {"day1.csv": "taken", "day2.csv": "new"}
    main.reset("sales")
    main.run()
    main.rebuild("sales", "from sales where id > 1", erase=True)
    clean(Project(home), "ann", retention=timedelta(0))
    back_up(Project(home), tmp_path / "copy", "ann", secrets=False)
    drop.days(3)

    for each in (main, connect(tmp_path / "copy", "ann").dataflow("shop").main):
        each.run()
        assert sales(each) == [2, 3]
    assert verify(Project(tmp_path / "copy")).faults == ()


KILLED = """
import os, sys
from branchflow_jupyter import connect
from branchflow_jupyter.service.running import imports
imports.publish = lambda *_, **__: os._exit(9)
connect(sys.argv[1], "ann").dataflow("shop").main.run()
"""


def test_a_kill_between_reading_and_publishing_loses_and_repeats_nothing(flow, main, drop, home):
    drop.days(2, 3)

    assert subprocess.run([sys.executable, "-c", KILLED, home], check=False).returncode == 9

    assert (sales(main), files(main)["day2.csv"]) == ([1], "new")
    main.run()
    assert (sales(main), ids(main)) == ([1, 2, 3], [1, 2, 3])


def test_a_folder_carries_a_watch_whose_path_starts_beside_the_project(
    project, main, drop, tmp_path, monkeypatch
):
    (tmp_path / "notebooks [old]").mkdir()
    monkeypatch.chdir(tmp_path / "notebooks [old]")
    main.watch("sales", "../drop/*.csv", footer=0, nulls=["?"], types={"id": "int"}, settle=5)
    main.export_folder(tmp_path / "files")
    other = project.create_dataflow("other").main
    drop.days(1)

    other.apply_folder(tmp_path / "files")
    other.run()

    assert "watch: drop/*.csv" in (tmp_path / "files/sources/sales.yaml").read_text().replace('"', "")
    assert (other.files("sales").options, sales(other)) == (main.files("sales").options, [1])
    assert main.apply_folder(tmp_path / "files").changes == ()


def test_a_folder_that_is_gone_fails_the_run(flow, main, drop):
    with pytest.raises(NotFound, match="no folder"):
        main.link.call(WatchFolder(flow.create_branch("fix").ref, "more", Watch("nowhere/*.csv")))
    shutil.rmtree(drop.folder)

    with pytest.raises(RunFailed, match="no folder"):
        main.run()
    assert states(main)["sales"] == "waiting"
    assert "no folder" in as_text(main.plan())
    drop.folder.mkdir()
    assert [main.run().outcomes for _ in range(2)] == [{"sales": "current"}, {}]


def test_notes_on_a_file_leave_the_record_when_its_source_is_marked(main, drop):
    drop.put("1.csv", "id,name\n1, marker \n")
    main.watch("sales", "drop")
    assert "marker" in notes(run := main.run())
    assert [each.name for each in draw(run).quoted] == ["sales"]

    main.set_metadata("sales", sensitivity="confidential")

    assert "marker" not in repr(main.runs())


def test_whatever_is_done_in_between_each_file_lands_once(flow, main, drop):
    branch, days, choose = flow.create_branch("fix"), [1], random.Random(7).choice

    def deliver():
        days.append(len(days) + 1)
        drop.days(days[-1])

    def rename():
        path = choose(sorted(drop.folder.iterdir()))
        path.rename(path.with_stem(f"{path.stem}x"))

    deeds = [deliver, deliver, rename, main.run, branch.run, lambda: branch.run("sales")]
    deeds += [partial(each, "sales") for each in (branch.clone, branch.discard, branch.reset)]
    deeds += [lambda: main.restore_dataset("sales", choose(main.history("sales")).number)]
    for _ in range(3):
        for _ in range(12):
            choose(deeds)()
        main.run()
        branch.run("sales")
        assert [ids(main, "sales"), ids(main), ids(branch, "sales")] == [days] * 3


def test_a_team_watches_only_shared_folders(home, drop, tmp_path, monkeypatch):
    service = Service(home, sandbox=Sandbox(home, (drop.folder,)))
    monkeypatch.setitem(local._open, home, service)
    main = connect(home, "ann").create_dataflow("shop").main
    (private := tmp_path / "private").mkdir()
    (private / "pay.csv").write_text("id,shop\n99,a\n")
    (drop.folder / "inner").symlink_to(private)
    (drop.folder / "link.csv").symlink_to(private / "pay.csv")
    drop.days(1)

    for pattern in ("private/*.csv", "drop/../private/*", "drop/inner/*.csv", "*/pay.csv"):
        with pytest.raises(Refused, match="only shared folders"):
            main.link.call(WatchFolder(BranchRef("shop", "main"), "sales", Watch(pattern)))
    main.watch("sales", "drop/*/*.csv")
    assert files(main) == {}
    main.watch("sales", "drop/**/*.csv")
    with pytest.raises(RunFailed, match=r"'link\.csv'.*leads out of the shared folders"):
        main.run()
    main.skip_file("sales", "link.csv")
    main.run()
    assert sales(main) == [1]


def test_by_magic_and_by_command(notebook, main, drop, home, capsys):
    drop.days(1, 2)
    notebook("%dataflow use shop")
    assert "2 rows from 2 files" in notebook.text('%dataset import all "drop/*.csv"')
    assert "takes 2 files" in notebook.text('%dataset watch sales "drop/*.csv" --filename-column file')
    notebook("%dataset skip-file sales day1.csv\n%run_transform")
    assert "skipped" in notebook.text("%dataset files sales")
    notebook("%dataset take-file sales day1.csv\n%dataset unwatch sales")
    drop.days(3, 4)

    lines = ("import shop all drop/day3.csv drop/day4.csv --null ?", "watch shop sales drop --settle 0")
    lines += ("files shop sales --skip day3.csv", "run shop", "files shop sales --json")
    assert [command(line.split()) for line in lines] == [0] * 5

    assert json.loads(capsys.readouterr().out.splitlines()[-1])["counts"] == {"taken": 3, "skipped": 1}
    assert (sales(main), ids(main, "all")) == ([2, 1, 4], [3, 4])
