"""Adds Branchflow's route to a Jupyter Server, and tells its kernels how to reach it."""

import asyncio
import json
import os
import secrets
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from jupyter_core.utils import ensure_async
from jupyter_server.auth import IdentityProvider, User
from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.extension.application import ExtensionApp
from tornado import web

from ..api import Operation, wire
from ..api.settings import HOME_FOLDER, default_user
from ..model.alert_places import lab_address
from ..model.errors import BranchflowError, Invalid, Refused
from .calls import CallHandler
from .host import Host, Relay
from .iceberg import PATH, CatalogHandler, Declined, unauthorised
from .saving import retract_outputs

RESOURCE = "branchflow"
"""What an authorizer is asked about, with the action `read`, `write` or `execute`."""


class _KernelIdentity(IdentityProvider):
    """Stands in for the server's own on a request that has shown the kernels' key."""

    def get_user(self, handler: web.RequestHandler) -> User:
        return User("branchflow-kernel")

    def is_token_authenticated(self, handler: web.RequestHandler) -> bool:
        return True


@web.stream_request_body
class JupyterCallHandler(CallHandler, APIHandler):
    def initialize(self, host: Host | Relay, key: str, kernels: IdentityProvider) -> None:
        self.host, self._key, self._kernels = host, key, kernels

    @property
    def from_kernel(self) -> bool:
        return secrets.compare_digest(
            self.request.headers.get(wire.KEY, "").encode(), getattr(self, "_key", "?").encode()
        )

    @property
    def identity_provider(self) -> IdentityProvider:
        return self._kernels if hasattr(self, "_key") and self.from_kernel else super().identity_provider

    async def prepare(self) -> None:  # type: ignore[override]
        await APIHandler.prepare(self)
        if self.request.method != "POST":
            return
        if not self.current_user:
            raise web.HTTPError(403)
        try:
            action = self.operation_type().access
            # A kernel runs any code as the server's user, so there is nothing that an authorizer could keep from it.
            if self.from_kernel or await ensure_async(
                self.authorizer.is_authorized(self, self.current_user, action, RESOURCE)
            ):
                await self.accept(
                    unquote(
                        self.request.headers.get(wire.USER) or self.request.headers.get(wire.IMPLIED_USER, "")
                    )
                    or default_user(),
                    admin=True,  # Its user can run programs on this machine anyway.
                )
            else:
                self.decline(Refused(f"This server does not allow you to {action} in Branchflow."), 403)
        except BranchflowError as error:
            self.decline(error)

    @web.authenticated
    async def post(self, _: str) -> None:
        await self.answer()


class JupyterCatalogHandler(CatalogHandler, JupyterHandler):
    def initialize(self, host: Host | Relay) -> None:
        self._host = host

    async def prepare(self) -> None:  # type: ignore[override]
        await JupyterHandler.prepare(self, _redirect_to_login=False)

    async def caller(self) -> str:
        if not self.current_user:
            raise unauthorised()
        if not await ensure_async(self.authorizer.is_authorized(self, self.current_user, "read", RESOURCE)):
            raise Declined(403, "ForbiddenException", "This server does not allow you to read in Branchflow.")
        return default_user()

    async def ask(self, operation: Operation[Any], user: str) -> Any:
        return await self._host.read(operation, user)


class BranchflowExtension(ExtensionApp):
    name = "branchflow"

    def initialize_handlers(self) -> None:
        app = self.serverapp
        assert app is not None
        home = (
            Path(os.environ.get("BRANCHFLOW_HOME") or Path(app.root_dir, HOME_FOLDER)).expanduser().resolve()
        )
        url, key = os.environ.get("BRANCHFLOW_URL", ""), secrets.token_urlsafe(32)
        # Noted once here, so that no other thread adds a key while the server reads the times.
        self._note_activity()
        self._host = Relay(url) if url else Host(home, on_activity=self._note_activity, lab=self._address)
        arguments: dict[str, Any] = {"host": self._host, "key": key, "kernels": _KernelIdentity(token=key)}
        self.handlers.append((rf"/{wire.PREFIX}([\w.]+)", JupyterCallHandler, arguments))
        self.handlers.append((f"/{PATH}", JupyterCatalogHandler, {"host": self._host}))
        app.contents_manager.register_pre_save_hook(lambda model, **_: retract_outputs(self._host, model))
        # The info file, and not the URL: a port of 0 is settled only later. The key works on password servers too.
        certificate = app.certfile and str(Path(app.certfile).resolve())
        os.environ[wire.SERVER_VARIABLE] = json.dumps(
            {"info_file": str(app.info_file), "key": key, "home": str(home), "certificate": certificate}
        )
        if "BRANCHFLOW_HOME" in os.environ:
            os.environ["BRANCHFLOW_HOME"] = str(home)

    def current_activity(self) -> list[str]:
        """While there is any, the server does not shut down for being idle."""
        return [f"run {number}" for number in self._host.active_runs()]

    def _address(self) -> str | None:
        app = self.serverapp
        assert app is not None
        known = os.environ.get("JUPYTERHUB_PUBLIC_URL") or app.custom_display_url or app.connection_url
        with suppress(Invalid):  # It listens on a Unix socket.
            return lab_address(known)
        return None

    def _note_activity(self) -> None:
        """The idle time counts from this, and it is all that JupyterHub's culler sees."""
        assert self.serverapp is not None
        self.serverapp.web_app.settings["last_activity_times"][self.name] = datetime.now(UTC)

    async def stop_extension(self) -> None:
        await asyncio.to_thread(self._host.close)
