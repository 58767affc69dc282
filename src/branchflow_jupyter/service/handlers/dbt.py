"""What a dbt import needs to tell dbt's changes from those made here."""

from ...api import folders as api
from ...model.dbt.updating import MESSAGE
from ...model.definitions import Key
from ...model.folders.entries import Entry, entries_of
from ...model.folders.writing import files_of
from ...state import versions
from ..core.branch_views import locate
from ..core.dispatch import handles
from ..core.project import Call


@handles
def get_dbt_imports(call: Call, op: api.GetDbtImports) -> dict[str, str]:
    written: dict[Key, Entry | None] = {}
    with call.project.db.read() as tx:
        for version in versions.with_message(tx, locate(tx, op.on).branch.version_id, MESSAGE):
            entries = entries_of(versions.definitions_of(tx, version.id))
            for kind, name in versions.edited_by(tx, version.id):
                key = "dataset" if kind == "transformation" else kind, name
                written[key] = entries.get(key)
    return files_of(filter(None, written.values()))
