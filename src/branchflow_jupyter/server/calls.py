"""Turns an HTTP request into a call of the service, and its result into the response."""

import contextlib
from pathlib import Path
from typing import IO, Any

from tornado import iostream, web

from ..api import OPERATIONS, Operation, wire
from ..api.cancellation import Cancellation
from ..model import limits
from ..model.codec import decode, encode
from ..model.errors import BranchflowError, Invalid, NotFound, Problem, Unavailable, disk_trouble
from .host import Host, Relay

_STATUS = {"Invalid": 400, "NotFound": 404, "Refused": 409, "Unavailable": 503}
_LONGEST_JSON = 16 * 2**20
_CHUNK = 2**20


class CallHandler(web.RequestHandler):
    """A subclass authenticates in `prepare`, before any of the body is read, then calls `accept` or `decline`."""

    host: Host | Relay
    _upload: IO[bytes] | None = None
    _declined: tuple[BranchflowError, int | None] | None = None
    _failure: OSError | None = None
    _cancellation: Cancellation | None = None

    def operation_type(self) -> type[Operation[Any]]:
        if (route := self.path_args[0]) not in OPERATIONS:
            raise NotFound(
                f"There is no operation {route!r}.", "Restart the server and the kernel on one version."
            )
        return OPERATIONS[route]

    async def accept(self, user: str, *, admin: bool = False) -> None:
        self._user, self._admin, self._json = user, admin, bytearray()
        declared = self.request.headers.get(wire.JSON_LENGTH)
        length = self.request.headers.get("Content-Length", "0")
        if not (declared or length).isdecimal() or int(declared or length) > _LONGEST_JSON:
            raise Invalid(f"A call's arguments can have at most {_LONGEST_JSON // 2**20} MB.")
        self._json_length = int(declared) if declared else _LONGEST_JSON
        most = limits.UPLOAD_BYTES if declared else _LONGEST_JSON
        if length.isdecimal() and int(length) > most:
            raise Invalid(
                f"An import can have at most {most // 2**30} GB.", "Split the file, and append its parts."
            )
        self.request.connection.set_max_body_size(most)  # type: ignore[union-attr]
        if declared:
            self._upload = await self.host.off_loop(self.host.new_upload)

    def decline(self, error: BranchflowError, status: int | None = None) -> None:
        """Refuse from `prepare`. The body is read and thrown away first, or the caller might see only a reset."""
        self._declined = (error, status)
        length = self.request.headers.get("Content-Length", "0")
        if length.isdecimal() and int(length) > _LONGEST_JSON:
            self.refuse(error, status)

    async def data_received(self, chunk: bytes) -> None:
        if self._finished or self._declined:
            return
        room = self._json_length - len(self._json)
        self._json += chunk[:room]
        if self._upload and len(chunk) > room:
            try:
                await self.host.off_loop(self._upload.write, chunk[room:])
            except OSError as error:
                self._failure = error

    async def answer(self) -> None:
        if self._declined:
            return self.refuse(*self._declined)
        self._cancellation = Cancellation()
        # Tornado does not report a connection that closed on the heels of its request.
        if self.request.connection.stream.closed():  # type: ignore[union-attr]
            self._cancellation.cancel(_caller_gone())
        try:
            body, path = await self.host.off_loop(self._call, self._cancellation)
        except BranchflowError as error:
            return self.refuse(error)
        if path is None:
            self.set_header("Content-Type", "application/json")
            self.finish(body)
            return None
        try:
            await self._send_file(body, path)
        except iostream.StreamClosedError:
            pass
        finally:
            path.unlink(missing_ok=True)

    def _call(self, cancellation: Cancellation) -> tuple[bytes, Path | None]:
        from pydantic import ValidationError

        shape = self.operation_type()
        try:
            operation = decode(shape, bytes(self._json) or b"{}")
        except ValidationError as error:
            first = error.errors()[0]
            raise Invalid(
                f"Bad arguments for {shape.route}: {'.'.join(map(str, first['loc']))}: {first['msg']}."
            ) from None
        try:
            if self._upload:
                self._upload.close()
        except OSError as error:
            self._failure = error
        if self._failure:
            raise disk_trouble(self._failure)
        result, path = self.host.call(
            operation,
            self._user,
            Path(self._upload.name) if self._upload else None,
            self._admin,
            cancellation,
        )
        return encode(result, shape.result), path

    async def _send_file(self, body: bytes, path: Path) -> None:
        self.set_header("Content-Type", "application/octet-stream")
        self.set_header(wire.JSON_LENGTH, len(body))
        self.set_header("Content-Length", len(body) + path.stat().st_size)
        self.write(body)
        with path.open("rb") as file:
            while chunk := await self.host.off_loop(file.read, _CHUNK):
                self.write(chunk)
                await self.flush()

    def refuse(self, error: BranchflowError, status: int | None = None) -> None:
        problem = Problem.of(error)
        self.set_status(status or _STATUS.get(problem.kind, 500))
        self.set_header("Content-Type", "application/json")
        self.finish(encode(problem))

    def on_finish(self) -> None:
        if self._upload:
            with contextlib.suppress(OSError):
                self._upload.close()
            Path(self._upload.name).unlink(missing_ok=True)

    def on_connection_close(self) -> None:
        if self._cancellation:
            self._cancellation.cancel(_caller_gone())
        elif self._upload:
            self.on_finish()
        super().on_connection_close()


def _caller_gone() -> Unavailable:
    return Unavailable("The call was cancelled, because its caller has gone.")
