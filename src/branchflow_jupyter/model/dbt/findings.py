"""What an import has to say of each part of a dbt project."""

from dataclasses import dataclass, field

from .manifest import Node

NOT_BROUGHT = "not_brought"
"""The one column of a step that stands in for a model."""


@dataclass(frozen=True)
class Finding:
    kind: str
    """dbt's word for it, such as "model" or "unit test"."""
    name: str
    note: str


@dataclass
class Findings:
    brought: list[Finding] = field(default_factory=list)
    """The note of each is what it is here."""
    changed: list[Finding] = field(default_factory=list)
    left_out: list[Finding] = field(default_factory=list)
    to_do: list[Finding] = field(default_factory=list)
    """What rows would be missing, old or wrong without."""

    def bring(self, node: Node, here: str) -> None:
        self.brought.append(Finding(node.kind, node.title, here))

    def change(self, node: Node, how: str) -> None:
        self.changed.append(Finding(node.kind, node.title, how))

    def leave_out(self, node: Node, why: str) -> None:
        self.left_out.append(Finding(node.kind, node.title, why))

    def ask(self, node: Node, what: str) -> None:
        self.to_do.append(Finding(node.kind, node.title, what))


class Untranslatable(Exception):
    """Why one part cannot be brought. The rest still can."""
