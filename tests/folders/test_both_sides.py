"""Neither an export nor an apply undoes the other side's edits unasked."""

import shutil
import subprocess

import pytest

from branchflow_jupyter import Refused, connect

from ..support import batch, everything, merge, total
from .support import LARGE, TOTAL, Folder, changed


def plus(number):
    return f"select sum(amount) + {number} as amount from large"


def overwritten(branch, folder):
    return branch.apply_folder(folder, dry_run=True, overwrite=True).overwritten


def test_edit_apply_edit_apply_needs_no_export_and_writes_nothing(draft, folder):
    draft.export_folder(folder)
    for number in range(3):
        folder.update({TOTAL: plus(number), "variables.yaml": f"least: {number}"})
        folder[f"sources/s{number}.yaml"] = f"column_descriptions: {{id: Number {number}}}"
        before = folder.files()
        draft.apply_folder(folder)
        draft.import_frame(f"s{number}", batch(1))
        draft.run()
        assert (total(draft), folder.files()) == (60 + number, before)


@pytest.mark.parametrize(
    ("edit", "named"),
    [
        (lambda main: main.transform("total", plus(9)), "transformation total"),
        (lambda main: main.set_metadata("orders", title="Mine"), "source orders"),
        (lambda main: main.delete_transformation("total"), "transformation total"),
        (lambda main: main.module("rates", "RATE = 2"), "module rates"),
        (lambda main: main.restore(main.info().version - 1), "transformation total"),
        (lambda main: main.set_variable("least", 5), "variable least"),
        (lambda main: main.describe("orders", "id", "Mine"), "column descriptions of orders"),
    ],
)
def test_an_edit_made_in_branchflow_is_not_overwritten_unasked(draft, folder, tmp_path, edit, named):
    draft.export_folder(folder)
    for number in (3, 1):
        folder[TOTAL] = plus(number)
        draft.apply_folder(folder)
    edit(draft)
    # That another folder has seen the edit is of no help to this one.
    draft.export_folder(tmp_path / "other")
    draft.apply_folder(tmp_path / "other")
    before = everything(draft)

    with pytest.raises(Refused, match=f"since the folder was exported:\n  {named}\nNothing"):
        draft.apply_folder(folder)

    assert everything(draft) == before
    assert draft.apply_folder(folder, overwrite=True).overwritten == (named,)
    folder[TOTAL] = plus(2)
    assert changed(draft.apply_folder(folder)) == {"changed total"}


def test_edits_to_different_files_on_both_sides_are_both_kept(draft, folder):
    draft.export_folder(folder)
    folder[TOTAL] = plus(1)
    draft.transform("large", "from orders")

    with pytest.raises(Refused, match="never applied"):
        draft.export_folder(folder)
    exported = draft.export_folder(folder, keep_edits=True)

    assert (exported.written, exported.kept) == ((LARGE,), (TOTAL,))
    assert changed(draft.apply_folder(folder)) == {"changed total"}


def test_a_file_edited_on_both_sides_is_never_settled_unasked(draft, folder):
    draft.export_folder(folder)
    folder[TOTAL] = plus(1)
    draft.transform("total", plus(2))

    with pytest.raises(Refused, match=f"both.*\n  {TOTAL}"):
        draft.export_folder(folder, keep_edits=True)

    assert (folder[TOTAL], overwritten(draft, folder)) == (plus(1), ("transformation total",))


def test_a_folder_from_nowhere_overwrites_nothing_but_one_from_an_equal_project_may(draft, folder, tmp_path):
    with pytest.raises(Refused, match="source orders"):
        draft.apply_files({TOTAL: "select 1 as amount"})
    draft.export_folder(folder)
    (elsewhere := connect(tmp_path / "elsewhere").create_dataflow("shop").main).apply_folder(folder)
    elsewhere.export_folder(theirs := Folder(tmp_path / "theirs"))
    theirs[TOTAL] = plus(1)

    assert changed(draft.apply_folder(theirs)) == {"changed total"}


def test_export_touches_only_its_own_files_and_leaves_them_where_they_are(draft, folder):
    others = {"README.md": b"Hi", ".github/ci.yaml": b"on: push", "tests/test_it.py": b"", "notes.sql": b"x"}
    others["transformations/.ipynb_checkpoints/large-checkpoint.sql"] = b"old"
    folder.update(others)
    draft.transform("spare", "select 1 as n")
    draft.export_folder(folder)
    folder["transformations/marts/total.sql"] = folder[TOTAL]
    del folder[TOTAL]
    draft.delete_transformation("spare")
    draft.transform("total", plus(1))
    draft.transform("large", "- from: orders", language="steps")

    exported = draft.export_folder(folder)

    assert exported.written == ("transformations/large.yaml", "transformations/marts/total.sql")
    assert exported.removed == (LARGE, "transformations/spare.sql")
    assert (files := folder.files()).items() >= others.items()
    assert (draft.export_folder(folder).written, folder.files()) == ((), files)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (TOTAL, plus(1)),
        (TOTAL, None),
        (TOTAL, "-- ---\nbroken"),
        ("transformations/new.sql", "select 1"),
        ("tests/of_another_tool.yaml", b"\xff"),
        ("variables.yaml", "least: 21"),
        ("library.yaml", "books: [a, b]"),
        ("library.yaml", "books: {opened: date}"),
    ],
)
def test_export_asks_before_it_undoes_an_edit_in_the_folder(draft, folder, path, text):
    draft.export_folder(folder)
    clean = folder.files()
    folder.__delitem__(path) if text is None else folder.__setitem__(path, text)
    before = folder.files()

    with pytest.raises(Refused, match=f"never applied:\n  {path}\nHint"):
        draft.export_folder(folder)

    assert folder.files() == before
    draft.export_folder(folder, overwrite=True)
    assert folder.files() == clean


