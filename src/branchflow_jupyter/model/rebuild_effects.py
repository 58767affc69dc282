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
    sources = {name: renamed[name] if renamed.get(name) in had else name for name in has}
    sources = {name: old for name, old in sources.items() if name != old or name not in renamed.values()}
    said = [
        f"The column {field.name} ({field.type}) goes, with its values."
        for name, field in had.items()
        if name not in sources.values()
    ]
    for name, field in has.items():
        if (old := had.get(sources.get(name, ""))) is None:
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
    if after.rebuilt and after.rebuilt.of_own_rows:
        return [
            said,
            f"That was counted on {source}'s own copy. A rehearsal shows what approval makes of {target}'s rows.",
        ]
    return [said, since] if had != before.row_count else [said]


def unknown(source: str) -> str:
    return (
        f"Which columns and rows go is not known until it has run on {source}, or the request is rehearsed."
    )


def of_erasing(derived: Collection[str], exempt: Collection[str]) -> list[str]:
    also = f", and from what derives from it: {listed(derived)}" if derived else ""
    return [
        f"What the rebuild drops is erased from every earlier version, snapshot and log of it{also}. "
        "Every branch loses its copies of them.",
        *[f"The values stay in {listed(exempt)}, which the request exempts."] * bool(exempt),
        "It cannot be reverted. Backups, exports and saved notebooks are out of its reach.",
    ]


def drops_nothing(before: Result, after: Result) -> bool:
    """Whether a query kept every row and every column, so that only changed values could have erased anything."""
    counts, renamed = after.rebuilt, dict(after.rebuilt.renamed if after.rebuilt else ())
    kept = {renamed.get(field.name, field.name) for field in after.schema}
    all_rows = (
        counts is not None and counts.rows_after is not None and counts.rows_after >= counts.rows_before
    )
    return all_rows and all(field.name in kept for field in before.schema)
