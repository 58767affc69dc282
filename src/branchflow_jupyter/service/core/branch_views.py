"""Finds the branch that an operation is about, and loads what it reads."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from ...api import BranchRef
from ...api.rows import Origin
from ...model import naming, renaming
from ...model.codec import digest
from ...model.definitions import Dataset, Definitions, Sensitivity
from ...model.errors import NotFound, Refused
from ...model.feed_rules import keyed_feeds
from ...model.feeds import comes_by_a_cursor
from ...model.names import MAIN, Address, find
from ...model.naming import Names
from ...model.permissions import Role, Standing
from ...model.plan import has_impure_checks
from ...model.reading import BranchState, Reading, Readings
from ...model.results import Result
from ...model.status import RequestStatus, RunKind
from ...state import branches, dataflows, datasets, labels, ledgers, pointers, requests, takers, versions
from ...state.branches import Branch
from ...state.database import Tx
from ...state.dataflows import Dataflow
from ...state.datasets import StoredDataset
from ...state.pointers import HistoryEntry
from .comparing import may_compare


@dataclass(frozen=True)
class BranchView:
    """A branch of a dataflow, as one transaction sees it."""

    tx: Tx
    dataflow: Dataflow
    branch: Branch
    renames: Names = field(default_factory=dict)
    """With any, it shows the branch as if these datasets had been renamed, to be compared with another."""

    @property
    def ref(self) -> BranchRef:
        return BranchRef(self.dataflow.name, self.branch.name)

    @property
    def role(self) -> Role:
        return "branch" if not self.branch.is_main else "production" if self.dataflow.deployed else "draft"

    def standing(self, user: str) -> Standing:
        return Standing(
            user, self.dataflow.name, self.dataflow.owner, self.branch.name, self.branch.owner, self.role
        )

    @cached_property
    def main(self) -> "BranchView":
        """Its datasets go by the names that they have here."""
        return (
            self
            if self.branch.is_main
            else self._on(branches.main(self.tx, self.dataflow.id)).named_as(self.definitions)
        )

    def _on(self, branch: Branch) -> "BranchView":
        return BranchView(self.tx, self.dataflow, branch)

    @cached_property
    def as_stored(self) -> "BranchView":
        return self._on(self.branch) if self.renames else self

    def named_as(self, other: Definitions) -> "BranchView":
        names = naming.names_as_in(other, self.as_stored.definitions)
        return replace(self, renames=names) if names else self.as_stored

    @cached_property
    def definitions(self) -> Definitions:
        if not self.renames:
            return versions.definitions_of(self.tx, self.branch.version_id)
        key, cache = (
            digest(self.branch.version_id, labels.epoch(self.tx), self.renames),
            self.tx.caches.versions,
        )
        return cache.get(key) or cache.put(
            key, renaming.definitions_renamed(self.as_stored.definitions, self.renames)
        )

    @cached_property
    def state(self) -> BranchState:
        if self.renames:
            return renaming.state_renamed(self.as_stored.state, self.definitions, self.renames)
        tx, branch = self.tx, self.branch
        marks = {} if branch.is_main else branches.safe_marks_of(tx, branch)
        variables = branches.variables_of(tx, branch).effective
        return BranchState(
            branch.name,
            self.definitions,
            variables,
            *pointers.of_branch(tx, branch),
            marks,
            takers.kept_on(tx, branch),
            self.dataflow.name,
        )

    @cached_property
    def readings(self) -> Readings:
        """Other branches and the library are read on demand, so only while the transaction is open."""
        return self.readings_of(self.state)

    def readings_of(
        self, state: BranchState, *, rehearsal: bool = False, outside: "_Outside | None" = None
    ) -> Readings:
        """How the branch would read if it had `holdings`."""
        production = None if self.branch.is_main else self.main.state
        others = outside or _Outside()
        return Readings(
            state,
            production,
            lambda address: others.read(self, address),
            ledgers.loader(self.tx),
            rehearsal=rehearsal,
            may_compare=partial(may_compare, self.tx, self.branch),
        )

    def sibling(self, name: str) -> "BranchView":
        if (branch := branches.find(self.tx, self.dataflow.id, name)) is None:
            raise _no_branch(self.tx, self.dataflow, name)
        return self._on(branch)

    def in_production(self, name: str) -> bool:
        return self.dataflow.deployed and name in self.main.definitions.datasets

    def home_of(self, text: str) -> "tuple[BranchView, str]":
        """The branch that an address points into, and the dataset's name there."""
        address = Address.parse(text)
        if address.dataflow is None:
            view = self if address.branch is None else self.sibling(address.branch)
            return view, _dataset_name(view.definitions, address.dataset)
        library = main_of(self.tx, address.dataflow)
        listed = library.listed()
        if (name := address.dataset.lower()) in map(str.lower, library.definitions.datasets.keys() - listed):
            raise Refused(
                f"{text!r} is not in the library, so other dataflows cannot read it.",
                f"Its owner lists it with `%dataset reference {name}`, and deploys it.",
            )
        return library, find("library dataset", address.dataset, listed, otherwise="`%library` lists them.")

    def listed(self) -> set[str]:
        """The datasets of this dataflow that the library lists."""
        return {name for name in self.referenced() if self.in_production(name)}

    def resolve(self, text: str) -> str:
        """The proper spelling of an address."""
        (view, name), address = self.home_of(text), Address.parse(text)
        return str(
            Address(name, address.branch and view.branch.name, address.dataflow and view.dataflow.name)
        )

    def resolve_input(self, text: str) -> str:
        other = self.home_of(text)[0].dataflow
        if other.sandbox and not self.dataflow.sandbox:
            raise Refused(
                f"{other.name!r} is a sandbox, which can be wiped at any time. Only a sandbox can build on it.",
                "Import the rows, or read them from a dataflow that is not a sandbox.",
            )
        return self.resolve(text)

    def result_for(self, name: str) -> Result | None:
        """One of its own results, without loading them all."""
        return (
            self.state.results.get(name) if self.renames else pointers.result_for(self.tx, self.branch, name)
        )

    def history(self, name: str, *, number: int | None = None, limit: int = 2**31) -> list[HistoryEntry]:
        """A dataset's versions on this branch, newest first."""
        name = next((old for old, new in self.renames.items() if new == name), name)
        return pointers.history_of(self.tx, self.branch, name, number=number, limit=limit)

    def versions_of(self, name: str) -> list[Result]:
        """The branch's own and then production's, each newest first."""
        homes = [self] if self.branch.is_main else [self, self.main]
        return [each.result for home in homes for each in home.history(name)]

    def forebears_of(self, name: str) -> list[Result]:
        """Like `versions_of`, but without the copy that a clone has replaced, since its rows are no part of these."""
        if self.branch.is_main:
            return self.versions_of(name)
        own = self.history(name)
        clone = next((place for place, each in enumerate(own) if each.kind == RunKind.CLONE), len(own))
        theirs, now = self.main.versions_of(name), self.main.state.results.get(name)
        # A batch that leaves only marks makes no version.
        later = [now] if now and theirs and now.marks != theirs[0].marks else []
        return [each.result for each in own[: clone + 1]] + later + theirs

    def stored(self, names: Collection[str]) -> dict[str, StoredDataset]:
        return datasets.find(self.tx, self.dataflow, self.definitions, names)

    def ensure_stored(self, names: Collection[str]) -> dict[str, StoredDataset]:
        return datasets.ensure(self.tx, self.dataflow, self.definitions, names)

    def new_dataset(self, name: str, *, source: bool) -> Dataset:
        """It is production's of that name, if there is one, and never one that used to have the name."""
        theirs = self.main.definitions.datasets.get(name)
        dataset_id = theirs.id if theirs else datasets.unclaimed_id(self.tx, self.dataflow, name)
        return Dataset(name, source, stored_as=dataset_id * (dataset_id != name))

    def referenced(self) -> set[str]:
        return datasets.referenced(self.tx, self.dataflow, self.definitions)

    def outside(self, address: str) -> Reading:
        return self.readings.external(address)


