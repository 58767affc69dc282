"""Manifests written by hand, for the warehouses and the templates that the real project lacks."""

import json
from dataclasses import asdict, replace

import duckdb
import pytest

from branchflow_jupyter import Invalid
from branchflow_jupyter.client.dbt_seeds import read_seed
from branchflow_jupyter.model.dbt.converting import convert
from branchflow_jupyter.model.dbt.findings import Findings
from branchflow_jupyter.model.dbt.manifest import Column, read_manifest
from branchflow_jupyter.model.dbt.tables import with_dataset_names
from branchflow_jupyter.model.dbt.updating import updated
from branchflow_jupyter.model.folders.entries import Entry

RELATIONS = {
    "duckdb": '"db"."s"."{}"',
    "snowflake": "DB.s.{}",
    "bigquery": "`db`.`s`.`{}`",
    "postgres": '"db"."s"."{}"',
}
REF = "{{ source('raw', 'a') }}"
A, THIS = RELATIONS["duckdb"].format("a"), RELATIONS["duckdb"].format("m")


def manifest_of(compiled, raw=None, adapter="duckdb", kind="model", macros=(), tested=(), **config):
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
    model |= {"original_file_path": "m.csv", "primary_key": list(tested)}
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
        (f"from {REF} {IF}{{% set n = 1 %}} where n > {{{{ n }}}} {END}", f"from {A} where n > 1", "from a"),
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
        (f"{{% set n = 0 %}}{IF}{{% set n = 1 %}}{END}from {REF} where n > {{{{ n }}}}", []),
        (f"{{% set x = [] %}}{IF}{{% do x.append('where n > 1') %}}{END}from {REF} {{{{ x | join }}}}", []),
        (f"from {REF} {{% if not flags.FULL_REFRESH %}} where n > 1 {END}", []),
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
BY_DELETING = {"incremental_strategy": "delete+insert"}


