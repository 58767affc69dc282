"""What a request would do to its target, worked out from where the two branches stand now."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from ...model import authoring, graph, macros, naming, promotions, rebuilds, validity
from ...model import proposals as rules
from ...model.access import named_owners
from ...model.belonging import Act
from ...model.codec import decode, digest
from ...model.definitions import Dataset, Definition, Definitions, Key
from ...model.erasure import erasing
from ...model.forecast import Forecast, forecast
from ...model.merge import Analyse, Coded, Merge, Resolution, merge
from ...model.names import is_local, spelled
from ...model.plan import Plan, plan
from ...model.promotions import Promotion, VariableConflict
from ...model.reading import Readings
from ...model.rebuilds import Line
from ...model.renaming import definitions_renamed, in_one_naming
from ...model.request_rights import Approvers, RequestRights, check_pending
from ...model.results import Result
from ...model.status import RequestStatus
from ...model.undoing import undoes
from ...state import branches, clusters, datasets, requests, settings
from ...state.database import Tx
from ...state.records import Proposed
from ...state.requests import Request
from ..core.branch_views import BranchView, view_of
from ..core.commits import validated
from ..core.parties import approvers_into
from ..running.extent import Extent, extent_of
from ..running.keeping import check_none_is_stranded
from ..running.rebuilding import check_lookups, check_rebuildable
from .landings import Landing, base_of, landed_since_parting


def common_base(mine: BranchView, theirs: BranchView) -> Definitions:
    mine, theirs = mine.as_stored, theirs.as_stored
    return base_of(mine, theirs, partial(analyser, mine))


def merge_of(
    mine: BranchView, theirs: BranchView, *, trying: Resolution | None = None, for_mine: bool = False
) -> Merge:
    """`trying` is a resolution that is not stored yet. If its text is not valid, it is refused.

    It is for the target to take, unless it is `for_mine`, as in an update.
    """
    mine, theirs = mine.as_stored, theirs.as_stored
    resolutions = requests.resolutions_of(mine.tx, mine.branch) | ({trying.basis: trying} if trying else {})
    agreed, sides = in_one_naming(
        common_base(mine, theirs), mine.definitions, theirs.definitions, resolutions
    )
    merged = merge(*sides, analyser(mine, *sides[1:]), resolutions, trying.basis if trying else None)
    definitions = rebuilds.with_merged_lines(merged.definitions, *sides)
    if for_mine:
        definitions = rebuilds.with_own_lines(definitions, *sides[1:])
    return Merge(definitions, (*agreed.conflicts, *merged.conflicts), agreed.clashing)


def analyser(view: BranchView, mine: Definitions, theirs: Definitions) -> Analyse:
    """Reads a text that may use the datasets of either side."""

    def resolve(name: str) -> str:
        local = is_local(name) and (spelled(name, theirs.datasets) or spelled(name, mine.datasets))
        return local or view.named_as(mine).resolve_input(name)

    def analyse(definition: Coded) -> Coded:
        sides = (side.by_key.get((definition.kind, definition.name)) for side in (mine, theirs))
        earlier, other = (None if isinstance(each, Dataset) else each for each in sides)
        analysed = authoring.with_past_of(authoring.analysed(definition, resolve, earlier), other)
        if analysed.kind == "transformation":
            authoring.check_purity(analysed)
        return analysed

    return analyse


@dataclass(frozen=True)
class Proposal:
    request: Request
    stored_source: BranchView
    stored_target: BranchView

    @classmethod
    def of(cls, tx: Tx, request: Request) -> "Proposal":
        return cls(request, view_of(tx, request.source_id), view_of(tx, request.target_id))

    @cached_property
    def merge(self) -> Merge:
        return merge_of(self.stored_source, self.stored_target)

    @cached_property
    def source(self) -> BranchView:
        """Both branches are seen with the names that their datasets have after the merge."""
        return self._as_merged(self.stored_source)

    @cached_property
    def target(self) -> BranchView:
        return self._as_merged(self.stored_target)

    def _as_merged(self, view: BranchView) -> BranchView:
        renames = self.stored_source.definitions.any_renamed or self.stored_target.definitions.any_renamed
        return view.named_as(self.merge.definitions) if renames else view

    @cached_property
    def definitions(self) -> Definitions:
        merged = self.merge.definitions
        return rules.with_orphans(merged, self.target.definitions) if self.target.branch.is_main else merged

    @cached_property
    def changes(self) -> dict[Key, Definition | None]:
        return self.target.definitions.changes_to(self.definitions)

    @cached_property
    def rebuilds(self) -> dict[str, Line]:
        return rebuilds.brought_by(self.target.definitions, self.definitions)

    @cached_property
    def extent(self) -> Extent | None:
        """How far it erases, if it does."""
        return extent_of(self.target, self.definitions, self.rebuilds)

    @property
    def _rebuilds_production(self) -> bool:
        loses = self.rebuilds.keys() & self.target.definitions.datasets.keys() or erasing(self.rebuilds)
        return self.target.branch.is_main and bool(loses)

    @cached_property
    def _approvers(self) -> Approvers | None:
        return approvers_into(self.stored_target)

    @cached_property
    def _reserved(self) -> str | None:
        if self._rebuilds_production:
            return "rebuilds a dataset"
        if (
            self._approvers
            and named_owners(self.definitions).items() - named_owners(self.target.definitions).items()
        ):
            return "names an owner of confidential or restricted rows"
        return None

    @property
    def approver(self) -> str:
        """A request whose approver has lost the right waits for the owner."""
        owner, named = self.target.dataflow.owner, self.request.approver
        if self._reserved:
            return owner
        return (self._approvers.addressed_as(named) or owner) if self._approvers else named

    @cached_property
    def _asked(self) -> rules.Promoted:
        held = branches.variables_of(self.source.tx, self.source.branch).locals
        return rules.promoted(held, self.request.promote, self.request.unset)

    @cached_property
    def promoted(self) -> rules.Promoted:
        return promotions.settled(self._asked, self.variable_conflicts)

    @cached_property
    def _landed(self) -> list[Landing]:
        return landed_since_parting(self.source, self.target)

    @cached_property
    def variable_conflicts(self) -> tuple[VariableConflict, ...]:
        if not self._asked:
            return ()
        tx, held = self.source.tx, self.target.state.variables
        if self.request.reverts:
            # A revert keeps all later work, and so also a value that the target's owner has set.
            changed = self._asked.keys() - self._values_left_by(requests.get(tx, self.request.reverts))
        else:
            own = {
                each.request.id for each in self._landed if each.request.source_id == self.source.branch.id
            }
            history = [
                Promotion(each.merged.replaced, bool(own & {each.request.id, each.request.reverts}))
                for each in self._landed
            ]
            changed = promotions.changed_by_others(history, held)
        return promotions.conflicts(
            self._asked, held, changed, requests.resolutions_of(tx, self.source.branch)
        )

    def _values_left_by(self, request: Request) -> set[str]:
        """The variables that the target still has as an approved request set them."""
        held = {name: str(value) for name, value in self.target.state.variables.items()}
        then = decode(Proposed, request.record or "").promoted
        return {each.field for each in then if held.get(each.field) == each.after}

    @property
    def in_conflict(self) -> list[str]:
        """The names of the definitions and variables that are not resolved."""
        variables = (each.name for each in self.variable_conflicts if each.resolution is None)
        return [*(each.name for each in self.merge.unresolved), *variables]

    @property
    def is_empty(self) -> bool:
        return not (self.merge.conflicts or self.target.renames) and rules.is_empty(
            self.changes, self.promoted, self.target.state
        )

    @cached_property
    def undone(self) -> list[tuple[Request, tuple[str, ...]]]:
        """Other branches' requests, merged since this one began, with the names in which their work would be lost."""
        tx, now, found = self.source.tx, self.target.definitions.by_key, []
        undecided, held = set(self.in_conflict), self.target.state.variables
        overwritten = {name for name, value in self.promoted.items() if held.get(name) != value}
        for landing in self._landed:
            if landing.request.source_id == self.source.branch.id:
                continue
            before, after = (
                definitions_renamed(each, naming.names_as_in(self.definitions, each))
                for each in (landing.before(tx), landing.after(tx))
            )
            names = {
                key[1]
                for key, new in self.changes.items()
                if before.by_key.get(key) != after.by_key.get(key)
                and undoes(before.by_key.get(key), after.by_key.get(key), now.get(key), new)
            }
            if overwritten & landing.merged.replaced.keys():
                names |= overwritten & self._values_left_by(landing.request)
            if names - undecided:
                found.append((landing.request, tuple(sorted(names - undecided))))
        return found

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
    def content(self) -> str:
        """Stands for what the merge applies."""
        content = rules.identity(self.changes, self.promoted, self.arriving, self.referenced)
        return digest(content, self.target.renames) if self.target.renames else content

    @cached_property
    def identity(self) -> str:
        """What an approval is given to: that, what it takes the place of, and the merged work that it undoes."""
        replaced = rules.replaced(self.changes, self.promoted, self.target.state)
        return digest(self.content, replaced, [(request.id, names) for request, names in self.undone])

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
            self.content,
            self.target.branch.version_id,
            held,
            [each and each.identity for each in outside],
            values,
        )

    @property
    def status(self) -> RequestStatus:
        return RequestStatus.CONFLICT if self.in_conflict else RequestStatus.OPEN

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
        wanted = rules.wanted(before, after, self.changes, self.promoted, self.arriving)
        return plan(
            readings, replace(wanted, fresh=wanted.fresh | self.extent.here) if self.extent else wanted
        )

    def forecast(self, planned: Plan) -> Forecast:
        source, target = self.source, self.target
        mine, theirs = (clusters.of_branch(view.tx, view.branch).settings for view in (source, target))
        return forecast(
            self.readings(), planned, self.arriving, source.state, target.state, same_cluster=mine == theirs
        )

    def rights(self, user: str) -> RequestRights:
        request = self.request
        return RequestRights(
            request.id,
            request.author,
            self.approver,
            self.source.standing(user),
            self.target.standing(user),
            self._reserved,
            self._approvers,
        )

    def check_approvable(self, readings: Readings) -> None:
        """Refuse a merge, free of conflicts, that would leave the target unable to run."""
        naming.check_no_clash(self.merge.clashing)
        merged = validated(self.target, self.changes, Act.MERGE)
        validity.check_nothing_lost(merged, self.source.definitions, self.target.definitions)
        if self.target.branch.is_main:
            validity.check_branch_inputs(merged)
        target = self.target
        validity.check_no_address_dangles(merged, target.dataflow.name, target.branch.name, target.renames)
        check_none_is_stranded(self.target, merged, self.arriving)
        rules.check_promotions(self.request.promote, self._asked, self.request.source)
        rules.check_sources_arrive(self._new_sources, self.source.state, self.target.definitions, readings)
        for name in self.rebuilds:
            check_rebuildable(self.target, readings, name)
            check_lookups(self.target.tx, readings, name)
        if self.extent:
            self.extent.check()
        changed = macros.with_callers(self.changes, target.definitions, merged)
        for new in merged if self.request.unset else changed.values():
            rules.check_variables(new, readings)


def approver_of(tx: Tx, request: Request) -> str:
    if not request.status.pending:
        return request.approver
    may_differ = settings.get(tx, "team") or view_of(tx, request.source_id).definitions.rebuilt
    return Proposal.of(tx, request).approver if may_differ else request.approver


def pending(tx: Tx, request: Request) -> Proposal:
    """The proposal of a request, unless it has ended."""
    check_pending(request.id, request.status)
    return Proposal.of(tx, request)
