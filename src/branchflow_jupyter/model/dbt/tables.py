"""Gives the tables in compiled SQL the plain names of their datasets."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence

from ..references.sql import renamed_in_sql
from ..references.sql_words import identifier
from ..sql_tables import tables_in
from ..sql_tokens import Token, swapped, tokens_of
from ..sql_tree import tree_of

_MARKER = "dbt_table_{}_"
Chain = Sequence[Token]
"""A dotted name, with its dots."""


def with_dataset_names(code: str, dataset_at: Callable[[Sequence[str]], str]) -> str:
    """dbt's dotted names could not be taken for a CTE's, so a CTE that would hide a dataset is renamed."""
    tables, tokens = list(tables_in(tree_of(code))), tokens_of(code)
    datasets = {_lower(each.parts): dataset_at(each.parts) for each in tables}
    chains = list(_chains(tokens, datasets))
    words = Counter(token.name.lower() for token in tokens)
    words.subtract(token.name.lower() for chain, _ in chains for token in chain)
    hidden = any(datasets[_lower(each.parts)].lower() in each.ctes for each in tables)
    # Columns may go by the last part of a table's name.
    qualifying = {parts[-1] for parts in datasets if words[parts[-1]]}
    qualifying |= {chain[-1].name.lower() for chain, is_table in chains if not is_table}
    renamed = any(name.lower() != parts[-1] and parts[-1] in qualifying for parts, name in datasets.items())
    names = {
        place: datasets[_lower_names(chain)] for place, (chain, is_table) in enumerate(chains) if is_table
    }
    plain = {
        parts[0]: name for parts, name in datasets.items() if len(parts) == 1 and name.lower() != parts[0]
    }
    if not (hidden or renamed):
        code = _swapped(code, chains, {place: identifier(name) for place, name in names.items()})
        return renamed_in_sql(code, plain) if plain else code
    markers = {place: _MARKER.format(place) for place in names}
    bare = {
        each.parts[0]
        for each in tables_in(tree_of(_swapped(code, chains, markers)))
        if not each.node.get("alias")
    }
    aliased = {
        place: f"{marker} as {identifier(last)}" if marker in bare and last.lower() in qualifying else marker
        for place, marker in markers.items()
        for last in [chains[place][0][-1].name]
    }
    code = renamed_in_sql(_swapped(code, chains, aliased), plain | {markers[at]: names[at] for at in names})
    return _without_echoes(code, set(datasets.values()))


def _lower(parts: Sequence[str]) -> tuple[str, ...]:
    return tuple(each.lower() for each in parts)


def _lower_names(chain: Chain) -> tuple[str, ...]:
    return _lower([token.name for token in chain[::2]])


def _chains(tokens: Sequence[Token], known: Mapping[tuple[str, ...], str]) -> Iterator[tuple[Chain, bool]]:
    """The dotted names of tables, and for each whether it is read there or only qualifies a column."""
    for start, token in enumerate(tokens):
        if token.word == "." or (start and tokens[start - 1].word == "."):
            continue
        end = start + 1
        while end + 1 < len(tokens) and tokens[end].word == ".":
            end += 2
        for stop in range(end, start + 1, -2):
            if _lower_names(tokens[start:stop]) in known:
                yield tokens[start:stop], stop == end
                break


def _swapped(code: str, chains: Sequence[tuple[Chain, bool]], texts: Mapping[int, str]) -> str:
    swaps = {token: "" for chain, _ in chains for token in chain}
    swaps |= {chain[-1]: texts.get(place, chain[-1].text) for place, (chain, _) in enumerate(chains)}
    return swapped(code, swaps)


def _without_echoes(code: str, datasets: set[str]) -> str:
    tokens = tokens_of(code)
    for before, word, alias in reversed(list(zip(tokens, tokens[1:], tokens[2:], strict=False))):
        if word.text == "as" and before.name == alias.name and alias.name in datasets:
            code = code[: before.end] + code[alias.end :]
    return code


def tidied(code: str) -> str:
    """Without the blank lines that Jinja leaves. Those inside a text stay."""
    pieces, end = [], 0
    for token in tokens_of(code):
        pieces += [
            re.sub(r"[ \t\r]*\n(\s*\n)?", lambda at: "\n" * (1 + bool(at[1])), code[end : token.start])
        ]
        pieces.append(token.text)
        end = token.end
    return "".join([*pieces, code[end:]]).strip()
