"""A *content* names some rows, whatever the order of the rows or of the columns.

Up to `FEW_ROWS` it is made of each row's MD5, which never changes. That takes ten times as long as writing the
rows, so beyond it is `outline-hasher-sum`. The sum is of DuckDB's own hash, which a new DuckDB may change. The
hasher tells when it has, and the outline, which does not depend on it, whether that could matter.
"""

from .codec import digest

FEW_ROWS = 1_000


def quick(outline: str, hasher: str, total: str) -> str:
    return f"{outline}-{hasher}-{total}"


def with_cut(content: str, cut: str) -> str:
    """Of rows that lost the digits `cut` from their timestamps."""
    first, dash, rest = content.partition("-")
    return f"{digest(first, cut)}{dash}{rest}" if cut else content


def veiled(content: str, branch_id: int) -> str:
    """One that equals none from another branch, for rows that may not be found equal to those."""
    return f"{branch_id}~{content}"


def unveiled(content: str) -> str:
    return content.rpartition("~")[2]


def comparable(one: str, other: str) -> bool:
    """Whether equal rows would make them equal."""
    return one.split("-")[1:2] == other.split("-")[1:2]


def outline_of(content: str) -> str | None:
    outline, dash, _ = content.partition("-")
    return outline if dash else None
