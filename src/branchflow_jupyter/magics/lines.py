"""Makes the line numbers in messages those of the cell, which has the magic's own line above the code."""

from dataclasses import replace
from typing import Any

from ..model.errors import Problem
from ..model.places import blank_lines_above, recounted


class CellLines:
    def __init__(self, shell: Any) -> None:
        self._above_the_magic = 0
        self._above_the_code: dict[tuple[str, str], int] = {}
        shell.events.register("pre_run_cell", self._note_cell)

    def _note_cell(self, info: Any) -> None:
        cell = info.raw_cell or ""
        self._above_the_magic = blank_lines_above(cell) if cell.lstrip().startswith("%%") else 0

    def in_place(self, body: str) -> str:
        """A cell magic's body, with a blank line for each line above it. Those are not saved."""
        return "\n" * (self._above_the_magic + 1) + body.removeprefix("\ufeff")

    def saved(self, kind: str, name: str, body: str) -> None:
        """Note where a definition's text starts in the cell that saved it."""
        self._above_the_code[kind, name] = blank_lines_above(body)

    def in_cells(self, problem: Problem) -> Problem:
        """A definition that no cell here has saved is counted as in the cell that loading it gives."""
        message = recounted(problem.message, lambda kind, name: self._above_the_code.get((kind, name), 1))
        return replace(problem, message=message)
