"""Follows columns through every step, to where they come from and to all that they reach."""

from collections.abc import Callable, Iterable, Iterator

from ..definitions import Check
from ..names import find, spelled
from .findings import Link, Trace, TracedColumn
from .footing import ANY, Column, Footing, footing_of, names_of, prepare
from .impact import readers_below
from .outlook import Outlook, Reader

_LINKS = tuple(Link)
_ALL = ""
"""In place of a column, all of a dataset's rows. It spares a wide step an edge for each pair of columns."""

Edge = tuple[Column, Link]


def trace(outlook: Outlook, address: str, column: str | None) -> Trace:
    """With no `column`, of all of the dataset's."""
    names = names_of(outlook, address)
    if column is not None:
        known = outlook[address].known
        column = find("column", column, names) if known else spelled(column, names) or column
    start = [(address, name) for name in (names if column is None else [column])]
    prepare(outlook, [*_steps_above(outlook, address), *readers_below(outlook, [address])])
    tracer = _Tracer(outlook)
    upstream = tracer.listed(_closure([*start, (address, _ALL)], tracer.sources_of), address)
    # A column that only a run will show is one of those that no name stands for yet.
    unnamed = [(address, ANY)] * (ANY in names and column not in names)
    downstream = tracer.listed(_closure([*start, *unnamed], tracer.users_of), address)
    met = tracer.met.items()
    return Trace(
        column,
        upstream,
        downstream,
        checks=tuple(sorted(tracer.checks)),
        writers=tuple(sorted(tracer.writers)),
        python=tuple(sorted(name for (_, name), footing in met if footing.python and footing.rows)),
        notes=tuple(
            f"{'The check ' * (kind == 'check')}{name!r} counts as using all of its inputs' columns: {footing.unread}."
            for (kind, name), footing in met
            if footing.unread
        ),
    )


def _steps_above(outlook: Outlook, address: str) -> Iterator[Reader]:
    seen = set(waiting := [address])
    for name in waiting:
        if step := outlook.step(name):
            yield step
            waiting += (new := set(outlook.inputs_of(step).values()) - seen)
            seen |= new


def _closure(start: Iterable[Column], edges: Callable[[Column], Iterable[Edge]]) -> dict[Column, Link]:
    """All that `start` leads to, each by its closest path."""
    found: dict[Column, Link] = {}
    waiting: dict[Link, list[Column]] = {link: [] for link in _LINKS} | {Link.VALUE: list(start)}
    for rank, link in enumerate(_LINKS):
        for column in waiting[link]:
            if column not in found:
                found[column] = link
                for other, own in edges(column):
                    waiting[_LINKS[max(rank, _LINKS.index(own))]].append(other)
    return found


def _link_to_rows(footing: Footing, reader: Reader) -> Link:
    if footing.python or footing.unread:
        return Link.PYTHON if footing.python else Link.ASSUMED
    return Link.CHECK if isinstance(reader.code, Check) else Link.ROWS


class _Tracer:
    def __init__(self, outlook: Outlook) -> None:
        self._outlook = outlook
        self._users: dict[str, dict[str, list[tuple[Reader, Edge | None]]]] = {}
        self.met: dict[tuple[str, str], Footing] = {}
        self.checks: set[str] = set()
        self.writers: set[str] = set()

    def sources_of(self, column: Column) -> Iterator[Edge]:
        address, name = column
        step = self._outlook.step(address)
        if name != _ALL:
            yield (address, _ALL), Link.VALUE
            values = self._footing(step).values if step else {}
            yield from ((each, Link.VALUE) for each in sorted(values.get(name.lower(), values.get(ANY, ()))))
            return
        checks = self._outlook.checks_on(address)
        others = (each for each in checks if set(self._outlook.inputs_of(each).values()) - {address})
        for reader in (*([step] if step else []), *others):
            footing = self._footing(reader)
            link = _link_to_rows(footing, reader)
            yield from ((each, link) for each in sorted(footing.rows) if each[0] != address)

    def users_of(self, column: Column) -> Iterator[Edge]:
        address, name = column
        if name == _ALL:
            yield from (((address, each), Link.VALUE) for each in names_of(self._outlook, address))
            return
        if address not in self._users:
            self._users[address] = self._index(address)
        for reader, edge in self._users[address].get(name, ()):
            if isinstance(reader.code, Check):
                self.checks.add(reader.address)
            elif reader.code.writer:
                self.writers.add(reader.address)
            if edge:
                yield edge

    def listed(self, found: dict[Column, Link], but: str) -> tuple[TracedColumn, ...]:
        datasets = dict.fromkeys(address for address, _ in found if address != but)
        return tuple(
            TracedColumn(address, name, found[address, name])
            for address in datasets
            for name in names_of(self._outlook, address)
            if (address, name) in found
        )

    def _index(self, address: str) -> dict[str, list[tuple[Reader, Edge | None]]]:
        """By each column of a dataset, who uses it and for what. A writer, or its own check, leads no further."""
        users: dict[str, list[tuple[Reader, Edge | None]]] = {}
        for reader in self._outlook.readers_of(address):
            footing, code = self._footing(reader), reader.code
            target = (
                self._outlook.beside(reader.address, code.on) if isinstance(code, Check) else reader.address
            )
            ends = target == address if isinstance(code, Check) else code.writer
            uses = [(footing.rows, _ALL, _link_to_rows(footing, reader))]
            if footing.values:
                names = names_of(self._outlook, target)
                uses += [(footing.values[name.lower()], name, Link.VALUE) for name in names]
            for used, name, link in uses:
                for column in (column for dataset, column in used if dataset == address):
                    users.setdefault(column, []).append((reader, None if ends else ((target, name), link)))
        return users

    def _footing(self, reader: Reader) -> Footing:
        if (key := (reader.code.kind, reader.address)) not in self.met:
            self.met[key] = footing_of(self._outlook, reader)
        return self.met[key]
