"""`branchflow catalog`."""

import argparse
import os
import secrets

from ..model.elsewhere import TOKEN_VARIABLE
from .running import Command, open_project


def declare(command: Command) -> None:
    catalog = command("catalog", "Serve a read-only Iceberg REST catalog on loopback, until interrupted.")
    catalog.add_argument("--port", type=int, default=8181, help="default: 8181, and 0 for any that is free")
    catalog.set_defaults(handler=_catalog)


def _catalog(args: argparse.Namespace) -> bool:
    import asyncio

    from ..server.catalog import serve_catalog

    given = os.environ.get(TOKEN_VARIABLE, "").strip()
    token = given or secrets.token_urlsafe(32)

    def announce(uri: str) -> None:
        print(f"URI: {uri}\nToken: {f'that in {TOKEN_VARIABLE}' if given else token}", flush=True)

    asyncio.run(serve_catalog(open_project(args), args.port, token, announce))
    return True
