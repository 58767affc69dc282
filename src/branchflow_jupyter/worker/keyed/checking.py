"""Refuses a batch in which it is not clear what a key's row is."""

from ...model.errors import Invalid, counted
from ...model.errors import listed as in_words
from ...model.masking import cut
from .tables import Tables, listed, named


def check_batch(tables: Tables) -> bool:
    """Returns whether a key repeats."""
    keying, name = tables.keying, tables.job.splitting.dataset
    needed = (*keying.key, *filter(None, [keying.latest_by]))
    counts = ", ".join(f"count(*) - count({named(field)})" for field in needed)
    for field, count in zip(
        needed, tables.connection.execute(f"select {counts} from batch").fetchall()[0], strict=True
    ):
        if count:
            role = "says which row is the latest" if field == keying.latest_by else "is in the key"
            raise Invalid(
                f"{field.name!r} {role} of {name!r}, and is null in {counted(count, 'new row')}. Nothing was written.",
                "Fill it in, or leave those rows out.",
            ).quoting_nothing()
    if not (repeated := _repeated(tables, "batch", tables.key)):
        return False
    hint = "Say which row wins with `--latest-by COL`, or keep one row for each key."
    if keying.keeps_versions and tables.job.held.files:
        hint = "Keep one row for each key."  # Its first rows fixed how it is dated.
    if latest := keying.latest_by:
        hint = f"Give `--latest-by` a column that tells them apart, or keep one row for each key and {latest.name!r}."
        if not (repeated := _repeated(tables, "(select distinct * from batch)", listed(needed))):
            return True
    count, example = repeated
    rows = f"different rows with the same {latest.name!r}" if latest else "more than one row"
    key = in_words(each.name for each in keying.key)
    what = f"A batch for {name!r} has {rows} for {counted(count, 'key')} of {key}"
    raise Invalid(
        f"{what}, such as {cut(example, 100)}. Nothing was written.",
        hint,
        discreet=f"{what}. Nothing was written.",
    )


def _repeated(tables: Tables, rows: str, columns: str) -> tuple[int, str] | None:
    text = ", ".join(f"{named(field)}::varchar" for field in tables.keying.key)
    ((count, example),) = tables.connection.execute(
        f"select count(distinct ({tables.key})), min(concat_ws(', ', {text})) "
        f"from (select {columns} from {rows} group by all having count(*) > 1)"
    ).fetchall()
    return (count, example) if count else None