def locate(tx: Tx, ref: BranchRef) -> BranchView:
    dataflow = dataflows.get(tx, ref.dataflow)
    if (branch := branches.find(tx, dataflow.id, ref.branch)) is None:
        raise _no_branch(tx, dataflow, ref.branch)
    return BranchView(tx, dataflow, branch)


def main_of(tx: Tx, dataflow: str) -> BranchView:
    return locate(tx, BranchRef(dataflow, MAIN))


def view_of(tx: Tx, branch_id: int) -> BranchView:
    if (branch := branches.by_id(tx, branch_id)) is None:
        raise Refused("The branch was deleted.", "`%branch list` shows those that are left.")
    return BranchView(tx, dataflows.by_id(tx, branch.dataflow_id), branch)


def every_view(tx: Tx) -> list[BranchView]:
    return [
        BranchView(tx, flow, branch)
        for flow in dataflows.every(tx)
        for branch in branches.of_dataflow(tx, flow.id)
    ]


def was_merged(tx: Tx, dataflow: Dataflow, name: str) -> bool:
    return any(
        request.status is RequestStatus.APPROVED for request in requests.from_name(tx, dataflow.id, name)
    )


def _no_branch(tx: Tx, dataflow: Dataflow, name: str) -> NotFound:
    if was_merged(tx, dataflow, name):
        return NotFound(
            f"The branch {name!r} was merged and deleted.",
            "Go to production with `%branch switch main`, or start another with `%branch create NAME`.",
        )
    return NotFound.among("branch", name, (branch.name for branch in branches.of_dataflow(tx, dataflow.id)))


