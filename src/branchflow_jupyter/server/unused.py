"""Answers what JupyterLab asks as it starts, so that merely opening it makes no project folder."""

import time
from pathlib import Path
from typing import Any

from ..api import Operation
from ..api.cancellation import Cancellation
from ..api.catalog import ListNamespaces
from ..api.dataflows import Identity, ListDataflows, WhoAmI
from ..api.graph import Events, WatchEvents
from ..model.names import check_user_name

_LONGEST_WAIT = 30.0
_PAUSE = 0.1


def answer_while_unused(
    home: Path, operation: Operation[Any], user: str, cancellation: Cancellation
) -> object | None:
    """What an empty project would answer. None if there is a project, or the operation needs one."""
    database = home / "state.db"
    if database.exists():
        return None
    match operation:
        case WhoAmI():
            check_user_name(user)
            return Identity(user, str(home), (), admin=True)
        case ListDataflows() | ListNamespaces(on=None):
            return ()
        case WatchEvents(after=after, wait=wait):
            deadline = time.monotonic() + (min(wait, _LONGEST_WAIT) if after == 0 else 0)
            while time.monotonic() < deadline and not cancellation.wait(_PAUSE):
                if database.exists():
                    return None
            return Events(0, ())
    return None
