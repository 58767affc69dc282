"""A test's options."""

from dataclasses import dataclass
from typing import Annotated

from ..options import Option, OptionKind, options_of


@dataclass(frozen=True)
class UnitTestEdit:
    code: str
    on: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "On",
            "the transformation that it tests",
            metavar="STEP",
            completes="transformations",
        ),
    ] = None
    """May be left out for a test that exists."""


TEST_OPTIONS = options_of(UnitTestEdit)
