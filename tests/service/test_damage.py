"""A data file whose bytes have changed."""

import os
import random
from contextlib import closing

import pyarrow as pa
import pytest

from branchflow_jupyter import RunFailed, Unavailable
from branchflow_jupyter.service.core.project import Project
from branchflow_jupyter.service.maintenance.verify import verify
from branchflow_jupyter.warehouse import checksums

from ..support import batch, ids, merge


@pytest.mark.parametrize("spoilt", [slice(4, 204), slice(-4, None)])
def test_a_step_that_cannot_decode_its_input_does_not_blame_its_sql(project, home, spoilt):
    main = project.create_dataflow("shop").main
    main.import_frame("numbers", pa.table({"id": range(5000)}))
    main.transform("copied", "from numbers")
    (path,) = home.glob("warehouse/**/*.parquet")
    content = bytearray(path.read_bytes())
    content[spoilt] = b"\xff" * len(content[spoilt])
    path.write_bytes(content)

    with pytest.raises(RunFailed, match=r"(?s)A file cannot be decoded.*branchflow verify"):
        main.run()


def spoil_a_value(path):
    """Random numbers are stored as they are, so the page still decodes."""
    content = bytearray(path.read_bytes())
    content[1000] ^= 1
    path.write_bytes(content)


NOISE = pa.table({"id": pa.array([random.Random(each).getrandbits(62) for each in range(5000)])})


@pytest.mark.parametrize("mode", ["replace", "append"])
@pytest.mark.parametrize(
    "code", ["from numbers", "def transform(numbers):\n    return numbers"], ids=["sql", "python"]
)
def test_a_step_publishes_nothing_made_from_bytes_that_have_changed(project, home, mode, code):
    main = project.create_dataflow("shop").main
    main.import_frame("numbers", NOISE, mode=mode)
    main.transform("copied", code, mode=mode, language="python" if code.startswith("def") else "sql")
    (path,) = home.glob("warehouse/**/*.parquet")
    spoil_a_value(path)

    with pytest.raises(
        RunFailed, match=r"(?s)'numbers' is damaged.*not as it was written.*branchflow verify"
    ):
        main.run()
    assert list(home.glob("warehouse/**/*.parquet")) == [path]


@pytest.mark.parametrize("when", ["the next day", "after verify"])
def test_damage_that_leaves_the_date_is_noticed_and_so_is_its_repair(project, home, monkeypatch, when):
    main = project.create_dataflow("shop").main
    main.import_frame("numbers", NOISE)
    main.transform("copied", "from numbers")
    (path,) = home.glob("warehouse/**/*.parquet")
    stat, sound = path.stat(), path.read_bytes()
    spoil_a_value(path)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    if when == "the next day":
        monkeypatch.setattr(checksums, "_SECONDS", -1)
    else:
        with closing(Project(home)) as opened:
            assert verify(opened).faults

    with pytest.raises(RunFailed, match="'numbers' is damaged"):
        main.run()

    monkeypatch.undo()
    path.write_bytes(sound)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert main.run().outcomes["copied"] == "computed"


def test_only_the_partitions_that_a_step_reads_are_checked(project, home):
    main = project.create_dataflow("shop").main
    main.import_frame("numbers", NOISE.append_column("day", [[1] * 5000]), mode="append", partition_by="day")
    (path,) = home.glob("warehouse/**/*.parquet")
    main.import_frame("numbers", NOISE.append_column("day", [[2] * 5000]))
    spoil_a_value(path)
    for day in (1, 2):
        main.transform(f"day_{day}", f"from numbers where day = {day}")

    assert main.run("day_2").outcomes["day_2"] == "computed"
    with pytest.raises(RunFailed, match="'numbers' is damaged"):
        main.run("day_1")


def largest(home):
    return max(home.glob("warehouse/**/*.parquet"), key=lambda path: path.stat().st_size)


def test_deleting_a_column_copies_no_damaged_rows(project, home):
    main = project.create_dataflow("shop").main
    main.import_frame("numbers", NOISE.append_column("x", [[1] * 5000]))
    spoil_a_value(largest(home))

    with pytest.raises(Unavailable, match="'numbers' is damaged"):
        main.drop_column("numbers", "x")


def test_an_upsert_compares_no_damaged_keys(project, home):
    main = project.create_dataflow("shop").main
    main.import_frame("numbers", NOISE, mode="upsert", key="id")
    spoil_a_value(largest(home))

    with pytest.raises(Unavailable, match="'numbers' is damaged"):
        main.import_frame("numbers", pa.concat_tables([NOISE, batch(1)]))


@pytest.fixture
def shop_with_a_log(project):
    shop = project.create_dataflow("shop")
    shop.main.import_frame("log", batch(1), mode="append")
    shop.deploy()
    return shop


def test_a_rebuild_looks_nothing_up_in_damaged_rows(shop_with_a_log, home):
    branch = shop_with_a_log.create_branch("fix")
    branch.import_frame("numbers", NOISE)
    spoil_a_value(largest(home))

    with pytest.raises(RunFailed, match="'numbers' is damaged"):
        branch.rebuild("log", "select numbers.id from log, numbers")


def test_a_revert_replays_no_damaged_batch(shop_with_a_log, home):
    (branch := shop_with_a_log.create_branch("fix")).rebuild("log", "select id + 1 as id from log")
    request = merge(branch)
    shop_with_a_log.main.import_frame("log", NOISE)
    spoil_a_value(largest(home))

    with pytest.raises(RunFailed, match="'log' is damaged"):
        request.revert().approve()


def test_a_step_starts_over_beside_an_earlier_file_that_is_lost(project, home):
    main = project.create_dataflow("shop").main
    main.transform("log", "select range as id from range(2000) where random() < 2", mode="append")
    main.run()
    largest(home).unlink()
    main.reset("log")
    main.transform("log", "select range as id from range(1, 2001) where random() < 2")

    main.run("log")

    assert ids(main) == list(range(1, 2001))
