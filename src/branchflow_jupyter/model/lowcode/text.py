"""Low-code steps to and from YAML."""

import re
from collections.abc import Sequence
from typing import Any, get_args

import yaml

from ..errors import Invalid, suggest
from ..places import pointing_at
from ..types import literal
from .steps import JOINS, LowCodeStep, StepKind, title_of

_EXAMPLES: dict[str, str] = {
    "from": "from: orders",
    "filter": "filter: amount > $least",
    "select": "select: [id, amount]",
    "rename": "rename: {amount: total}",
    "derive": "derive: {doubled: amount * 2}",
    "cast": "cast: {amount: double}",
    "join": "join: {dataset: customers, on: [id], how: left}",
    "union": "union: old_orders",
    "aggregate": "aggregate: {by: [country], values: {total: sum(amount)}}",
    "deduplicate": "deduplicate: {by: [id], order: updated desc}",
    "fill_nulls": "fill_nulls: {amount: 0}",
}
_CONSTANT = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?|true|false|\$\w+", re.IGNORECASE)


class _Misshapen(Exception):
    pass


def read_steps(code: str) -> tuple[LowCodeStep, ...]:
    """Every scalar is read as text: YAML's own typing would make a column `on` or `no` a boolean."""
    try:
        document = yaml.compose(code, yaml.BaseLoader)
    except yaml.MarkedYAMLError as error:
        mark = error.problem_mark
        where = f"\n{pointing_at(code, mark.line + 1, mark.column + 1)}" if mark else ""
        hint = "Put an expression in quotes if it starts with a quote or holds `: `, or a comma inside `{ }`."
        raise Invalid(f"The steps are not valid YAML: {error.problem}.{where}", hint) from None
    except (yaml.YAMLError, RecursionError):
        raise Invalid("The steps are not valid YAML.", "Write one `- kind: …` line for each step.") from None
    if not isinstance(document, yaml.SequenceNode) or not document.value:
        raise Invalid(
            "Low-code is a list of steps.",
            "Start with `- from: DATASET`, and add a `- kind: …` line for each step.",
        )
    return tuple(_step(number, node) for number, node in enumerate(document.value, 1))


def _step(number: int, node: yaml.Node) -> LowCodeStep:
    if isinstance(node, yaml.ScalarNode):
        name, body = node.value, yaml.ScalarNode("", "")
    elif (
        isinstance(node, yaml.MappingNode)
        and len(node.value) == 1
        and isinstance(node.value[0][0], yaml.ScalarNode)
    ):
        name, body = node.value[0][0].value, node.value[0][1]
    else:
        raise Invalid(
            f"Step {number} must be one `kind: …` entry.", "Indent its settings further than its kind."
        )
    kind = re.sub("[ -]", "_", name.lower())
    if kind not in get_args(StepKind):
        raise Invalid(f"Step {number}: there is no kind of step {name!r}.", suggest(name, get_args(StepKind)))
    try:
        return LowCodeStep(kind, **_fields(kind, body))  # type: ignore[arg-type]
    except _Misshapen as cause:
        raise Invalid(
            f"{title_of(number, kind)}: {cause}.", f"Write it like `- {_EXAMPLES[kind]}`."
        ) from None


def _fields(kind: str, body: yaml.Node) -> dict[str, Any]:
    match kind:
        case "from" | "union":
            return {"dataset": _text(body)}
        case "filter":
            return {"expression": _text(body)}
        case "select":
            return {"columns": _names(body)}
        case "fill_nulls":
            return {"pairs": tuple((name, _constant(value)) for name, value in _entries(body).items())}
        case "join":
            given = _settings(body, "dataset", "on", "how")
            on = given.get("on")
            pairs = (
                _pairs(on) if isinstance(on, yaml.MappingNode) else tuple((name, name) for name in _names(on))
            )
            if (how := _text(given["how"]) if "how" in given else "inner") not in JOINS:
                raise _Misshapen(f"`how` is one of {', '.join(JOINS)}")
            return {"dataset": _text(given.get("dataset")), "pairs": pairs, "how": how}
        case "aggregate":
            given = _settings(body, "by", "values")
            return {
                "columns": _names(given.get("by")),
                "pairs": _pairs(given["values"]) if "values" in given else (),
            }
        case "deduplicate":
            given = _settings(body, "by", "order") if isinstance(body, yaml.MappingNode) else {"by": body}
            return {
                "columns": _names(given.get("by")),
                "order": ", ".join(_names(given.get("order"))),
            }
    return {"pairs": _pairs(body)}


