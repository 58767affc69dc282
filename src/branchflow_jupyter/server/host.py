"""What stands behind a server's route: the project itself, or a team's service."""

import asyncio
import logging
import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, TypeVar

from ..api import Operation
from ..api.cancellation import Cancellation, OpenCalls
from .unused import answer_while_unused

if TYPE_CHECKING:
    from ..engines.sandbox import Sandbox
    from ..service import Service
    from ..service.core.project import Project

T = TypeVar("T")

_THREADS = 512
"""Each open panel and each run that is followed holds a thread, so there are many more than there are cores."""
_RETRY_SECONDS = 60


class Backend:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(_THREADS, "branchflow-call")
        self._calls = OpenCalls()

    async def off_loop(self, function: Callable[..., T], *arguments: Any) -> T:
        """Call something that blocks, without holding up the server's event loop."""
        return await asyncio.get_running_loop().run_in_executor(self._threads, function, *arguments)

    def call(
        self,
        operation: Operation[Any],
        user: str,
        upload: Path | None,
        admin: bool,
        cancellation: Cancellation,
    ) -> tuple[Any, Path | None]:
        """The result, and the file of bytes that comes with it."""
        raise NotImplementedError

    async def read(self, operation: Operation[T], user: str) -> T:
        """For one that is quick, and carries no file either way."""
        result: T = (await self.off_loop(self.call, operation, user, None, False, Cancellation()))[0]
        return result

    def active_runs(self) -> list[int]:
        """The runs that would be interrupted if this process ended."""
        return []

    def close(self) -> None:
        """The threads stay for the answers that are still being sent, and end with the process."""
        self._calls.close()


class Host(Backend):
    """Opens the project on first use, so that a server that never uses Branchflow gains no folder."""

    def __init__(
        self,
        home: Path,
        sandbox: "Sandbox | None" = None,
        on_activity: Callable[[], None] = lambda: None,
        lab: Callable[[], str | None] = lambda: None,
    ) -> None:
        """`on_activity` is called when a schedule starts a run, and every second while any run is active.

        `lab` gives the address at which users open JupyterLab.
        """
        super().__init__()
        self.home = home
        self._sandbox = sandbox
        self._on_activity = on_activity
        self._lab = lab
        self._service: Service | None = None
        self._opening = threading.Lock()
        self._stopping = threading.Event()
        for name, chore, seconds in (
            ("schedules", self._tick, 1),
            ("alerts", self._alert, 2),
            ("cleaning", self._clean, 60),
        ):
            threading.Thread(
                target=self._repeat, args=(name, chore, seconds), name=f"branchflow-{name}", daemon=True
            ).start()

    def _repeat(self, name: str, chore: "Callable[[Project], None]", seconds: float) -> None:
        pause = seconds
        while not self._stopping.wait(pause):
            try:
                if (self.home / "state.db").exists():
                    chore(self.service().project)
                pause = seconds
            except Exception:
                logging.getLogger(__name__).exception("Branchflow's %s failed", name)
                pause = max(seconds, min(2 * pause, _RETRY_SECONDS))

    def _tick(self, project: "Project") -> None:
        from ..service.running.schedules import tick

        if self.active_runs():
            self._on_activity()
        if tick(project, datetime.now(UTC)):
            self._on_activity()

    def _alert(self, project: "Project") -> None:
        from ..service.running.alerts import tend

        tend(project, datetime.now(UTC))

    def _clean(self, project: "Project") -> None:
        from ..service.maintenance.gc import clean_if_due

        clean_if_due(project, datetime.now(UTC))

    def active_runs(self) -> list[int]:
        service = self._service
        return list(service.project.stoppers) if service else []

    def service(self) -> "Service":
        """Nothing of `service` is imported before this: two threads that enter it by different modules deadlock."""
        with self._opening:
            from ..service import Service

            if self._service is not None and not self._service.intact and not self._stopping.is_set():
                self._service.close()
                self._service = None
            if self._service is None:
                self._service = Service(self.home, served=True, sandbox=self._sandbox)
            self._service.project.lab = self._lab()
            return self._service

    def new_upload(self) -> IO[bytes]:
        return self.service().project.scratch_file().open("wb")

    def call(
        self,
        operation: Operation[Any],
        user: str,
        upload: Path | None,
        admin: bool,
        cancellation: Cancellation,
    ) -> tuple[Any, Path | None]:
        if self._service is None and self._sandbox is None:
            with self._calls.including(cancellation):
                answer = answer_while_unused(self.home, operation, user, cancellation)
            if answer is not None:
                return answer, None
        result = self.service().call(operation, user, upload, admin=admin, cancellation=cancellation)
        from ..service import Download

        return (result.result, result.path) if isinstance(result, Download) else (result, None)

    def close(self) -> None:
        self._stopping.set()
        if self._service is not None:
            self._service.close()
        super().close()


class Relay(Backend):
    """Passes the calls of JupyterLab's panels to a team's service, with this server's own token from the Hub."""

    def __init__(self, url: str) -> None:
        from ..client.http import HttpTransport

        super().__init__()
        self._transport = HttpTransport.to_url(url, os.environ.get("JUPYTERHUB_API_TOKEN"))

    def new_upload(self) -> IO[bytes]:
        return tempfile.NamedTemporaryFile(delete=False)

    def call(
        self,
        operation: Operation[Any],
        user: str,
        upload: Path | None,
        admin: bool,
        cancellation: Cancellation,
    ) -> tuple[Any, Path | None]:
        self._transport.implied_user = user
        with self._calls.including(cancellation):
            if upload:
                with upload.open("rb") as file:
                    send = partial(shutil.copyfileobj, file)
                    return self._transport.call(operation, user, send, cancellation), None
            if operation.downloads:
                return self._download(operation, user, cancellation)
            return self._transport.call(operation, user, None, cancellation), None

    def _download(self, operation: Operation[Any], user: str, cancellation: Cancellation) -> tuple[Any, Path]:
        copy = self.new_upload()
        try:
            with copy, self._transport.download(operation, user, cancellation) as (result, stream):
                shutil.copyfileobj(stream, copy)
        except BaseException:
            Path(copy.name).unlink()
            raise
        return result, Path(copy.name)
