"""The functions that executors may hand to DuckDB. The differential test calls every one of them."""

_NUMBERS = """
    + - * / // % ** ^ & | << >> ~ xor abs sign round trunc floor ceil ceiling sqrt cbrt pow power exp ln log log2
    log10 sin cos tan asin acos atan atan2 sinh cosh tanh degrees radians isnan isinf isfinite even gcd lcm
    bit_count greatest least
"""
_TEXT = """
    || ~~ !~~ ~~* !~~* ~~~ ^@ like_escape not_like_escape ilike_escape prefix suffix contains starts_with ends_with
    length len char_length strlen octet_length lower upper lcase ucase trim ltrim rtrim lpad rpad left right
    substring substr replace translate reverse repeat concat concat_ws instr strpos position ascii unicode chr
    strip_accents nfc_normalize string_split str_split split string_to_array string_split_regex
    regexp_split_to_array regexp_matches regexp_full_match regexp_replace regexp_extract regexp_extract_all
    format printf levenshtein jaro_winkler_similarity md5 sha1 sha256 hash hex unhex base64 to_base64 from_base64
    encode decode url_encode url_decode
"""
_TIMES = """
    year quarter month day hour minute second millisecond microsecond week weekofyear yearweek isoyear isodow
    dayofweek dayofmonth dayofyear weekday decade century dayname monthname last_day epoch epoch_ms epoch_us
    date_part datepart date_trunc datetrunc date_diff datediff date_sub age time_bucket strftime strptime
    try_strptime make_date make_timestamp to_timestamp timezone to_years to_months to_weeks to_days to_hours
    to_minutes to_seconds to_milliseconds
"""
_NESTED = """
    list_value list_extract array_extract array_slice list_slice array_length list_contains array_contains list_has
    list_position list_concat list_sort list_reverse_sort list_has_any list_has_all list_aggr list_aggregate
    list_transform list_apply list_filter unpivot_list flatten range generate_series
    struct_pack struct_extract map map_keys map_values map_entries map_from_entries map_extract map_extract_value
    map_contains cardinality
"""
_JSON = "json_extract json_extract_string ->> json_valid json_array_length json_keys to_json json_object"

DELEGATED = frozenset(
    f"{_NUMBERS} {_TEXT} {_TIMES} {_NESTED} {_JSON} error constant_or_null create_sort_key".split()
)
