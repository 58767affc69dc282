"""Gives the batches of earlier formats their marks, `dataset.branch~`. Their hashes stay, so each is still taken once.

Nothing recorded where a batch was born. So that is the dataset upstream which imported it, or has it from no other.
Everything here reads and writes plain JSON, so that later changes to the model leave it as it is.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import sqlalchemy as sa

Json = dict[str, Any]
Rows = Callable[[str], list[Any]]
Holders = frozenset[tuple[int, bool]]
"""The datasets that have a batch, each with whether it imported it."""


@dataclass
class _Stored:
    """A result, or an entry of a ledger."""

    dataset: int
    body: Json
    branches: set[int] = field(default_factory=set)
    """Those that have it or had it."""


def mark_batches(connection: sa.Connection) -> None:
    def rows(query: str) -> list[Any]:
        return list(connection.execute(sa.text(query)))

    def change(table: str, column: str, key: str, values: dict[Any, str]) -> None:
        if values:
            statement = sa.text(f"update or replace {table} set {column} = :value where {key} = :key")
            connection.execute(statement, [{"key": each, "value": new} for each, new in values.items()])

    results, entries = _load(rows)
    past = _Past(rows, results.values(), entries.values())
    for table, stored, marked in (("results", results, past.result), ("ledger_entries", entries, past.entry)):
        bodies = {key: json.dumps(new) for key, old in stored.items() if (new := marked(old)) != old.body}
        change(table, "body", "id", bodies)
    for table in ("kept_batches", "given_batches"):
        batches = {
            key: past.marked(results[result].dataset, batch, {branch})
            for key, batch, result, branch in rows(f"select rowid, batch, result_id, branch_id from {table}")
        }
        change(table, "batch", "rowid", batches)


def _load(rows: Rows) -> tuple[dict[str, _Stored], dict[str, _Stored]]:
    results, entries = (
        {key: _Stored(dataset, json.loads(body)) for key, dataset, body in rows(query)}
        for query in (f"select id, dataset_id, body from {each}" for each in ("results", "ledger_entries"))
    )
    bases = dict(rows("select id, base from ledger_entries"))
    held = (f"select branch_id, result_id from {each}" for each in ("pointers where has_rows", "history"))
    for branch, key in rows(
        f"select * from ({' union '.join(held)}) where result_id in (select id from results)"
    ):
        results[key].branches.add(branch)
        entry = results[key].body.get("ledger")
        while entry in entries and branch not in entries[entry].branches:
            entries[entry].branches.add(branch)
            entry = bases[entry]
    return results, entries


class _Past:
    def __init__(self, rows: Rows, results: Collection[_Stored], entries: Collection[_Stored]) -> None:
        self._ways = _Ways(rows, results)
        self._birthplace = cache(self._find_birthplace)
        self._mains = dict(
            rows(
                "select d.id, b.id from datasets d join branches b using (dataflow_id) where b.folded = 'main'"
            )
        )
        self._of_a_main = {each.dataset for each in results if self._mains[each.dataset] in each.branches}
        self._branches = defaultdict[tuple[int, str], set[int]](set)
        """Those on which a dataset that main lacks has had a batch."""
        holders = defaultdict[str, dict[int, bool]](dict)
        for each in (*results, *entries):
            imported = "batches" in each.body and bool(each.body.get("content"))
            for batch in each.body.get("batches") or filter(None, [each.body.get("batch")]):
                holders[batch][each.dataset] = imported or holders[batch].get(each.dataset, False)
                if each.dataset not in self._of_a_main:
                    self._branches[each.dataset, batch] |= each.branches
            for origin, batch in each.body.get("origins", ()):
                holders[batch].setdefault(self._ways.origin(origin) or each.dataset, False)
        shared = cache(lambda found: found)  # Equal ones are then quick to compare.
        self._holders: dict[str, Holders] = {
            batch: shared(frozenset(found.items())) for batch, found in holders.items()
        }
        derived = (each.body["data_id"] for each in results if _read_by(each.body))
        self._of_derived_rows = {each for each in derived if not any(holders[each].values())}
        """Where rows had no batch, their id stood for one. It has no birthplace."""

    def result(self, stored: _Stored) -> Json:
        def marked(batch: str, origin: str = "") -> str:
            return self.marked(self._ways.origin(origin) or stored.dataset, batch, stored.branches)

        def pairs(found: list[list[str]]) -> list[list[str]]:
            return [[origin, marked(batch, origin)] for origin, batch in found]

        def intake(old: Json) -> Json:
            return _with(old, origins=pairs, read_batches=lambda batches: list(map(marked, batches)))

        return _with(stored.body, batch=marked, origins=pairs, intake=intake)

    def entry(self, stored: _Stored) -> Json:
        batches = [self.marked(stored.dataset, each, stored.branches) for each in stored.body["batches"]]
        return stored.body | {"batches": batches}

    def marked(self, dataset: int, batch: str, branches: set[int]) -> str:
        """A batch as a dataset has it on some branches. A copy of what main has may be a clone, so it is main's."""
        mark, _, its_hash = batch.rpartition("~")
        if "." in mark or batch in self._of_derived_rows:
            return batch
        born_in = self._birthplace(dataset, self._holders.get(batch, frozenset()))
        having = self._branches.get((born_in, batch), set())
        return f"{born_in}.{min(having & branches or having, default=self._mains[born_in])}~{its_hash}"

    def _find_birthplace(self, dataset: int, holders: Holders) -> int:
        imported, upstream = dict(holders), self._ways.upstream
        line = sorted(imported.keys() & upstream(dataset).keys(), key=upstream(dataset).__getitem__)
        first = (each for each in line if imported[each] or len(upstream(each).keys() & line) == 1)
        return next(first, line[-1] if line else dataset)


