"""One shared project as a JupyterHub service. The Hub says who each caller is."""

import asyncio
import logging
import os
import re
import signal
from typing import Any
from urllib.parse import unquote, urlsplit

from tornado import httpserver, web

from ..api import Operation, wire
from ..engines.sandbox import Sandbox
from ..model.errors import BranchflowError, Invalid, Refused, Unavailable
from ..model.parties import Person
from .calls import CallHandler
from .host import Host
from .iceberg import PATH, CatalogHandler, bearer_token, unauthorised

_log = logging.getLogger(__name__)


@web.stream_request_body
class HubCallHandler(CallHandler):
    """Takes a token in the Authorization header alone. With no cookies, no other page can call on a user's behalf."""

    host: Host

    def initialize(self, host: Host, hub: Any, admins: frozenset[str]) -> None:
        self.host, self._hub, self._admins = host, hub, admins

    async def prepare(self) -> None:
        try:
            if (model := await _caller(self, self._hub, self.host)) is None:
                return self.decline(
                    Refused("The Hub does not let this caller use Branchflow.", "Ask its administrator."), 403
                )
            name = model["name"]
            if unquote(self.request.headers.get(wire.USER, "")) not in ("", name):
                return self.decline(
                    Refused(f"JupyterHub knows you as {name}, so you cannot go by another name."), 403
                )
            self.operation_type()
            return await self.accept(name, admin=name in self._admins or bool(model.get("admin")))
        except BranchflowError as error:
            return self.decline(error)

    async def post(self, _: str) -> None:
        await self.answer()


class HubCatalogHandler(CatalogHandler):
    def initialize(self, host: Host, hub: Any) -> None:
        self._host, self._hub = host, hub

    async def caller(self) -> str:
        if (model := await _caller(self, self._hub, self._host)) is None:
            raise unauthorised()
        return str(model["name"])

    async def ask(self, operation: Operation[Any], user: str) -> Any:
        return await self._host.read(operation, user)


async def _caller(handler: web.RequestHandler, hub: Any, host: Host) -> dict[str, Any] | None:
    if not re.fullmatch(r"[\w.~+/=-]+", token := bearer_token(handler)):
        return None
    try:
        model: dict[str, Any] | None = await hub.user_for_token(token, sync=False)
    except web.HTTPError:
        raise Unavailable("The service cannot reach JupyterHub to ask who you are.", "Try again.") from None
    if not (model and model.get("kind") == "user" and hub.check_scopes(hub.access_scopes, model)):
        return None
    person = Person(model["name"], tuple(sorted(model.get("groups") or ())))
    await host.off_loop(lambda: host.service().meet(person))
    return model


def serve(sandbox: Sandbox, admins: frozenset[str]) -> None:
    """Serve the project in `sandbox.home` until told to stop."""
    needed = (
        "JUPYTERHUB_API_TOKEN",
        "JUPYTERHUB_SERVICE_URL",
        "JUPYTERHUB_SERVICE_PREFIX",
        "JUPYTERHUB_OAUTH_ACCESS_SCOPES",
    )
    if lacking := [name for name in needed if not os.environ.get(name)]:
        raise Invalid(
            f"`branchflow serve` runs as a JupyterHub service, and {lacking[0]} is not set.",
            "Have the Hub start it, as `jupyter-config/hub/jupyterhub_config.py` does.",
        )
    logging.basicConfig(level=logging.WARNING)
    asyncio.run(_serve(sandbox, admins))


async def _serve(sandbox: Sandbox, admins: frozenset[str]) -> None:
    try:
        from jupyterhub.services.auth import HubAuth
    except ImportError:
        raise Unavailable(
            "JupyterHub is not installed here.", "Install the `hub` extra of branchflow-jupyter."
        ) from None
    # Analysts' own accounts must not be able to open the project behind the service's back.
    sandbox.home.mkdir(parents=True, exist_ok=True)
    sandbox.home.chmod(0o700)
    public = os.environ.get("JUPYTERHUB_PUBLIC_HUB_URL", "").rstrip("/").removesuffix("/hub")
    host = Host(sandbox.home, sandbox, lab=lambda: f"{public}/hub/user-redirect/" if public else None)
    await host.off_loop(host.service)
    try:
        sandbox.check()
    except Refused as refusal:
        _log.warning("%s", refusal)
    base, hub = re.escape(os.environ["JUPYTERHUB_SERVICE_PREFIX"].rstrip("/")), HubAuth(cache_max_age=30)
    calls = web.url(
        rf"{base}/{wire.PREFIX}([\w.]+)", HubCallHandler, {"host": host, "hub": hub, "admins": admins}
    )
    catalog = web.url(f"{base}/{PATH}", HubCatalogHandler, {"host": host, "hub": hub})
    server = httpserver.HTTPServer(web.Application([calls, catalog]))
    url = urlsplit(os.environ["JUPYTERHUB_SERVICE_URL"])
    server.listen(url.port or 80, url.hostname or "127.0.0.1")
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    await stopping.wait()
    server.stop()
    await asyncio.to_thread(host.close)
