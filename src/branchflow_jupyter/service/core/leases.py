"""Tells whether the process behind a run is still alive."""

import re
import shutil
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from ...state.database import is_id, new_id


class Lease:
    """A lock that the operating system releases the moment its process dies, and a scratch folder that goes with it."""

    def __init__(self, folder: Path) -> None:
        self.id = new_id()
        self._folder = folder
        self._lock = self._lock_of(self.id)
        self._lock.acquire()
        self.scratch = folder / self.id
        self.scratch.mkdir()
        for other in folder.iterdir():
            if is_id(other.name) and not self.is_held(other.name):
                self._clear(other.name)

    def _lock_of(self, lease_id: str) -> FileLock:
        return FileLock(self._folder / f"{lease_id}.lock", blocking=False, thread_local=False)

    def is_held(self, lease_id: str) -> bool:
        if lease_id == self.id:
            return True
        try:
            with self._lock_of(lease_id):
                return False
        except Timeout:
            return True

    def others_are_held(self) -> bool:
        others = (each.name for each in self._folder.iterdir() if is_id(each.name) and each.name != self.id)
        return any(map(self.is_held, others))

    def clear_spills(self) -> None:
        """A worker spills into folders named for its process, and one that was killed has left them."""
        for folder in self.scratch.glob("spill-*"):
            if (named := re.match(r"spill-(\d+)", folder.name)) and not psutil.pid_exists(int(named[1])):
                shutil.rmtree(folder, ignore_errors=True)

    def _clear(self, lease_id: str) -> None:
        shutil.rmtree(self._folder / lease_id, ignore_errors=True)
        (self._folder / f"{lease_id}.lock").unlink(missing_ok=True)

    def release(self) -> None:
        self._lock.release()
        self._clear(self.id)
