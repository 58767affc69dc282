"""The refresh mode in which an incremental model or a snapshot keeps the rows that it keeps in dbt.

dbt's filter picks the new rows out of a whole table. Here a step is given its feed's batches, so the same mode is right
only for some queries. The others are in replace mode, which gives what `--full-refresh` gives.
"""

import re
from collections.abc import Iterator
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
_WHOLE = (
    "It is in replace mode, which gives what `--full-refresh` gives and recomputes what changed where it can"
)
_WHEN_NAMED = (
    "As in dbt, it takes its inputs as they are whenever it is named, or run by `--all` or a schedule."
)


@dataclass(frozen=True)
class Choice:
    dataset: Dataset
    feed: str | None = None
    note: str = ""


def key_in(value: object) -> tuple[str, ...] | None:
    """None where dbt was given an expression."""
    texts = value if isinstance(value, list) else str(value or "").split(",")
    names = [text for each in texts if (text := str(each).strip())]
    return tuple(each.strip('"`') for each in names) if all(map(_COLUMN.fullmatch, names)) else None


def only_appends(node: Node) -> bool:
    strategy = node.config.get("incremental_strategy")
    by_key = strategy != "append" and node.config.get("unique_key")
    return (
        node.materialized == "incremental"
        and not by_key
        and strategy not in ("insert_overwrite", "microbatch")
    )


def source_to_grow(definitions: Definitions, step: Transformation) -> str | None:
    """The source whose new rows a filtered model without a key appends, if it reads that directly."""
    first = starts_from(definitions, step)
    is_source = first and definitions.datasets[first].source
    return first if first and is_source and _goes_row_by_row(step, first) else None


def for_incremental(definitions: Definitions, node: Node, step: Transformation, *, filtered: bool) -> Choice:
    whole, key = definitions.datasets[step.name], key_in(node.config.get("unique_key"))
    if only_appends(node):
        appended = replace(whole, mode=Mode.APPEND)
        if not filtered:
            return _whole_each_time(definitions, step, appended, "It is in append mode.")
        feed = source_to_grow(definitions, step)
        if (
            feed
            and _accumulates(definitions, feed)
            and (choice := _fed_by(definitions, step, appended, feed))
        ):
            return replace(choice, note=f"It is in append mode, and takes each import into {feed!r} once.")
        return Choice(whole, note=f"{_WHOLE}. With no key and no filter, appending would repeat its rows.")
    if not key or node.config.get("incremental_strategy") in ("insert_overwrite", "microbatch"):
        return Choice(whole, note=f"{_WHOLE}. In dbt it replaces rows by something else than key columns.")
    way = list(_way_back(definitions, step))
    if way and not _accumulates(definitions, way[-1]):
        fits = True
    else:
        fits = (
            len(way) == 1 and definitions.mode(way[0]) is not Mode.HISTORY and _goes_row_by_row(step, way[0])
        )
    if fits and (choice := _fed_by(definitions, step, replace(whole, mode=Mode.UPSERT, key=key), way[-1])):
        note = f"It is in upsert mode, and runs for each batch of {way[-1]!r}. A null or repeated key is refused."
        return replace(choice, note=note)
    return Choice(
        whole, note=f"{_WHOLE}. Its rows do not follow from one batch of one input, as an upsert's must."
    )


def for_snapshot(definitions: Definitions, step: Transformation, history: Dataset) -> Choice:
    return _whole_each_time(definitions, step, history, "It is in history mode.")


def _whole_each_time(definitions: Definitions, step: Transformation, dataset: Dataset, note: str) -> Choice:
    """A dataset that accumulates would give it only its new rows."""
    found = feeds.candidates(definitions, step)
    is_whole = len(found) == 1 and not _accumulates(definitions, found[0])
    if is_whole and (choice := _fed_by(definitions, step, dataset, found[0])):
        return replace(choice, note=f"{note} It runs for each batch of {found[0]!r}.")
    return Choice(dataset, NO_FEED if found else None, f"{note} {_WHEN_NAMED}")


def _accumulates(definitions: Definitions, name: str) -> bool:
    return refresh_of(definitions.mode(name)).accumulates


def _way_back(definitions: Definitions, step: Transformation) -> Iterator[str]:
    """The inputs that its rows start from, as far as a possible feed."""
    while name := starts_from(definitions, step):
        yield name
        if not feeds.passes_on(definitions, name):
            return
        step = definitions.transformations[name]


def _fed_by(definitions: Definitions, step: Transformation, dataset: Dataset, feed: str) -> Choice | None:
    """The feed is named only where it has to be."""
    for named in (None, feed):
        tried = replace(step, feed=named)
        after = definitions.changed({("transformation", step.name): tried, ("dataset", step.name): dataset})
        if refusal_of(lambda: check_feed(after, tried, lambda _: None, _no_library)) is None:  # noqa: B023
            return Choice(dataset, named) if feeds.feed_of(after, tried) == feed else None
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
