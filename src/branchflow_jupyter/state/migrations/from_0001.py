"""Works out, from a project in format 0001, which batches each of its results holds.

In that format each file named the one before it, a batch was the number of the run that wrote it, and an append step
had taken every batch of its feed up to a number. Everything here reads and writes plain JSON, so that later changes
to the model leave it as it is.
"""

import json
import secrets
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import PurePosixPath
from typing import Any

import sqlalchemy as sa

from ...model.codec import adapter, digest
from ...model.types import Schema, field_ids

Json = dict[str, Any]
Pointer = tuple[int, str]
Timeline = list[tuple[int, str]]
"""A feed's batches, each with the number that it had, in order."""


@dataclass(frozen=True)
class _Feed:
    timeline: Timeline
    replaces: bool

    def taken(self, after: int, upto: int) -> list[str]:
        """By a step that went from one number to another. One that was written over meanwhile never reached it."""
        start, end = (
            bisect_right(self.timeline, number, key=lambda each: each[0]) for number in (after, upto)
        )
        between = self.timeline[start:end]
        return list(
            dict.fromkeys(b for number, b in between if not self.replaces or number == between[-1][0])
        )


@dataclass(frozen=True)
class _Write:
    """The files that one run appended, as an entry of a ledger."""

    entry: str
    number: int
    batches: tuple[str, ...]
    taken: int
    """The highest number that its step had taken by then."""
    before: "_Write | None"


