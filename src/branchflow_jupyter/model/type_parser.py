"""Reads a declared type, as in `--type amount=decimal(10,2)`."""

from .types import Kind, Type

_COMPOSED = (Kind.DECIMAL, Kind.ARRAY, Kind.STRUCT, Kind.MAP, Kind.NULL)
_PLAIN = {Type(kind).sql: Type(kind) for kind in Kind if kind not in _COMPOSED}


def parse_type(text: str) -> Type:
    if plain := _PLAIN.get(text):
        return plain
    from .type_spellings import read_type  # sqlglot takes a fifth of a second to import.

    return read_type(text)
