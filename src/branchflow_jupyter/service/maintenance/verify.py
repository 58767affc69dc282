"""Checks every pointer, file and row count of a project."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...model import contract
from ...model.errors import Unavailable, refusal_of
from ...model.filesets import DataFile
from ...model.results import Result
from ...state import catalog, datasets, events, garbage, ledgers, pointers, results
from ...state.database import Tx
from ...state.datasets import StoredDataset
from ..core.branch_views import BranchView, every_view
from ..core.project import Project
from ..core.relocation import rebuilt
from ..running.erasing import unfinished_erasures


@dataclass(frozen=True)
class Verified:
    versions: int
    files: int
    faults: tuple[str, ...]
    """Each says what is wrong, and the way to recover."""


_REFILL = "Restore a backup, or run `%run_transform NAME --force` or `%dataset import NAME FILE`."
_EXPIRE = "Restore a backup, or give that version up with `branchflow verify --repair`."
_REPAIR = "Save what the other tool wrote. `branchflow verify --repair` then puts back Branchflow's rows."


def verify(project: Project) -> Verified:
    """It changes nothing, and is safe beside any other work."""
    with project.maintenance_lock(), project.db.read() as tx:
        checker = _Checker(project, tx)
        faults = [
            f"The state database is damaged: {fault}. Restore a backup." for fault in project.db.faults(tx)
        ]
        for view in () if faults else every_view(tx):
            faults += checker.branch(view)
        faults += [] if faults else unfinished_erasures(project, tx)
        return Verified(len(checker.results), len(checker.files), tuple(faults))


def repair(project: Project, user: str) -> list[str]:
    """Give the catalog Branchflow's own tables again, and name them. Damaged earlier versions are given up."""
    with project.maintenance_lock():
        project.warehouse.check_claim()
        # Reading the files takes long, and other work could write nothing meanwhile.
        with project.db.read() as tx:
            early = _Checker(project, tx)
            for result in garbage.every_result(tx):
                early.result(result)
        return _repair(project, user, early.files)


def _repair(project: Project, user: str, files: dict[str, str | None]) -> list[str]:
    """`files` has what is wrong with each that has been read."""
    repaired = []
    with project.db.write() as tx:
        checker = _Checker(project, tx)
        checker.files |= files
        for result in garbage.every_result(tx):
            if checker.result(result):
                garbage.forget_result(tx, result.id)
        for view in every_view(tx):
            for name, stored in view.stored(view.state.results).items():
                result = view.state.results[name]
                if checker.result(result):
                    garbage.stop_reusing(tx, stored.id)
                if (
                    view.role == "production"
                    and stored.metadata_location
                    and checker.table(view, stored, result)
                ):
                    whole = not checker.metadata(stored, result)
                    location = (
                        stored.metadata_location
                        if whole
                        else rebuilt(tx, project.warehouse, view.dataflow, stored)
                    )
                    catalog.point(tx, view.dataflow, stored, location)
                    events.record(tx, user, "table.repair", view.dataflow.name, view.branch.name, name)
                    repaired.append(f"{view.dataflow.name}.{name}")
    return repaired


class _Checker:
    """Each method returns what is wrong, or None. Branches share results and files, which are checked once."""

    def __init__(self, project: Project, tx: Tx) -> None:
        project.warehouse.check_present()  # Or a share that is not mounted would count as damage.
        self.project = project
        self.tx = tx
        self.results: dict[str, str | None] = {}
        self.files: dict[str, str | None] = {}

    def branch(self, view: BranchView) -> Iterator[str]:
        where = f"of {view.dataflow.name} on {view.branch.name}"
        try:
            held = view.state.results
        except KeyError as lost:
            yield f"A definition or a result {where} is not in the database: {lost}. Restore a backup."
            return
        for name, all_kept in view.state.kept.items():
            for damage in filter(None, (self.result(kept.result) for kept in all_kept)):
                yield f"A batch that is kept for {name!r} {where}: {damage}. {_EXPIRE}"
        for name, stored in view.stored(held).items():
            result = held[name]
            if fault := self.result(result):
                yield f"{name!r} {where}: {fault}. {_REFILL}"
            elif fault := next(filter(None, map(self._file, results.other_files_of(self.tx, result))), None):
                yield f"A batch of {name!r} {where}: {fault}. Restore a backup."
            for entry in pointers.history_of(self.tx, view.branch, name, limit=2**31):
                if entry.result.files != result.files and (fault := self.result(entry.result)):
                    yield f"Version {entry.number} of {name!r} {where}: {fault}. {_EXPIRE}"
            if not contract.agrees(
                result.schema, datasets.registry(self.tx, stored, result.generation).columns
            ):
                yield f"The columns of {name!r} {where} disagree with another branch's. Discard one of the copies."
            if view.role == "production" and result.schema and (fault := self.table(view, stored, result)):
                yield f"The production table {view.dataflow.name}.{name} {fault}. {_REPAIR}"

    def result(self, result: Result) -> str | None:
        if result.id not in self.results:
            files = results.files_of(self.tx, result)
            faults = [fault for file in files if (fault := self._file(file))]
            if (rows := sum(file.rows for file in files)) != result.row_count:
                faults.append(f"its files have {rows:,} rows, and it should have {result.row_count:,}")
            if refusal_of(lambda: ledgers.load(self.tx, result.taken)):
                faults.append("its record of the files that it has had is missing")
            self.results[result.id] = faults[0] if faults else None
        return self.results[result.id]

    def _file(self, file: DataFile) -> str | None:
        if file.path not in self.files:
            self.files[file.path] = self.project.warehouse.fault(file)
        return self.files[file.path]

    def table(self, view: BranchView, stored: StoredDataset, result: Result) -> str | None:
        if catalog.location_of(self.tx, view.dataflow, stored.name) != stored.metadata_location:
            return "was changed or dropped by another tool"
        return self.metadata(stored, result)

    def metadata(self, stored: StoredDataset, result: Result) -> str | None:
        from ...warehouse import metadata  # pyiceberg takes a second to import.

        expected = sorted(file.path for file in results.files_of(self.tx, result))
        try:
            location = stored.metadata_location or ""
            listed = sorted(metadata.current_files(self.project.warehouse, location))
            same = listed == expected and metadata.has_schema(location, result.schema)
        except Unavailable:
            raise
        except Exception as error:
            self.project.warehouse.check_present()
            return f"has metadata that cannot be read ({type(error).__name__})"
        return None if same else "lists other files or columns than Branchflow has"
