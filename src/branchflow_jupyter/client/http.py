"""The service behind a server."""

import http.client
import io
import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from typing import IO, TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qs, quote, urlsplit

from ..api import Operation, wire
from ..api.cancellation import Cancellation
from ..model.codec import decode, encode
from ..model.errors import BranchflowError, Problem, Refused, Unavailable
from .transport import Upload

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

R = TypeVar("R")
Connect = Callable[[], http.client.HTTPConnection]

_CONNECT_SECONDS = 10


class HttpTransport:
    """It carries a credential, so it uses no proxy from the environment and follows no redirect."""

    in_step = False

    def __init__(self, connect: Connect, base_path: str, credentials: Mapping[str, str], label: str) -> None:
        self._connect = connect
        self._path = f"{base_path.rstrip('/')}/{wire.PREFIX}"
        self._credentials = credentials
        self.label = label
        self.implied_user: str | None = None

    @classmethod
    def to_url(cls, url: str, token: str | None = None) -> "HttpTransport":
        """A `?token=` in the URL is used, as in the address that Jupyter prints."""
        parts = urlsplit(url)
        token = parse_qs(parts.query).get("token", [token])[0]
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        path = parts.path.rstrip("/").removesuffix("/lab")
        return cls(
            lambda: kind(parts.hostname or "", parts.port, timeout=_CONNECT_SECONDS),
            path,
            {"Authorization": f"token {token}"} if token else {},
            f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{path}",
        )

    @classmethod
    def to_own_server(cls, info: Mapping[str, Any], key: str, certificate: str | None) -> "HttpTransport":
        """The Jupyter Server that started this kernel, as its info file describes it."""
        host = {"0.0.0.0": "127.0.0.1", "::": "::1", "*": "localhost"}.get(info["hostname"], info["hostname"])

        def connect() -> http.client.HTTPConnection:
            if info["sock"]:
                return _SocketConnection(info["sock"])
            if not certificate:
                return http.client.HTTPConnection(host, info["port"], timeout=_CONNECT_SECONDS)
            # It is trusted for being the server's own certificate, whatever name it bears and whoever signed it.
            context = ssl.create_default_context(cafile=certificate)
            context.check_hostname = False
            context.verify_flags = ssl.VERIFY_X509_PARTIAL_CHAIN
            return http.client.HTTPSConnection(host, info["port"], timeout=_CONNECT_SECONDS, context=context)

        return cls(connect, info["base_url"], {wire.KEY: key}, "this notebook's Jupyter Server")

    def call(
        self,
        operation: Operation[R],
        user: str,
        upload: Upload | None = None,
        cancellation: Cancellation | None = None,
    ) -> R:
        with self._post(operation, user, upload, cancellation) as response:
            result: R = decode(operation.result, response.read())
            return result

    @contextmanager
    def download(
        self, operation: Operation[R], user: str, cancellation: Cancellation | None = None
    ) -> Iterator[tuple[R, IO[bytes]]]:
        with self._post(operation, user, None, cancellation) as response:
            yield decode(operation.result, response.read(int(response.headers[wire.JSON_LENGTH]))), response
            if response.read(1) or response.length:
                raise http.client.IncompleteRead(b"")

    @contextmanager
    def _post(
        self, operation: Operation[Any], user: str, upload: Upload | None, cancellation: Cancellation | None
    ) -> Iterator[http.client.HTTPResponse]:
        body, headers = (
            encode(operation),
            {**self._credentials, wire.IMPLIED_USER if user == self.implied_user else wire.USER: quote(user)},
        )
        with closing(self._connect()) as connection:
            try:
                connection.connect()
            except OSError as error:
                raise self._unreachable(error) from None
            connection.sock.settimeout(None)
            try:
                with _hanging_up(connection.sock, cancellation):
                    if upload is None:
                        connection.request("POST", self._path + operation.route, body, headers)
                    else:
                        self._send_with_bytes(connection, operation.route, body, headers, upload)
                    response = connection.getresponse()
                    if response.status != 200:
                        raise self._error(response)
                    yield response
            except (ConnectionError, http.client.HTTPException, ssl.SSLError) as error:
                if cancellation:
                    cancellation.check()
                raise self._unreachable(error) from None

    def _send_with_bytes(
        self,
        connection: http.client.HTTPConnection,
        route: str,
        body: bytes,
        headers: dict[str, str],
        upload: Upload,
    ) -> None:
        connection.putrequest("POST", self._path + route)
        for name, value in {
            **headers,
            wire.JSON_LENGTH: str(len(body)),
            "Transfer-Encoding": "chunked",
        }.items():
            connection.putheader(name, value)
        connection.endheaders()
        chunks = _Chunks(connection)
        chunks.write(body)
        upload(chunks)  # type: ignore[arg-type]
        # Only a whole upload gets its last chunk, so the server never takes a part for the whole.
        connection.send(b"0\r\n\r\n")

    def _error(self, response: http.client.HTTPResponse) -> BranchflowError:
        try:
            return decode(Problem, response.read()).error()
        except ValueError:
            if response.status in (401, 403):
                return Refused(
                    f"{self.label} refused the credentials.", "Add its token to the URL, as `?token=…`."
                )
            return Unavailable(
                f"{self.label} answered {response.status} {response.reason}.",
                "Check that branchflow-jupyter is installed where it runs, and look at its log.",
            )

    def _unreachable(self, error: Exception) -> Unavailable:
        return Unavailable(
            f"Cannot reach {self.label}: {error}.", "Check that it is running, then try again."
        )


def _hanging_up(sock: socket.socket, cancellation: Cancellation | None) -> AbstractContextManager[None]:
    """The server cancels a call whose connection has closed."""

    def hang_up(_: BranchflowError) -> None:
        # Unlike closing, this wakes the thread that is reading. TLS's own `shutdown` would upset that thread.
        with suppress(OSError):
            socket.socket.shutdown(sock, socket.SHUT_RDWR)

    return cancellation.stopping(hang_up) if cancellation else nullcontext()


class _Chunks(io.RawIOBase):
    """A file whose writes are the chunks of a request's body."""

    def __init__(self, connection: http.client.HTTPConnection) -> None:
        self._connection = connection

    def writable(self) -> bool:
        return True

    def write(self, data: "ReadableBuffer") -> int:
        if chunk := bytes(data):
            self._connection.send(b"%x\r\n%s\r\n" % (len(chunk), chunk))
        return len(chunk)


class _SocketConnection(http.client.HTTPConnection):
    def __init__(self, path: str) -> None:
        super().__init__("localhost")
        self._socket_path = path

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.connect(self._socket_path)
