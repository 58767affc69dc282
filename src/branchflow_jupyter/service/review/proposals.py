"""What a request would do to its target, worked out from where the two branches stand now."""

from dataclasses import dataclass, replace
from functools import cached_property

from ...model import authoring, graph, validity
from ...model.codec import digest, encode
from ...model.definitions import Check, Dataset, Definition, Definitions, Key, Mode, Sensitivity
from ...model.errors import Refused
from ...model.merge import Analyse, Coded, Merge, merge
from ...model.names import is_local, spelled
from ...model.plan import Plan, Wanted, plan
from ...model.reading import Readings
from ...model.results import Result
from ...model.status import RequestStatus
from ...model.variables import Value
from ...state import branches, datasets, requests, versions
from ...state.database import Tx
from ...state.requests import Request
from ..core.branch_views import BranchView, view_of


def merge_of(mine: BranchView, theirs: BranchView, *, strict: str | None = None) -> Merge:
    tx = mine.tx
    base = versions.definitions_of(
        tx, versions.latest_common(tx, mine.branch.version_id, theirs.branch.version_id)
    )
    resolutions = requests.resolutions_of(tx, mine.branch)
    return merge(base, mine.definitions, theirs.definitions, analyser(mine, theirs), resolutions, strict)


def analyser(mine: BranchView, theirs: BranchView) -> Analyse:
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
    source: BranchView
    target: BranchView

    @classmethod
    def of(cls, tx: Tx, request: Request) -> "Proposal":
        return cls(request, view_of(tx, request.source_id), view_of(tx, request.target_id))

    @cached_property
    def merge(self) -> Merge:
        return merge_of(self.source, self.target)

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
    def promoted(self) -> dict[str, Value | None]:
        """None unsets a variable, as the revert of a request that brought it does."""
        held = branches.variables_of(self.source.tx, self.source.branch).locals
        values = {name: held[name] for name in self.request.promote if name in held and not held[name].secret}
        return {**dict.fromkeys(self.request.unset), **values}

    @cached_property
    def _new_sources(self) -> list[str]:
        """The sources that the target does not have: it may have another of the name, or an orphan."""
        theirs = self.target.definitions.datasets
        sources = (each for each in self.changes.values() if isinstance(each, Dataset) and each.source)
        return [
            each.name
            for each in sources
            if each.name not in theirs or theirs[each.name].origin != each.origin
        ]

    @cached_property
    def arriving(self) -> dict[str, Result]:
        held = self.source.state.results
        return {name: held[name] for name in self._new_sources if name in held}

    @cached_property
    def referenced(self) -> tuple[str, ...]:
        """The new datasets that the source has asked to list in the library."""
        asked = datasets.proposed_references_of(self.source.tx, self.source.branch.id)
        return tuple(
            sorted(asked & self.definitions.datasets.keys() - self.target.definitions.datasets.keys())
        )

    @cached_property
    def identity(self) -> str:
        """What an approval is given to. Changes that reach the target by other requests are no part of it."""
        return digest(
            sorted((key, new and encode(new).decode()) for key, new in self.changes.items()),
            {name: value and value.identity for name, value in self.promoted.items()},
            {name: result.identity for name, result in self.arriving.items()},
            self.referenced,
        )

    @property
    def circumstances(self) -> str:
        """All that a rehearsal's findings depend on."""
        target = self.target.state
        held = {name: result.identity for name, result in target.results.items()}
        outside = (
            self.target.readings[name].result for name in sorted(graph.external_inputs(self.definitions))
        )
        values = {name: value.identity for name, value in target.variables.items()}
        return digest(
            self.identity,
            self.target.branch.version_id,
            held,
            [each and each.identity for each in outside],
            values,
        )

    @property
    def status(self) -> RequestStatus:
        return RequestStatus.CONFLICT if self.merge.unresolved else RequestStatus.OPEN

    def readings(self, *, rehearsal: bool = False, arrived: dict[str, Result] | None = None) -> Readings:
        """The target as it would read with the merge, before anything has run."""
        own = self.target.state
        held = {
            name: result
            for name, result in own.results.items()
            if own.definitions.shares_rows_with(self.definitions, name)
        }
        merged = replace(
            own,
            definitions=self.definitions,
            variables={name: value for name, value in {**own.variables, **self.promoted}.items() if value},
            results=held | (arrived or self.arriving),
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
            or (self.promoted and self.promoted.keys() & after.needs_of(step).variables)
            or self._has_another_feed(name)
        }
        rechecked = {new.on for new in self.changes.values() if isinstance(new, Check)}
        rechecked |= {
            name for (kind, name), new in self.changes.items() if isinstance(new, Dataset) and new.key
        }
        affected = graph.downstream(after, edited | self.arriving.keys())
        rechecked |= {
            check.on
            for check in after.checks.values()
            if affected.intersection(check.analysis.inputs) or self.promoted.keys() & check.analysis.variables
        }
        return plan(readings, Wanted(fresh=frozenset(affected | rechecked), tried=frozenset(edited)))

    def _has_another_feed(self, name: str) -> bool:
        before, after = self.target.definitions, self.definitions
        if after.mode(name) is Mode.REPLACE or name not in before.transformations:
            return False
        return graph.feed_of(before, before.transformations[name]) != graph.feed_of(
            after, after.transformations[name]
        )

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
        for name in self._new_sources:
            if (
                readings[name].result is None
                or name in self.target.definitions.datasets.keys() - self.arriving.keys()
            ):
                raise Refused(
                    f"The new source {name!r} has no rows on {self.request.source!r} to arrive with.",
                    "Import them there, or first merge the branch that has them.",
                )
        for new in merged if self.request.unset else self.changes.values():
            if isinstance(new, Dataset):
                self._check_frozen(new)
            elif new is not None and new.kind != "module":
                self._check_variables(new, readings)

    def _check_frozen(self, dataset: Dataset) -> None:
        theirs = self.target.definitions.datasets.get(dataset.name)
        levels = {each.sensitivity or Sensitivity.INTERNAL for each in (dataset, theirs or dataset)}
        if dataset.source and len(levels) > 1 and self.target.in_production(dataset.name):
            raise Refused(
                f"{dataset.name!r} has another sensitivity in production, where it is fixed.",
                "Give the new source another name.",
            )
        held = self.target.state.results.get(dataset.name)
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
