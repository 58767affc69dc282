"""Code, what it computes, and the three-way merge of definitions."""

from dataclasses import dataclass, fields, replace

from .keyed import Keyed
from .lines import joined
from .outcomes import Failure, refuse_if
from .tables import Row, Value

FETCHED = 1000
"""An extractor's keys start here, above those of any numbered file."""
CARRIED = ("t", "gone")


@dataclass(frozen=True)
class Code(Value):
    """`select k, {reads} + {add} as {writes} from {input}`. With no input, it fetches the rows of `$day`."""

    input: str | None = None
    add: int | str = 0
    """A number, or the name of a variable."""
    reads: str = "v"
    writes: str = "v"
    note: bool = False
    odd_only: bool = False
    picky: bool = False
    """Whether it fails on a key that 5 divides."""
    python: bool = False
    carries: bool = False
    """Whether it passes on the columns that a keyed dataset goes by."""

    @property
    def columns(self):
        return frozenset(["k", self.writes, *["note"] * self.note, *CARRIED * self.carries])

    def values(self, variables):
        return variables.get(self.add, self.add), None if self.input else variables["day"]

    def apply(self, rows, columns, variables):
        add, day = self.values(variables)
        if day is not None:
            rows, columns = [Row(FETCHED + day, v=day)] * bool(day), {"k", "v"}
        rows = [row for row in rows if row.k % 2 or not self.odd_only]
        if self.reads not in columns or (self.picky and any(row.k % 5 == 0 for row in rows)):
            raise Failure
        return tuple(self._made_of(row, add) for row in rows)

    def _made_of(self, row, add):
        v, carried = getattr(row, self.reads), {each: getattr(row, each) for each in CARRIED * self.carries}
        return Row(
            row.k, note=1 if self.note else None, **{self.writes: v if v is None else v + add}, **carried
        )


@dataclass(frozen=True)
class Definition(Value):
    """A source, an output with its code, or with neither an orphan."""

    mode: bool | Keyed
    """False to replace, and True to append."""
    code: Code | None = None
    source: bool = False
    first_file: int | tuple | None = None
    """Tells apart two sources of one name."""
    partition_by: str | None = None
    rebuilds: tuple = ()
    called: str | None = None
    """Its name, once it is renamed. The model goes on knowing it by its first."""

    @property
    def bare(self):
        """Without what is merged apart from the rest."""
        return replace(self, rebuilds=(), called=None)

    @property
    def kind(self):
        return self.source, self.first_file, bool(self.code)

    @property
    def follows(self):
        """Whether its rows follow from its inputs."""
        return bool(self.code and self.code.input and not self.mode)

    @property
    def append(self):
        """Whether it takes batches, as the keyed modes do too."""
        return bool(self.mode)

    @property
    def keyed(self):
        return isinstance(self.mode, Keyed)

    @property
    def orphan(self):
        return not (self.code or self.source)

    def can_have(self, table):
        """A source never shows a step's rows, nor a step a source's."""
        return self.orphan or (table.recipe is None if self.source else not table.imported)


def input_of(definitions, name):
    return definitions[name].code.input if name in definitions and definitions[name].code else None


def upstream(definitions, name):
    """`name` and all that it reads, nearest first. A dataset of the library ends the list."""
    return [name, *upstream(definitions, input_of(definitions, name))] if name else []


def downstream(definitions, names):
    return {name for name in definitions if not set(names).isdisjoint(upstream(definitions, name))}


def way_to(definitions, name):
    """The feed of a step, then the replace steps that lie between."""
    way = [input_of(definitions, name)]
    while input_of(definitions, way[0]) and not definitions[way[0]].append:
        way.insert(0, input_of(definitions, way[0]))
    return way


def feeds(definitions):
    appending = (name for name, each in definitions.items() if each.append and input_of(definitions, name))
    return {name: way_to(definitions, name)[0] for name in appending}


def check_inputs(definitions, library):
    for name in definitions:
        read = input_of(definitions, name)
        refuse_if(read and read not in definitions and read not in library, "an input is missing")


CLASH = object()


def three_way(base, mine, theirs):
    return mine if theirs in (base, mine) else theirs if mine == base else CLASH


def merge_one(base, mine, theirs, chosen=None):
    """Settings that clash, and two edits of the code, go as on the side `chosen`."""
    if (whole := three_way(base, mine, theirs)) is not CLASH:
        return whole
    if base is None:
        # A step takes over the orphan of its name.
        takes_over = replace(mine, code=None) == theirs or replace(theirs, code=None) == mine
        return (mine if mine.code else theirs) if takes_over else CLASH
    if mine is None or theirs is None:
        both_deleted_the_code = base.code and (mine or theirs) == replace(base, code=None)
        return None if both_deleted_the_code else CLASH
    values = [three_way(*(getattr(side, f.name) for side in (base, mine, theirs))) for f in fields(base)]
    step_against_source = (mine.code or theirs.code) not in (None, base.code) and (
        mine.source or theirs.source
    )
    if step_against_source or (values[1] is CLASH and not (base.code and mine.code and theirs.code)):
        return CLASH
    if chosen:
        if three_way(base.first_file, mine.first_file, theirs.first_file) is CLASH:
            # Where each side has rows of its own, the chosen one also says whether they are still a source.
            values[[f.name for f in fields(base)].index("source")] = chosen.source
        values = [
            getattr(chosen, f.name) if v is CLASH else v for f, v in zip(fields(base), values, strict=True)
        ]
    return CLASH if CLASH in values else Definition(*values)


def merge(base, mine, theirs, choice):
    """The merged definitions with every conflict resolved as `choice`, and the names in conflict."""
    sides = base, mine, theirs
    merged, conflicts = _merge_bare(*({n: each.bare for n, each in side.items()} for side in sides), choice)
    for name in set(merged).intersection(*sides):
        names = [side[name].called for side in sides]
        if (called := three_way(*names)) is CLASH:
            called = (mine if choice == "mine" else theirs)[name].called
            conflicts.add(name)
        line = joined(*(side[name].rebuilds for side in sides))
        merged[name] = replace(merged[name], called=called, rebuilds=line)
    return merged, conflicts


def _merge_bare(base, mine, theirs, choice):
    merged = {name: merge_one(base.get(name), mine.get(name), theirs.get(name)) for name in mine | theirs}
    conflicts = {name for name, each in merged.items() if each is CLASH}
    for name in conflicts:
        chosen = (mine if choice == "mine" else theirs).get(name)
        resolved = merge_one(base.get(name), mine.get(name), theirs.get(name), chosen)
        merged[name] = chosen if resolved is CLASH else resolved
    return {name: each for name, each in merged.items() if each}, conflicts
