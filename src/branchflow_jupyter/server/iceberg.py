"""Answers the reading half of Iceberg's REST catalog protocol."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from tornado import web

from ..api import BranchRef, Operation
from ..api.catalog import ListNamespaces, ListTables, LoadTable
from ..model.elsewhere import PRODUCTION
from ..model.errors import BranchflowError, Invalid, NotFound, Refused, Unavailable

PATH = r"branchflow/iceberg(?:/.*)?"

_ENDPOINTS = [
    "GET /v1/{prefix}/namespaces",
    "GET /v1/{prefix}/namespaces/{namespace}",
    "HEAD /v1/{prefix}/namespaces/{namespace}",
    "GET /v1/{prefix}/namespaces/{namespace}/tables",
    "GET /v1/{prefix}/namespaces/{namespace}/tables/{table}",
    "HEAD /v1/{prefix}/namespaces/{namespace}/tables/{table}",
]
_PAGE = 1_000


@dataclass
class Declined(Exception):
    """An error in the protocol's own terms."""

    status: int
    type: str
    message: str


def unauthorised() -> Declined:
    return Declined(401, "NotAuthorizedException", "Send a valid token, as `Authorization: Bearer TOKEN`.")


def bearer_token(handler: web.RequestHandler) -> str:
    scheme, _, token = handler.request.headers.get("Authorization", "").partition(" ")
    return token.strip() if scheme.lower() in ("token", "bearer") else ""


class CatalogHandler(web.RequestHandler):
    """A subclass says who the caller is, and how the service is reached."""

    async def caller(self) -> str:
        """Raises `Declined` for one who may not read."""
        raise NotImplementedError

    async def ask(self, operation: Operation[Any], user: str) -> Any:
        raise NotImplementedError

    def check_xsrf_cookie(self) -> None:
        """Nothing here changes anything."""

    async def _respond(self) -> None:
        try:
            self._user = await self.caller()
            body = await self._answer()
        except (Declined, BranchflowError) as error:
            self._decline(error if isinstance(error, Declined) else _in_its_terms(error))
        else:
            self._reply(204 if self.request.method == "HEAD" else 200, body)

    def write_error(self, status_code: int, **_: Any) -> None:
        """For what Tornado refuses by itself, and for what nobody expected. Clients cannot read its page."""
        kind = "InternalServerError" if status_code >= 500 else "BadRequestException"
        self._decline(Declined(status_code, kind, f"{HTTPStatus(status_code).phrase}."))

    def _decline(self, declined: Declined) -> None:
        error = {"message": declined.message, "type": declined.type, "code": declined.status}
        self._reply(declined.status, {"error": error})

    def _reply(self, status: int, body: dict[str, Any]) -> None:
        self.set_status(status)
        self.set_header("Content-Type", "application/json")
        self.set_header("X-Content-Type-Options", "nosniff")
        if status == 401:
            self.set_header("WWW-Authenticate", "Bearer")
        self.finish(None if self.request.method == "HEAD" else json.dumps(body))

    get = head = post = put = patch = delete = options = _respond

    async def _answer(self) -> dict[str, Any]:
        if self.request.method not in ("GET", "HEAD"):
            raise Declined(
                403, "ForbiddenException", "This catalog is read-only. Datasets change in Branchflow."
            )
        rest = self.request.path.rpartition("branchflow/iceberg/")[2].strip("/")
        match [unquote(each) for each in rest.split("/")]:
            case ["v1", "config"]:
                on = _branch_named(self.get_query_argument("warehouse", ""))
                await self._found(ListNamespaces(on), "Warehouse")
                return {
                    "defaults": {},
                    "overrides": {"prefix": _prefix(on)} if on else {},
                    "endpoints": _ENDPOINTS,
                }
            case ["v1", "namespaces", *path]:
                return await self._under(None, path)
            case ["v1", prefix, "namespaces", *path]:
                return await self._under(_branch_in(prefix), path)
        raise _no_route()

    async def _under(self, on: BranchRef | None, path: list[str]) -> dict[str, Any]:
        if on:
            await self._found(ListNamespaces(on), "Warehouse")
        namespace = path[0] if path else self.get_query_argument("parent", "")
        if not (path or namespace):
            names, token = self._page(await self._found(ListNamespaces(on), "Warehouse"))
            return {"namespaces": [[each] for each in names], "next-page-token": token}
        match path[1:]:
            case ["tables", name]:
                table = await self._found(LoadTable(namespace, name, on), "Table")
                return {
                    "metadata-location": table.location,
                    "metadata": json.loads(table.metadata),
                    "config": table.config,
                }
            case ["views", name]:
                raise Declined(404, "NoSuchViewException", f"There is no view {name!r}.")
            case [] | ["tables" | "views"] as wanted:
                tables = await self._found(ListTables(namespace, on), "Namespace")
                if not wanted:
                    return {"namespace": [namespace], "properties": {}} if path else {"namespaces": []}
                names, token = self._page(tables if wanted == ["tables"] else ())
                identifiers = [{"namespace": [namespace], "name": each} for each in names]
                return {"identifiers": identifiers, "next-page-token": token}
        raise _no_route()

    async def _found(self, operation: Operation[Any], subject: str) -> Any:
        try:
            return await self.ask(operation, self._user)
        except NotFound as error:
            raise Declined(404, f"NoSuch{subject}Exception", _in_a_line(error)) from None

    def _page(self, names: Sequence[str]) -> tuple[Sequence[str], str | None]:
        """A caller that sends no token, not even an empty one, gets them all. A token is the last name given."""
        token, size = (
            self.get_query_argument("pageToken", None),
            self.get_query_argument("pageSize", str(_PAGE)),
        )
        if not (size.isdecimal() and len(size) < 10 and int(size)):
            raise Invalid("`pageSize` must be a whole number above 0.")
        if token is None:
            return names, None
        later = [each for each in names if each > _decoded(token)] if token else names
        page = later[: int(size)]
        return page, page[-1].encode().hex() if len(page) < len(later) else None


def _branch_named(warehouse: str) -> BranchRef | None:
    dataflow, at, branch = warehouse.partition("@")
    if not at and warehouse not in ("", PRODUCTION):
        advice = f"Production is {PRODUCTION!r}, and a branch is DATAFLOW@BRANCH."
        raise Declined(404, "NoSuchWarehouseException", f"There is no warehouse {warehouse!r}. {advice}")
    return BranchRef(dataflow, branch) if at else None


def _prefix(on: BranchRef) -> str:
    """Clients differ in what they escape, so it has nothing that needs it."""
    return f"{on.dataflow}@{on.branch}".encode().hex()


def _branch_in(prefix: str) -> BranchRef | None:
    return _branch_named(_decoded(prefix))


def _decoded(text: str) -> str:
    try:
        return bytes.fromhex(text).decode()
    except ValueError:
        raise Invalid(f"{text!r} is no prefix or page token that this catalog gave.") from None


def _no_route() -> Declined:
    return Declined(404, "NotFoundException", "This catalog has no such route.")


def _in_a_line(error: BranchflowError) -> str:
    return f"{error.message} {error.hint or ''}".strip()


def _in_its_terms(error: BranchflowError) -> Declined:
    if isinstance(error, Unavailable):
        return Declined(503, "ServiceUnavailableException", _in_a_line(error))
    if isinstance(error, Refused):
        return Declined(403, "ForbiddenException", _in_a_line(error))
    if isinstance(error, Refused):
        return Declined(403, "ForbiddenException", _in_a_line(error))
    return Declined(400, "BadRequestException", _in_a_line(error))
