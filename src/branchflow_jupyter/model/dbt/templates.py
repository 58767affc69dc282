"""Finds, in a model's compiled SQL, what its `is_incremental()` blocks gave. No template is ever executed.

A template is read as text with a gap for each part whose outcome is not known. Where that text fits the compiled SQL
in just one way, the blocks' places are certain.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import jinja2
from jinja2 import nodes

from .manifest import Manifest, Node

_JINJA = jinja2.Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
_SILENT = (nodes.Assign, nodes.AssignBlock, nodes.ExprStmt)
_OTHER_WAYS_TO_ASK = re.compile(r"flags\.FULL_REFRESH|should_full_refresh|load_(cached_)?relation\(\s*this")

Render = Callable[[nodes.Node], str | None]
Piece = str | None
"""Text, or a gap."""


class Unclear(Exception):
    """The SQL of a whole build cannot be told from this compilation."""


@dataclass(frozen=True)
class _Block:
    incremental: list[Piece]
    whole: list[Piece]


def target_of(call: nodes.Node, among: Iterable[Node]) -> Node | None:
    """The node that a plain `ref(…)` or `source(…)` names."""
    if not (isinstance(call, nodes.Call) and (function := _called(call)) in ("ref", "source")):
        return None
    arguments = [*call.args, *(each.value for each in call.kwargs)]
    if not (call.args and all(isinstance(each, nodes.Const) for each in arguments)):
        return None
    *within, name = (each.as_const() for each in call.args)
    version = next((str(each.value.as_const()) for each in call.kwargs), None)
    found = [
        node
        for node in among
        if node.name == name
        and (node.resource_type == "source") == (function == "source")
        and within in ([], [node.source_name or node.package_name])
        and str(node.version) == (version or str(node.latest_version))
    ]
    return found[0] if len(found) == 1 else None


def named_by(text: str, among: Iterable[Node]) -> Node | None:
    """The same for the text of one, as tests have it."""
    try:
        calls = _JINJA.parse(text if "{{" in text else f"{{{{ {text} }}}}").find_all(nodes.Call)
    except jinja2.TemplateSyntaxError:
        return None
    return next(filter(None, (target_of(each, among) for each in calls)), None)


def inputs_of(node: Node, manifest: Manifest) -> list[Node]:
    found = (manifest.nodes.get(each) or manifest.sources.get(each) for each in node.depends_on.nodes)
    return list({each.unique_id: each for each in found if each}.values())


def without_ephemerals(node: Node) -> str:
    """Its compiled SQL, less the copies of ephemeral models that dbt put in front."""
    code, copies = node.compiled_code or "", ", ".join(str(each.get("sql")) for each in node.extra_ctes)
    before, found, after = code.partition(copies or "\0")
    if not found:
        return code
    if after.lstrip().startswith(","):
        return f"{before.rstrip()} {after.lstrip()[1:].lstrip(' ')}"
    return re.sub(r"(?i)with\s*$", "", before) + after.removeprefix(" ")


def built_whole(node: Node, manifest: Manifest) -> tuple[str, list[str]]:
    """Its SQL as it is when `is_incremental()` is false, and what its blocks add otherwise, as far as that is known."""
    code, inputs = without_ephemerals(node), inputs_of(node, manifest)
    macros = "\n".join(each.macro_sql for each in manifest.macros_of(node) if each.package_name != "dbt")
    if "is_incremental" in macros or _OTHER_WAYS_TO_ASK.search(f"{node.raw_code}\n{macros}"):
        raise Unclear
    if "is_incremental" not in node.raw_code:
        return code, []

    def render(expression: nodes.Node) -> str | None:
        if isinstance(expression, nodes.TemplateData):
            return expression.data
        if isinstance(expression, nodes.Name) and expression.name == "this":
            return node.relation_name
        if target := target_of(expression, inputs):
            return target.relation_name or f"__dbt__cte__{target.alias or target.name}"
        return "" if _called(expression) == "config" else None

    try:
        parts = list(_parts(_JINJA.parse(node.raw_code), render))
    except jinja2.TemplateSyntaxError:
        raise Unclear from None
    blocks = [each for each in parts if isinstance(each, _Block)]
    added = [" ".join("".join("…" if x is None else x for x in each.incremental).split()) for each in blocks]
    fits = {mode: _places(parts, code, incremental=mode) for mode in (True, False)}
    if fits[True] is not None and fits[False] is not None and any(each.incremental for each in blocks):
        # A gap can swallow a block. The model's own name then tells which it was.
        if not (node.relation_name and node.relation_name in "".join(added)):
            raise Unclear
        del fits[node.relation_name not in code]
    if fits.get(False) is not None:
        return code, list(filter(None, added))
    if not (places := fits.get(True)) or any(None in each.whole for each in blocks):
        raise Unclear
    for block, (start, end) in reversed(list(zip(blocks, places, strict=True))):
        code = f"{code[:start]}{''.join(filter(None, block.whole))}{code[end:]}"
    return code, list(filter(None, added))


def _called(node: nodes.Node) -> str | None:
    return node.node.name if isinstance(node, nodes.Call) and isinstance(node.node, nodes.Name) else None


def _asks(node: nodes.Node) -> bool:
    return any(each.name == "is_incremental" for each in (*node.find_all(nodes.Name),))


def _when_whole(test: nodes.Node) -> bool | None:
    if isinstance(test, nodes.Not):
        return None if (inner := _when_whole(test.node)) is None else not inner
    if isinstance(test, nodes.And) and False in (_when_whole(test.left), _when_whole(test.right)):
        return False
    return False if _called(test) == "is_incremental" else None


def _reaches_out(block: nodes.If, template: nodes.Template) -> bool:
    """Whether it may set or alter a variable that is read outside it."""
    variables = {each.name for each in template.find_all(nodes.Name) if each.ctx == "store"}
    named = (each for node in block.find_all(_SILENT) for each in node.find_all((nodes.Name, nodes.NSRef)))
    touched = variables & {each.name for each in named if isinstance(each, nodes.Name | nodes.NSRef)}
    outside = (each for node in template.body if node is not block for each in node.find_all(nodes.Name))
    return any(each.ctx == "load" and each.name in touched for each in outside)


def _parts(template: nodes.Template, render: Render) -> Iterator[Piece | _Block]:
    for node in template.body:
        if isinstance(node, nodes.If) and not node.elif_ and (holds := _when_whole(node.test)) is not None:
            if _reaches_out(node, template):
                raise Unclear
            sides = [_pieces(each, render) for each in (node.body, node.else_)]
            yield _Block(incremental=sides[holds], whole=sides[not holds])
        else:
            yield from _pieces([node], render)


def _pieces(body: Sequence[nodes.Node], render: Render) -> list[Piece]:
    if any(map(_asks, body)):
        raise Unclear
    shown = (node for node in body if not isinstance(node, _SILENT))
    return [render(x) for node in shown for x in (node.nodes if isinstance(node, nodes.Output) else [node])]


def _places(parts: Sequence[Piece | _Block], code: str, *, incremental: bool) -> list[tuple[int, int]] | None:
    """Where each block starts and ends. None if the template does not fit, and nothing if it fits in several ways."""
    runs, edges = [""], list[tuple[int, int]]()
    for part in parts:
        edges += [(len(runs) - 1, len(runs[-1]))] * isinstance(part, _Block)
        for piece in (
            (part.incremental if incremental else part.whole) if isinstance(part, _Block) else [part]
        ):
            runs[-1:] = [runs[-1], ""] if piece is None else [runs[-1] + piece]
        edges += [(len(runs) - 1, len(runs[-1]))] * isinstance(part, _Block)
    bare, text = list(map(_bare, runs)), _bare(code)
    if (earliest := _starts(bare, text)) is None:
        return None
    backwards = _starts([run[::-1] for run in reversed(bare)], text[::-1]) or []
    latest = [len(text) - start - len(run) for start, run in zip(reversed(backwards), bare, strict=True)]
    if any(earliest[run] != latest[run] for run, _ in edges):
        return []
    letters = [-1, *(place for place, each in enumerate(code) if not each.isspace()), len(code)]

    def around(run: int, offset: int) -> tuple[int, int]:
        """An edge's place, by the letter before it and by the one after. A gap's own spaces lie between the two."""
        before, after = runs[run][:offset], runs[run][offset:]
        count = earliest[run] + len(_bare(before))
        spaces = len(before) - len(before.rstrip()), len(after) - len(after.lstrip())
        places = letters[count] + 1 + spaces[0], letters[count + 1] - spaces[1]
        return min(places[0], letters[count + 1]), max(places[1], letters[count] + 1)

    spans = ((around(*start)[1], around(*end)[0]) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [(start, max(start, end)) for start, end in spans]


def _bare(text: str) -> str:
    return "".join(text.split())


def _starts(runs: Sequence[str], text: str) -> list[int] | None:
    """The earliest place of each run, where the first begins the text and the last ends it."""
    if len(runs) == 1:
        return [0] if runs[0] == text else None
    starts, at, end = [0], len(runs[0]), len(text) - len(runs[-1])
    for run in runs[1:-1]:
        if (start := text.find(run, at, end)) < 0:
            return None
        starts, at = [*starts, start], start + len(run)
    return [*starts, end] if at <= end and text.startswith(runs[0]) and text.endswith(runs[-1]) else None
