"""What a cell or a form asks to change, and so the options of `%%transform`. A field left as None keeps its value."""

from dataclasses import dataclass, replace
from typing import Annotated

from .definitions import Classification, Dataset, Language, Mode, Sensitivity, Transformation
from .options import Lifetime, Option, OptionKind, OptionValue, options_of, values_of

ROWS = "Columns and batches"
_BRANCHES = "On branches"
_METADATA = "Metadata"
_DATABASE = "Database"

COLUMN_TYPES = Option(
    OptionKind.PAIRS,
    "Column types",
    "declare a column's type, in SQL spelling",
    flag="--type",
    metavar="COL=TYPE",
    placeholder="Column=Type",
    group=ROWS,
    needs="dataset",
)


@dataclass(frozen=True)
class MetadataEdit:
    mode: Annotated[
        Mode | None,
        Option(
            OptionKind.CHOICE,
            "Refresh mode",
            "whether a write replaces the rows, adds to them, replaces those of its keys, or keeps each key's versions",
            choices=tuple(Mode),
            placeholder="Default (replace)",
            needs="rows",
        ),
    ] = None
    key: Annotated[
        tuple[str, ...] | None,
        Option(
            OptionKind.LIST,
            "Key",
            "columns that are unique and never null, by which upsert and history match rows",
            metavar="COL",
            placeholder="Add a column",
            group=ROWS,
            needs="rows",
        ),
    ] = None
    latest_by: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Latest by",
            "in upsert and history mode, the column that says which row of a key is the newer",
            metavar="COL",
            placeholder="The later batch",
            group=ROWS,
            needs="dataset",
        ),
    ] = None
    deleted_when: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Deleted when",
            "in upsert and history mode, the column that is true where a key is deleted",
            metavar="COL",
            placeholder="Never",
            group=ROWS,
            needs="dataset",
        ),
    ] = None
    close_missing: Annotated[
        bool | None,
        Option(
            OptionKind.SWITCH,
            "Close missing keys",
            "in history mode, end the keys that a batch lacks",
            group=ROWS,
            needs="dataset",
        ),
    ] = None
    partition_by: Annotated[
        tuple[str, ...] | None,
        Option(
            OptionKind.LIST,
            "Partition by",
            "a column, or year(COL), month(COL) or day(COL), by which its rows are stored and refreshed",
            metavar="COL",
            placeholder="Add a column",
            group=ROWS,
            needs="dataset",
        ),
    ] = None
    title: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Title",
            "the dataset's display name",
            group=_METADATA,
            needs="dataset",
            descriptive=True,
        ),
    ] = None
    description: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Description",
            "what the dataset holds",
            multiline=True,
            group=_METADATA,
            needs="dataset",
            descriptive=True,
        ),
    ] = None
    owner: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Owner",
            "who answers for the dataset",
            metavar="USER",
            group=_METADATA,
            needs="dataset",
            descriptive=True,
        ),
    ] = None
    classification: Annotated[
        Classification | None,
        Option(
            OptionKind.CHOICE,
            "Classification",
            "how refined it is",
            flag="--class",
            choices=tuple(Classification),
            placeholder="None",
            group=_METADATA,
            needs="dataset",
            descriptive=True,
        ),
    ] = None
    labels: Annotated[
        tuple[str, ...] | None,
        Option(
            OptionKind.LIST,
            "Labels",
            "all its labels, by which the library finds it",
            flag="--label",
            metavar="LABEL",
            placeholder="Add a label",
            completes="labels",
            group=_METADATA,
            needs="dataset",
            descriptive=True,
        ),
    ] = None
    sensitivity: Annotated[
        Sensitivity | None,
        Option(
            OptionKind.CHOICE,
            "Sensitivity",
            "who may see it, for a dataset with no inputs",
            choices=tuple(Sensitivity),
            placeholder="Default",
            group=_METADATA,
            needs="dataset",
            descriptive=True,
        ),
    ] = None
    remove: tuple[str, ...] = ()
    """The fields above that go back to their defaults."""


