"""Random queries over tables of `day, ts, k, g, v`. Each gives those columns again, and leaves nothing to chance."""

COLUMNS = "day, ts, k, g, v"
PARTITIONS = (
    *[("day",), ("month(day)",)] * 4,
    *[()] * 3,
    ("year(day)",),
    ("day(ts)",),
    ("month(ts)",),
    ("g",),
    ("k",),
    ("month(day)", "g"),
)

_TESTS = (
    "v % 3 <> 0",
    "day >= date '2024-01-30'",
    "day < '2024-02-02' or day is null",
    "day between '2024-01-29' and '2024-02-01'",
    "day in ('2024-01-31', '2024-03-01', '2023-12-31')",
    "not day > date '2024-03-01' - 1",
    "day is distinct from date '2024-02-01'",
    "'2024-02-01' <= day + 1",
    "day <= $until",
    "month(day) <> 2",
    "day(day) < 30",
    "year(ts) = 2024",
    "ts::date > '2024-01-30'",
    "ts < timestamp '2024-02-01 09:00'",
    "date_trunc('month', ts) = '2024-02-01'",
    "date_trunc('week', day) <= '2024-01-29'",
    "strftime(day, '%m') = '01'",
    "day >= $until - interval 2 day",
    "date_trunc('hour', ts) >= '2024-01-31 23:00'",
    "case when k = 1 then day else day + 1 end > '2024-01-31'",
    "g <> 'b'",
    "g is null or k > 1",
    "upper(g) = 'A' or day = '2024-02-01'",
    "g collate nocase = 'A'",
    "g collate nocase in ('B', 'x') and day > '2024-01-29'",
    "k in (1, 2, 4)",
    "k in (select k from sizes where size > 1)",
    "k not in (select k from sizes where size = 2)",
    "exists (from sizes where sizes.k = a.k and size < 3)",
)
_SUMS = "min(ts) as ts, count(distinct k) as k, max(g) as g, sum(v)::bigint as v"
_ALL = "order by v, k, g, ts, day"
_FRAMES = (
    "partition by day",
    "partition by day, g",
    "partition by date_trunc('month', day)",
    "partition by year(day), month(day)",
    "partition by month(day)",
    "partition by strftime(day, '%Y-%m')",
    "partition by ts::date",
    "partition by date_trunc('hour', ts)",
    "partition by g",
    "partition by k",
    "",
)
_ON = (
    "a.day = b.day",
    "a.day = b.day and a.k = b.k",
    "a.day is not distinct from b.day and a.g = b.g",
    "a.day = b.day + 1",
    "a.k = b.k and a.g = b.g",
    "a.day >= b.day and a.k = b.k",
    "date_trunc('month', a.day) = date_trunc('month', b.day) and a.k = b.k",
    "a.day = b.day or a.v = b.v",
)
_EQUALS = ("=", "=", "is not distinct from")
_ROW_WISE = (
    "select {columns} from {a} as a where {test}",
    "select {columns} from {a} as a where {test}",
    "select {columns} from {a} as a where ({test}) and ({other_test})",
    "select day, ts, k, g, v * 2 + k as v from {a}",
    "select day + 1 as day, ts, k, upper(g) as g, v from {a}",
    "select ts::date as day, ts, k, g, v from {a}",
    "select (ts - interval 10 hour)::date as day, time_bucket(interval '12 hours', ts) as ts, k, g, v from {a}",
    "select to_timestamp(epoch_ms(ts) // 1000)::date as day, ts, k, nullif(g, 'a') as g, v from {a}",
    "select day, ts, k, label as g, v from sizes right join {a} using (k)",
    "select coalesce(day, date '2024-01-01') as day, ts, k % 2 as k, 'x' as g, v from {a}",
    "select case when v > 5 then day end as day, ts, k, g, v from {a}",
    "select day, ts, k, g, v + size as v from {a} join sizes using (k)",
    "select day, ts, k, label as g, v from {a} left join sizes using (k)",
    "select day, ts, k, g, v from sizes left join {a} using (k)",
    "select day, ts, k, g, v + (select max(size) from sizes) as v from {a}",
    "select day, ts, k, g, (select sum(size) from sizes where sizes.k <= a.k)::bigint as v from {a} as a",
    "select day, ts, k, g, unnest([v, k]) as v from {a}",
    "select day, ts, k, g, n as v from {a}, unnest([v, 1]) as listed(n)",
    "select {columns} from {a} union all select {columns} from {b}",
    "select {columns} from {a} union all select date '2024-02-01', null, 1, 'z', 1",
    "select date '2024-01-31' as day, null::timestamp as ts, 0 as k, 'z' as g, 1 as v "
    "union all select {columns} from {a}",
    "select {columns} from {a} join sizes using (k) union all select null, null, k, label, size from sizes",
    "select {columns} from {a} union all select day, {sums} from {b} group by day",
    "(select {columns} from {a}) union all by name (select {columns} from {b} {all} limit 2) "
    "union all by name select 7 as v",
    "with u as (select {columns} from {a} union all values (null, null, 2, 'z', 1)) "
    "select day, ts, k, g, v + size as v from u join sizes using (k)",
    "with s as (select k from sizes union all select 3) "
    "select {columns} from {a} join s using (k) union all select null, null, k, 's', 0 from s",
    "select {columns} from (select day, ts, k, g collate nocase as g, v from {a}) where g <> 'A'",
    "with everything as (select * from {a}) select {columns} from everything",
)
_OTHERS = (
    "select day, {sums} from {a} group by day",
    "select day, {sums} from {a} group by day having count(*) > 1",
    "select day, min(ts) as ts, k, g, count(*) as v from {a} group by all",
    "select date_trunc('month', day)::date as day, {sums} from {a} group by 1",
    "select ts::date as day, {sums} from {a} group by 1",
    "select min(day) as day, min(ts) as ts, k, max(g) as g, count(*) as v from {a} group by k",
    "select max(day) as day, {sums} from {a} group by date_trunc('month', day)",
    "select day, {sums} from {a} group by rollup (day)",
    "select day, min(ts) as ts, max(k) as k, g, count(*) as v from {a} group by day, rollup (g)",
    "select max(day) as day, {sums} from {a}",
    "select distinct day, null::timestamp as ts, k % 2 as k, g, 0::bigint as v from {a}",
    "select distinct on (day) {columns} from {a} {all}",
    "select distinct on (k) {columns} from {a} {all}",
    "select {columns} from {a} qualify row_number() over ({frame} {all}) <= 2",
    "select day, ts, k, g, (sum(v) over ({frame}))::bigint as v from {a}",
    "select day, ts, k, g, (sum(v) over ({frame} order by day))::bigint as v from {a}",
    "select day, ts, k, g, count(*) over ({frame}) + count(*) over ({other_frame}) as v from {a}",
    "select day, ts, k, g, v - (select min(v) from {a}) as v from {a}",
    "select {columns} from {a} {all} limit 7",
    "select {columns} from {a} order by day",
    "select {columns} from {a} union select {columns} from {b}",
    "select {columns} from {a} except all select {columns} from {b} where v > 3",
    "select day, null::timestamp as ts, k, 'i' as g, 1::bigint as v from (select day, k from {a} intersect "
    "select day, k from {b})",
    "select a.day, a.ts, a.k, b.g, a.v + b.v as v from {a} as a {side} join {b} as b on {on}",
    "select b.day, a.ts, a.k, b.g, a.v as v from {a} as a {side} join {b} as b on {on}",
    "select a.day, a.ts, a.k, b.g, b.v from {a} as a, {b} as b where {on}",
    "select a.day, a.ts, a.k, a.g, a.v from {a} as a {filtering} join {b} as b on {on}",
    "select {columns} from {a} as a where {negation} exists (from {b} as b where {on})",
    "select {columns} from {a} as a where k {negation} in (select k from {b} as b where a.day = b.day)",
    "select {columns} from {a} as a where day {negation} in (select day from {b} where v > 6)",
    "select {columns} from {a} as a where exists "
    "(from (from {b} as b where b.k = a.k order by day desc limit 1) as last where last.day = a.day)",
    "select day, ts, sizes.k, g, v from sizes, lateral "
    "(select day, ts, g, v from (from {a} as b where b.k = sizes.k {all} limit 2) where day < '2024-02-01')",
    "select day, ts, k, g, (select count(*) from {b} as b where {on}) as v from {a} as a",
    "select day, a.ts, a.k, b.g, coalesce(a.v, 0) + coalesce(b.v, 0) as v "
    "from (select day, {sums} from {a} group by 1) as a "
    "full join (select day, {sums} from {b} group by 1) as b using (day)",
    "select day, a.ts, b.k, c.g, c.v from (select day, {sums} from {a} group by 1) as a "
    "full join (select day, {sums} from {b} group by 1) as b using (day) {side} join {c} as c using (day)",
    "select coalesce(a.day, b.day, c.day) as day, a.ts, b.k, c.g, c.v "
    "from (select day, {sums} from {a} group by 1) as a "
    "full join (select day, {sums} from {b} group by 1) as b on a.day {equals} b.day "
    "full join {c} as c on c.day {other_equals} {earlier_day}",
    "select a.day, a.ts, b.k, c.g, c.v from {a} as a left join {b} as b on {on} "
    "{side} join (select day, {sums} from {c} group by 1) as c on c.day {equals} b.day",
    "select a.day, a.ts, b.k, c.g, d.v from {a} as a "
    "left join (select day, {sums} from {b} group by 1) as b on a.day {equals} b.day "
    "left join (select day, {sums} from {c} group by 1) as c on c.day {other_equals} b.day "
    "left join (select day, {sums} from {a} group by 1) as d on d.day = c.day",
    "select {columns} from {a} as a where (day, k) {negation} in (select day, k from {b}) and ({test})",
    "select {columns} from {a} as a where day in (select day from {b} where v > 6) or k = 1",
    "select day, ts, k, g, coalesce((day in (select day from {b} where v > 4))::bigint, 2) as v from {a}",
    "select day, min(ts) as ts, max(k) as k, lower(name) as g, count(*) as v "
    "from (select *, if(v > 4, upper(g), g) collate nocase as name from {a}) group by day, name",
    "select day, ts, k, g, count(*) over (partition by g collate nocase) as v "
    "from (select day, ts, k, if(v > 4, upper(g), g) as g from {a})",
    "select a.day, a.ts, a.k, a.g, b.v from {a} as a join {b} as b "
    "on a.day = b.day and a.g collate nocase = upper(b.g)",
    "select a.day, a.ts, a.k, a.g, b.k as v from {a} as a asof left join (select distinct day, k from {b}) as b "
    "on a.k = b.k and a.day > b.day",
    "with a as (from {a}), sums as (select day, sum(v) as total from a group by day) "
    "select day, ts, k, g, (total - v)::bigint as v from a join sums using (day)",
    "with recursive r as (select {columns} from {a} union all select day + 1, ts, k, g, v + 5 from r "
    "where v between 0 and 2) from r",
)


def random_query(random, tables, depth=1):
    """Over `tables` and `sizes`. The later of `tables` are the likelier."""

    def table():
        if depth and random.random() < 0.25:
            return f"({random_query(random, tables, depth - 1)})"
        return random.choice([*tables, tables[-1]])

    return random.choice(random.choice([_ROW_WISE, _OTHERS])).format(
        a=table(),
        b=table(),
        c=random.choice(tables),
        equals=random.choice(_EQUALS),
        other_equals=random.choice(_EQUALS),
        earlier_day=random.choice(["a.day", "b.day", "coalesce(a.day, b.day)"]),
        columns=COLUMNS,
        sums=_SUMS,
        all=_ALL,
        test=random.choice(_TESTS),
        other_test=random.choice(_TESTS),
        frame=random.choice(_FRAMES),
        other_frame=random.choice(_FRAMES),
        on=random.choice(_ON),
        side=random.choice(["inner", "inner", "left", "right", "full"]),
        filtering=random.choice(["semi", "anti"]),
        negation=random.choice(["", "not"]),
    )


def random_filter(random, table):
    return f"select {COLUMNS} from {table} as a where {random.choice(_TESTS)}"
