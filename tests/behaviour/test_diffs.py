from dataclasses import replace
from math import inf, nan

import pyarrow as pa
import pytest

from branchflow_jupyter import Invalid, NotFound, Refused
from branchflow_jupyter.api.rows import ProfileColumns, ReadPage
from branchflow_jupyter.widgets.formatters import as_text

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


def test_the_datasets_own_key_can_be_dropped(compare):
    before, after = pa.table({"id": [1], "a": [1]}), pa.table({"id": [1], "a": [2]})

    assert counts(compare(before, after, own_key="id", key=())) == (1, 1, 0, 0)


@pytest.mark.parametrize(("key", "expected"), [("id", (0, 0, 4, 4)), ((), (4, 4, 0, 4))])
def test_a_tolerance_ignores_float_noise_and_nothing_else(compare, key, expected):
    noise = [(0.1 + 0.2, 0.3), (0.0, 1e-17), (1e15, 1e15 + 1), (nan, nan)]
    changes = [(1.0, 1.001), (None, 0.0), (inf, 1e308), (nan, 1.0)]
    before, after = (pa.table({"id": range(8), "x": side}) for side in zip(*noise, *changes, strict=True))

    diff = compare(before, after, key=key, tolerance=1e-9)

    assert counts(diff) == expected
    assert set(diff.rows.to_arrow()["id"].to_pylist()) == {4, 5, 6, 7}
    assert diff.info.columns[1].changed == diff.changed


def test_without_a_key_each_row_excuses_one_near_row_whatever_their_order(compare):
    noisy = 1 + 1e-12
    before = pa.table({"x": [1.0, noisy, 5.0, 5.0, 7.0], "y": [2.0, 3.0, 0.0, 0.0, 0.0]})
    after = pa.table({"x": [noisy, 1.0, 5 * noisy, 0.5, 7 * noisy], "y": [2.0, 3.0, 0.0, 0.0, 0.0]})

    rows = compare(before, after, tolerance=1e-9).rows.page().rows

    assert rows == (("added", "0.5", "0.0"), ("removed", "5.0", "0.0"))


@pytest.mark.parametrize("tolerance", [-1e-9, 1])
def test_a_tolerance_that_means_nothing_is_refused(branch, tolerance):
    with pytest.raises(Invalid, match="less than 1"):
        branch.diff_all(tolerance=tolerance)


def test_values_that_differ_never_look_the_same(project, compare):
    texts = ["é a", "é a ", " é a", "é  a", "é\xa0a", "é a\u200b", "e\u0301 a", "é\ta", "é\na", "é\r\na", ""]
    texts += ["x" * 600 + end for end in "ab"]

    diff = compare(pa.table({"t": [None, "z"]}), pa.table({"t": [None, *texts]}))

    shown = {text for _, text in project.call(ReadPage(diff.info.rows.token, limit=20, reveal=True)).rows}
    assert len(shown) == len(texts) + 1
    assert {"é a", "é a␣", "é⟨U+00A0⟩a", "e⟨U+0301⟩ a", "é␍↵a", "⟨empty⟩"} < shown
    assert "␣é a" in as_text(diff)


def test_asking_again_reads_no_rows_until_they_change(project, branch):
    branch.set_variable("least", 0)
    branch.transform("large", "from orders limit 1")
    branch.run()
    diff, query = branch.diff("large"), branch.query("select random() from large where id > $least")

    def kept():
        compared = project.call(replace(diff.question, reuse=True))
        asked = project.call(replace(query.question, kept=query.row_set.token))
        return compared.rows == diff.info.rows, asked.rows == query.row_set

    branch.set_variable("other", 1)
    branch.diff("large")
    assert kept() == (True, True)
    branch.set_variable("least", 1)
    assert kept() == (True, False)
    branch.set_variable("least", 0)
    branch.transform("large", "from orders limit 0")
    branch.run()
    assert kept() == (False, False)


def test_a_query_that_has_come_to_fail_is_not_run_again_until_something_changes(project, branch):
    query = branch.query("select if($least > 20, error(uuid()::text), 'fine')")

    def failure(**kept):
        with pytest.raises(Invalid) as raised:
            project.call(replace(query.question, **kept))
        return raised.value.message

    branch.set_variable("least", 30)
    first = failure(kept=query.row_set.token)
    assert failure(kept=query.row_set.token) == first
    assert len({first, failure(), failure()}) == 3
    branch.set_variable("least", 0)
    assert project.call(replace(query.question, kept=query.row_set.token)).rows.row_count == 1


def test_a_query_too_large_to_be_stored_keeps_its_rows_too(project, draft):
    draft.import_frame("many", pa.table({"n": range(200_000)}))
    query = draft.query("from many")

    assert project.call(replace(query.question, kept=query.row_set.token)).rows == query.row_set


def test_a_requests_diff_never_follows_it_to_another_proposal(project, branch):
    branch.transform("large", "from orders limit 1")
    branch.run()
    diff = branch.submit("Fewer").diff("large")
    assert project.call(diff.question).removed == diff.removed

    branch.transform("large", "from orders limit 0")
    branch.run()

    with pytest.raises(Refused, match="changed since you were shown it"):
        project.call(diff.question)


def test_sides_with_no_column_in_common_are_compared_by_their_counts(branch):
    branch.transform("total", "select id as n from large")
    branch.run()

    info = branch.diff("total").info

    assert (info.added, info.removed, [each.name for each in info.removed_columns]) == (1, 0, ["amount"])
