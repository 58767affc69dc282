from contextlib import suppress

import pytest

from branchflow_jupyter import RunFailed
from branchflow_jupyter.state.database import now

from ..support import eventually
from .receivers import Hook, mail_server


@pytest.fixture
def closed_hook():
    with Hook() as hook:
        yield hook


@pytest.fixture
def hook(closed_hook):
    return closed_hook.open()


@pytest.fixture
def mailbox():
    with mail_server() as box:
        yield box


@pytest.fixture
def main(project):
    """Production, where the extractor `fetch` fails with the text of $trouble, unless that is empty."""
    main = project.create_dataflow("shop").main
    main.set_variable("trouble", "")
    main.transform("fetch", "select if($trouble = '', 1, error($trouble))::int as n")
    project.dataflow("shop").deploy()
    yield main
    # So that no retry is left for a port that something else may get.
    for dataflow in project.dataflows():
        project.dataflow(dataflow.name).delete()


def night(branch, trouble=""):
    """Run as a schedule does."""
    branch.set_variable("trouble", trouble)
    with suppress(RunFailed):
        branch.run(all=True)
    return branch.runs(1)[0]


def settled(branch):
    """Its first alert, once nothing is being sent."""
    eventually(
        lambda: all(not each.waiting or (each.retry and each.retry > now()) for each in branch.alerts())
    )
    return branch.alerts()[0]
