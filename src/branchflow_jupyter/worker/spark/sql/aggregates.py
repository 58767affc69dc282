"""Aggregate functions, over a group or over a window's frame."""

from collections.abc import Sequence
from dataclasses import dataclass

from .constants import duck_constant
from .nodes import (
    FLOATING,
    NESTED,
    WHOLE,
    Node,
    arguments_of,
    function_of,
    is_constant,
    kind_of,
    refusal,
    type_of,
)
from .relation import Key, Relation, Scope
from .types import check_comparable, duck_type, scale_of, spark_type

_ALIKE = ("min", "max", "bool_and", "bool_or", "bit_and", "bit_or", "bit_xor")
_SPREADS = ("stddev", "stddev_samp", "stddev_pop", "variance", "var_samp", "var_pop")
_FOLLOW_ORDER = ("list", "array_agg", "string_agg", "group_concat", "listagg", "first", "last")
_EXTREMES = ("arg_min", "arg_max", "min_by", "max_by", "arg_min_null", "arg_max_null")
_BREAK_TIES = ("any_value", *_EXTREMES)
_IGNORE_ORDER = (
    *("median", "quantile", "quantile_cont", "quantile_disc", "mad", "product", "min", "max"),
    *("corr", "covar_pop", "covar_samp", "regr_slope", "regr_intercept", "regr_r2", "skewness", "kurtosis"),
)
COLLECTED = frozenset((*_FOLLOW_ORDER, *_BREAK_TIES, *_IGNORE_ORDER))
"""Spark gathers each group's values, and DuckDB aggregates them on the executor."""


