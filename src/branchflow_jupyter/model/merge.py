"""The three-way merge of definitions."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, Generic, TypeVar

from .codec import digest
from .definitions import (
    Check,
    Dataset,
    Definition,
    Definitions,
    Key,
    Language,
    Macro,
    Module,
    Transformation,
    UnitTest,
    text_of,
)
from .edits import METADATA_OPTIONS
from .errors import BranchflowError
from .status import Choice
from .textmerge import Overlap, merge_text, overlap
from .undoing import lost_edits

T = TypeVar("T")
Coded = Transformation | Module | Macro | Check | UnitTest
Analyse = Callable[[Coded], Coded]
"""Gives a definition the analysis of its text, or refuses the text."""


@dataclass(frozen=True)
class Clash(Generic[T]):
    base: T | None
    mine: T | None
    theirs: T | None


def three_way(base: T | None, mine: T | None, theirs: T | None) -> T | Clash[T] | None:
    if mine is theirs or theirs is base or mine == theirs or theirs == base:
        return mine
    return theirs if mine == base else Clash(base, mine, theirs)


class Cause(StrEnum):
    SAME_LINES = "both branches edited the same lines"
    INVALID = "the two edits combine into code that is not valid"
    LANGUAGE = "one branch changed its language and the other edited it"
    LOW_CODE = "both branches edited its low-code steps"
    FIELDS = "both branches changed the same setting"
    BOTH_ADDED = "both branches added it, differently"
    RENAMED = "both branches renamed it, differently"
    DELETED_HERE = "this branch deleted it and the target edited it"
    DELETED_THERE = "the target deleted it and this branch edited it"


@dataclass(frozen=True)
class Resolution:
    basis: str
    """The conflict that it settles. It lapses when either side changes more than how the dataset is described."""
    choice: Choice
    text: str | None = None


@dataclass(frozen=True)
class Conflict:
    """A transformation and its dataset's metadata conflict, and are resolved, as one."""

    kind: str
    name: str
    cause: Cause
    base: tuple[Definition | None, ...]
    mine: tuple[Definition | None, ...]
    theirs: tuple[Definition | None, ...]
    fields: tuple[str, ...] = ()
    resolution: Resolution | None = None

    @property
    def editable(self) -> bool:
        """Whether a new text can settle it."""
        step = self.mine[0] or self.theirs[0]
        return step is not None and not _is_low_code(step)

    @property
    def basis(self) -> str:
        """Stands for the two sides, less whatever only describes the dataset and is not itself in conflict."""
        blank: dict[str, Any] = {
            name: getattr(Dataset, name) for name in _DESCRIPTIVE if name not in self.fields
        }
        sides = (*self.mine, *self.theirs)
        return _digest_of(replace(each, **blank) if isinstance(each, Dataset) else each for each in sides)

    @property
    def whole_basis(self) -> str:
        """The basis of a resolution that was saved in format 0001."""
        return _digest_of((*self.mine, *self.theirs))

    @cached_property
    def overlap(self) -> Overlap | None:
        """None unless both sides have edits of one text that can be told apart line by line."""
        sides = (self.base[0], self.mine[0], self.theirs[0])
        texts = [each.code for each in sides if each and not isinstance(each, Dataset)]
        languages = {getattr(each, "language", None) for each in sides}
        return overlap(*texts) if len(texts) == 3 and len(languages) == 1 and self.editable else None

    def with_other_edits(self, text: str) -> str:
        """An edited copy of my text, with those of the target's other edits that touch no line of mine."""
        mine = self.mine[0]
        if self.overlap and isinstance(mine, Coded):
            return overlap(mine.code, text, self.overlap.combined).combined
        return text

    def dropped_by(self, merged: Definitions) -> tuple[str, ...]:
        """The lines in which `merged` lacks an edit of the target's that was not in conflict."""
        mine, outcome = self.mine[0], merged.by_key.get((self.kind, self.name))
        if self.overlap and isinstance(mine, Coded) and isinstance(outcome, Coded):
            return lost_edits(mine.code, self.overlap.combined, outcome.code)
        return ()


