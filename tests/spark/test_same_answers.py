"""The differential test: each query runs on DuckDB and then on Spark, and the stored rows must be the same."""

import pytest

from branchflow_jupyter import RunFailed, connect

from ..support import read
from .cases import AGGREGATES, EXPRESSIONS, FAILING, OTHERS, QUERIES, ROWS, SHAPES, VARIABLES, WINDOWS
from .comparing import differences

pytestmark = pytest.mark.xdist_group("spark")

_COLUMNS = {**EXPRESSIONS, "aggregates": AGGREGATES, "windows": WINDOWS}


@pytest.fixture(scope="module")
def main(tmp_path_factory, connect_url):
    project = connect(tmp_path_factory.mktemp("answers") / "project", "ann")
    project.add_cluster("spark", spark=connect_url)
    branch = project.create_dataflow("answers").main
    branch.import_frame("t", ROWS)
    branch.import_frame("u", OTHERS)
    branch.transform("written_by_duckdb", "from t")
    branch.run()
    for name, value in VARIABLES.items():
        branch.set_variable(name, value)
    return branch


def on_both(main, query, **options):
    name, tables = f"q{len(main.transformations())}", []
    main.transform(name, query, **options)
    for cluster in ("embedded", "spark"):
        main.use_cluster(cluster)
        assert main.run(name, force=True).outcomes[name] == "computed"
        tables.append(read(main, name))
    return tables


@pytest.mark.parametrize("name", QUERIES)
def test_spark_gives_duckdbs_types_and_values(main, name):
    found = differences(*on_both(main, QUERIES[name]), ordered=name == "order", loosely=name == "aggregates")

    assert {_COLUMNS[name][int(c[1:])] if name in _COLUMNS else c: pair for c, pair in found.items()} == {}


@pytest.mark.parametrize("query", SHAPES)
def test_spark_gives_duckdbs_rows(main, query):
    assert differences(*on_both(main, query)) == {}


@pytest.mark.parametrize("how", ["{by: [g]}", "{by: [g], order: b desc}"])
def test_low_code_keeps_the_same_one_of_several_rows(main, how):
    code = f"- from: t\n- select: [g, b, s, x, st, id]\n- deduplicate: {how}"

    assert differences(*on_both(main, code, language="steps")) == {}


@pytest.mark.parametrize(("query", "message"), FAILING.items())
def test_what_fails_on_duckdb_fails_on_spark(main, query, message):
    main.transform("failing", query, overwrite=True)
    for cluster in ("embedded", "spark"):
        main.use_cluster(cluster)
        with pytest.raises(RunFailed, match=f"(?i){message}") as caught:
            main.run("failing")
        assert "org.apache" not in str(caught.value)
        assert len(str(caught.value).splitlines()) < 10
