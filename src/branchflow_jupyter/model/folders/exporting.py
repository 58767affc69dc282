"""What an export writes and removes in a folder that may have files already."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ..definitions import Key
from ..variables import Value
from . import syncs
from .entries import KINDS, OUTSIDE, VARIABLES, Entry, label_of, suffix_of
from .reading import Folder
from .syncs import Contents
from .writing import file_text, outside_files, paths_for, variables_text


@dataclass(frozen=True)
class Export:
    write: dict[str, str]
    remove: tuple[str, ...]
    unapplied: tuple[str, ...] = ()
    """Those of either that have an edit which no apply has taken in, or were never Branchflow's."""
    kept: tuple[str, ...] = ()
    """Those with such an edit that are left as they are."""


@dataclass(frozen=True)
class Exporter:
    """A file stays where it is, and is not touched if it says the same."""

    folder: Folder
    entries: Mapping[Key, Entry]
    variables: Mapping[str, Value]
    outside: Mapping[str, Mapping[str, str]]

    def export(self, bases: Sequence[Contents], *, keep_edits: bool) -> Export:
        """`bases` are the states in which the folder and the branch last agreed."""
        folder, whole = self.folder, self._whole()
        wanted = syncs.identities(self.entries.values(), self.variables)
        found = syncs.identities((each.entry for each in folder.filed.values()), folder.variables)
        # A folder that has nothing of ours is being started afresh.
        edited = (
            syncs.edited_since([x.files for x in bases], found, wanted) if found or folder.marks else set()
        )
        paths = self._paths() | {key: each.path for key, each in folder.filed.items()}
        where = {label_of(key): path for key, path in paths.items()}
        unapplied = {where.get(label, VARIABLES) for label in edited} | self._faulty
        if not keep_edits:
            return replace(whole, unapplied=tuple(sorted(unapplied)))
        on_branch = syncs.edited_since([each.on_branch for each in bases], wanted, found)
        contested = {where.get(label, VARIABLES) for label in edited & on_branch}
        contested |= self._faulty & {where.get(label, VARIABLES) for label in on_branch}
        merged, kept = self._with(edited - on_branch)._whole(), unapplied - contested
        untouched = kept - ({VARIABLES} - self._faulty)
        return Export(
            {path: text for path, text in merged.write.items() if path not in untouched},
            tuple(path for path in merged.remove if path not in untouched),
            tuple(sorted(contested)),
            tuple(sorted(kept)),
        )

    def _with(self, labels: set[str]) -> "Exporter":
        """As if the branch had taken in these edits of the folder's."""
        entries = {key: each for key, each in self.entries.items() if label_of(key) not in labels}
        entries |= {key: each.entry for key, each in self.folder.filed.items() if label_of(key) in labels}
        names = {x for x in (*self.variables, *self.folder.variables) if label_of(("variable", x)) in labels}
        variables = {name: value for name, value in self.variables.items() if name not in names}
        variables |= {name: value for name, value in self.folder.variables.items() if name in names}
        return replace(self, entries=entries, variables=variables)

    @property
    def _faulty(self) -> set[str]:
        return {each.path for each in self.folder.faults.found}

    def _paths(self) -> dict[Key, str]:
        filed, entries = self.folder.filed, self.entries
        staying = {key: x.path for key, x in filed.items() if key in entries and _suits(x.path, entries[key])}
        return staying | paths_for((x for key, x in entries.items() if key not in staying), staying.values())

    def _whole(self) -> Export:
        """What makes the folder equal to the branch."""
        folder, paths, faulty = self.folder, self._paths(), self._faulty
        said = {each.path: each.entry.identity for each in folder.filed.values() if each.path not in faulty}
        write = {
            path: file_text(self.entries[key], path)
            for key, path in paths.items()
            if said.get(path) != self.entries[key].identity
        }
        if self.variables and (folder.variables != self.variables or VARIABLES in faulty):
            write[VARIABLES] = variables_text(self.variables)
        if folder.outside != self.outside or OUTSIDE in faulty:
            write |= outside_files(self.outside)
        had = {*said, *faulty, *[VARIABLES] * bool(folder.variables), *[OUTSIDE] * bool(folder.outside)}
        has = {*paths.values(), *[VARIABLES] * bool(self.variables), *[OUTSIDE] * bool(self.outside)}
        return Export(dict(sorted(write.items())), tuple(sorted(had - has)))


def _suits(path: str, entry: Entry) -> bool:
    return path.partition("/")[0] == KINDS[entry.kind].folder and suffix_of(path) == entry.suffix
