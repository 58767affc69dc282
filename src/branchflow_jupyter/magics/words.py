"""Splits a magic's line into arguments."""

import re

from ..model.errors import Invalid

# A list is one argument as it stands, with the spaces and the quotes inside it.
_LIST = r"""(?<!\S)\[(?:"[^"]*"|'[^']*'|[^]"'])*\](?!\S)"""
_PIECE = re.compile(rf"""(\s+)|"([^"]*)"|'([^']*)'|({_LIST}|[^\s"']+)|(.)""")


class Quoted(str):
    """An argument that had quotes, and so is text whatever it looks like."""


def split(line: str) -> list[str]:
    """Split at spaces outside quotes. Nothing is expanded or escaped, and a ` #` starts a comment."""
    words: list[str] = []
    starting = True
    for match in _PIECE.finditer(line):
        space, double, single, bare, stray = match.groups()
        if stray:
            raise Invalid(
                f"The quote {stray} is never closed in: {line.strip()}",
                """Put text with an apostrophe in double quotes, as in "Ann's orders".""",
            )
        if space:
            starting = True
            continue
        if starting and bare and bare.startswith("#"):
            break
        earlier = "" if starting else words.pop()
        is_option = earlier.startswith("--") and not isinstance(earlier, Quoted)
        text = earlier + (bare or double or single or "")
        words.append(text if is_option or (bare and not isinstance(earlier, Quoted)) else Quoted(text))
        starting = False
    return words


def being_typed(line: str) -> tuple[list[str], str, str]:
    """The finished words of a line, then the one at its end: as it stands, and without its quotes."""
    words = re.findall(r"""(?:"[^"]*"?|'[^']*'?|[^\s"'])+""", f"{line}x")
    *before, last = words
    plain = "".join(map("".join, re.findall(r"""(?:"([^"]*)"?|'([^']*)'?|([^"']+))""", last)))
    return before, last[:-1], plain[:-1]


def open_quote(word: str) -> str:
    """The quote that `word` has yet to close, if any."""
    return re.sub(r"""[^"']|"[^"]*"|'[^']*'""", "", word)[:1]


def without_comment(sql: str) -> str:
    """One line of SQL, less a trailing ` # comment`. `#1` is a column."""
    for match in re.finditer(r"""'[^']*'|"[^"]*"|(?<!\S)#(?!\d)""", sql):
        if match.group() == "#":
            return sql[: match.start()]
    return sql
