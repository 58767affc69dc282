"""What steps print."""

from collections.abc import Callable
from pathlib import Path

from ...model import limits
from ...model.codec import digest
from .project import Project


def log_path(project: Project, run_id: int, step: str) -> Path:
    return project.home / "logs" / f"{run_id}-{digest(step)[:16]}.log"


class StepLog:
    """Appends a step's output to its log file as it comes, up to the limit."""

    def __init__(self, path: Path, mask: Callable[[str], str]) -> None:
        self._path = path
        self._mask = mask
        self.size = 0

    def __call__(self, line: bytes) -> None:
        if not line or self.size > limits.LOG_BYTES:
            return
        text = self._mask(line.decode(errors="replace")).encode()[: limits.LOG_BYTES - self.size + 1]
        self.size += len(text)
        if self.size > limits.LOG_BYTES:
            text += f"\n[The log stops here, at {limits.LOG_BYTES:,} bytes.]\n".encode()
        try:
            with self._path.open("ab") as file:
                file.write(text)
        except OSError:
            self.size = limits.LOG_BYTES + 1
