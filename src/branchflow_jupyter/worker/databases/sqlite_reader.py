"""Reads from SQLite, where any column can hold anything. So the rows are put aside and looked at first."""

import re
from collections.abc import Callable, Sequence
from datetime import date, timedelta
from functools import partial
from typing import Any

import pyarrow as pa

from ...model.errors import Refused, listed
from ...model.types import Kind
from .sessions import Query, Reader, Since, Wanted, in_batches
from .sqlite import Sqlite
from .values import INEXACT, Convert, decimal_type, decimals, stream, unkept

_DECIMAL = re.compile(r"(?:decimal|numeric)\s*\(\s*(\d+)\s*(?:,\s*(\d+)\s*)?\)")
_ZONED = "{0} glob '*[0-9]Z' or {0} glob '*:[0-9][0-9]*[+-][0-9][0-9]*'"
_BY_AFFINITY = (("int", "integer"), ("char|clob|text|date|time", "text"), ("blob", "blob"), (".", "real"))
_NUMBERS = {"integer", "real"}


class SqliteReader(Sqlite, Reader):
    def open(self) -> None:
        self.open_as("ro")

    def read(self, query: Query, wanted: Wanted, since: Since | None) -> pa.RecordBatchReader:
        values = list[Any]()

        def bind(value: Any) -> str:
            if not isinstance(value, str | float | date):
                return self.literal(value)
            values.append(str(value) if isinstance(value, date) else value)
            return "?"

        # Only a view tells the declared types, and it takes no parameters.
        self.execute(f"create temp view `branchflow query` as select * from {query(lambda _: '(null)')}")
        described = [row[1:3] for row in self.execute("pragma temp.table_info(`branchflow query`)")]
        names = [name for name, _ in described]
        if twice := [name for name in names if name.rpartition(":")[0] in names and name[-1].isdigit()]:
            raise Refused(
                f"The query has two columns of one name: {twice[0].rpartition(':')[0]!r}. Nothing was written.",
                "Rename or drop one of them.",
            ).quoting_nothing()
        aliases = [f"c{place}" for place in range(len(names))]
        self.execute(f"create temp table `branchflow rows` ({', '.join(aliases)})")
        sql = f"insert into `branchflow rows` select * from {query(bind)}"
        if since and since.column.lower() in map(str.lower, names):
            sql += f" where {self._newer(since, bind)}"
        self.execute(sql, values)
        fields: list[tuple[str, pa.DataType, Convert]] = []
        for alias, (name, declared) in zip(aliases, described, strict=True):
            type_ = self._type_of(alias, name, declared.lower(), wanted)
            fields.append((name, type_, partial(_converted, name, type_)))
        named = ", ".join(
            f"{alias} as {self.quote(name)}" for alias, name in zip(aliases, names, strict=True)
        )
        rows = self.link.execute(f"select {named} from `branchflow rows`")
        return stream(fields, (zip(*each, strict=True) for each in in_batches(rows.fetchmany)))

    def _newer(self, since: Since, bind: Callable[[Any], str]) -> str:
        """Times are texts of many shapes and zones, which start with their day."""
        column, value = self.quote(since.column), since.value
        if isinstance(value, date):
            value = (value - timedelta(days=min(2, value.toordinal() - 1))).isoformat()[:10]
        other = "<>" if isinstance(value, str) else "="
        at_least = f"{column} >= {bind(value)} collate binary"
        return f"{at_least} or {column} is null or typeof({column}) {other} 'text'"

    def _has(self, test: str) -> bool:
        return bool(self.execute(f"select 1 from `branchflow rows` where {test} limit 1"))

    def _type_of(self, alias: str, name: str, declared: str, wanted: Wanted) -> pa.DataType:
        found = {kind for (kind,) in self.execute(f"select distinct typeof({alias}) from `branchflow rows`")}
        known, held = wanted.types.get(name.lower()), found - {"null"}
        kind = known.kind if known else None
        if name.lower() in wanted.declared and "blob" not in held and ("text" in held or kind is Kind.STRING):
            return pa.string()
        if not held:
            if known or not declared:
                return pa.null()
            held = {next(each for words, each in _BY_AFFINITY if re.search(words, declared))}
        if held <= _NUMBERS:
            if digits := _DECIMAL.match(declared):
                scale = int(digits[2] or 0)
                return decimal_type(name, (max(int(digits[1]), scale, 18), scale), wanted)
            if "bool" in declared and not self._has(f"{alias} not in (0, 1)"):
                return pa.bool_()
            # SQLite stores 2.0 as 2 in such a column, so the next rows may well have fractions.
            fractional = re.match("num|dec", declared) and not self._has(
                f"{alias} not between -9e15 and 9e15"
            )
            doubles = "real" in held or kind is Kind.DOUBLE or (fractional and kind is not Kind.LONG)
            return pa.float64() if doubles else pa.int64()
        if held == {"text"} and kind is not Kind.STRING and re.match("datetime|timestamp", declared):
            return pa.timestamp("us", "UTC" if self._has(_ZONED.format(alias)) else None)
        if held == {"text"}:
            return pa.date32() if declared == "date" and kind is not Kind.STRING else pa.string()
        if held == {"blob"}:
            return pa.binary()
        hint = f"Cast it in the query, or take it as text with `--type {name}=varchar`."
        raise unkept(name, f"has values of several types ({listed(sorted(held))})", hint)


def _converted(column: str, type_: pa.DataType, values: Sequence[Any]) -> pa.Array:
    try:
        if type_ == pa.bool_():
            return pa.array([None if value is None else bool(value) for value in values], type_)
        if type_ != pa.string() and not (pa.types.is_decimal(type_) or pa.types.is_temporal(type_)):
            return pa.array(values, type_)
        texts = pa.array([None if value is None else str(value) for value in values], pa.string())
        return decimals(column, texts, type_) if pa.types.is_decimal(type_) else texts.cast(type_)
    except INEXACT:
        what = (
            "has a text that is no date or time like its others"
            if pa.types.is_temporal(type_)
            else "has both fractions and whole numbers above 2⁵³"
        )
        hint = f"Convert it in the query, or take it as text with `--type {column}=varchar`."
        raise unkept(column, what, hint) from None


SESSION = SqliteReader
