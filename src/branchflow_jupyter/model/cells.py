"""Writes a definition as the notebook cell that saves it."""

import re
from collections.abc import Iterator

from .definitions import Dataset, Language, Transformation


def word(text: str) -> str:
    """`text` as one argument of a magic. Magics know quotes, and no escapes."""
    if re.fullmatch(r"[\w@.,:/=()\[\]][\w@.,:/=()\[\]+-]*", text):
        return text
    text = " ".join(text.splitlines())
    return f"'{text}'" if '"' in text and "'" not in text else '"' + text.replace('"', '"\'"\'"') + '"'


def transformation_cell(step: Transformation, dataset: Dataset | None) -> str:
    """Descriptive metadata is left out: an option that a cell leaves out keeps its value."""
    return f"%%transform {' '.join([step.name, *_options(step, dataset)])}\n{step.code}"


def _options(step: Transformation, dataset: Dataset | None) -> Iterator[str]:
    flags = {
        "--python": step.language is Language.PYTHON,
        "--steps": step.language is Language.STEPS,
        "--pure": step.declared_pure,
        "--writer": step.writer,
        "--unsafe": step.unsafe,
        "--main-only": step.main_only,
        "--allow-branch-inputs": step.allow_branch_inputs,
    }
    yield from (flag for flag, given in flags.items() if given)
    if dataset and dataset.mode is not Dataset.mode:
        yield f"--mode {dataset.mode}"
    if step.feed:
        yield f"--feed {word(step.feed)}"
    yield from (f"--input {word(f'{parameter}={name}')}" for parameter, name in step.bindings)
    yield from (f"--type {word(f'{column}={type_.sql}')}" for column, type_ in step.types)
    if dataset and dataset.key:
        yield f"--key {' '.join(map(word, dataset.key))}"
