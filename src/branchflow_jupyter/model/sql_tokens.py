"""SQL as the words that DuckDB's tokenizer finds in it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import duckdb

_ODD_SPACES = re.compile("[\u00a0\u2000-\u200f\u202f\u205f\u2060\u3000\ufeff]")
"""DuckDB's parser takes these for spaces, and its tokenizer for letters."""
_DEPTHS = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}


class Token(NamedTuple):
    text: str
    start: int
    word: str
    """The text in lower case, unless it is quoted. So no string or quoted name equals a keyword."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def name(self) -> str:
        return self.text[1:-1].replace('""', '"') if self.text.startswith('"') else self.text


def tokens_of(code: str) -> list[Token]:
    """All but the comments."""
    spaced = _ODD_SPACES.sub(" ", code)
    raw = spaced.encode()
    found = [*duckdb.tokenize(spaced), (len(raw), duckdb.token_type.comment)]
    tokens, start = [], len(raw[: found[0][0]].decode())
    for (first, kind), (last, _) in pairwise(found):
        piece = raw[first:last].decode()
        text = code[start : start + len(piece.rstrip())]
        if text and kind != duckdb.token_type.comment:
            is_quoted = kind == duckdb.token_type.string_const or text.startswith('"')
            tokens.append(Token(text, start, text if is_quoted else text.lower()))
        start += len(piece)
    return tokens


def same_level(tokens: Sequence[Token], start: int) -> Iterator[int]:
    """The places from `start` to the end of its brackets, but for those inside further ones."""
    depth = 0
    for place in range(start, len(tokens)):
        if depth == 0 and _DEPTHS.get(tokens[place].word, 0) >= 0:
            yield place
        depth += _DEPTHS.get(tokens[place].word, 0)
        if depth < 0:
            return


def swapped(code: str, swaps: Mapping[Token, str]) -> str:
    pieces, end = [], 0
    for token in sorted(swaps, key=lambda token: token.start):
        pieces += [code[end : token.start], swaps[token]]
        end = token.end
    return "".join([*pieces, code[end:]])


def without_comments(code: str) -> str:
    """With no space or semicolon at its end either, so that more SQL can follow on its line."""
    tokens = tokens_of(code)
    while tokens and tokens[-1].word == ";":
        tokens.pop()
    gaps = ["", *(code[before.end : after.start] for before, after in pairwise(tokens))]
    return "".join(
        (" " if gap.strip() else gap) + token.text for gap, token in zip(gaps, tokens, strict=False)
    )


def subquery(code: str) -> str:
    """The author's text in parentheses, where DuckDB allows nothing that writes."""
    text = bytearray(code.encode())
    for position, _ in duckdb.tokenize(code):
        if text[position : position + 1] == b";":
            text[position] = ord(" ")
    return f"(\n{text.decode()}\n)"
