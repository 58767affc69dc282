"""What each snapshot says that it changed, as a change feed reads it."""

import shutil

import pytest
from pyiceberg.table import StaticTable

from branchflow_jupyter import Unavailable
from branchflow_jupyter.cli import main
from branchflow_jupyter.model.filesets import DataFile
from branchflow_jupyter.model.types import Field, Kind, Type
from branchflow_jupyter.warehouse import metadata
from branchflow_jupyter.warehouse.folders import Folder
from branchflow_jupyter.warehouse.snapshots import write_snapshot

from ..support import ORDERS, catalog

SCHEMA = (Field("n", Type(Kind.LONG), 1),)


class Table:
    """Its files are named by numbers. File 3 has 3 rows and 30 bytes."""

    def __init__(self, root):
        self.warehouse, self.location, self.held = Folder(root), None, []
        (root / "flow").mkdir(parents=True)

    def write(self, *numbers, append=False):
        self.held = [*self.held, *numbers] if append else list(numbers)
        files = [DataFile(path=f"flow/set/{n}", rows=n, size=10 * n) for n in numbers]
        self.location = write_snapshot(
            self.warehouse, "flow/set", self.location, SCHEMA, files, append=append, row_count=sum(self.held)
        )
        return StaticTable.from_metadata(self.location).current_snapshot()

    def entries(self, snapshot):
        """For each file its status, and the sequence numbers of the snapshots that gave it that and added it."""
        table = StaticTable.from_metadata(self.location)
        return {
            int(entry.data_file.file_path.rpartition("/")[2]): (
                entry.status.name,
                table.snapshot_by_id(entry.snapshot_id).sequence_number,
                entry.sequence_number,
            )
            for manifest in table.snapshot_by_id(snapshot.snapshot_id).manifests(table.io)
            for entry in manifest.fetch_manifest_entry(table.io, discard_deleted=False)
        }


@pytest.fixture
def table(tmp_path):
    return Table(tmp_path / "warehouse")


def test_an_overwrite_lists_what_it_added_kept_and_deleted(table):
    table.write(1, 2)
    table.write(4, append=True)

    snapshot = table.write(2, 8)

    assert table.entries(snapshot) == {
        1: ("DELETED", 3, 1),
        2: ("EXISTING", 1, 1),
        4: ("DELETED", 3, 2),
        8: ("ADDED", 3, 3),
    }
    assert {name: value for name, value in snapshot.summary.model_dump().items() if value != "0"} == {
        "operation": "overwrite",
        "added-data-files": "1",
        "added-records": "8",
        "added-files-size": "80",
        "deleted-data-files": "2",
        "deleted-records": "5",
        "removed-files-size": "50",
        "total-data-files": "2",
        "total-records": "10",
        "total-files-size": "100",
    }


@pytest.mark.parametrize(
    ("files", "operation"),
    [((3,), "overwrite"), ((1,), "delete"), ((), "delete"), ((1, 2, 3), "append"), ((1, 2), "append")],
)
def test_the_operation_is_what_happened_to_the_files(table, files, operation):
    table.write(1, 2)

    assert table.write(*files).summary.operation.value == operation


@pytest.mark.parametrize("kept", [(), (2,)])
@pytest.mark.parametrize("append", [False, True])
def test_deleted_entries_are_not_carried_on(table, kept, append):
    table.write(1, 2)
    table.write(*kept)

    snapshot = table.write(3, append=True) if append else table.write(*kept, 3)

    assert table.entries(snapshot) == {3: ("ADDED", 3, 3)} | dict.fromkeys(kept, ("EXISTING", 1, 1))


def test_appends_keep_few_manifests_and_true_totals(table):
    for number in range(1, 41):
        snapshot = table.write(number, append=True)

    totals = [snapshot.summary[f"total-{name}"] for name in ("data-files", "records", "files-size")]
    assert totals == ["40", "820", "8200"]
    assert {n: entry[1:] for n, entry in table.entries(snapshot).items()} == {n: (n, n) for n in range(1, 41)}
    assert len(snapshot.manifests(StaticTable.from_metadata(table.location).io)) <= 17


def test_a_move_keeps_what_each_snapshot_changed(table, tmp_path):
    snapshots = [table.write(1, 2), table.write(2, 3), table.write(), table.write(4, append=True)]
    before, earlier = list(map(table.entries, snapshots)), table.warehouse
    moved = Folder(shutil.move(earlier.root, tmp_path / "moved"))

    table.location = metadata.moved(moved, earlier, table.location)

    assert list(map(table.entries, snapshots)) == before


def test_a_deleted_entry_keeps_no_file_alive(shop, home):
    (replaced,) = catalog(home).load_table("shop.orders").scan().plan_files()
    shop.main.import_frame("orders", ORDERS.slice(1))

    assert main(["gc", "--keep-days", "0", "--home", str(home)]) == 0

    table = catalog(home).load_table("shop.orders")
    assert table.current_snapshot().summary["deleted-records"] == "3"
    assert not table.io.new_input(replaced.file.file_path).exists()
    assert table.scan().to_arrow().equals(ORDERS.slice(1))


def test_a_damaged_manifest_stops_an_overwrite_until_it_is_repaired(shop, home):
    for path in (home / "warehouse").rglob("*-m.avro"):
        path.write_text("damaged")

    with pytest.raises(Unavailable, match="verify --repair"):
        shop.main.import_frame("orders", ORDERS.slice(1))

    assert main(["verify", "--repair", "--home", str(home)]) == 0
    shop.main.import_frame("orders", ORDERS.slice(1))
