"""Finds the project."""

import json
import os
from pathlib import Path

from ..api import wire
from ..api.settings import HOME_FOLDER, default_user
from ..model.errors import NotFound
from ..model.names import check_user_name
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
    name = default_user() if user is None else user
    check_user_name(name)
    where = os.fspath(
        home_or_url or os.environ.get("BRANCHFLOW_URL") or os.environ.get("BRANCHFLOW_HOME") or ""
    )
    return Project(_transport(where, create, implied_user=name if user is None else None), name)


def _transport(where: str, create: bool, implied_user: str | None) -> Transport:
    from .http import HttpTransport

    if step := os.environ.get(wire.STEP_VARIABLE):
        from .in_step import StepTransport

        return StepTransport(Path(step))
    if where.startswith(("http://", "https://")):
        # The Hub's token goes to the team's service, and to no other address that someone passes.
        is_teams = where.rstrip("/") == os.environ.get("BRANCHFLOW_URL", "").rstrip("/")
        transport = HttpTransport.to_url(where, os.environ.get("JUPYTERHUB_API_TOKEN") if is_teams else None)
        transport.implied_user = implied_user
        return transport
    home, server = find_home(where, create=create), _own_server()
    if server and home == Path(server["home"]) and (info := Path(server["info_file"])).exists():
        return HttpTransport.to_own_server(json.loads(info.read_text()), server["key"], server["certificate"])
    from .local import LocalTransport  # The service and its libraries load only where it runs.

    return LocalTransport(home)


def _own_server() -> dict[str, str]:
    return dict(json.loads(os.environ.get(wire.SERVER_VARIABLE, "{}")))


def find_home(where: str, *, create: bool) -> Path:
    here = Path.cwd()
    candidates = (folder / HOME_FOLDER for folder in (here, *here.parents))
    nearest = next((home for home in candidates if home.is_dir()), here / HOME_FOLDER)
    home = Path(where or _own_server().get("home") or nearest).expanduser().resolve()
    if not create and not (home / "state.db").exists():
        raise NotFound(
            f"There is no project in {str(home)!r}.", "Name its folder with BRANCHFLOW_HOME or `--home`."
        )
    return home
