"""The service in this process."""

import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TypeVar

from ..api import Operation
from ..api.cancellation import Cancellation
from ..model.errors import disk_trouble
from ..service import Service
from .transport import Upload

R = TypeVar("R")

_open: weakref.WeakValueDictionary[Path, Service] = weakref.WeakValueDictionary()
_opening = threading.Lock()


def _service(home: Path) -> Service:
    """Connections to one folder share a service, which closes once they and its runs have all gone."""
    with _opening:
        if (service := _open.get(home)) is None or not service.intact:
            service = _open[home] = Service(home)
        return service


class LocalTransport:
    """Whoever can open the folder administers it."""

    in_step = False

    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().resolve()
        self._service = _service(self.home)

    def call(
        self,
        operation: Operation[R],
        user: str,
        upload: Upload | None = None,
        cancellation: Cancellation | None = None,
    ) -> R:
        if not self._service.intact:
            self._service = _service(self.home)
        path = None
        if upload:
            path = self._service.project.scratch_file()
            try:
                with path.open("wb") as file:
                    upload(file)
            except BaseException as error:
                path.unlink(missing_ok=True)
                if isinstance(error, OSError):
                    raise disk_trouble(error) from None
                raise
        result: R = self._service.call(operation, user, path, admin=True, cancellation=cancellation)
        return result

    @contextmanager
    def download(self, operation: Operation[R], user: str) -> Iterator[tuple[R, IO[bytes]]]:
        reply = self._service.call(operation, user)
        try:
            with reply.path.open("rb") as file:
                yield reply.result, file
        finally:
            reply.path.unlink()
