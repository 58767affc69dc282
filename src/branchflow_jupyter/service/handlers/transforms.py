"""Transformations."""

from dataclasses import replace

from ...api import transforms as api
from ...api.changes import Saved
from ...model import authoring, feeds, sending
from ...model.cells import transformation_cell
from ...model.connections import not_set, variable_of
from ...model.definitions import Changes, Dataset, Definition, Key, Language, Mode, Transformation
from ...model.edits import MetadataEdit, options_set_on
from ...model.errors import Invalid, Refused, refusal_of
from ...model.names import check_identifier, is_local, spelled
from ...model.places import counting_as_in
from ...model.unit_tests.selection import removal_of_tests
from ...state import branches, events, trails
from ..core.access import admit
from ..core.branch_views import BranchView, locate, origin_of
from ..core.commits import readings_after
from ..core.datasets import rows_lost_with
from ..core.dispatch import handles
from ..core.editing import check_not_superseded, check_unread, removal_of, save
from ..core.outlooks import with_warnings
from ..core.project import Call
from ..core.rebuilds import new_rebuild, unmerged, with_rebuild
from ..core.rows import lend_table, table_of
from ..core.watched import look_at_folders
from ..running.rebuilding import check_rebuildable


@handles
def save_transformation(call: Call, op: api.SaveTransformation) -> Saved:
    check_identifier("transformation", op.name)
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        _check_name_is_free(view, op.name)
        earlier = view.definitions.transformations.get(op.name)

        def resolve(name: str) -> str:
            # Reading its own name is a cycle, and is reported as one.
            if name == op.edit.feed and not is_local(name) and refusal_of(lambda: view.resolve(name)):
                return name  # An origin behind a dataset of the library, which need not be listed itself.
            return op.name if name.lower() == op.name.lower() else view.resolve_input(name)

        if earlier is None or authoring.tidy(op.edit.code) != earlier.code:
            view.standing(call.user).must_be_able_to_edit()
        with counting_as_in(op.edit.code):
            step = authoring.edited_transformation(op.name, op.edit, earlier, resolve)
        step = authoring.as_deployed(step, view.main.definitions.transformations.get(op.name))
        step = view.definitions.linked(step)
        if op.edit.pure:
            authoring.check_is_pure(step)
        if not op.overwrite:
            check_not_superseded(view, call.user, step, earlier)
        wanted: dict[Key, Definition | None] = {("transformation", op.name): step}
        wanted["dataset", op.name] = _output_of(view, step, op.edit.metadata)
        if op.rebuild or op.erase or op.exempt:
            view.standing(call.user).must_be_able_to_edit()
            wanted["dataset", op.name] = _rebuilt(view, op, wanted)
        if step.table_mode is Mode.APPEND:
            sending.feed_of(readings_after(view, wanted), step)
        unset = (*_unset_connection(view, step), *_unset_variables(view, step))
        saved = save(view, call.user, op.name, wanted, "Save", unset)
    if call.project.sandbox is None:
        call.project.pool.warm(Language.SQL if step.in_duckdb else Language.PYTHON)
    return with_warnings(call.project, op.on, saved, step, view.definitions)


def _check_name_is_free(view: BranchView, name: str) -> None:
    for definitions in (view.definitions, view.main.definitions):
        taken = spelled(name, definitions.datasets) or spelled(name, definitions.transformations)
        if taken and taken != name:
            raise Refused(
                f"The name {name!r} is taken by {taken!r}.", f"Write {taken!r} to edit it, or choose another."
            )
    if (dataset := view.definitions.datasets.get(name)) and dataset.source:
        raise Refused(
            f"The name {name!r} is taken by an imported source.", "Give the transformation another name."
        )


def _output_of(view: BranchView, step: Transformation, metadata: MetadataEdit) -> Dataset | None:
    dataset = view.definitions.datasets.get(step.name)
    if not step.writer:
        dataset = dataset or view.new_dataset(step.name, source=False)
        return authoring.edited_dataset(dataset, metadata)
    authoring.check_writer(step, metadata, has_dataset=bool(dataset) or view.in_production(step.name))
    return None


def _rebuilt(view: BranchView, op: api.SaveTransformation, wanted: dict[Key, Definition | None]) -> Dataset:
    """Running the same cell again on a branch rebuilds nothing again."""
    if not (op.rebuild and isinstance(dataset := wanted["dataset", op.name], Dataset)):
        raise Invalid(
            "Only a dataset that is rebuilt can be erased, and a writer has none.", "Use `--rebuild`."
        )
    if op.erase and view.role == "draft":
        raise Invalid(
            "In a draft, an erasure happens at once, and so is not part of saving.",
            f"Save it, and then use `%dataset rebuild {op.name} --erase`.",
        )
    last = unmerged(view, op.name)[-1:] if view.role == "branch" else ()
    same = (
        last
        and last[0].from_inputs
        and all(view.definitions.by_key.get(key) == new for key, new in wanted.items())
    )
    rebuild = new_rebuild(view, op.name, None, erase=op.erase, exempt=op.exempt)
    dataset = with_rebuild(dataset, rebuild, last[0] if same else None)
    check_rebuildable(view, readings_after(view, {**wanted, ("dataset", op.name): dataset}), op.name)
    return dataset


