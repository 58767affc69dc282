"""What a write leaves behind, and the identities that say whether it is still good."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from .codec import digest
from .connections import connection_in, described
from .definitions import Mode, Sensitivity
from .partitions import Partitioning
from .types import Schema, with_ids

Trail = tuple[str, ...]
"""The ids of the last stops on the ways by which some rows came. `model.access` follows them to their sources."""


@dataclass(frozen=True)
class Recipe:
    """Everything that a step's rows were made from. A dataset whose recipe has changed is stale."""

    code: str
    variables: tuple[tuple[str, str], ...]
    inputs: tuple[tuple[str, str], ...]

    def reuse_key(self, engine: str, generation: str) -> str:
        """Under which the rows that a pure step makes from this recipe are found again."""
        return digest(self.code, self.variables, self.inputs, engine + generation)

    def stem(self, inputs: Mapping[str, "Result"]) -> str:
        """Its code and variables, and those of the pure steps upstream, with the rows from which they all start.

        It stays the same when such a step is computed again and gives other bytes.
        """
        variables = [pair for pair in self.variables if connection_in(pair[0]) is None]
        stems = [(name, rows.stem, rows.types) for name, rows in sorted(inputs.items())]
        return digest(self.code, variables, stems)

    def change_since(self, earlier: "Recipe") -> str | None:
        if self == earlier:
            return None
        if self.code != earlier.code:
            return "its code changed"
        for name, _ in sorted(set(self.variables) ^ set(earlier.variables)):
            return f"{described(name)} changed"
        return f"its input {min(set(self.inputs) ^ set(earlier.inputs))[0]!r} changed"


@dataclass(frozen=True)
class Intake:
    """How an append step last took batches. Which it holds is in its ledger."""

    feed: str | None = None
    origin: str | None = None
    """Whose batches it took through a replace feed, where that was the only origin or was named."""
    origins: tuple[tuple[str, str], ...] = ()
    """Each origin of that feed's rows, with its batch."""
    caught_up: str | None = None
    """The ledger or, of a replace feed, the data id that its feed had. It has taken all up to there."""
    read_batches: tuple[str, ...] = ()
    read_ledgers: tuple[str, ...] = ()
    """What its other inputs held, which it read whole."""
    shape: str = ""
    """The identity of its code and variables, and of its inputs' columns."""


@dataclass(frozen=True)
class Rebuilt:
    """What a dataset's last rebuild did."""

    rows_before: int
    rows_after: int | None = None
    """None if its step went on to compute them."""
    renamed: tuple[tuple[str, str], ...] = ()
    """Each column that has the values of an earlier one of another name, with that name."""
    of_own_rows: bool = False
    """Whether it began with a branch's own rows, which production never had."""
    batch: str | None = None
    """The last of those whose rows a query changed. Any after it came as it was given."""


@dataclass(frozen=True)
class Result:
    """One state of a dataset, never changed once stored. A branch's data is pointers to results."""

    id: str
    data_id: str
    """Equal for results that are known to hold the same rows. That of a pure step is `stem:rest`."""
    schema: Schema = ()
    """The columns that people see, retired ones included."""
    visible: Schema = ()
    """The columns that steps see."""
    files: str | None = None
    """The id of its set of files, which other results may share."""
    row_count: int = 0
    mode: Mode = Mode.REPLACE
    sensitivity: Sensitivity = Sensitivity.PUBLIC
    """The highest level at which any of the rows were written."""
    taken_over: Sensitivity = Sensitivity.PUBLIC
    """The level of rows that it has from another dataset of its name. No choice of level lowers it."""
    recipe: Recipe | None = None
    voided: str | None = None
    """Why the rows no longer follow from `recipe`."""
    produced: tuple[int, ...] | None = None
    """The ids of the fields that its files have. None stands for the visible ones."""
    batch: str | None = None
    """The last batch that was born here or, in an append dataset, taken."""
    content: str | None = None
    """The hash of the rows that a replace extractor last gave, or of the table that a writer last loaded whole."""
    origins: tuple[tuple[str, str], ...] = ()
    """For rows that follow from inputs, each origin upstream, with the batch that it held."""
    ledger: str | None = None
    intake: Intake = Intake()
    state: str = "{}"
    checked: str = ""
    """The identity of the checks that the rows have passed."""
    remembered: str = "{}"
    """The options with which a source's last file was read."""
    partitioning: Partitioning = ()
    """How its files are split."""
    born: int | None = None
    """When its newest batch entered, in microseconds since 1970."""
    marks: str | None = None
    """A set of files with what `--latest-by` must remember and no row shows: deletions, and rows seen again."""
    read: tuple[str, ...] = ()
    """The ids of the results that a replace step read, in the order of the recipe's inputs."""
    engine: str = ""
    """What executed that step."""
    sketch: tuple[tuple[int, int], ...] = ()
    """By field id, a few bits of a column's least and greatest value. They can prove that two columns differ."""
    derivation: tuple[tuple[int, str], ...] = ()
    """By field id, how a column was computed and from what. It can prove that two columns are the same."""
    generation: str = ""
    """Which of its dataset's schema contracts it was written under."""
    rebuilt: Rebuilt | None = None
    trail: Trail = ()
    """In a team, it decides who may read the rows."""
    taken: str | None = None
    """A ledger of its own with the files that a source has had, which so move only with their rows."""

    @property
    def stem(self) -> str:
        return self.data_id.partition(":")[0]

    @property
    def types(self) -> list[tuple[str, str]]:
        return [(field.name, field.type.sql) for field in self.visible]

    @cached_property
    def identity(self) -> str:
        """All that a step reading this result can observe."""
        return digest(self.data_id, self.types)

    @property
    def imported(self) -> bool:
        return self.recipe is None and self.voided is None

    @property
    def filled(self) -> Schema:
        """The columns that its files have."""
        return self.visible if self.produced is None else with_ids(self.schema, frozenset(self.produced))
