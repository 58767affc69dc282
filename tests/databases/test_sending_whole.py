"""A writer with `--feed none` appends each state once, whoever sent the table its earlier ones."""

import itertools
from contextlib import nullcontext

import pytest

from branchflow_jupyter import RunFailed, connect
from branchflow_jupyter.cli import main as command
from branchflow_jupyter.service.running.step_code import StepCode

from ..rights.conftest import serve
from ..support import batch, merge, take
from .conftest import WITH_SERVERS

pytestmark = WITH_SERVERS

ANOTHERS = "another writer named 'shop.send'"


def save(branch, query="from clean", name="send"):
    branch.transform(name, query, to_connection="db", table="t", mode="append", feed="none", overwrite=True)


def shop(project, database, *ids, query="from clean", **options):
    """daily → middle → clean → send"""
    main = project.create_dataflow("shop").main
    main.import_frame("daily", batch(*ids), **options)
    main.transform("middle", "from daily")
    main.transform("clean", "from middle")
    main.add_connection("db", database.url())
    save(main, query)
    return main


def refused_if(is_refused):
    return pytest.raises(RunFailed, match=ANOTHERS) if is_refused else nullcontext()


@pytest.mark.parametrize("in_a_team", [False, True])
@pytest.mark.parametrize("query", ["from daily", "from clean"])
def test_a_dataflow_that_is_made_again(project, home, postgresql, in_a_team, query):
    if in_a_team:
        serve(project, home)
    shop(project, postgresql, 7, query=query).run("send")
    project.dataflow("shop").delete()

    with refused_if(in_a_team and query == "from clean"):
        (main := shop(project, postgresql, 7, query=query)).run("send")
        for day in (8, 9):
            take(main, "daily", day)
            main.run("send")

    assert postgresql.column("t") == ([7] if in_a_team and query == "from clean" else [7, 8, 9])


@pytest.mark.parametrize("level", ["internal", "confidential"])
def test_another_project(sqlite, tmp_path, level):
    shop(connect(tmp_path / "one", "ann"), sqlite, 7, sensitivity=level).run("send")

    with refused_if(level == "confidential"):
        shop(connect(tmp_path / "other", "ann"), sqlite, 7, sensitivity=level).run("send")

    assert sqlite.column("t") == [7]


def test_a_writer_that_is_refused_goes_on_under_another_name(project, sqlite):
    shop(project, sqlite, 7, mode="append").run("send")
    project.dataflow("shop").delete()
    main = shop(project, sqlite, 8, mode="append")
    for force in (False, True):
        with refused_if(True):
            main.run("send", force=force)

    save(main, name="send_on")
    main.run("send_on")

    assert sqlite.column("t") == [7, 8]


def test_a_project_that_another_has_overtaken(sqlite, tmp_path):
    one, other = (shop(connect(tmp_path / name, "ann"), sqlite, 7) for name in ("one", "other"))
    one.run("send")
    other.run("send")
    other.import_frame("daily", batch(8), sensitivity="confidential")
    other.run("send")
    one.import_frame("daily", batch(8))

    with refused_if(True):
        one.run("send")

    assert sqlite.column("t") == [7, 8]


@pytest.mark.parametrize("meanwhile", [{"table": "other"}, {"mode": "upsert", "key": "id"}])
def test_one_that_has_followed_another_goes_on_after_other_work(project, sqlite, meanwhile):
    shop(project, sqlite, 7).run("send")
    project.dataflow("shop").delete()
    (main := shop(project, sqlite, 7)).run("send")
    take(main, "daily", 8)
    main.transform("send", "from clean", **meanwhile)
    main.run("send")
    main.delete_transformation("send")
    save(main)

    take(main, "daily", 9)

    assert sqlite.column("t") == [7, 8, 9]


def test_a_project_goes_on_after_a_copy_whose_states_it_can_compare(sqlite, tmp_path):
    one, other = (shop(connect(tmp_path / name, "ann"), sqlite, 7) for name in ("one", "other"))
    one.run("send")
    other.run("send")

    for main, day in ((other, 8), (one, 8), (one, 9)):
        take(main, "daily", day)

    assert sqlite.column("t") == [7, 8, 9]


def test_batches_do_not_follow_a_deleted_writers_whole_rows(project, sqlite):
    (main := shop(project, sqlite, 7, mode="append")).run("send")
    main.delete_transformation("send")
    main.transform("send", "from daily", to_connection="db", table="t", mode="append")

    with pytest.raises(RunFailed, match="would repeat them"):
        main.run("send")

    assert sqlite.column("t") == [7]


def test_a_branch_and_production_are_one_writer(project, sqlite):
    main = shop(project, sqlite, 7)
    main.delete_transformation("send")
    project.dataflow("shop").deploy()
    save(branch := project.dataflow("shop").create_branch("change"))
    branch.add_connection("db", sqlite.url())
    branch.mark_safe("send")
    branch.run("send")
    take(main, "daily", 8)

    merge(branch)

    assert sqlite.column("t") == [7, 8]


@pytest.fixture
def _in_any_order(monkeypatch):
    """As a large `group by` does, each execution gives its rows in another order."""
    perform, orders = StepCode.perform, itertools.cycle(["id", "id", "id desc", "id desc", "id desc"])

    def reordered(self, write, output, tables, state, part=None):
        if not self.transformation.writer:
            part = f"{self.transformation.code} order by {next(orders)}"
        return perform(self, write, output, tables, state, part)

    monkeypatch.setattr(StepCode, "perform", reordered)


