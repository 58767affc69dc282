"""Tells JupyterLab which branch a notebook is on, for its status bar."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict

from .session import Session

MIME_TYPE = "application/vnd.branchflow.branch+json"


def announce(session: Session) -> None:
    """Update a display that no cell has. Every other front end ignores that, and no notebook saves it."""
    if (kernel := getattr(session.shell, "kernel", None)) is None:
        return
    told = {"on": session.ref and asdict(session.ref), "gone": session.branch_is_gone}
    content = {"data": {MIME_TYPE: told}, "metadata": {}, "transient": {"display_id": "branchflow-branch"}}
    # Not through the display publisher, which `%%capture` replaces.
    kernel.send_response(kernel.iopub_socket, "update_display_data", content)


@contextmanager
def announcing_a_move(session: Session) -> Iterator[None]:
    before = session.ref, session.branch_is_gone
    try:
        yield
    finally:
        if (session.ref, session.branch_is_gone) != before:
            announce(session)
