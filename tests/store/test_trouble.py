"""A store that refuses, throttles, or breaks off."""

import shutil
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from datetime import datetime, timedelta

import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import BranchflowError, Unavailable
from branchflow_jupyter.api.lowcode import PreviewSteps
from branchflow_jupyter.model.lowcode.text import read_steps
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import repair, verify
from branchflow_jupyter.worker.store import decoding, opened

from ..support import ORDERS, catalog, everything, files_of, python, total, warehouse_of
from .servers import BUCKET


def key_in(uri, path):
    return {"Bucket": BUCKET, "Key": f"{uri}/{path}".split("/", 3)[3]}


@pytest.mark.parametrize("fault", [503, "drop", "halve"])
def test_a_request_that_fails_once_is_made_again(shop, home, relay, fault):
    shutil.rmtree(home / "warehouse-cache")
    tries = Counter()

    def the_first_of_each_kind(kind, path):
        tries[kind, path.rpartition(".")[2]] += 1
        return fault if tries[kind, path.rpartition(".")[2]] == 1 else None

    relay.fault = the_first_of_each_kind
    shop.main.set_variable("least", 10)
    shop.main.run()

    assert {("GET", "parquet"), ("PUT", "parquet"), ("PUT", "avro"), ("PUT", "json")} <= set(tries)
    relay.fault = lambda kind, path: None
    assert catalog(home).load_table("shop.total").scan().to_arrow()["amount"].to_pylist() == [60]
    assert verify(Project(home)).faults == ()


@pytest.mark.parametrize(
    ("kind", "suffix", "fault"),
    [
        ("PUT", ".parquet", 403),
        ("PUT", ".avro", 403),
        ("PUT", ".metadata.json", 403),
        ("GET", ".parquet", 403),
        ("GET", ".parquet", "halve"),
    ],
)
def test_a_request_that_keeps_failing_fails_the_run_and_nothing_is_published(
    shop, home, relay, kind, suffix, fault
):
    shop.main.set_variable("least", 10)
    before = everything(shop.main)
    shutil.rmtree(home / "warehouse-cache")

    relay.fault = lambda asked, path: fault if asked == kind and path.endswith(suffix) else None
    with pytest.raises(BranchflowError, match=r"A request to the warehouse s3://\S+ failed"):
        shop.main.run()

    relay.fault = lambda kind, path: None
    assert (everything(shop.main), verify(Project(home)).faults) == (before, ())
    shop.main.run()
    assert total(shop.main) == 60


@pytest.mark.parametrize("fault", [403, "halve"])
def test_an_executors_failed_request_is_not_taken_for_a_damaged_file(shop, home, relay, fault):
    with warehouse_of(home) as warehouse:
        where, uri = warehouse.store, warehouse.location(min(files_of(home, "*.parquet")))
    relay.fault = lambda kind, path: fault if kind == "GET" else None

    with pytest.raises(Unavailable, match="A request to the warehouse"), decoding(where, uri):
        pq.ParquetFile(opened(where, uri), pre_buffer=True).read()


def test_a_store_that_refuses_is_not_taken_for_damage(shop, home, relay):
    shop.main.import_frame("orders", ORDERS.slice(1))
    before = files_of(home), shop.main.history("orders")

    for suffix in (".parquet", ".avro", "claim.json"):
        relay.fault = lambda kind, path, suffix=suffix: 403 if path.endswith(suffix) else None
        for work in (verify, lambda opened: repair(opened, "ann")):
            with (
                pytest.raises(Unavailable, match="A request to the warehouse"),
                closing(Project(home)) as opened,
            ):
                work(opened)
    with pytest.raises(Unavailable, match="A request to the warehouse"):
        clean(Project(home), "ann", retention=timedelta(0))

    assert (files_of(home), shop.main.history("orders")) == before


