"""Spells out what a reader cannot see in a text, so that two values which differ never look the same."""

import re
import unicodedata

_UNSEEN_SPACES = re.compile(r"^ +| +$| {2,}", re.MULTILINE)
_SIGNS = {"\t": "⇥", "\n": "↵", "\r": "␍"}
_VARIATION_SELECTORS = range(0xFE00, 0xFE10)


def revealed(text: str) -> str:
    if not text:
        return "⟨empty⟩"
    spaced = _UNSEEN_SPACES.sub(lambda spaces: "␣" * len(spaces[0]), text)
    return "".join(_sign(character, before) for before, character in zip(f" {spaced}", spaced, strict=False))


def _sign(character: str, before: str) -> str:
    # An accent that stands apart looks just like the letter that has it built in.
    joins = unicodedata.combining(character) and len(unicodedata.normalize("NFC", before + character)) == 1
    if character.isprintable() and not joins and ord(character) not in _VARIATION_SELECTORS:
        return character
    return _SIGNS.get(character) or f"⟨U+{ord(character):04X}⟩"
