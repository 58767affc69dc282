"""A batch's rows take the place of those with their keys. A deleted key leaves a mark with its time."""

from .tables import Tables, alike, named


def upsert(tables: Tables, *, repeats: bool) -> bool:
    """Returns whether the marks change."""
    keying, key, deleted = tables.keying, tables.key, tables.deleted("new")
    latest, winners = keying.latest_by and named(keying.latest_by), "batch"
    tables.make("old", f"from held semi join batch using ({key})")
    if latest:
        newest = f" qualify row_number() over (partition by {key} order by {latest} desc) = 1" * repeats
        known = f"select {key}, {latest} from old union all select {key}, {latest} from marks"
        newer = f"{alike(keying.key, 'new', 'known')} and known.{latest} > new.{latest}"
        winners = f"(select new.* from (from batch{newest}) as new anti join ({known}) as known on {newer})"
    living = f"(from old where not {tables.deleted('old')})"
    same = alike(tables.schema, "new", "old")
    tables.make("changes", f"select new.* from {winners} as new anti join {living} as old on {same}")
    tables.make("edits", f"select file, place, true as dropped from old semi join changes using ({key})")
    tables.connection.execute(f"create view fresh as from changes as new where not {deleted}")
    if not keying.latest_by:
        return False
    ended = (
        f"select {tables.only((*keying.key, keying.latest_by), 'new')} from changes as new where {deleted}"
    )
    if not (tables.any_in(ended) or tables.any_in(f"from marks semi join changes using ({key})")):
        return False
    tables.make("new_marks", f"from marks anti join changes using ({key}) union all {ended}")
    return True