@pytest.mark.usefixtures("_in_any_order")
@pytest.mark.parametrize("renamed", [None, "daily", "clean"])
def test_steps_that_are_computed_again_give_no_other_state(project, sqlite, renamed):
    (main := shop(project, sqlite, 7, 8)).run("send")
    if renamed:
        main.rename(renamed, "today")

    main.run("middle+", force=True)

    assert (main.read("today" if renamed == "clean" else "clean")["id"].to_pylist(), sqlite.column("t")) == (
        [8, 7],
        [7, 8],
    )


@pytest.mark.usefixtures("_in_any_order")
def test_a_backup_that_computes_a_sent_state_again(project, home, sqlite, tmp_path):
    main = shop(project, sqlite, 7, 8, sensitivity="confidential")
    assert command(["backup", str(tmp_path / "copy"), "--with-secrets", "--home", str(home)]) == 0
    main.run("send")

    (copy := connect(tmp_path / "copy", "ann").dataflow("shop").main).run("send")

    assert (copy.read("clean")["id"].to_pylist(), sqlite.column("t")) == ([8, 7], [7, 8])


@pytest.mark.parametrize("renamed", ["daily", "middle", "clean"])
@pytest.mark.parametrize("by_a_macro", [False, True])
def test_a_rename_gives_no_other_state(project, sqlite, renamed, by_a_macro):
    main = shop(project, sqlite, 7)
    if by_a_macro:
        main.macro("rows_of_middle", "create macro rows_of_middle() as table from middle")
        main.transform("clean", "from rows_of_middle()")
    main.run("send")
    main.rename(renamed, "today")

    take(main, "today" if renamed == "daily" else "daily", 8)
    for name in {"middle", "clean"} - {renamed}:
        main.reset(name)
    take(main, "today" if renamed == "daily" else "daily", 7)

    assert sqlite.column("t") == [7, 8]


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("select daily.id from daily", {}),
        ("- from: daily", {"language": "steps"}),
        ("def transform(daily):\n    return daily", {"language": "python", "pure": True}),
    ],
)
def test_a_dataset_that_takes_an_old_name_gives_states_of_its_own(project, sqlite, code, options):
    (main := shop(project, sqlite, 7)).run("send")
    main.rename("daily", "old")
    main.import_frame("daily", batch(8))
    main.transform("middle", code, overwrite=True, **options)

    main.run("send")
    take(main, "daily", 9)
    main.rename("daily", "today")
    take(main, "today", 8)

    assert sqlite.column("t") == [7, 8, 9]


@pytest.mark.parametrize(
    ("code", "options"),
    [
        ("select Daily.id from DAILY", {}),
        ("select daily.id, 1 as today, 2 as later from daily", {}),
        ("def transform(daily):\n    later = daily\n    return later", {"language": "python", "pure": True}),
    ],
)
def test_nor_do_renames_that_cannot_be_taken_back_word_for_word(project, sqlite, code, options):
    main = shop(project, sqlite, 7, query="select id from clean")
    main.transform("middle", code, overwrite=True, **options)
    main.run("send")
    take(main, "daily", 8)

    for old, new in (("daily", "today"), ("today", "later")):
        main.rename(old, new)
        comment = "\n# The same." if options else "\n-- The same."
        main.transform("middle", main.transformation("middle").code + comment, overwrite=True, **options)
        take(main, new, 7, 8)

    assert sqlite.column("t") == [7, 8]


def test_nor_does_a_rename_that_is_merged_after_an_edit(project, sqlite):
    main, flow = shop(project, sqlite, 7), project.dataflow("shop")
    flow.deploy()
    (renaming := flow.create_branch("renaming")).rename("daily", "today")
    (editing := flow.create_branch("editing")).transform("middle", "select id + 10 as id from DAILY")
    merge(editing)
    take(main, "daily", 8)

    merge(renaming)
    take(main, "today", 7)

    assert sqlite.column("t") == [7, 17, 18]


def test_nor_does_a_comment_that_is_merged_across_an_edit_and_a_rename(project, sqlite):
    main, flow, code = (
        shop(project, sqlite, 7),
        project.dataflow("shop"),
        "-- {}\n\nselect {} as id\n\nfrom daily",
    )
    main.transform("middle", code.format("Ids", "id"))
    flow.deploy()
    (commenting := flow.create_branch("commenting")).transform("middle", code.format("The ids", "id"))
    commenting.rename("daily", "today")
    (editing := flow.create_branch("editing")).transform("middle", code.format("Ids", "id + 10"))
    merge(editing)
    take(main, "daily", 8)

    merge(commenting)
    take(main, "today", 7)

    assert sqlite.column("t") == [7, 17, 18]


def test_names_that_are_swapped_back_into_the_same_code_give_another_state(project, sqlite):
    main = shop(project, sqlite, 1)
    main.rename("daily", "old")
    for name, number in (("daily", 7), ("other", 8)):
        main.import_frame(name, batch(number))
    main.transform("clean", "from daily except from other")
    main.run("send")
    for old, new in (("daily", "spare"), ("other", "daily"), ("spare", "other")):
        main.rename(old, new)

    main.transform("clean", "from daily except from other", overwrite=True)
    main.run("send")

    assert sqlite.column("t") == [7, 8]


def test_one_that_reads_the_clock_appends_each_execution(project, sqlite, tmp_path):
    query = "from daily where now() > '2020-01-01'"
    shop(connect(tmp_path / "other", "ann"), sqlite, 7, query=query).run("send")
    (main := shop(project, sqlite, 7, query=query)).run("send")
    main.delete_transformation("send")
    save(main, query)
    main.run("send")
    project.dataflow("shop").deploy()
    sent = len(sqlite.column("t"))
    (branch := project.dataflow("shop").create_branch("change")).add_connection("db", sqlite.url())
    branch.mark_safe("send")

    branch.run("send")
    main.run("send")

    assert (sent, len(sqlite.column("t"))) == (3, 5)
