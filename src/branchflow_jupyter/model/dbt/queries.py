"""A model's or a test's compiled SQL, as a query over datasets."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ..definitions import Analysis
from ..errors import BranchflowError, Invalid
from ..sql import analyse_sql
from ..types import quoted
from . import dialects
from .findings import Findings, Untranslatable
from .manifest import COMPILE, Manifest, Node
from .naming import Datasets
from .tables import tidied, with_dataset_names
from .templates import inputs_of

_OF_THE_RUN = {
    r"\b(env_)?var\(": "The values that its `var` and `env_var` calls had are written into its SQL.",
    r"\b(run_started_at|invocation_id|modules\.datetime)\b": (
        "The time or the id of dbt's run is written into its SQL, and no longer changes. `now()` does."
    ),
}
_FROZEN = _OF_THE_RUN | {
    r"\b(run_query|get_columns_in_relation|load_result)\b": (
        "What its Jinja looked up in the warehouse, such as columns or values, is written into its SQL."
    ),
}
_BY_TARGET = {
    r"\{%[^%]*\btarget\.(name|schema|database)\b": (
        "Its SQL depends on dbt's target. If that was not production's, compile with `--target` and import again."
    )
}
_NARROWED = r"\(select \* from {} where (false limit 0|\S+ >= '[^']*' and \S+ < '[^']*')\)"


@dataclass(frozen=True)
class Query:
    code: str
    analysis: Analysis


@dataclass
class Queries:
    manifest: Manifest
    datasets: Datasets
    findings: Findings
    in_dbts_form: dict[str, str] = field(default_factory=dict)
    """For each snapshot that is read, the transformation that gives it dbt's columns."""

    @property
    def adapter(self) -> str:
        return self.manifest.metadata.adapter_type or dialects.DUCKDB

    def read_as(self, dataset: str) -> str:
        node = self.datasets.nodes.get(dataset)
        if node and node.resource_type == "snapshot" and dataset not in self.in_dbts_form:
            self.in_dbts_form[dataset] = self.datasets.names.first_free(f"{dataset}_as_in_dbt")
        return self.in_dbts_form.get(dataset, dataset)

    def of(self, node: Node, code: str) -> Query:
        asked, inputs = list[str](), inputs_of(node, self.manifest)
        for each in inputs:
            if each.relation_name and re.search(_NARROWED.format(re.escape(each.relation_name)), code):
                raise Invalid(f"dbt compiled {node.name!r} for no rows, a sample or one batch.", COMPILE)
            # dbt-duckdb's external sources are paths and calls.
            if each.relation_name and each.relation_name.endswith(("'", ")")):
                code = code.replace(each.relation_name, ".".join(map(quoted, each.relation)))
        if self.adapter != dialects.DUCKDB:
            code, doubts = dialects.translated(code, self.adapter)
            mark = f"Translated from {dialects.title_of(self.adapter)}'s SQL. Give it a look."
            code = "\n".join([*(f"-- {' '.join(each.split())}" for each in (mark, *doubts)), code])
            asked = [mark, *doubts]

        def dataset_at(parts: Sequence[str]) -> str:
            if (name := self.datasets.at(parts)) == self.datasets.of.get(node.unique_id):
                raise Untranslatable("It reads its own rows, which no transformation can.")
            return self.read_as(name)

        try:
            code = tidied(with_dataset_names(code, dataset_at))
            analysis = analyse_sql(code, str)
        except BranchflowError as error:
            raise Untranslatable(error.message.splitlines()[0]) from None
        for note in self._frozen(node, _FROZEN):
            self.findings.change(node, note)
        for note in (*asked, *self._frozen(node, _BY_TARGET)):
            self.findings.ask(node, note)
        return Query(code, analysis)

    def has_values_of_the_run(self, node: Node) -> bool:
        return bool(self._frozen(node, _OF_THE_RUN))

    def _frozen(self, node: Node, notes: Mapping[str, str]) -> list[str]:
        if node.test_metadata:
            return []
        macros = (each.macro_sql for each in self.manifest.macros_of(node) if each.package_name != "dbt")
        text = "\n".join([node.raw_code, *macros])
        return [note for pattern, note in notes.items() if re.search(pattern, text)]
