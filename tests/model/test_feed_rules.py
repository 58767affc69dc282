"""Which append steps would append rows that are not of their batch."""

import pytest

from branchflow_jupyter.model.feed_rules import check_feed

from .definitions import assert_refusal, defining, source, step

AROUND = (
    source("events", "append"),
    source("users", "append"),
    source("daily"),
    source("stores"),
    step("whole", "from events"),
    step("latest_users", "select distinct on (id) * from users"),
    step("mixed", "from daily union all from users"),
    step("enriched", "from daily left join users using (id)"),
)
WHOLE, USERS, STORES = "all of its feed", "the rows of 'users'", "the rows of 'stores'"


def python(parameters, returned):
    return f"import pandas as pd\ndef transform({parameters}):\n    return {returned}"


@pytest.mark.parametrize(
    ("feed", "code", "refusal"),
    [
        ("events", "from events join users using (id)", None),
        ("events", "from users join events using (id)", None),
        ("events", "from users u, events e where u.id = e.id", None),
        ("events", "from events left join latest_users using (id)", None),
        ("events", "from users right join events using (id)", None),
        ("events", "from events anti join users using (id)", None),
        ("events", "from events where id in (from users)", None),
        ("events", "from events, (select avg(id) from whole)", None),
        ("events", "from events except from users", None),
        ("events", "from users intersect from events", None),
        ("events", "from events where id > 0 union all from events where id < 0", None),
        ("events", "with users as (from events) from users union all from events", None),
        ("events", "from events union all select 1 from range(3)", None),
        ("events", "from stores left join events using (id)", None),
        ("daily", "from enriched", None),
        ("events", python("events, users", "events.merge(users)"), None),
        ("events", python("events, users", "users.merge(events)"), None),
        ("events", python("events, whole", "events[events.id.isin(whole.id)]"), None),
        ("events", python("events, users", "pd.concat([events.merge(users)[:1], events[1:]])"), None),
        ("events", python("events, users", "pd.concat([events, users], axis=1).dropna()"), USERS),
        ("events", "select count(*) as all_, (select count(*) from events) from whole", None),
        ("events", "from whole w join (select max(id) as most from events) on w.id <= most", WHOLE),
        ("events", "from whole w join events e on w.id <= e.id", WHOLE),
        ("events", "select w.id from (select count(*) from events), whole w", WHOLE),
        ("events", python("events, users", "events.merge(users, how='outer')"), USERS),
        ("events", python("events, users", "events.join(users, on='id', how='full')"), USERS),
        ("events", python("events, users", "users.merge(events, how='left')"), USERS),
        (
            "events",
            python("events, users", "both(events, users)") + "\ndef both(*f):\n    return pd.concat(f)",
            USERS,
        ),
        (
            "events",
            "def transform(events, users):\n    x = [events]\n    x.append(users)\n    return x",
            USERS,
        ),
        ("daily", python("daily, stores", "pd.concat([daily, stores])"), STORES),
        ("events", "from events union all from whole", WHOLE),
        ("events", "from whole where id in (from events)", WHOLE),
        ("events", "from whole, (select count(*) from events)", WHOLE),
        ("events", "from whole left join events using (id)", WHOLE),
        ("events", "from whole", "does not read it directly"),
        ("events", python("events, whole", "whole"), WHOLE),
        ("events", "from events union all from users", USERS),
        ("events", "from events union by name from latest_users", USERS),
        (
            "events",
            "with both_ as (from events union from users) select id from both_ join stores using (id)",
            USERS,
        ),
        ("events", "from (from events union all from users) pivot (count(*) for id in (1))", USERS),
        ("events", "from events positional join users", USERS),
        ("events", "from events full join users using (id)", USERS),
        ("events", "from users left join events using (id)", USERS),
        ("events", "from users anti join events using (id)", USERS),
        ("events", "from users except from events", USERS),
        ("events", python("events, users", "pd.concat([events, users])"), USERS),
        ("events", "select unnest((select list(id) from users)) as id union all from events", USERS),
        ("events", "from unnest((select array_agg(id) from users)) t(id) left join events using (id)", USERS),
        (
            "events",
            "select unnest(ids) from (select list(id) as ids from users) union all from events",
            USERS,
        ),
        ("events", "from events, (select list(id) as ids from users)", None),
        ("events", "select force, l[::-1] from events join users using (id)", None),
        ("events", "select force, l[::-1] from events union all from users", USERS),
        ("events", "pivot users on map using sum(id) union all from events", USERS),
        ("events", "pivot (from events join users using (id)) on map using sum(id * $n)", None),
        ("events", "from stores, users left join events using (id) where stores.id = users.id", USERS),
        ("events", "select unnest((select list(id) from users)) from range(1) union from events", USERS),
        ("events", "select unnest(array(select id from users)) union all from events", USERS),
        ("events", "from histogram(users, id) union all from events", USERS),
        pytest.param("events", f"select id{' + 1' * 600} from events join users using (id)", None, id="deep"),
        pytest.param("events", f"from users{' except from events' * 600}", USERS, id="too deep to follow"),
        ("daily", "from mixed", USERS),
        ("daily", "from daily union all from stores", STORES),
    ],
)
def test_an_append_step_passes_on_only_its_feeds_rows(feed, code, refusal):
    assert_judged(feed, code, refusal)


