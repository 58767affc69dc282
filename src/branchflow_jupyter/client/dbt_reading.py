"""Reads a dbt project's folder, and works out the files that a branch is to have."""

import os
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..api.folders import ExportFolder, GetDbtImports
from ..model.dbt import updating
from ..model.dbt.converting import convert
from ..model.dbt.findings import Finding, Findings
from ..model.dbt.manifest import COMPILE, Manifest, read_manifest, was_full_refresh
from ..model.errors import Invalid, NotFound, Refused, listed
from ..model.folders.entries import BY_FOLDER
from ..model.folders.reading import read_folder
from ..model.folders.writing import files_of
from .branch import Branch
from .dbt_seeding import Seed
from .dbt_seeds import read_seed


@dataclass(frozen=True)
class DbtProject:
    name: str
    files: dict[str, str]
    seeds: list[Seed]
    findings: Findings
    again: bool
    """Whether the branch has had an import before."""


def read_project(folder: str | os.PathLike[str], branch: Branch | None, *, overwrite: bool) -> DbtProject:
    manifest, full_refresh = _compiled(root := Path(folder).expanduser())
    files = branch.link.call(ExportFolder(branch.ref)).write if branch else {}
    earlier = branch.link.call(GetDbtImports(branch.ref)) if branch else {}
    imported, held = (updating.entries_in(read_folder(each)) for each in (earlier, files))
    conversion = convert(manifest, updating.modes_in(held), full_refresh=full_refresh)
    findings = conversion.findings
    seeds = {name: read_seed(root, node, manifest, findings) for name, node in conversion.seeds.items()}
    typed = (
        replace(each, columns=seeds[each.name][1]) if each.kind == "source" and each.name in seeds else each
        for each in conversion.entries
    )
    if not (wanted := updating.entries_in(read_folder(files_of(typed)))):
        raise Invalid("The dbt project has no models, seeds or sources.", "Name another folder.")
    update = updating.updated(imported, held, wanted, overwrite=overwrite)
    if update.clashing and not overwrite:
        raise Refused(
            f"{listed(name for _, name in update.clashing)} would lose edits made in Branchflow. Nothing was changed.",
            "Make the same edits in dbt, or discard them with `--overwrite`.",
        )
    note = (
        "It stays as it was edited or deleted here, since dbt's has not changed. `--overwrite` takes dbt's."
    )
    findings.left_out += (Finding(kind, name, note) for kind, name in update.kept)
    kept = {name for _, name in update.kept}
    findings.to_do = [each for each in findings.to_do if each.name not in kept]
    recoded = updating.recoded(held, update.entries)
    for name, makers in conversion.takers.items():
        if makers & recoded and ("dataset", name) in held:
            note = (
                f"New code applies from its next batch. For the rows that it has: `%dataset rebuild {name}`"
            )
            findings.to_do.append(Finding("dataset", name, note))
    others = {path: text for path, text in files.items() if path.partition("/")[0] not in BY_FOLDER}
    sources = (each for each in update.entries.values() if each.kind == "source" and each.name in seeds)
    return DbtProject(
        manifest.metadata.project_name or root.name,
        others | files_of(update.entries.values()),
        [Seed(each.name, seeds[each.name][0], appending="mode" in each.options) for each in sources],
        findings,
        again=bool(imported),
    )


def _compiled(root: Path) -> tuple[Manifest, bool]:
    """With whether it is known to come from a full refresh."""
    path, results = root / "target" / "manifest.json", b""
    try:
        manifest = read_manifest(path.read_bytes())
    except OSError as error:
        hint = COMPILE if (root / "dbt_project.yml").exists() else "Name the folder that has dbt_project.yml."
        raise NotFound(f"{str(path)!r} cannot be read: {error.strerror}.", hint) from None
    with suppress(OSError):
        results = path.with_name("run_results.json").read_bytes()
    return manifest, was_full_refresh(manifest, results)