class _Ways:
    """Which datasets have been made from which."""

    def __init__(self, rows: Rows, results: Iterable[_Stored]) -> None:
        datasets = rows(
            "select d.id, f.folded, d.name from datasets d join dataflows f on f.id = dataflow_id"
        )
        self._flows = {dataset: flow for dataset, flow, _ in datasets}
        self._ids: dict[tuple[str, str], int] = {(flow, name): dataset for dataset, flow, name in datasets}
        self._called = defaultdict[tuple[str, str], list[int]](list)
        for dataset, name in rows(
            "select dataset_id, name from pointers union select id, name from datasets"
        ):
            self._called[self._flows[dataset], name].append(dataset)
        feeds, others = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
        for each in results:
            intake = each.body.get("intake", {})
            feeds[each.dataset] += filter(None, [self.origin(intake.get("origin") or "")])
            feeds[each.dataset] += self._named(each.dataset, filter(None, [intake.get("feed")]))
            others[each.dataset] += self._named(each.dataset, _read_by(each.body))
        self._inputs = {each: list(dict.fromkeys(feeds[each] + others[each])) for each in self._flows}
        self.upstream = cache(self._find_upstream)

    def _find_upstream(self, dataset: int) -> dict[int, int]:
        """It and all that it has been made from, numbered so that a feed's line comes before any lookup."""
        found, ahead = dict[int, int](), [dataset]
        while ahead:
            if (each := ahead.pop()) not in found:
                found[each] = len(found)
                ahead += reversed(self._inputs[each])
        return found

    def _named(self, reader: int, addresses: Iterable[str]) -> Iterator[int]:
        for address in addresses:
            flow, _, name = address.partition("@")[0].rpartition(".")
            yield from self._called[flow.lower() or self._flows[reader], name]

    def origin(self, address: str) -> int | None:
        flow, _, name = address.partition(".")
        return self._ids.get((flow.lower(), name))


def _read_by(result: Json) -> list[str]:
    return [address for address, _ in (result.get("recipe") or {}).get("inputs", ())]


def _with(old: Json, **changes: Callable[[Any], Any]) -> Json:
    return old | {name: change(old[name]) for name, change in changes.items() if old.get(name)}
