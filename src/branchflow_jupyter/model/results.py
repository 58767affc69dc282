"""What a write leaves behind, and the identities that say whether it is still good."""

from dataclasses import dataclass
from functools import cached_property

from .codec import digest
from .definitions import Mode, Sensitivity
from .types import Schema


@dataclass(frozen=True)
class DataFile:
    path: str
    """Relative to the warehouse, so that a project can be moved."""
    rows: int
    size: int
    batch: int
    """The id of the run that wrote these rows. Later batches have higher numbers."""
    checksum: int = 0


@dataclass(frozen=True)
class Recipe:
    """Everything that a step's rows were made from. A dataset whose recipe has changed is stale."""

    code: str
    variables: tuple[tuple[str, str], ...]
    inputs: tuple[tuple[str, str], ...]

    def data_id(self, engine: str) -> str:
        """The identity of the rows that a pure step makes from this recipe."""
        return digest(self.code, self.variables, self.inputs, engine)

    def change_since(self, earlier: "Recipe") -> str | None:
        if self == earlier:
            return None
        if self.code != earlier.code:
            return "its code changed"
        for name, _ in sorted(set(self.variables) ^ set(earlier.variables)):
            return f"the variable {name!r} changed"
        return f"its input {min(set(self.inputs) ^ set(earlier.inputs))[0]!r} changed"


@dataclass(frozen=True)
class Position:
    """How much of its feed an append step has taken."""

    feed: str | None = None
    batch: int = 0
    batches: int = 0
    """How many the feed had had by then."""
    candidates: tuple[str, ...] = ()
    """All the datasets that could have been its feed then."""


@dataclass(frozen=True)
class Result:
    """One state of a dataset, never changed once stored. A branch's data is pointers to results."""

    id: str
    data_id: str
    """Equal for results that are known to hold the same rows."""
    schema: Schema = ()
    """The columns that people see, retired ones included."""
    visible: Schema = ()
    """The columns that steps see."""
    last_file: str | None = None
    """Each data file names the one before it, so this stands for all of them."""
    row_count: int = 0
    mode: Mode = Mode.REPLACE
    sensitivity: Sensitivity = Sensitivity.PUBLIC
    """The highest level at which any of the rows were written."""
    recipe: Recipe | None = None
    voided: str | None = None
    """Why the rows no longer follow from `recipe`."""
    batch: int = 0
    """The newest batch in these rows."""
    batches: int = 0
    """How many batches there have been."""
    taken: Position = Position()
    state: str = "{}"
    checked: str = ""
    """The identity of the checks that the rows have passed."""
    remembered: str = "{}"
    """The options with which a source's last file was read."""

    @cached_property
    def identity(self) -> str:
        """All that a step reading this result can observe."""
        return digest(self.data_id, [(field.name, field.type.sql) for field in self.visible])
