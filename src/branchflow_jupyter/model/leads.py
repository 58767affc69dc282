"""Whose rows come out when rows are stacked or joined."""

Leads = dict[str, bool]
"""The datasets whose rows can come out with no row of the feed, and for each whether it is stacked beside others.

It is empty for rows that all come with the feed's. None in its place stands for rows that are no dataset's, such as
a range or a grand total.
"""


def together(*sides: Leads | None, stacked: bool = False) -> Leads | None:
    if all(side is None for side in sides):
        return None
    names = [pair for side in sides for pair in (side or {}).items()]
    return {name: stacked or (name, True) in names for name, _ in names}


def joined(left: Leads | None, right: Leads | None, how: str, *, matched: bool) -> Leads | None:
    """`matched` says that the join is on equal columns. Any other lets all of the left side through."""
    if left is None or right is None:
        return right if left is None else left
    if how in ("full", "outer"):
        return together(left, right, stacked=True)
    if how == "right":
        return right
    if how in ("left", "anti") or not left:
        return left
    return {} if matched and not right else together(left, right)
