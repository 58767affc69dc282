"""A seeded slice of the soak: one project of each theme."""

import ast
from collections import Counter
from pathlib import Path

import pytest

from .choosing import THEMES, op
from .machine import play, replay
from .model.definitions import Code

VERBS = """
    import_file run deploy transform delete set_variable reset clone discard restore_dataset restore_version
    create_branch delete_branch update merge revert hold clean partition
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
]
SEEDS = [{13: 93, 19: 59}.get(theme, theme) for theme in range(len(THEMES))]
"""A seed's remainder is its theme. Two are picked so that every case happens."""
SHOP, MINE, OTHER = "shop/main", "shop/insisting", "shop/yielding"


@pytest.mark.timeout(900)
def test_the_product_agrees_with_the_model_on_every_kind_of_operation():
    counts = sum((play(seed, 60) for seed in SEEDS), Counter())

    wanted = [(verb, "changed") for verb in VERBS] + [(case, "seen") for case in CASES]
    wanted += [("run", "failed"), ("merge", "failed"), ("import_file", "refused")]
    assert [each for each in wanted if not counts[each]] == []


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


def test_the_model_imports_nothing_of_the_product():
    for path in Path(__file__).with_name("model").glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert "branchflow" not in ast.unparse(node), path
                assert getattr(node, "level", 0) <= 1, path
