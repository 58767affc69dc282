"""Writes a definition as the notebook cell that saves it."""

import re
from collections.abc import Mapping
from typing import Any

from .check_edits import CHECK_OPTIONS, edit_of, options_set_on_check
from .definitions import Check, Dataset, Transformation
from .edits import TRANSFORM_OPTIONS
from .options import Option, OptionKind, OptionValue


def word(text: str) -> str:
    """`text` as one argument of a magic. Magics know quotes, and no escapes."""
    if re.fullmatch(r"[\w@.,:/=()\[\]][\w@.,:/=()\[\]+-]*", text):
        return text
    text = " ".join(text.splitlines())
    return f"'{text}'" if '"' in text and "'" not in text else '"' + text.replace('"', '"\'"\'"') + '"'


def transformation_cell(name: str, code: str, values: Mapping[str, OptionValue]) -> str:
    """Descriptive metadata is left out: an option that a cell leaves out keeps its value."""
    words = [
        text
        for kind in OptionKind
        for option in TRANSFORM_OPTIONS
        if option.kind is kind and option.name in values and not option.descriptive
        for text in _written(option, values[option.name])
    ]
    return f"%%transform {' '.join([name, *words])}\n{code}"


def check_cell(check: Check) -> str:
    """One of the four is a line, unless it has a value that a line cannot hold."""
    values = options_set_on_check(check)
    texts = [text for each in values.values() for text in (each if isinstance(each, tuple) else [each])]
    one_line = not edit_of(check).code and all(str(each).splitlines() in ([], [str(each)]) for each in texts)
    options = (each for each in CHECK_OPTIONS if each.name in values and (one_line or not each.group))
    words = " ".join([check.name, *(text for each in options for text in _written(each, values[each.name]))])
    return f"%check add {words}" if one_line else f"%%check {words}\n{check.code}"


def unit_test_cell(name: str, step: str, code: str) -> str:
    return f"%%test {name} --on {step}\n{code}"


def _written(option: Option, value: Any) -> list[str]:
    match option.kind:
        case OptionKind.VARIANT:
            return [flag for flag, choice in option.flags.items() if choice == value]
        case OptionKind.SWITCH:
            return [option.flag]
        case OptionKind.PAIRS:
            return [f"{option.flag} {word('='.join(pair))}" for pair in value]
        case OptionKind.LIST:
            return [option.flag, *map(word, value)]
        case _:
            holder = Dataset if option.within else Transformation
            return [] if value == getattr(holder, option.stored_as, None) else [option.flag, word(value)]
