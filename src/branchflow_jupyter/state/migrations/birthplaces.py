"""Gives the batches of earlier formats their marks, `dataset.branch~`. Their hashes stay, so each is still taken once.

Nothing recorded where a batch was born. So that is the dataset upstream which imported it, or has it from no other.
Everything here reads and writes plain JSON, so that later changes to the model leave it as it is.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any

import sqlalchemy as sa

Json = dict[str, Any]
Rows = Callable[[str], list[Any]]


def mark_batches(connection: sa.Connection) -> None:
    def rows(query: str) -> list[Any]:
        return list(connection.execute(sa.text(query)))

    def change(statement: str, changes: list[Json]) -> None:
        if changes:
            connection.execute(sa.text(statement), changes)

    def read(table: str) -> list[tuple[int, Json]]:
        return [(each, json.loads(body)) for each, body in rows(f"select dataset_id, body from {table}")]

    if not (results := read("results")):
        return
    past = _Past(rows, results, entries := read("ledger_entries"))
    for table, stored, marked in (("results", results, past.result), ("ledger_entries", entries, past.entry)):
        changed = (new for dataset, old in stored if (new := marked(dataset, old)) != old)
        bodies = [{"id": each["id"], "body": json.dumps(each)} for each in changed]
        change(f"update {table} set body = :body where id = :id", bodies)
    for table in ("kept_batches", "given_batches"):
        found = rows(f"select t.rowid, batch, r.dataset_id from {table} t join results r on r.id = result_id")
        batches = [{"id": each, "batch": past.marked(dataset, batch)} for each, batch, dataset in found]
        change(f"update or replace {table} set batch = :batch where rowid = :id", batches)


class _Past:
    def __init__(self, rows: Rows, results: list[tuple[int, Json]], entries: list[tuple[int, Json]]) -> None:
        flows = dict(rows("select id, folded from dataflows"))
        self._flows, self._ids = dict[int, str](), dict[tuple[str, str], int]()
        for dataset, flow, name in rows("select id, dataflow_id, name from datasets"):
            self._flows[dataset], self._ids[flows[flow], name] = flows[flow], dataset
        self._called = defaultdict[tuple[str, str], list[int]](list)
        for dataset, name in rows(
            "select dataset_id, name from pointers union select id, name from datasets"
        ):
            self._called[self._flows[dataset], name].append(dataset)
        self._branches = _home_branches(rows)
        self._inputs = self._inputs_of(results)
        self._upstream, self._birthplace = cache(self._find_upstream), cache(self._find_birthplace)
        self._imported = {
            (dataset, batch) for dataset, each in entries if each.get("content") for batch in each["batches"]
        }
        holders = defaultdict[str, set[int]](set)
        for dataset, each in entries:
            for batch in each["batches"]:
                holders[batch].add(dataset)
        for dataset, each in results:
            if each.get("batch"):
                holders[each["batch"]].add(dataset)
            for origin, batch in each.get("origins", ()):
                holders[batch].add(self._origin(origin) or dataset)
        self._holders = {
            batch: frozenset((each, (each, batch) in self._imported) for each in found)
            for batch, found in holders.items()
        }
        self._of_derived_rows = {each["data_id"] for _, each in results if _read_by(each)} - {
            batch for _, batch in self._imported
        }
        """Where rows had no batch, their id stood for one. It has no birthplace."""

    def result(self, dataset: int, old: Json) -> Json:
        def pairs(found: list[list[str]]) -> list[list[str]]:
            return [[origin, self.marked(self._origin(origin) or dataset, batch)] for origin, batch in found]

        def intake(old: Json) -> Json:
            return _with(old, origins=pairs, read_batches=partial(self._all_marked, dataset))

        return _with(old, batch=partial(self.marked, dataset), origins=pairs, intake=intake)

    def entry(self, dataset: int, old: Json) -> Json:
        return _with(old, batches=partial(self._all_marked, dataset))

    def _all_marked(self, dataset: int, batches: Iterable[str]) -> list[str]:
        return [self.marked(dataset, each) for each in batches]

    def marked(self, dataset: int, batch: str) -> str:
        """A batch as a dataset has it."""
        mark, _, its_hash = batch.rpartition("~")
        if "." in mark or batch in self._of_derived_rows:
            return batch
        born_in = self._birthplace(dataset, self._holders.get(batch, frozenset()))
        return f"{born_in}.{self._branches[born_in]}~{its_hash}"

    def _find_birthplace(self, dataset: int, holders: frozenset[tuple[int, bool]]) -> int:
        """`holders` are the datasets that have the batch, each with whether it imported it."""
        imported, upstream = dict(holders), self._upstream(dataset)
        line = sorted(imported.keys() & upstream.keys(), key=upstream.__getitem__)
        first = (each for each in line if imported[each] or len(self._upstream(each).keys() & line) == 1)
        return next(first, line[-1] if line else dataset)

    def _find_upstream(self, dataset: int) -> dict[int, int]:
        """It and all that it has been made from, numbered so that a feed's line comes before any lookup."""
        found, ahead = dict[int, int](), [dataset]
        while ahead:
            if (each := ahead.pop()) not in found:
                found[each] = len(found)
                ahead += reversed(self._inputs[each])
        return found

    def _inputs_of(self, results: list[tuple[int, Json]]) -> dict[int, list[int]]:
        feeds, others = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
        for dataset, each in results:
            intake = each.get("intake", {})
            feeds[dataset] += filter(None, [self._origin(intake.get("origin") or "")])
            feeds[dataset] += self._named(dataset, filter(None, [intake.get("feed")]))
            others[dataset] += self._named(dataset, _read_by(each))
        return {each: list(dict.fromkeys(feeds[each] + others[each])) for each in self._flows}

    def _named(self, reader: int, addresses: Iterable[str]) -> Iterator[int]:
        for address in addresses:
            flow, _, name = address.partition("@")[0].rpartition(".")
            yield from self._called[flow.lower() or self._flows[reader], name]

    def _origin(self, address: str) -> int | None:
        flow, _, name = address.partition(".")
        return self._ids.get((flow.lower(), name))


def _home_branches(rows: Rows) -> dict[int, int]:
    """By dataset. A branch's copy of what main has may be a clone, so it counts as main's."""
    held = "select branch_id, result_id from pointers where has_rows union select branch_id, result_id from history"
    mains = "select d.id, b.id from datasets d join branches b using (dataflow_id) where b.folded = 'main'"
    holders = defaultdict[int, set[int]](set)
    for dataset, branch in rows(f"select dataset_id, branch_id from ({held}) join results on id = result_id"):
        holders[dataset].add(branch)
    return {
        dataset: main if main in holders[dataset] else min(holders[dataset], default=main)
        for dataset, main in rows(mains)
    }


def _read_by(result: Json) -> list[str]:
    return [address for address, _ in (result.get("recipe") or {}).get("inputs", ())]


def _with(old: Json, **changes: Callable[[Any], Any]) -> Json:
    return old | {name: change(old[name]) for name, change in changes.items() if old.get(name)}