def test_two_lines_of_work_merge_in_git_and_in_branchflow(shop, folder):
    def git(*words):
        command = ["git", "-c", "user.name=Ann", "-c", "user.email=ann@example.com", *words]
        return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout

    def commit():
        git("add", "-A")
        git("commit", "-m", "A change")

    shop.main.export_folder(folder)
    git("init", "-b", "main")
    commit()
    one, other = (shop.create_branch(name) for name in ("one", "other"))
    one.transform("large", "select id, amount -- Both\nfrom orders\nwhere amount >= $least")
    other.transform("large", "select id, amount\nfrom orders\nwhere amount > $least")
    for branch in (one, other):
        git("switch", "-c", branch.name, "main")
        branch.export_folder(folder)
        commit()
        assert git("show", "--format=", "--shortstat").endswith("1 insertion(+), 1 deletion(-)\n")
        merge(branch)
    assert overwritten(shop.main, folder) == ("transformation large",)

    git("merge", "one", "--no-edit")
    folder[LARGE] += "  and id > 0\n"

    assert changed(shop.create_branch("next").apply_folder(folder)) == {"changed large"}


def test_what_ci_applied_is_no_edit_but_its_revert_is(shop, folder, tmp_path):
    shop.main.export_folder(folder)
    for number in (1, 2):
        folder.update({TOTAL: plus(number), "variables.yaml": f"least: {number}"})
        (branch := shop.create_branch(f"pr{number}")).apply_folder(folder)
        request = merge(branch, delete_branch=True)
    assert total(shop.main) == 52
    shutil.copytree(folder, copy := tmp_path / "copy")

    request.revert().approve()

    assert overwritten(shop.main, folder) == ("transformation total",)
    assert shop.main.export_folder(copy).written == (TOTAL, "variables.yaml")


def test_what_was_applied_from_no_folder_is_an_edit_to_every_folder(draft, folder):
    draft.export_folder(folder)
    texts = {path: data.decode() for path, data in folder.files().items()}

    draft.apply_files(texts | {TOTAL: plus(1)})

    assert overwritten(draft, folder) == ("transformation total",)


def test_a_second_push_brings_in_a_rename_and_a_conflict_that_git_has_settled(shop, folder):
    shop.main.export_folder(folder)
    mine, theirs = (shop.create_branch(name) for name in ("mine", "theirs"))
    for number, each in enumerate((mine, theirs), 1):
        folder.update({TOTAL: plus(number), "variables.yaml": f"least: 1{number}"})
        each.apply_folder(folder)
    theirs.rename("orders", "sales")
    theirs.export_folder(folder)
    merge(theirs, promote=["least"])
    folder.update({TOTAL: plus(3), "variables.yaml": "least: 30"})
    before = everything(mine)

    assert "with `--update`" in mine.apply_folder(folder, dry_run=True, overwrite=True).notes[-1]
    planned = mine.apply_folder(folder, update=True, dry_run=True)
    assert everything(mine) == before
    assert changed(mine.apply_folder(folder, update=True)) == changed(planned) == {"changed total"}
    merge(mine)

    assert (total(shop.main), shop.main.read("sales").num_rows) == (53, 3)


@pytest.mark.parametrize("edit", ["transformation large", "transformation total", "variable least"])
def test_an_update_hides_no_edit_that_the_folder_has_not_seen(shop, branch, folder, edit):
    shop.main.export_folder(folder)
    folder.update({TOTAL: plus(1), "variables.yaml": "least: 30"})
    branch.apply_folder(folder)
    if edit == "variable least":
        shop.main.set_variable("least", 5)
    else:
        (other := shop.create_branch("other")).transform(
            edit.split()[1], "select sum(amount) as amount from orders"
        )
        merge(other)
    before = everything(branch)

    with pytest.raises(Refused, match=f"exported:\n  {edit}\nNothing"):
        branch.apply_folder(folder, update=True)

    assert everything(branch) == before


def test_a_folder_from_one_branch_applies_to_another(shop, branch, folder):
    branch.transform("total", plus(1))
    branch.export_folder(folder)

    assert changed(shop.create_branch("other").apply_folder(folder)) == {"changed total"}


def test_a_label_that_the_project_has_renamed_is_not_brought_back_unasked(project, draft, folder):
    draft.set_metadata("orders", labels="raw")
    draft.export_folder(folder)

    project.rename_label("raw", "fresh")

    assert overwritten(draft, folder) == ("source orders",)


def test_kept_edits_include_variables_new_files_deletions_and_broken_files(draft, folder):
    draft.export_folder(folder)
    del folder[TOTAL]
    mine = {
        "transformations/total.py": "def transform(large):\n    return large",
        "sources/half.yaml": "key: [",
    }
    folder.update(mine | {"variables.yaml": "least: 21"})
    draft.set_variable("most", 99)

    exported = draft.export_folder(folder, keep_edits=True)

    assert (exported.written, exported.removed) == (("variables.yaml",), ())
    assert (folder["variables.yaml"], {path: folder[path] for path in mine}) == (
        "least: 21\nmost: 99\n",
        mine,
    )
    del folder["sources/half.yaml"]
    assert changed(draft.apply_folder(folder)) == {"changed total"}
