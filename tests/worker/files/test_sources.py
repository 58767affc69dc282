from collections import Counter
from datetime import UTC, date, datetime

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from branchflow_jupyter import Invalid, Refused
from branchflow_jupyter.model.files import FileOptions

from ...support import FLIGHTS, everything, read


def notes(run):
    return "\n".join(run.info.steps[0].notes)


def test_the_flights_get_their_types(main):
    run = main.import_file("flights", FLIGHTS)
    flights = read(main, "flights")

    assert Counter(map(str, flights.schema.types)) == {"int64": 14, "string": 4, "timestamp[us, tz=UTC]": 1}
    assert (len(flights), flights["dep_time"].null_count) == (336_776, 8_255)
    assert pc.sum(flights["distance"]).as_py() == 350_217_607
    assert pc.sum(pc.equal(flights["tailnum"], "NA")).as_py() == 2_512
    assert flights["time_hour"][0].as_py() == datetime(2013, 1, 1, 10, tzinfo=UTC)
    assert "Read 'NA' as missing in columns 'dep_time'" in notes(run)


def test_a_file_as_excel_saves_it_in_german_is_the_same_dataset(main, saved):
    main.import_file("sales", saved("name,day,amount\nZoë Müller,2024-01-31,1234.5\n"))
    text = "Umsätze;;\r\n;;\r\nname;day;amount\r\nZoë Müller;31.01.2024;1.234,50\r\n"

    said = notes(main.import_file("sales", saved(text.encode("cp1252"))))

    assert "separated by semicolons, dates day first, decimal comma. Skipped 2 lines above the table." in said
    assert "it has exactly these rows already" in said


def test_a_source_remembers_its_options_until_told_to_detect_again(main, saved):
    main.import_file("days", saved("day\n01/02/2024\n"), options=FileOptions(dates="dmy"))
    main.import_file("days", saved("day\n03/04/2024\n"))
    assert read(main, "days")["day"].to_pylist() == [date(2024, 4, 3)]

    main.import_file("days", saved("day\n01/31/2024\n"), options=FileOptions(dates="auto"))
    main.import_file("days", saved("day\n03/04/2024\n"))
    assert read(main, "days")["day"].to_pylist() == [date(2024, 3, 4)]


def test_a_source_remembers_what_its_files_showed(main, saved):
    doubtful = "day;x\n03/04/2024;1.234\n"
    main.import_file("rows", saved("day;x\n31/01/2024;2,5\n"))
    main.import_file("rows", saved(doubtful))
    assert read(main, "rows").to_pylist() == [{"day": date(2024, 4, 3), "x": 1234}]

    main.import_file("rows", saved("day;x\n01/31/2024;2.5\n"))
    main.import_file("rows", saved(doubtful))
    assert read(main, "rows").to_pylist() == [{"day": date(2024, 3, 4), "x": 1.234}]

    with pytest.raises(Invalid, match="day first or month first"):
        main.import_file("rows", saved(doubtful), dates="auto")


def test_a_source_remembers_where_its_records_are(main, saved):
    main.import_file("rows", saved('{"data": [{"id": 1}], "notes": []}', "a.json"))

    for text in ('{"data": [], "notes": [{"id": 429}]}', '{"id": 429}'):
        with pytest.raises(Invalid, match=r"no rows of data.*'data'"):
            main.import_file("rows", saved(text, "a.json"))
    assert read(main, "rows").to_pylist() == [{"id": 1}]

    main.import_file("rows", saved('{"items": [{"id": 2}]}', "a.json"), records="auto")
    assert read(main, "rows").to_pylist() == [{"id": 2}]


def test_a_bare_list_is_not_the_records_that_had_a_path(main, saved):
    main.import_file("rows", saved('{"data": [{"id": 1}]}', "a.json"))
    errors = saved('[{"id": 429}]', "a.json")

    with pytest.raises(Invalid, match=r"(?s)no rows of data at 'data'.*--records auto"):
        main.import_file("rows", errors)
    assert read(main, "rows").to_pylist() == [{"id": 1}]

    main.import_file("rows", errors, records="auto")
    assert read(main, "rows").to_pylist() == [{"id": 429}]


@pytest.mark.parametrize("text", ['{"error": "rate limit"}', '{"errors": [{"id": 429}]}'])
def test_a_source_remembers_that_its_documents_are_lists(main, saved, text):
    main.import_file("rows", saved('[{"id": 1}]', "a.json"))

    with pytest.raises(Invalid, match=r"(?s)no rows of data.*not a list.*--records auto"):
        main.import_file("rows", saved(text, "a.json"))
    assert read(main, "rows").to_pylist() == [{"id": 1}]

    main.import_file("rows", saved('{"id": 2}\n{"id": 3}\n', "a.json"))
    main.import_file("rows", saved('{"id": 4}', "a.json"), records="auto")
    assert read(main, "rows").to_pylist() == [{"id": 4}]


@pytest.mark.parametrize(("code", "number"), [("01067", 1067), ("+4930123456", 4930123456)])
def test_a_code_becomes_a_number_only_under_a_declared_type(main, saved, code, number):
    main.import_file("rows", saved("zip,n\n10115,1\n"))
    later = saved(f"zip,n\n{code},2\n")

    with pytest.raises(Refused, match=r"(?s)\(line 2\) looks like a code.*--type zip=bigint"):
        main.import_file("rows", later)
    main.import_file("rows", later, types={"zip": "bigint"})
    assert read(main, "rows")["zip"].to_pylist() == [number]


