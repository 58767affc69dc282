"""The expressions that Spark itself evaluates exactly as DuckDB does."""

from collections.abc import Callable

from .constants import spark_constant, spark_text
from .nodes import FLOATING, NESTED, WHOLE, Node, arguments_of, constant_of, function_of, kind_of, type_of
from .types import backticked, members_of, scale_of, spark_type

Columns = Callable[[Node], str]
"""Gives the Spark column that a reference in the plan stands for."""

COMPARISONS = {
    "COMPARE_EQUAL": "=",
    "COMPARE_NOTEQUAL": "<>",
    "COMPARE_LESSTHAN": "<",
    "COMPARE_GREATERTHAN": ">",
    "COMPARE_LESSTHANOREQUALTO": "<=",
    "COMPARE_GREATERTHANOREQUALTO": ">=",
    "COMPARE_DISTINCT_FROM": "is distinct from",
    "COMPARE_NOT_DISTINCT_FROM": "is not distinct from",
}
RANDOM = {"random": "rand()", "uuid": "uuid()", "uuidv4": "uuid()", "gen_random_uuid": "uuid()"}

_EXACT = (*WHOLE, "HUGEINT", "DECIMAL")
_PLAIN = ("BOOLEAN", "VARCHAR", "BLOB", "UUID", "NULL", "DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE")
_ON_TEXT = {"||": "concat", "prefix": "startswith", "suffix": "endswith", "contains": "contains"}
_BOTH_ENDS = {"lower_inclusive": True, "upper_inclusive": True}
_DATE_PARTS = ("year", "quarter", "month", "day")
_LARGEST_INTEGER = 2**31 - 1


class NotNative(Exception):
    """Spark has no equal of some part of the expression."""


def is_reference(node: Node) -> bool:
    return node["expression_class"] in ("BOUND_REF", "BOUND_COLUMN_REF")


def connective(node: Node, inner: Callable[[Node], str]) -> str | None:
    """The parts of SQL that both engines spell alike."""
    kind = node["type"]
    if kind == "CASE_EXPR":
        cases = (f"when {inner(c['when_expr'])} then {inner(c['then_expr'])}" for c in node["case_checks"])
        return f"(case {' '.join(cases)} else {inner(node['else_expr'])} end)"
    parts = map(inner, arguments_of(node))
    match kind:
        case "CONJUNCTION_AND":
            return f"({' and '.join(parts)})"
        case "CONJUNCTION_OR":
            return f"({' or '.join(parts)})"
        case "OPERATOR_NOT":
            return f"(not {next(parts)})"
        case "OPERATOR_IS_NULL":
            return f"({next(parts)} is null)"
        case "OPERATOR_IS_NOT_NULL":
            return f"({next(parts)} is not null)"
        case "OPERATOR_COALESCE":
            return f"coalesce({', '.join(parts)})"
        case "COMPARE_IN" | "COMPARE_NOT_IN":
            return f"({next(parts)} {'in' if kind == 'COMPARE_IN' else 'not in'} ({', '.join(parts)}))"
        case "COMPARE_BETWEEN" if node["function_data"] == _BOTH_ENDS:
            return f"({next(parts)} between {next(parts)} and {next(parts)})"
    return f"({next(parts)} {COMPARISONS[kind]} {next(parts)})" if kind in COMPARISONS else None


def native(node: Node, columns: Columns) -> str:
    def inner(child: Node) -> str:
        return native(child, columns)

    if is_reference(node):
        return columns(node)
    if kind_of(node) not in (*_EXACT, *FLOATING, *NESTED, *_PLAIN):
        raise NotNative
    if node["type"] == "VALUE_CONSTANT":
        return spark_constant(node["value"], type_of(node))
    if node["type"].startswith("COMPARE_"):
        # Spark looks a float up in a long IN list by its bits, which tell 0 from -0.
        unsafe = (*NESTED, *FLOATING) if node["type"].endswith("_IN") else NESTED
        if any(kind_of(child) in unsafe for child in arguments_of(node)):
            raise NotNative
    if spelled := connective(node, inner):
        return spelled
    arguments = arguments_of(node)
    if spelled := _function(node, arguments, [inner(each) for each in arguments]):
        return f"cast({spelled} as {spark_type(type_of(node))})"
    raise NotNative


