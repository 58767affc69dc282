"""The refresh mode in which an incremental model or a snapshot keeps the rows that it keeps in dbt.

dbt's filter picks the new rows out of a whole table. Here a step is given its feed's batches, so the same mode is right
only for some queries. The others are in replace mode, which gives what `--full-refresh` gives.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

from .. import feeds
from ..definitions import NO_FEED, Dataset, Definitions, Mode, Transformation
from ..errors import refusal_of
from ..feed_rules import check_feed
from ..leading import starts_from
from ..leading_sql import aggregates
from ..modes import refresh_of
from ..reading import Reading
from ..sql_tables import tables_in
from ..sql_tree import Node as Tree
from ..sql_tree import called, nodes_in, tree_of
from .manifest import Node

_COLUMN = re.compile(r'\w+|"[^"]+"|`[^`]+`')
_BY_ROW = (None, "default", "append", "merge", "delete+insert")
_KEEPS_ROWS = re.compile(
    r"\s*(grant|revoke|analyze|vacuum|comment|create\s+(unique\s+)?index)\b[^;]*;?\s*", re.I
)


@dataclass(frozen=True)
class Choice:
    dataset: Dataset
    feed: str | None = None
    note: str = ""
    when_named: bool = False
    """Whether new rows in its inputs leave it as it is."""


def key_in(value: object) -> tuple[str, ...] | None:
    """None where dbt was given an expression."""
    texts = value if isinstance(value, list) else str(value or "").split(",")
    names = [text for each in texts if (text := str(each).strip())]
    return tuple(each.strip('"`') for each in names) if all(map(_COLUMN.fullmatch, names)) else None


def _only_appends(node: Node) -> bool:
    strategy = node.config.get("incremental_strategy")
    return strategy == "append" or not node.config.get("unique_key")


def _why_not_by_row(node: Node) -> str | None:
    """Why what dbt does to its table is neither an append nor an upsert."""
    strategy, key = node.config.get("incremental_strategy"), key_in(node.config.get("unique_key"))
    hooks = (each["sql"] for name in ("pre-hook", "post-hook") for each in node.config.get(name) or ())
    if strategy not in _BY_ROW:
        return f"No mode does what the strategy {strategy!r} does."
    if not all(map(_KEEPS_ROWS.fullmatch, hooks)):
        return "A hook may remove or change its rows."
    if _only_appends(node):
        return None
    if not key:
        return "Its key is an expression."
    tested = {each.strip('"`').lower() for each in node.primary_key}
    if strategy == "delete+insert" and not (tested and tested <= set(map(str.lower, key))):
        return "With `delete+insert` a key may have many rows, and no test says that it has one."
    return None


def sources_to_grow(definitions: Definitions, filtered: Mapping[str, Node]) -> set[str]:
    """Those that are read only to append their new rows. Any other reader needs a source as it now is."""
    steps = definitions.transformations
    appending = (name for name, node in filtered.items() if _only_appends(node) and not _why_not_by_row(node))
    fed = {name: _appendable(definitions, steps[name]) for name in appending}
    read_whole = {each for name, step in steps.items() for each in step.inputs if each != fed.get(name)}
    return {each for each in fed.values() if each and definitions.datasets[each].source} - read_whole


def for_incremental(
    definitions: Definitions, node: Node, step: Transformation, *, filtered: bool, frozen: bool
) -> Choice:
    """`frozen` says that its SQL has values that can differ in each of dbt's runs."""
    if why := _why_not_by_row(node):
        return in_replace_mode(step, why)
    if not _only_appends(node):
        return _upserting(definitions, step, key_in(node.config.get("unique_key")) or (), filtered=filtered)
    appended = Dataset(step.name, source=False, mode=Mode.APPEND)
    if filtered:
        feed = _appendable(definitions, step)
        grows = feed and definitions.mode(feed) is Mode.APPEND
        if feed and grows and (choice := _fed_by(definitions, step, appended, feed)):
            return choice
        return in_replace_mode(step, "Without its filter, appending would repeat or miss rows.")
    if frozen:
        return in_replace_mode(step, "Its variables no longer change, so appending would repeat rows.")
    reached = (
        definitions.transformations.get(each) for each in (step.name, *feeds.reached(definitions, step))
    )
    # On another day the same input gives other rows.
    if any(each and each.needs.reads_clock for each in reached):
        return _when_named(step, appended)
    return _whole_each_time(definitions, step, appended)


def for_snapshot(definitions: Definitions, step: Transformation, history: Dataset) -> Choice:
    feed = definitions.datasets[step.inputs[0]] if len(step.inputs) == 1 else None
    # The rows that an upsert changed are all that a history by the same key needs.
    if feed and (feed.mode, feed.key) == (Mode.UPSERT, history.key) and _goes_row_by_row(step, feed.name):
        return _fed_by(definitions, step, history, feed.name) or _when_named(step, history)
    return _whole_each_time(definitions, step, history)


