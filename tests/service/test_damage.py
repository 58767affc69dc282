"""A data file whose bytes have changed."""

import os
import random

import pyarrow as pa
import pytest

from branchflow_jupyter import RunFailed
from branchflow_jupyter.warehouse import checksums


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


def test_a_file_is_read_again_the_next_day_though_its_date_is_the_same(project, home, monkeypatch):
    main = project.create_dataflow("shop").main
    main.import_frame("numbers", NOISE)
    main.transform("copied", "from numbers")
    (path,) = home.glob("warehouse/**/*.parquet")
    stat = path.stat()
    spoil_a_value(path)
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    monkeypatch.setattr(checksums, "_SECONDS", -1)

    with pytest.raises(RunFailed, match="'numbers' is damaged"):
        main.run()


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
