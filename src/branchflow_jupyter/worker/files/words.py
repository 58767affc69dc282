"""The words that stand for a missing value, for true and for false."""

from .cells import shape_of

GUARDED = r"'*(?:\s*[=+\-@\x{FF1D}\x{FF0B}\x{FF0D}\x{FF20}]|[\t\r])"
"""How a text starts if an export puts an apostrophe before it: like a formula, or like one that has had that done."""

_MARKERS = frozenset(
    shape_of(
        "na n/a n.a. <na> nan nat null (null) none \\n - -- \u2013 \u2014 . ? "
        "#n/a #div/0! #value! #ref! #name? #num! #null! #spill! #calc! #nv #wert!"
    ).split()
)
_TRUE, _FALSE = ("true", "wahr", "vrai", "verdadero"), ("false", "falsch", "faux", "falso")
_ANSWERS = {"yes": True, "y": True, "t": True, "no": False, "n": False, "f": False}


def is_marker(shape: str) -> bool:
    return shape.strip().lower() in _MARKERS


def truth(shape: str, *, expected: bool = False) -> bool | None:
    """`yes` and `N` are booleans only in a column that is `expected` to hold them."""
    word = shape.strip().lower()
    return word in _TRUE if word in _TRUE + _FALSE else _ANSWERS.get(word) if expected else None
