"""Tab completion of verbs, options and names."""

import glob
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from IPython.core.completer import CompletionContext, SimpleCompletion, context_matcher

from ..api.dataflows import CompleteSql, ListColumns, ListNames
from ..arguments import Argument
from ..model.cells import word
from ..model.errors import BranchflowError
from .grammar import Magic, Verb
from .session import Session
from .sql_cells import sql_around
from .words import being_typed, open_quote

_LINE = re.compile(r"\s*(?:[\w, ]+=\s*)?(%%?\w+)\s(.*)")


def matcher(session: Session, magics: Mapping[str, Magic]) -> Any:
    @context_matcher(identifier="branchflow", priority=100)  # type: ignore[untyped-decorator]
    def complete(context: CompletionContext) -> dict[str, Any]:
        if sql := sql_around(context.full_text, context.cursor_line, context.cursor_position):
            return _in_sql(session, *sql)
        line = _LINE.fullmatch(context.text_until_cursor)
        if line is None or line[1] not in magics:
            return {"completions": []}
        before, typed, plain = being_typed(line[2])
        try:
            found = (
                each for each in candidates(session, magics[line[1]], before, plain) if each.startswith(plain)
            )
            options = [each if each.startswith("--") and plain == typed else word(each) for each in found]
        except BranchflowError:
            options = []
        after = context.full_text.split("\n")[context.cursor_line][context.cursor_position :]
        if (quote := open_quote(typed)) and after.startswith(quote):
            options = [_left_open(each, quote) for each in options]
        return {
            "completions": [SimpleCompletion(each, type="param") for each in sorted(set(options))],
            # A name such as `fix/dates` is one word to us, and several to IPython.
            "matched_fragment": typed,
            "suppress": bool(options),
        }

    return complete


def _in_sql(session: Session, before: str, after: str) -> dict[str, Any]:
    if session.ref is None:
        return {"completions": [], "suppress": True}
    try:
        found = session.project.call(CompleteSql(session.reading.ref, before, after))
    except BranchflowError:
        return {"completions": []}
    closed = found.typed.startswith('"') and after.startswith('"')
    return {
        "completions": [
            SimpleCompletion(_name_left_open(each.text) if closed else each.text, type=each.kind)
            for each in found.options
        ],
        "matched_fragment": found.typed,
        "suppress": True,
    }


def _left_open(argument: str, quote: str) -> str:
    """To stand before the `quote` that follows the cursor, which a kernel's completion cannot replace."""
    if argument.endswith(quote):
        return argument[:-1]
    return argument + quote if argument.endswith(("'", '"')) else quote + argument


def _name_left_open(name: str) -> str:
    """The same in SQL, where a dot stays outside the quotes."""
    dataflow, dot, last = name.rpartition(".")
    return name[:-1] if name.endswith('"') else f'{dataflow}{dot}"{last}'


def candidates(session: Session, magic: Magic, before: list[str], typed: str) -> Iterable[str]:
    if not before and len(magic.verbs) > 1 and not typed.startswith("-"):
        return filter(None, magic.verbs)
    named = bool(before) and before[0] in magic.verbs
    verb = magic.verbs[before[0] if named else magic.default]
    if typed.startswith("-"):
        return verb.options
    argument = _expected(verb, before[named:])
    if argument is None:
        return verb.options
    if argument.completes == "file":
        return [path + "/" * Path(path).is_dir() for path in glob.glob(f"{glob.escape(typed)}*")]  # noqa: PTH207
    if argument.completes == "columns":
        return [column.name for column in session.reading.dataset(before[named]).columns]
    if argument.completes is None:
        return [str(choice) for choice in argument.settings.get("choices", ())]
    if argument.completes == "columns":
        # They are those of the dataset that the word before names.
        found = session.project.call(ListColumns(session.reading.ref, (before[-1],)))
        return found.get(before[-1], ())
    names = session.project.call(ListNames(session.ref))
    if argument.completes == "datasets" and "@" in typed:
        return [f"{typed.partition('@')[0]}@{branch}" for branch in names.branches]
    return [*getattr(names, argument.completes), *(names.library if argument.completes == "datasets" else ())]


def _expected(verb: Verb, words: list[str]) -> Argument | None:
    """The argument that the next word would be a value of."""
    options = {each.name: each for each in verb.arguments}
    positionals = [each for each in verb.arguments if not each.name.startswith("-")]
    pending = None
    for each in words:
        if each.startswith("-"):
            option = options.get(each)
            pending = (
                option if option and option.settings.get("action") in (None, "append", "extend") else None
            )
        elif pending:
            pending = pending if pending.settings.get("nargs") == "+" else None
        elif positionals and positionals[0].settings.get("nargs") not in ("*", "+"):
            del positionals[0]
    return pending or next(iter(positionals), None)
