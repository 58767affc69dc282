"""Says which steps run only when they are named, and how to name them."""

from collections.abc import Sequence

from ..model.left_out import LeftOut
from .picture import Picture

_MOST_NAMED = 10


def naming(left: Sequence[LeftOut]) -> str:
    """The arguments of a run that executes them, and what follows from them."""
    return "--all" if len(left) > _MOST_NAMED else " ".join(f"{each.name}+" for each in left)


def draw_left_out(left: Sequence[LeftOut]) -> Picture:
    picture = Picture()
    for each in sorted(left, key=lambda each: not each.waiting)[:_MOST_NAMED]:
        (picture.warning if each.waiting else picture.note)(f"{each.name} is left out: {each.reason}.")
    if len(left) > _MOST_NAMED:
        picture.note(f"… and {len(left) - _MOST_NAMED:,} more")
    they = "They run" if left[1:] else "It runs"
    return picture.note(f"{they} only when named: `%run_transform {naming(left)}`") if left else picture
