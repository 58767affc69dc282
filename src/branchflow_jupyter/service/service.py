"""An open project, as the transports call it."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from ..api import Operation
from ..api.cancellation import Cancellation, OpenCalls
from ..engines.sandbox import Sandbox
from ..model.access import Reader
from ..model.errors import BranchflowError, disk_trouble
from ..model.names import check_user_name
from ..model.parties import Person
from ..state.database import now
from .core.access import acting_for, meet
from .core.backtracing import trace_back
from .core.dispatch import HANDLERS
from .core.project import Call, Project
from .core.workers import jobs_cancelled_by
from .running.alerts import tend
from .running.erasing import resume


class Service:
    """One open project. Any number of threads may call it, and other processes may have the project open too."""

    def __init__(self, home: Path, *, served: bool = False, sandbox: Sandbox | None = None) -> None:
        self.project = Project(home, served=served, sandbox=sandbox)
        self._calls = OpenCalls()
        if self.project.is_a_teams:
            trace_back(self.project.db)
        with suppress(BranchflowError, OSError):  # Cleaning tries again, and says what is wrong.
            self.project.db.erase_traces()
            resume(self.project, waiting=False)
        with suppress(BranchflowError, OSError):
            tend(self.project, now())

    def call(
        self,
        operation: Operation[Any],
        user: str,
        upload: Path | None = None,
        *,
        admin: bool = False,
        cancellation: Cancellation | None = None,
    ) -> Any:
        """The operation's result, or a `Download` of it. `upload` is a scratch file, which this deletes.

        Cancelling stops its workers and its waiting. A run that it has queued goes on.
        """
        cancellation = cancellation or Cancellation()
        try:
            check_user_name(user)
            with (
                self._calls.including(cancellation),
                jobs_cancelled_by(cancellation),
                acting_for(self.project, Reader(user), every_time=operation.downloads),
            ):
                return HANDLERS[type(operation)](
                    Call(self.project, user, upload, admin, cancellation), operation
                )
        except OSError as error:
            raise disk_trouble(error) from error
        finally:
            if upload:
                upload.unlink(missing_ok=True)

    def meet(self, person: Person) -> None:
        """Before a call for which the Hub has vouched."""
        meet(self.project, person)

    @property
    def intact(self) -> bool:
        """False once the project's folder has been deleted or moved from under this process."""
        return self.project.lease.scratch.is_dir()

    def close(self) -> None:
        self._calls.close()
        self.project.close()