@dataclass(frozen=True)
class TransformationEdit:
    """An empty text, list or mapping removes an option."""

    code: str
    language: Annotated[
        Language,
        Option(
            OptionKind.VARIANT,
            "Written in",
            "a SQL query, Python that defines transform(), or low-code steps in YAML",
            choices=tuple(Language),
            choice_labels={Language.SQL: "SQL", Language.PYTHON: "Python", Language.STEPS: "Low-code"},
            lifetime=Lifetime.STATED,
        ),
    ] = Language.SQL
    pure: Annotated[
        bool | None,
        Option(
            OptionKind.SWITCH,
            "Pure",
            "the Python's rows follow from its code, variables and inputs alone",
            needs="python",
            lifetime=Lifetime.STATED,
            stored_as="declared_pure",
        ),
    ] = None
    inputs: Annotated[
        dict[str, str] | None,
        Option(
            OptionKind.PAIRS,
            "Inputs",
            "give a Python parameter a dataset of another name",
            flag="--input",
            metavar="PARAM=DATASET",
            placeholder="Parameter=Dataset",
            group=ROWS,
            needs="python",
            stored_as="bindings",
        ),
    ] = None
    types: Annotated[dict[str, str] | None, COLUMN_TYPES] = None
    feed: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Feed",
            "the dataset whose batches it takes in append, upsert or history mode, or `none`",
            completes="datasets",
            group=ROWS,
        ),
    ] = None
    writer: Annotated[
        bool | None,
        Option(
            OptionKind.SWITCH,
            "Writer",
            "it has no output, and acts on the outside world",
            group=_BRANCHES,
            needs="python",
        ),
    ] = None
    unsafe: Annotated[
        bool | None,
        Option(
            OptionKind.SWITCH, "Unsafe", "it is blocked on a branch until marked safe there", group=_BRANCHES
        ),
    ] = None
    main_only: Annotated[
        bool | None, Option(OptionKind.SWITCH, "Main only", "it never runs on a branch", group=_BRANCHES)
    ] = None
    allow_branch_inputs: Annotated[
        bool | None,
        Option(
            OptionKind.SWITCH,
            "Allow branch inputs",
            "production may read another branch's dataset through it",
            group=_BRANCHES,
        ),
    ] = None
    connection: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "From connection",
            "the database that runs the query, which is then in that database's dialect",
            metavar="NAME",
            placeholder="None",
            completes="connections",
            group=_DATABASE,
            needs="sql",
        ),
    ] = None
    cursor: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Cursor",
            "a column that grows, by which only newer rows are fetched",
            metavar="COL",
            placeholder="Fetch all rows",
            group=_DATABASE,
            needs="connection",
        ),
    ] = None
    lookback: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Lookback",
            "how far behind the cursor to look for rows that were committed late, such as 15m, 2h or 1000",
            metavar="SPAN",
            placeholder="None",
            group=_DATABASE,
            needs="connection",
        ),
    ] = None
    to_connection: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "To connection",
            "the database that gets the query's rows, which makes this a writer",
            metavar="NAME",
            placeholder="None",
            completes="connections",
            group=_DATABASE,
            needs="query",
        ),
    ] = None
    table: Annotated[
        str | None,
        Option(
            OptionKind.TEXT,
            "Table",
            "the table there, which is made if there is none",
            metavar="TABLE",
            placeholder="schema.table",
            group=_DATABASE,
            needs="to_connection",
        ),
    ] = None
    metadata: MetadataEdit = MetadataEdit()


TRANSFORM_OPTIONS = options_of(TransformationEdit)
METADATA_OPTIONS = options_of(MetadataEdit)


def options_set_on(step: Transformation, dataset: Dataset | None) -> dict[str, OptionValue]:
    return values_of(TRANSFORM_OPTIONS, holders_of(step, dataset))


def holders_of(step: Transformation, dataset: Dataset | None) -> dict[str | None, object]:
    """What stores its options. That a step with a table is a writer goes without saying."""
    if step.to_connection:
        return {None: replace(step, writer=False), "metadata": step.as_table}
    return {None: step, "metadata": dataset}
