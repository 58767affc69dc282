"""Digits below a microsecond are cut by one rule, and `Written.cut` tells what they were."""

import json
from datetime import date, datetime
from decimal import Decimal
from itertools import count

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter.engines.pool import RunWorkers, shared_pool
from branchflow_jupyter.frames.convert import batches_of
from branchflow_jupyter.model import contract
from branchflow_jupyter.model.definitions import Language
from branchflow_jupyter.model.files import FileOptions
from branchflow_jupyter.worker.protocol import (
    Accept,
    Confinement,
    ImportFile,
    ImportFrame,
    Output,
    PythonStep,
    Sql,
    SqlStep,
    Written,
)

from ..every_type import ALL_TYPES
from ..support import read

NS = pa.timestamp("ns")
REGISTRY = contract.Registry("rows")
OUTPUT = Output(REGISTRY, {})
NOTE = "Digits below a microsecond were cut from 't'."


class Writer:
    """Has real workers write rows. Each method gives the reply, and leaves the rows in `stored`."""

    def __init__(self, folder):
        self.folder, self.numbers = folder, count()
        self.confinement = Confinement(str(folder), str(folder))

    def path(self):
        return self.folder / str(next(self.numbers))

    def ask(self, job, language=Language.SQL):
        path = str(self.path())
        with RunWorkers(shared_pool()).worker(language) as worker:
            written = worker.ask(
                job,
                Written,
                admit=lambda offered: Accept(contract.admit(offered, REGISTRY, {}, 1), REGISTRY, path),
            )
        self.stored = pq.read_table(path)
        return written

    def imported(self, path, name):
        return self.ask(ImportFile(self.confinement, str(path), name, FileOptions(), OUTPUT))

    def frame(self, frame):
        batches = batches_of(frame, (), [], what="It is")
        with pa.ipc.new_stream(path := self.path(), batches.schema) as stream:
            for batch in batches:
                stream.write_batch(batch)
        return self.ask(ImportFrame(self.confinement, str(path), OUTPUT))

    def parquet(self, table, **options):
        pq.write_table(table, path := self.path(), **options)
        return self.imported(path, "rows.parquet")

    def text(self, text, name):
        (path := self.path()).write_text(text)
        return self.imported(path, name)

    def sql(self, code):
        return self.ask(SqlStep(self.confinement, Sql(code, ()), OUTPUT))

    def python(self, code):
        job = PythonStep("rows", code, {}, {}, {}, None, {}, str(self.folder), OUTPUT, appends=False)
        return self.ask(job, Language.PYTHON)


@pytest.fixture
def write(tmp_path):
    return Writer(tmp_path)


def by_every_path(write, texts):
    rows = [{"id": number, "t": text} for number, text in enumerate(texts)]
    table = pa.Table.from_pylist(rows).cast(pa.schema({"id": pa.int64(), "t": NS}))
    yield write.frame(table)
    yield write.frame(table.to_pandas())
    yield write.frame(table.to_pandas().astype({"t": object}))
    yield write.frame(pl.from_arrow(table))
    yield write.parquet(table)
    yield write.parquet(table, use_deprecated_int96_timestamps=True)
    yield write.text("id,t\n" + "".join(f"{row['id']},{row['t'] or ''}\n" for row in rows), "rows.csv")
    yield write.text(json.dumps(rows), "rows.json")
    yield write.sql(
        f"select unnest(range({len(texts)})) as id, unnest({texts}::timestamp_ns[]) as t".replace(
            "None", "null"
        )
    )
    yield write.python(
        f"import pandas as pd\ndef transform(): return pd.DataFrame({rows}).astype({{'t': 'datetime64[ns]'}})"
    )


def test_every_path_floors_and_gives_the_same_digest(write):
    texts = ["1969-12-31 23:59:59.999999999", None, "2024-01-31 10:00:00.0000019", "2024-01-31 10:00:00"]
    floors = [
        datetime(1969, 12, 31, 23, 59, 59, 999999),
        None,
        datetime(2024, 1, 31, 10, 0, 0, 1),
        datetime(2024, 1, 31, 10),
    ]
    cuts = set()

    for written in by_every_path(write, texts):
        assert write.stored["t"].to_pylist() == floors
        assert written.notes.count(NOTE) == 1
        cuts.add(written.cut)

    # Stored identities hold such digests, so this one must never change.
    assert cuts == {"b38a5ca314fe7311"}


