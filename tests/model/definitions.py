"""Definitions and results, written briefly."""

from branchflow_jupyter import Refused
from branchflow_jupyter.model.authoring import edited_transformation
from branchflow_jupyter.model.definitions import Dataset, Definitions, Language, Mode
from branchflow_jupyter.model.edits import TransformationEdit
from branchflow_jupyter.model.results import Recipe, Result


def source(name, mode="replace", **fields):
    return [Dataset(name, True, Mode(mode), **fields)]


def orphan(name, mode="replace", **fields):
    return [Dataset(name, False, Mode(mode), **fields)]


def step(name, code, mode="replace", **options):
    language = Language.PYTHON if "def transform" in code else Language.SQL
    return [
        edited_transformation(name, TransformationEdit(code, language, **options), None, str),
        *orphan(name, mode),
    ]


def defining(*groups):
    return Definitions.of(each for group in groups for each in group)


def imported(mode="replace"):
    return Result("id", "imported", mode=Mode(mode))


def computed(mode="replace"):
    return Result("id", "computed", mode=Mode(mode), recipe=Recipe("", (), ()))


def outcome(attempt):
    """None if it is allowed, and otherwise the refusal's message."""
    try:
        attempt()
    except Refused as refusal:
        return refusal.message
    return None


def assert_refusal(attempt, expected):
    found = outcome(attempt)
    assert (found is None) if expected is None else (expected in (found or ""))
