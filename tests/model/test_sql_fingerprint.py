import re
from dataclasses import replace

import duckdb
import pytest

from branchflow_jupyter.model import authoring
from branchflow_jupyter.model.codec import digest
from branchflow_jupyter.model.definitions import Language, Transformation
from branchflow_jupyter.model.sql import analyse_sql

from ..support import column, states

TABLE = """create table t as select 1 as a, 'b' as x, date '2020-01-02' as d,
    '{"userid": 1, "year": 2, "order": 3, "current_date": 4}'::json as j"""


def spellings(sql):
    """The text with what is «marked» in lower case, and in upper case."""
    return [
        re.sub("«(.*?)»", lambda found, case=case: case(found[1]), sql) for case in (str.lower, str.upper)
    ]


def outcome(sql):
    with duckdb.connect() as connection:
        result = connection.execute(TABLE).execute(sql)
        return [name for name, *_ in result.description], result.fetchall()


def fingerprints(texts):
    return {analyse_sql(text, str).fingerprint for text in texts}


@pytest.mark.parametrize(
    "sql",
    [
        "select (j::json).«userid» as v from t",
        "select j.«year» as v from t",
        "select t.j.«order» as v from t",
        "select j.«current_date» as v from t",
        "pivot t on x in («b») using sum(a)",
        "from t pivot (sum(a) for x in («b»))",
        "unpivot (select a «total» from t) on columns(*)",
        "unpivot (select a as «value» from t) on columns(*)",
        "unpivot (from (values (1)) v(«name»)) on columns(*)",
        "unpivot t on a as «first»",
        "unpivot (select d::«date» from t) on columns(*)",
        "unpivot (select extract(«epoch» from d) from t) on columns(*)",
        "select d::«date» from t",
        "select «current_date»",
        "select to_json(struct_pack(«key» := 1)) as v",
        "select to_json(row(1)::struct(«year» int)) as v",
        "select to_json(s) as v from (select a as «day» from t) s",
        "with c(«year») as (select 1) select to_json(c) as v from c",
        "pivot t on x using sum(a) as «total»",
        "pivot t on x using sum(a::«double»), max(a)",
        "pivot t on x using max((j).«year») as v",
        "pivot t on x in («b»), a using sum(a)",
    ],
)
def test_case_that_changes_the_result_changes_the_fingerprint(sql):
    lower, upper = spellings(sql)

    assert outcome(lower) != outcome(upper)
    assert len(fingerprints([lower, upper])) == 2


@pytest.mark.parametrize(
    "sql",
    [
        "«select distinct» a «from» t «left join» t u «using» (a) «order by» a «desc nulls last limit» 1",
        "select «sum»(a), «count»(*), «year»(d), x.«upper»(), «coalesce»(a, «null»), «true» from t group by «all»",
        "select «row_number() over (partition by» a «rows unbounded preceding)» from t",
        "select d + «interval» 1 «day», «extract(year from» d), «case when» a «is null then» 1 «end» from t",
        "select d::«date» as d, «cast»(a «as double») as a, {k: x::«text»} as s from t where d < «current_date»",
        "select «extract(epoch from» d) as e from t where d > «date» '2020-01-01' order by x «collate nocase»",
        "«with» c «as materialized» (from «range»(2)) from c «union all by name» select 1 as a order by all",
        "«unpivot» t «on» a «into name» n «value» v",
        "«pivot» t «on» x «in» (b) «using sum»(a)",
        "«pivot» t «on» x «using sum»(a), «max»(a::«double») «as» m «group by» d;",
        "«with» p «as» («pivot» (from t) «on» x «in» («select» 'b')) «from» p «join» t «on true»",
        "«pivot» (from t «join» (select 1 as k) «on» a = k) «on» x",
    ],
)
def test_comments_layout_and_the_case_of_keywords_and_functions_do_not(sql):
    lower, upper = spellings(sql)
    spread = "-- é\n" + upper.replace(" ", " /* c */\n  ")

    assert outcome(lower) == outcome(upper) == outcome(spread)
    assert len(fingerprints([lower, upper, spread])) == 1


def test_a_very_deep_query_keeps_the_case_that_counts():
    assert len(fingerprints(spellings(f"select j.«a»{' + 1' * 600} as v from t"))) == 2


def saved(code, earlier=None, language=Language.SQL):
    return authoring.analysed(Transformation("s", language, code, authoring.UNREAD), str.lower, earlier)


def stored_with(step, fingerprint):
    return replace(step, analysis=replace(step.analysis, fingerprint=fingerprint))


def test_a_stored_fingerprint_of_lowered_words_lasts_only_while_the_code_means_the_same():
    stored = stored_with(saved("select j.userId from t"), digest(["select", "j", ".", "userid", "from", "t"]))

    assert saved("select j.userId from t", stored).identity == stored.identity
    assert saved("SELECT j.userId -- c\nFROM t", stored).identity == stored.identity
    assert saved("select j.userid from t", stored).identity != stored.identity
    assert saved("select j.userid from t").identity != stored.identity


def test_a_stored_fingerprint_of_low_code_outlasts_a_comment():
    stored = stored_with(saved("- from: Orders", language=Language.STEPS), "of another parser")

    assert saved("# c\n- from: Orders", stored, Language.STEPS).identity == stored.identity


def test_the_same_text_keeps_all_that_an_earlier_parser_stored():
    step = saved("- from: orders\n- filter: a != 1", language=Language.STEPS)
    stages = tuple(replace(stage, sql=stage.sql.replace("!=", "<>")) for stage in step.analysis.stages)
    stored = replace(step, analysis=replace(step.analysis, fingerprint="old", stages=stages, random=True))

    assert stages != step.analysis.stages
    assert saved(step.code, stored, Language.STEPS) == stored
    assert authoring.as_deployed(step, stored) == stored


def test_the_same_text_is_impure_even_if_it_was_stored_as_pure():
    step = saved("select now()")

    assert not saved(step.code, replace(step, analysis=replace(step.analysis, reads_clock=False))).pure


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("sql", "select (j::json).«userid»::int as v from documents"),
        ("steps", "- from: documents\n- derive:\n    v: (j::json).«userid»::int"),
    ],
)
def test_editing_the_case_of_a_json_key_makes_a_step_stale(draft, language, code):
    lower, upper = spellings(code)
    draft.transform("documents", """select '{"userid": 1, "USERID": 2}' as j""")
    draft.transform("picked", lower, language=language)
    draft.run("picked")

    draft.transform("picked", upper, language=language)

    assert states(draft)["picked"] == "stale"
    draft.run("picked")
    assert column(draft, "picked", "v") == [2]