def _unset_connection(view: BranchView, step: Transformation) -> tuple[str, ...]:
    name = step.connection or step.to_connection
    if not name or variable_of(name) in view.state.variables:
        return ()
    return (
        f"{not_set(name, view.branch.name).message} Add it before running, with `%connection add {name}`.",
    )


def _unset_variables(view: BranchView, step: Transformation) -> tuple[str, ...]:
    needed = [name for name in step.needs.variables if name not in step.analysis.optional]
    return tuple(
        f"The variable {name!r} is not set. Set it before running, with `%variable set {name} VALUE`."
        for name in needed
        if name not in view.state.variables
    )


@handles
def delete_transformation(call: Call, op: api.DeleteTransformation) -> Saved:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        view.standing(call.user).must_be_able_to_edit()
        name = view.definitions.transformation(op.name).name
        check_unread(view.definitions, name)
        tests = removal_of_tests(view.definitions, name)
        gone: Changes = {("transformation", name): None, **tests}
        if view.in_production(name):
            note = f"The dataset {name!r} is in production, so it stays. Once this is merged it is listed as orphaned."
            return save(view, call.user, name, gone, "Delete", (note,))
        return save(view, call.user, name, {**gone, **removal_of(view, name)}, "Delete")


def _describe(view: BranchView, step: Transformation) -> api.TransformationInfo:
    reading = view.readings[step.name]
    options = options_set_on(step, view.definitions.datasets.get(step.name))
    return api.TransformationInfo(
        name=step.name,
        language=step.language,
        code=step.code,
        cell=transformation_cell(step.name, step.code, options),
        options=options,
        inputs=step.inputs,
        variables=step.needs.variables,
        mode=step.table_mode or reading.mode,
        pure=step.pure,
        writer=step.writer,
        fetches=step.fetches,
        freshness=reading.freshness,
        reason=reading.stale or reading.waiting,
        blocked=reading.blocked,
        sql=step.sql if step.language is Language.STEPS else None,
        rows_lost_with_it=rows_lost_with(view, step.name),
    )


@handles
def get_transformation(call: Call, op: api.GetTransformation) -> api.TransformationInfo:
    with call.project.db.read() as tx:
        name, _, branch = op.name.partition("@")
        view = locate(tx, replace(op.on, branch=branch) if branch else op.on)
        return _describe(view, view.definitions.transformation(name))


@handles
def list_transformations(call: Call, op: api.ListTransformations) -> tuple[api.TransformationInfo, ...]:
    with call.project.db.read() as tx:
        view = look_at_folders(call.project, locate(tx, op.on))
        return tuple(_describe(view, step) for _, step in sorted(view.definitions.transformations.items()))


@handles
def mark_safe(call: Call, op: api.MarkSafe) -> api.TransformationInfo:
    with call.project.db.write() as tx:
        view = locate(tx, op.on)
        step = view.definitions.transformation(op.name)
        if view.role != "branch":
            raise Refused(
                "Nothing is blocked on main, so there is nothing to mark.", "Switch to a branch first."
            )
        view.standing(call.user).must_own_branch("mark its steps safe")
        if op.safe:
            branches.mark_safe(tx, view.branch, step.name, view.readings.safety_identity(step))
        else:
            branches.unmark_safe(tx, view.branch, step.name)
        info = _describe(locate(tx, op.on), step)
        if op.safe and info.blocked:
            raise Refused(
                f"{step.name!r} cannot be marked safe: {info.blocked}.", "It runs once it is merged."
            )
        action = "step.mark_safe" if op.safe else "step.unmark_safe"
        events.record(tx, call.user, action, view.dataflow.name, view.branch.name, step.name)
        return info


@handles
def debug_kit(call: Call, op: api.GetDebugKit) -> api.DebugKit:
    with call.project.db.read() as tx:
        view = locate(tx, op.on)
        step, readings, held = view.definitions.transformation(op.name), view.readings, view.state
        if step.language is not Language.PYTHON:
            raise Refused(
                f"{step.name!r} is not Python, so it has no function to debug.",
                "Try its parts as queries. In a cell: `%%query`.",
            )
        own, inputs = held.results.get(step.name), {}
        if own and own.state != "{}":
            admit(tx, trails.behind_the_last_stops(tx, own.trail))
        # Of a feed that accumulates, it gets the rows that it has yet to take or, with none, the last batch.
        due = tuple(file for entry in readings.batches.due(step, own).entries for file in entry.files)
        only = {feed: due or last for feed, last in feeds.last_batch(readings, step).items()}
        for parameter, name in zip(step.analysis.parameters, step.inputs, strict=True):
            rows = readings.rows(name)
            count = sum(file.rows for file in only[name]) if name in only else rows.row_count
            table = table_of(call.project, tx, name, rows, files=only.get(name))
            inputs[parameter] = lend_table(call.project, rows, table, count, readings[name].sensitivity)
        needs = view.definitions.needs_of(step)
        used = {name: held.variables.get(name) for name in needs.variables}
        given = {name: value for name, value in used.items() if value and not value.secret}
        return api.DebugKit(
            name=step.name,
            code=step.code,
            modules={module.name: module.code for module in view.definitions.modules_of(step)},
            inputs=inputs,
            origins=tuple(origin_of(name, readings[name]) for name in step.inputs),
            variables=given,
            withheld=tuple(
                name
                for name, value in used.items()
                if name not in given and (value or name not in needs.optional)
            ),
            branch_id=view.branch.uid,
            state=own.state if own else "{}",
        )