@pytest.mark.parametrize(
    ("query", "config", "mode", "feed", "source"),
    [
        ("from db.s.a" + FILTER, {}, "append", None, "append"),
        ("from db.s.a left join db.s.b using (id)" + FILTER, {}, "append", "a", "append"),
        ("from db.s.a join db.s.b using (id)" + FILTER, {}, None, None, None),
        ("from db.s.a left join db.s.b using (id)", {"unique_key": "id"}, None, None, None),
        ("from db.s.a", {"unique_key": "day", **BY_DELETING, "tested": ["id"]}, None, None, None),
        ("from db.s.a", {"unique_key": "day", **BY_DELETING}, None, None, None),
        ("from db.s.a", {"unique_key": "id", **BY_DELETING, "tested": ["ID"]}, "upsert", None, None),
        ("from db.s.a", {"pre-hook": [{"sql": "delete from {{ this }}"}]}, None, None, None),
        ("from db.s.a", {"post-hook": [{"sql": "grant select on {{ this }} to bi"}]}, "append", None, None),
        ("from db.s.a", {"incremental_strategy": "replace_where"}, None, None, None),
        ("from db.s.a where day = '{{ var(\"day\") }}'", {}, None, None, None),
        ("select today() as day, * from db.s.a", {}, "append", "none", None),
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


INCREMENTAL = {"materialized": "incremental"}
KEYED, SNAPSHOT = INCREMENTAL | {"unique_key": "id"}, {"kind": "snapshot", "unique_key": "id"}


@pytest.mark.parametrize(
    ("first", "query", "second", "modes", "when_named"),
    [
        (INCREMENTAL, "from db.s.m" + FILTER, INCREMENTAL, ["append", "append", "append"], False),
        (INCREMENTAL, "from db.s.a", {}, [None, None, None], False),
        (INCREMENTAL, "from db.s.a", SNAPSHOT, [None, None, "history"], False),
        (KEYED, "from db.s.m" + FILTER, KEYED, [None, "upsert", "upsert"], False),
        (KEYED, "select id, count(*) from db.s.m group by id", KEYED, [None, "upsert", None], False),
        (KEYED, "from db.s.m" + FILTER, INCREMENTAL, [None, "upsert", None], False),
        (KEYED, "from db.s.m", SNAPSHOT, [None, "upsert", "history"], False),
        (KEYED, "from db.s.m", SNAPSHOT | {"hard_deletes": "invalidate"}, [None, "upsert", "history"], True),
    ],
)
def test_the_modes_of_two_models_fit_together(first, query, second, modes, when_named):
    manifest = manifest_of("from db.s.a", "from db.s.a" + FILTER, **first)
    (other,) = manifest_of(query.replace(FILTER, ""), query, **second).nodes.values()
    manifest.nodes["n"] = replace(other, unique_id="n", name="n")

    conversion = convert(manifest, {}, full_refresh=False)

    options = {each.name: each.options for each in conversion.entries}
    assert [options[name].get("mode") for name in "amn"] == modes
    assert (options["n"].get("feed") == "none") == when_named
    assert any(each.name == "n" and "--all" in each.note for each in conversion.findings.to_do) == when_named


def test_a_source_with_some_columns_documented_takes_its_columns_from_its_rows():
    manifest = manifest_of("select undocumented from db.s.a")
    manifest.sources["source.p.a"].columns["id"] = Column("id", "Its number.", "integer")

    source = next(each for each in convert(manifest, {}, full_refresh=False).entries if each.name == "a")

    assert (source.columns, source.column_descriptions) == ({}, {"id": "Its number."})


def test_an_edit_that_dbt_has_made_too_is_no_clash():
    def side(code, **options):
        return {("dataset", "m"): Entry("transformation", "m", code, options)}

    imported, wanted = side("old", mode="upsert"), side("new")

    assert updated(imported, side("old"), wanted, overwrite=False).clashing == []
    assert updated(imported, side("mine"), wanted, overwrite=False).clashing == [("dataset", "m")]
    assert updated(imported, {}, wanted, overwrite=False).clashing == [("dataset", "m")]


@pytest.mark.parametrize(
    ("adapter", "expression", "text"),
    [
        ("bigquery", "cast(1.23456 as numeric)", "1.234560000"),
        ("postgres", "1.23456::numeric", "1.234560000"),
        ("snowflake", "1.23456::numeric", "1"),
        ("snowflake", "3000000000::int", "3000000000"),
    ],
)
def test_a_translated_number_keeps_its_digits(adapter, expression, text):
    entries, _ = converted(f"select {expression} as x", adapter=adapter)

    assert str(duckdb.sql(entries["m"].code).fetchall()[0][0]) == text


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
    assert any(doubt in each.note for each in findings.to_do)


@pytest.mark.parametrize(
    "code", ["from read_csv('a.csv')", f"from {THIS}", "select select", "select 1; select 2"]
)
def test_a_model_that_cannot_be_brought_fails_in_its_place(code):
    entries, findings = converted(code)

    assert code in entries["m"].code
    assert "m" in {each.name for each in findings.left_out} - {each.name for each in findings.brought}
    with pytest.raises(duckdb.Error, match="not brought from dbt"):
        duckdb.sql(entries["m"].code).fetchall()


def test_the_report_asks_for_a_rewrite_until_it_is_done_and_blames_no_reader(notebook, tmp_path):
    manifest = manifest_of("from read_csv('a.csv')")
    for name, code in {"reader": "select id from db.s.m", "wrong": "select nothing"}.items():
        manifest.nodes[name] = replace(
            manifest.nodes["model.p.m"], unique_id=name, name=name, compiled_code=code
        )
    (tmp_path / "target").mkdir()
    (tmp_path / "target/manifest.json").write_text(json.dumps(asdict(manifest)))

    first = notebook.text("%dataflow import-dbt shop .")
    notebook("%%transform m\nselect 1 as id")

    assert ("\nwrong: It cannot run" in first, "reader: It cannot run" in first) == (True, False)
    assert "until you rewrite it" in first
    assert "until you rewrite it" not in notebook.text("%dataflow import-dbt shop .")


def test_a_table_that_dbt_does_not_know_becomes_a_source():
    entries, findings = converted("from s.a join legacy.b using (id)")

    assert (entries["m"].code, entries["legacy_b"].kind) == ("from a join legacy_b using (id)", "source")
    assert [each.name for each in findings.changed if each.kind == "table"] == ["legacy.b"]


def test_a_limit_for_development_is_pointed_out():
    _, findings = converted(f"from {A} limit 9", f"from {REF} {{% if target.name == 'dev' %}} limit 9 {END}")

    assert [each.name for each in findings.to_do if "--target" in each.note] == ["m"]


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
