"""One column of each of the fourteen types, with the values that are hardest to carry."""

import datetime
from decimal import Decimal

import pyarrow as pa

_STRUCT = pa.struct([("n", pa.int64()), ("tags", pa.list_(pa.string()))])
_LATE = datetime.datetime(2262, 4, 12, 0, 0, 0, 1)

# Name, type as shown, Arrow type, values, and the same values in SQL.
CASES = [
    ("integer", "Integer", pa.int32(), [-(2**31), None, 7], ["(-2147483648)::int", "7"]),
    ("long", "Long", pa.int64(), [2**63 - 1, None, 7], ["9223372036854775807", "7"]),
    ("float", "Float", pa.float32(), [1.5, None, float("inf")], ["1.5::float", "'inf'::float"]),
    ("double", "Double", pa.float64(), [0.1 + 0.2, None, -1e300], ["0.30000000000000004::double", "-1e300"]),
    (
        "decimal",
        "Decimal(19,2)",
        pa.decimal128(19, 2),
        [Decimal("99999999999999999.99"), None, Decimal("-0.10")],
        ["99999999999999999.99", "-0.10"],
    ),
    ("boolean", "Boolean", pa.bool_(), [True, None, False], ["true", "false"]),
    ("string", "String", pa.string(), ["é🙂'", None, ""], ["'é🙂'''", "''"]),
    (
        "date",
        "Date",
        pa.date32(),
        [datetime.date(1, 1, 1), None, datetime.date(9999, 12, 31)],
        ["date '0001-01-01'", "date '9999-12-31'"],
    ),
    (
        "timestamp",
        "Timestamp",
        pa.timestamp("us"),
        [_LATE, None, datetime.datetime(1969, 12, 31)],
        ["timestamp '2262-04-12 00:00:00.000001'", "timestamp '1969-12-31'"],
    ),
    (
        "zoned",
        "Timestamp with time zone",
        pa.timestamp("us", "UTC"),
        [_LATE.replace(tzinfo=datetime.UTC), None, datetime.datetime(2024, 3, 31, 1, tzinfo=datetime.UTC)],
        ["timestamptz '2262-04-12 00:00:00.000001+00'", "timestamptz '2024-03-31 03:00+02'"],
    ),
    ("binary", "Binary", pa.binary(), [b"\x00\xff", None, b""], [r"'\x00\xff'::blob", "''::blob"]),
    (
        "array",
        "Array<Long>",
        pa.list_(pa.int64()),
        [[2**53 + 1, None], None, []],
        ["[9007199254740993, null]", "[]"],
    ),
    (
        "struct",
        "Struct<n: Long, tags: Array<String>>",
        _STRUCT,
        [{"n": 2**53 + 1, "tags": ["a"]}, None, {"n": None, "tags": None}],
        ["{n: 9007199254740993, tags: ['a']}", "{n: null, tags: null}"],
    ),
    (
        "map",
        "Map<String, Long>",
        pa.map_(pa.string(), pa.int64()),
        [[("a", 2**53 + 1), ("b", None)], None, []],
        ["map {'a': 9007199254740993, 'b': null}", "map {}"],
    ),
]

ALL_TYPES = pa.table(
    {"row": [1, 2, 3], **{name: pa.array(values, type_) for name, _, type_, values, _ in CASES}}
)
SHOWN = {"row": "Long", **{name: shown for name, shown, *_ in CASES}}
_COLUMNS = (f'unnest([{first}, null, {last}]) as "{name}"' for name, *_, (first, last) in CASES)
ALL_TYPES_SQL = f"select unnest([1, 2, 3]::bigint[]) as row, {', '.join(_COLUMNS)}"
