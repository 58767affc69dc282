"""Which side has been edited since a folder and a branch last agreed.

Each export and each apply is recorded as a `Sync`. A folder carries only the marks of the exports that it comes from,
so an apply writes nothing to it, and two lines of work in git have no shared file to conflict in.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from ..codec import digest
from ..definitions import Dataset, Definition, Key
from ..errors import Refused
from ..merge import Cause, Merge
from ..variables import Value
from .entries import Entry, label_of

Parents = Mapping[str, Sequence[str]]
"""Of each version, oldest first."""
NO_FOLDER = "texts"
"""Among the marks of files that were on no disk, such as a dbt import's. So no folder accounts for them."""


@dataclass(frozen=True)
class Sync:
    id: int
    branch_id: int
    version_id: str
    mark: str
    """What an export left in the folder. An apply leaves none."""
    found: tuple[str, ...]
    """The marks that the folder had."""


@dataclass(frozen=True)
class Contents:
    """Identities, by label."""

    files: Mapping[str, str]
    """Of what the folder said, and the branch took in or gave."""
    unversioned: Mapping[str, str]
    """Of the branch's variables and column descriptions."""
    otherwise: Mapping[str, str | None] = field(default_factory=dict)
    """Of what the branch had, where that was not what the folder said."""
    label_epoch: int = 0
    """The last project-wide label change before it. Those make no version."""

    @classmethod
    def of(
        cls,
        entries: Collection[Entry],
        variables: Mapping[str, Value],
        files: Mapping[str, str],
        label_epoch: int,
    ) -> "Contents":
        """The entries and variables are the branch's."""
        held = identities(entries, variables)
        otherwise = {
            x: held.get(x) for x in sorted(held.keys() | files.keys()) if held.get(x) != files.get(x)
        }
        return cls(files, unversioned(entries, variables), otherwise, label_epoch)

    @property
    def on_branch(self) -> dict[str, str]:
        return {label: each for label, each in {**self.files, **self.otherwise}.items() if each}


def identities(entries: Iterable[Entry], variables: Mapping[str, Value]) -> dict[str, str]:
    return {label_of(each.key): each.identity for each in entries} | _of_variables(variables)


def unversioned(entries: Iterable[Entry], variables: Mapping[str, Value]) -> dict[str, str]:
    described = (each for each in entries if each.column_descriptions)
    descriptions = {label_of(each.key): digest(each.column_descriptions)[:12] for each in described}
    return descriptions | _of_variables(variables)


def _of_variables(variables: Mapping[str, Value]) -> dict[str, str]:
    return {label_of(("variable", name)): value.identity[:12] for name, value in variables.items()}


def mark_of(files: Mapping[str, str]) -> str:
    """It follows from what is exported alone, so the same definitions give the same folder anywhere."""
    return digest(files)[:16]


def behind(marks: Collection[str], syncs: Sequence[Sync]) -> list[Sync]:
    """The exports that a folder comes from, and the applies of folders that came from no others. Oldest first."""
    earlier: dict[str, set[str]] = {NO_FOLDER: set()}
    for each in syncs:
        earlier.setdefault(each.mark, set()).update(each.found)
    line = _reached(marks, {mark: tuple(found) for mark, found in earlier.items()})
    return [
        each
        for each in syncs
        if (each.mark in marks if each.mark else all(x in line or x not in earlier for x in each.found))
    ]


def latest(syncs: Sequence[Sync], branch_id: int) -> list[Sync]:
    """The last on a branch makes all before it out of date for that branch."""
    last = max((each.id for each in syncs if each.branch_id == branch_id), default=0)
    return [each for each in syncs if each.id >= last]


def _reached(starts: Iterable[str], parents: Parents, *, until: Collection[str] = ()) -> set[str]:
    found = set(waiting := list(starts))
    while waiting:
        if (each := waiting.pop()) not in until:
            waiting += (new := set(parents.get(each, ())) - found)
            found |= new
    return found


def last_seen(head: str, syncs: Sequence[Sync], parents: Parents) -> list[str]:
    """The newest versions in a branch's past that the folder accounts for. Work merged side by side gives several.

    An apply to another branch counts only once it is merged, since it may have been told to overwrite.
    """
    past = _reached([head], parents)
    seen = _reached((each.version_id for each in syncs if each.mark or each.version_id in past), parents)
    newest = _reached([head], parents, until=seen) & seen
    older = _reached((parent for each in newest for parent in parents.get(each, ())), parents)
    return [each for each in parents if each in newest and each not in older]


def edited_definitions(
    base: Mapping[Key, Entry], now: Mapping[Key, Entry], wanted: Mapping[Key, Entry]
) -> list[Key]:
    """Those that have changed since `base`, and that `wanted` would change again."""

    def text(entries: Mapping[Key, Entry], key: Key) -> object:
        return entries[key].definition if key in entries else None

    keys = sorted(now.keys() | wanted.keys())
    return [key for key in keys if text(now, key) not in (text(base, key), text(wanted, key))]


def contested(merge: Merge) -> set[Key]:
    """The entries in conflict. A folder can settle their texts and options, but it says nothing of rows."""

    def rows(side: Iterable[Definition | None]) -> set[object]:
        return {(each.id, each.origin, each.rebuilds) for each in side if isinstance(each, Dataset)}

    for each in merge.unresolved:
        mine, theirs = rows(each.mine), rows(each.theirs)
        if each.cause is Cause.RENAMED or (mine and theirs and mine != theirs):
            raise Refused(
                f"{each.name!r} conflicts with production's in a way that no file can settle: {each.cause}.",
                "Resolve that with `%branch update`, and apply again.",
            )
    return {
        ("dataset" if each.kind == "transformation" else each.kind, each.name) for each in merge.unresolved
    }


def relabelled(gone: Collection[str], now: Mapping[Key, Entry], wanted: Mapping[Key, Entry]) -> list[Key]:
    """Those to which `wanted` would give back a label that has `gone` from the whole project."""

    def labels(entry: Entry) -> set[str]:
        return set(entry.options.get("labels", ()))

    return [key for key in now.keys() & wanted.keys() if (labels(wanted[key]) - labels(now[key])) & set(gone)]


def edited_since(
    bases: Sequence[Mapping[str, str]], now: Mapping[str, str], wanted: Mapping[str, str]
) -> set[str]:
    """The same for labels, where any of `bases` will do."""
    differing = (label for label in now.keys() | wanted.keys() if now.get(label) != wanted.get(label))
    return {label for label in differing if all(now.get(label) != base.get(label) for base in bases or [{}])}
