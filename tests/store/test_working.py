"""What the behaviour tests do not reach in a store: an empty cache, large files and other readers."""

import shutil
import ssl
from contextlib import closing
from datetime import timedelta

import pyarrow as pa
import pytest
from certipy import Certipy
from pyiceberg.catalog.rest import RestCatalog

from branchflow_jupyter import RunFailed, connect
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.backups import back_up
from branchflow_jupyter.service.maintenance.gc import clean
from branchflow_jupyter.service.maintenance.verify import Verified, verify
from branchflow_jupyter.worker.protocol import Measure
from branchflow_jupyter.worker.spark.tasks import do_job

from ..correcting.traces import traces_of
from ..every_type import ALL_TYPES
from ..support import ORDERS, batch, catalog, column, files_of, merge, python, read, take, total, warehouse_of
from .servers import BUCKET, move, new_uri, relay_to, start_in_store

LARGE = "select range as id, hash(range) % 1000000007 as a, md5(range::varchar) as b from range(1000000)"


def cache_of(home):
    return home / "warehouse-cache"


def test_everything_works_with_no_cache_at_all(monkeypatch, home, uri, tmp_path):
    monkeypatch.setenv("BRANCHFLOW_CACHE", "0MB")
    shop = connect(home, "ann").create_dataflow("shop")
    main = shop.main
    main.import_frame("types", ALL_TYPES)
    main.import_frame("events", batch(1, 2), mode="append")
    main.transform("copy", "from types")
    main.transform("odd", "select id, id % 2 as odd from events", mode="upsert", key="id")
    main.transform("sums", "select odd, sum(id)::bigint as id from odd group by all", partition_by="odd")
    python(
        main,
        "both",
        "import branchflow_jupyter as b\nreturn b.connect().dataflow('shop').main.read('sums')",
        "sums",
    )
    main.check(on="sums", not_null="id")
    shop.deploy()
    take(main, "events", *range(3, 21))
    (branch := shop.create_branch("fix")).transform("copy", "from types limit 1")
    branch.run()

    assert read(main, "copy").equals(ALL_TYPES)
    assert column(main, "both", "id") == [100, 110]
    assert branch.diff("copy").removed == ALL_TYPES.num_rows - 1
    assert len(list(catalog(home).load_table("shop.events").scan().plan_files())) < 19
    main.export("sums", tmp_path / "sums.csv")
    assert sorted((tmp_path / "sums.csv").read_text("utf-8-sig").split()) == ["0,110", "1,100", "odd,id"]
    assert not list(home.rglob("*.parquet"))


def test_a_large_file_is_read_in_parts_by_many_threads_and_fetched_for_a_step(home, project, relay):
    main = project.create_dataflow("shop").main
    main.transform("large", LARGE)
    main.run()
    question = "select sum(a)::bigint as a, max(b) as b from large"
    wanted = main.query(question).to_arrow()
    shutil.rmtree(cache_of(home))

    with relay.counting() as asked:
        assert [main.query(f"{question} where id >= -{n}").to_arrow() for n in range(3)] == [wanted] * 3
    assert (asked["GET"] > 20, cache_of(home).exists()) == (True, False)

    main.transform("sums", question)
    main.run()
    with relay.counting() as asked:
        assert main.query(question).to_arrow() == read(main, "sums") == wanted
    assert not asked


def test_the_cache_keeps_to_its_size_and_keeps_what_is_used(monkeypatch, home, uri, relay):
    monkeypatch.setenv("BRANCHFLOW_CACHE", "1MB")
    main = connect(home, "ann").create_dataflow("shop").main
    main.import_frame("used", batch(7))

    for number in range(30):
        main.import_frame(f"other{number}", batch(number))
        with relay.counting() as asked:
            assert column(main, "used", "id") == [7]
        assert not asked

    assert len(list(cache_of(home).iterdir())) == 16
    assert column(main, "other0", "id") == [0]


def test_the_requests_of_an_operation_do_not_grow_with_history(project, relay):
    shop = project.create_dataflow("shop")
    shop.main.import_frame("events", batch(0), mode="append")
    shop.main.transform("log", "from events", mode="append")
    shop.main.transform("total", "select sum(id)::bigint as amount from log")
    shop.deploy()

    def days(first):
        with relay.counting() as asked:
            take(shop.main, "events", *range(first, first + 20))
        return asked.total()

    days(1), (early := days(21)), days(41), (late := days(61))
    with relay.counting() as asked:
        shop.main.run()
        assert total(shop.create_branch("fix")) == sum(range(81))

    # The last run may still be deleting the metadata that it superseded.
    assert (late <= 1.2 * early, asked["HEAD"], asked["PUT"]) == (True, 0, 0)