@dataclass(frozen=True)
class Aggregate:
    node: Node
    source: Relation
    scope: Scope
    distinct: bool
    condition: Node | None
    order: Sequence[Key]
    """As the author wrote it."""
    over: str = ""

    @property
    def name(self) -> str:
        return function_of(self.node) or ""

    def sql(self) -> str:
        return self.natively() or self._collected()

    def natively(self) -> str | None:
        arguments, result = arguments_of(self.node), spark_type(type_of(self.node))
        if self.name in ("count", "count_star") and not arguments:
            return self._call("count", "1")
        if self.name in _EXTREMES and len(arguments) == 2:
            return self._at_extreme(*arguments)
        if len(arguments) != 1:
            return None
        spelled = self._of_one(self.scope.value(arguments[0], self.source), type_of(arguments[0]), result)
        return spelled and f"cast({spelled} as {result})"

    def _of_one(self, value: str, type_: Node, result: str) -> str | None:
        name, kind = self.name, type_["id"]
        if self.distinct:
            check_comparable(type_, "DISTINCT on")
        if self.distinct and self.over:
            countable = name == "count" and kind not in (*FLOATING, *NESTED)
            return f"size(collect_set({self._filtered(value)}){self.over})" if countable else None
        if name == "count" or (name in _ALIKE and kind not in NESTED):
            return self._call(name, value)
        if name in ("count_if", "countif") and not self.distinct:
            return self._call("sum", f"cast({value} as int)")
        if name == "sum" and kind in (*WHOLE, *FLOATING, "HUGEINT", "DECIMAL", "BOOLEAN"):
            return self._call("sum", f"cast({value} as {result})")
        if name in ("avg", "mean") and kind in (*WHOLE, *FLOATING, "HUGEINT", "DECIMAL"):
            return self._average(value, type_)
        if name in _SPREADS:
            # For DuckDB one value has no spread, even if it is infinite.
            alone = "0d" if name.endswith("_pop") else "null"
            return f"if({self._call('count', value)} = 1, {alone}, {self._call(name, value)})"
        # A subquery that gives one value is planned with a first() that the author did not write.
        if name == "first" and "query_location" not in self.node and not self.order:
            return self._call("first", value)
        return None

    def _at_extreme(self, shown: Node, compared: Node) -> str | None:
        """Of rows that tie, DuckDB keeps the first. Unless sorted, a relation's order is by whole numbers."""
        if kind_of(compared) in NESTED or self.order or self.source.sorted or self.distinct or self.over:
            return None
        value, key = (self.scope.value(each, self.source) for each in (shown, compared))
        function = "max_by" if "max" in self.name else "min_by"
        places = [
            f"{'-' * (place.direction.startswith('asc') == (function == 'max_by'))}{place.value}"
            for place in self.source.order
        ]
        counts = f"{key} is not null" + ("" if self.name.endswith("_null") else f" and {value} is not null")
        rank = self._filtered(f"if({counts}, struct({', '.join([key, *places])}), null)")
        return f"{function}({value}, {rank})"

    def _average(self, value: str, type_: Node) -> str:
        if type_["id"] in FLOATING:
            return self._call("avg", value)
        # As in DuckDB, the exact sum of the unscaled values is divided once.
        scale = scale_of(type_)
        total = self._call("sum", f"cast({value} as decimal(38,{scale}))")
        unscaled = f"cast(concat(cast({total} as string), 'e{scale}') as double)" if scale else total
        return f"try_divide(cast({unscaled} as double), {self._call('count', value)} * 1e{scale}d)"

    def _filtered(self, value: str) -> str:
        return (
            f"if({self.scope.value(self.condition, self.source)}, {value}, null)" if self.condition else value
        )

    def _call(self, function: str, value: str) -> str:
        return f"{function}({'distinct ' * self.distinct}{self._filtered(value)}){self.over}"

    def _collected(self) -> str:
        if self.name not in COLLECTED:
            arguments = ", ".join(map(kind_of, arguments_of(self.node)))
            raise refusal(f"{self.name}({'DISTINCT ' * self.distinct}{arguments})")
        fields: list[tuple[str, Node]] = []

        def carried(value: str, type_: Node) -> str:
            if (value, type_) not in fields:
                fields.append((value, type_))
            return f"cast(e.f{fields.index((value, type_))} as {duck_type(type_)})"

        first, *others = arguments_of(self.node)
        values = [carried(self.scope.value(first, self.source), type_of(first))]
        values += self._fractions() or [
            duck_constant(each["value"], type_of(each))
            if is_constant(each)
            else carried(self.scope.value(each, self.source), type_of(each))
            for each in others
        ]
        keys = ", ".join(f"{carried(key.value, key.type)} {key.direction}" for key in self._full_order())
        call = f"{self.name}({'distinct ' * self.distinct}{', '.join(values)}{keys and ' order by '}{keys})"
        row = ", ".join(f"'f{index}', {value}" for index, (value, _) in enumerate(fields))
        gathered = f"collect_list({self._filtered(f'named_struct({row})')}){self.over}"
        return self.scope.expressions.call(
            f"(select {call} from (select unnest(a0) as e))",
            [(gathered, _list_of_structs([type_ for _, type_ in fields]))],
            type_of(self.node),
            f"{self.name}()",
        )

    def _fractions(self) -> list[str]:
        """A quantile's argument is shown as a double, while DuckDB computes with the decimal that was written."""
        if not self.name.startswith("quantile"):
            return []
        data, sign = self.node["function_data"], "-" * self.node["function_data"].get("desc", False)
        listed = ", ".join(sign + duck_constant(each, each["type"]) for each in data["quantiles"])
        return [f"[{listed}]" if kind_of(arguments_of(self.node)[1]) == "LIST" else listed]

    def _full_order(self) -> list[Key]:
        if self.name in _IGNORE_ORDER:
            return []
        keys = [*self.order, *(() if self.distinct else self.source.order)]
        if not keys and self.name in _FOLLOW_ORDER:
            raise refusal(f"{self.name}() of rows in no order", f"Write `{self.name}(x order by y)`")
        return keys


def _list_of_structs(types: list[Node]) -> Node:
    members = [{"first": f"f{index}", "second": type_} for index, type_ in enumerate(types)]
    return {
        "id": "LIST",
        "type_info": {"child_type": {"id": "STRUCT", "type_info": {"child_types": members}}},
    }
