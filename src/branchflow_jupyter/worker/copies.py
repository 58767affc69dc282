"""Jobs on files as such, whatever rows they hold."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

from . import given
from .channel import Channel
from .durable import checksum
from .protocol import Confinement, Lend, Lent, Measure, Measured, Store, Table


def lend(job: Lend, _: Channel) -> Lent:
    copies = tuple(str(Path(job.folder, file.rpartition("/")[2])) for file in job.files)
    for copy, source in dict(zip(copies, given.paths(job.files, all_local=True), strict=True)).items():
        try:
            os.link(source, copy)
        except OSError:  # It is on another disk.
            shutil.copyfile(source, copy)
    return Lent(copies)


def measure(job: Measure, _: Channel) -> Measured:
    return Measured(tuple(checksum(Path(each)) for each in given.paths(job.files, all_local=True)))


def local_copy(table: Table, store: Store | None) -> Table:
    """For a step that fetches its own."""
    if store is None:
        return table
    own = given.Given(Confinement("", store.scratch, store=store), table)
    return replace(table, files=own.paths(table.files, all_local=True))
