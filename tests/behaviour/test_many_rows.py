"""Past some size, rows are hashed, queried and handed out in other ways. The results are the same."""

import datetime
import io
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import BranchflowError, Invalid, Refused, RunFailed, connect
from branchflow_jupyter.api.rows import ReadRows
from branchflow_jupyter.model import contents
from branchflow_jupyter.model.paging import Filter, Sort

from ..support import ids, notes, read, upgrade_duckdb

MANY = contents.FEW_ROWS + 1
LOOKALIKES = {
    "lists": (pa.list_(pa.int64()), [None, [], [None]]),
    "structs": (pa.struct({"a": pa.int64()}), [None, {"a": None}]),
    "zeros": (pa.float64(), [0.0, -0.0, None, float("nan")]),
    "wide": (pa.decimal128(30, 2), [Decimal(0), Decimal("-0.01")]),
    "texts": (pa.string(), [None, "", "abcdefgAijklmnoAq"]),
    "days": (pa.date32(), [None, datetime.date(1970, 1, 1)]),
}


def ending_in(value, type_=None):
    return pa.table({"id": range(MANY), "x": pa.array([None] * (MANY - 1) + [value], type_)})


def test_rows_that_duckdbs_hash_confuses_are_different_batches(draft):
    for name, (type_, values) in LOOKALIKES.items():
        for value in [*values, *values]:
            draft.import_frame(name, ending_in(value, type_), mode="append")
        assert draft.rows(name).row_count == MANY * len(values), name


def test_texts_that_differ_only_at_the_ends_of_blocks_are_different_batches(draft):
    texts = "select printf('abcdefg%cijklmno%c', a, b) as t from range(65, 91) x(a), range(65, 91) y(b)"
    found = draft.query(
        f"select list(t) as twins from ({texts}) group by hash(t) order by count(*) desc limit 1"
    )
    one, other, *_ = found.to_arrow()["twins"][0].as_py()

    for text in (one, other):
        draft.import_frame("s", ending_in(text), mode="append")

    assert draft.rows("s").row_count == 2 * MANY


def test_the_same_rows_in_another_order_or_format_are_the_same_batch(draft, tmp_path):
    table = ending_in("last")
    draft.import_frame("s", table, mode="append")
    pq.write_table(table.sort_by([("id", "descending")]).select(["x", "id"]), tmp_path / "s.parquet")

    assert draft.import_file("s", tmp_path / "s.parquet").outcomes["s"] == "current"


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_after_an_upgrade_of_duckdb_an_import_is_recognised_or_refused(tmp_path, monkeypatch, mode):
    draft = connect(tmp_path / "here", "ann").create_dataflow("shop").main
    draft.import_frame("s", ending_in("old"), mode=mode)
    draft.import_frame("s", ending_in("newer"))
    upgrade_duckdb(monkeypatch)

    assert draft.import_frame("s", ending_in("newer")).outcomes["s"] == "current"
    if mode == "append":
        assert draft.import_frame("s", ending_in("old")).outcomes["s"] == "current"
    else:
        with pytest.raises(Refused, match="cannot be compared"):
            draft.import_frame("s", ending_in("old"))
        assert draft.import_frame("s", ending_in("old"), again=True).outcomes["s"] == "computed"
    assert "before" not in notes(draft.import_frame("s", ending_in("the newest")))


@pytest.mark.parametrize(
    "mode", [{"mode": "append"}, {"mode": "upsert", "key": "id"}], ids=["append", "upsert"]
)
@pytest.mark.parametrize("way", ["reset", "restore", "branch"])
def test_and_so_are_the_rows_of_a_step_that_starts_over(tmp_path, monkeypatch, way, mode):
    shop = connect(tmp_path / "here", "ann").create_dataflow("shop")

    def fetch(branch, *days):
        for day in days:
            branch.set_variable("day", day)
            branch.run("fetched+")

    shop.main.set_variable("day", 0)
    query = f"select $day * {MANY} + range as id from range({MANY}) where random() < 2"
    shop.main.transform("fetched", query, **mode)
    shop.main.transform("log", "from fetched", mode="append")
    fetch(branch := shop.main, 0, 1, 2)
    upgrade_duckdb(monkeypatch)
    if way == "reset":
        branch.reset("fetched")
    elif way == "restore":
        branch.restore_dataset("fetched", 1)
    else:
        shop.deploy()
        (branch := shop.create_branch("change")).clone("log")

    fetch(branch, *[0] * (way != "restore"), 1, 3)

    assert ids(branch) == list(range(4 * MANY))