def _function(node: Node, arguments: list[Node], values: list[str]) -> str | None:
    name, kinds = function_of(node) or "", {kind_of(each) for each in arguments}
    if name in RANDOM:
        return RANDOM[name]
    if name == "__cast":
        exact = not node["function_data"]["try_cast"] and _casts_alike(type_of(arguments[0]), type_of(node))
        return values[0] if exact else None
    if kinds == {kind_of(node)} and kinds <= {*_EXACT, *FLOATING}:
        return _arithmetic(name, arguments, values)
    if name in _DATE_PARTS and kinds == {"DATE"}:
        return f"if(abs(unix_date({values[0]})) = {_LARGEST_INTEGER}, null, {name}({values[0]}))"
    if name == "error":
        return f"raise_error({values[0]})"
    if arguments and kind_of(arguments[0]) == "VARCHAR":
        return _text(name, arguments, values)
    return _member(name, arguments, values)


def _casts_alike(source: Node, target: Node) -> bool:
    """Whatever rounds, parses or prints is left to DuckDB. In both engines a value that does not fit fails."""
    old, new = source["id"], target["id"]
    if source == target or old == "NULL":
        return True
    if old in _EXACT and new in _EXACT:
        return scale_of(source) <= scale_of(target)
    if target.get("type_info"):
        return False
    return (old in WHOLE and new in ("DOUBLE", "VARCHAR")) or (old, new) in (
        ("FLOAT", "DOUBLE"),
        ("BOOLEAN", "INTEGER"),
        ("UUID", "VARCHAR"),
        ("DATE", "TIMESTAMP"),
    )


def _arithmetic(name: str, arguments: list[Node], values: list[str]) -> str | None:
    kind = kind_of(arguments[0])
    if len(values) == 1:
        return {"-": f"negative({values[0]})", "abs": f"abs({values[0]})"}.get(name)
    if name in ("+", "-", "*"):
        return f"{values[0]} {name} {values[1]}"
    divisor = constant_of(arguments[1])
    if name == "/" and kind == "DOUBLE":
        if divisor:
            return f"{values[0]} / {values[1]}"
        # Spark fails on a zero divisor. DuckDB gives an infinity or NaN, as multiplying by 1/0 does.
        quotient = "if(p.b = 0, p.a * power(p.b, -1), p.a / p.b)"
        return f"transform(array(named_struct('a', {values[0]}, 'b', {values[1]})), p -> {quotient})[0]"
    if name in ("//", "%") and kind in WHOLE and divisor and divisor > 0:
        return f"{values[0]} {'div' if name == '//' else '%'} {values[1]}"
    return None


def _text(name: str, arguments: list[Node], values: list[str]) -> str | None:
    rest = [constant_of(each) for each in arguments[1:]]
    if name in _ON_TEXT:
        return f"{_ON_TEXT[name]}({', '.join(values)})"
    if name in ("length", "len"):
        return f"length({values[0]})"
    if name in ("~~", "!~~") and rest[0] is not None:
        # DuckDB's LIKE has no escape character unless it is given one.
        pattern = spark_text(rest[0].replace("\\", "\\\\"))
        return f"{values[0]} {'like' if name == '~~' else 'not like'} {pattern}"
    if name in ("substring", "substr") and all(each and 0 < each < 2**30 for each in rest):
        return f"substring({values[0]}, {', '.join(map(str, rest))})"
    return None


def _member(name: str, arguments: list[Node], values: list[str]) -> str | None:
    key = constant_of(arguments[1]) if len(arguments) == 2 else None
    if name == "struct_extract" and isinstance(key, str):
        names = [member for member, _ in members_of(type_of(arguments[0])) if member.lower() == key.lower()]
        return f"({values[0]}).{backticked(names[0])}"
    indexes = name in ("array_extract", "list_extract") and kind_of(arguments[0]) == "LIST"
    if indexes and key and abs(key) <= _LARGEST_INTEGER:
        return f"try_element_at({values[0]}, {key:d})"
    return None
