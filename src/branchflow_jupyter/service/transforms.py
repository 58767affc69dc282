"""Saving, listing and deleting transformations."""

from dataclasses import replace

from ..api import transforms as api
from ..api.changes import Saved
from ..model import authoring
from ..model.cells import transformation_cell
from ..model.definitions import Dataset, Definition, Key, Transformation
from ..model.edits import MetadataEdit
from ..model.errors import Invalid, Refused
from ..model.names import check_identifier, spelled
from .dispatch import handles
from .editing import check_not_superseded, check_unread, removal_of, save
from .places import Place, locate
from .project import Call


@handles
def save_transformation(call: Call, op: api.SaveTransformation) -> Saved:
    check_identifier("transformation", op.name)
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        _check_name_is_free(place, op.name)
        earlier = place.definitions.transformations.get(op.name)

        def resolve(name: str) -> str:
            # Reading its own name is a cycle, and is reported as one.
            return op.name if name.lower() == op.name.lower() else place.resolve_input(name)

        if earlier is None or authoring.tidy(op.edit.code) != earlier.code:
            place.standing(call.user).must_be_able_to_edit()
        step = authoring.edited_transformation(op.name, op.edit, earlier, resolve)
        if not op.overwrite:
            check_not_superseded(place, call.user, step, earlier)
        wanted: dict[Key, Definition | None] = {("transformation", op.name): step}
        wanted["dataset", op.name] = _output_of(place, step, op.edit.metadata)
        saved = save(place, call.user, op.name, wanted, "Save", _unset_variables(place, step))
    call.project.pool.warm(step.language)
    return saved


def _check_name_is_free(place: Place, name: str) -> None:
    for definitions in (place.definitions, place.main.definitions):
        taken = spelled(name, definitions.datasets) or spelled(name, definitions.transformations)
        if taken and taken != name:
            raise Refused(
                f"The name {name!r} is taken by {taken!r}.", f"Write {taken!r} to edit it, or choose another."
            )
    if (dataset := place.definitions.datasets.get(name)) and dataset.source:
        raise Refused(
            f"The name {name!r} is taken by an imported source.", "Give the transformation another name."
        )


def _output_of(place: Place, step: Transformation, metadata: MetadataEdit) -> Dataset | None:
    dataset = place.definitions.datasets.get(step.name)
    if not step.writer:
        dataset = dataset or Dataset(step.name, source=False)
        return authoring.edited_dataset(dataset, metadata)
    if dataset or place.in_production(step.name):
        raise Refused(
            f"{step.name!r} has a dataset, so it cannot become a writer.", "Give the writer another name."
        )
    if replace(metadata, remove=()) != MetadataEdit() or step.types:
        raise Invalid(
            "A writer has no dataset, so it takes no mode, key, type or metadata.", "Remove those options."
        )
    return None


def _unset_variables(place: Place, step: Transformation) -> tuple[str, ...]:
    needed = [name for name in step.analysis.variables if name not in step.analysis.optional]
    return tuple(
        f"The variable {name!r} is not set. Set it before running: `%variable set {name} VALUE`."
        for name in needed
        if name not in place.holdings.variables
    )


@handles
def delete_transformation(call: Call, op: api.DeleteTransformation) -> Saved:
    with call.project.db.write() as tx:
        place = locate(tx, op.on)
        place.standing(call.user).must_be_able_to_edit()
        name = place.definitions.transformation(op.name).name
        check_unread(place.definitions, name)
        if place.in_production(name):
            note = f"The dataset {name!r} is in production, so it stays. Once this is merged it is listed as orphaned."
            return save(place, call.user, name, {("transformation", name): None}, "Delete", (note,))
        return save(
            place, call.user, name, {("transformation", name): None, **removal_of(place, name)}, "Delete"
        )


def _describe(place: Place, step: Transformation) -> api.TransformationInfo:
    reading = place.readings[step.name]
    return api.TransformationInfo(
        name=step.name,
        language=step.language,
        code=step.code,
        cell=transformation_cell(step, place.definitions.datasets.get(step.name)),
        inputs=step.inputs,
        variables=step.analysis.variables,
        mode=reading.mode,
        pure=step.pure,
        writer=step.writer,
        freshness=reading.freshness,
        reason=reading.stale,
        blocked=reading.blocked,
    )


@handles
def get_transformation(call: Call, op: api.GetTransformation) -> api.TransformationInfo:
    with call.project.db.read() as tx:
        name, _, branch = op.name.partition("@")
        place = locate(tx, replace(op.on, branch=branch) if branch else op.on)
        return _describe(place, place.definitions.transformation(name))


@handles
def list_transformations(call: Call, op: api.ListTransformations) -> tuple[api.TransformationInfo, ...]:
    with call.project.db.read() as tx:
        place = locate(tx, op.on)
        return tuple(_describe(place, step) for _, step in sorted(place.definitions.transformations.items()))