def test_a_store_that_refuses_is_not_taken_for_a_mistake_in_low_code(draft, home, relay):
    shutil.rmtree(home / "warehouse-cache")
    relay.fault = lambda kind, path: 403 if kind == "GET" else None

    with pytest.raises(Unavailable, match=r"^A request to the warehouse s3://\S+ failed"):
        draft.link.call(PreviewSteps(draft.ref, read_steps("- from: orders")))


def test_a_large_upload_keeps_pace_with_the_store(home, uri, relay, tmp_path):
    with (path := tmp_path / "large").open("wb") as file:
        file.truncate(300 * 2**20)
    relay.fault = lambda kind, path: 403 if kind == "PUT" else None

    with warehouse_of(home) as warehouse, relay.counting() as asked, pytest.raises(Unavailable):
        warehouse.put(path, "large")

    assert 1 <= asked["PUT"] <= 7  # Of its 30 parts, those that were in memory.


def test_cleaning_takes_the_first_file_of_a_dataflow_that_was_never_uploaded(project, home, relay):
    relay.fault = lambda kind, path: 403 if kind == "PUT" else None
    with pytest.raises(Unavailable, match="ACCESS_DENIED"):
        project.create_dataflow("shop").main.import_frame("orders", ORDERS)

    clean(Project(home), "ann")

    assert not list(home.rglob("*.parquet"))


def test_other_work_goes_on_while_a_repair_reads_the_files(shop, home, relay):
    free = []

    def try_to_write(kind, path):
        if path.endswith(".parquet"):
            with (
                closing(sqlite3.connect(home / "state.db", timeout=0)) as db,
                suppress(sqlite3.OperationalError),
            ):
                free.append(False)
                free[-1] = bool(db.execute("begin immediate"))

    relay.fault = try_to_write
    repair(Project(home), "ann")

    assert set(free) == {True}


def test_cleaning_pages_through_its_own_prefix_and_aborts_what_was_abandoned(
    shop, home, store, uri, monkeypatch
):
    kept = files_of(home)
    folder = min(kept).rpartition("/")[0]
    others = [key_in(uri, "notes/a.parquet"), key_in(f"{uri}2", f"{folder}/a.parquet")]
    for each in (*others, *(key_in(uri, f"{folder}/{n}.parquet") for n in range(25))):
        store.s3.put_object(**each, Body=b"rows")
    for each in (key_in(uri, f"{folder}/half.parquet"), *others):
        store.s3.create_multipart_upload(**each)
    monkeypatch.setattr("branchflow_jupyter.warehouse.requests.PAGE", 7)

    assert clean(Project(home), "ann").files == 25

    assert files_of(home) == {*kept, "notes/a.parquet"}
    assert len(store.keys(f"{uri}2")) == 1
    uploads = store.s3.list_multipart_uploads(Bucket=BUCKET, Prefix=key_in(uri, "")["Key"][:-1])["Uploads"]
    assert {each["Key"] for each in uploads} == {each["Key"] for each in others}


def test_cleaning_spares_an_active_runs_files_whatever_the_two_clocks_say(shop, home, gate, monkeypatch):
    python(
        shop.main.link.dataflow("shop").create_branch("fix"), "slow", f"{gate.code}\nreturn total", "total"
    )
    branch = shop.branch("fix")
    branch.transform("large", "from orders")
    # This machine's clock is then an hour ahead of the store's.
    later = timedelta(hours=1)
    for module in ("state.database", "warehouse.requests"):
        monkeypatch.setattr(f"branchflow_jupyter.{module}.datetime", _ahead(later))
    run = branch.run("large+", background=True)
    gate.wait_until_reached()

    assert clean(Project(home), "ann").files == 0

    gate.open()
    run.wait()
    assert verify(Project(home)).faults == ()


def _ahead(by):
    class Clock(type):
        def __instancecheck__(cls, value):
            return isinstance(value, datetime)

    class Ahead(datetime, metaclass=Clock):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + by

    return Ahead
