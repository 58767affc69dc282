"""One worker process."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any, TypeVar, cast

from ..model import limits
from ..model.errors import BranchflowError, Problem, Refused, Unavailable
from ..model.types import Schema
from ..worker.protocol import END_OF_OUTPUT, Accept, Offer, Preload, from_line, to_line

if TYPE_CHECKING:
    from .nursery import Forked

R = TypeVar("R")

_CREDENTIALS = ("BRANCHFLOW_", "JUPYTERHUB_", "JPY_", "JUPYTER_TOKEN", "JUPYTER_PASSWORD")
_LONGEST_LINE = 1 << 20
_PARTING_SECONDS = 5

# -P keeps a `pandas.py` beside the notebook from being imported. -u keeps a log whole in a crash.
PYTHON_OPTIONS = ("-P", "-u", "-X", "utf8")
OWN_COMMAND = (sys.executable, *PYTHON_OPTIONS, "-m", "branchflow_jupyter.worker")
IN_UTC = {"TZ": "UTC"}
"""Or a pure step's rows would depend on where its server stands."""


def worker_environment() -> dict[str, str]:
    """This process's environment, less everything that could reach the project or the Jupyter server."""
    return {name: value for name, value in os.environ.items() if not name.startswith(_CREDENTIALS)} | IN_UTC


class Worker:
    parts_gently = False
    """Whether it is hung up on before it is killed, so that it can stop what a server is doing for it."""

    def __init__(
        self,
        preload: Sequence[str],
        *,
        command: Sequence[str] | None = None,
        variables: Mapping[str, str] | None = None,
        environment: Mapping[str, str] | None = None,
        forked: "Forked | None" = None,
    ) -> None:
        """`command` starts a worker under another interpreter, and `variables` add to its environment."""
        self._process: subprocess.Popen[bytes] | Forked = forked or subprocess.Popen(
            [*(command or OWN_COMMAND), *preload],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**(environment or worker_environment()), **(variables or {})},
            # In a group of its own, interrupting the kernel spares it, and killing it takes its children too.
            start_new_session=True,
        )
        self._jobs, self._replies, self._printed = cast(
            "tuple[IO[bytes], ...]", (self._process.stdin, self._process.stdout, self._process.stderr)
        )
        self.last_job: object = None
        self._log: Callable[[bytes], None] | None = None
        self._log_complete = threading.Event()
        self._killed_for: BranchflowError | None = None
        threading.Thread(target=self._pump_output, daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._killed_for is None and self._process.poll() is None

    def ask(
        self,
        job: object,
        reply: type[R],
        *,
        admit: Callable[[Schema], Accept] | None = None,
        log: Callable[[bytes], None] | None = None,
    ) -> R:
        """Have the worker do a job. `admit` answers its offer of columns, and `log` takes what it prints."""
        self.last_job, self._log = job, log
        self._log_complete.clear()
        try:
            answer = self._exchange(job)
            if isinstance(answer, Offer) and admit:
                answer = self._exchange(_answer_to(answer, admit))
        except BaseException:
            self.kill()
            raise
        finally:
            self._log_complete.wait(5)
            self._log = None
        if isinstance(answer, reply):
            return answer
        raise answer.error()

    def preload(self, module: str) -> None:
        """Have it import a module while it waits."""
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._send(Preload(module))

    def _send(self, message: object) -> None:
        self._jobs.write(to_line(message))
        self._jobs.flush()

    def _exchange(self, message: object) -> Any:
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._send(message)
            if (line := self._replies.readline()).endswith(b"\n"):
                return from_line(line)
        raise self._killed_for or _death(self._process.wait())

    def _pump_output(self) -> None:
        size = lines = 0
        with self._printed:
            while line := self._printed.readline(_LONGEST_LINE):
                size, lines = size + len(line), lines + 1
                if log := self._log:
                    log(line.removesuffix(END_OF_OUTPUT))
                if line.endswith(END_OF_OUTPUT):
                    size = lines = 0
                    self._log_complete.set()
                elif size > limits.PRINTED_BYTES or lines > limits.PRINTED_LINES:
                    self.kill(_too_talkative())
        self._log_complete.set()

    def kill(self, reason: BranchflowError | None = None) -> None:
        """Stop it at once. A job that it is doing fails with `reason`."""
        if self._killed_for is not None:
            return
        self._killed_for = reason or Unavailable("The worker was stopped.")
        if self.parts_gently:
            threading.Thread(target=self._hang_up, daemon=True).start()
            threading.Thread(target=self._insist, daemon=True).start()
        else:
            self._kill_group()

    def _hang_up(self) -> None:
        with contextlib.suppress(OSError):
            self._jobs.close()

    def _insist(self) -> None:
        deadline = time.monotonic() + _PARTING_SECONDS
        while self._process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        self._kill_group()

    def _kill_group(self) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            if sys.platform == "win32":
                self._process.kill()
            else:
                os.killpg(self._process.pid, signal.SIGKILL)

    def discard(self) -> None:
        """Close it, without waiting for the system to free its memory."""
        self.kill()
        threading.Thread(target=self.close, daemon=True).start()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for pipe in (self._jobs, self._replies):
            with contextlib.suppress(BrokenPipeError):
                pipe.close()


def _answer_to(offer: Offer, admit: Callable[[Schema], Accept]) -> Accept | Problem:
    try:
        return admit(offer.schema)
    except BranchflowError as error:
        return Problem.of(error.quoting_nothing())


def _death(code: int) -> Unavailable:
    if code - 128 in signal.valid_signals():  # How a sandbox reports a signal.
        code = 128 - code
    if code >= 0:
        return Unavailable(
            f"Its process exited with code {code}.", "Return a frame, or raise an exception to fail."
        )
    if -code == signal.SIGKILL:
        return Unavailable(
            "Its process was killed, most likely for running out of memory.",
            "Take the input as a `pl.LazyFrame`, which streams, or write the step in SQL.",
        )
    return Unavailable(
        f"Its process crashed: {signal.strsignal(-code)} ({signal.Signals(-code).name}).",
        "Its log shows the line that it had reached.",
    )


def _too_talkative() -> Refused:
    most = f"{limits.PRINTED_LINES:,} lines or {limits.PRINTED_BYTES // 10**6} MB"
    return Refused(
        f"It was stopped for printing more than {most}.", "Look for a loop that never ends, or print less."
    )