@pytest.mark.parametrize("lost", ["file", "version"])
def test_a_step_refuses_a_batch_that_can_no_longer_be_compared_with_its_own(tmp_path, monkeypatch, lost):
    shop = connect(tmp_path / "here", "ann").create_dataflow("shop")
    query = f"select range as id from range({MANY}) where $day >= 0 and random() < 2"
    shop.main.set_variable("day", 0)
    shop.main.transform("fetched", query + " and range < 0", mode="append")
    shop.main.transform("log", "from fetched", mode="append")
    shop.deploy()
    (branch := shop.create_branch("change")).transform("fetched", query)
    branch.run("fetched+")
    first = min((tmp_path / "here").rglob("*.parquet"), key=lambda path: path.stat().st_mtime_ns)
    upgrade_duckdb(monkeypatch)
    if lost == "file":
        branch.reset("fetched")
        first.unlink()
    else:
        branch.discard("fetched")

    with pytest.raises(RunFailed, match="since DuckDB was upgraded"):
        branch.run("fetched+")
    assert ids(branch) == list(range(MANY))

    branch.reset("log")
    branch.run("fetched+")
    assert ids(branch) == list(range(MANY))


def test_and_takes_one_that_only_looked_the_same(tmp_path, monkeypatch):
    draft = connect(tmp_path / "here", "ann").create_dataflow("shop").main
    query = f"select range as id, $mark as mark from range({MANY}) where random() < 2"
    draft.set_variable("mark", "a")
    draft.transform("fetched", query, mode="append")
    draft.transform("log", "from fetched", mode="append")
    draft.run()
    upgrade_duckdb(monkeypatch)
    draft.reset("fetched")
    draft.set_variable("mark", "b")

    draft.run("fetched+")

    assert len(ids(draft)) == 2 * MANY


def test_rows_with_values_in_a_column_that_has_come_back_are_a_new_batch(draft):
    def fetch(more):
        query = f"select range as id {more} from range({MANY}) where random() < 2"
        draft.transform("fetched", query, mode="append")

    fetch(", null::int as z")
    draft.transform("log", "select id from fetched", mode="append")
    draft.run("fetched+")
    draft.reset("fetched")
    fetch("")
    draft.drop_column("fetched", "z")
    fetch(", 5 as z")

    draft.run("fetched+")

    assert len(ids(draft)) == 2 * MANY


def test_a_query_that_only_selects_gives_the_same_through_every_door(draft, tmp_path):
    draft.transform("big", "select n, n::varchar as t, [n] as l from range(150000) r(n)")
    draft.run()
    wanted = [{"l": [n], "n": n} for n in range(0, 150000, 50000)]

    found = draft.query("select l, n from big where n % 50000 = 0; -- three")

    assert found.row_set.token.startswith("result-")
    assert (found.row_count, found.to_arrow().to_pylist(), found.to_polars().to_dicts()) == (
        3,
        wanted,
        wanted,
    )
    assert found.page(1, 1).rows == (("[50000]", "50000"),)
    assert found.page(sort=Sort("n", True), filters=[Filter("n", ">", "0")]).rows[0][1] == "100000"
    assert len(found.profile("n")) == 1
    for name in ("a.csv", "a.xlsx", "a.parquet"):
        assert found.export(tmp_path / name).rows == 3
    assert (tmp_path / "a.csv").read_text() == "l,n\n[0],0\n[50000],50000\n[100000],100000\n"


@pytest.mark.parametrize(
    "sql",
    [
        "select if(n = 149999, error('late'), n) from big",
        "from big where if(n = 149999, error('late'), true)",
    ],
)
def test_an_error_in_a_querys_last_row_fails_it_at_once(draft, sql):
    draft.transform("big", "from range(150000) r(n)")
    draft.run()

    with pytest.raises(BranchflowError, match="late"):
        draft.query(sql)


def test_a_deleted_columns_values_are_not_sent_with_an_earlier_version(draft):
    draft.import_frame("people", pa.table({"id": [1], "pin": ["Secretia"]}))
    draft.drop_column("people", "pin")
    draft.restore_dataset("people", 1)

    for rows in (draft.rows("people"), draft.rows("people", version=1)):
        with draft.link.download(ReadRows(rows.row_set.token)) as (_, stream):
            assert pq.read_table(io.BytesIO(stream.read())).to_pylist() == [{"id": 1}]


@pytest.mark.parametrize("checksums", [True, False])
def test_a_damaged_page_loads_nothing(draft, tmp_path, checksums):
    path = tmp_path / "s.parquet"
    options = {"compression": "none" if checksums else "zstd", "write_page_checksum": checksums}
    pq.write_table(pa.table({"id": range(5000)}), path, use_dictionary=False, **options)
    draft.import_file("s", path)
    raw = bytearray(path.read_bytes())
    start = 1000 if checksums else raw.index(b"\x28\xb5\x2f\xfd")
    raw[start] ^= 0xFF
    path.write_bytes(raw)

    with pytest.raises(Invalid, match="damaged"):
        draft.import_file("s", path)
    assert read(draft, "s")["id"].to_pylist() == list(range(5000))


def test_an_inferred_decimal_stays_within_64_bits_and_a_plain_one_has_19_digits(draft):
    sql = "select 1.5 as small, 1.5::decimal(19,1) as wide, 1.5 as declared"
    draft.transform("t", sql, types={"declared": "decimal"})
    draft.run()

    assert [c.type for c in draft.rows("t").columns] == ["Decimal(18,1)", "Decimal(19,1)", "Decimal(19,2)"]