def test_it_is_empty_when_the_digits_are_zeros(write):
    for written in by_every_path(write, ["2024-01-31 10:00:00.000001000", None]):
        assert (written.cut, NOTE in written.notes) == ("", False)


def test_the_order_of_rows_columns_and_batches_does_not_count(write):
    table = ALL_TYPES.append_column("t", pa.array(range(len(ALL_TYPES)), NS))
    reverse = table.take(list(range(len(table)))[::-1]).select(table.column_names[::-1])
    singly = pa.Table.from_batches(table.to_batches(1))

    (cut,) = {write.frame(each).cut for each in (table, reverse, singly)}

    assert cut


@pytest.mark.parametrize(
    "others",
    [
        [1, 2],
        [0.5, None],
        [True, False],
        ["ab", "ba"],
        ["", None],
        [b"a" * 300_000, b"a" * 300_001],
        [Decimal("1.5"), Decimal("2.5")],
        [date(2024, 1, 1), date(2024, 1, 2)],
        [[1, 2], [2, 1]],
        [[], [None], [1]],
        [{"a": 1, "b": 2}, {"a": 2, "b": 1}],
    ],
    ids=lambda others: type(others[0]).__name__,
)
def test_it_tells_which_row_had_which_digits(write, others):
    digits = ([1, 2, 3], [2, 1, 3], [1, 3, 3], [0, 2, 3])
    tables = [pa.table({"x": others, "t": pa.array(each[: len(others)], NS)}) for each in digits]

    assert len({write.frame(table).cut for table in tables}) == len(tables)


@pytest.mark.parametrize("int96", [False, True])
def test_it_tells_where_in_a_row_they_were(write, int96):
    types = {"t": NS, "l": pa.list_(NS), "s": pa.struct({"a": NS}), "m": pa.map_(pa.string(), NS)}

    def table(t, first, second, member, value):
        row = {"t": t, "l": [first, None, second], "s": {"a": member}, "m": [("k", value)]}
        return pa.Table.from_pylist([{}, row], pa.schema(types))

    cuts, stored = set(), []
    for place in range(5):
        given = table(*(-1 if each == place else -1000 for each in range(5)))
        cuts.add(write.parquet(given, use_deprecated_int96_timestamps=int96).cut)
        stored.append(write.stored.to_pylist())

    assert len(cuts - {""}) == 5
    assert stored == [table(*[-1000] * 5).to_pylist()] * 5


def test_text_keeps_years_that_nanoseconds_cannot_hold(write):
    documents = (json.dumps([{"l": [{"t": f"9999-12-31T23:59:59.999999{digit}Z"}]}]) for digit in "019")

    assert len({write.text(document, "rows.json").cut for document in documents}) == 3
    assert write.stored["l"][0][0]["t"].as_py().isoformat() == "9999-12-31T23:59:59.999999+00:00"


def test_the_earliest_nanosecond_does_not_wrap(write):
    write.frame(pd.DataFrame({"t": [pd.Timestamp.min]}))

    assert write.stored["t"].to_pylist() == [datetime(1677, 9, 21, 0, 12, 43, 145224)]


@pytest.mark.parametrize("second", ["1969-12-31 23:59:59", "2024-12-31 23:59:59"])
def test_a_query_cuts_as_a_step_does(draft, second):
    sql = """select t, z, [t, null] as l, [t]::{0}[1] as a, {{t: t, n: 1::hugeint}} as s, map {{t: [z]}} as m,
        'infinity'::{0} as endless from (select '{2}'::{0} as t, '{2}+00'::{1} as z)"""
    fine = sql.format("timestamp_ns", "timestamptz_ns", f"{second}.999999999")
    floored = draft.query(sql.format("timestamp", "timestamptz", f"{second}.999999")).to_arrow()
    draft.transform("fine", fine)
    draft.run("fine")

    assert draft.query(fine).to_arrow() == read(draft, "fine") == floored


def test_a_query_still_shows_what_no_dataset_holds_beside_nanoseconds(draft):
    rows = draft.query("select {t: make_timestamp_ns(1999), i: interval 1 day} as s, null as n, 1 as n")

    assert rows.to_arrow().to_pylist() == [
        {"s": {"t": datetime(1970, 1, 1, 0, 0, 0, 1), "i": "1 day"}, "n": None, "n_1": 1}
    ]