def _dataset_name(definitions: Definitions, name: str) -> str:
    if name in definitions.transformations and name not in definitions.datasets:
        raise NotFound(f"{name!r} is a writer, so it has no dataset.", "Read one of its inputs.")
    return definitions.dataset(name).name


def origin_of(address: str, reading: Reading) -> Origin:
    return Origin(address, reading.branch, reading.inherited, reading.stale)


def seen_from_outside(readings: Readings, name: str) -> Reading:
    return replace(
        readings[name],
        carried=readings.batches.carried(name),
        main_origin=partial(readings.batches.main_origin, name),
        keyed_feeds=keyed_feeds(readings.definitions, name, readings.external),
        by_a_cursor=comes_by_a_cursor(readings, name),
        impure_checks=has_impure_checks(readings.definitions, name),
    )


class _Outside:
    """Reads datasets of other branches and of the library, which may in turn read each other."""

    def __init__(self) -> None:
        self._readings: dict[int, Readings] = {}
        self._underway: set[tuple[int, str]] = set()

    def read(self, reader: BranchView, address: str) -> Reading:
        try:
            view, name = reader.home_of(address)
        except (NotFound, Refused) as error:
            where = Address.parse(address).branch or MAIN
            return Reading(
                address, where, None, (), Sensitivity.INTERNAL, stale=error.message.removesuffix(".")
            )
        if (key := (view.branch.id, name)) in self._underway:
            held = view.state.results.get(name) or view.main.state.results.get(name)
            level = held.sensitivity if held else Sensitivity.PUBLIC
            return Reading(name, view.branch.name, held, held.schema if held else (), level)
        if view.branch.id not in self._readings:
            self._readings[view.branch.id] = view.readings_of(view.state, outside=self)
        self._underway.add(key)
        try:
            return seen_from_outside(self._readings[view.branch.id], name)
        finally:
            self._underway.remove(key)
