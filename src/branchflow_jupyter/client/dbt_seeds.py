"""Reads a seed's file with the types that dbt gives it, since the models were written for those."""

import csv
from pathlib import Path

import duckdb
import pyarrow as pa

from ..model.dbt import dialects
from ..model.dbt.findings import Findings
from ..model.dbt.manifest import Manifest, Node
from ..model.errors import Invalid, counted, listed
from ..model.types import literal, quoted

_WHOLE = r"[-+]?\d+(\.0*)?"
_TRIED = {
    "integer": _WHOLE,
    "bigint": _WHOLE,
    "double": r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?",
    "date": r"\d{4}-\d\d?-\d\d?",
    "timestamp": r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d.*",
    "boolean": "(?i)true|false",
}
_AGAIN = "Correct it, and import again. Nothing was changed."


def read_seed(
    root: Path, node: Node, manifest: Manifest, findings: Findings
) -> tuple[pa.Table, dict[str, str]]:
    """Its rows, and each column's type."""
    texts, adapter = _texts(root, node, manifest), manifest.metadata.adapter_type or dialects.DUCKDB
    given = {name.strip('"`').lower(): text for name, text in (node.config.get("column_types") or {}).items()}
    types, padded = {}, []
    with duckdb.connect() as connection:
        connection.execute("set TimeZone = 'UTC'").register("seed", texts)

        def holds(name: str, pattern: str, type_: str) -> bool:
            fits = f"regexp_full_match(trim({quoted(name)}), {literal(pattern)})"
            fits += f" and try_cast({quoted(name)} as {type_}) is not null"
            return (
                not connection.sql(f"from seed where {quoted(name)} is not null and not ({fits})")
                .limit(1)
                .fetchall()
            )

        for name in texts.column_names:
            if name.lower() in given:
                declared = dialects.type_in(given[name.lower()], adapter)
                types[name] = declared.sql if declared else "varchar"
                if declared is None:
                    findings.change(node, f"{name!r} is text, since no column can be {given[name.lower()]}.")
                continue
            types[name] = next((each for each, form in _TRIED.items() if holds(name, form, each)), "varchar")
            padded += [name] * (
                _TRIED.get(types[name]) == _WHOLE and not holds(name, r"0|[^0].*|0\..*", "double")
            )
        columns = ", ".join(f"{quoted(name)}::{type_} as {quoted(name)}" for name, type_ in types.items())
        try:
            rows = connection.sql(f"select {columns} from seed").to_arrow_table()
        except duckdb.Error as error:
            cause = str(error).splitlines()[0]
            raise Invalid(
                f"The seed {node.name!r} does not fit its `column_types`. {cause}", _AGAIN
            ) from None
    if padded:
        findings.change(
            node,
            f"As in dbt, the numbers in {listed(padded)} lose their leading zeros. `column_types` keeps them.",
        )
    return rows, types


def _texts(root: Path, node: Node, manifest: Manifest) -> pa.Table:
    own = node.package_name == manifest.metadata.project_name
    place = Path(
        "" if own else f"dbt_packages/{node.package_name}", node.original_file_path.replace("\\", "/")
    )
    if place.is_absolute() or ".." in place.parts:
        raise Invalid(f"The seed {node.name!r} lies outside the project's folder.", "Move it inside.")
    try:
        with (root / place).open(encoding="utf-8-sig", newline="") as file:
            names, *rows = [
                *csv.reader(file, delimiter=node.config.get("delimiter") or ",", strict=True)
            ] or [[]]
    except (OSError, UnicodeError, csv.Error, TypeError) as error:
        raise Invalid(f"The seed {place} cannot be read: {error}.", _AGAIN) from None
    names = [name.strip() for name in names]
    if not (names and all(names)) or len(set(map(str.lower, names))) < len(names):
        raise Invalid(f"The seed {place} lacks a column's name, or has one twice.", _AGAIN)
    rows = [row or [""] for row in rows if row or len(names) == 1]
    for number, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise Invalid(
                f"Row {number:,} of {place} has {counted(len(row), 'value')}, and not {len(names)}.", _AGAIN
            )
    cells = (
        [None if row[place].lower() in ("", "null") else row[place] for row in rows]
        for place in range(len(names))
    )
    return pa.table([pa.array(each, pa.string()) for each in cells], names=names)
