"""Transformations."""

from dataclasses import dataclass

from ..model.definitions import Language, Mode
from ..model.edits import TransformationEdit
from ..model.reading import Freshness
from .changes import Saved
from .operation import BranchRef, Operation


@dataclass(frozen=True)
class TransformationInfo:
    name: str
    language: Language
    code: str
    cell: str
    """The `%%transform` cell that would save it as it is."""
    inputs: tuple[str, ...]
    variables: tuple[str, ...]
    mode: Mode
    pure: bool
    writer: bool
    freshness: Freshness
    reason: str | None
    blocked: str | None


class SaveTransformation(Operation[Saved], route="transformation.save", access="write"):
    on: BranchRef
    name: str
    edit: TransformationEdit
    overwrite: bool = False


class GetTransformation(Operation[TransformationInfo], route="transformation.get", access="read"):
    on: BranchRef
    name: str


class ListTransformations(
    Operation[tuple[TransformationInfo, ...]], route="transformation.list", access="read"
):
    on: BranchRef


class DeleteTransformation(Operation[Saved], route="transformation.delete", access="write"):
    on: BranchRef
    name: str
