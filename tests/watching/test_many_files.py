"""Several files as one import."""

from datetime import date, datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import BranchflowError, NotFound, Refused
from branchflow_jupyter.patterns import Pattern

from ..support import ids, notes, read


def values(branch, column="x", name="sales"):
    return read(branch, name)[column].to_pylist()


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("drop/*.csv", ["a[1].csv", "day2.csv", "DAY10.CSV"]),
        ("drop", ["a[1].csv", "day2.csv", "DAY10.CSV", "notes.txt"]),
        ("drop/day[0-9].csv", ["day2.csv"]),
        ("drop/a[1].csv", ["a[1].csv"]),
        ("drop/[old]/*.csv", ["x.csv"]),
        ("drop/*/*", ["[old]/x.csv"]),
        ("drop/**/[xa]*.csv", ["[old]/x.csv", "a[1].csv"]),
    ],
)
def test_what_a_pattern_finds(drop, pattern, found):
    for name in [
        "DAY10.CSV",
        "day2.csv",
        "a[1].csv",
        "notes.txt",
        "[old]/x.csv",
        ".day3.csv",
        "~$day4.csv",
        "day5.csv.part",
    ]:
        drop.put(name, "")
    parsed = Pattern.of(pattern, Path.cwd())

    assert [each.name for each in parsed.files()] == found
    drop.put("*.csv", "")
    assert Pattern.of(parsed.written_from(Path.cwd()), Path.cwd(), typed=False) == parsed


def test_files_are_one_batch_in_natural_order(main, drop):
    drop.days(10, 9)
    drop.put("day11.csv", "Title\n\nshop;id;extra\nb;11;x\n")
    drop.put("day12.csv", "id,shop\n")

    run = main.import_file("sales", "drop/*.csv", filename_column="file")

    assert read(main, "sales").to_pydict() == {
        "id": [9, 10, 11],
        "shop": ["a", "a", "b"],
        "extra": [None, None, "x"],
        "file": ["day9.csv", "day10.csv", "day11.csv"],
    }
    assert "'day12.csv': No rows." in notes(run)
    assert "'day9.csv', 'day10.csv': Lacks 'extra'" in notes(run)
    assert (run.info.steps[0].reason, len(main.history("sales"))) == ("from 4 files", 1)


def test_a_column_has_the_type_that_one_file_of_all_their_cells_would_give_it(main, drop):
    cases = {
        "whole": (["1", "2.5"], [1.0, 2.5]),
        "empty": (["", "2"], [None, 2]),
        "marker": (["NA", "2"], [None, 2]),
        "code": (["1.50", "007"], ["1.50", "007"]),
        "word": (["true", "7"], ["true", "7"]),
        "never": (["", ""], [None, None]),
        "time": (["2024-01-31", "2024-01-31 09:30"], [datetime(2024, 1, 31), datetime(2024, 1, 31, 9, 30)]),
        "order": (["01/02/2024", "13/02/2024"], [date(2024, 2, 1), date(2024, 2, 13)]),
    }
    for place in (0, 1):
        cells = (texts[place] for texts, _ in cases.values())
        drop.put(f"{place}.csv", f"id,{','.join(cases)}\n{place},{','.join(cells)}\n")

    main.import_file("sales", "drop", header=1)

    assert {name: values(main, name) for name in cases} == {name: rows for name, (_, rows) in cases.items()}


def test_formats_and_nested_fields_are_joined(main, drop):
    drop.put("1.jsonl", '{"id": 1, "x": {"a": 1}, "y": null}\n')
    drop.put("2.json", '[{"id": 2, "x": {"a": 0.5, "b": "t"}, "y": [1]}]')
    pq.write_table(pa.table({"id": pa.array([3], pa.int32())}), drop.folder / "3.parquet")

    main.import_file("sales", sorted(drop.folder.iterdir()))

    assert read(main, "sales").to_pydict() == {
        "id": [1, 2, 3],
        "x": [{"a": 1.0, "b": None}, {"a": 0.5, "b": "t"}, None],
        "y": [None, [1], None],
    }


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["id,x\n1,a\n", "id,x\n2,a\n3,b\n4,c,d\n5,e\n"], r"In '1.csv': .*line 4"),
        (["id,x\n1,a\n", "id,y\n2,a\n"], "'1.csv' has other columns"),
        (["id,x\n1,13/01/2024\n", "id,x\n1,01/13/2024\n", "id,x\n1,01/02/2024\n"], "In '2.csv': .*could be"),
        (["id,x\n1,9007199254740993\n", "id,x\n2,0.5\n"], "In '0.csv': .*exactly"),
        (["id,x\n", ""], "no rows"),
    ],
)
def test_one_bad_file_is_named_and_nothing_is_loaded(main, drop, texts, message):
    for number, text in enumerate(texts):
        drop.put(f"{number}.csv", text)

    with pytest.raises(BranchflowError, match=message):
        main.import_file("sales", "drop/*.csv")

    assert main.datasets() == ()


def test_importing_a_pattern_again_appends_only_its_new_files(main, drop):
    with pytest.raises(NotFound, match="No file matches"):
        main.import_file("sales", "drop/*.csv")
    drop.days(1, 2)
    main.import_file("sales", "drop/*.csv", mode="append")
    drop.days(3)

    assert "Skipped 2 files" in notes(main.import_file("sales", "drop/*.csv"))
    assert main.import_file("sales", "drop/day1.csv").outcomes == {"sales": "current"}
    assert ids(main, "sales") == [1, 2, 3]
    main.import_file("sales", "drop/day[12].csv", again=True)
    assert ids(main, "sales") == [1, 1, 2, 2, 3]


def test_a_real_name_is_no_pattern_and_other_columns_can_be_accepted(main, drop):
    drop.put("a[1]*.csv", "id,x\n1,a\n")
    drop.put("a1.csv", "id,y\n2,b\n")

    main.import_file("sales", "drop/a[1]*.csv")
    assert ids(main, "sales") == [1]
    with pytest.raises(Refused, match="--accept-columns"):
        main.import_file("sales", "drop/a*.csv")
    main.import_file("sales", "drop/a*.csv", accept_columns=True)
    assert ids(main, "sales") == [1, 2]


def test_importing_a_folder_again_does_not_double_the_rows_of_a_file_that_has_grown(main, drop):
    drop.days(1, 2)
    main.import_file("sales", "drop/*.csv", mode="append")
    drop.put("day2.csv", "id,shop\n2,a\n22,a\n")
    drop.days(3)

    with pytest.raises(Refused, match=r"'day2\.csv' changed since"):
        main.import_file("sales", "drop/*.csv")

    assert ids(main, "sales") == [1, 2]
    main.import_file("sales", "drop/day2.csv")
    main.import_file("sales", "drop/*.csv")
    assert ids(main, "sales") == [1, 2, 2, 3, 22]


def test_nor_when_all_its_files_have_grown_though_another_month_may_have_the_same_names(main, drop):
    drop.put("north.csv", "id\n1\n")
    main.import_file("sales", "drop/*.csv", mode="append")
    drop.put("north.csv", "id\n1\n2\n")

    with pytest.raises(Refused, match=r"'north\.csv' changed since"):
        main.import_file("sales", "drop/*.csv")

    drop.put("north.csv", "id\n3\n4\n")
    main.import_file("sales", "drop/*.csv")
    assert ids(main, "sales") == [1, 3, 4]
