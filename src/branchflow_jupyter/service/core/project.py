"""An open project: its database, its warehouse and this process's share of its work."""

import contextlib
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from ...api.cancellation import Cancellation
from ...engines.pool import shared_pool
from ...engines.sandbox import Sandbox
from ...model.errors import BranchflowError, Problem, Refused, Unavailable, listed
from ...state import settings
from ...state.database import Database, new_id
from ...state.dataflows import Dataflow
from ...state.migrations import migrate, revision_of
from ...warehouse.folders import FOLDER as WAREHOUSE_FOLDER
from ...worker.protocol import Confinement
from .answers import Answers
from .credentials import move_to_vault
from .leases import Lease
from .placing import CACHE, Placing
from .relocation import relocate
from .vault import Vault

_SENDERS_SECONDS = 20
_OWN_FOLDERS = (WAREHOUSE_FOLDER, "scratch", "logs", "secrets")
_MOVING = "moving.lock"


class Project:
    def __init__(
        self, home: Path, *, served: bool = False, sandbox: Sandbox | None = None, to_claim: bool = False
    ) -> None:
        """Opening finishes a move's rewriting, which needs the claim. With `to_claim`, that waits until it has it."""
        self.served = served
        """Whether this process is a server, which runs the schedules."""
        self.closing = threading.Event()
        self.home = home.expanduser().resolve()
        self.vault = Vault(self.home / "secrets")
        self.db = Database(self.home / "state.db")
        try:
            self._make_folders()
            migrate(self.db)
            move_to_vault(self.db, self.vault)
            self.salt = settings.salt(self.db)
            self.lease = Lease(self.home / "scratch")
            self._check_not_moving()
            self.placing = Placing(self.home, self.db, self.lease.scratch)
            self.sandbox = self._teams_sandbox(sandbox)
            """A team's project has one, and runs users' Python only inside it."""
            self.open_warehouse(relocating=not to_claim)
        except OSError as error:
            raise Unavailable(
                f"The project folder {str(self.home)!r} cannot be used: {error.strerror}.",
                "Set BRANCHFLOW_HOME to a folder that you can write to.",
            ) from None
        self.is_a_teams = self.sandbox is not None
        self.names_are_verified = sandbox is not None
        self.pool = shared_pool()
        self.answers = Answers()
        self.stoppers: dict[int, Callable[[BranchflowError], None]] = {}
        """For each run that this process has, what stops it."""
        self.unrecorded: dict[int, Problem] = {}
        """Runs that have failed, where the disk is too full even to record that."""
        self.run_ended = threading.Condition()
        self.lab: str | None = None
        """The address of the JupyterLab that this process serves, to which alerts link."""
        self.recorded_lab: str | None = None
        self.senders: set[threading.Thread] = set()
        """The threads that are sending alerts. Closing, or the end of the process, gives them a little time."""
        self._release = weakref.finalize(self, _release, self.lease, self.db, self.senders)

    def open_warehouse(self, *, relocating: bool = True) -> None:
        self.warehouse = warehouse = self.placing.warehouse(self.placing.current())
        if relocating:
            relocate(self.placing, warehouse)
        self.confinement = Confinement(
            warehouse.path(), str(self.lease.scratch), store=warehouse.store, strict=self.sandbox is not None
        )
        if self.sandbox and warehouse.claim:
            self.sandbox = (
                self.sandbox.without_store()
                if warehouse.store
                else self.sandbox.hiding(Path(warehouse.path()))
            )

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        """While no other process has the project open, or can open it."""
        with FileLock(self.home / _MOVING):
            if self.lease.others_are_held():
                raise Refused(
                    "The project is open elsewhere, so its warehouse cannot move.",
                    "Stop its server or service, and the kernels that use it without one.",
                )
            yield

    def _check_not_moving(self) -> None:
        """Only once it has its lease, so that either it sees the move or the move sees it."""
        try:
            if (lock := self.home / _MOVING).exists():
                with FileLock(lock, timeout=1):
                    pass
        except Timeout:
            self.lease.release()
            raise Unavailable(
                "The project's warehouse is being moved.", "Try again once that is done."
            ) from None

    def _make_folders(self) -> None:
        """Cleaning deletes what the database does not know, so a new database never adopts files that were there."""
        self.home.mkdir(parents=True, exist_ok=True)
        occupied = [name for name in _OWN_FOLDERS if any((self.home / name).glob("*"))]
        if occupied and not (self.db.path.exists() and revision_of(self.db)):
            raise Refused(
                f"{str(self.home)!r} has files in {listed(occupied)}, and no state database to go with them.",
                "If it was a project, restore `state.db` from a backup. Otherwise choose another folder.",
            )
        if not (ignore := self.home / ".gitignore").exists():
            own = [".gitignore", "state.db*", "tending.lock", _MOVING, CACHE, *_OWN_FOLDERS]
            shared = any(not any(map(path.match, own)) for path in self.home.iterdir())
            ignore.write_text("".join(f"/{name}\n" for name in own) if shared else "*\n")
        for name in (WAREHOUSE_FOLDER, "scratch", "logs"):
            (self.home / name).mkdir(exist_ok=True)

    def _teams_sandbox(self, given: Sandbox | None) -> Sandbox | None:
        """Once a team has used a project, its Python stays sandboxed however the project is opened."""
        with self.db.write() if given else self.db.read() as tx:
            if given:
                settings.put(tx, "team", "yes")
            return given or (Sandbox(self.home) if settings.get(tx, "team") else None)

    def maintenance_lock(self) -> FileLock:
        """Held while cleaning, verifying or backing up, so that none pulls a file from under another."""
        return FileLock(self.home / "tending.lock")

    def remove_files_of(self, dataflow: Dataflow) -> None:
        """A backup or a verification may still be reading a deleted dataflow. Cleaning takes what this leaves."""
        with (
            contextlib.suppress(Timeout, BranchflowError, OSError),
            self.maintenance_lock().acquire(blocking=False),
        ):
            self.warehouse.remove_folder(dataflow.folder)

    def scratch_file(self, suffix: str = "") -> Path:
        """A path that is cleared away when this process ends, however it ends."""
        return self.lease.scratch / f"{new_id()}{suffix}"

    def close(self) -> None:
        self.closing.set()
        for stop in list(self.stoppers.values()):
            stop(Unavailable("Branchflow was shut down during the run.", "Run it again."))
        with self.run_ended:
            self.run_ended.wait_for(lambda: not self.stoppers, 10)
        self._release()


def _release(lease: Lease, db: Database, senders: set[threading.Thread]) -> None:
    deadline = time.monotonic() + _SENDERS_SECONDS
    for sender in senders - {threading.current_thread()}:
        if sender.is_alive():
            sender.join(max(0, deadline - time.monotonic()))
    lease.release()
    db.close()


@dataclass(frozen=True)
class Call:
    """One operation being handled."""

    project: Project
    user: str
    upload: Path | None = None
    """The bytes that came with it, in a scratch file."""
    admin: bool = False
    """Outside a team's service, everyone can run programs on the machine anyway."""
    cancellation: Cancellation = field(default_factory=Cancellation)
    """A handler that waits must watch it. Jobs for workers are stopped by it unasked."""
