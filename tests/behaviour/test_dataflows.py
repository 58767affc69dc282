from concurrent.futures import ThreadPoolExecutor

import pytest

from branchflow_jupyter import Invalid, NotFound, Refused, RunFailed

from ..support import ORDERS, as_user, catalog, everything, files_of, python, states, total


def test_deploying_runs_what_is_not_run_and_publishes(project, draft, home):
    assert catalog(home).list_namespaces() == []

    run = project.dataflow("shop").deploy()

    assert run.outcomes == {"large": "computed", "total": "computed"}
    assert catalog(home).load_table("shop.total").scan().to_arrow().to_pylist() == [{"amount": 50}]


def test_a_failed_deploy_leaves_a_draft(project, draft, home):
    draft.transform("broken", "select nope from orders")

    with pytest.raises(RunFailed, match=r"(?s)'broken' failed.*nope.*Nothing was published"):
        project.dataflow("shop").deploy()

    assert not project.dataflow("shop").info().deployed
    assert catalog(home).list_namespaces() == []


def test_a_draft_edited_while_it_is_deployed_stays_a_draft(project, draft, gate):
    python(draft, "slow", f"{gate.code}\nreturn orders", "orders")
    with ThreadPoolExecutor() as threads:
        deploying = threads.submit(project.dataflow("shop").deploy)
        gate.wait_until_reached()
        draft.transform("total", "select 0::bigint as amount from large")
        gate.open()
        with pytest.raises(Refused, match="edited while"):
            deploying.result()
    assert not project.dataflow("shop").info().deployed


def test_a_draft_has_no_branches(project, draft):
    with pytest.raises(Refused, match="is a draft"):
        project.dataflow("shop").create_branch("fix")


def test_only_its_owner_edits_runs_or_deploys_a_draft(project, draft):
    bob, before = as_user(draft, "bob"), everything(draft)

    for attempt in (
        lambda: bob.transform("large", "select 1 as id"),
        lambda: bob.import_frame("more", ORDERS),
        lambda: bob.set_variable("least", 0),
        bob.run,
        as_user(project.dataflow("shop"), "bob").deploy,
    ):
        with pytest.raises(Refused, match="Only ann"):
            attempt()

    assert everything(draft) == before


def test_production_changes_only_by_request(shop):
    before = everything(shop.main)

    for attempt in (
        lambda: shop.main.transform("large", "select * from orders"),
        lambda: shop.main.transform("new", "select 1 as one"),
        lambda: shop.main.delete_transformation("total"),
        lambda: shop.main.import_frame("new_source", ORDERS),
        lambda: shop.main.import_frame("orders", ORDERS.slice(1), title="Orders"),
        lambda: shop.main.restore(1),
    ):
        with pytest.raises(Refused, match="only by an approved request"):
            attempt()

    assert everything(shop.main) == before


def test_the_owner_still_imports_sets_variables_and_runs_in_production(shop):
    shop.main.import_frame("orders", ORDERS.slice(0, 2))
    shop.main.set_variable("least", 0)
    assert states(shop.main) == {"orders": "up to date", "large": "stale", "total": "stale"}

    shop.main.run()

    assert total(shop.main) == 30


def test_creating_again_selects_a_draft_and_is_refused_in_production(project, draft):
    assert len(project.create_dataflow("shop").main.transformations()) == 2
    project.dataflow("shop").deploy()

    with pytest.raises(Refused, match="in production already"):
        project.create_dataflow("shop")


def test_a_sandbox_starts_afresh_and_touches_nothing_else(project, shop, home):
    sandbox = project.create_dataflow("play", sandbox=True)
    sandbox.main.import_frame("orders", ORDERS)
    sandbox.deploy()
    sandbox.create_branch("fix")

    again = project.create_dataflow("play", sandbox=True)

    assert (again.main.datasets(), again.info().branches, again.info().deployed) == ((), ("main",), False)
    assert catalog(home).list_namespaces() == [("shop",)]
    with pytest.raises(Refused, match="is not a sandbox"):
        project.create_dataflow("SHOP", sandbox=True)
    with pytest.raises(Refused, match="owned by ann"):
        project.as_user("bob").create_dataflow("play", sandbox=True)
    assert total(shop.main) == 50


def test_only_a_sandbox_builds_on_a_sandbox(project):
    sandbox = project.create_dataflow("play", sandbox=True)
    sandbox.main.import_frame("orders", ORDERS)
    sandbox.deploy(reference="orders")

    with pytest.raises(Refused, match="is a sandbox"):
        project.create_dataflow("real").main.transform("copy", "from play.orders")
    other = project.create_dataflow("more_play", sandbox=True).main
    other.transform("copy", "from play.orders")
    assert other.run().outcomes == {"copy": "computed"}


def test_handing_over_moves_every_right(shop):
    shop.set_owner("bob")

    with pytest.raises(Refused, match="Only bob"):
        shop.main.run()
    assert as_user(shop.main, "bob").run().status == "succeeded"


def test_only_its_owner_deletes_a_dataflow_and_not_while_it_is_read(project, draft, home):
    shop = project.dataflow("shop")
    shop.deploy(reference="total")
    reader = project.create_dataflow("report")
    reader.main.transform("copy", "from shop.total")

    with pytest.raises(Refused, match="Only ann"):
        as_user(shop, "bob").delete()
    with pytest.raises(Refused, match="is read by 'report'"):
        shop.delete()
    reader.delete()
    shop.delete()

    assert project.dataflows() == ()
    assert catalog(home).list_namespaces() == []
    assert files_of(home) == set()


@pytest.mark.parametrize("name", ["a.b", "", "a b", "../x", "main", "x" * 200])
def test_a_dataflow_name_must_suit_a_namespace(project, name):
    with pytest.raises(Invalid):
        project.create_dataflow(name)


def test_a_mistyped_dataflow_gets_the_nearest_match(project, draft):
    with pytest.raises(NotFound, match="Did you mean 'shop'"):
        project.dataflow("shpo")
