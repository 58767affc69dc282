"""The project behind a server."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from ..service import Service

T = TypeVar("T")

_THREADS = 128
"""Following a run holds a thread, so there are many more than there are cores."""


class Host:
    """Opens the project on first use, so that a server that never uses Branchflow gains no folder."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._service: Service | None = None
        self._opening = threading.Lock()
        self._threads = ThreadPoolExecutor(_THREADS, "branchflow-call")

    def service(self) -> "Service":
        from ..service import Service

        with self._opening:
            if self._service is not None and not self._service.intact:
                self._service.close()
                self._service = None
            if self._service is None:
                self._service = Service(self.home)
            return self._service

    async def off_loop(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call something that blocks, without holding up the server's event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    def close(self) -> None:
        if self._service is not None:
            self._service.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
