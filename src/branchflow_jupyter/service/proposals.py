"""What a request would do to its target, worked out from where the two branches stand now."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from ..api import requests as api
from ..api.changes import FieldChange
from ..model import authoring, contract, graph, validity
from ..model.codec import decode, digest, encode
from ..model.definitions import Check, Dataset, Definition, Definitions, Key
from ..model.errors import BranchflowError, Problem, Refused
from ..model.merge import Analyse, Coded, Conflict, Merge, Resolution, merge
from ..model.names import is_local, spelled
from ..model.plan import Plan, Wanted, plan
from ..model.reading import Readings
from ..model.results import Result
from ..model.status import RequestStatus
from ..model.types import walk
from ..model.variables import Value
from ..state import branches, dataflows, events, requests, runs, versions
from ..state.database import Tx
from ..state.requests import Request
from .changes import code_of, describe_changes, field_changes, language_of, text_diff
from .places import Place, place_of
from .queue import describe_run
from .runs import describe_plan


def merge_of(mine: Place, theirs: Place, resolutions: Mapping[str, Resolution]) -> Merge:
    tx = mine.tx
    base = versions.definitions_of(
        tx, versions.latest_common(tx, mine.branch.version_id, theirs.branch.version_id)
    )
    return merge(base, mine.definitions, theirs.definitions, analyser(mine, theirs), resolutions)


def analyser(mine: Place, theirs: Place) -> Analyse:
    """Reads a text that may use the datasets of either branch."""

    def resolve(name: str) -> str:
        return (is_local(name) and spelled(name, theirs.definitions.datasets)) or mine.resolve_input(name)

    def analyse(definition: Coded) -> Coded:
        earlier = mine.definitions.by_key.get((definition.kind, definition.name))
        analysed = authoring.analysed(definition, resolve, None if isinstance(earlier, Dataset) else earlier)
        if analysed.kind == "transformation":
            authoring.check_purity(analysed)
        return analysed

    return analyse


@dataclass(frozen=True)
class Proposal:
    request: Request
    source: Place
    target: Place

    @classmethod
    def of(cls, tx: Tx, request: Request) -> "Proposal":
        return cls(request, place_of(tx, request.source_id), place_of(tx, request.target_id))

    @cached_property
    def merge(self) -> Merge:
        return merge_of(self.source, self.target, {})

    @cached_property
    def definitions(self) -> Definitions:
        """The merged definitions. A merge never takes a dataset out of production: it is left there as an orphan."""
        merged = self.merge.definitions
        if not self.target.branch.is_main:
            return merged
        gone = (
            dataset
            for name, dataset in self.target.definitions.datasets.items()
            if name not in merged.datasets
        )
        orphans: dict[Key, Definition | None] = {
            ("dataset", each.name): replace(each, source=False) for each in gone
        }
        return merged.changed(orphans) if orphans else merged

    @cached_property
    def changes(self) -> dict[Key, Definition | None]:
        return self.target.definitions.changes_to(self.definitions)

    @cached_property
    def promoted(self) -> dict[str, Value]:
        held = branches.variables_of(self.source.tx, self.source.branch).locals
        return {name: held[name] for name in self.request.promote if name in held and not held[name].secret}

    @cached_property
    def arriving(self) -> dict[str, Result]:
        """The rows of the sources that the target does not have."""
        new = (each for each in self.changes.values() if isinstance(each, Dataset) and each.source)
        held = self.source.holdings.results
        return {
            each.name: held[each.name]
            for each in new
            if each.name not in self.target.definitions.datasets and each.name in held
        }

    @cached_property
    def identity(self) -> str:
        """What an approval is given to. Changes that reach the target by other requests are no part of it."""
        return digest(
            sorted((key, new and encode(new).decode()) for key, new in self.changes.items()),
            {name: value.identity for name, value in self.promoted.items()},
            {name: result.identity for name, result in self.arriving.items()},
        )

    @property
    def status(self) -> RequestStatus:
        return RequestStatus.CONFLICT if self.merge.unresolved else RequestStatus.OPEN

    def readings(self, *, rehearsal: bool = False) -> Readings:
        """The target as it would read with the merge, before anything has run."""
        own = self.target.holdings
        held = {name: result for name, result in own.results.items() if _defines(own.definitions, name)}
        merged = replace(
            own,
            definitions=self.definitions,
            variables={**own.variables, **self.promoted},
            results=held | self.arriving,
        )
        return self.target.readings_of(merged, rehearsal=rehearsal)

    def plan(self, readings: Readings) -> Plan:
        """What the merge changes, everything downstream of that, and whatever has new checks."""
        before, after = self.target.definitions, self.definitions
        modules_changed = any(kind == "module" for kind, _ in self.changes)
        edited = {
            name
            for name, step in after.transformations.items()
            if (
                (("transformation", name) in self.changes or modules_changed)
                and after.code_identity(name) != before.code_identity(name)
            )
            or self.promoted.keys() & step.analysis.variables
        }
        rechecked = {new.on for new in self.changes.values() if isinstance(new, Check)}
        rechecked |= {
            name for (kind, name), new in self.changes.items() if isinstance(new, Dataset) and new.key
        }
        affected = graph.downstream(after, edited | self.arriving.keys())
        return plan(readings, Wanted(fresh=frozenset(affected | rechecked), tried=frozenset(edited)))

    def check_approvable(self, readings: Readings) -> None:
        """Refuse a merge, free of conflicts, that would leave the target unable to run."""
        merged = self.definitions
        validity.check_graph(merged, lambda address: readings[address].mode)
        validity.check_nothing_lost(merged, self.source.definitions, self.target.definitions)
        if self.target.branch.is_main:
            validity.check_branch_inputs(merged)
        for name in self.request.promote:
            if name not in self.promoted:
                raise Refused(
                    f"The request promotes {name!r}, which is no longer a local variable of {self.request.source!r}.",
                    "Set it again, or submit again with `--no-promote`.",
                )
        for new in self.changes.values():
            if isinstance(new, Dataset):
                self._check_mode(new)
            elif new is not None:
                self._check_variables(new, readings)

    def _check_mode(self, dataset: Dataset) -> None:
        held = self.target.holdings.results.get(dataset.name)
        if held and dataset.name in self.target.definitions.datasets and held.mode != dataset.mode:
            raise Refused(
                f"{dataset.name!r} is in {held.mode} mode on {self.request.target!r}, and a merge cannot change that.",
                "Give the new dataset another name.",
            )

    def _check_variables(self, definition: Coded, readings: Readings) -> None:
        if definition.kind == "transformation" and readings[definition.name].blocked:
            return
        for name in definition.analysis.variables:
            if name not in readings.own.variables and name not in definition.analysis.optional:
                raise Refused(
                    f"{definition.name!r} needs the variable {name!r}, which {self.request.target!r} does not have.",
                    f"Submit again with `--promote {name}`, or have its owner set it there.",
                )

    def describe(self) -> api.RequestInfo:
        readings, obstacle, steps = self.readings(), None, describe_plan(Plan(Wanted(), ()))
        if not self.merge.unresolved:
            try:
                self.check_approvable(readings)
                steps = describe_plan(self.plan(readings))
            except BranchflowError as error:
                obstacle = Problem.of(error)
        in_conflict = {conflict.name for conflict in self.merge.unresolved}
        theirs = self.target.holdings.variables
        return replace(
            _bare(self.source.tx, self.request, self.status),
            changes=describe_changes(
                self.target.definitions,
                {k: new for k, new in self.changes.items() if k[1] not in in_conflict},
            ),
            conflicts=tuple(map(describe_conflict, self.merge.unresolved)),
            schemas=tuple(self._schema_changes()),
            promoted=tuple(
                FieldChange(n, str(theirs[n]) if n in theirs else None, str(v))
                for n, v in self.promoted.items()
            ),
            arriving=tuple(
                api.ArrivingRows(name, result.row_count) for name, result in self.arriving.items()
            ),
            plan=steps,
            obstacle=obstacle,
        )

    def _schema_changes(self) -> Iterator[api.SchemaChange]:
        """As far as the source's own runs have shown them."""
        for name, mine in sorted(self.source.holdings.results.items()):
            if name not in self.definitions.transformations and name not in self.arriving:
                continue
            theirs = self.target.readings[name] if name in self.target.definitions.datasets else None
            seen = theirs.result.visible if theirs and theirs.result else theirs.schema if theirs else ()
            if name in self.source.definitions.datasets and not self.source.readings[name].stale:
                types = {path: field.type for path, field in walk(mine.visible)}
                added = tuple(f"{path}: {types[path]}" for path in contract.missing(mine.visible, seen))
                if (retired := tuple(contract.missing(seen, mine.visible))) or added:
                    yield api.SchemaChange(name, added, retired)


