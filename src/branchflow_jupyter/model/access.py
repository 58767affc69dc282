"""Who may read rows, in a team. The right follows the rows' trail, whatever has become of the code that made them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from .definitions import Definitions, Sensitivity
from .errors import Refused
from .names import is_among
from .parties import Party, Person, either
from .results import Trail

Place = tuple[int, int]
"""The ids of a stored dataset and of a branch."""
NO_BRANCH = 0
"""That of a rehearsal's rows. Nobody has approved their code, so the target's grants are not for them."""
OLD_LOGS = -1
"""In place of a dataset, for what a dataflow's runs withheld before there was a team. Nobody can grant it."""
THESE_ROWS = "These rows come from"


@dataclass(frozen=True)
class Stop:
    """A place where rows were written. With nothing `before` it, they entered the project there."""

    place: Place
    before: Trail = ()


@dataclass(frozen=True)
class Source:
    """A place where confidential or restricted rows entered."""

    place: Place
    dataflow: str
    name: str
    level: Sensitivity
    owners: tuple[str, ...]
    main: int = 0
    """The id of its dataflow's main, whose grants on it hold for every branch's rows."""
    deleted: bool = False

    @property
    def address(self) -> str:
        return f"{self.dataflow}.{self.name}"


@dataclass(frozen=True)
class Grant:
    """The right to the rows at one place, as far as they come from one source. An owner of that gave it."""

    on: Place
    source: Place
    to: Party


@dataclass(frozen=True)
class Reader:
    """Whose right a call or a run has."""

    user: str
    main: int | None = None
    """The id of the main branch whose run it is."""
    in_production: bool = False
    givers: tuple[str, ...] = ()
    """Who has handed that dataflow over since an owner last ran it. Its code is theirs until then."""

    def is_at_home_with(self, source: Source) -> bool:
        return source.main == self.main

    def is_audited_for(self, source: Source) -> bool:
        """Production's use of its own sources is no read by a person."""
        return source.level is Sensitivity.RESTRICTED and not (
            self.in_production and self.is_at_home_with(source)
        )


@dataclass(frozen=True)
class Provenance:
    """All that decides who may read some rows."""

    trail: Trail
    stops: Mapping[str, Stop]
    sources: Mapping[str, Source]
    """By the ids of their stops."""
    grants: Collection[Grant] = ()

    @property
    def level(self) -> Sensitivity:
        return Sensitivity.highest([Sensitivity.PUBLIC, *(each.level for each in self.sources.values())])

    def closed_to(self, person: Person) -> list[Source]:
        """The sources from which rows have come by a way that passes nothing which `person` owns or was granted."""
        theirs = [each for each in self.grants if each.to.includes(person)]
        return [
            source
            for stop, source in self.sources.items()
            if not is_among(person.name, *source.owners) and self._reaches(stop, _granted(source, theirs))
        ]

    def refusal_of(
        self, reader: Reader, person: Callable[[str], Person], lead: str = THESE_ROWS
    ) -> Refused | None:
        """`lead` is what it says before the source's name."""
        if not self.sources:
            return None
        if closed := self.closed_to(person(reader.user)):
            return _not_granted(reader.user, closed, lead)
        for giver in reader.givers:
            for source in self.closed_to(person(giver)):
                if not reader.is_at_home_with(source):
                    return Refused(
                        f"{lead} {source.address!r}, which is {source.level} and not granted to "
                        f"{giver}, who owned this dataflow before.",
                        f"It has the right of {reader.user} once they have run it themselves, so they should read "
                        "its code first. In a cell: `%run_transform`.",
                    )
        return None

    def gates_for(self, person: Person) -> set[Place]:
        """The datasets on which `person` was granted every source that is closed to them here."""
        theirs = [each for each in self.grants if each.to.includes(person)]
        granted = [_granted(source, theirs) for source in self.closed_to(person)]
        return set.intersection(*granted) if granted else set()

    def _reaches(self, wanted: str, granted: Collection[Place]) -> bool:
        ahead, seen = list(self.trail), set(self.trail)
        while ahead:
            if (stop := self.stops[each := ahead.pop()]).place in granted:
                continue
            if each == wanted:
                return True
            ahead += set(stop.before) - seen
            seen.update(stop.before)
        return False


def _granted(source: Source, grants: Collection[Grant]) -> set[Place]:
    on_main = source.place[0], source.main
    whole = any(each.on == each.source == on_main for each in grants)
    return {source.place} if whole else {each.on for each in grants if each.source == source.place}


def joined(*trails: Iterable[str]) -> Trail:
    return tuple(sorted({stop for trail in trails for stop in trail}))


def _not_granted(user: str, closed: Collection[Source], lead: str) -> Refused:
    for source in (each for each in closed if each.place[0] == OLD_LOGS):
        return Refused(
            "This could quote confidential rows, and is from before the project was a team's. "
            f"So it is only for {either(source.owners)}, who owns the dataflow.",
            "Run the step again, and read its new log.",
        )
    first, *others = sorted({each.address: each for each in closed}.values(), key=lambda each: each.address)
    more = f" The same goes for {', '.join(repr(each.address) for each in others)}." * bool(others)
    what, name = (
        ("the dataset that you read, since that source has been deleted", "NAME")
        if first.deleted
        else ("it", first.name)
    )
    return Refused(
        f"{lead} {first.address!r}, which is {first.level} and not granted to {user}.{more}",
        f"Ask {either(first.owners)} to grant {what}. In a cell: `%dataset grant {name} {user}`.",
    )


def named_owners(definitions: Definitions) -> dict[str, str]:
    """By dataset id, whom main's metadata makes an owner of confidential or restricted rows."""
    return {
        dataset.id: dataset.owner
        for name, dataset in definitions.datasets.items()
        if dataset.owner and not own_level(definitions, name).storable
    }


def own_level(definitions: Definitions, name: str) -> Sensitivity:
    """The level at which rows enter a dataset. None enter one that has inputs."""
    step = definitions.transformations.get(name)
    chosen = definitions.datasets[name].sensitivity or Sensitivity.INTERNAL
    return Sensitivity.PUBLIC if step and step.inputs else chosen
