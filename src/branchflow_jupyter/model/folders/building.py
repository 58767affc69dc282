"""Turns a folder's entries into the definitions that a branch would have, by the rules of saving each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from .. import authoring
from ..authoring import Resolve
from ..check_edits import CheckEdit
from ..definitions import Dataset, Definition, Definitions, Key, Module, Transformation, UnitTest
from ..edits import MetadataEdit, TransformationEdit
from ..errors import Invalid, NotFound, Refused, suggest
from ..names import find, is_local
from ..options import with_options
from ..sql_tree import parsed_ahead
from ..unit_tests.edits import UnitTestEdit
from ..watching import watch_among, watching
from .entries import Entry, entries_of
from .reading import Folder

_BATCH = 200


@dataclass(frozen=True)
class Target:
    """The branch that a folder is applied to."""

    definitions: Definitions
    deployed: Definitions
    """Production's. A draft has none."""
    new_id: Callable[[str], str]
    """For a new dataset of this name."""
    resolve_outside: Resolve


@dataclass(frozen=True)
class Built:
    definitions: Definitions
    unsound: frozenset[Key]
    """The entries with a fault. So that their readers are not blamed too, a source stands in for a dataset."""


def build(folder: Folder, target: Target) -> Built:
    """It adds to the folder's faults."""
    builder, held = _Builder(folder, target), entries_of(target.definitions)
    made: dict[Key, list[Definition]] = {}
    edited = []
    for key, filed in folder.filed.items():
        if (
            filed.sound
            and key in held
            and held[key].definition == filed.entry.definition
            and (same := builder.as_it_is(key))
        ):
            made[key] = same
        elif filed.sound:
            edited.append(filed)
    for start in range(0, len(edited), _BATCH):
        batch = edited[start : start + _BATCH]
        with parsed_ahead(each.entry.code for each in batch if each.entry.suffix == ".sql"):
            for filed in batch:
                with filed.blamed(folder.faults):
                    made[filed.entry.key] = builder.made(filed.entry)
    unsound = frozenset(folder.filed.keys() - made.keys())
    stand_ins = [Dataset(name, source=True) for kind, name in unsound if kind == "dataset"]
    # Only an orphan's own verb takes a dataset out of production.
    orphans = [
        each
        for name, each in target.definitions.datasets.items()
        if ("dataset", name) not in folder.filed and name in target.deployed.datasets and not each.source
    ]
    found = (each for parts in made.values() for each in parts)
    return Built(Definitions.of([*found, *stand_ins, *orphans]), unsound)


class _Builder:
    def __init__(self, folder: Folder, target: Target) -> None:
        self._target = target
        entries = [filed.entry for (kind, _), filed in folder.filed.items() if kind == "dataset"]
        self._steps = {each.name for each in entries if each.kind == "transformation"}
        self._writers = {
            each.name.lower() for each in entries if any(map(each.options.get, ("writer", "to_connection")))
        }
        self._names = {
            each.name.lower(): each.name for each in entries if each.name.lower() not in self._writers
        }

    def resolve(self, name: str) -> str:
        if not is_local(name):
            return self._target.resolve_outside(name)
        if name.lower() in self._writers:
            raise NotFound(f"{name!r} is a writer, so it has no dataset.", "Read one of its inputs.")
        if name.lower() not in self._names:
            adding = f"Give it a file, such as sources/{name}.yaml."
            hint = suggest(name, self._names.values(), otherwise=adding)
            raise NotFound(f"There is no dataset {name!r} in the folder.", hint)
        return self._names[name.lower()]

    def _step_called(self, name: str | None) -> str:
        if not name:
            raise Invalid(
                "The test must say which transformation it tests.", "Give it a header with `on: STEP`."
            )
        return find("transformation", name, self._steps)

    def as_it_is(self, key: Key) -> list[Definition]:
        """What the branch has, so that an unchanged file is not parsed. Nothing, if what it needs has gone."""
        keys = (key, ("transformation", key[1])) if key[0] == "dataset" else (key,)
        held = [each for each in map(self._target.definitions.by_key.get, keys) if each]
        if isinstance(test := held[0], UnitTest):
            return held if test.on in self._steps else []
        needed = [name for each in held if not isinstance(each, Dataset) for name in each.analysis.inputs]
        needed += [name for each in held if (name := getattr(each, "on", None))]
        return held if all(self._names.get(x.lower()) == x for x in needed if is_local(x)) else []

    def made(self, entry: Entry) -> list[Definition]:
        if entry.kind in ("source", "orphan"):
            watch, metadata = watch_among(entry.options)
            return [watching(self._dataset(entry.name, metadata, source=entry.kind == "source"), watch)]
        if entry.kind == "transformation":
            return self._step(entry)
        name, code, key = entry.name, entry.code, entry.key
        earlier: Any = self._target.definitions.by_key.get(key)
        made: Any
        match entry.kind:
            case "module":
                made = authoring.analysed(Module(name, authoring.tidy(code), authoring.UNREAD), str, earlier)
            case "macro":
                made = authoring.edited_macro(name, code, earlier, self.resolve)
            case "test":
                on = with_options(UnitTestEdit(code), entry.options).on
                return [authoring.edited_test(name, self._step_called(on), code)]
            case _:
                edit = with_options(CheckEdit(code, on="", warn=False), entry.options)
                made = authoring.edited_check(name, edit, earlier, self.resolve)
        deployed: Any = self._target.deployed.by_key.get(key)
        return [authoring.as_deployed(made, deployed)]

    def _step(self, entry: Entry) -> list[Definition]:
        name, edit = entry.name, with_options(TransformationEdit(entry.code), entry.options)
        held = self._target.definitions.transformations.get(name)
        # A file states every option, so none is kept from before.
        earlier = held and Transformation(name, held.language, held.code, held.analysis)

        def resolve(other: str) -> str:
            # A feed may be an origin behind a dataset of the library, which need not be listed itself.
            try:
                return self.resolve(other)
            except (NotFound, Refused):
                if other == edit.feed and not is_local(other):
                    return other
                raise

        step = authoring.edited_transformation(name, edit, earlier, resolve)
        step = authoring.as_deployed(step, self._target.deployed.transformations.get(name))
        if not step.writer:
            return [step, self._dataset(name, edit.metadata, source=False)]
        authoring.check_writer(step, edit.metadata, has_dataset=name in self._target.deployed.datasets)
        return [step]

    def _dataset(self, name: str, metadata: MetadataEdit, *, source: bool) -> Dataset:
        """It stays the dataset that the branch or production has of that name, with its rebuilds and its rows."""
        deployed = self._target.deployed.datasets.get(name)
        if (earlier := self._target.definitions.datasets.get(name) or deployed) is None:
            own = self._target.new_id(name)
            earlier = Dataset(name, source, stored_as=own * (own != name))
        origin = earlier.origin
        if source and name in self._target.definitions.transformations:
            origin = deployed.origin if deployed else ""
        blank = Dataset(name, source, origin=origin, rebuilds=earlier.rebuilds, stored_as=earlier.stored_as)
        return authoring.edited_dataset(blank, metadata)
