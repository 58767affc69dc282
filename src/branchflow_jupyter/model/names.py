"""What things may be called, and how a name points at a dataset."""

import keyword
import re
import sys
from collections.abc import Collection
from dataclasses import dataclass

from . import limits
from .errors import Invalid, NotFound

MAIN = "main"

# SQL reads `dataflow.dataset`, and DuckDB already gives these prefixes a meaning.
_RESERVED_DATAFLOWS = frozenset({"main", "temp", "memory", "system", "information_schema", "pg_catalog"})
_ENGINE_PACKAGES = frozenset(
    {
        "pandas",
        "polars",
        "pyarrow",
        "numpy",
        "duckdb",
        "pyspark",
        "pydantic",
        "dateutil",
        "branchflow_jupyter",
    }
)


def check_dataflow_name(name: str) -> None:
    _check("dataflow", name, re.fullmatch(r"\w[\w-]*", name), "letters, digits, `_` and `-`")
    if name.lower() in _RESERVED_DATAFLOWS:
        raise Invalid(f"A dataflow cannot be called {name!r}: SQL reserves that name.", "Choose another.")


def check_branch_name(name: str) -> None:
    allowed = "letters, digits, `-`, `_`, `.` and `/`, starting with a letter or a digit"
    _check("branch", name, re.fullmatch(r"\w[\w./-]*", name), allowed)


def check_identifier(kind: str, name: str) -> None:
    """Datasets, variables, modules and checks are named so that both SQL and Python can write them."""
    _check(kind, name, name.isidentifier(), "letters, digits and `_`, not starting with a digit")


def check_variable_name(name: str) -> None:
    check_identifier("variable", name)
    if name == "ctx":
        raise Invalid(
            "A variable cannot be called 'ctx': that is a transformation's context.", "Choose another name."
        )


def check_user_name(name: str) -> None:
    _check("user", name, name.isprintable() and name and name == name.strip(), "printable characters")


def _check(kind: str, name: str, well_formed: object, allowed: str) -> None:
    if len(name) > limits.NAME_LENGTH:
        raise Invalid(f"A {kind}'s name can have at most {limits.NAME_LENGTH} characters.", "Shorten it.")
    if not well_formed:
        raise Invalid(f"{name!r} cannot be the name of a {kind}.", f"Use {allowed}.")


def is_among(user: str, *people: str) -> bool:
    """Users' names match whatever their case."""
    return user.lower() in map(str.lower, people)


def spelled(name: str, known: Collection[str]) -> str | None:
    """The member of `known` that is `name` whatever its case."""
    if name in known:
        return name
    if (folded := name.lower()) not in map(str.lower, known):
        return None
    return next(candidate for candidate in known if candidate.lower() == folded)


def find(kind: str, name: str, known: Collection[str], *, otherwise: str | None = None) -> str:
    if (found := spelled(name, known)) is None:
        raise NotFound.among(kind, name, known, otherwise=otherwise)
    return found


@dataclass(frozen=True)
class Address:
    """Where a dataset is read from: `orders`, `orders@fix/dates` or `sales.orders`."""

    dataset: str
    branch: str | None = None
    dataflow: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Address":
        name, at, branch = text.partition("@")
        dataflow, dot, dataset = name.rpartition(".")
        if at and dot:
            raise Invalid(
                f"{text!r} names a branch of another dataflow.",
                f"The library holds production only: read {name!r}.",
            )
        return cls(dataset, branch if at else None, dataflow if dot else None)

    def __str__(self) -> str:
        if self.dataflow is not None:
            return f"{self.dataflow}.{self.dataset}"
        return self.dataset if self.branch is None else f"{self.dataset}@{self.branch}"


def without_branch(address: str) -> str:
    return address.partition("@")[0]


def is_local(address: str) -> bool:
    return "@" not in address and "." not in address


def check_module_name(name: str) -> None:
    check_identifier("module", name)
    if keyword.iskeyword(name) or name in sys.stdlib_module_names or name in _ENGINE_PACKAGES:
        raise Invalid(
            f"A module cannot be called {name!r}: Python already uses that name.", "Choose another."
        )
