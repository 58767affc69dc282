"""A team's project in this process. `tests/team` has the Hub that vouches for names and groups."""

import pyarrow as pa
import pytest

from branchflow_jupyter import connect
from branchflow_jupyter.engines.sandbox import Sandbox
from branchflow_jupyter.model.parties import Person
from branchflow_jupyter.service import Service

from ..databases.conftest import postgresql, postgresql_port  # noqa: F401

CLOSED = "not granted to"
PEOPLE = pa.table({"id": [1, 2, 3], "name": ["Ada", "Bo", "Cy"], "pay": [10, 20, 30]})


def serve(project, home, **folders):
    """From here on the project is a team's."""
    project.transport._service = service = Service(home, sandbox=Sandbox(home, **folders))
    return service


@pytest.fixture
def service(home, project):
    return serve(project, home)


@pytest.fixture
def team(home, service):
    """Gives a user's view of the project, once the Hub has named their groups."""

    def member(name, *groups):
        service.meet(Person(name, groups))
        project = connect(home, name)
        project.transport._service = service
        return project

    return member


@pytest.fixture
def bob(project, service):
    return project.as_user("bob")


def bobs_branch(main, name="bobs"):
    return main.link.as_user("bob").dataflow(main.ref.dataflow).create_branch(name)


def staff(project, level="confidential"):
    """people → pay → total, beside teams, which everyone may read."""
    main = project.create_dataflow("hr").main
    main.import_frame("people", PEOPLE, sensitivity=level, key="id")
    main.import_frame("teams", PEOPLE.select(["id"]))
    main.transform("pay", "select id, pay from people")
    main.transform("total", "select sum(pay) as pay from pay")
    return main


@pytest.fixture
def hr(project, service):
    """Ann's production."""
    main = staff(project)
    project.dataflow("hr").deploy(reference_all=True)
    return main