def _text(node: yaml.Node | None) -> str:
    if not isinstance(node, yaml.ScalarNode):
        raise _Misshapen("a name or an expression is missing")
    return str(node.value)


def _names(node: yaml.Node | None) -> tuple[str, ...]:
    if isinstance(node, yaml.SequenceNode):
        return tuple(map(_text, node.value))
    return () if node is None or not _text(node) else (_text(node),)


def _entries(node: yaml.Node) -> dict[str, yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        raise _Misshapen("it takes `name: value` pairs")
    entries = {_text(key): value for key, value in node.value}
    if len(entries) < len(node.value):
        raise _Misshapen("it has the same name twice")
    return entries


def _pairs(node: yaml.Node) -> tuple[tuple[str, str], ...]:
    pairs = tuple((name, _text(value)) for name, value in _entries(node).items())
    if not all(value for _, value in pairs):
        raise _Misshapen("a name has no value. Inside `{ }`, an expression with a comma needs quotes")
    return pairs


def _settings(node: yaml.Node, *known: str) -> dict[str, yaml.Node]:
    entries = _entries(node)
    for name in sorted(entries.keys() - set(known)):
        raise _Misshapen(f"it has no setting {name!r}, only {', '.join(known)}")
    return entries


def _constant(node: yaml.Node) -> str:
    """A plain number, boolean or `$variable` is itself. Anything else, and anything in quotes, is text."""
    text = _text(node)
    return text if _CONSTANT.fullmatch(text) and not getattr(node, "style", None) else literal(text)


def write_steps(steps: Sequence[LowCodeStep]) -> str:
    return "\n".join(f"- {step.kind}:{_body(step)}" for step in steps)


def _body(step: LowCodeStep) -> str:
    def block(pairs: Sequence[tuple[str, str]], indent: int) -> str:
        return "".join(f"\n{' ' * indent}{_scalar(name)}: {value}" for name, value in pairs) or " {}"

    names = f"[{', '.join(_scalar(name, '[]{},') for name in step.columns)}]"
    pairs = [(name, _scalar(value)) for name, value in step.pairs]
    match step.kind:
        case "from" | "union" | "filter":
            return f" {_scalar(step.dataset or step.expression)}"
        case "select":
            return f" {names}"
        case "join":
            return f"\n    dataset: {_scalar(step.dataset)}\n    how: {_scalar(step.how)}\n    on:{block(pairs, 6)}"
        case "aggregate":
            return f"\n    by: {names}\n    values:{block(pairs, 6)}"
        case "deduplicate":
            return f"\n    by: {names}" + (f"\n    order: {_scalar(step.order)}" if step.order else "")
        case "fill_nulls":
            pairs = [
                (name, value if _CONSTANT.fullmatch(value) else _in_quotes(_unquoted(value)))
                for name, value in step.pairs
            ]
    return block(pairs, 4)


def _unquoted(constant: str) -> str:
    return constant[1:-1].replace("''", "'") if re.fullmatch("'.*'", constant, re.DOTALL) else constant


def _scalar(text: str, forbidden: str = "") -> str:
    plain = (
        re.fullmatch(r"[\w($][^#:?]*(?<! )", text) and text.isprintable() and not set(text) & set(forbidden)
    )
    return text if plain else _in_quotes(text)


def _in_quotes(text: str) -> str:
    return yaml.safe_dump(
        text, default_style="'" if text.isprintable() else '"', width=10**9, allow_unicode=True
    ).strip()
