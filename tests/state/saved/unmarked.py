"""Makes projects whose batches have no marks, as in formats up to 0004."""

from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from branchflow_jupyter.model import births
from branchflow_jupyter.service import Service
from branchflow_jupyter.state import ledgers
from branchflow_jupyter.state.database import Cache


@contextmanager
def in_an_earlier_format(project, wanted=True):
    """The project is then upgraded, as by a new process."""
    if not wanted:
        yield
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(births, "marked", lambda batch, *_: batch)
        patch.setattr(ledgers, "_LOADED", Cache(5000))
        yield
    opened = project.transport._service.project
    with opened.db.write() as tx:
        tx.execute(sa.text("drop table heirs"))
        tx.execute(sa.text("update alembic_version set version_num = '0004'"))
    project.transport._service = Service(opened.home, sandbox=opened.sandbox)
