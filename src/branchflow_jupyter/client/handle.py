"""What the verbs of a branch, which are split by subject, have in common."""

from dataclasses import dataclass, field

from ..api import BranchRef
from .link import Link


@dataclass(frozen=True)
class OnBranch:
    link: Link = field(repr=False)
    ref: BranchRef
