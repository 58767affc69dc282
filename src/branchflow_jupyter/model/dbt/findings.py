"""What an import has to say of each part of a dbt project."""

from dataclasses import dataclass, field

from .manifest import Node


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

    def bring(self, node: Node, here: str) -> None:
        self.brought.append(Finding(node.kind, node.name, here))

    def change(self, node: Node, how: str) -> None:
        self.changed.append(Finding(node.kind, node.name, how))

    def leave_out(self, node: Node, why: str) -> None:
        self.left_out.append(Finding(node.kind, node.name, why))


class Untranslatable(Exception):
    """Why one part cannot be brought. The rest still can."""
