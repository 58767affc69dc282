"""What a request would do to its target, worked out from where the two branches stand now."""

from dataclasses import dataclass
from functools import cached_property

from ...model import authoring, graph, validity
from ...model import proposals as rules
from ...model.belonging import Act
from ...model.codec import digest
from ...model.definitions import Dataset, Definition, Definitions, Key
from ...model.merge import Analyse, Coded, Merge, merge
from ...model.names import is_local, spelled
from ...model.plan import Plan, plan
from ...model.reading import Readings
from ...model.request_rights import RequestRights, check_pending
from ...model.results import Result
from ...model.status import RequestStatus
from ...state import branches, datasets, requests, versions
from ...state.database import Tx
from ...state.requests import Request
from ..core.branch_views import BranchView, view_of
from ..core.commits import validated
from ..running.keeping import check_none_is_stranded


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
        merged = self.merge.definitions
        return rules.with_orphans(merged, self.target.definitions) if self.target.branch.is_main else merged

    @cached_property
    def changes(self) -> dict[Key, Definition | None]:
        return self.target.definitions.changes_to(self.definitions)

    @cached_property
    def promoted(self) -> rules.Promoted:
        held = branches.variables_of(self.source.tx, self.source.branch).locals
        return rules.promoted(held, self.request.promote, self.request.unset)

    @cached_property
    def _new_sources(self) -> list[str]:
        return rules.new_sources(self.changes, self.source.state, self.target.state)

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
        return rules.identity(self.changes, self.promoted, self.arriving, self.referenced)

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
        arrived, in_production = arrived or self.arriving, self.target.branch.is_main
        merged = rules.merged_state(
            self.target.state,
            self.definitions,
            self.changes,
            self.promoted,
            arrived,
            in_production=in_production,
        )
        return self.target.readings_of(merged, rehearsal=rehearsal)

    def plan(self, readings: Readings) -> Plan:
        before, after = self.target.definitions, self.definitions
        return plan(readings, rules.wanted(before, after, self.changes, self.promoted, self.arriving))

    def rights(self, user: str) -> RequestRights:
        request = self.request
        return RequestRights(
            request.id,
            request.author,
            request.approver,
            self.source.standing(user),
            self.target.standing(user),
        )

    def check_approvable(self, readings: Readings) -> None:
        """Refuse a merge, free of conflicts, that would leave the target unable to run."""
        merged = validated(self.target, self.changes, Act.MERGE)
        validity.check_nothing_lost(merged, self.source.definitions, self.target.definitions)
        if self.target.branch.is_main:
            validity.check_branch_inputs(merged)
        check_none_is_stranded(self.target, merged, self.arriving)
        rules.check_promotions(self.request.promote, self.promoted, self.request.source)
        rules.check_sources_arrive(self._new_sources, self.source.state, self.target.definitions, readings)
        for new in merged if self.request.unset else self.changes.values():
            rules.check_variables(new, readings)


def pending(tx: Tx, request: Request) -> Proposal:
    """The proposal of a request, unless it has ended."""
    check_pending(request.id, request.status)
    return Proposal.of(tx, request)
