"""Which tests to run."""

from collections.abc import Collection

from .. import graph
from ..definitions import Changes, Definitions, UnitTest
from ..errors import listed
from ..names import find

_OTHERWISE = "Save one first. In a cell: `%%test NAME --on STEP`."


def find_test(definitions: Definitions, name: str) -> UnitTest:
    return definitions.tests[find("test", name, definitions.tests, otherwise=_OTHERWISE)]


def chosen(
    definitions: Definitions, names: Collection[str] = (), steps: Collection[str] = ()
) -> list[UnitTest]:
    """Those named and those of the steps, or else all."""
    named = {find_test(definitions, name).name for name in names}
    of = {definitions.transformation(step).name for step in steps}
    tests = sorted(definitions.tests.values(), key=lambda test: (test.on, test.name))
    return [test for test in tests if test.name in named or test.on in of or not (names or steps)]


def touched(merged: Definitions, changes: Changes, reshaped: Collection[str]) -> list[UnitTest]:
    """Those that a merge changes, and those of the steps whose code, variables or inputs it can change."""
    return [
        test
        for test in chosen(merged)
        if test.on in reshaped or ("test", test.name) in changes or ("transformation", test.on) in changes
    ]


def removal_of_tests(definitions: Definitions, step: str) -> Changes:
    return {("test", test.name): None for test in definitions.tests.values() if test.on == step}


def notes_on_copied_rows(definitions: Definitions, dataset: str) -> tuple[str, ...]:
    """For whoever hides or erases a dataset's values, which a test drafted from them has in its text."""
    steps = graph.downstream(definitions, [dataset]) if definitions.tests else set()
    names = [test.name for test in chosen(definitions) if test.on in steps]
    note = (
        f"A test keeps the rows in its text, also in earlier versions. Look for real ones in {listed(names)}."
    )
    return (note,) * bool(names)
