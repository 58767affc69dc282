"""A static picture of a result, built once and written as both text and HTML."""

import re
from collections.abc import Iterable, Sequence
from html import escape

from ..api.rows import DatasetRef

_CELL_WIDTH = 60
_MUTED = "color:var(--jp-ui-font-color2,#616161)"
_WARNING = "color:var(--jp-warn-color0,#b45309)"
# Jupyter aligns cells to the right by itself. Styling only the others keeps a saved notebook small.
_ALIGNED = {"left": ' style="text-align:left"', "right": ""}
_DIFF_COLOURS = {"+": "rgba(46,160,67,.18)", "-": "rgba(248,81,73,.18)"}
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def _html(text: str) -> str:
    # A span around each dollar keeps MathJax from reading `$a … $b` as a formula.
    return escape(text).replace("$", "<span>$</span>")


class Picture:
    """Every method takes plain text, and returns the picture."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._html: list[str] = []
        self.quoted: list[DatasetRef] = []

    def quoting(self, datasets: Iterable[DatasetRef]) -> "Picture":
        """Note whose values it holds, so that its output is emptied if they become sensitive."""
        self.quoted += datasets
        return self

    def _add(self, text: str, html: str) -> "Picture":
        self._text.append(_CONTROLS.sub("\ufffd", text))
        self._html.append(html)
        return self

    def title(self, text: str, detail: str = "") -> "Picture":
        after = f' <span style="{_MUTED}">{_html(detail)}</span>' if detail else ""
        return self._add(
            f"{text} · {detail}" if detail else text, f"<div><strong>{_html(text)}</strong>{after}</div>"
        )

    def line(self, text: str, style: str = "") -> "Picture":
        return self._add(text, f'<div style="white-space:pre-wrap;{style}">{_html(text)}</div>')

    def note(self, text: str) -> "Picture":
        return self.line(text, _MUTED)

    def aside(self, text: str) -> "Picture":
        """Set in under the line before, with what stands between backticks as code."""
        html = re.sub(r"`([^`]+)`", r"<code>\1</code>", _html(text))
        return self._add(f"  {text}", f'<div style="white-space:pre-wrap;margin-left:2em">{html}</div>')

    def warning(self, text: str) -> "Picture":
        return self.line(text, _WARNING)

    def heading(self, text: str) -> "Picture":
        return self._add(f"\n{text}", f'<div style="margin-top:8px"><strong>{_html(text)}</strong></div>')

    def code(self, text: str, *, diff: bool = False) -> "Picture":
        def row(line: str) -> str:
            colour = _DIFF_COLOURS.get(line[:1]) if diff else None
            return f'<span style="background:{colour}">{_html(line)}</span>' if colour else _html(line)

        lines = (
            [line for line in text.split("\n") if not (diff and line.startswith("@@"))]
            if text.count("\n@@") == 0
            else text.split("\n")
        )
        html = "\n".join(map(row, lines))
        return self._add(
            "\n".join(f"  {line}" for line in lines), f'<pre style="margin:4px 0;padding:0">{html}</pre>'
        )

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[object]], *, right: Iterable[int] = ()
    ) -> "Picture":
        """Whole numbers, and the columns in `right`, are right-aligned. None shows as null."""
        cells = [list(row) for row in rows]
        numeric = {*right, *(n for row in cells for n, cell in enumerate(row) if type(cell) is int)}
        sides = ["right" if n in numeric else "left" for n in range(len(header))]
        texts = [list(header), *([_cell_text(cell) for cell in row] for row in cells)]
        flat = [[" ".join(text.split("\n")) for text in row] for row in texts]
        widths = [max(len(row[n]) for row in flat) for n in range(len(header))]
        lines = (
            "  ".join(
                text.rjust(w) if side == "right" else text.ljust(w)
                for text, w, side in zip(row, widths, sides, strict=True)
            ).rstrip()
            for row in flat
        )

        def html_row(tag: str, row: Sequence[object]) -> str:
            inner = (
                f'<em style="{_MUTED}">null</em>' if cell is None else _html(_cell_text(cell)) for cell in row
            )
            return "".join(
                f"<{tag}{_ALIGNED[side]}>{text}</{tag}>" for text, side in zip(inner, sides, strict=True)
            )

        body = "".join(f"<tr>{html_row('td', row)}</tr>" for row in cells)
        head = f"<thead><tr>{html_row('th', header)}</tr></thead>"
        table = f'<table style="margin:4px 0;white-space:pre">{head}<tbody>{body}</tbody></table>'
        return self._add("\n".join(lines), f'<div style="overflow-x:auto">{table}</div>')

    def extend(self, other: "Picture") -> "Picture":
        self._text += other._text
        self._html += other._html
        return self.quoting(other.quoted)

    def bundle(self) -> dict[str, str]:
        return {"text/plain": "\n".join(self._text), "text/html": f"<div>{''.join(self._html)}</div>"}


def _cell_text(cell: object) -> str:
    if cell is None:
        return "null"
    return f"{cell:,}" if type(cell) is int else str(cell)


def shortened(text: str | None) -> str | None:
    return text if text is None or len(text) <= _CELL_WIDTH else f"{text[: _CELL_WIDTH - 1]}…"
