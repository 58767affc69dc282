"""What applying a folder would do to a branch, as a value, and the doing of it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from ...api import folders as api
from ...api.changes import FieldChange, LostRows
from ...model import contract, graph, writes
from ...model.authoring import parse_types
from ...model.belonging import Act
from ...model.connections import connections_among, plain_variables
from ...model.definitions import Changes, Definitions, Key, Mode
from ...model.errors import Refused, listed
from ...model.folders import syncs as rules
from ...model.folders.building import Built, Target, build
from ...model.folders.entries import VARIABLES, Entry, entries_of, label_of
from ...model.folders.faults import Fault
from ...model.folders.fitting import check_fit
from ...model.folders.reading import Filed, Folder
from ...model.keying import keying_of
from ...model.lineage.outlook import Code, Outlook, Reader
from ...model.reading import BranchState, Readings
from ...model.types import Field, Schema
from ...model.variables import Value
from ...state import branches, datasets, events, labels, pointers, results, syncs, versions
from ...state.database import new_id
from .branch_views import BranchView, view_of
from .changes import describe_changes
from .commits import check_dataset, commit, validated
from .folders import columns_of, edited_since, entries_on, is_behind, syncs_behind, variables_on
from .marking import marking_notes


def built_on(view: BranchView, folder: Folder) -> Built:
    """The slow part, which needs no write lock."""
    claimed = datasets.claimed_ids(view.tx, view.dataflow)
    target = Target(
        view.definitions,
        view.main.definitions if view.dataflow.deployed else Definitions(),
        lambda name: datasets.unclaimed_id(view.tx, view.dataflow, name) if name in claimed else name,
        view.resolve_input,
    )
    return build(folder, target)


@dataclass
class Application:
    view: BranchView
    folder: Folder
    built: Built
    variables: dict[str, Value | None] = field(default_factory=dict)
    schemas: dict[str, Schema] = field(default_factory=dict)
    """The new columns of sources that have no rows."""
    descriptions: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    left_out: set[Key] = field(default_factory=set)
    """What the folder says that the branch cannot take in whole."""

    @classmethod
    def of(cls, view: BranchView, folder: Folder, built: Built, *, alone: bool = False) -> "Application":
        """It adds to the folder's faults. `alone` is for a view that has stand-ins for the outside."""
        planned, after = cls(view, folder, built), built.definitions
        check_fit(
            folder,
            view.definitions,
            built,
            lambda dataset: check_dataset(view, dataset, after, Act.EDIT),
            view.result_for,
            view.outside,
            alone=alone,
        )
        planned._plan_variables()
        planned._plan_descriptions()
        for key, filed in folder.filed.items():
            if filed.entry.kind in ("source", "orphan") and key not in built.unsound:
                with folder.faults.at(filed.path, filed.line_of("columns")):
                    planned._plan_columns(filed)
        if not (folder.faults.found or alone):
            with folder.faults.at("", 0):
                validated(view, planned.changes, Act.EDIT)
        return planned

    @cached_property
    def changes(self) -> Changes:
        return self.view.definitions.changes_to(self.built.definitions)

    @cached_property
    def _held(self) -> dict[Key, Entry]:
        return entries_on(self.view)

    @cached_property
    def _state(self) -> BranchState:
        """With the new definitions alone."""
        return self.view.state.after(self.changes, self.built.definitions, Act.EDIT, in_production=False)

    @cached_property
    def _readings(self) -> Readings:
        return self.view.readings_of(self._state)

    def _plan_variables(self) -> None:
        view, wanted = self.view, self.folder.variables
        held = branches.variables_of(view.tx, view.branch)
        for name, value in wanted.items():
            with self.folder.faults.at(VARIABLES, self.folder.variable_lines[name]):
                if (now := view.state.variables.get(name)) and now.secret:
                    raise Refused(f"{name!r} is a secret here, which no file holds.", "Take out this line.")
                if now != value:
                    self.variables[name] = value
        gone = variables_on(view).keys() - wanted.keys()
        staying = gone & held.globals.keys() if view.role == "branch" else set()
        self.variables |= {name: None for name in sorted(gone) if name in held.locals or name not in staying}
        if staying:
            self.left_out |= {("variable", name) for name in staying}
            self.notes.append(
                f"The folder lacks {listed(sorted(staying))}, but a branch cannot unset a global."
            )

    def _plan_descriptions(self) -> None:
        stored = datasets.find(self.view.tx, self.view.dataflow, self.built.definitions, self._datasets)
        differing = {
            name: dict(filed.entry.column_descriptions)
            for name, filed in self._datasets.items()
            if filed.entry.column_descriptions != (stored[name].descriptions if name in stored else {})
        }
        if self.view.role != "branch":
            self.descriptions = differing
        elif differing:
            self.left_out |= {("dataset", name) for name in differing}
            self.notes.append(
                f"The column descriptions of {listed(differing)} were left as they are, since a branch never edits "
                "those. Once this is merged, set them on production with `%dataset describe`."
            )

    @cached_property
    def _datasets(self) -> dict[str, Filed]:
        names = self.built.definitions.datasets
        return {
            name: each
            for (kind, name), each in self.folder.filed.items()
            if kind == "dataset" and name in names
        }

    def _plan_columns(self, filed: Filed) -> None:
        name, declared = filed.entry.name, filed.entry.columns
        reading = self._readings[name]
        if list(declared.items()) == list((held := columns_of(reading)).items()):
            return
        if reading.result or reading.earlier:
            self._compare_columns(filed, held)
            return
        schema = tuple(map(Field, declared, parse_types(declared).values()))
        if schema and reading.dataset and (keying := keying_of(reading.dataset, schema)):
            schema += keying.added_columns
        self.schemas[name] = schema and self._admitted(name, schema)

    def _admitted(self, name: str, schema: Schema) -> Schema:
        """With the field ids that other branches have for them."""
        view, definitions = self.view, self.built.definitions
        registry, next_id = contract.Registry(name), 1
        if stored := datasets.find(view.tx, view.dataflow, definitions, [name]).get(name):
            generation = definitions.datasets[name].generation
            registry = datasets.registry(view.tx, stored, generation, without=view.branch.name)
            next_id = stored.next_field_id
        admitted = contract.admit(schema, registry, {each.name: each.type for each in schema}, next_id)
        for mine, known in zip(schema, admitted, strict=True):
            if mine.type.sql != known.type.sql:
                raise registry.mismatch(known.name, known, str(mine.type))
        return admitted

    def _compare_columns(self, filed: Filed, held: dict[str, str]) -> None:
        """Once a source has rows, its columns are those of its imports."""
        name, types = filed.entry.name, {column.lower(): type_ for column, type_ in held.items()}
        for column, type_ in filed.entry.columns.items():
            with self.folder.faults.at(filed.path, filed.line_of(f"columns {column}")):
                if types.get(column.lower(), type_) != type_:
                    raise Refused(
                        f"Column {column!r} of {name!r} is {types[column.lower()]}, which its rows have fixed.",
                        f"Write that, or first change it with `%%dataset rebuild {name}`.",
                    )
        if new := [column for column in filed.entry.columns if column.lower() not in types]:
            self.left_out.add(filed.entry.key)
            self.notes.append(f"{name!r} has rows, so it gains {listed(new)} only from an import.")
        stated = set(map(str.lower, filed.entry.columns))
        if stated and (more := [column for column in held if column.lower() not in stated]):
            self.notes.append(
                f"{name!r} keeps {listed(more)}, which its file lacks. An apply deletes no column."
            )

    def report(self, contested: Mapping[Key, str | None] | None = None) -> api.Applied:
        """`contested` were in conflict in an update just made. Each that was edited in Branchflow has its label."""
        view, before, after = self.view, self.view.definitions, self.built.definitions
        was = {name: str(value) for name, value in view.state.variables.items()}
        now = {name: str(value) for name, value in self._variables_after.items()}
        return api.Applied(
            view.branch.name,
            versions.number_of(view.tx, view.branch.version_id),
            changes=describe_changes(before, self.changes),
            variables=tuple(FieldChange(name, was.get(name), now.get(name)) for name in self.variables),
            columns=tuple(
                FieldChange(name, _in_a_line(self._readings[name].schema), _in_a_line(schema))
                for name, schema in self.schemas.items()
            ),
            descriptions=tuple(self._description_changes()),
            overwritten=self._overwritten(contested or {}),
            rows_lost=tuple(self._rows_lost()),
            notes=(*self.notes, *self._remarks(before, after)),
        )

    @cached_property
    def _variables_after(self) -> dict[str, Value]:
        held = branches.variables_of(self.view.tx, self.view.branch)
        beneath = held.globals if self.view.role == "branch" else {}
        after = {
            name: value or beneath.get(name) for name, value in (held.effective | self.variables).items()
        }
        return {name: value for name, value in after.items() if value}

    def _description_changes(self) -> Iterator[FieldChange]:
        for name, wanted in self.descriptions.items():
            held = entry.column_descriptions if (entry := self._held.get(("dataset", name))) else {}
            for column in sorted(held.keys() | wanted.keys()):
                if held.get(column) != wanted.get(column):
                    yield FieldChange(f"{name}.{column}", held.get(column), wanted.get(column))

    def _overwritten(self, contested: Mapping[Key, str | None]) -> tuple[str, ...]:
        view, held, variables = self.view, self._held, variables_on(self.view)
        behind = syncs_behind(view, self.folder.marks)
        # The folder may have been exported from another project, which has the same.
        foreign = set(self.folder.marks) - {each.mark for each in behind}
        if foreign and rules.mark_of(rules.identities(held.values(), variables)) in foreign:
            return ()
        wanted = entries_of(self.built.definitions)
        agreed = syncs.contents_of(view.tx, rules.latest(behind, view.branch.id))
        epoch = max((each.label_epoch for each in agreed), default=labels.epoch(view.tx))
        gone = [old for number, old, _ in labels.changes(view.tx) if number > epoch]
        named = set(filter(None, {**edited_since(view, behind, wanted), **contested}.values()))
        named |= {held[key].label for key in rules.relabelled(gone, held, wanted)}
        bases = [each.unversioned for each in agreed]
        others = rules.edited_since(bases, rules.unversioned(held.values(), variables), self._unversioned)
        others = {each.replace("dataset ", "column descriptions of ", 1) for each in others}
        return tuple(sorted(named | others))

    @cached_property
    def _unversioned(self) -> dict[str, str]:
        """As the branch will have them."""
        variables = {name: value for name, value in self._variables_after.items() if not value.secret}
        entries = (
            self._held if self.view.role == "branch" else {k: v.entry for k, v in self.folder.filed.items()}
        )
        return rules.unversioned(entries.values(), variables)

    def _rows_lost(self) -> Iterator[LostRows]:
        steps, readings = self.view.definitions.transformations, self.view.readings
        for name in sorted(self.view.state.results.keys() - self._state.results.keys()):
            held, step = self.view.state.results[name], steps.get(name)
            computed = step and step.pure and not readings[name].refresh.accumulates
            if held.row_count and not computed and self.view.definitions.defines(name):
                yield LostRows(name, held.row_count)
        after, main = self.built.definitions, self.view.main
        for name in sorted(after.transformations.keys() - steps.keys()) if self.view.role == "branch" else ():
            imported = self.view.in_production(name) and main.definitions.datasets[name].source
            if (
                imported
                and after.mode(name) is Mode.REPLACE
                and (theirs := main.result_for(name))
                and theirs.row_count
            ):
                yield LostRows(name, theirs.row_count, in_production=True)

    def _remarks(self, before: Definitions, after: Definitions) -> Iterator[str]:
        written = (name for name in sorted(graph.named_by(self.changes)) if not before.orphaned(name))
        gone = (name for name in written if name not in after.datasets or after.orphaned(name))
        if orphans := [name for name in gone if self.view.in_production(name)]:
            yield f"Production keeps the rows of {listed(orphans)}. Once this is merged, each is an orphan there."
        if self.changes and is_behind(self.view):
            yield "Production has changes that this branch lacks. If the folder has them too, apply with `--update`."
        if self.folder.passed_over:
            yield f"Not read, since no definition can have such a path: {listed(self.folder.passed_over)}."
        needs = [after.needs_of(step) for step in after.transformations.values()]
        needed = {name for each in needs for name in each.variables if name not in each.optional}
        if lacking := connections_among(needed - self._variables_after.keys()):
            yield f"Connections that are not set, but needed to run: {listed(lacking)}. Use `%connection add NAME`."
        if unset := sorted(plain_variables(needed - self._variables_after.keys())):
            yield f"Not set, but needed to run: {listed(unset)}. Use {VARIABLES}, or `%variable set NAME --secret`."
        for kind, name in self.changes:
            if kind == "dataset" and name in after.datasets:
                yield from marking_notes(before, after.datasets[name])

    def carry_out(self, user: str, message: str) -> BranchView:
        """The caller checks the rights. The result is the branch as it is then."""
        view, tx = self.view, self.view.tx
        shells = {
            name: writes.emptied(new_id(), self._readings[name], x) for name, x in self.schemas.items() if x
        }
        where = (view.dataflow.name, view.branch.name)
        if self.changes:
            commit(view, self.changes, Act.EDIT, user, message)
            events.record(tx, user, "version.save", *where, message)
        view = view_of(tx, view.branch.id)
        held = branches.variables_of(tx, view.branch)
        for name, value in self.variables.items():
            local = view.role == "branch"
            if value is None or (local and held.globals.get(name) == value):
                branches.unset_variable(tx, view.branch, name, local=local)
            else:
                branches.set_variable(tx, view.branch, name, value, local=local)
            events.record(tx, user, "variable.set" if value else "variable.unset", *where, name)
        stored = view.ensure_stored(self.descriptions.keys() | shells.keys())
        for name, descriptions in self.descriptions.items():
            datasets.change(tx, stored[name], descriptions=descriptions)
            events.record(tx, user, "column.describe", *where, name)
        pointers.drop(tx, view.branch, self.schemas.keys())
        for name, shell in shells.items():
            datasets.use_up_ids(tx, stored[name], shell.schema)
            results.store(tx, stored[name].id, shell)
        pointers.point(tx, view.branch, shells, stored, has_rows=False)
        view = view_of(tx, view.branch.id)
        contents = rules.Contents.of(
            entries_on(view).values(), variables_on(view), self._taken_in(), labels.epoch(tx)
        )
        syncs.record(tx, view.branch, view.branch.version_id, "", self.folder.marks, contents)
        return view

    def _taken_in(self) -> dict[str, str]:
        files = rules.identities((each.entry for each in self.folder.filed.values()), self.folder.variables)
        return files | dict.fromkeys(map(label_of, self.left_out), "")

    def readings_after(self, view: BranchView) -> Readings:
        """`view` may be of a later transaction."""
        schemas = {**self._state.schemas, **self.schemas}
        return view.readings_of(replace(self._state, variables=self._variables_after, schemas=schemas))

    def failing(self, outlook: Outlook) -> tuple[Fault, ...]:
        """Of the steps and checks that this can affect, those that are sure to fail afterwards."""
        after = self.built.definitions
        shared = self.variables or any(kind == "macro" for kind, _ in self.changes)
        edited = after.transformations.keys() if shared else graph.named_by(self.changes)
        reached = graph.downstream(after, {*edited, *self.schemas})
        codes: dict[Key, Code] = {
            ("dataset", x): each for x, each in after.transformations.items() if x in reached
        }
        codes |= {
            ("check", name): each
            for name, each in after.checks.items()
            if shared or ("check", name) in self.changes or reached.intersection(each.inputs)
        }
        return tuple(
            Fault(filed.path, filed.line_about(problem), f"It cannot run as it is. {problem}")
            for key, filed in self.folder.filed.items()
            if key in codes and (problem := outlook.problem_of(Reader(key[1], codes[key])))
        )


def _in_a_line(schema: Schema) -> str | None:
    return ", ".join(f"{each.name} {each.type.sql}" for each in schema) or None
