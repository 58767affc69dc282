"""dbt's data tests as checks."""

from collections.abc import Iterator
from dataclasses import replace

from .. import graph
from ..check_edits import CheckEdit, as_texts
from ..definitions import Definitions
from .findings import Untranslatable
from .manifest import Node
from .modes import key_in
from .queries import Queries
from .templates import inputs_of, named_by, without_ephemerals

_ANY, _COUNT = "!=0", "count(*)"


def checks_for(
    node: Node, queries: Queries, definitions: Definitions
) -> Iterator[tuple[CheckEdit, set[str]]]:
    """Each with the datasets that it reads. A test that warns at one count and fails at another gives two."""
    failing = str(node.config.get("severity", "error")).lower() != "warn"
    error_if, warn_if = (
        "".join(str(node.config.get(name, _ANY)).split()) for name in ("error_if", "warn_if")
    )
    error_if, warn_if = (
        _ANY if each in ("<>0", ">0") and _counts(node) else each for each in (error_if, warn_if)
    )
    levels = ["error_if"] * failing + ["warn_if"] * (not failing or warn_if != error_if)
    plain = _counts(node) and all({"error_if": error_if, "warn_if": warn_if}[each] == _ANY for each in levels)
    subject = queries.datasets.of.get(node.attached_node or "")
    subject = subject or _dataset(
        node, str(node.test_metadata.kwargs.get("model") if node.test_metadata else ""), queries
    )
    subject = subject and queries.read_as(subject)
    if plain and subject and (edit := _one_of_the_four(node, subject, queries)):
        reads = {subject, edit.references or subject}
        if _guarded(definitions, subject, reads) == subject:
            yield replace(edit, warn=not failing), reads
            return
    for level in levels:
        code = without_ephemerals(node).strip().removesuffix(";")
        if not (_counts(node) and {"error_if": error_if, "warn_if": warn_if}[level] == _ANY):
            counted = f"select {node.config.get('fail_calc', _COUNT)} as failures from (\n{code}\n) as found"
            code = (
                f"select failures\nfrom ({counted}) as counted\nwhere failures {node.config.get(level, _ANY)}"
            )
        query = queries.of(node, code)
        if not (reads := set(query.analysis.inputs)):
            raise Untranslatable("It reads no model, seed or source, and a check guards a dataset.")
        yield CheckEdit(query.code, _guarded(definitions, subject, reads), warn=level == "warn_if"), reads


def _counts(node: Node) -> bool:
    return bool(node.config.get("fail_calc", _COUNT) == _COUNT)


def _dataset(node: Node, reference: str, queries: Queries) -> str | None:
    found = named_by(reference, inputs_of(node, queries.manifest)) if reference else None
    return queries.datasets.of.get(found.unique_id) if found else None


def _guarded(definitions: Definitions, subject: str | None, reads: set[str]) -> str:
    """A check runs before its dataset is published, so that must come after all the others that it reads."""
    order = [name for name in graph.upstream(definitions, sorted(reads)) if name in reads]
    waiting = graph.upstream(definitions, sorted(reads - {subject}))
    return subject if subject in reads and subject and subject not in waiting else order[-1]


def _one_of_the_four(node: Node, on: str, queries: Queries) -> CheckEdit | None:
    test = node.test_metadata
    replaced = any(each.package_name != "dbt" for each in queries.manifest.macros_of(node))
    if (
        test is None
        or replaced
        or node.config.get("where")
        or not (column := _column(test.kwargs.get("column_name")))
    ):
        return None
    match test.name, test.kwargs:
        case "not_null", _:
            return CheckEdit(on=on, not_null=(column,))
        case "unique", _:
            return CheckEdit(on=on, unique=(column,))
        case "accepted_values", {"values": [*values], **rest} if (
            rest.get("quote", True) and None not in values
        ):
            # dbt only puts quotes around each, so its users double those inside.
            texts = tuple(each.replace("''", "'") for each in as_texts(values))
            plain = texts and all(each and each.isprintable() and "{{" not in each for each in texts)
            return CheckEdit(on=on, column=column, accepted=texts) if plain else None
        case "relationships", {"to": str(to), "field": field} if (
            parent := _dataset(node, to, queries)
        ) and _column(field):
            other = _column(field) if _column(field) != column else None
            return CheckEdit(on=on, column=column, references=queries.read_as(parent), parent_column=other)
    return None


def _column(text: object) -> str | None:
    names = key_in(text) or ()
    return names[0] if len(names) == 1 and not names[0].isdigit() else None
