"""Code runs with the right of someone who has written it, approved it or run it."""

from datetime import timedelta

import pytest

from branchflow_jupyter import RunFailed
from branchflow_jupyter.service.running.schedules import tick
from branchflow_jupyter.state.database import now

from ..support import as_user, column, merge
from .conftest import PEOPLE


def scheduled(service, project, days=1):
    (run,) = tick(service.project, now() + timedelta(days=days))
    return project.run(run).wait()


@pytest.mark.parametrize("by_way_of", [(), ("cy",)])
def test_a_dataflow_that_is_handed_over_gains_no_right_until_its_owner_runs_it(
    project, service, hr, by_way_of
):
    hr.grant("people", "cy")
    gift = project.as_user("bob").create_dataflow("gift")
    gift.main.transform("turned", "pivot hr.people on name")
    gift.main.set_schedule("0 6 * * *")
    for owner in (*by_way_of, "ann"):
        gift.set_owner(owner)
        gift = as_user(gift, owner)

    with pytest.raises(RunFailed, match="not granted to bob, who owned this dataflow before"):
        scheduled(service, project)
    assert gift.main.dataset("turned").columns == ()
    gift.main.run()
    hr.import_frame("people", PEOPLE.slice(1))
    assert scheduled(service, project, 2).outcomes == {"turned": "computed"}


def test_its_schedule_goes_on_with_its_own_sources(project, service, hr):
    hr.set_schedule("0 6 * * *")
    hr.import_frame("people", PEOPLE.slice(1))
    project.dataflow("hr").set_owner("bob")

    scheduled(service, project)

    assert column(as_user(hr, "bob"), "total", "pay") == [50]


def test_a_librarys_check_does_not_get_the_right_of_its_reader(project, hr):
    mine = project.as_user("bob").create_dataflow("mine")
    mine.main.import_frame("codes", PEOPLE.select(["id"]))
    told = "from codes, range((select max(pay) from hr.people)::int) where id = 1 and random() < 2"
    mine.main.check("told", told, on="codes", warn=True)
    mine.deploy(reference_all=True)
    hers = project.create_dataflow("hers").main
    hers.transform("copy", "from mine.codes")

    assert [each.rows for each in hers.run().warnings] == [None]


def test_nor_does_it_stop_a_reader_who_was_granted_only_the_dataset(project, hr):
    anns = project.dataflow("hr").create_branch("anns")
    anns.check("whole", "from total where pay <> (select sum(pay) from people) and random() < 2", on="total")
    merge(anns)
    hr.grant("total", "bob")
    mine = project.as_user("bob").create_dataflow("mine").main
    mine.transform("copy", "from hr.total")

    mine.run()

    assert column(mine, "copy", "pay") == [60]
