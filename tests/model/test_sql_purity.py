import re

import duckdb
import pytest

from branchflow_jupyter.model.sql import analyse_sql

from ..support import read

WORDS = ["current_date", "current_time", "current_timestamp", "localtime", "localtimestamp"]
CLOCKS = [
    *(form.format(word) for word in WORDS for form in ("{}", '"{}"', 'alias."{}"', '"{}"::text')),
    '"Current_Timestamp"',
    '"current_date".year()',
    '("current_date").year()',
    '["current_date" for x in [1]]',
    '{k: "current_date"}',
    'k: "current_date"',
    '(select "localtime")',
    '"current_date"()',
    "main.current_date()",
    'system.main."current_date"()',
    '"now"()',
    'main."NOW" /* c */ ()',
    "(interval 1 day).ago()",
    '"age"(d)',
    "main.age(d)",
    "d.age()",
    't.d."age"()',
    "(d + 1).age()",
    "timetz '12:00:00+00' at time zone 'Europe/Paris'",
    "timezone('Europe/Paris', '12:00:00+00'::time with time zone)",
]
RANDOM = [
    '"random"()',
    "system.main.uuid()",
    "'threads'.current_setting()",
    "list_aggregate([1, 2], 'reservoir_quantile', 0.5)",
    "d.stats()",
    "vector_type(d)",
    "pg_get_viewdef(1)",
    "json_serialize_plan('select now()', optimize := true)",
]
SAME_IN_EVERY_WORKER = {
    *("current_database", "current_catalog", "current_schema", "current_schemas", "in_search_path"),
    *("make_timestamptz", "timezone", "getvariable", "error", "sleep_ms", "write_log"),
    *("format_type", "get_block_size", "pg_get_constraintdef"),
}


def over_a_date(expression):
    sql = f"select {expression} from (select date '2020-01-01' as d) t"
    duckdb.sql(sql).arrow().read_all()
    return analyse_sql(sql, str)


def is_pure(sql):
    analysis = analyse_sql(sql, str)
    return not (analysis.reads_clock or analysis.random)


@pytest.mark.parametrize("expression", CLOCKS)
def test_the_clock_is_found_however_it_is_spelled(expression):
    assert over_a_date(expression).reads_clock


@pytest.mark.parametrize("expression", RANDOM)
def test_so_are_chance_and_the_state_of_the_engine(expression):
    assert over_a_date(expression).random


@pytest.mark.parametrize(
    "sql",
    [
        'select t."current_date", t.localtime, 1 as "current_time", \'current_date\' from t',
        "select user, current_user, now, random, stats, age from t",
        "with stats(n) as (select 1) from stats, t as today(a)",
    ],
)
def test_a_name_that_only_looks_like_one_is_pure(sql):
    assert is_pure(sql)


def test_every_function_that_duckdb_calls_unstable_is_impure():
    # It also calls unstable whatever reads a time in the session's zone, which is always UTC.
    unstable = duckdb.sql(
        """select distinct function_name from duckdb_functions() where stability = 'VOLATILE'
        or stability <> 'CONSISTENT' and parameter_types::text not ilike '%time%'"""
    ).fetchall()

    assert {name for (name,) in unstable if is_pure(f'select "{name}"()')} <= SAME_IN_EVERY_WORKER


def test_every_macro_over_something_impure_is_impure():
    macros = duckdb.sql(
        "select function_name, macro_definition from duckdb_functions() where function_type = 'macro'"
    )
    impure = {
        name
        for name, body in macros.fetchall()
        if re.search(r"\b(duckdb|pragma)_\w+\(", body)
        or any(not is_pure(f"select {use}{')' * use.endswith('(')}") for use in suspects(body))
    }

    assert "ago" in impure
    assert {name for name in impure if is_pure(f'select "{name}"()')} <= SAME_IN_EVERY_WORKER


def suspects(body):
    """Each word of a macro, as a quoted name or call."""
    return {f'main."{word}"(' if call else f'"{word}"' for word, call in re.findall(r'(\w+)"?(\(?)', body)}


@pytest.mark.parametrize(
    ("language", "code"),
    [("sql", 'select "current_timestamp" as t'), ("steps", "- from: orders\n- select: [current_timestamp]")],
)
def test_a_step_with_a_quoted_clock_executes_whenever_it_is_named(draft, language, code):
    draft.transform("stamped", code, language=language)
    draft.run("stamped")
    first = read(draft, "stamped")

    assert draft.run("stamped").outcomes["stamped"] == "computed"
    assert read(draft, "stamped") != first
