"""Rows that are hard to get right, and the SQL that must give the same answer for them on every cluster."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa

_NAN, _INF = float("nan"), float("inf")
_draw = random.Random(7)


def _column(edges, other, type_):
    return pa.array([*edges, None, *(other() for _ in range(39 - len(edges)))], type_)


def _moment():
    return dt.datetime(1990, 1, 1) + dt.timedelta(microseconds=_draw.randrange(2 * 10**15))


def _some(members):
    return _draw.choices(members, k=_draw.randrange(4))


_TEXTS = [
    "",
    " a b ",
    "İstanbul ß",
    "é🙂x",
    "a%_\\b",
    "${env:HOME}",
    "1.5",
    "007",
    "1e3",
    " 12",
    "a,b,,c",
    "A\nb",
]
_MOMENTS = [dt.datetime(1582, 10, 10), dt.datetime(1969, 12, 31, 23, 59, 59, 1), dt.datetime(2024, 2, 29, 12)]
_STRUCT = pa.struct([("n", pa.int64()), ("A b", pa.string())])

ROWS = pa.table(
    {
        "id": pa.array(range(40), pa.int32()),
        "g": pa.array([_draw.choice(["a", "b", "B", None]) for _ in range(40)]),
        "i": _column([0, -7, 7, 1, -1, 2], lambda: _draw.randint(-9, 9), pa.int32()),
        "big": _column([2**63 - 1, 2**53 + 1, -(2**62), 2**62], lambda: _draw.getrandbits(40), pa.int64()),
        "x": _column(
            [0.0, -0.0, _NAN, _INF, -_INF, 2.5, -0.5, 1e23, 2e-3, 1e-7, 1e7, 2.0**-44],
            lambda: _draw.uniform(-1000, 1000),
            pa.float64(),
        ),
        "y": _column([2.5, 0.0, -0.0, 3.5, 1.005, -2.5], lambda: _draw.uniform(-9, 9), pa.float64()),
        "f": _column([0.1, 0.0, _NAN], lambda: _draw.uniform(-9, 9), pa.float32()),
        "d": _column(
            [Decimal(each) for each in ("2.50", "-2.50", "0.00", "3.50", "0.05")],
            lambda: Decimal(_draw.randint(-(10**7), 10**7)) / 100,
            pa.decimal128(19, 2),
        ),
        "b": _column([], lambda: _draw.random() < 0.5, pa.bool_()),
        "s": _column(_TEXTS, lambda: "".join(_some(["ab", "a", "B", " ", "1", "ñ"])), pa.string()),
        "day": _column([each.date() for each in _MOMENTS], lambda: _moment().date(), pa.date32()),
        "ts": _column(_MOMENTS, _moment, pa.timestamp("us")),
        "tz": _column(_MOMENTS, _moment, pa.timestamp("us", "UTC")),
        "bin": _column([b"", b"\x00\xff"], lambda: _draw.randbytes(3), pa.binary()),
        "arr": _column([[], [None, 1]], lambda: _some([1, 2, 3, None]), pa.list_(pa.int64())),
        "st": _column([{"n": None}], lambda: {"n": _draw.randrange(3), "A b": "v"}, _STRUCT),
        "m": _column(
            [[]], lambda: [("b", None), ("a", _draw.randrange(3))], pa.map_(pa.string(), pa.int64())
        ),
    }
)
OTHERS = pa.table({"k": pa.array([1, 2, 2, None, 7, 50], pa.int32()), "g": ["a", "a", "b", "b", None, "z"]})
VARIABLES = {
    "text": "it's \\ ${spark.app.name} $n {0}'); --",
    "n": -3,
    "huge": 2**40,
    "ratio": 0.1,
    "since": dt.date(2020, 1, 1),
    "written": "2020-01-01",
    "names": ["a", "B"],
    "flag": True,
}


def _split(text):
    return [each.strip() for line in text.strip().splitlines() for each in line.split(" ; ")]


EXPRESSIONS = {
    "known differences": _split(r"""
        arr[1] ; arr[0] ; arr[-1] ; arr[9] ; arr[i] ; log(abs(y) + 1) ; d / 3 ; d / d ; d::int ; y::int ; i / 2
        regexp_replace(s, 'a', '<\0>') ; regexp_replace(s, '(a)|\w$', '\1$1', 'g') ; i / 0 ; x / y ; f / f
        x % y ; try(7 // i) ; x::varchar ; f::varchar ; '${spark.app.name} ${env:HOME}' || s ; $text ; s = $text
        i-$n ; i * $huge ; i * $ratio ; day > $since ; day > $written ; g in $names ; $flag and b ; $n ; $names
        case when regexp_full_match(s, '\d+') then s::int end ; case when i <> 0 then sqrt(70 // i + 70) end
    """),
    "numbers": _split("""
        i + 1 ; i - big // 2 ; -i ; i * i ; i // 2 ; i % 3 ; try(big % i) ; abs(i) ; abs(x) ; abs(d) ; -x
        x + y ; x * f ; f * f ; f + 1 ; d + 1.005 ; d * d ; d * 0.001 ; d - i ; d + y ; d % 0.3
        big::hugeint * 2 // 4 ; try(big + 1) ; big::double ; big::float ; d::double ; d::decimal(12,1)
        d::decimal(30,5) ; y::decimal(9,2) ; b::int ; i::boolean ; try_cast(big as int) ; try_cast(x as bigint)
        f::double ; y::float ; i::tinyint ; abs(i)::utinyint ; d::varchar ; round(x) ; round(y, 2) ; round(d, 1)
        round(d) ; round(i, -1) ; trunc(y) ; floor(d) ; ceil(y) ; ceiling(d) ; sign(x) ; sqrt(abs(x)) ; cbrt(y)
        pow(y, 2) ; power(2, i) ; y ** 3 ; y ^ 2 ; exp(y) ; ln(abs(y) + 1) ; log2(id + 1) ; log10(id + 1)
        sin(y) + cos(y) + tan(y) ; asin(y / 10) + acos(y / 10) + atan(y) + atan2(y, x)
        sinh(y) + cosh(y) + tanh(y) ; degrees(y) + radians(y) ; isnan(x) ; isinf(x) ; isfinite(x) ; even(y)
        gcd(i, 6) + lcm(i, 6) ; bit_count(i) ; (i & 3) | (id << 2) | (id >> 1) ; xor(~i, 5)
        greatest(i, y, null) ; least(s, g)
    """),
    "conditions": _split("""
        x = 0 ; x > 1e300 ; x = 'nan'::double ; x < y ; d = 2.5 ; i = '7' ; s < 'b' ; s > chr(65374)
        bin > ''::blob ; ts < tz ; day < ts ; i in (1, 2, null) ; i not in (1, 7)
        x in (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 'nan'::double) ; i between -1 and id ; i + id between 3 and 20
        random() between 0 and 1 ; g is distinct from 'a' ; g is not distinct from s ; b is true ; not b
        b or i > 0 ; b and null ; coalesce(i, d) ; nullif(i, 7) ; ifnull(s, 'x') ; if(b, 1, 2.5)
        case g when 'a' then 1 when 'b' then 2 end ; arr = [1, null] ; arr < [2] ; st = {n: 1, "A b": 'v'}
        st is null ; i = i ; i * 0 ; if(id > 99, error('no'), 1) ; null::int ; -0.0::double ; 0.1::float
        '-inf'::double ; '\\x00\\xFFa'::blob ; -0.05 ; 12345678901234567890.12 ; [[1, null], []]
        {a: [date '2020-01-01'], b: null::int} ; map {'k': 1.5} ; timestamptz '2020-01-01 10:00+02'
        '550e8400-e29b-41d4-a716-446655440000'::uuid ; 'nul' || chr(0) || '🙂' ; random() < 1
        round(random()) <= 1 ; length(uuid()::varchar)
    """),
    "text": _split(r"""
        s || g ; s || i ; concat(s, g, d) ; concat_ws('-', s, g) ; length(s) ; len(s) ; char_length(s)
        strlen(s) ; octet_length(bin) ; s like 'a%' ; s like '%b' ; s like '%a%' ; s like '__x' ; s like 'a%\b'
        s not like '_%b' ; s not like g ; s like 'A_b' ; s like g ; s ilike 'a%' ; s not ilike '%B'
        s like 'a!%%' escape '!' ; not_like_escape(s, 'a!%%', '!') ; s ilike 'A!%%' escape '!' ; s glob '?b*'
        s ^@ 'a' ; s similar to 'a.*' ; starts_with(s, g) ; ends_with(s, g) ; contains(s, g) ; prefix(s, '')
        suffix(s, 'x') ; upper(s) ; lower(s) ; ucase(s) || lcase(s) ; trim(s) ; ltrim(s, 'a ') ; rtrim(s)
        lpad(s, 4, 'xy') ; rpad(s, 4, '🙂') ; left(s, i) ; right(s, 2) ; substring(s, 2, 2) ; substr(s, 2)
        substring(s, 0, 2) ; substring(s, i, -2) ; s[2] ; s[2:3] ; replace(s, 'a', '$0')
        translate(s, 'ab', 'x') ; reverse(s) ; repeat(s, i)
        instr(s, 'b') + strpos(s, 'a') + position('B' in s) ; ascii(s) + unicode(s) ; chr(id + 200)
        strip_accents(s) ; nfc_normalize(s) ; split_part(s, ',', 2) ; string_split(s, '') ; str_split(s, ',')
        split(s, '.') ; string_to_array(s, ' ') ; string_split_regex(s, '\s') ; regexp_split_to_array(s, ',+')
        regexp_matches(s, '^\w+$') ; regexp_matches(s, 'b', 'i') ; regexp_extract(s, '(\d)(.)', 2)
        regexp_extract_all(s, '\pL') ; format('{:.1f} {}', y, s) ; printf('%05d', i) ; levenshtein(s, g)
        jaro_winkler_similarity(s, 'ab') ; md5(s) ; sha1(s) ; sha256(s) ; (hash(s) % 100)::int ; hex(bin)
        unhex(hex(s)) ; base64(bin) ; from_base64(to_base64(bin)) ; decode(encode(s))
        url_decode(url_encode(s)) ; try_cast(s as int) ; try_cast(s as double) ; try_cast(s as decimal(9,1))
        try_cast(s as boolean) ; i::varchar ; b::varchar ; bin::varchar
    """),
    "times": _split("""
        year(day) ; quarter(day) ; month(day) ; day(day) ; year(ts) ; extract(hour from tz) ; minute(ts)
        second(ts) ; millisecond(ts) ; microsecond(ts)
        week(day) + weekofyear(day) + yearweek(day) + isoyear(day) ; isodow(day) ; dayofweek(day) ; weekday(ts)
        dayofmonth(day) + dayofyear(day) + decade(day) + century(day) ; dayname(day) || monthname(ts)
        last_day(day) ; epoch(ts) ; epoch_ms(tz) ; epoch_us(ts) ; epoch_ms(id::bigint)
        date_part(if(b, 'year', 'dow'), ts) ; datepart(if(b, 'day', 'doy'), day) ; date_trunc('month', day)
        date_trunc('week', ts) ; datetrunc('hour', tz) ; date_diff('month', day, ts) ; datediff('day', day, ts)
        date_sub('year', day, ts) ; year(age(ts, day)) ; time_bucket(interval 15 minute, ts)
        strftime(ts, '%d/%m/%y %H %j') ; strptime(strftime(day, '%Y%m%d'), '%Y%m%d') ; try_strptime(s, '%j')
        make_date(2020, 1, id % 28 + 1) ; make_timestamp(id::bigint) ; to_timestamp(y)
        tz at time zone 'America/New_York' ; ts at time zone 'Asia/Kolkata' ; day + i ; day - ts::date
        day + interval 1 month ; ts - interval '1 year 2 days 3 seconds' ; epoch(ts - day)
        tz + interval (i) day ; ts + to_years(i) + to_months(i) + to_weeks(i)
        ts + to_hours(i) + to_minutes(i) + to_seconds(y) + to_milliseconds(i) ; day::timestamp ; ts::date
        tz::timestamp ; ts::timestamptz ; day::varchar ; ts::varchar ; tz::varchar ; ts::time::varchar
        ts::time > time '12:00' ; day::varchar::date ; try_cast(s as date) ; day < 'infinity'::date
        year(if(b, day, 'infinity'::date)) ; day <= current_date + 99999
    """),
    "nested values": _split("""
        [i, 1] ; list_extract(arr, 2) ; arr[2:] ; list_slice(arr, 1, 2) ; len(arr) ; array_length(arr)
        list_contains(arr, 1) ; array_contains(arr, i) ; list_has(arr, 2) ; list_position(arr, 2)
        list_concat(arr, [7]) ; arr || arr ; list_sort(arr) ; list_reverse_sort(arr) ; list_has_any(arr, [1, 3])
        list_has_all(arr, [1]) ; list_sum(arr) ; list_aggregate(arr, 'max') ; array_to_string(arr, '-')
        list_transform(arr, lambda e: e * i + id) ; list_filter(arr, lambda e: e > 1) ; [e + 1 for e in arr]
        flatten([arr, arr]) ; range(i) ; generate_series(1, i) ; {a: i, "B c": s} ; st.n ; st."a B" ; st['n']
        struct_extract(st, 'n') ; arr::varchar ; st::varchar ; arr::double[] ; m['a'] ; m['none'] ; map_keys(m)
        map_values(m) ; map_entries(m) ; map_from_entries(map_entries(m)) ; map_extract(m, 'a')
        map_contains(m, 'b') ; cardinality(m) ; map([id], [s]) ; coalesce(arr, [0]) ; if(b, st, null)
        to_json(st) ; json_extract(to_json(st), '$.n') ; json_extract_string(to_json(arr), '$[0]')
        to_json(st) ->> 'A b' ; json_valid(s) ; json_array_length(to_json(arr)) ; json_keys(to_json(m))
        json_object('k', i)
    """),
}

AGGREGATES = _split("""
    count(*) ; count(s) ; count(distinct i) ; count(distinct x) ; count(*) filter (b) ; count_if(b) ; sum(i)
    sum(d) ; sum(y) ; sum(f) ; sum(b) ; sum(distinct i) ; sum(big) // 9 ; sum(i) filter (false) ; avg(i)
    avg(d) ; avg(y) ; mean(big) ; avg(distinct i) ; min(s) ; max(x) ; min(ts) ; max(b) ; max(arr) ; max(i, 2)
    bool_and(b) ; bool_or(b) ; bit_and(i) ; bit_or(i) ; bit_xor(i) ; stddev(y) ; stddev_samp(i) ; stddev_pop(d)
    stddev(x) ; var_pop(x) filter (id = 3) ; first(s order by y) ; arg_min_null(s, i) ; arg_max_null(s, i)
    variance(y) ; var_samp(y) ; var_pop(y) ; median(i) ; median(d) ; median(day) ; quantile_cont(y, 0.3)
    quantile_disc(i, [0.1, 0.9]) ; quantile(i, 0.7) ; percentile_disc(0.2) within group (order by i desc)
    mad(y) ; product(y) ; corr(y, id) ; covar_pop(y, id) ; covar_samp(y, id) ; regr_slope(y, id)
    regr_intercept(y, id) ; regr_r2(y, id) ; skewness(y) ; kurtosis(y) ; list(i) ; array_agg(s order by d desc)
    list(distinct i order by i) ; string_agg(s, '|') ; group_concat(s order by s) filter (b) ; listagg(s)
    first(s) ; last(i) ; first(i order by y desc) ; any_value(s) ; arg_max(s, y) ; arg_min(id, i)
    max_by(id, i) ; last(s order by i, id) ; min_by(st, y)
""")

WINDOWS = _split("""
    row_number() over () ; row_number() over (partition by g order by i desc, id) ; rank() over (order by i)
    rank() over () ; dense_rank() over (order by g nulls first) ; percent_rank() over (order by x)
    cume_dist() over (order by s) ; ntile(3) over (order by id) ; lag(i) over (order by id)
    lead(s, 2, 'none') over (order by id) ; lag(i, 1, id) over (order by id)
    lag(g ignore nulls) over (order by id) ; first_value(i) over (partition by g order by id)
    last_value(g ignore nulls) over (order by id) ; nth_value(i, 2) over (order by id)
    sum(i) over (order by g) ; sum(d) over (partition by g)
    avg(d) over (order by id rows between 2 preceding and 1 following)
    count(*) filter (b) over (order by id rows unbounded preceding) ; count(distinct i) over (partition by g)
    max(s) over () ; sum(id) over (order by i range between 2 preceding and current row)
    sum(id) over (order by i desc range between 1 preceding and 3 following)
    count(*) over (order by day range between interval 900 day preceding and current row)
    count(*) over (order by day range 900 preceding) ; median(i) over (order by id rows 2 preceding)
    list(i) over (order by id rows between 1 preceding and 1 following)
""")

QUERIES = {
    **{
        name: f"select id, {', '.join(f'{each} as c{n}' for n, each in enumerate(listed))} from t"
        for name, listed in {**EXPRESSIONS, "windows": WINDOWS}.items()
    },
    "aggregates": f"select g, {', '.join(f'{each} as c{n}' for n, each in enumerate(AGGREGATES))} from t group by g",
    "star with qualify": "select * from t qualify row_number() over (partition by g order by id desc) = 1",
    "names": "select i + 1, T.S, count(*), d as \"a.b `c`\", columns('^t[sz]$') from t where id < 9 group by all",
    "order": "select id, upper(s) from t order by x desc, s nulls first, id",
    "floats in filters": "select id from t where x > 1e300 union all select id from written_by_duckdb where f > 100",
    "members of a struct": "select id, st.n from t where st.n is not null",
}
"""By name. Only "order" has to keep its rows in order."""

SHAPES = [
    "select id from t limit 3 offset 2",
    "select id from (select id, lower(s) from t order by y desc, id) limit 4",
    "select distinct g, b from t",
    "select distinct on (g) g, id from t order by g, y desc",
    "select id, rank() over (order by p), rank() over (order by p desc), rank() over (order by p nulls first) "
    "from (select id, if(id % 4 = 0, null, {'g': g, 'more': {'x': x, 's': s}}) as p from t)",
    "select distinct on (g) id from t",
    "select g, b, sum(i), grouping(g, b) from t group by cube (g, b) having count(*) > 1",
    "select g, count(*), sum(i), list(i order by i) from t where id > 99 group by rollup (g)",
    "select x, count(*) from t where x = 0 or isnan(x) group by x having x <> 0 or count(*) <> 2",
    "select i from t union select k from u",
    "select i from t except all select k from u",
    "select i from t except select k from u",
    "select g from t intersect all select g from u",
    "select k, g from u union all by name select g, 1 as one from u",
    "select id, k from t join u using (g)",
    "select id, k from t left join u on i = k and upper(t.g) = 'A' and id > k",
    "select id, k from t right join u on i < k and k < 3",
    "select id, g, k from t full join u using (g)",
    "select id, k from t full join u on i + k = 3",
    "select id, k from t, u where levenshtein(t.g, u.g) = 0",
    "select id from t semi join u on i = k",
    "select id from t anti join u on i = k",
    "select id, i in (select k from u), i not in (select k from u where k > 1) from t",
    "select id, i in (select k from u where k > 99) from t",
    "select id, i in (select k from u where u.g = t.g), exists (from u where k > i), i > all (select k from u) from t",
    "select id, (select max(k) from u), (select count(*) from u where u.g = t.g) from t",
    "select id, (select g from u where k = i and k <> 2), (select k from u where k = 7) from t",
    "select id, k from t, lateral (select k from u where k > i order by k limit 1)",
    "with c as (select id, row_number() over (order by id) n from t) from c a join c b on a.n = b.id select a.id",
    "with c as (select random() as r from t) select count(*) from c a join c b using (r)",
    "select id, unnest(arr), unnest([1, 2]) from t",
    "select id, e from t, unnest(arr) as z(e)",
    "select unnest(st) from t",
    "from range(3), generate_series(5, 1, -2), unnest(['a', null]), (values (1, 'x'), (2.5, null))",
    "from generate_series(date '2024-02-27', date '2024-03-01', interval 1 day)",
    "pivot (select g, b, i from t) on g in ('a', 'b') using sum(i)",
    "unpivot (select id, i, id + 1 as j from t) on i, j",
    "select id from t where regexp_full_match(s, '\\d+') and s::int > 5",
    "select id from t where false",
    "select count(*) from t",
    "select g, round(100.0 * count(*) / sum(count(*)) over (), 2) from t group by g",
    "select id from t where not exists (from u where k = i and exists (from t z where z.id = k and z.g = t.g))",
    "select arr, st, count(*) from t group by all",
]

FAILING = {
    "select big + big as v from t": "overflow",
    "select 7 // i as v from t": "division by zero",
    "select s::int as v from t": "could not convert",
    "select (select g from u where k = i) as v from t": "more than one row",
}

REFUSED = {
    "select [timestamp_ns '2020-01-01 00:00:00.0000009'] as t": "TIMESTAMP_NS",
    "select approx_count_distinct(i) from t": "approx_count_distinct",
    "select mode(i) from t": "mode",
    "select histogram(i) from t": "histogram",
    "select bar(i, 0, 9) from t": r"bar\(\)",
    "select list(k) from t join u using (g)": r"list\(\) of rows in no order",
    "select id from t order by arr": "sorting by a LIST",
    "select count(*) from t group by m": "grouping by a MAP",
    "select id from t order by s collate nocase": "COLLATE",
    "from t using sample 3": "USING SAMPLE",
    "from t limit 10%": "LIMIT with a percentage",
    "select id from t asof join u on i >= k": "ASOF JOIN",
    "select id from t positional join u": "POSITIONAL JOIN",
    "with recursive r(n) as (select 1 union all select n + 1 from r where n < 3) from r": "WITH RECURSIVE",
    "pivot u on g using sum(k)": "PIVOT without a list of values",
    "from unnest([5]) with ordinality": "ORDINALITY",
    "select epoch(gap) from (select ts - day as gap from t)": "a column of type INTERVAL",
    "select sum(i) over (order by id rows 1 preceding exclude current row) from t": "EXCLUDE",
    "select sum(i) over (order by id groups 1 preceding) from t": "GROUPS",
    "select sum(i) over (order by y range 1 preceding) from t": "RANGE frame over DOUBLE",
    "select median(i) over (partition by g) from t": r"median\(\) over a window without bounds",
    "select (i, g) in (select k, g from u) from t": "IN with several columns",
    "select id from t left join u on levenshtein(t.g, u.g) = 0": "a function of both sides",
    "select list_transform(arr, lambda e, n: e + n) from t": "list_transform",
}