def _defines(definitions: Definitions, name: str) -> bool:
    return name in definitions.datasets or name in definitions.transformations


def describe_conflict(conflict: Conflict) -> api.ConflictInfo:
    mine, theirs = code_of(conflict.mine[0]), code_of(conflict.theirs[0])
    pairs = zip(conflict.theirs, conflict.mine, strict=True)
    return api.ConflictInfo(
        kind=conflict.kind,
        name=conflict.name,
        cause=conflict.cause,
        language=language_of(conflict.mine[0] or conflict.theirs[0]),
        mine=mine,
        theirs=theirs,
        diff=text_diff(theirs, mine),
        fields=tuple(
            change
            for old, new in pairs
            if old and new
            for change in field_changes(old, new, conflict.fields or None)
        ),
    )


def summarise(tx: Tx, request: Request, status: RequestStatus | None = None) -> api.RequestSummary:
    if status is None:
        status = Proposal.of(tx, request).status if request.status.pending else request.status
    dataflow = dataflows.by_id(tx, request.dataflow_id).name
    people = (request.author, request.approver)
    return api.RequestSummary(
        request.id, dataflow, request.source, request.target, request.title, *people, status, request.created
    )


def _bare(tx: Tx, request: Request, status: RequestStatus) -> api.RequestInfo:
    run = runs.find(tx, request.run_id) if request.run_id else None
    return api.RequestInfo(
        **vars(summarise(tx, request, status)),
        description=request.description,
        delete_branch=request.delete_branch,
        run=describe_run(tx, run) if run else None,
    )


def describe_ended(tx: Tx, request: Request) -> api.RequestInfo:
    """A request that has ended shows what it proposed at that moment, wherever its branches have gone since."""
    then = decode(api.RequestInfo, request.record or "")
    kept = {name: getattr(then, name) for name in ("changes", "schemas", "promoted", "arriving")}
    return replace(_bare(tx, request, request.status), **kept)


def conclude(
    tx: Tx, request: Request, status: RequestStatus, user: str, shown: api.RequestInfo | None = None
) -> Request:
    shown = shown or Proposal.of(tx, request).describe()
    events.record(tx, user, f"request.{status}", shown.dataflow, request.source, request.id)
    return requests.change(
        tx, request, status=status, record=encode(replace(shown, run=None, plan=())).decode()
    )
