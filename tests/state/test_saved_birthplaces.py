"""A batch of an earlier format gets the birthplace that it would have had today."""

import shutil
from pathlib import Path

import pytest
import sqlalchemy as sa

from branchflow_jupyter import connect
from branchflow_jupyter.model.ledgers import ledger_of
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.state import ledgers, results

from ..support import batch, ids, merge, take
from .saved import make, make_batches
from .saved.unmarked import in_an_earlier_format

_NAMES = "select d.id, f.name || '.' || d.name from datasets d join dataflows f on f.id = dataflow_id"
_HELD = (
    "select b.name, dataset_id, result_id from pointers join branches b on b.id = branch_id where has_rows"
)


def birthplaces(home, *, with_lookups=True):
    """By dataset and branch, the datasets where the batches that it knows of were born."""
    with Project(home).db.read() as tx:
        names, found = dict(tx.execute(sa.text(_NAMES)).all()), {}
        for branch, dataset, result_id in tx.execute(sa.text(_HELD)).all():
            held = results.load(tx, [result_id])[result_id]
            entries = ledgers.load(tx, held.ledger).entries()
            known = [[held.batch], [batch for _, batch in held.origins], *(each.batches for each in entries)]
            if with_lookups:
                known += [batch for _, batch in held.intake.origins], held.intake.read_batches
            places = ledger_of(*(batch for each in known for batch in each)).birthplaces
            found[names[dataset], branch] = {names[each] for each, _ in places}
    return found


def fill_with_equal_rows(project):
    """Every source and extractor has the same batches."""
    for name in ("one", "two"):
        main = project.create_dataflow(name).main
        for source, mode in (("a", "append"), ("b", "append"), ("c", "replace"), ("d", "replace")):
            main.import_frame(source, batch(1), mode=mode)
        for extractor in ("e", "f"):
            main.transform(extractor, "select 1::bigint as id", mode="append")
        main.transform("pair", "select d.id from c, d")
        main.transform("of_pair", "from pair", mode="append", feed="d")
        for feed, lookup in ("ba", "fe", "dc"):
            main.transform(
                f"of_{feed}", f"from {feed} semi join {lookup} using (id)", mode="append", feed=feed
            )
            main.transform(f"next_{feed}", f"from of_{feed}", mode="append")
        main.transform("copies", "from a", mode="append", feed="none")
        project.dataflow(name).deploy(reference_all=True)
    branch = project.dataflow("two").create_branch("fix")
    branch.rename("b", "renamed")
    branch.transform("elsewhere", "from one.next_b", mode="append")
    branch.transform("later", "from renamed", mode="append")
    merge(branch)


@pytest.mark.parametrize(
    "fill", [make_batches.fill, make.fill_in_parts, make.fill_and_correct, fill_with_equal_rows]
)
def test_in_a_project_of_the_last_format_without_marks(project, home, tmp_path, fill):
    fill(connect(tmp_path / "today", "ann"))

    with in_an_earlier_format(project):
        fill(project)
        assert not any(birthplaces(home).values())

    # A lookup's batch that the feed had too counts as the feed's.
    told_apart = {"with_lookups": fill is not fill_with_equal_rows}
    assert birthplaces(home, **told_apart) == birthplaces(tmp_path / "today", **told_apart)
    assert any(birthplaces(home).values())


def test_in_a_project_of_the_first_format(home, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("saved") / "0001-batches.zip", home)
    make_batches.fill(connect(tmp_path / "today", "ann"))

    today = birthplaces(tmp_path / "today", with_lookups=False)
    today["archive.of_named", "main"].add("shop.names")  # It then took the batches of every origin.
    assert birthplaces(home, with_lookups=False) == today


def test_batches_that_were_kept_for_a_step_land_once(project):
    with in_an_earlier_format(project):
        main = project.create_dataflow("shop").main
        main.import_frame("daily", batch(1))
        main.transform("log", "from daily", mode="append")
        project.dataflow("shop").deploy()
        for number in (2, 3):
            main.import_frame("daily", batch(number))

    main.import_frame("daily", batch(2))
    take(main, "daily", 4)

    assert ids(main) == [1, 2, 3, 4]
