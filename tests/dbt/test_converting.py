"""Manifests written by hand, for the warehouses and the templates that the real project lacks."""

import json

import duckdb
import pytest

from branchflow_jupyter import Invalid
from branchflow_jupyter.client.dbt_seeds import read_seed
from branchflow_jupyter.model.dbt.converting import convert
from branchflow_jupyter.model.dbt.findings import Findings
from branchflow_jupyter.model.dbt.manifest import read_manifest
from branchflow_jupyter.model.dbt.tables import with_dataset_names

RELATIONS = {
    "duckdb": '"db"."s"."{}"',
    "snowflake": "DB.s.{}",
    "bigquery": "`db`.`s`.`{}`",
    "postgres": '"db"."s"."{}"',
}
REF = "{{ source('raw', 'a') }}"
A, THIS = RELATIONS["duckdb"].format("a"), RELATIONS["duckdb"].format("m")


def manifest_of(compiled, raw=None, adapter="duckdb", kind="model", macros=(), **config):
    """The sources `a` and `b`, and the model `m`."""

    def node(kind, name, **more):
        where = {"database": "db", "schema": "s", "relation_name": RELATIONS[adapter].format(name)}
        return {
            "unique_id": f"{kind}.p.{name}",
            "name": name,
            "resource_type": kind,
            "package_name": "p",
            **where,
            **more,
        }

    sources = {f"source.p.{name}": node("source", name, source_name="raw") for name in "ab"}
    macros = {
        f"macro.p.{place}": node("macro", str(place), macro_sql=text) for place, text in enumerate(macros)
    }
    needs = {"nodes": list(sources), "macros": list(macros)}
    config = {"materialized": "snapshot" if kind == "snapshot" else "table"} | config
    model = node(kind, "m", raw_code=raw or compiled, compiled_code=compiled, config=config, depends_on=needs)
    model["original_file_path"] = "m.csv"
    metadata = {"dbt_schema_version": "dbt/manifest/v12.json", "adapter_type": adapter, "project_name": "p"}
    parts = {"metadata": metadata, "nodes": {model["unique_id"]: model}, "sources": sources, "macros": macros}
    return read_manifest(json.dumps(parts).encode())


def converted(*arguments, full_refresh=False, held=None, **options):
    conversion = convert(manifest_of(*arguments, **options), held or {}, full_refresh=full_refresh)
    return {each.name: each for each in conversion.entries}, conversion.findings


@pytest.mark.parametrize(
    ("code", "plain"),
    [
        ('from "db"."s"."a" join db.s.a2 using (id)', "from a join a2 using (id)"),
        ("select 'db.s.a' from db.s.a -- db.s.a", "select 'db.s.a' from a -- db.s.a"),
        ("select db.s.a.id from db.s.a", "select a.id from a"),
        ("with a as (from db.s.a) from a", "with a as (from a) from a"),
        (
            "with a as (select 1 x) select a.x from a, db.s.a t",
            "with a_1 as (select 1 x) select a_1.x from a_1, a t",
        ),
        (
            "with a as (select 1), b as (select a.id from db.s.a) from b",
            "with a_1 as (select 1), b as (select a.id from a) from b",
        ),
        ("select feed.id from db.s.feed", "select feed.id from fed as feed"),
        ("select feed.id from db.s.feed as feed", "select feed.id from fed as feed"),
        ("from feed", "from fed"),
        ('from db.s."order"', 'from "order"'),
    ],
)
def test_tables_get_plain_names_that_no_cte_hides(code, plain):
    assert with_dataset_names(code, lambda parts: {"feed": "fed"}.get(parts[-1], parts[-1])) == plain


IF, END = "{% if is_incremental() %}", "{% endif %}"


