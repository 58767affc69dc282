"""Declares a magic's verbs and options once, for parsing, help and completion."""

import argparse
import inspect
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NoReturn, TypeVar

from ..arguments import Argument, flag
from ..model.errors import Invalid, Refused, nearest, suggest
from .session import Session
from .words import Quoted, split

Handler = Callable[[Session, argparse.Namespace], object]
H = TypeVar("H", bound=Handler)

_SHIELD = "\0"
"""Put before a quoted argument that starts with a dash, so that argparse does not take it for an option."""


YES = flag("--yes", "confirm it")


def confirm(args: argparse.Namespace, consequence: str) -> None:
    if not args.yes:
        raise Refused(
            f"{consequence}, so it needs confirming. Nothing was changed.", "Add `--yes` to go ahead."
        )


class HelpWanted(Exception):
    pass


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        usage = " ".join(self.format_usage().split()[1:]).replace(" [-h]", "")
        hint = f"Write it as `{usage}`." if len(usage) < 110 else f"`{self.prog} --help` lists the options."
        raise Invalid(f"{self.prog}: {message.replace(_SHIELD, '')}.", hint)

    def print_help(self, file: object = None) -> NoReturn:
        raise HelpWanted(self.format_help().rstrip())


@dataclass(frozen=True)
class Verb:
    prog: str
    handler: Handler
    arguments: Sequence[Argument]

    @property
    def summary(self) -> str:
        return inspect.getdoc(self.handler) or ""

    @cached_property
    def parser(self) -> _Parser:
        parser = _Parser(self.prog, description=self.summary, allow_abbrev=False)
        for argument in self.arguments:
            parser.add_argument(
                argument.name, **{**argument.settings, "help": argument.settings["help"].replace("%", "%%")}
            )
        return parser

    @cached_property
    def options(self) -> list[str]:
        names = [argument.name for argument in self.arguments if argument.name.startswith("-")]
        negatable = (
            each.name
            for each in self.arguments
            if each.settings.get("action") is argparse.BooleanOptionalAction
        )
        return [*names, *(f"--no-{name[2:]}" for name in negatable), "--help"]

    def parse(self, words: Sequence[str]) -> argparse.Namespace:
        for word in words:
            if (
                word.startswith("--")
                and not isinstance(word, Quoted)
                and (name := word.partition("=")[0]) not in self.options
            ):
                match = nearest(name, self.options)
                hint = f"Did you mean {match}?" if match else f"`{self.prog} --help` lists the options."
                raise Invalid(f"{self.prog} has no option {name}.", hint)
        shielded = list(map(_shielded, words))
        args, stray = self.parser.parse_known_args(shielded)
        if stray:
            raise Invalid(
                f"{self.prog} did not expect {' '.join(stray).replace(_SHIELD, '')!r}.",
                f"Put text with spaces in quotes. `{self.prog} --help` shows what it takes.",
            )
        return argparse.Namespace(**{name: _unshielded(value) for name, value in vars(args).items()})


class _Negative(str):
    """A value such as `-1e3`, behind a space, without which argparse would take it for an option."""


def _shielded(word: str) -> str:
    if isinstance(word, Quoted):
        return Quoted(_SHIELD + word) if word.startswith("-") else word
    return _Negative(f" {word}") if re.match(r"-\.?\d", word) else word


def _unshielded(value: Any) -> Any:
    if isinstance(value, _Negative):
        return value[1:]
    if isinstance(value, list):
        return list(map(_unshielded, value))
    return Quoted(value[1:]) if isinstance(value, str) and value.startswith(_SHIELD) else value


@dataclass
class Magic:
    """A line magic with verbs, or, with the single verb "", a line or cell magic without."""

    name: str
    """With its percent signs."""
    summary: str
    default: str = ""
    """The verb that is meant when none is given."""
    names_first: bool = False
    """Whether a first word that is no verb is an argument of the default one."""
    verbs: dict[str, Verb] = field(default_factory=dict)

    def verb(self, name: str, *arguments: Argument | Iterable[Argument]) -> Callable[[H], H]:
        flat = [each for group in arguments for each in ([group] if isinstance(group, Argument) else group)]

        def declare(handler: H) -> H:
            self.verbs[name] = Verb(f"{self.name} {name}".strip(), handler, flat)
            return handler

        return declare

    def choose(self, words: list[str]) -> tuple[Verb, list[str]]:
        if words and words[0] in self.verbs and words[0] and not isinstance(words[0], Quoted):
            return self.verbs[words[0]], words[1:]
        if words[:1] in (["--help"], ["-h"]) and len(self.verbs) > 1:
            raise HelpWanted(self.help())
        if words and not words[0].startswith("-") and "" not in self.verbs and not self.names_first:
            raise Invalid(f"{self.name} has no verb {words[0]!r}.", suggest(words[0], self.verbs))
        return self.verbs[self.default], words

    def __call__(self, session: Session, line: str, cell: str | None = None) -> object:
        verb, words = self.choose(split(line))
        args = verb.parse(words)
        args.cell = cell and session.lines.in_place(cell)
        return verb.handler(session, args)

    def help(self) -> str:
        if len(self.verbs) == 1:
            return self.verbs[self.default].parser.format_help().rstrip()
        width = max(map(len, self.verbs))
        verbs = "\n".join(
            f"  {name:{width}}  {verb.summary.splitlines()[0]}" for name, verb in self.verbs.items()
        )
        return f"{self.name}: {self.summary}\n\n{verbs}\n\n`{self.name} VERB --help` shows a verb's options."
