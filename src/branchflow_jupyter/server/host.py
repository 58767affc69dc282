"""The project behind a server."""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from ..service import Service

T = TypeVar("T")

_TICK_SECONDS = 1
_RETRY_SECONDS = 10
_THREADS = 128
"""Following a run holds a thread, so there are many more than there are cores."""


class Host:
    """Opens the project on first use, so that a server that never uses Branchflow gains no folder."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._service: Service | None = None
        self._opening = threading.Lock()
        self._threads = ThreadPoolExecutor(_THREADS, "branchflow-call")
        self._stopping = threading.Event()
        threading.Thread(target=self._keep_time, name="branchflow-clock", daemon=True).start()

    def _keep_time(self) -> None:
        """Runs the project's schedules, from the moment that there is a project."""
        pause = _TICK_SECONDS
        while not self._stopping.wait(pause):
            try:
                if (self.home / "state.db").exists():
                    from ..service.schedules import tick

                    tick(self.service().project, datetime.now(UTC))
                pause = _TICK_SECONDS
            except Exception:
                logging.getLogger(__name__).exception("Branchflow could not run its schedules")
                pause = _RETRY_SECONDS

    def service(self) -> "Service":
        from ..service import Service

        with self._opening:
            if self._service is not None and not self._service.intact:
                self._service.close()
                self._service = None
            if self._service is None:
                self._service = Service(self.home, served=True)
            return self._service

    async def off_loop(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call something that blocks, without holding up the server's event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    def close(self) -> None:
        self._stopping.set()
        if self._service is not None:
            self._service.close()
        self._threads.shutdown(wait=False, cancel_futures=True)
