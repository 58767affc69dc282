"""A seeded slice of the soak: one project of each theme."""

import ast
from collections import Counter
from pathlib import Path

import pytest

from . import connected
from .choosing import THEMES, op
from .machine import play, replay
from .model.definitions import Code
from .model.keyed import Keyed

VERBS = """
    import_file run deploy transform delete set_variable reset clone discard restore_dataset restore_version
    create_branch delete_branch update merge revert hold clean partition rebuild undo_rebuild rename
""".split()  # noqa: SIM905
CASES = [
    "import in a draft",
    "import in production",
    "import on a branch",
    "import an old file to append",
    "import an old file to replace",
    "import an empty file to append",
    "import an empty file to replace",
    "import_file with again",
    "import_file with overwrite",
    "run with all",
    "run with force",
    "append in production",
    "append on a branch",
    "append from the library",
    "append a batch that waited",
    "pass on a batch that waited",
    "fetch a new batch",
    "fetch the same batch",
    "change columns",
    "merge with a conflict on insisting",
    "merge with a conflict on yielding",
    "merge with delete_branch",
    "held rows are kept",
    "held rows are no longer kept",
    "keep a result whose input changed",
    "write the same rows again",
    "move rows and make no version",
    "compact",
    *(
        f"{mode} {case}"
        for mode in ("upsert", "history")
        for case in (
            "in a source",
            "in a step",
            "on a branch",
            "on main",
            "replaces a row",
            "deletes a key",
            "remembers a time",
            "takes a batch that changes nothing",
        )
    ),
    "history closes a missing key",
    "history places a late row",
    "a keyed step takes from the library",
    "a keyed step takes a batch that waited",
    *(f"{verb} changes a keyed dataset" for verb in ("merge", "clone", "reset", "restore_dataset")),
    *(
        case.format(kind)
        for kind in ("a replace source", "an append source", "a keyed source", "an append step")
        for case in ("a query rebuilds {}", "a rebuild of {} is undone")
    ),
    "the inputs rebuild a replace step",
    "a batch outlasts an undone rebuild",
    "merge a branch that lacks a rebuild",
    *(f"{verb} leaves a rebuild to the next run" for verb in ("clone", "restore_version")),
    *(f"{verb} {does} in production" for verb in ("merge", "revert") for does in ("rebuilds", "renames")),
    *(f"{verb} rebuilds on a branch" for verb in ("rebuild", "undo_rebuild", "run")),
    *(
        f"{verb} renames {where}"
        for verb in ("rename", "restore_version")
        for where in ("in a draft", "on a branch")
    ),
    "rebuild rebuilds in a draft",
]
SEEDS = [{13: 93, 19: 59}.get(theme, theme) for theme in range(len(THEMES))] + [140, 146, 154]
"""A seed's remainder is its theme. Some are picked so that every case happens. The last three also correct."""
SHOP, MINE, OTHER = "shop/main", "shop/insisting", "shop/yielding"


@pytest.mark.timeout(900)
def test_the_product_agrees_with_the_model_on_every_kind_of_operation():
    counts = sum((play(seed, 60) for seed in SEEDS), Counter())

    wanted = [(verb, "changed") for verb in VERBS] + [(case, "seen") for case in CASES]
    wanted += [("run", "failed"), ("merge", "failed"), ("import_file", "refused")]
    assert [each for each in wanted if not counts[each]] == []


def test_they_agree_on_an_undoing_after_production_was_restored():
    counts = replay(
        [
            op("import_file", SHOP, "x", True, 2),
            op("deploy", SHOP),
            op("import_file", SHOP, "x", True, 6),
            op("create_branch", SHOP, "insisting"),
            op("rebuild", MINE, "x", 3000, None),
            op("restore_dataset", SHOP, "x", 1, overwrite=True),
            op("undo_rebuild", MINE, "x"),
        ]
    )

    assert counts["restore_dataset", "changed"] == counts["undo_rebuild", "changed"] == 1


def test_they_agree_on_an_undoing_after_production_has_had_another_file():
    counts = replay(
        [
            op("import_file", SHOP, "x", False, 2),
            op("deploy", SHOP),
            op("create_branch", SHOP, "insisting"),
            op("rebuild", MINE, "x", 3000, None),
            op("import_file", SHOP, "x", False, 6),
            op("undo_rebuild", MINE, "x"),
        ]
    )

    assert counts["undo_rebuild", "changed"] == 1


