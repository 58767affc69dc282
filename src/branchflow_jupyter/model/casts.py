"""How a hint spells a cast, in the language of whoever gave the rows."""

from .types import Kind, Type, quoted

_IN_PYTHON = {
    Kind.INTEGER: ("{x}.astype('Int32')", "pl.Int32"),
    Kind.LONG: ("{x}.astype('Int64')", "pl.Int64"),
    Kind.FLOAT: ("{x}.astype('float32')", "pl.Float32"),
    Kind.DOUBLE: ("{x}.astype('float64')", "pl.Float64"),
    Kind.DECIMAL: (
        "{x}.round({s}).astype('string').astype(pd.ArrowDtype(pa.decimal128({p}, {s})))",
        "pl.Decimal({p}, {s})",
    ),
    Kind.BOOLEAN: ("{x}.astype('boolean')", "pl.Boolean"),
    Kind.STRING: ("{x}.astype('string')", "pl.String"),
    Kind.DATE: ("pd.to_datetime({x}).dt.date", "pl.Date"),
    Kind.TIMESTAMP: ("pd.to_datetime({x}).dt.tz_localize(None)", "pl.Datetime('us')"),
    Kind.TIMESTAMPTZ: ("pd.to_datetime({x}, utc=True)", "pl.Datetime('us', 'UTC')"),
    Kind.BINARY: ("{x}.astype(pd.ArrowDtype(pa.binary()))", "pl.Binary"),
}


def how_to_cast(column: str | None, type_: Type, *, in_python: bool) -> str:
    """What follows "Cast it". `column` is None for a nested field, which no short example reaches."""
    if column is None or (in_python and type_.kind not in _IN_PYTHON):
        return f" to {type_.sql}"
    if not in_python:
        return f", as in `cast({column if column.isidentifier() else quoted(column)} as {type_.sql})`"
    pandas, polars = (
        form.format(x=f"frame[{column!r}]", p=type_.precision, s=type_.scale)
        for form in _IN_PYTHON[type_.kind]
    )
    return f", as in `{pandas}` in pandas or `pl.col({column!r}).cast({polars})` in Polars"
