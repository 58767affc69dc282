"""`--undo` leaves none of a rebuild's changes, whatever production has taken or cleaning has removed meanwhile."""

from datetime import timedelta

import pytest

from branchflow_jupyter import Refused
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean

from ..support import batch, ids

PLUS_100 = "select id + 100 as id from x"


def deployed(project, mode="replace"):
    flow = project.create_dataflow("numbers")
    flow.main.import_frame("x", batch(2), mode=mode)
    flow.deploy()
    return flow.main, flow.create_branch("fix")


@pytest.mark.parametrize(("mode", "rows"), [("replace", [6]), ("append", [2, 6])])
@pytest.mark.parametrize(
    "queries", [[PLUS_100], ["from x where false"], [PLUS_100, "select id * 2 as id from x"]]
)
def test_it_goes_back_to_the_rows_that_production_has_now(project, mode, rows, queries):
    main, branch = deployed(project, mode)
    for query in queries:
        branch.rebuild("x", query)
    main.import_frame("x", batch(6))

    for _ in queries:
        branch.undo_rebuild("x")

    assert ids(branch, "x") == rows


@pytest.mark.parametrize("number", [2, 4])
def test_a_file_that_the_branch_has_had_since_stays(project, number):
    main, branch = deployed(project)
    branch.rebuild("x", PLUS_100)
    branch.import_frame("x", batch(number))
    main.import_frame("x", batch(6))

    branch.undo_rebuild("x")

    assert ids(branch, "x") == [number]


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_it_is_refused_once_the_branchs_own_rows_are_cleaned_away(project, home, mode):
    _, branch = deployed(project, mode)
    branch.import_frame("x", batch(4))
    branch.rebuild("x", PLUS_100)
    clean(Project(home), "ann", retention=timedelta(0))

    with pytest.raises(Refused, match="no longer kept"):
        branch.undo_rebuild("x")

    assert ids(branch, "x") == [104]


@pytest.mark.parametrize("options", [{"mode": "append"}, {"mode": "upsert", "key": "id"}])
def test_a_batch_that_production_has_lost_since_goes_too(project, options):
    main = (flow := project.create_dataflow("numbers")).main
    main.import_frame("x", batch(2), **options)
    flow.deploy()
    main.import_frame("x", batch(3))
    (branch := flow.create_branch("fix")).rebuild("x", PLUS_100)
    branch.import_frame("x", batch(4))
    main.restore_dataset("x", min(each.number for each in main.history("x")))

    branch.undo_rebuild("x")

    assert ids(branch, "x") == [2, 4]


@pytest.mark.parametrize("mode", ["replace", "append"])
def test_a_file_between_two_rebuilds_is_not_lost_with_the_history(project, home, mode):
    _, branch = deployed(project, mode)
    branch.rebuild("x", PLUS_100)
    branch.undo_rebuild("x")
    branch.import_frame("x", batch(4))
    branch.rebuild("x", "select id + 200 as id from x")
    for _ in range(2):
        clean(Project(home), "ann", retention=timedelta(0))

    with pytest.raises(Refused, match="no longer kept"):
        branch.undo_rebuild("x")

    assert 204 in ids(branch, "x")