def test_other_tools_read_production_and_a_branch_through_the_catalog(server, store):
    start_in_store(server.home)
    try:
        shop = connect(f"{server.url}?token=secret", "ann").create_dataflow("shop")
        shop.main.import_frame("orders", ORDERS)
        shop.deploy()
        shop.create_branch("fix").import_frame("orders", ORDERS.slice(2))
        for warehouse, wanted in (("branchflow", ORDERS), ("shop@fix", ORDERS.slice(2))):
            tables = RestCatalog(
                "b", uri=f"{server.url}branchflow/iceberg", token="secret", warehouse=warehouse
            )
            table = tables.load_table("shop.orders")
            assert table.config["s3.endpoint"] == store.endpoint
            assert table.scan().to_arrow().to_pylist() == wanted.to_pylist()
    finally:
        shutil.rmtree(server.home)


def test_a_backup_is_a_project_that_needs_no_store(shop, home, relay, tmp_path):
    with closing(Project(home)) as opened:
        back_up(opened, tmp_path / "saved", "ann")

    with relay.counting() as asked, closing(Project(tmp_path / "saved")) as saved:
        assert (verify(saved).faults, total(connect(saved.home, "ann").dataflow("shop").main)) == ((), 50)
        assert catalog(saved.home).load_table("shop.total").scan().to_arrow()["amount"].to_pylist() == [50]
        clean(saved, "ann", retention=timedelta(0))
    assert not asked


def test_verify_asks_the_store_and_drops_a_damaged_copy(shop, home, store, uri):
    for path in cache_of(home).iterdir():
        path.write_bytes(path.read_bytes()[::-1])
    with closing(Project(home)) as opened:
        assert (verify(opened).faults, total(shop.main)) == ((), 50)

        for path in files_of(home, "*.parquet"):
            store.s3.delete_object(Bucket=BUCKET, Key=f"{uri}/{path}".split("/", 3)[3])
        assert [" is missing. " in fault for fault in verify(opened).faults] == [True] * 3
    with pytest.raises(RunFailed, match=f"{uri}/.* is missing"):
        shop.main.run("total", force=True)


def test_an_erasure_reaches_the_cache_and_the_versions_that_a_bucket_keeps(home, store, tmp_path):
    store.s3.create_bucket(Bucket="versioned")
    store.s3.put_bucket_versioning(Bucket="versioned", VersioningConfiguration={"Status": "Enabled"})
    move(home, "s3://versioned")
    shop = connect(home, "ann").create_dataflow("shop")
    shop.main.import_frame("people", pa.table({"name": ["ada", "zq7marker"]}))
    shop.main.transform("copy", "from people")
    shop.deploy()

    def traces():
        shutil.rmtree(folder := tmp_path / "versions", ignore_errors=True)
        folder.mkdir()
        for at, each in enumerate(store.s3.list_object_versions(Bucket="versioned")["Versions"]):
            found = store.s3.get_object(Bucket="versioned", Key=each["Key"], VersionId=each["VersionId"])
            (folder / f"{at}-{each['Key'].rpartition('/')[2]}").write_bytes(found["Body"].read())
        return len(traces_of("zq7marker", folder)), len(traces_of("zq7marker", home))

    assert traces() == (2, 2)
    (branch := shop.create_branch("erase")).rebuild("people", "from people where name < 'b'", erase=True)
    merge(branch)

    assert (traces(), column(shop.main, "copy", "name")) == ((0, 0), ["ada"])


def test_a_file_that_is_on_its_way_during_an_erasure_does_not_stay_in_the_cache(shop, home, relay):
    shutil.rmtree(cache_of(home))

    with warehouse_of(home) as warehouse:
        relay.fault = lambda kind, path: warehouse.forget_traces([]) if kind == "GET" else None
        assert total(shop.main) == 50

    assert not list(cache_of(home).glob("*"))


def test_a_store_with_a_certificate_of_its_own(home, store, tmp_path, monkeypatch):
    certipy = Certipy(store_dir=str(tmp_path))
    authority = certipy.create_ca("ours")["files"]["cert"]
    files = certipy.create_signed_pair("store", "ours", alt_names=["IP:127.0.0.1"])["files"]
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(files["cert"], files["key"])
    with relay_to(store) as relay:
        relay.get_request = lambda: (context.wrap_socket(relay.socket.accept()[0], server_side=True), None)
        monkeypatch.setenv("AWS_ENDPOINT_URL", relay.endpoint.replace("http", "https"))
        monkeypatch.setenv("AWS_CA_BUNDLE", authority)
        move(home, new_uri())

        connect(home, "ann").create_dataflow("shop").main.import_frame("orders", ORDERS)

        assert verify(Project(home)) == Verified(1, 1, ())


def test_an_executor_works_in_the_folder_that_spark_clears(shop, home, relay, tmp_path, monkeypatch):
    (local := tmp_path / "spark").mkdir()
    shutil.rmtree(cache_of(home))
    monkeypatch.setenv("SPARK_LOCAL_DIRS", f"{local},{tmp_path}")
    with closing(Project(home)) as opened:
        files, seen = tuple(map(opened.warehouse.location, files_of(home, "*.parquet"))), set()
        relay.fault = lambda kind, path: seen.update(local.iterdir())

        list(do_job(Measure(opened.confinement, files), opened.warehouse.store, None, iter(())))

    assert (len(seen), list(local.iterdir())) == (1, [])
