import pytest

from branchflow_jupyter import Refused

from ..support import as_user, merge, total

LARGE = "select id, amount * {} as amount\nfrom orders\nwhere amount >= {}"


def test_a_notebook_approves_what_it_has_shown(notebook, project, shop):
    bobs = as_user(shop, "bob").create_branch("bobs")
    bobs.transform("large", "from orders")
    request = bobs.submit("All")
    notebook(f"%dataflow use shop\n%merge show {request.id}")
    bobs.transform("large", "from orders limit 1")
    project.request(request.id)

    with pytest.raises(Refused, match="changed since"):
        notebook(f"%merge approve {request.id}")
    notebook(f"%merge show {request.id}\n%merge approve {request.id}")
    assert total(shop.main) == 10


@pytest.mark.parametrize(("options", "expected"), [("--combine", 60), ("--mine --drop-edits", 30)])
def test_the_targets_other_edits_are_combined_or_dropped_by_name(notebook, shop, branch, options, expected):
    other = shop.create_branch("other")
    other.transform("large", LARGE.format(2, 10))
    branch.transform("large", "select id, amount\nfrom orders\nwhere amount >= 30")
    merge(other)
    assert "--combine" in notebook.text("%dataflow use shop\n%branch switch fix\n%merge submit --title Mine")
    with pytest.raises(Refused, match="not in conflict"):
        notebook("%merge resolve --name large --mine")

    assert "It undoes work of request 1" in notebook.text(f"%merge resolve --name large {options}")
    notebook("%merge approve")
    assert total(shop.main) == expected
    assert "reverted by request 3" in notebook.text("%merge revert\n%merge approve\n%merge list")


def test_deleting_a_produced_column_says_that_it_comes_back(notebook, shop, branch):
    branch.transform("large", "select *, 'x' as note from orders")
    branch.run()

    with pytest.raises(Refused, match="So does approving a request"):
        notebook("%dataflow use shop\n%branch switch fix\n%dataset drop-column large note")
    shown = notebook.text("%dataset drop-column large note --yes\n%merge submit --title Noted")
    assert "approval brings it back, for good" in shown


def test_a_diff_takes_a_tolerance_and_drops_the_key(notebook, draft, project):
    draft.transform("ratio", "select 1 as id, 0.3::double as x", key="id")
    (shop := project.dataflow("shop")).deploy()
    notebook("%dataflow use shop\n%branch create noisy")
    shop.branch("noisy").transform("ratio", "select 1 as id, 0.1::double + 0.2::double as x")
    notebook("%run_transform")

    assert "0 added, 0 removed, 1 changed" in notebook.text("%diff ratio")
    assert "1 added, 1 removed, 0 changed" in notebook.text("%diff ratio --no-key")
    assert "0 changed, 1 unchanged" in notebook.text("%diff ratio --tolerance 1e-9")
    same = notebook.text("%diff --tolerance 1e-9").partition("The same rows on both")[2]
    assert "ratio" in same
    assert "Floats within 1e-09 count as equal." in same
