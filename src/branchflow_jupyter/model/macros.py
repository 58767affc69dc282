"""Whether macros and the code that calls them fit together."""

from collections.abc import Iterator
from dataclasses import dataclass

from . import graph, limits
from .authoring import Resolve
from .definitions import Analysis, Caller, Changes, Check, Definitions, Macro, Transformation, key_of
from .errors import Refused, listed, nearest
from .sql import analyse_sql
from .sql_inlining import inlined
from .sql_macros import analyse_macro, queries_of, statement_of
from .sql_tokens import tokens_of

User = Transformation | Check | Macro


@dataclass(frozen=True)
class AdHoc:
    """A query that is no definition, as a branch reads it."""

    code: str
    analysis: Analysis
    macros: tuple[Macro, ...]

    @property
    def needs(self) -> Analysis:
        return self.analysis.with_macros(self.macros)

    @property
    def script(self) -> str:
        """The query after its macros as they are now, so that it means the same whatever becomes of them."""
        return "".join(f"{each.code[: statement_of(each.code).end]};\n" for each in self.macros) + self.code

    @classmethod
    def of_script(cls, text: str) -> "AdHoc":
        macros = []
        while (tokens := tokens_of(text))[0].word == "create":
            end = next(token for token in tokens if token.word == ";")
            code, text = text[: end.start], text[end.end + 1 :]
            name = statement_of(code).name.name
            macros.append(Macro(name, code, analyse_macro(name, code, str)))
        return cls(text, analyse_sql(text, str), tuple(macros))

    @classmethod
    def of(cls, code: str, resolve: Resolve, definitions: Definitions) -> "AdHoc":
        analysis = analyse_sql(code, resolve)
        _check_table_calls("The query", analysis, definitions)
        if macros := definitions.macros_for(analysis):
            inlined(code, macros)
        return cls(code, analysis, macros)


def _users(definitions: Definitions) -> Iterator[User]:
    yield from definitions.transformations.values()
    yield from definitions.checks.values()
    yield from definitions.macros.values()


def callers_of(definitions: Definitions, name: str) -> tuple[str, ...]:
    """The steps, checks and macros that call it directly."""
    return tuple(sorted({each.name for each in _users(definitions) if name.lower() in each.analysis.calls}))


def with_callers(changes: Changes, before: Definitions, after: Definitions) -> Changes:
    """`changes` as `after` has them, and as if the steps and checks whose macros they change were saved too."""
    keys = list(changes)
    if any(kind == "macro" for kind, _ in changes):
        keys += (
            key
            for key, new in after.by_key.items()
            if isinstance(new, Caller) and new.macros != getattr(before.by_key.get(key), "macros", ())
        )
    return {key: after.by_key.get(key) for key in keys}


def check_change(after: Definitions, changes: Changes) -> None:
    """`changes` include the callers of the macros among them."""
    if any(kind == "macro" for kind, _ in changes):
        check_macros(after)
        changes = {**changes, **{key_of(each): each for each in after.macros.values()}}
    for each in changes.values():
        if isinstance(each, User):
            check_calls(each, after)


def check_macros(definitions: Definitions) -> None:
    """Refuse two names that differ only by case, and macros that call each other in a circle or too deeply."""
    known = definitions.callable
    for name in sorted(definitions.macros.keys() - {each.name for each in known.values()}):
        raise Refused(
            f"The macros {listed([name, known[name.lower()].name])} differ only by case.", "Keep one of them."
        )
    depths: dict[str, int] = {}

    def calls(name: str) -> list[str]:
        return [each for each in known[name].analysis.calls if each in known]

    for name in graph.in_order(sorted(known), calls, _recursion):
        depths[name] = 1 + max((depths[each] for each in calls(name)), default=0)
        if depths[name] > limits.MACRO_DEPTH:
            raise Refused(
                f"The macro {name!r} calls others more than {limits.MACRO_DEPTH} deep.", "Join some of them."
            )


def _recursion(names: list[str]) -> Refused:
    return Refused(
        f"A macro cannot call itself: {' calls '.join(map(repr, names))}.",
        "Use `with recursive` inside one macro.",
    )


def check_calls(user: User, definitions: Definitions) -> None:
    """Refuse the call of a table function that is no macro, and macros that would be too large written out."""
    title = f"The {user.kind} {user.name!r}"
    _check_table_calls(title, user.analysis, definitions)
    if not (macros := definitions.macros_for(user.analysis)):
        return
    queries = queries_of(user) if isinstance(user, Macro) else [user.sql]
    try:
        for query in queries:
            inlined(query, macros)
    except Refused as error:
        raise Refused(f"{title} is too large. {error.message}", error.hint) from None


def _check_table_calls(title: str, analysis: Analysis, definitions: Definitions) -> None:
    for name in analysis.table_calls:
        if (macro := definitions.callable.get(name)) is None:
            raise Refused(
                f"{title} reads from {name}(), which is not a macro here. SQL can read nothing but datasets.",
                f"Did you mean {near!r}?"
                if (near := nearest(name, definitions.macros))
                else "Save that macro first, or bring a file in with `%dataset import NAME FILE`.",
            )
        if not statement_of(macro.code).table:
            raise Refused(
                f"{title} reads from {name}(), which is a macro that gives a value and no table.",
                "Call it in `select`, or write the macro `as table select …`.",
            )


def check_none_is_lost(after: Definitions, *sides: Definitions, hint: str) -> None:
    """Refuse to be without a macro that one of `sides` has, while something calls it."""
    for name in sorted({name for side in sides for name in side.callable} - after.callable.keys()):
        if callers := callers_of(after, name):
            raise Refused(f"The macro {name!r} would be deleted, but is called by {listed(callers)}.", hint)
