"""Has a worker do a job."""

from typing import TypeVar

from ...engines.pool import RunWorkers
from .project import Project

R = TypeVar("R")


def ask(project: Project, task: object, reply: type[R], workers: RunWorkers | None = None) -> R:
    with (workers or RunWorkers(project.pool)).worker() as worker:
        return worker.ask(task, reply)
