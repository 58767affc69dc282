"""A whole manifest as the entries of a folder."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from .. import feeds, graph
from ..authoring import UNREAD
from ..check_edits import CHECK_OPTIONS
from ..definitions import Check, Dataset, Definitions, Language, Mode, Transformation, key_of
from ..errors import Invalid
from ..folders.entries import Entry, entries_of
from ..options import values_of
from ..sql import analyse_sql
from ..types import literal
from . import dialects, metadata, modes, snapshots, templates
from .checks import checks_for
from .findings import NOT_BROUGHT, Finding, Findings, Untranslatable
from .manifest import COMPILE, Manifest, Node
from .naming import Datasets, Names
from .queries import Queries, Query
from .unit_tests import unit_test_for

TRANSLATED = "translated"
"""The label of a dataset whose SQL was in another dialect."""
_STORED = ("table", "view", "ephemeral", "incremental", "snapshot", "materialized_view", "dynamic_table")
_NO_COUNTERPART = "Branchflow has nothing of the kind."
_WHEN_NAMED = (
    "New rows in its inputs do not make it stale. Run it by name, by `%run_transform --all` or on a schedule."
)


@dataclass(frozen=True)
class Conversion:
    entries: list[Entry]
    seeds: dict[str, Node]
    """By dataset."""
    findings: Findings
    takers: dict[str, set[str]]
    """Each step that takes batches, with the datasets that make its rows of a batch."""


def convert(manifest: Manifest, held: Mapping[str, Mode], *, full_refresh: bool) -> Conversion:
    """`held` has the modes of the datasets that exist. `full_refresh` says that dbt is known to have compiled it so."""
    project = _Project(manifest, held, full_refresh)
    project.add_datasets()
    project.choose_modes()
    others = [*project.checks(), *project.unit_tests()]
    entries = [*project.dataset_entries(), *others]
    project.note_the_rest()
    seeds = {name: node for name, node in project.datasets.nodes.items() if node.resource_type == "seed"}
    return Conversion(entries, seeds, project.findings, project.takers())


class _Project:
    def __init__(self, manifest: Manifest, held: Mapping[str, Mode], full_refresh: bool) -> None:
        self.manifest, self.findings, self.datasets = manifest, Findings(), Datasets(manifest)
        self._queries = Queries(manifest, self.datasets, self.findings)
        self._held, self._full_refresh = held, full_refresh
        self._definitions = Definitions()
        self._filtered: set[str] = set()
        self._stand_ins: set[str] = set()
        dialects.title_of(self._queries.adapter)

    def _put(self, *definitions: Any) -> None:
        self._definitions = self._definitions.changed({key_of(each): each for each in definitions})

    def _put_step(self, name: str, query: Query) -> None:
        self._put(Transformation(name, Language.SQL, query.code, query.analysis), Dataset(name, source=False))

    def add_datasets(self) -> None:
        for name, node in self.datasets.nodes.items():
            if node.resource_type in ("seed", "source"):
                self._put(Dataset(name, source=True))
                continue
            try:
                self._put_step(name, self._query(name, node))
            except Untranslatable as why:
                self._put_step(name, _stand_in(node, str(why)))
                self._stand_ins.add(name)
                self.findings.leave_out(node, str(why))
                self.findings.ask(node, "It keeps its old code as a comment, and fails until you rewrite it.")
        self._add_implied()

    def _add_implied(self) -> None:
        """The datasets that queries have come to read, and that dbt has no node for."""
        for name in self.datasets.unlisted.keys() - self._definitions.datasets.keys():
            self._put(Dataset(name, source=True))
        for name, form in self._queries.in_dbts_form.items():
            if form not in self._definitions.datasets:
                node = self.datasets.nodes[name]
                code = snapshots.in_dbts_form(node, snapshots.history_for(node, name))
                self._put_step(form, Query(code, analyse_sql(code, str)))
                self.findings.change(
                    node, f"Its readers read {form!r}, which has dbt's columns, such as dbt_valid_to."
                )

    def _query(self, name: str, node: Node) -> Query:
        if node.language != "sql":
            raise Untranslatable("It is Python for dbt's session, and a step here defines `transform()`.")
        code = templates.without_ephemerals(node)
        if node.materialized == "incremental":
            code = self._unfiltered(name, node)
        elif node.resource_type == "snapshot":
            code = snapshots.with_computed_columns(node, code)
        return self._queries.of(node, code)

    def _unfiltered(self, name: str, node: Node) -> str:
        try:
            code, filters = templates.built_whole(node, self.manifest)
        except templates.Unclear:
            cause = "What `is_incremental()` added to its SQL cannot be told from the rest."
            if node.config.get("full_refresh") is False:
                raise Untranslatable(cause) from None
            if not self._full_refresh:
                raise Invalid(f"The model {node.name!r} cannot be read. {cause}", COMPILE) from None
            code, filters = templates.without_ephemerals(node), ["…"]
        if filters:
            self._filtered.add(name)
            text = " ".join(filters).replace(node.relation_name or "{{ this }}", "{{ this }}")
            self.findings.change(node, f"Its `is_incremental()` filter is gone: {text}")
        return code

    def choose_modes(self) -> None:
        nodes, steps, held = self.datasets.nodes, self._definitions.transformations, self._held
        order = [name for name in graph.upstream(self._definitions, steps) if name in nodes and name in steps]
        order = [name for name in order if name not in self._stand_ins]
        order = [name for name in order if nodes[name].materialized in ("incremental", "snapshot")]
        wanted = modes.sources_to_grow(self._definitions, {x: nodes[x] for x in order if x in self._filtered})
        sources = [name for name, dataset in self._definitions.datasets.items() if dataset.source]
        growing = wanted - held.keys() | {name for name in held if held[name] is Mode.APPEND}
        self._put(*(Dataset(name, source=True, mode=Mode.APPEND) for name in sources if name in growing))
        for name in order:
            node, step = nodes[name], steps[name]
            if node.resource_type == "snapshot":
                choice = modes.for_snapshot(self._definitions, step, snapshots.history_for(node, name))
                for note in snapshots.differences(node):
                    self.findings.change(node, note)
            else:
                filtered, frozen = name in self._filtered, self._queries.has_values_of_the_run(node)
                choice = modes.for_incremental(
                    self._definitions, node, step, filtered=filtered, frozen=frozen
                )
                if held.get(name) is Mode.REPLACE and (mode := choice.dataset.mode) is not Mode.REPLACE:
                    choice = modes.in_replace_mode(step, f"A rebuild can put it in {mode} mode.")
            self._put(choice.dataset, replace(step, feed=choice.feed))
            self.findings.change(node, choice.note)
            if choice.when_named:
                self.findings.ask(node, _WHEN_NAMED)

    def takers(self) -> dict[str, set[str]]:
        definitions = self._definitions
        return {
            step.name: {
                step.name,
                *(x for x in feeds.reached(definitions, step) if feeds.passes_on(definitions, x)),
            }
            for step in feeds.appending(definitions)
        }

    def checks(self) -> Iterator[Entry]:
        names = Names()
        for node in self.manifest.of_type("test"):
            if not node.config.get("enabled", True):
                self.findings.leave_out(node, "It is disabled.")
                continue
            for each in templates.inputs_of(node, self.manifest):
                self._queries.read_as(self.datasets.of.get(each.unique_id, ""))
            self._add_implied()
            try:
                made = list(checks_for(node, self._queries, self._definitions))
            except Untranslatable as why:
                self.findings.leave_out(node, str(why))
                continue
            for place, (edit, reads) in enumerate(made):
                name = names.first_free(
                    node.name.rstrip("_") + "_warning" * place, node.unique_id.partition(".")[2]
                )
                if len(reads) > 1:
                    self._put(Check(name, edit.on or "", "", replace(UNREAD, inputs=tuple(sorted(reads)))))
                self.findings.bring(node, name)
                yield Entry("check", name, edit.code, values_of(CHECK_OPTIONS, {None: edit}))
            metadata.note_unused_settings(node, self.findings)
        self._add_implied()

    def unit_tests(self) -> Iterator[Entry]:
        names = Names()
        for _, node in sorted(self.manifest.unit_tests.items()):
            try:
                if not (models := templates.inputs_of(node, self.manifest)):
                    raise Untranslatable("Its model is disabled.")
                on, code = (
                    self.datasets.of[models[0].unique_id],
                    unit_test_for(node, models[0], self._queries),
                )
            except Untranslatable as why:
                self.findings.leave_out(node, str(why))
                continue
            self.findings.bring(node, name := names.first_free(node.name, f"{on}_{node.name}"))
            yield Entry("test", name, code, {"on": on})
        self._add_implied()

    def dataset_entries(self) -> Iterator[Entry]:
        datasets = Definitions.of(each for each in self._definitions if not isinstance(each, Check))
        for entry in entries_of(datasets).values():
            if node := self.datasets.nodes.get(entry.name):
                entry = self._described(entry, node)
            elif table := self.datasets.unlisted.get(entry.name):
                note = "The SQL names it, and dbt does not know it. It is a source here."
                self.findings.changed.append(Finding("table", table, note))
                self._ask_for_rows("table", table, entry)
            yield entry

    def _ask_for_rows(self, kind: str, title: str, source: Entry) -> None:
        rows = (
            "only its new rows each time, since it appends"
            if source.options.get("mode")
            else "the whole table"
        )
        if source.name not in self._held:
            self.findings.to_do.append(
                Finding(kind, title, f"Load {rows}: `%dataset import {source.name} FILE`")
            )

    def _described(self, entry: Entry, node: Node) -> Entry:
        name, adapter, findings = entry.name, self._queries.adapter, self.findings
        options = metadata.options_of(node, self.manifest, findings)
        if entry.code and adapter != dialects.DUCKDB:
            options["labels"] = tuple(sorted({*options["labels"], TRANSLATED}))
        if name not in self._stand_ins:
            findings.bring(node, name)
        if name != node.name:
            findings.change(node, f"It is called {name!r}.")
        if node.resource_type == "source":
            self._ask_for_rows(node.kind, node.title, entry)
            if any(each.data_type for each in node.columns.values()):
                findings.leave_out(
                    node, "A `data_type` binds nothing in dbt. The first import gives the types."
                )
        elif not entry.code and entry.options.get("mode"):
            findings.change(node, "It is in append mode. Importing the project again adds its new rows.")
        if node.materialized in ("view", "ephemeral"):
            findings.change(node, "Its rows are stored, as every dataset's are.")
        elif entry.code and node.materialized not in _STORED:
            findings.change(node, f"It is a plain dataset, and not materialized as {node.materialized!r}.")
        metadata.note_unused_settings(node, findings)
        return replace(
            entry,
            options={**entry.options, **{key: value for key, value in options.items() if value}},
            column_descriptions=metadata.column_descriptions(node, findings),
        )

    def note_the_rest(self) -> None:
        manifest, findings = self.manifest, self.findings
        for node in manifest.sources.values():
            if (same := self.datasets.nodes[name := self.datasets.of[node.unique_id]]) is not node:
                findings.bring(node, name)
                findings.change(
                    node, f"It is the table of the {same.kind} {same.name!r}, so the two are one dataset."
                )
        for node in manifest.nodes.values():
            if node.resource_type not in ("model", "seed", "snapshot", "test"):
                hints = {"analysis": "Try it with `%%query`.", "operation": "A writer can act after a run."}
                findings.leave_out(node, f"{_NO_COUNTERPART} {hints.get(node.resource_type, '')}".strip())
        others = (
            manifest.exposures,
            manifest.metrics,
            manifest.semantic_models,
            manifest.saved_queries,
            manifest.functions,
        )
        for node in (node for each in others for node in each.values()):
            findings.leave_out(node, _NO_COUNTERPART)
        for node in (node for each in (manifest.disabled or {}).values() for node in each):
            findings.leave_out(node, "It is disabled.")
        for node in manifest.macros.values():
            if node.package_name == manifest.metadata.project_name:
                findings.change(
                    node, "It is written out wherever it was called. `%%sql_macro` shares SQL here."
                )


def _stand_in(node: Node, why: str) -> Query:
    lines = (node.compiled_code if node.language == "sql" else node.raw_code) or ""
    comment = (f"-- {line}".rstrip() for line in lines.strip().splitlines())
    failure = literal(f"This model was not brought from dbt. {why}")
    code = "\n".join([f"select error({failure})::varchar as {NOT_BROUGHT}", *comment])
    return Query(code, analyse_sql(code, str))
