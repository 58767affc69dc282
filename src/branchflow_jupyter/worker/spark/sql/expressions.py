"""Any expression as Spark SQL: Spark's own where that is equal, and otherwise DuckDB's, on the executors."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from ....model.codec import digest
from ....model.types import quoted
from .constants import duck_constant
from .functions import DELEGATED
from .native import RANDOM, Columns, NotNative, connective, is_reference, native
from .nodes import Node, arguments_of, function_of, refusal, type_of
from .types import duck_type, members_of, spark_type


@dataclass(frozen=True)
class Delegate:
    """A function for Spark to call. Its one argument is a struct, whose fields `expression` reads as columns."""

    expression: str
    arguments: tuple[str, ...]
    """The types of the fields `a0`, `a1`… as they arrive."""
    duck_type: str
    carrier: str
    spark_type: str
    about: str

    @property
    def name(self) -> str:
        return f"duckdb_{digest(self.expression, self.arguments, self.carrier)[:16]}"


@dataclass
class Expressions:
    """Translates the expressions of one query, and collects the functions that they need."""

    delegates: dict[str, Delegate] = field(default_factory=dict)

    def spark(self, node: Node, columns: Columns) -> str:
        try:
            return native(node, columns)
        except NotNative:
            if node["type"] == "CONJUNCTION_AND":
                # Spark can then use the other conditions to join by, or to skip rows with.
                return f"({' and '.join(self.spark(each, columns) for each in arguments_of(node))})"
        given: dict[str, Node] = {}

        def argument(leaf: Node) -> str:
            value = native(leaf, columns)
            # Each call of random() is a draw of its own.
            key = value if is_reference(leaf) else value + " " * len(given)
            given.setdefault(key, type_of(leaf))
            return f"cast(a{list(given).index(key)} as {duck_type(type_of(leaf))})"

        expression = duck_expression(node, argument)
        return self.call(expression, list(given.items()), type_of(node), f"{function_of(node) or 'CASE'}()")

    def call(self, expression: str, given: Sequence[tuple[str, Node]], result: Node, about: str) -> str:
        """Spark calls a function for every row, even one that a condition excludes, so an error comes back as a
        value and is raised only where the result is used."""
        delegate = Delegate(
            expression,
            tuple(duck_type(type_, carrier=True) for _, type_ in given),
            duck_type(result),
            duck_type(result, carrier=True),
            spark_type(result),
            about,
        )
        self.delegates[delegate.name] = delegate
        fields = ", ".join(f"'a{index}', {value}" for index, (value, _) in enumerate(given)) or "'none', 0"
        call = f"{delegate.name}(named_struct({fields}))"
        return f"transform(array({call}), d -> if(d.error is null, d.value, raise_error(d.error)))[0]"


def duck_expression(node: Node, leaf: Callable[[Node], str]) -> str:
    """The expression as DuckDB's SQL again. Every argument has its type, so that it binds as it did."""

    def inner(child: Node) -> str:
        return duck_expression(child, leaf)

    name, arguments = function_of(node), arguments_of(node)
    if is_reference(node) or name in RANDOM:
        return leaf(node)
    if node["type"] == "VALUE_CONSTANT":
        return duck_constant(node["value"], type_of(node))
    if spelled := connective(node, inner):
        return spelled
    if node["type"] == "OPERATOR_TRY":
        return f"try({inner(arguments[0])})"
    if name == "__cast":
        cast = "try_cast" if node["function_data"]["try_cast"] else "cast"
        return f"{cast}({inner(arguments[0])} as {duck_type(type_of(node))})"
    if name is None or name not in DELEGATED:
        raise refusal(f"{name}()" if name else node["type"].replace("_", " "))
    if name in ("list_transform", "list_apply", "list_filter"):
        return f"{name}({inner(arguments[0])}, {_lambda(name, arguments, inner)})"
    values = [inner(each) for each in arguments]
    if name == "struct_pack":
        values = [f"{quoted(n)} := {v}" for (n, _), v in zip(members_of(type_of(node)), values, strict=True)]
    elif node.get("named_arguments"):
        raise refusal(f"{name}() with named arguments")
    return f"{quoted(name)}({', '.join(values)})"


def _lambda(name: str, arguments: list[Node], outer: Callable[[Node], str]) -> str:
    """In its body, reference 0 is the parameter, and the others are the arguments that follow the lambda."""
    _, function, *captured = arguments
    if function.get("parameter_count") != 1 or "LAMBDA" in str(function["lambda_expr"]):
        raise refusal(f"{name}() with an index or a lambda inside its lambda")

    def leaf(node: Node) -> str:
        if not is_reference(node):
            raise refusal(f"{function_of(node)}() in a lambda")
        return outer(captured[node["index"] - 1]) if node.get("index") else "item"

    return f"lambda item: {duck_expression(function['lambda_expr'], leaf)}"
