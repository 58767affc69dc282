"""Granting and revoking the right to read, and saying who has it."""

from dataclasses import dataclass
from functools import cached_property

from ...api import access as api
from ...model import graph
from ...model.access import Grant, Place, Source, joined, own_level
from ...model.errors import NotFound, Refused, listed
from ...model.names import is_among, is_local
from ...model.parties import Party, either
from ...state import events, rights, trails
from ..core.branch_views import BranchView, locate, view_of
from ..core.dispatch import handles
from ..core.parties import parties_named
from ..core.project import Call
from ..core.provenance import as_they_are, provenance


@dataclass(frozen=True)
class _Subject:
    """A dataset, on the branch that has its grants: main, unless only another has it."""

    view: BranchView
    name: str

    @classmethod
    def of(cls, asked: BranchView, address: str) -> "_Subject":
        view, name = asked.home_of(address)
        return cls(view.main if name in view.main.definitions.datasets else view, name)

    @cached_property
    def place(self) -> Place:
        stored = self.view.stored([self.name]).get(self.name)
        return stored.id if stored else 0, self.view.branch.id

    @cached_property
    def sources(self) -> dict[Place, Source]:
        """Those of its rows, and those that its code reads."""
        tx, ahead, seen = self.view.tx, [(self.view, self.name)], set[tuple[int, str]]()
        found = dict[Place, Source]()
        while ahead:
            view, last = ahead.pop()
            names = graph.in_order([last], lambda name: _inputs(view, name))  # noqa: B023
            held = (view.readings[name].result for name in names)
            found |= {
                s.place: s for s in provenance(tx, joined(*(r.trail for r in held if r))).sources.values()
            }
            found |= {each.place: each for each in _declared(view, list(filter(is_local, names)))}
            for address in (name for name in names if not is_local(name) and view.readings[name].dataset):
                home, name = view.home_of(address)
                ahead += [(home, name)] * ((home.branch.id, name) not in seen)
                seen.add((home.branch.id, name))
        return found

    def sources_of(self, user: str) -> list[Place]:
        return [place for place, source in self.sources.items() if is_among(user, *source.owners)]

    def record(self, user: str, action: str, party: Party) -> None:
        view = self.view
        branch = None if view.branch.is_main else view.branch.name
        events.record(view.tx, user, action, view.dataflow.name, branch, f"{self.name} {party}")


def _inputs(view: BranchView, name: str) -> tuple[str, ...]:
    step = view.definitions.transformations.get(name)
    return step.inputs if step else ()


def _declared(view: BranchView, names: list[str]) -> list[Source]:
    """Those of `names` where confidential or restricted rows enter, even if none have yet."""
    levels = {name: level for name in names if not (level := own_level(view.definitions, name)).storable}
    stored = []
    for name, dataset in view.stored(levels).items():
        home = (view.main if name in view.main.definitions.datasets else view).branch
        stored.append(
            trails.StoredSource(name, dataset.id, home.id, levels[name], home.owner, view.dataflow.name, name)
        )
    return list(as_they_are(view.tx, stored).values())


def _describe(call: Call, subject: _Subject) -> api.AccessInfo:
    tx, held = subject.view.tx, subject.view.readings[subject.name].result
    passed = {stop.place for stop in trails.behind(tx, held.trail if held else ()).values()}
    grants = rights.grants_from(tx, {dataset for dataset, _ in subject.sources})
    described = {}
    for place, source in sorted(subject.sources.items(), key=lambda each: each[1].address):
        whole = place[0], source.main
        grantees = (
            api.Grantee(
                str(each.to), _name_at(subject, each.on), each.on == subject.place, bool(each.to.kind)
            )
            for each in grants
            if each.on == each.source == whole
            or (each.source == place and each.on in {subject.place, place, *passed})
        )
        described[source.address] = api.SourceAccess(
            source.address, source.level, source.owners, tuple(grantees)
        )
    may_grant = bool(subject.sources_of(call.user))
    return api.AccessInfo(subject.name, tuple(described.values()), may_grant, call.project.is_a_teams)


def _name_at(subject: _Subject, place: Place) -> str:
    view = view_of(subject.view.tx, place[1])
    dataset = trails.homes(view.tx, [place[0]])[place[0]][1]
    name = next((name for name, each in view.definitions.datasets.items() if each.id == dataset), dataset)
    return name if view.dataflow == subject.view.dataflow else f"{view.dataflow.name}.{name}"


def _not_theirs(subject: _Subject, user: str, verb: str) -> Refused:
    if not subject.sources:
        return Refused(
            f"Everyone may read {subject.name!r}: no confidential or restricted source leads to it.",
            "A source's sensitivity is what closes it.",
        )
    owners = dict.fromkeys(owner for source in subject.sources.values() for owner in source.owners)
    sources = sorted({source.address for source in subject.sources.values()})
    return Refused(
        f"Only {either(owners)} can {verb} {subject.name!r}, as an owner of {listed(sources)}. You are {user}.",
        "Ask them to.",
    )


@handles
def get_access(call: Call, op: api.GetAccess) -> api.AccessInfo:
    with call.project.db.read() as tx:
        return _describe(call, _Subject.of(locate(tx, op.on), op.name))


@handles
def grant(call: Call, op: api.GrantAccess) -> api.AccessInfo:
    with call.project.db.write() as tx:
        subject = _Subject.of(locate(tx, op.on), op.name)
        view = subject.view
        view.ensure_stored(graph.upstream(view.definitions, [subject.name]))
        if not (own := subject.sources_of(call.user)):
            raise _not_theirs(subject, call.user, "grant")
        for party in parties_named(tx, op.to):
            given = {
                each.source for each in rights.grants_on(tx, subject.place).values() if each.to.may_be(party)
            }
            for source in (new := [each for each in own if each not in given]):
                rights.add(tx, Grant(subject.place, source, party))
            if new:
                subject.record(call.user, "dataset.grant", party)
        return _describe(call, subject)


@handles
def revoke(call: Call, op: api.RevokeAccess) -> api.AccessInfo:
    """The owner of a dataflow can take back any grant on its datasets, and others those for their own sources."""
    with call.project.db.write() as tx:
        subject = _Subject.of(locate(tx, op.on), op.name)
        held, own = rights.grants_on(tx, subject.place), subject.sources_of(call.user)
        if not is_among(call.user, subject.view.dataflow.owner):
            if not own:
                raise _not_theirs(subject, call.user, "revoke")
            held = {number: each for number, each in held.items() if each.source in own}
        for party in map(Party.parse, op.to):
            if not (doomed := {number: each.to for number, each in held.items() if each.to.may_be(party)}):
                raise NotFound(
                    f"{party} has no grant on {subject.name!r} that you can revoke. Nothing was changed.",
                    f"See who has. In a cell: `%dataset access {subject.name}`.",
                )
            rights.remove(tx, doomed)
            for each in dict.fromkeys(doomed.values()):
                subject.record(call.user, "dataset.revoke", each)
        return _describe(call, subject)
