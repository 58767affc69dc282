"""Joins, with those that DuckDB makes of subqueries."""

from collections.abc import Sequence

from .native import COMPARISONS, NotNative, native
from .nodes import NESTED, Node, check_understood, refusal, type_of, walk
from .relation import Relation, Scope
from .types import check_comparable

_JOINS = {
    "INNER": "join",
    "LEFT": "left join",
    "RIGHT": "right join",
    "FULL": "full join",
    "SEMI": "left semi join",
    "ANTI": "left anti join",
}
_SAME = "COMPARE_NOT_DISTINCT_FROM"


def cross_product(node: Node, _: Scope, left: Relation, right: Relation) -> Relation:
    check_understood(node, "")
    return _select([*_of("l", left), *_of("r", right)], left, right, "cross join", "")


def join(node: Node, scope: Scope, left: Relation, right: Relation) -> Relation:
    check_understood(
        node, "join_type mark_index mark_types conditions condition left_projection_map right_projection_map"
    )
    kind = node["join_type"]
    conditions = [{"left": node["condition"]}] if "condition" in node else node.get("conditions", [])
    pairs = [each for each in conditions if "right" in each]
    others = [each["left"] for each in conditions if "right" not in each]
    for pair in pairs:
        check_comparable(type_of(pair["left"]), "joining on")
        if type_of(pair["left"])["id"] in NESTED and pair["comparison"] != _SAME:
            raise refusal(f"joining on a {type_of(pair['left'])['id']}", "Join on its members")
    kept = _of("l", left, node.get("left_projection_map"))
    joined = [] if kind in ("SEMI", "ANTI") else _of("r", right, node.get("right_projection_map"))
    left_keyed, right_keyed = (
        side.select([*side.columns, *(scope.value(pair[name], side) for pair in pairs)], order=())
        for name, side in (("left", left), ("right", right))
    )
    comparisons = [pair["comparison"] for pair in pairs]
    if kind == "MARK" and pairs and not others:
        keys = right_keyed.select(right_keyed.columns[right.width :])
        return _mark(kept, left_keyed, keys, comparisons, scope)
    on = _matching(left_keyed, "r", right.width, comparisons)
    if kind == "SINGLE" and pairs and not others and set(comparisons) <= {_SAME, "COMPARE_EQUAL"}:
        return _single([*kept, *joined], left_keyed, right_keyed, right.width, on)
    if kind not in _JOINS:
        raise refusal(
            "this kind of subquery" if kind in ("MARK", "SINGLE") else f"a {kind} join", "Use a join"
        )
    on += [_condition(each, kind, scope, left, right) for each in others]
    return _select(
        [*kept, *joined], left_keyed, right_keyed, _JOINS[kind], f"on {' and '.join(on) or 'true'}"
    )


def _of(alias: str, side: Relation, positions: Sequence[int] | None = None) -> list[str]:
    return [f"{alias}.c{position}" for position in positions or range(side.width)]


def _select(values: Sequence[str], left: Relation, right: Relation, how: str, rest: str) -> Relation:
    listed = ", ".join(f"{value} as c{position}" for position, value in enumerate(values))
    sql = f"select {listed} from ({left.sql}) as l {how} ({right.sql}) as r {rest}"
    return Relation(sql, len(values), settled=left.settled and right.settled)


def _matching(left: Relation, alias: str, start: int, comparisons: Sequence[str]) -> list[str]:
    """The keys are the last columns of `left`, and those of `alias` from `start` on."""
    first = left.width - len(comparisons)
    return [
        f"l.c{first + index} {COMPARISONS[comparison]} {alias}.c{start + index}"
        for index, comparison in enumerate(comparisons)
    ]


def _condition(node: Node, kind: str, scope: Scope, left: Relation, right: Relation) -> str:
    def column(reference: Node) -> str:
        return [*_of("l", left), *_of("r", right)][reference.get("index", 0)]

    sides = {column(part)[0] for part in walk(node) if part.get("type") == "BOUND_REF"}
    if kind == "INNER" or len(sides) < 2:
        return scope.expressions.spark(node, column)
    try:
        return native(node, column)
    except NotNative:
        raise refusal(
            f"a function of both sides in the condition of a {kind} join",
            "Compute each side's part first, or use an inner join",
        ) from None


def _mark(kept: list[str], left: Relation, keys: Relation, comparisons: list[str], scope: Scope) -> Relation:
    """Adds whether each row has a match: EXISTS, or IN, which is null if there might be one among nulls."""
    tested = [index for index, comparison in enumerate(comparisons) if comparison != _SAME]
    if len(tested) > 1 or any(comparisons[index] != "COMPARE_EQUAL" for index in tested):
        raise refusal("IN with several columns, ANY or ALL over this subquery", "Use EXISTS")
    found = keys.select([*keys.columns, "true"], f"group by {', '.join(keys.columns)}")
    matches, matched = _matching(left, "r", 0, comparisons), f"r.c{keys.width} is not null"
    on = f"on {' and '.join(matches)}"
    if not tested:
        return _select([*kept, matched], left, found, "left join", on)
    found, (index,) = scope.shared(found), tested
    outer = [column for column in keys.columns if column != f"c{index}"]
    # For each set of outer values, whether the subquery gives a null. It is null if there are no rows.
    nulls = found.select(
        [f"bool_or(c{index} is null)" if column == f"c{index}" else column for column in keys.columns],
        f"group by {', '.join(outer)}" if outer else "",
    )
    same = [each for at, each in enumerate(_matching(left, "n", 0, comparisons)) if at != index]
    unknown = f"n.c{index} or (n.c{index} is not null and l.c{left.width - keys.width + index} is null)"
    mark = f"({matched} or (coalesce({unknown}, false) and cast(null as boolean)))"
    rest = f"{on} left join ({nulls.sql}) as n on {' and '.join(same) or 'true'}"
    return _select([*kept, mark], left, found, "left join", rest)


def _single(values: list[str], left: Relation, right: Relation, start: int, on: list[str]) -> Relation:
    counted = right.select(
        [*right.columns, f"count(1) over (partition by {', '.join(right.columns[start:])})"]
    )
    failure = "raise_error('More than one row returned by a subquery used as an expression.')"
    rest = f"on {' and '.join(on)} where if(r.c{right.width} > 1 and {' and '.join(on)}, {failure}, true)"
    return _select(values, left, counted, "left join", rest)
