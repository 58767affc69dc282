"""Mends three ways in which IPython would surprise someone who uses these magics."""

import ast
import re
from collections.abc import Callable, Collection
from typing import Any

from IPython.core.prefilter import PrefilterChecker


def keep_question_marks(names: Collection[str]) -> Callable[[list[str]], list[str]]:
    """IPython takes a line that ends in `?` for a call for help: the magic never runs, yet the cell succeeds."""
    asking = re.compile(rf"^(\s*(?:[\w, ]+=\s*)?%(?:{'|'.join(names)})\s+\S.*\?)\s*$")

    def transform(lines: list[str]) -> list[str]:
        if lines and lines[0].startswith("%%"):
            return lines
        return [asking.sub(r"\1 #\n", line) for line in lines]

    return transform


class ShowEveryResult(ast.NodeTransformer):
    """A notebook shows only a cell's last value. Our magics show theirs wherever they stand, unless assigned."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = names
        self._last: ast.stmt | None = None

    def visit_Module(self, node: ast.Module) -> ast.AST:
        self._last = node.body[-1] if node.body else None
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(ast.Attribute(_, "run_line_magic"), [ast.Constant(name), _]) if (
                name in self._names and node is not self._last
            ):
                shown = ast.parse("__import__('IPython.display').display.display()", mode="eval").body
                assert isinstance(shown, ast.Call)
                shown.args = [node.value]
                for part in ast.walk(shown.func):
                    ast.copy_location(part, node)
                return ast.copy_location(ast.Expr(ast.copy_location(shown, node)), node)
        return node


class AnnotationChecker(PrefilterChecker):
    """Automagic would pass `branch: str = "a"` to `%branch`."""

    names: Collection[str] = ()

    def check(self, line_info: Any) -> Any:
        if (
            line_info.ifun in self.names
            and line_info.the_rest.lstrip().startswith(":")
            and self.prefilter_manager
        ):
            return self.prefilter_manager.get_handler_by_name("normal")
        return None
