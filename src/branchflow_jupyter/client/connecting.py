"""Finds the project."""

import json
import os
from pathlib import Path

from ..api import wire
from ..api.settings import HOME_FOLDER, default_user
from ..model.errors import NotFound
from ..model.names import check_user_name
from ..worker.protocol import STEP_VARIABLE
from .project import Project
from .transport import Transport


def connect(
    home_or_url: str | os.PathLike[str] | None = None, user: str | None = None, *, create: bool = True
) -> Project:
    """Open a project: a folder, or the URL of a server.

    By default it is `BRANCHFLOW_URL`, else `BRANCHFLOW_HOME`, else that of the Jupyter Server that started
    this kernel, else the nearest `.branchflow` at or above the working directory, else a new one there,
    unless `create` is false.
    """
    check_user_name(user := default_user() if user is None else user)
    where = os.fspath(
        home_or_url or os.environ.get("BRANCHFLOW_URL") or os.environ.get("BRANCHFLOW_HOME") or ""
    )
    return Project(_transport(where, create), user)


def _transport(where: str, create: bool) -> Transport:
    from .http import HttpTransport

    if step := os.environ.get(STEP_VARIABLE):
        from .in_step import StepTransport

        return StepTransport(Path(step))
    if where.startswith(("http://", "https://")):
        return HttpTransport.to_url(where)
    server = json.loads(os.environ.get(wire.SERVER_VARIABLE, "{}"))
    home = Path(where or server.get("home") or _nearest_home()).expanduser().resolve()
    if server and home == Path(server["home"]) and (info := Path(server["info_file"])).exists():
        return HttpTransport.to_own_server(json.loads(info.read_text()), server["key"], server["certificate"])
    if not create and not (home / "state.db").exists():
        raise NotFound(
            f"There is no project in {str(home)!r}.", "Name its folder with BRANCHFLOW_HOME or `--home`."
        )
    from .local import LocalTransport  # The service and its libraries load only where it runs.

    return LocalTransport(home)


def _nearest_home() -> Path:
    here = Path.cwd()
    candidates = (folder / HOME_FOLDER for folder in (here, *here.parents))
    return next((home for home in candidates if home.is_dir()), here / HOME_FOLDER)
