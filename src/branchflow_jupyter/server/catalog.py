"""Serves the catalog alone, on loopback. It runs no schedule."""

import asyncio
import secrets
from collections.abc import Callable
from typing import Any

from tornado import httpserver, netutil, web

from ..api import Operation
from ..client import Project
from ..model.errors import Unavailable
from .iceberg import PATH, CatalogHandler, bearer_token, unauthorised


class _Handler(CatalogHandler):
    def initialize(self, project: Project, token: str) -> None:
        self._project, self._token = project, token

    async def caller(self) -> str:
        if not secrets.compare_digest(bearer_token(self).encode(), self._token.encode()):
            raise unauthorised()
        return ""

    async def ask(self, operation: Operation[Any], user: str) -> Any:
        return await asyncio.to_thread(self._project.call, operation)


async def serve_catalog(project: Project, port: int, token: str, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `announce` is given the catalog's URI once that answers."""
    try:
        sockets = netutil.bind_sockets(port, "127.0.0.1")
    except (OSError, OverflowError) as error:
        raise Unavailable(f"Port {port} cannot be used: {error}.", "Choose another.") from None
    application = web.Application([(f"/{PATH}", _Handler, {"project": project, "token": token})])
    httpserver.HTTPServer(application, max_body_size=2**20).add_sockets(sockets)
    announce(f"http://127.0.0.1:{sockets[0].getsockname()[1]}/branchflow/iceberg")
    await asyncio.Event().wait()