@pytest.mark.parametrize(
    ("raw", "compiled", "whole"),
    [
        (f"from {REF} {IF} where n > 1 {END}", f"from {A}  where n > 1 ", "from a"),
        (f"from {REF} {IF} where n > 1 {END}", f"from {A} ", "from a"),
        (f"select '{IF}new{{% else %}}all{END}'", "select 'new'", "select 'all'"),
        (f"from {REF} -- all\n{IF}{{% else %}}limit 1{END}", f"from {A} -- all\n", "from a -- all limit 1"),
        (
            f"from {REF} {IF} where n > 1 {{% else %}} where n > 0 {END}",
            f"from {A} where n > 1",
            "from a where n > 0",
        ),
        (f"from {REF} {{% if not is_incremental() %}} limit 9 {END}", f"from {A}", "from a limit 9"),
        (
            f"from {REF} where {{{{ m() }}}} {IF} and n in (from {{{{ this }}}}) {END}",
            f"from {A} where x and n in (from {THIS})",
            "from a where x",
        ),
        (
            f"from {REF} where {{{{ m() }}}} {IF} and n in (from {{{{ this }}}}) {END}",
            f"from {A} where x and y",
            "from a where x and y",
        ),
        (
            f"from {REF} -- all\n{IF} where n > {{{{ var('n') }}}} {END} order by n",
            f"from {A} -- all\n where n > 7  order by n",
            "from a -- all order by n",
        ),
        (
            f"{{{{ config(pre_hook='{{{{ this }}}}') }}}}{{# {IF} #}}from {REF} "
            f"{{% if is_incremental() and x %}} limit 1 {END}",
            f"from {A} limit 1",
            "from a",
        ),
    ],
)
def test_the_incremental_filter_is_cut_out(raw, compiled, whole):
    entries, _ = converted(compiled, raw, materialized="incremental", unique_key="id")

    assert " ".join(entries["m"].code.split()) == whole
    assert entries["m"].code.count("-- all\n") == raw.count("-- all")


@pytest.mark.parametrize(
    ("raw", "macros"),
    [
        (f"from {REF} {{{{ recent() }}}}", [f"{IF} where n > 1 {END}"]),
        (f"from {REF} {{{{ 'where n > 1' if is_incremental() else '' }}}}", []),
        (f"from {REF} {{{{ m() }}}} {IF} {{{{ recent() }}}} {END}", []),
        (f"from {REF} {IF} where n > 1 {{% else %}} {{{{ m() }}}} {END}", []),
    ],
)
def test_a_filter_that_cannot_be_told_apart_needs_a_full_refresh(raw, macros):
    options = {"materialized": "incremental", "unique_key": "id", "macros": macros}

    with pytest.raises(Invalid, match="dbt compile --full-refresh"):
        converted(f"from {A} where n > 1", raw, **options)
    assert converted(f"from {A}", raw, full_refresh=True, **options)[0]["m"].code == "from a"


FILTER = f" {IF} where n > 1 {END}"


@pytest.mark.parametrize(
    ("query", "config", "mode", "feed", "source"),
    [
        ("from db.s.a" + FILTER, {}, "append", None, "append"),
        ("from db.s.a join db.s.b using (id)" + FILTER, {}, "append", "a", "append"),
        ("from db.s.a", {}, "append", None, None),
        ("from db.s.a, db.s.b", {}, "append", "none", None),
        ("select sum(n) as n, id from db.s.a" + FILTER + " group by id", {}, None, None, None),
        ("from db.s.a" + FILTER, {"unique_key": ["id", "day"]}, "upsert", None, None),
        ("select *, now() as seen from db.s.a", {"unique_key": "id"}, "upsert", "a", None),
        ("from db.s.a union all from db.s.b", {"unique_key": "id"}, None, None, None),
        ("from db.s.a", {"unique_key": "id || day"}, None, None, None),
        ("from db.s.a", {"unique_key": "day", "incremental_strategy": "insert_overwrite"}, None, None, None),
    ],
)
def test_an_incremental_model_gets_a_mode_in_which_no_row_repeats(query, config, mode, feed, source):
    entries, _ = converted(query.replace(FILTER, ""), query, materialized="incremental", **config)

    assert [entries["m"].options.get("mode"), entries["m"].options.get("feed")] == [mode, feed]
    assert entries["a"].options.get("mode") == source