_DESCRIPTIVE = tuple(
    each.stored_as for each in METADATA_OPTIONS if each.descriptive and each.name != "sensitivity"
)


def _digest_of(sides: Iterable[Definition | None]) -> str:
    return digest([each and text_of(each) for each in sides])


@dataclass(frozen=True)
class Merge:
    definitions: Definitions
    """Where a conflict is unresolved, this holds the source's side."""
    conflicts: tuple[Conflict, ...]
    clashing: tuple[str, ...] = ()
    """The names that two different datasets would have. Nothing can be merged until one is renamed."""

    @property
    def unresolved(self) -> tuple[Conflict, ...]:
        return tuple(conflict for conflict in self.conflicts if conflict.resolution is None)


def merge(
    base: Definitions,
    mine: Definitions,
    theirs: Definitions,
    analyse: Analyse,
    resolutions: Mapping[str, Resolution],
    strict: str | None = None,
) -> Merge:
    """Merge `mine` into `theirs`. `resolutions` are found by their basis.

    An edited text can stop being valid, when a dataset that it reads is deleted. Its resolution then
    lapses, unless its basis is `strict`, in which case the text is refused.
    """
    changes: dict[Key, Definition | None] = {}
    conflicts = []
    for keys in sorted({_unit(key) for key in base.changes_to(mine)}, key=lambda keys: keys[0][::-1]):
        was, here, there = (tuple(map(side.by_key.get, keys)) for side in (base, mine, theirs))
        sides = _Unit(was, here, there, analyse)
        merged, cause, clashing = sides.merged(None)
        if cause:
            kind = next(
                each.kind for pair in zip(sides.mine, sides.theirs, strict=True) for each in pair if each
            )
            conflict = Conflict(kind, keys[0][1], cause, was, here, there, clashing)
            if resolution := resolutions.get(conflict.basis) or resolutions.get(conflict.whole_basis):
                try:
                    merged, conflict = sides.merged(resolution)[0], replace(conflict, resolution=resolution)
                except BranchflowError:
                    if resolution.basis == strict:
                        raise
            conflicts.append(conflict)
        changes |= dict(zip(keys, merged, strict=True))
    return Merge(theirs.changed(changes), tuple(conflicts))


def base_without(
    base: Definitions, merged: Definitions, reverted: Definitions, earlier_base: Definitions, analyse: Analyse
) -> Definitions:
    """The base of a branch's next merge, once its target has gone back from `merged` to `reverted`.

    The branch's work is then a change to bring again. Where it cannot be told from the rest, the base of that
    earlier merge stands, so the conflict that it had is raised again.
    """
    outcome = merge(merged, reverted, base, analyse, {})
    keys = (key for conflict in outcome.conflicts for key in _unit((conflict.kind, conflict.name)))
    return outcome.definitions.changed({key: earlier_base.by_key.get(key) for key in keys})


def _unit(key: Key) -> tuple[Key, ...]:
    kind, name = key
    return (("transformation", name), ("dataset", name)) if kind in ("transformation", "dataset") else (key,)


_Merged = tuple[tuple[Definition | None, ...], Cause | None, tuple[str, ...]]


