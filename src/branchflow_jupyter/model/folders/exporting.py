"""What an export writes and removes in a folder that may have files already."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ..definitions import Key
from ..variables import Value
from . import syncs
from .entries import KINDS, OUTSIDE, VARIABLES, Entry, label_of, suffix_of
from .reading import Folder
from .writing import file_text, outside_files, paths_for, variables_text


@dataclass(frozen=True)
class Export:
    write: dict[str, str]
    remove: tuple[str, ...]
    unapplied: tuple[str, ...]
    """Those of either that have an edit which no apply has taken in, or were never Branchflow's."""


def export_over(
    folder: Folder,
    entries: Mapping[Key, Entry],
    variables: Mapping[str, Value],
    outside: Mapping[str, Mapping[str, str]],
    bases: Sequence[Mapping[str, str]],
) -> Export:
    """A file stays where it is, and is not touched if it says the same. `bases` are the folder's earlier states."""
    wanted = syncs.identities(entries.values(), variables)
    found = syncs.identities((each.entry for each in folder.filed.values()), folder.variables)
    faulty = {each.path for each in folder.faults.found}
    staying = {
        key: each.path
        for key, each in folder.filed.items()
        if key in entries and _suits(each.path, entries[key])
    }
    paths = staying | paths_for(
        (each for key, each in entries.items() if key not in staying), staying.values()
    )
    write = {
        path: file_text(entries[key], path)
        for key, path in paths.items()
        if key not in staying or path in faulty or found[label_of(key)] != wanted[label_of(key)]
    }
    if variables and (folder.variables != variables or VARIABLES in faulty):
        write[VARIABLES] = variables_text(variables)
    if folder.outside != outside or OUTSIDE in faulty:
        write |= outside_files(outside)
    kept = {*paths.values(), *[VARIABLES] * bool(variables), *[OUTSIDE] * bool(outside)}
    own = {each.path for each in folder.filed.values()} | faulty
    own |= {*[VARIABLES] * bool(folder.variables), *[OUTSIDE] * bool(folder.outside)}
    remove = own - kept

    where = {label_of(key): path for key, path in paths.items()}
    where |= {label_of(key): each.path for key, each in folder.filed.items()}
    # A folder that has nothing of ours is being started afresh.
    edited = syncs.edited_since(bases, found, wanted) if found or folder.marks else set()
    unapplied = {where.get(label, VARIABLES) for label in edited} | faulty
    return Export(dict(sorted(write.items())), tuple(sorted(remove)), tuple(sorted(unapplied)))


def _suits(path: str, entry: Entry) -> bool:
    return path.partition("/")[0] == KINDS[entry.kind].folder and suffix_of(path) == entry.suffix