def in_replace_mode(step: Transformation, why: str) -> Choice:
    note = f"It is in replace mode, which gives the rows of `--full-refresh`. {why}"
    return Choice(Dataset(step.name, source=False), note=note)


def _upserting(
    definitions: Definitions, step: Transformation, key: tuple[str, ...], *, filtered: bool
) -> Choice:
    """Where dbt has a filter, it too leaves old rows as they are when only a joined table changes."""
    several = len(feeds.candidates(definitions, step)) > 1
    if several and not filtered:
        return in_replace_mode(
            step, "An upsert would run for one of its inputs, and miss changes in the others."
        )
    if feed := _origin(definitions, step):
        by_row = definitions.mode(feed) is not Mode.HISTORY and _appendable(definitions, step) == feed
        upserted = Dataset(step.name, source=False, mode=Mode.UPSERT, key=key)
        if (by_row or not _accumulates(definitions, feed)) and (
            choice := _fed_by(definitions, step, upserted, feed)
        ):
            waits = " As with dbt's filter, a change in its other inputs alone waits for the next." * several
            return replace(choice, note=f"{choice.note}{waits} A null or repeated key is refused.")
    return in_replace_mode(step, "Its rows do not follow from one batch of one input, as an upsert's must.")


def _origin(definitions: Definitions, step: Transformation) -> str | None:
    """Its only possible feed, or else the one that its rows start from."""
    if len(found := feeds.candidates(definitions, step)) == 1:
        return found[0]
    name = starts_from(definitions, step)
    while name and feeds.passes_on(definitions, name):
        name = starts_from(definitions, definitions.transformations[name])
    return name


def _appendable(definitions: Definitions, step: Transformation) -> str | None:
    """The input each of whose rows gives its own rows, whatever the other inputs come to hold."""
    first, tree = starts_from(definitions, step), list(nodes_in(tree_of(step.sql)))
    picks = any(each.get("class") == "SUBQUERY" or each.get("join_type", "LEFT") != "LEFT" for each in tree)
    return first if first and _goes_row_by_row(step, first) and not (picks and step.inputs[1:]) else None


def _whole_each_time(definitions: Definitions, step: Transformation, dataset: Dataset) -> Choice:
    """A dataset that accumulates would give it only its new rows."""
    found = feeds.candidates(definitions, step)
    is_whole = len(found) == 1 and not _accumulates(definitions, found[0])
    return (is_whole and _fed_by(definitions, step, dataset, found[0])) or _when_named(step, dataset)


def _when_named(step: Transformation, dataset: Dataset) -> Choice:
    return Choice(
        dataset, NO_FEED if step.inputs else None, f"It is in {dataset.mode} mode.", when_named=True
    )


def _accumulates(definitions: Definitions, name: str) -> bool:
    return refresh_of(definitions.mode(name)).accumulates


def _fed_by(definitions: Definitions, step: Transformation, dataset: Dataset, feed: str) -> Choice | None:
    """The feed is named only where it has to be."""
    for named in (None, feed):
        tried = replace(step, feed=named)
        after = definitions.changed({("transformation", step.name): tried, ("dataset", step.name): dataset})
        if refusal_of(lambda: check_feed(after, tried, lambda _: None, _no_library)) is None:  # noqa: B023
            note = f"It is in {dataset.mode} mode, and takes each batch of {feed!r} once."
            return Choice(dataset, named, note) if feeds.feed_of(after, tried) == feed else None
    return None


def _no_library(address: str) -> Reading:
    raise AssertionError(address)


def _goes_row_by_row(step: Transformation, feed: str) -> bool:
    tree = tree_of(step.sql)
    once = [each.parts[-1].lower() for each in tables_in(tree)].count(feed.lower()) == 1
    read = [node["table_name"].lower() for node in nodes_in(tree) if node.get("type") == "BASE_TABLE"]
    shared = {name for name in read if read.count(name) > 1} - {each.lower() for each in step.inputs}
    return once and not shared and not any(map(_mixes_rows, nodes_in(tree)))


def _mixes_rows(node: Tree) -> bool:
    return bool(
        node.get("class") == "WINDOW"
        or called(node) in aggregates()
        or node.get("group_sets")
        or node.get("aggregate_handling") == "FORCE_AGGREGATES"
        or node.get("sample")
        or node.get("join_type") in ("RIGHT", "FULL", "OUTER")
        or node.get("ref_type") == "POSITIONAL"
        or node.get("type") in ("SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "PIVOT")
        or any(each["type"] != "ORDER_MODIFIER" for each in node.get("modifiers", ()))
    )
