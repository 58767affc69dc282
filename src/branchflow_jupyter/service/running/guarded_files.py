"""Keeps a branch or a draft from taking, as its own rows, the files of a source that its owner may not read."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from ...model.access import own_level
from ...model.errors import BranchflowError, Refused
from ...state import dataflows
from ...state.database import Tx
from ..core.access import why_refused
from ..core.branch_views import main_of
from ..core.project import Project
from ..core.trails import entering
from ..core.watched import Folder
from .queue import Job

_Source = tuple[str, str]
"""A dataflow and a dataset."""


def check_may_take(job: Job, files: Sequence[Path]) -> None:
    """The right to one of the sources that watch a file is enough. No production is stopped by another's watch."""
    if not (files and job.project.is_a_teams):
        return
    with job.project.db.write(durable=False) as tx:
        refusals = {} if job.view(tx).role == "production" else dict(_protected_watches(tx))
    if not any(refusals.values()):
        return
    watched = {source: _files_of(job.project, source) for source in refusals}
    for file in map(os.path.realpath, files):
        found = [refusals[source] for source, theirs in watched.items() if file in theirs]
        if all(found) and (refusal := next(iter(found), None)):
            raise refusal


def _protected_watches(tx: Tx) -> Iterator[tuple[_Source, Refused | None]]:
    """Those of every production, each with why this run may not read its rows."""
    for main in (main_of(tx, each.name) for each in dataflows.every(tx) if each.deployed):
        for name in sorted(main.definitions.watched):
            if not (level := own_level(main.definitions, name)).storable:
                trail = entering(main, main.ensure_stored([name])[name], level)
                yield (main.dataflow.name, name), why_refused(tx, trail)


def _files_of(project: Project, source: _Source) -> set[str]:
    with suppress(BranchflowError), project.db.read() as tx:
        if source[1] in (main := main_of(tx, source[0])).definitions.watched:
            return set(map(os.path.realpath, Folder.of(project, main, source[1]).paths.values()))
    return set()