@dataclass(frozen=True)
class _Unit:
    base: tuple[Definition | None, ...]
    mine: tuple[Definition | None, ...]
    theirs: tuple[Definition | None, ...]
    analyse: Analyse

    def merged(self, resolution: Resolution | None) -> _Merged:
        """The merged definitions, with `resolution` (or else my side) deciding whatever clashes."""
        take_theirs = resolution is not None and resolution.choice == "theirs"
        text = resolution.text if resolution else None
        outcomes = [three_way(*sides) for sides in zip(self.base, self.mine, self.theirs, strict=True)]
        if cause := self._clash_of_wholes(outcomes):
            chosen = self.theirs if take_theirs or (text is not None and self.mine[0] is None) else self.mine
            return (self._with_text(chosen[0], text), *chosen[1:]), cause, ()
        merged: list[Definition | None] = []
        clashing: list[str] = []
        for outcome in outcomes:
            if isinstance(outcome, Clash):
                outcome, found, names = self._by_field(outcome, take_theirs)
                cause, clashing = cause or found, clashing + names
            merged.append(outcome)
        return (self._with_text(merged[0], text), *merged[1:]), cause, tuple(clashing)

    def _clash_of_wholes(self, outcomes: list[Any]) -> Cause | None:
        for outcome in outcomes:
            if isinstance(outcome, Clash):
                if outcome.mine is None or outcome.theirs is None:
                    return Cause.DELETED_HERE if outcome.mine is None else Cause.DELETED_THERE
                if outcome.base is None:
                    return Cause.BOTH_ADDED
        if len(outcomes) == 1 or outcomes[0] is None:
            return None
        step, dataset = (outcome.mine if isinstance(outcome, Clash) else outcome for outcome in outcomes)
        rivals = (outcomes[1].mine, outcomes[1].theirs) if isinstance(outcomes[1], Clash) else (dataset,)
        if (dataset is None) != (step and step.writer) or any(each and each.source for each in rivals):
            # One side made the name a transformation's, and the other took its dataset away or imported into it.
            return (
                Cause.BOTH_ADDED if dataset else Cause.DELETED_THERE if self.mine[1] else Cause.DELETED_HERE
            )
        return None

    def _by_field(self, clash: Clash[Any], take_theirs: bool) -> tuple[Definition, Cause | None, list[str]]:
        sides: tuple[Any, ...] = (clash.base, clash.mine, clash.theirs)
        chosen = sides[2] if take_theirs else sides[1]
        if _is_low_code(clash.mine) and _is_low_code(clash.theirs):
            return chosen, Cause.LOW_CODE, []
        names = [field.name for field in fields(chosen) if field.name not in _APART]
        outcomes = {name: three_way(*(getattr(side, name) for side in sides)) for name in names}
        clashing = [name for name, outcome in outcomes.items() if isinstance(outcome, Clash)]
        merged = replace(chosen, **{name: outcomes[name] for name in names if name not in clashing})
        cause = Cause.FIELDS if clashing else None
        if isinstance(merged, Dataset):
            # Where each side has rows of its own, the chosen one also says whether they are still a source.
            return replace(merged, source=chosen.source) if "origin" in clashing else merged, cause, clashing
        try:
            text = _merged_text(*sides)
            if isinstance(merged, Transformation) and sides[1].language is not sides[2].language:
                # `--pure` is said of one side's Python, and the other's language says nothing about it.
                language = merged.language if isinstance(text, Cause) else text["language"]
                said = next(side.declared_pure for side in sides[1:] if side.language is language)
                merged = replace(merged, declared_pure=said)
            if isinstance(text, Cause):
                return self.analyse(merged), text, clashing
            return self.analyse(replace(merged, **text)), cause, clashing
        except BranchflowError:
            return chosen, Cause.INVALID, clashing

    def _with_text(self, definition: Definition | None, text: str | None) -> Definition | None:
        if text is None or definition is None or isinstance(definition, Dataset):
            return definition
        return self.analyse(replace(definition, code=text))


def _is_low_code(definition: Definition | None) -> bool:
    return isinstance(definition, Transformation) and definition.language is Language.STEPS


_APART = ("code", "language", "analysis", "rebuilds")
"""The fields that are not merged as single values."""


def _merged_text(base: Coded, mine: Coded, theirs: Coded) -> dict[str, Any] | Cause:
    sides: list[dict[str, Any]] = [
        {name: vars(side)[name] for name in ("code", "language") if name in vars(side)}
        for side in (base, mine, theirs)
    ]
    if isinstance(outcome := three_way(*sides), dict):
        return outcome
    if len({side.get("language") for side in sides}) > 1:
        return Cause.LANGUAGE
    code = merge_text(base.code, mine.code, theirs.code)
    return Cause.SAME_LINES if code is None else {"code": code}
