"""What a request says of a rebuild."""

from collections.abc import Collection

from .errors import counted, listed
from .rebuilds import Line, to_execute
from .results import Result
from .types import by_name


def how(line: Line, target: str) -> str:
    last = to_execute(line)[-1]
    if last.from_inputs:
        return "It is computed anew from all of its inputs."
    if last.query:
        return f"It is rebuilt by a query, from the rows that {target} has at approval."
    return "It goes back to what it was before its rebuild, and then takes the batches that have come since."


def columns(before: Result, after: Result) -> list[str]:
    had, has = by_name(before.schema), by_name(after.schema)
    renamed = {new.lower(): old.lower() for new, old in (after.rebuilt.renamed if after.rebuilt else ())}
    renamed = {
        new: old
        for new, old in renamed.items()
        if new in has and new not in had and old in had and old not in has
    }
    said = [
        f"The column {field.name} ({field.type}) goes, with its values."
        for name, field in had.items()
        if name not in has and name not in renamed.values()
    ]
    for name, field in has.items():
        if (old := had.get(renamed.get(name, name))) is None:
            said.append(f"The column {field.name} ({field.type}) is new.")
            continue
        if old.name != field.name:
            said.append(f"The column {old.name} is renamed to {field.name}.")
        if str(old.type) != str(field.type):
            said.append(f"The column {field.name} changes from {old.type} to {field.type}.")
    return said or ["No column goes, and no type changes."]


def rows(before: Result, after: Result, source: str, target: str) -> list[str]:
    """They were counted when the branch rebuilt it."""
    had = after.rebuilt.rows_before if after.rebuilt else before.row_count
    has = (
        after.rebuilt.rows_after
        if after.rebuilt and after.rebuilt.rows_after is not None
        else after.row_count
    )
    if has < had:
        said = f"{had - has:,} of its {counted(had, 'row')} {'go' if had - has > 1 else 'goes'}, leaving {has:,}."
    else:
        said = f"It has {counted(has, 'row')}, {f'{has - had:,} more than' if has > had else 'as many as'} before."
    since = f"That was counted on {source}. Approval rebuilds what {target} has then, now {before.row_count:,} rows."
    return [said, since] if had != before.row_count else [said]


def unknown(source: str) -> str:
    return (
        f"Which columns and rows go is not known until it has run on {source}, or the request is rehearsed."
    )


def of_erasing(derived: Collection[str], exempt: Collection[str]) -> list[str]:
    also = f", and from what derives from it: {listed(derived)}" if derived else ""
    return [
        f"Approval erases what the rebuild drops from every earlier version, snapshot and log of it{also}. "
        "Every branch loses its copies of them.",
        *[f"The values stay in {listed(exempt)}, which the request exempts."] * bool(exempt),
        "It cannot be reverted. Backups, exports and saved notebooks are out of its reach.",
    ]
