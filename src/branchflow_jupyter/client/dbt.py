"""Imports a compiled dbt project. What reads it is slow to import, so that waits until it is needed."""

import os
from collections.abc import Callable
from dataclasses import dataclass

from ..api.dataflows import DeleteDataflow, GetDataflow
from ..api.folders import Applied
from ..model.dbt.findings import Finding
from ..model.errors import BranchflowError, Refused
from ..model.names import MAIN
from .branch import Branch


@dataclass(frozen=True)
class DbtImport:
    """What an import brought, changed, left out and left to do. Each finding has a `kind`, a `name` and a `note`."""

    project: str
    dataflow: str
    branch: str
    brought: tuple[Finding, ...]
    changed: tuple[Finding, ...]
    left_out: tuple[Finding, ...]
    to_do: tuple[Finding, ...]
    applied: Applied
    """How the branch's definitions changed."""
    loaded: tuple[str, ...]
    """The seeds whose rows were new."""
    again: bool


def import_dbt(
    existing: Branch | None,
    create: Callable[[], Branch],
    folder: str | os.PathLike[str],
    *,
    overwrite: bool,
    yes: bool,
) -> DbtImport:
    """Into `existing` or, once all has been read, into a new draft."""
    from ..model.dbt.updating import MESSAGE
    from .dbt_reading import read_project
    from .dbt_seeding import load_seeds

    project = read_project(folder, existing, overwrite=overwrite)
    branch, findings = existing or create(), project.findings
    deployed = branch.link.call(GetDataflow(branch.ref.dataflow)).deployed
    in_production = deployed and branch.ref.branch == MAIN
    try:
        applied = branch.apply_files(project.files, dry_run=in_production, lose_rows=yes, message=MESSAGE)
    except BranchflowError:
        if existing is None:
            branch.link.call(DeleteDataflow(branch.ref.dataflow))
        raise
    if in_production and applied.changes:
        raise Refused(
            f"{branch.ref.dataflow!r} is in production, whose definitions change only by a request.",
            "Start a branch with `%branch create NAME`, and import again.",
        )
    loaded = load_seeds(branch, project.seeds, findings, allowed=yes or not in_production)
    if deployed and not in_production:
        note = "Its new rows are this branch's own. After the merge, import the project on main with `--yes`."
        added = {each.name for each in applied.changes if each.action == "added"}
        findings.to_do += (Finding("seed", name, note) for name in loaded if name not in added)
    lists = findings.brought, findings.changed, findings.left_out, findings.to_do
    brought, changed, left_out, to_do = (tuple(dict.fromkeys(each)) for each in lists)
    where = branch.ref.dataflow, branch.ref.branch
    return DbtImport(project.name, *where, brought, changed, left_out, to_do, applied, loaded, project.again)
