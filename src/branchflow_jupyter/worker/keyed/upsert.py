"""A batch's rows take the place of those with their keys. A deleted key leaves a mark with its time."""

from .tables import Tables, alike, named


def upsert(tables: Tables, *, repeats: bool) -> None:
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
    tables.view("fresh", f"from changes as new where not {deleted}")
    if keying.latest_by:
        tables.make(
            "new_marks",
            f"select {tables.only((*keying.key, keying.latest_by), 'new')} "
            f"from changes as new anti join marks using ({key}, {latest}) where {deleted}",
        )
