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
        ("daily", "from mixed", USERS),
        ("daily", "from daily union all from stores", STORES),
    ],
)
def test_an_append_step_passes_on_only_its_feeds_rows(feed, code, refusal):
    definitions = defining(*AROUND, step("log", code, "append", feed=feed))
    assert_refusal(
        lambda: check_feed(definitions, definitions.transformations["log"], {}.get, {}.get), refusal
    )
