"""How an option is declared: as an annotation on the field that carries it.

The magic's grammar, the Python keyword, the header of a loaded cell and the form's field all follow from that.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from enum import StrEnum
from functools import cache
from typing import Any, Literal, TypeVar, get_args

from .errors import Invalid, suggest
from .types import Type

T = TypeVar("T")
OptionValue = bool | str | tuple[str, ...] | tuple[tuple[str, str], ...]
"""What an option is set to, as a form or a header shows it."""

AUTO = "auto"
"""As a remembered option's value: forget it, and work it out from the file again."""


class OptionKind(StrEnum):
    """In the order in which a header has them."""

    VARIANT = "variant"
    """A choice in which each but the first, which is the default, has a flag of its own."""
    SWITCH = "switch"
    CHOICE = "choice"
    TEXT = "text"
    PAIRS = "pairs"
    """`NAME=VALUE`, any number of times. Entries are added to those that are there, and an empty value removes one."""
    LIST = "list"


class Lifetime(StrEnum):
    KEPT = "kept"
    """Left out, it keeps its value, and `--no-…` removes it."""
    REMEMBERED = "remembered"
    """Left out, it keeps its value, and `auto` forgets it."""
    STATED = "stated"
    """A cell states it each time."""


@dataclass(frozen=True)
class Option:
    kind: OptionKind
    label: str
    """The name of its field in a form, and in the hints there."""
    help: str
    choices: tuple[str, ...] = ()
    choice_labels: Mapping[str, str] = field(default_factory=dict)
    metavar: str | None = None
    placeholder: str = ""
    """What its field shows while it is not set. The two halves of a pair have `=` between them."""
    multiline: bool = False
    completes: str | None = None
    """The field of `Names` that offers its values."""
    group: str | None = None
    """The fold of a form that holds it. With none it is always in view."""
    needs: Literal["python", "sql", "query", "dataset", "rows", "connection", "to_connection"] | None = None
    """What a transformation must be, write or have for the option to apply. `rows` go to a dataset or a table."""
    lifetime: Lifetime = Lifetime.KEPT
    descriptive: bool = False
    """Whether it only describes, and so is left out of a header."""
    flag: str = ""
    """By default, its field's name with dashes."""
    stored_as: str = ""
    """The attribute of a definition that holds it. By default, its field's name."""

    # `options_of` fills in the rest.
    name: str = ""
    within: str | None = None
    """The field that holds its own field, where that is one level down."""
    blank: Any = None
    """The value that takes it away. None means that its name goes in the `remove` beside it."""

    @property
    def flags(self) -> dict[str, str | None]:
        """Its flags, with the choice that each stands for if it is a variant."""
        if self.kind is OptionKind.VARIANT:
            return {f"--{choice}": choice for choice in self.choices[1:]}
        return {self.flag: None}


@cache
def options_of(shape: type) -> tuple[Option, ...]:
    """The options on the fields of a dataclass, and on those of the dataclasses that it holds."""
    found: list[Option] = []
    removes = any(each.name == "remove" for each in fields(shape))
    for each in fields(shape):
        if isinstance(each.type, type) and is_dataclass(each.type):
            found += (replace(option, within=each.name) for option in options_of(each.type))
        found += (
            replace(
                option,
                name=each.name,
                flag=option.flag or f"--{each.name.replace('_', '-')}",
                stored_as=option.stored_as or each.name,
                blank=None if removes else _blank(option),
            )
            for option in get_args(each.type)
            if isinstance(option, Option)
        )
    return tuple(found)


def _blank(option: Option) -> object:
    if option.lifetime is Lifetime.REMEMBERED:
        return (AUTO,) if option.kind is OptionKind.LIST else AUTO
    empty: dict[OptionKind, object] = {OptionKind.SWITCH: False, OptionKind.LIST: (), OptionKind.PAIRS: {}}
    return empty.get(option.kind, "")


def with_options(bare: T, given: Mapping[str, Any]) -> T:
    """`bare` with options set by name, wherever in it their fields are. None removes one that has no other blank."""
    options = {option.name: option for option in options_of(type(bare))}  # type: ignore[arg-type]
    filled: Any = bare
    for name, value in given.items():
        if (option := options.get(name)) is None:
            raise Invalid(f"There is no option {name!r}.", suggest(name, options))
        if option.within:
            part = with_options(getattr(filled, option.within), {name: value})
            filled = replace(filled, **{option.within: part})
        elif value is not None:
            filled = replace(filled, **{name: _typed(option, value)})
        elif option.blank is None:
            filled = replace(filled, remove=(*filled.remove, name))
    result: T = filled
    return result


def _typed(option: Option, value: Any) -> Any:
    if option.kind is OptionKind.LIST:
        return several(value)
    if option.kind is OptionKind.PAIRS:
        return dict(value)
    if not option.choices or value == option.blank:
        return value
    # The choices may be an enumeration's members, which the field wants in place of their text.
    for choice in option.choices:
        if choice == value:
            return choice
    raise Invalid(
        f"{value!r} is not a choice of {option.name}.", suggest(str(value), map(str, option.choices))
    )


def several(names: Iterable[str]) -> tuple[str, ...]:
    """One name is one name, and not its letters."""
    return (names,) if isinstance(names, str) else tuple(names)


def values_of(options: Iterable[Option], holders: Mapping[str | None, object]) -> dict[str, OptionValue]:
    """The options that are set. `holders` has, by `within`, what stores them."""
    stored = (
        (option, getattr(holder, option.stored_as))
        for option in options
        if (holder := holders.get(option.within)) is not None
    )
    return {
        option.name: _shown(option, value)
        for option, value in stored
        if value is not False and value not in (None, "", ())
    }


def _shown(option: Option, value: Any) -> OptionValue:
    if option.kind is OptionKind.PAIRS:
        return tuple((name, each.sql if isinstance(each, Type) else each) for name, each in value)
    return value if isinstance(value, bool | tuple) else str(value)
