import pyarrow as pa
import pytest

from branchflow_jupyter import NotFound, Refused
from branchflow_jupyter.api.rows import ProfileColumns

from ..every_type import ALL_TYPES


@pytest.fixture
def compare(project):
    def diff(before, after, **options):
        dataflow = project.create_dataflow("compared", sandbox=True)
        dataflow.main.import_frame("t", before, key=options.pop("own_key", None))
        dataflow.deploy()
        branch = dataflow.create_branch("fix")
        branch.import_frame("t", after, again=True)
        return branch.diff("t", **options)

    return diff


def counts(diff):
    return diff.added, diff.removed, diff.changed, diff.info.unchanged


def test_a_keyed_diff_counts_rows_and_columns_and_shows_both_values(project, compare):
    before = pa.table({"id": [1, 2, 3, 4], "a": [1, 2, None, 4], "change": list("wxyz")})
    after = pa.table({"id": [5, 4, 3, 2], "a": [5, 4, 3, None], "change": list("vzyX"), "new": [0] * 4})

    diff = compare(before, after, own_key="id")

    assert counts(diff) == (1, 1, 2, 1)
    assert ({c.name: c.changed for c in diff.info.columns}, diff.info.added_columns[0].name) == (
        {"id": 0, "a": 2, "change": 1},
        "new",
    )
    assert [tuple(row.values()) for row in diff.rows.to_arrow().to_pylist()] == [
        ("removed", 1, 1, None, "w", None),
        ("changed", 2, 2, None, "x", "X"),
        ("changed", 3, None, 3, "y", "y"),
        ("added", 5, None, 5, None, "v"),
    ]
    (spread,) = project.call(ProfileColumns(diff.info.after_rows.token, ("a",), diff.info.before_rows.token))
    assert (spread.histogram.counts, spread.beside.counts) == ((0, 0, 1, 1, 1), (1, 1, 0, 1, 0))


@pytest.mark.parametrize(("key", "why"), [((), "no key"), ("id", "repeats")])
def test_without_a_usable_key_rows_are_compared_as_multisets(compare, key, why):
    diff = compare(pa.table({"id": [1, 1, 1, 2, None]}), pa.table({"id": [1, 3, 3, None]}), key=key)

    assert (counts(diff), diff.info.key, why in diff.info.note) == ((2, 3, 0, 2), (), True)
    assert diff.rows.to_arrow()["id"].to_pylist() == [1, 1, 2, 3, 3]


@pytest.mark.parametrize("key", [(), ("row",), ("long", "struct")])
def test_every_type_equals_itself_with_nulls_nan_and_maps_in_any_order(compare, key):
    def table(entries):
        nested = pa.array(
            [[{"m": entries}]] * 3, pa.list_(pa.struct([("m", pa.map_(pa.string(), pa.float64()))]))
        )
        return ALL_TYPES.append_column("nan", [[float("nan")] * 3]).append_column("nested", nested)

    entries = [("a", float("nan")), ("b", None)]

    assert counts(compare(table(entries), table(entries[::-1]).take([2, 0, 1]), key=key)) == (0, 0, 0, 3)
    assert counts(compare(table(entries), table([("a", 1.0), ("b", None)]), key=key)) == (
        (0, 0, 3, 0) if key else (3, 3, 0, 0)
    )


def test_a_whole_branch_is_compared_with_any_other(shop, branch):
    branch.transform("large", "select id from orders")
    branch.transform("extra", "from orders")
    branch.run("large", "extra")

    diff = branch.diff_all()

    assert {name: counts(each) for name, each in diff.datasets.items()} == {
        "extra": (3, 0, 0, 0),
        "large": (1, 0, 0, 2),
    }
    assert (diff.info.identical, diff.info.not_run) == (("orders",), ("total",))
    assert [column.name for column in diff.datasets["large"].info.removed_columns] == ["amount"]
    assert counts(shop.main.diff("extra", against="fix")) == (0, 3, 0, 0)
    assert counts(branch.diff("orders")) == (0, 0, 0, 3)


def test_a_diff_that_cannot_be_made_says_why(shop, branch):
    branch.transform("total", "select 1::bigint as amount")

    with pytest.raises(Refused, match="%run_transform total"):
        branch.diff("total")
    with pytest.raises(Refused, match="--against"):
        shop.main.diff("total")
    with pytest.raises(NotFound, match="Did you mean 'id'"):
        branch.diff("large", key="idd")
