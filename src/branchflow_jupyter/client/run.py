"""A run."""

import time
from dataclasses import replace

from ..api import runs as api
from ..model.errors import BranchflowError, Problem, RunFailed
from ..model.status import Outcome, RunStatus
from .link import Link, Progress
from .withheld import fit_to_save

_QUIET_SECONDS = 0.4
_POLL_SECONDS = 1.0


class Terminated(KeyboardInterrupt):
    """The process was told to end, and not from the keyboard."""


class Run:
    """A run as it last was. While it is going, `status` and `outcomes` ask again."""

    def __init__(self, link: Link, info: api.RunInfo) -> None:
        self.link = link
        self.info = info

    def __repr__(self) -> str:
        return f"Run(id={self.id}, status={self.info.status.value!r})"

    @property
    def id(self) -> int:
        return self.info.id

    @property
    def status(self) -> RunStatus:
        return self.refresh().info.status

    @property
    def outcomes(self) -> dict[str, Outcome]:
        return self.refresh().info.outcomes

    @property
    def warnings(self) -> tuple[api.CheckWarning, ...]:
        """The checks that failed and stopped nothing."""
        return self.refresh().info.warnings

    def refresh(self, wait: float = 0) -> "Run":
        if self.info.status.active:
            self.info = self.link.call(api.WatchRun(self.id, self.info.revision, wait))
        return self

    def without_problem(self) -> "Run":
        """The same run, to show beside the error that already says why it failed."""
        told = self.info.problem.message if self.info.problem else ""
        steps = (
            replace(s, problem=None) if s.problem and s.problem.message in told else s
            for s in self.info.steps
        )
        return Run(self.link, replace(self.info, problem=None, steps=tuple(steps)))

    def log(self, step: str) -> str:
        """What a step has printed, and then whatever was withheld from its notes and its error."""
        return self.link.call(api.ReadLog(self.id, step))

    def cancel(self) -> "Run":
        """Stop it, and wait until it has stopped."""
        return self._stop(api.CancelRun(self.id))

    def _stop(self, operation: api.CancelRun) -> "Run":
        self.info = self.link.call(operation)
        while self.info.status.active:
            self.refresh(_POLL_SECONDS)
        return self

    def wait(self) -> "Run":
        """Wait for its end, and raise unless it succeeded. Interrupting the wait cancels the run."""
        progress: Progress | None = None
        show_at = time.monotonic() + _QUIET_SECONDS
        try:
            while self.refresh(_POLL_SECONDS if progress else _QUIET_SECONDS).info.status.active:
                if progress:
                    progress.update(self.info)
                elif self.link.show_progress and time.monotonic() >= show_at:
                    progress = self.link.show_progress(self.info)
        except KeyboardInterrupt as interrupt:
            self._stop(api.CancelRun(self.id, unwanted=isinstance(interrupt, Terminated)))
            stopped = self.info.status in (RunStatus.CANCELLED, RunStatus.INTERRUPTED)
            interrupt.add_note(f"Run {self.id} {'was ' * stopped}{self.info.status}.")
            raise
        finally:
            if progress:
                progress.close()
        if self.info.status is not RunStatus.SUCCEEDED:
            raise self._failure()
        return self

    def _failure(self) -> BranchflowError:
        error = (self.info.problem or Problem("RunFailed", f"Run {self.id} {self.info.status}.")).error()
        if self.info.status is not RunStatus.FAILED:
            error = RunFailed(error.message, error.hint, detail=error.detail)
        error.run = self
        return fit_to_save(error, self.link.call_unguarded)
