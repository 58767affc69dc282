"""Turns declared options into the arguments of a magic or a command, and what was typed into their values."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from .model.errors import Invalid
from .model.options import AUTO, Lifetime, Option, OptionKind


@dataclass(frozen=True)
class Argument:
    name: str
    settings: dict[str, Any]
    completes: str | None = None
    """The field of `Names` that offers its values, or `file`."""


def arg(name: str, help: str, *, completes: str | None = None, **settings: Any) -> Argument:
    if not name.startswith("-"):
        settings.setdefault("metavar", name.upper())
    return Argument(name, {"help": help, **settings}, completes)


def flag(name: str, help: str) -> Argument:
    return arg(name, help, action="store_true")


def switch(name: str, help: str) -> Argument:
    """A flag that is None unless it is given, and has a `--no-` form."""
    return arg(name, help, action=BooleanOptionalAction)


def many(name: str, metavar: str, help: str, *, completes: str | None = None, **settings: Any) -> Argument:
    return arg(name, help, completes=completes, metavar=metavar, nargs="+", action="extend", **settings)


def arguments_for(options: Iterable[Option]) -> list[Argument]:
    return [argument for option in options for argument in _arguments(option)]


def _arguments(option: Option) -> Iterator[Argument]:
    name, help, kept = option.flag, option.help, option.lifetime is Lifetime.KEPT
    match option.kind:
        case OptionKind.VARIANT:
            for each, choice in option.flags.items():
                yield flag(
                    each, f"{option.label.lower()} {option.choice_labels[str(choice)]}. A cell is {help}"
                )
            return
        case OptionKind.SWITCH:
            yield switch(name, help) if kept else flag(name, help)
            return
        case OptionKind.CHOICE:
            forgetting = [AUTO] * (option.lifetime is Lifetime.REMEMBERED)
            yield arg(name, help, choices=[*map(str, option.choices), *forgetting])
        case OptionKind.TEXT:
            yield arg(name, help, metavar=option.metavar, completes=option.completes)
        case OptionKind.PAIRS:
            yield arg(name, help, metavar=option.metavar, action="append")
        case OptionKind.LIST:
            yield many(name, option.metavar or "TEXT", help, completes=option.completes)
    if kept:
        yield flag(_negated(name), f"remove {name}")


def given_in(args: Namespace, options: Iterable[Option]) -> dict[str, Any]:
    """The options that were typed, as the Python API takes them."""

    def typed(name: str) -> Any:
        return getattr(args, name[2:].replace("-", "_"), None)

    given: dict[str, Any] = {}
    for option in options:
        if option.kind is OptionKind.VARIANT:
            chosen = [each for each in option.flags if typed(each)]
            _refuse_both(chosen)
            if chosen:
                given[option.name] = option.flags[chosen[0]]
        elif (value := typed(option.flag)) is not None:
            _refuse_both([option.flag, _negated(option.flag)] if typed(_negated(option.flag)) else [])
            given[option.name] = _pairs(option, value) if option.kind is OptionKind.PAIRS else value
        elif typed(_negated(option.flag)):
            given[option.name] = option.blank
    return given


def _negated(name: str) -> str:
    return f"--no-{name[2:]}"


def _refuse_both(flags: list[str]) -> None:
    if len(flags) > 1:
        raise Invalid(f"{' and '.join(flags)} contradict each other.", "Keep one of them.")


def _pairs(option: Option, texts: list[str]) -> dict[str, str]:
    found = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        if not (name and value):
            raise Invalid(
                f"{option.flag} takes {option.metavar}, not {text!r}.", "Leave no space around the `=`."
            )
        found[name] = value
    return found
