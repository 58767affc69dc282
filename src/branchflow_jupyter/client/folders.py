"""A branch's definitions as a folder of plain files."""

import codecs
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..api import folders as api
from ..model import limits
from ..model.errors import BranchflowError, Invalid, NotFound, Refused, Unavailable, counted, listed
from ..model.folders.entries import KINDS, MARKS, OUTSIDE, VARIABLES, is_astray, is_like_a_folder, is_read
from .handle import OnBranch

Location = str | os.PathLike[str]


@dataclass(frozen=True)
class Export:
    """The files that an export wrote and removed, by their paths in the folder."""

    folder: str
    branch: str
    version: int
    written: tuple[str, ...]
    removed: tuple[str, ...]
    kept: tuple[str, ...]
    """Those whose edits have yet to be applied."""
    unchanged: int


class FolderVerbs(OnBranch):
    def export_folder(self, folder: Location, *, keep_edits: bool = False, overwrite: bool = False) -> Export:
        """Write the definitions as files.

        Edits in the folder that were never applied stop it. `keep_edits` leaves them, and `overwrite` discards them.
        With both, only those that were edited on both sides are discarded.
        """
        root = Path(folder).expanduser()
        files = files_in(root) if root.exists() else {}
        export = self.link.call(api.ExportFolder(self.ref, files, overwrite, keep_edits))
        if export.unapplied and not overwrite:
            raise _unapplied(export.unapplied, on_both_sides=keep_edits)
        with _on_disk(root):
            _carry_out(root, export)
        written, removed = (
            tuple(x for x in each if not _is_mark(x)) for each in (export.write, export.remove)
        )
        return Export(
            os.fspath(folder), export.branch, export.version, written, removed, export.kept, export.unchanged
        )

    def apply_folder(
        self,
        folder: Location,
        *,
        dry_run: bool = False,
        overwrite: bool = False,
        lose_rows: bool = False,
        update: bool = False,
    ) -> api.Applied:
        """Make this branch equal to a folder, in one version.

        Undoing edits made in Branchflow since its export needs `overwrite`, and deleting rows that no run can compute
        again needs `lose_rows`. A refusal has the whole `report`. With `update`, production is merged in first, and the
        folder settles the conflicts.
        """
        files = files_in(Path(folder).expanduser())
        return self._apply(api.ApplyFolder(self.ref, files, dry_run, overwrite, lose_rows, update=update))

    def apply_files(
        self,
        files: Mapping[str, str | None],
        *,
        dry_run: bool = False,
        overwrite: bool = False,
        lose_rows: bool = False,
        message: str = api.ApplyFolder.message,
    ) -> api.Applied:
        """The same for texts, by their paths in a folder. To a folder, what they change is an edit in Branchflow."""
        return self._apply(
            api.ApplyFolder(self.ref, dict(files), dry_run, overwrite, lose_rows, message, on_disk=False)
        )

    def _apply(self, op: api.ApplyFolder) -> api.Applied:
        report = self.link.call(op)
        if error := _refusal(report, overwrite=op.overwrite, lose_rows=op.lose_rows or op.dry_run):
            error.report = report
            raise error
        return report


def _unapplied(paths: tuple[str, ...], *, on_both_sides: bool) -> Refused:
    if on_both_sides:
        cause = "These were edited both in the folder and in Branchflow:"
        hint = "Add `--overwrite` to take Branchflow's, and bring yours back from git."
    else:
        cause = "An export would undo edits in the folder that were never applied:"
        hint = "Apply them first, leave them with `--keep-edits`, or discard them with `--overwrite`."
    return Refused("\n  ".join([cause, *paths]), f"{hint} Nothing was written.")


def _refusal(report: api.Applied, *, overwrite: bool, lose_rows: bool) -> BranchflowError | None:
    if report.faults:
        heading = f"The folder has {counted(len(report.faults), 'error')}, so nothing was changed."
        return Invalid("\n".join([heading, *map(str, report.faults)]))
    causes, hints = [], []
    if report.overwritten and not overwrite:
        causes += ["This would undo edits made in Branchflow since the folder was exported:"]
        causes += (f"  {each}" for each in report.overwritten)
        hints += [
            "Bring them into the folder by an export with `--keep-edits`, or discard them with `--overwrite`."
        ]
    if report.rows_lost and not lose_rows:
        causes += ["This would delete rows that no run can compute again:"]
        causes += (
            f"  {each.dataset}: {counted(each.rows, 'row')}"
            + " of production's, once merged" * each.in_production
            for each in report.rows_lost
        )
        hints += [
            "If a file was renamed, first use `%dataset rename OLD NEW`. To delete the rows, add `--yes`."
        ]
    return Refused("\n".join([*causes, "Nothing was changed."]), " ".join(hints)) if causes else None


def files_in(root: Path) -> dict[str, str | None]:
    """Those that can hold definitions, and with no text those that only look meant to."""
    if not root.is_dir():
        raise NotFound(f"There is no folder {str(root)!r}.", "`%branch export FOLDER` makes one.")
    with _on_disk(root):
        paths = [name for name in (VARIABLES, OUTSIDE) if (root / name).exists()]
        tops = [MARKS, *(kind.folder for kind in KINDS.values())]
        beside = [each.name for each in root.iterdir()]
        tops += (name for name in beside if is_like_a_folder(name) and name not in tops)
        found = [path for top in tops for path in _below(root, top)]
        paths += filter(is_read, found)
        if len(paths) > limits.DEFINITIONS:
            raise Invalid(
                f"A folder can have at most {limits.DEFINITIONS:,} files.", "Split the dataflow in two."
            )
        astray: dict[str, str | None] = dict.fromkeys(filter(is_astray, (*beside, *found)))
        return astray | {path: _text_in(root / path) for path in paths}


def _below(root: Path, folder: str) -> Iterator[str]:
    """To pass over a folder that cannot be listed, or a broken link, would delete what it defines."""
    if not (root / folder).is_dir():
        return
    for each in list(os.scandir(root / folder)):
        if each.is_dir() and not each.name.startswith("."):
            yield from _below(root, f"{folder}/{each.name}")
        elif each.is_file() or not Path(each).exists():
            yield f"{folder}/{each.name}"


def _text_in(path: Path) -> str | None:
    with path.open("rb") as file:
        data = file.read(limits.FILE_BYTES + 1) if path.stat().st_size <= limits.FILE_BYTES else None
    try:
        wide = data and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        return None if data is None else data.decode("utf-16" if wide else "utf-8")
    except UnicodeDecodeError:
        return None


def _is_mark(path: str) -> bool:
    return path.startswith(f"{MARKS}/")


def _carry_out(root: Path, export: api.FolderExport) -> None:
    """The marks come last, so a folder never claims an export that it does not hold."""
    if strange := [path for path in (*export.write, *export.remove) if not is_read(path)]:
        raise Refused(f"An export cannot touch {listed(strange)}.")
    for marks in (False, True):
        for path in export.remove:
            if _is_mark(path) is marks:
                (root / path).unlink()
        for path, text in export.write.items():
            if _is_mark(path) is marks:
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                whole = (root / path).with_name(".exporting")
                whole.write_bytes(text.encode())
                whole.replace(root / path)


@contextmanager
def _on_disk(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise Unavailable(
            f"The folder {str(root)!r} cannot be used: {error}",
            "Check its permissions and the disk's free space.",
        ) from None