def test_a_source_that_is_replaced_by_each_import_is_never_appended_whole():
    entries, _ = converted(
        "from db.s.a", "from db.s.a" + FILTER, materialized="incremental", held={"a": "replace"}
    )

    assert [entries[name].options.get("mode") for name in "am"] == [None, None]


def test_a_snapshots_expressions_become_columns():
    config = {
        "unique_key": "id || '-' || n",
        "updated_at": "coalesce(changed, made)",
        "strategy": "timestamp",
    }
    entry = converted("from db.s.a", kind="snapshot", **config)[0]["m"]

    a = duckdb.sql("select 1 as id, 2 as n, null::int as changed, 5 as made")  # noqa: F841
    assert duckdb.sql(
        f"select {entry.options['key'][0]}, {entry.options['latest_by']} from ({entry.code})"
    ).fetchall() == [("1-2", 5)]


@pytest.mark.parametrize(
    ("adapter", "code", "doubt"),
    [
        (
            "snowflake",
            "select iff(n > 1, nvl(n, 0), 0) as x, datediff(day, d, '2026-01-04'::date) as y from DB.s.a",
            "",
        ),
        (
            "bigquery",
            "select safe_cast(n as int64) as x, date_diff(date '2026-01-04', d, day) as y from `db`.`s`.`a`",
            "",
        ),
        ("postgres", """select n / 1 as x, date '2026-01-04' - d as y from "db"."s"."a" """, "`//`"),
    ],
)
def test_other_dialects_are_translated_and_marked(adapter, code, doubt):
    entries, findings = converted(code, adapter=adapter)

    a = duckdb.sql("select 2 as n, date '2026-01-01' as d")  # noqa: F841
    assert duckdb.sql(entries["m"].code).fetchall() == [(2, 3)]
    assert entries["m"].options["labels"] == ("translated",)
    assert entries["m"].code.startswith("-- Translated from")
    assert any(doubt in each.note for each in findings.changed)


@pytest.mark.parametrize(
    "code", ["from read_csv('a.csv')", f"from {THIS}", "select select", "select 1; select 2"]
)
def test_a_model_that_cannot_be_brought_fails_in_its_place(code):
    entries, findings = converted(code)

    assert code in entries["m"].code
    assert "m" in {each.name for each in findings.left_out} - {each.name for each in findings.brought}
    with pytest.raises(duckdb.Error, match="not brought from dbt"):
        duckdb.sql(entries["m"].code).fetchall()


def test_a_table_that_dbt_does_not_know_becomes_a_source():
    entries, findings = converted("from s.a join legacy.b using (id)")

    assert (entries["m"].code, entries["legacy_b"].kind) == ("from a join legacy_b using (id)", "source")
    assert [each.name for each in findings.changed if each.kind == "table"] == ["legacy.b"]


def test_a_project_compiled_for_no_rows_is_refused():
    with pytest.raises(Invalid, match="for no rows"):
        converted(f"from (select * from {A} where false limit 0)")


def test_a_seed_saved_on_windows_has_dbts_types(tmp_path):
    (tmp_path / "m.csv").write_bytes(
        "\ufeffzip;big;n;t\r\n01067;3000000000;NULL;é\r\n\r\n7;1;1.5;\r\n".encode()
    )
    manifest, findings = manifest_of("", kind="seed", delimiter=";"), Findings()

    rows, types = read_seed(tmp_path, manifest.nodes["seed.p.m"], manifest, findings)

    assert list(types.values()) == ["integer", "bigint", "double", "varchar"]
    assert rows.to_pydict() == {"zip": [1067, 7], "big": [3 * 10**9, 1], "n": [None, 1.5], "t": ["é", None]}
    assert "'zip' lose their leading zeros" in findings.changed[0].note
