"""The parts of DuckDB's plan, as it serialises them, and the refusal of one."""

from collections.abc import Iterator
from typing import Any

from ....model.errors import Refused

Node = dict[str, Any]

WHOLE = ("TINYINT", "SMALLINT", "INTEGER", "BIGINT")
FLOATING = ("FLOAT", "DOUBLE")
NESTED = ("LIST", "STRUCT", "MAP")

_ELSEWHERE = "run this branch on a Python cluster, with `%cluster use embedded`."


def refusal(what: str, instead: str = "Write it another way") -> Refused:
    return Refused(
        f"Spark cannot be relied on to give DuckDB's answer for {what}. Nothing was written.",
        f"{instead}, or {_ELSEWHERE}",
    ).quoting_nothing()


def function_of(node: Node) -> str | None:
    return str(node["qname"]["path"][-1]) if "qname" in node else None


def arguments_of(node: Node) -> list[Node]:
    return list(node.get("children", ()))


def is_constant(node: Node) -> bool:
    return bool(node["expression_class"] == "BOUND_CONSTANT")


def constant_of(node: Node) -> Any:
    """None unless it is a constant other than null."""
    return node["value"].get("value") if is_constant(node) else None


def type_of(node: Node) -> Node:
    if node["expression_class"] == "BOUND_CONJUNCTION":
        return {"id": "BOOLEAN"}
    return dict(node["value"]["type"] if is_constant(node) else node["return_type"])


def kind_of(node: Node) -> str:
    return str(type_of(node)["id"])


def walk(part: Any) -> Iterator[Node]:
    if isinstance(part, dict):
        yield part
    if isinstance(part, dict | list):
        for member in part.values() if isinstance(part, dict) else part:
            yield from walk(member)


def check_understood(node: Node, known: str) -> None:
    """Defaults are left out of a plan, so a property that is not among the `known` words changes the answer."""
    for name, value in node.items():
        if value not in ([], {}, "") and name not in f"type children table_index {known}".split():
            raise refusal(name.removesuffix("_idx").replace("_", " ").upper())
