"""The dataset that each of dbt's models, seeds, snapshots and sources becomes."""

from collections.abc import Sequence

from .. import limits
from ..codec import digest
from .manifest import Manifest, Node, relation_of


class Names:
    """Gives out names that differ by more than case."""

    def __init__(self) -> None:
        self._taken: set[str] = set()

    def first_free(self, *wishes: str) -> str:
        names = [
            _as_a_name(each) for each in (*wishes, f"{wishes[0]}_{digest(wishes, len(self._taken))[:6]}")
        ]
        name = next(each for each in names if each.lower() not in self._taken)
        self._taken.add(name.lower())
        return name


def _as_a_name(text: str) -> str:
    name = "".join(each if f"_{each}".isidentifier() else "_" for each in text)
    name = name if name.isidentifier() else f"_{name}"
    return name if len(name) <= limits.NAME_LENGTH else f"{name[: limits.NAME_LENGTH - 7]}_{digest(text)[:6]}"


class Datasets:
    def __init__(self, manifest: Manifest) -> None:
        self.names = Names()
        self.of: dict[str, str] = {}
        """By dbt's id. A source that is the table of a seed or a model is that dataset."""
        self.nodes: dict[str, Node] = {}
        """By dataset."""
        self.unlisted: dict[str, str] = {}
        """The sources for tables that the SQL names and dbt does not know, each with that name."""
        self._by_relation: dict[tuple[str, ...], str] = {}
        own = manifest.metadata.project_name
        built = sorted(
            manifest.of_type("model", "seed", "snapshot"), key=lambda node: node.package_name != own
        )
        for node in (*built, *(source for _, source in sorted(manifest.sources.items()))):
            if (name := self._by_relation.get(node.relation)) is None:
                name = self._by_relation[node.relation] = self.names.first_free(*_wishes(node))
                self.nodes[name] = node
            self.of[node.unique_id] = name
        for node in built:
            if there := node.defer_relation:
                parts = relation_of(there.get("database"), there.get("schema"), there.get("alias"))
                self._by_relation.setdefault(parts, self.of[node.unique_id])

    def at(self, parts: Sequence[str]) -> str:
        """The dataset for a table that a query names, with or without its database and schema."""
        wanted = relation_of(*parts)
        if wanted not in self._by_relation:
            found = {name for each, name in self._by_relation.items() if each[-len(wanted) :] == wanted}
            if len(found) != 1:
                found = {name := self.names.first_free(wanted[-1], "_".join(wanted[-2:]))}
                self.unlisted[name] = ".".join(parts)
            self._by_relation[wanted] = found.pop()
        return self._by_relation[wanted]


def _wishes(node: Node) -> tuple[str, ...]:
    name = node.name if node.version is None else f"{node.name}_v{node.version}"
    return name, f"{node.source_name or node.package_name}_{name}", node.unique_id.partition(".")[2]