class Conversion:
    def __init__(self, connection: sa.Connection) -> None:
        def rows(query: str) -> list[Any]:
            return list(connection.execute(sa.text(query)))

        self._rows = rows
        self._files = {row.path: row for row in rows("select * from files order by batch")}
        self._old: dict[str, Json] = {}
        self._of_dataset: dict[int, list[Json]] = defaultdict(list)
        for row in rows("select * from results order by created"):
            self._old[row.id] = body = json.loads(row.body) | {"dataset": row.dataset_id}
            self._of_dataset[row.dataset_id].append(body)
        self._dataflows = dict(rows("select id, name from dataflows"))
        self._addresses = {
            row.id: f"{self._dataflows[row.dataflow_id]}.{row.name}" for row in rows("select * from datasets")
        }
        self._branches = {row.id: row for row in rows("select * from branches order by id")}
        self._branch_ids = {(self._dataflows[b.dataflow_id], b.name): b.id for b in self._branches.values()}
        self._pointers = {
            (row.branch_id, row.name): self._old[row.result_id]
            for row in rows("select * from pointers where has_rows order by branch_id")
        }
        self._history: dict[Pointer, list[Json]] = defaultdict(list)
        for row in rows("select * from history order by number"):
            self._history[row.branch_id, row.name].append(self._old[row.result_id])
        self.entries: list[Json] = []
        self._ids = self._batch_ids()
        self._first_imports = self._of_equal_imports()
        self._writes: dict[str, _Write] = {}
        self._extra: dict[str, Json] = defaultdict(dict)
        self._origins: dict[str, dict[str, str]] = {}
        self._timelines: dict[Pointer, Timeline] = {}
        self._by_identity = cache(self._grouped_by_identity)
        self._held = {each["id"] for each in self._pointers.values()}

    def results(self) -> dict[str, Json]:
        for pointer, held in self._pointers.items():
            self._timeline(pointer)
            if _is_derived(held):
                self._extra[held["id"]]["origins"] = list(self._origins_of(pointer[0], held).items())
            elif held["mode"] == "replace" and "ledger" not in self._extra[held["id"]]:
                self._extra[held["id"]]["ledger"] = self._batches_seen(pointer)
        return {each: self._result(old) for each, old in self._old.items()}

    def _result(self, old: Json) -> Json:
        gone = ("last_file", "batch", "batches", "taken", "dataset")
        new = {name: value for name, value in old.items() if name not in gone}
        new["files"] = _set_id(old["last_file"])
        if old["mode"] == "append":
            new["produced"] = sorted(
                field_ids(adapter(Schema).validate_python(old["schema"])) if new["files"] else ()
            )
        elif not _is_derived(old):
            new["batch"] = self._born(old)
        return new | self._extra[old["id"]]

    def file_sets(self) -> list[Json]:
        sets: dict[str, Json] = {}
        for old in self._old.values():
            path = old["last_file"]
            while path and path not in sets:
                file = self._files[path]
                names = {"id": _set_id(path), "base": _set_id(file.previous)}
                body = json.dumps(names | {"added": [_data_file(file)]})
                sets[path], path = names | {"dataset_id": file.dataset_id, "body": body}, file.previous
        return list(sets.values())

    def _batch_ids(self) -> dict[tuple[int, int], str]:
        """An import is known by its content, as it would be today, unless an earlier one had the same."""
        ids: dict[tuple[int, int], str] = {}
        used = set()
        for file in self._files.values():
            if file.content and (file.dataset_id, file.content) not in used:
                used.add((file.dataset_id, file.content))
                ids[file.dataset_id, file.batch] = file.content
        return ids

    def _of_equal_imports(self) -> dict[str, str]:
        """For each batch of a replace source, the first that had its rows. Importing them once more gives that."""
        found: dict[str, str] = {}
        for pointer, held in self._pointers.items():
            first: dict[str, str] = {}
            for old in (*self._history[pointer], held):
                if old["mode"] == "replace" and not _is_derived(old) and (batch := self._born(old)):
                    found |= {batch: first.setdefault(old["data_id"], batch)} if old["row_count"] else {}
        return found

    def _batch(self, dataset: int, number: int) -> str:
        return self._ids.get((dataset, number)) or f"{dataset}.{number}"

    def _born(self, old: Json) -> str | None:
        return self._batch(old["dataset"], old["batch"]) if old["batch"] else None

    def _entry(self, dataset: int, base: str | None, batches: list[str], **more: object) -> str:
        entry_id = secrets.token_hex(12)
        body = json.dumps({"id": entry_id, "batches": batches, **more})
        self.entries.append({"id": entry_id, "dataset_id": dataset, "base": base, "body": body})
        return entry_id

    def _batches_seen(self, pointer: Pointer) -> str | None:
        ledger = None
        for old in (*self._history[pointer], self._pointers[pointer]):
            if (batch := self._born(old)) and old["row_count"] and not _is_derived(old):
                ledger = self._entry(
                    old["dataset"], ledger, [batch], content=old["data_id"], rows_in_0001=old["row_count"]
                )
        return ledger

    def _resolve(self, branch_id: int, address: str) -> list[Pointer]:
        """The pointers behind an address: a branch's own if it has one, then production's."""
        name, _, branch = address.partition("@")
        dataflow, _, name = name.rpartition(".")
        here = self._branches[branch_id]
        flow = dataflow or self._dataflows[here.dataflow_id]
        names = dict.fromkeys([branch or ("main" if dataflow else here.name), "main"])
        found = ((self._branch_ids.get((flow, each), 0), name) for each in names)
        return [pointer for pointer in found if pointer in self._pointers]

    def _feed(self, branch_id: int, address: str | None) -> _Feed:
        pointers = self._resolve(branch_id, address) if address else []
        timeline = sorted({each for pointer in pointers for each in self._timeline(pointer)})
        return _Feed(timeline, all(self._pointers[each]["mode"] == "replace" for each in pointers))

    def _timeline(self, pointer: Pointer) -> Timeline:
        """Every batch that a dataset has had on a branch. Its results get their ledgers on the way."""
        if pointer not in self._timelines:
            self._timelines[pointer] = []
            versions = [self._pointers[pointer], *self._history[pointer]]
            if versions[0]["mode"] == "append":
                found = list(self._convert_appends(pointer[0], versions))
            else:
                found = [
                    (old["batch"], b) for old in versions for b in self._origins_of(pointer[0], old).values()
                ]
            self._timelines[pointer] = sorted(set(found))
        return self._timelines[pointer]

    def _convert_appends(self, branch_id: int, versions: list[Json]) -> Iterator[tuple[int, str]]:
        feeds, seen = cache(lambda feed: self._feed(branch_id, feed)), set()
        taken_by: dict[int, int] = {}
        for old in versions:
            taken_by[old["batch"]] = min(
                old["taken"]["batch"], taken_by.get(old["batch"], old["taken"]["batch"])
            )
        for old in versions:
            feed, taken = feeds(old["taken"]["feed"]), old["taken"]["batch"]
            write = last = self._write_of(old, feed, taken_by)
            held: set[str] = set()
            while write and write.entry not in seen:
                seen.add(write.entry)
                held.update(write.batches)
                yield from ((write.number, batch) for batch in write.batches)
                write = write.before
            if "ledger" not in (extra := self._extra[old["id"]]):
                # The result that the branch holds now is checked against its whole feed.
                since = last.taken if last and old is not versions[0] else 0
                had = [*feed.taken(since, taken), *sorted(held)]
                had += [self._first_imports.get(batch, batch) for batch in had]
                rowless = [batch for batch in dict.fromkeys(had) if batch not in held]
                ledger = last.entry if last else None
                extra["ledger"] = self._entry(old["dataset"], ledger, rowless) if rowless else ledger
                extra["batch"] = last.batches[-1] if last else None
                extra["intake"] = self._intake(branch_id, old, is_held=old is versions[0])

    def _write_of(self, old: Json, feed: _Feed, taken_by: dict[int, int]) -> _Write | None:
        files, path = [], old["last_file"]
        while path and path not in self._writes:
            files.append(self._files[path])
            path = files[-1].previous
        write = earlier = self._writes.get(path)
        had: set[str] = set()
        while files and earlier:
            had.update(earlier.batches)
            earlier = earlier.before
        for number, grouped in groupby(reversed(files), lambda file: file.batch):
            group, since = list(grouped), write.taken if write else 0
            taken = max(since, min(taken_by.get(number, number), old["taken"]["batch"]))
            # No batch is in two writes, or a reader that has the first would count as having the second.
            batches = [each for each in feed.taken(since, taken) if each not in had]
            had.update(batches := batches or [self._batch(old["dataset"], number)])
            more: Json = {"files": list(map(_data_file, group)), "content": group[0].content}
            more["rows_in_0001"] = sum(file.rows for file in group)
            entry = self._entry(old["dataset"], write.entry if write else None, batches, **more)
            write = self._writes[group[-1].path] = _Write(entry, number, tuple(batches), taken, write)
        return write

    def _intake(self, branch_id: int, old: Json, *, is_held: bool) -> Json:
        feed, intake = old["taken"]["feed"], {"feed": old["taken"]["feed"]}
        if not is_held:
            return intake
        others = (self._feed(branch_id, name) for name in old["taken"]["candidates"] if name != feed)
        intake["read_batches"] = [batch for other in others for batch in other.taken(0, old["batch"])]
        for pointer in self._resolve(branch_id, feed)[:1] if feed else ():
            if (rows := self._pointers[pointer])["mode"] == "replace" and rows["batch"] <= old["taken"][
                "batch"
            ]:
                intake["caught_up"] = rows["data_id"]
                intake["origins"] = list(self._origins_of(pointer[0], rows).items())
        return intake

    def _origins_of(self, branch_id: int, result: Json) -> dict[str, str]:
        """Follows a result's recipe back, by its inputs' identities, to the batches that it was made from."""
        waiting, entered = [(branch_id, result)], set()
        while waiting:
            branch_id, old = waiting[-1]
            inputs = [] if old["id"] in self._origins else list(self._inputs_of(branch_id, old))
            entered.add(old["id"])
            if unknown := [each for each in inputs if each[1]["id"] not in entered]:
                waiting += unknown
                continue
            waiting.pop()
            found = {pair for _, each in inputs for pair in self._origins.get(each["id"], {}).items()}
            if (
                old["mode"] == "replace"
                and not _is_derived(old)
                and old["row_count"]
                and (batch := self._born(old))
            ):
                found = {(self._addresses[old["dataset"]], batch)}
            self._origins.setdefault(old["id"], dict(sorted(found)))
        return self._origins[result["id"]]

    def _inputs_of(self, branch_id: int, old: Json) -> Iterator[tuple[int, Json]]:
        for address, identity in old["recipe"]["inputs"] if _is_derived(old) else ():
            for pointer in self._resolve(branch_id, address)[:1]:
                held = self._pointers[pointer]
                equal = self._by_identity(held["dataset"])[identity]
                # A source can have had the same rows twice, as two batches.
                then = [each for each in equal if each["batch"] <= old["batch"]] or equal
                if _identity(held) == identity and (old["id"] in self._held or held in then):
                    yield pointer[0], held
                elif then:
                    yield pointer[0], then[-1]

    def _grouped_by_identity(self, dataset: int) -> dict[str, list[Json]]:
        found = defaultdict(list)
        for each in self._of_dataset[dataset]:
            found[_identity(each)].append(each)
        return found

    def feeds(self) -> list[Json]:
        parents = dict(self._rows("select id, parent from versions"))
        edits = defaultdict(list)
        for row in self._rows("select * from edits where kind in ('dataset', 'transformation')"):
            edits[row.version_id].append(row)
        bodies = dict(self._rows("select digest, body from definitions"))
        found = []
        for branch in self._branches.values():
            latest: dict[tuple[str, str], str | None] = {}
            version = branch.version_id
            while version:
                for edit in edits[version]:
                    latest.setdefault((edit.kind, edit.name), edit.digest)
                version = parents[version]
            definitions = {key: json.loads(bodies[stored]) for key, stored in latest.items() if stored}
            found += [
                {"branch_id": branch.id, "name": name, "feed": feed} for name, feed in _feeds_in(definitions)
            ]
        return found


