"""How the metadata and the catalog name files."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import polars as pl
import pyarrow as pa
import pytest
from pyiceberg.table import StaticTable

from branchflow_jupyter import connect
from branchflow_jupyter.cli import main
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.state import catalog, dataflows, datasets, settings
from branchflow_jupyter.warehouse import metadata
from branchflow_jupyter.warehouse.folders import Folder

from ..support import ORDERS


def tables(home):
    with closing(sqlite3.connect(home / "state.db")) as connection:
        rows = connection.execute("select table_name, metadata_location from iceberg_tables").fetchall()
    return {name: StaticTable.from_metadata(location) for name, location in rows}


def locations(table):
    yield from (table.metadata_location, table.location())
    for snapshot in table.snapshots():
        yield snapshot.manifest_list
        for manifest in snapshot.manifests(table.io):
            yield manifest.manifest_path
            entries = manifest.fetch_manifest_entry(table.io, discard_deleted=False)
            yield from (entry.data_file.file_path for entry in entries)


def all_start_with(home, prefix):
    return all(each.startswith(prefix) for table in tables(home).values() for each in locations(table))


def history(table):
    return [
        (each.snapshot_id, table.scan(snapshot_id=each.snapshot_id).to_arrow()) for each in table.snapshots()
    ]


@pytest.mark.parametrize(
    ("name", "scheme"),
    [("a b", "file://"), ("100% a%20b", "file://"), ("é日本", "file://"), ("a#b", ""), ("a?b", "")],
)
def test_stock_readers_follow_the_paths_of_any_folder(tmp_path, name, scheme):
    home = tmp_path / name
    shop = connect(home, "ann").create_dataflow("shop")
    shop.main.import_frame("orders", ORDERS)
    shop.deploy()
    shop.main.import_frame("orders", ORDERS.slice(1))
    assert main(["backup", str(tmp_path / f"copy of {name}"), "--home", str(home)]) == 0

    for folder in (home, tmp_path / f"copy of {name}"):
        assert [rows for _, rows in history(tables(folder)["orders"])] == [ORDERS, ORDERS.slice(1)]
        assert main(["gc", "--keep-days", "0", "--home", str(folder)]) == 0
        assert main(["verify", "--home", str(folder)]) == 0
        assert all_start_with(folder, f"{scheme}{folder}/warehouse/")
        assert pl.scan_iceberg(tables(folder)["orders"]).collect()["id"].to_list() == [2, 3]


def test_a_saved_project_gets_uris_and_true_totals(home):
    shutil.unpack_archive(Path(__file__).parents[1] / "state" / "saved" / "0001.zip", home)
    saved = {
        snapshot["snapshot-id"]
        for path in home.rglob("*.metadata.json")
        for snapshot in json.loads(path.read_text())["snapshots"]
    }

    shop = connect(home, "ann").dataflow("shop")

    assert all_start_with(home, f"file://{home}/warehouse/")
    assert {each.snapshot_id for table in tables(home).values() for each in table.snapshots()} == saved
    shop.main.import_frame("events", pa.table({"id": [2]}))
    events = tables(home)["events"]
    size = sum(task.file.file_size_in_bytes for task in events.scan().plan_files())
    assert events.current_snapshot().summary["total-files-size"] == str(size)


class PlainWarehouse(Folder):
    """Names files as projects in the first format do."""

    def location(self, relative=""):
        return self.path(relative)


def test_plain_paths_are_rewritten_once_where_the_project_is(shop, home):
    shop.main.import_frame("orders", ORDERS.slice(1))
    with closing(Project(home)) as opened, opened.db.write() as tx:
        plain, (dataflow,) = PlainWarehouse(home / "warehouse"), dataflows.every(tx)
        for stored in datasets.published(tx, dataflow):
            catalog.point(tx, dataflow, stored, metadata.moved(plain, plain, stored.metadata_location))
        settings.put(tx, "warehouse", plain.location())
    assert all_start_with(home, str(home))
    before = history(tables(home)["orders"])

    Project(home).close()
    rewritten = tables(home)["orders"]
    Project(home).close()

    assert all_start_with(home, f"file://{home}/warehouse/")
    assert history(rewritten) == before
    assert tables(home)["orders"].metadata_location == rewritten.metadata_location
