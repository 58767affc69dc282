"""A snapshot as a history, and that history with the columns that dbt's readers expect."""

from collections.abc import Iterator

from ..definitions import Dataset, Mode
from ..references.sql_words import identifier
from .manifest import Node
from .modes import key_in

_KEY, _TIME = "dbt_unique_key", "dbt_changed_at"
"""For where dbt was given an expression."""


def _computed(node: Node) -> dict[str, str]:
    key, time = node.config.get("unique_key"), node.config.get("updated_at")
    parts = key if isinstance(key, list) else [key]
    wanted = {_KEY: (key, " || '|' || ".join(f"({each})" for each in parts)), _TIME: (time, str(time))}
    return {name: text for name, (given, text) in wanted.items() if given and key_in(given) is None}


def with_computed_columns(node: Node, code: str) -> str:
    columns = "".join(f", {text} as {name}" for name, text in _computed(node).items())
    return f"select *{columns}\nfrom (\n{code.strip()}\n) as snapshot_query" if columns else code


def history_for(node: Node, name: str) -> Dataset:
    key, time = key_in(node.config.get("unique_key")), key_in(node.config.get("updated_at"))
    deletes = node.config.get("hard_deletes") in ("invalidate", "new_record")
    return Dataset(
        name,
        source=False,
        mode=Mode.HISTORY,
        key=(_KEY,) if key is None else key,
        latest_by=_TIME if time is None else next(iter(time), None),
        close_missing=deletes or bool(node.config.get("invalidate_hard_deletes")),
    )


def differences(node: Node) -> Iterator[str]:
    yield "It starts anew: the versions that dbt has gathered stay in dbt's table."
    if node.config.get("strategy") != "check":
        yield "A change in any column but its time makes a new version, and nothing else does."
    elif node.config.get("check_cols") != "all":
        yield "A change in any column makes a new version, also outside its `check_cols`."
    if node.config.get("hard_deletes") == "new_record":
        yield "A key that is gone ends its last version, and gets no row of its own."


def in_dbts_form(node: Node, history: Dataset) -> str:
    names = node.config.get("snapshot_meta_column_names") or {}
    start, end = (each if history.latest_by else f"{each}::timestamp" for each in ("valid_from", "valid_to"))
    if current := node.config.get("dbt_valid_to_current"):
        end = f"coalesce({end}, {current})"
    parts = (f"coalesce({each}::varchar, '')" for each in (*map(identifier, history.key), start))
    columns = {
        "dbt_scd_id": "md5({})".format(" || '|' || ".join(parts)),
        "dbt_updated_at": start,
        "dbt_valid_from": start,
        "dbt_valid_to": end,
    } | ({"dbt_is_deleted": "'False'"} if node.config.get("hard_deletes") == "new_record" else {})
    lines = [f"* exclude ({', '.join(['valid_from', 'valid_to', *_computed(node)])})"]
    lines += (f"{text} as {identifier(names.get(name) or name)}" for name, text in columns.items())
    return "select\n    {}\nfrom {}".format(",\n    ".join(lines), identifier(history.name))