def _feeds_in(definitions: dict[tuple[str, str], Json]) -> Iterator[tuple[str, str]]:
    def appends(name: str) -> bool:
        return bool(definitions.get(("dataset", name), {}).get("mode") == "append")

    def inputs_of(name: str) -> list[str]:
        return (
            list(definitions["transformation", name]["analysis"]["inputs"])
            if ("transformation", name) in definitions
            else []
        )

    for (kind, name), step in definitions.items():
        if kind == "transformation" and appends(name) and inputs_of(name) and step["feed"] != "none":
            # With no feed named, every way upstream leads to the same one.
            feed = step["feed"] or inputs_of(name)[0]
            while inputs_of(feed) and not appends(feed):
                feed = inputs_of(feed)[0]
            yield name, feed


def _is_derived(old: Json) -> bool:
    return bool(old["mode"] == "replace" and old["recipe"] and old["recipe"]["inputs"])


def _identity(old: Json) -> str:
    visible = adapter(Schema).validate_python(old["visible"])
    return digest(old["data_id"], [(field.name, field.type.sql) for field in visible])


def _set_id(path: str | None) -> str | None:
    return PurePosixPath(path).stem if path else None


def _data_file(file: Any) -> Json:
    return {"path": file.path, "rows": file.rows, "size": file.size, "checksum": file.checksum}
