"""A dataset's description, labels and owner, and the settings of dbt's that have no counterpart."""

from collections.abc import Iterator, Mapping
from typing import Any

from .. import limits
from ..errors import listed
from .findings import Findings
from .manifest import Manifest, Node

_USED = {
    *(
        "enabled",
        "materialized",
        "tags",
        "meta",
        "group",
        "alias",
        "schema",
        "database",
        "delimiter",
        "column_types",
    ),
    *("unique_key", "incremental_strategy", "strategy", "updated_at", "check_cols", "hard_deletes"),
    *("invalidate_hard_deletes", "snapshot_meta_column_names", "dbt_valid_to_current", "target_schema"),
    *("target_database", "severity", "where", "fail_calc", "warn_if", "error_if"),
}
_DEFAULTS = {
    "lookback": 1,
    "on_schema_change": "ignore",
    "on_configuration_change": "apply",
    "access": "protected",
}
_SHOWN_ONLY_BY_DBT = {"docs", "persist_docs", "quoting", "quote_columns", "static_analysis"}


def options_of(node: Node, manifest: Manifest, findings: Findings) -> dict[str, Any]:
    meta = node.source_meta | node.meta | (node.config.get("meta") or {})
    group = next((each for each in manifest.groups.values() if each.name == node.config.get("group")), None)
    owner = _person(meta.get("owner") or (group.owner if group else None))
    if others := sorted(meta.keys() - {"owner"}):
        findings.leave_out(node, f"Of its `meta`, only the owner has a place here, and not {listed(others)}.")
    description = _fitted(node, node.description or node.source_description, findings)
    return {"description": description, "labels": tuple(sorted(set(node.tags))), "owner": owner}


def column_descriptions(node: Node, findings: Findings) -> dict[str, str]:
    texts = {
        each.name.strip('"`'): _fitted(node, each.description, findings) for each in node.columns.values()
    }
    return {name: text for name, text in texts.items() if text}


def _person(owner: object) -> str:
    if isinstance(owner, Mapping):
        owner = owner.get("name") or owner.get("email")
    text = ", ".join(map(_person, owner)) if isinstance(owner, list) else str(owner or "")
    return " ".join(text.split())[: limits.NAME_LENGTH].strip()


def _fitted(node: Node, text: str, findings: Findings) -> str:
    if len(text := text.strip()) > limits.METADATA_CHARACTERS:
        findings.change(node, f"A description is cut to {limits.METADATA_CHARACTERS:,} characters.")
    return text[: limits.METADATA_CHARACTERS].strip()


def note_unused_settings(node: Node, findings: Findings) -> None:
    if names := sorted(set(_unused(node))):
        findings.leave_out(node, f"These settings have no counterpart here: {', '.join(names)}.")


def _unused(node: Node) -> Iterator[str]:
    for name, value in node.config.items():
        if (
            name not in {*_USED, *_SHOWN_ONLY_BY_DBT}
            and value != _DEFAULTS.get(name)
            and _is_set(name, value)
        ):
            yield name
    if node.constraints or any(each.constraints for each in node.columns.values()):
        yield "constraints"
    if _is_set("freshness", node.freshness):
        yield "freshness"


def _is_set(name: str, value: object) -> bool:
    if isinstance(value, Mapping):
        return (
            bool(value.get("enforced"))
            if name == "contract"
            else any(_is_set(*each) for each in value.items())
        )
    return bool(value) or (name == "full_refresh" and value is False)