def assert_judged(feed, code, refusal):
    definitions = defining(*AROUND, step("log", code, "append", feed=feed))
    assert_refusal(
        lambda: check_feed(definitions, definitions.transformations["log"], {}.get, {}.get), refusal
    )


def with_body(body):
    imports = "import duckdb\nimport pandas as pd\nimport polars as pl\n"
    return imports + "def transform(events, users):\n    " + body.replace("\n", "\n    ")


@pytest.mark.parametrize(
    "body",
    [
        "return pd.DataFrame(events.to_dict('records') + users.to_dict('records'))",
        "rows = events.to_dict('records')\nrows += users.to_dict('records')\nreturn pd.DataFrame(rows)",
        "rows = list(events.id)\nfor user in users.itertuples():\n    rows.insert(0, user.id)\nreturn rows",
        "a = b = []\nfor _, user in users.iterrows():\n    b.append(user)\nreturn pd.DataFrame(a)",
        "return pd.DataFrame({'id': [*events.id, *users.id]})",
        "return pd.DataFrame([row for frame in (events, users) for row in frame.values])",
        "return pd.DataFrame(list(map(dict, users.to_dict('records'))))",
        "parts = {'new': events}\nparts['old'] = users\nreturn pd.concat(parts)",
        "for user in users.itertuples():\n    events.loc[len(events)] = user.id\nreturn events",
        "rows = users\nif len(events) > 9:\n    rows = events\nreturn rows",
        "a = b = events\nfor _ in range(2):\n    b = a\n    a = users\nreturn b",
        "events, users = users, events\nreturn events",
        "(rows := users)\nreturn rows",
        "def fill(into):\n    into.update(users.id)\nids = set()\nfill(ids)\nreturn sorted(ids)",
        "def rows():\n    yield from users.id\nreturn pd.DataFrame(rows())",
        "found = None\ndef look():\n    nonlocal found\n    found = users\nlook()\nreturn found",
        "def second(a, b):\n    return b\nreturn second(events, users)",
        "def last(*all_):\n    return last(*all_[1:]) if all_[1:] else all_[0]\nreturn last(events, users)",
        "return users.iloc[events.id.iloc[0] :]",
        "class Box:\n    rows = users\nreturn Box.rows",
        "return events.pipe(lambda new: pd.concat([new, users]))",
        "return events.align(users)[1]",
        "return events.merge(users, 'outer')",
        "how = 'outer'\nreturn events.merge(users, how=how)",
        "groups = users.groupby('id')\nreturn groups.sum()",
        "return duckdb.sql('from events union all from users').df()",
        "return locals()['users']",
    ],
)
def test_python_cannot_pass_on_history_by_any_way(body):
    assert_judged("events", with_body(body), USERS)


@pytest.mark.parametrize(
    "body",
    [
        "names = dict(zip(users.id, users.name))\nreturn events.assign(name=events.id.map(names))",
        "names = {u.id: u.name for u in users.itertuples()}\nreturn [(e, names[e]) for e in events.id]",
        "names = users.name.to_dict()\nevents['name'] = events.id.apply(lambda i: names.get(i))\nreturn events",
        "seen = set(users.id)\nreturn pd.DataFrame([e for e in events.itertuples() if e.id not in seen])",
        "out = []\nfor _, part in events.groupby('id'):\n    out.append(part.merge(users))\nreturn pd.concat(out)",
        "def enrich(rows, other):\n    return rows.merge(other, how='left')\nreturn enrich(events, other=users)",
        "print(users)\nassert users.id.is_unique\nif users.empty:\n    return events\nreturn events.merge(users)",
        "users.sort_values('id', inplace=True)\nusers['n'] = 1\nusers['m'] = users.n * 2\nreturn events.merge(users)",
        "users = users.drop_duplicates('id')\nreturn pd.merge(events, users, on='id', how='left')",
        "return events[events.id > users.id.max()]",
        "return pd.DataFrame({'new': [len(events)], 'all': [users.shape[0]], 'sum': [users.id.sum()]})",
        "return events.select(pl.col('id').is_in(users['id']))",
        "return events.join(users, 'id', 'left_anti')",
    ],
)
def test_python_may_look_things_up_in_history(body):
    assert_judged("events", with_body(body), None)
