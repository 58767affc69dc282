import zipfile

import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest

from branchflow_jupyter import Invalid, NotFound, Refused

from ..support import ORDERS, everything, read, states


def test_every_clean_form_gives_the_same_dataset(project, tmp_path):
    main = project.create_dataflow("shop").main
    (tmp_path / "o.csv").write_text("id,amount\n1,10\n2,20\n3,30\n")
    with zipfile.ZipFile(tmp_path / "o.zip", "w") as archive:
        archive.write(tmp_path / "o.csv", "o.csv")
    pq.write_table(ORDERS, tmp_path / "o.parquet")

    for suffix in ("csv", "zip", "parquet"):
        main.import_file(f"from_{suffix}", tmp_path / f"o.{suffix}")
    for n, frame in enumerate(
        (ORDERS, ORDERS.to_pandas(), pl.from_arrow(ORDERS), pl.from_arrow(ORDERS).lazy())
    ):
        main.import_frame(f"frame{n}", frame)

    assert [read(main, name).equals(ORDERS) for name in states(main)] == [True] * 7


def test_na_is_missing_among_numbers_and_text_among_text(draft, tmp_path):
    (tmp_path / "a.csv").write_text("country,n\nNA,NA\nFR,2\n")
    draft.import_file("countries", tmp_path / "a.csv")

    assert read(draft, "countries").to_pydict() == {"country": ["NA", "FR"], "n": [None, 2]}


def test_importing_the_same_rows_again_is_skipped_and_makes_nothing_stale(shop):
    run = shop.main.import_frame("orders", ORDERS.take([2, 0, 1]).select(["amount", "id"]))

    assert "Skipped" in run.info.steps[0].notes[-1]
    assert set(states(shop.main).values()) == {"up to date"}


def test_a_bad_import_changes_nothing(draft, tmp_path):
    (tmp_path / "orders.csv").write_text("id\n1\n")
    before = everything(draft)

    with pytest.raises(NotFound, match=r"Did you mean '.*orders\.csv'"):
        draft.import_file("new", tmp_path / "ordrs.csv")
    with pytest.raises(Invalid, match="a list, which is not a frame"):
        draft.import_frame("new", [1, 2])
    with pytest.raises(Refused, match="taken by a transformation"):
        draft.import_frame("large", ORDERS)
    with pytest.raises(Refused, match="two columns of one name"):
        draft.import_frame("new", pd.DataFrame({"a": [1], "A": [2]}))

    assert everything(draft) == before