def test_they_agree_that_a_reverted_rebuild_comes_again_though_it_was_undone_and_redone():
    counts = replay(
        [
            op("import_file", SHOP, "daily", False, 1),
            op("transform", SHOP, "clean", False, Code("daily")),
            op("transform", SHOP, "log", True, Code("clean")),
            op("deploy", SHOP),
            op("create_branch", SHOP, "yielding"),
            op("rebuild", OTHER, "daily", 3000, 2),
            op("restore_version", OTHER, 2),
            op("restore_version", OTHER, 1),
            op("merge", OTHER),
            op("revert", SHOP, 0),
            op("rename", OTHER, "log", "two"),
            op("merge", OTHER),
        ]
    )

    assert counts["merge rebuilds in production", "seen"] == 2


def test_they_agree_on_what_a_short_slice_seldom_meets():
    counts = replay(
        [
            op("import_file", SHOP, "daily", False, 1),
            op("transform", SHOP, "log", True, Code("daily", picky=True)),
            op("transform", SHOP, "clean", False, Code("daily", python=True)),
            op("deploy", SHOP),
            op("import_file", SHOP, "daily", False, 5),
            op("import_file", SHOP, "daily", False, 2),
            op("run", SHOP),
            op("drop_batch", SHOP),
            op("run", SHOP),
            op("create_branch", SHOP, "insisting"),
            op("create_branch", SHOP, "yielding"),
            op("import_file", OTHER, "y", True, 3),
            op("import_file", MINE, "y", True, 4),
            op("merge", OTHER),
            op("import_file", SHOP, "y", True, 6),
            op("merge", MINE),
        ]
    )

    assert counts["drop_batch", "changed"] == counts["rows arrive in an append source", "seen"] == 1


def test_they_agree_on_which_changes_leave_readers_up_to_date():
    counts = replay(
        [
            op("import_file", SHOP, "daily", False, 1),
            op("transform", SHOP, "clean", False, Code("daily")),
            op("transform", SHOP, "current", False, Code("clean")),
            op("transform", SHOP, "shown", False, Code("current")),
            op("deploy", SHOP),
            op("create_branch", SHOP, "insisting"),
            op("transform", MINE, "clean", False, Code("daily", odd_only=True)),
            op("run", MINE, "clean"),
            op("transform", MINE, "clean", False, Code("daily", note=True)),
            op("run", MINE, "current"),
        ]
    )

    assert (
        counts["write the same rows again", "seen"]
        == counts["keep a result whose input changed", "seen"]
        == 1
    )


def test_they_agree_on_the_rebuilds_that_a_short_slice_seldom_meets():
    first, second, third = (((2001, v, v, False), (2002, v, v, False)) for v in (1, 2, 3))
    counts = replay(
        [
            op("import_file", SHOP, "snap", False, first),
            op("transform", SHOP, "dim", Keyed(history=True), Code("snap", carries=True)),
            op("transform", SHOP, "changes", True, Code("dim", carries=True)),
            op("deploy", SHOP),
            op("create_branch", SHOP, "insisting"),
            op("create_branch", SHOP, "yielding"),
            op("clone", OTHER, "dim"),
            op("rebuild", MINE, "snap", 1000, 2),
            op("rebuild", MINE, "dim", 3000, None),
            op("rebuild", MINE, "changes"),
            op("rename", MINE, "dim", "one"),
            op("import_file", SHOP, "snap", False, second),
            op("import_file", SHOP, "snap", False, third),
            op("merge", MINE),
            op("run", OTHER),
            op("update", OTHER),
            op("run", OTHER),
            op("revert", SHOP, 0),
        ]
    )

    wanted = [
        "a query corrects a batch that waits",
        "a query rebuilds a keyed step",
        "a rebuild of a keyed step is undone",
        "the inputs rebuild an append step",
        "update leaves a rebuild to the next run",
        "update renames on a branch",
    ]
    assert [case for case in wanted if not counts[case, "seen"]] == []
    assert counts["run", "failed"] == 1


def test_the_model_imports_nothing_of_the_product():
    for path in Path(__file__).with_name("model").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "branchflow" not in ast.unparse(node), path
                assert getattr(node, "level", 0) <= 1, path


def test_folders_cursors_and_writers_lose_and_repeat_nothing():
    counts = sum(map(connected.play, (2, 4, 15)), Counter())

    assert [verb for verb in connected.WEIGHTS if not counts[verb, "done"]] == []
