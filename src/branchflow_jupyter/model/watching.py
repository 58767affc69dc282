"""A source's watch: the files that runs take into it, and how they are read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from . import limits
from .definitions import Dataset
from .edits import COLUMN_TYPES, METADATA_OPTIONS, MetadataEdit
from .errors import Invalid
from .files import FileOptions
from .options import Lifetime, Option, OptionKind, OptionValue, options_of, values_of, with_options
from .type_parser import parse_type

SETTLE_SECONDS = 2
UNENDED_SECONDS = 600
"""For a text file that stops in the middle of a line, as an upload that has stalled does."""
_LONGEST_SETTLE = 86_400


@dataclass(frozen=True)
class Watch:
    """It is stated whole each time."""

    watch: Annotated[
        str,
        Option(
            OptionKind.TEXT,
            "Files to watch",
            "a folder or a pattern, on the machine that has the project",
            metavar="PATTERN",
            placeholder="drop/*.csv",
            lifetime=Lifetime.STATED,
        ),
    ] = ""
    settle: Annotated[
        int | str | None,
        Option(
            OptionKind.TEXT,
            "Settle time",
            "for how many seconds a file must have been left alone",
            metavar="SECONDS",
            placeholder=str(SETTLE_SECONDS),
            group="How to read it",
            lifetime=Lifetime.STATED,
        ),
    ] = None
    types: Annotated[dict[str, str], replace(COLUMN_TYPES, lifetime=Lifetime.STATED)] = field(
        default_factory=dict
    )
    options: FileOptions = field(default_factory=FileOptions)
    """They go before those that the source remembers."""

    @property
    def settle_seconds(self) -> int:
        return SETTLE_SECONDS if self.settle in (None, "") else int(self.settle)


WATCH_OPTIONS = options_of(Watch)


def watch_among(options: Mapping[str, Any]) -> tuple[Watch, MetadataEdit]:
    """A source's options, sorted into the two."""
    described = {each.name for each in METADATA_OPTIONS}
    own = {name: value for name, value in options.items() if name not in described and value is not None}
    metadata = {name: value for name, value in options.items() if name in described}
    return with_options(Watch(), own), with_options(MetadataEdit(), metadata)


def watch_of(dataset: Dataset | None) -> Watch | None:
    return with_options(Watch(), options_of_watch(dataset)) if dataset and dataset.watched else None


def options_of_watch(dataset: Dataset) -> dict[str, OptionValue]:
    return {"watch": dataset.watch, **dict(dataset.watch_options)} if dataset.watched else {}


def watching(dataset: Dataset, watch: Watch | None) -> Dataset:
    """`dataset` with this watch, or with none."""
    if watch is None or watch == Watch():
        return replace(dataset, watch="", watch_options=())
    watch = replace(watch, options=watch.options.over(FileOptions()))
    _check(watch)
    types = tuple(sorted((name, parse_type(text).sql) for name, text in watch.types.items()))
    flat: Any = replace(watch, types=types, settle=None if watch.settle is None else str(watch.settle))  # type: ignore[arg-type]
    given = values_of(WATCH_OPTIONS, {None: flat, "options": _in_words(watch.options)})
    del given["watch"]
    return replace(dataset, watch=watch.watch, watch_options=tuple(given.items()))


def _in_words(options: FileOptions) -> FileOptions:
    """The number 0 would count as not set."""
    return replace(options, **{name: str(each) for name, each in vars(options).items() if type(each) is int})  # type: ignore[arg-type]


def _check(watch: Watch) -> None:
    if not watch.watch.strip():
        raise Invalid(
            "A source has options for reading only as part of a watch.",
            "Say which files it watches, or leave them out.",
        )
    if len(str(watch)) > limits.METADATA_CHARACTERS:
        raise Invalid(f"A watch can have {limits.METADATA_CHARACTERS:,} characters at most.")
    if not re.fullmatch("[0-9]{0,6}", str(watch.settle or "")) or watch.settle_seconds > _LONGEST_SETTLE:
        raise Invalid(
            f"`--settle` cannot be {watch.settle!r}.", f"Give up to {_LONGEST_SETTLE:,} whole seconds."
        )
    watch.options.check()