@pytest.fixture
def deployed(project, saved):
    dataflow = project.create_dataflow("shop")
    dataflow.main.import_file("sales", saved("id,amount,note\n1,5,x\n"))
    dataflow.main.transform("copied", "from sales")
    dataflow.main.transform("revenue", "select sum(Amount) as total from copied")
    dataflow.deploy()
    return dataflow


@pytest.mark.parametrize(
    ("text", "message"),
    [("a,b\n1,2\n", "shares no column"), ("id,paid\n1,2\n", "lacks 'amount', which 'revenue' names.*'paid'")],
)
def test_production_takes_columns_that_look_wrong_only_when_told(deployed, saved, text, message):
    main, before = deployed.main, everything(deployed.main)

    with pytest.raises(Refused, match=f"(?s){message}.*--accept-columns"):
        main.import_file("sales", saved(text))
    assert everything(main) == before

    deployed.create_branch("try").import_file("sales", saved(text))
    main.import_file("sales", saved(text), accept_columns=True)
    assert read(main, "sales")["amount"].to_pylist() == [None]


def test_production_guards_against_a_frame_as_against_a_file(deployed):
    frame = pa.table({"id": [1], "paid": [2]})

    with pytest.raises(Refused, match="frame lacks 'amount', which 'revenue' names"):
        deployed.main.import_frame("sales", frame)
    deployed.main.import_frame("sales", frame, accept_columns=True)
    assert read(deployed.main, "sales")["paid"].to_pylist() == [2]


def test_a_column_is_in_use_in_checks_in_modules_and_in_other_dataflows(project, saved):
    shop, books = project.create_dataflow("shop"), project.create_dataflow("books")
    shop.main.import_file("sales", saved("id,qty,tax,cost\n1,2,3,4\n"))
    shop.main.transform("copied", "from sales")
    shop.main.check("positive", "from copied where qty < 0", on="copied")
    shop.main.module("names", "COST = 'cost'")
    shop.main.transform(
        "slim", "import names\ndef transform(sales):\n    return sales[[names.COST]]", language="python"
    )
    shop.main.reference("copied")
    shop.deploy()
    books.main.transform("all_sales", "from shop.copied")
    books.main.transform("taxes", "select sum(tax) as total from all_sales")
    books.deploy()

    for column, reader in {"qty": "check 'positive'", "tax": "'books.taxes'", "cost": "'slim'"}.items():
        with pytest.raises(Refused, match=f"lacks '{column}', which {reader} names"):
            shop.main.import_file("sales", saved("id,qty,tax,cost\n1,2,3,4\n".replace(column, "other")))


def test_production_still_takes_missing_columns_and_extra_ones(deployed, saved):
    for text in ("id\n2\n", "id,amount,remark\n3,7,y\n"):
        deployed.main.import_file("sales", saved(text))

    assert read(deployed.main, "sales").to_pylist() == [{"id": 3, "amount": 7, "note": None, "remark": "y"}]


def test_a_later_file_is_parsed_as_the_columns_types(main, saved):
    main.import_file("rows", saved("zip,n,at\n01234,1,2024-01-31 10:00Z\n"))
    main.import_file("rows", saved("ZIP,n\n10115,2.0\n"))
    before = everything(main)

    assert read(main, "rows").to_pylist() == [{"zip": "10115", "n": 2, "at": None}]
    with pytest.raises(Refused, match=r"'n' is Long, which cannot hold '1.6' \(line 3\)"):
        main.import_file("rows", saved("zip,n\n1,1\n2,1.6\n"))
    with pytest.raises(Refused, match=r"(?s)has no zone.*--type at=timestamptz"):
        main.import_file("rows", saved("at\n2024-01-31 10:00\n"))
    with pytest.raises(Invalid, match="no rows of data"):
        main.import_file("rows", saved("zip,n\n"))
    assert everything(main) == before


def test_json_objects_can_be_declared_as_maps_or_text(main, saved):
    path = saved('{"m": {"a": 1, "b": null}, "t": {"a": 1.50}}\n{"m": {}}\n{"t": [1]}\n', "rows.jsonl")
    main.import_file("rows", path, types={"m": "map(varchar, integer)", "t": "varchar"})

    assert read(main, "rows").to_pydict() == {
        "m": [[("a", 1), ("b", None)], [], None],
        "t": ['{"a":1.50}', None, "[1]"],
    }


def test_what_was_changed_in_a_frame_is_noted(main):
    frame = pd.DataFrame({"at": pd.to_datetime(["2024-01-31 10:00:00.123456789"])})

    assert "below a microsecond" in notes(main.import_frame("rows", frame))
    assert read(main, "rows").schema.types == [pa.timestamp("us")]


def test_the_magic_takes_the_options(notebook, main, saved):
    saved("x\nname\tn\nNA\t1,234\nend\n")

    notebook("%dataflow use shop")
    notebook("%dataset import rows rows.csv --separator tab --header 2 --footer 1 --decimal comma --null NA")

    assert read(main, "rows").to_pylist() == [{"name": None, "n": 1.234}]


def test_an_empty_null_marker_is_remembered_like_any_other(notebook, main, saved):
    saved('id,name\n1,""\n2,x\n')

    notebook("%dataflow use shop")
    notebook('%dataset import rows rows.csv --null ""')
    assert read(main, "rows")["name"].to_pylist() == [None, "x"]

    main.import_file("rows", saved('{"id": 3, "name": ""}\n', "rows.jsonl"))
    assert read(main, "rows")["name"].to_pylist() == [None]
