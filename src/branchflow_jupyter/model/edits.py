"""What a cell or a form asks to change. A field left as None keeps its value."""

from dataclasses import dataclass

from .definitions import Classification, Language, Mode, Sensitivity


@dataclass(frozen=True)
class MetadataEdit:
    mode: Mode | None = None
    key: tuple[str, ...] | None = None
    title: str | None = None
    description: str | None = None
    owner: str | None = None
    classification: Classification | None = None
    labels: tuple[str, ...] | None = None
    sensitivity: Sensitivity | None = None
    remove: tuple[str, ...] = ()
    """The fields above that go back to their defaults."""


@dataclass(frozen=True)
class TransformationEdit:
    code: str
    language: Language = Language.SQL
    pure: bool = False
    inputs: dict[str, str] | None = None
    """Parameter to dataset. Entries are added to those already there, and an empty mapping clears them."""
    types: dict[str, str] | None = None
    """Column to type in SQL spelling. Added and cleared like `inputs`."""
    feed: str | None = None
    """An empty text removes it."""
    writer: bool | None = None
    unsafe: bool | None = None
    main_only: bool | None = None
    allow_branch_inputs: bool | None = None
    metadata: MetadataEdit = MetadataEdit()
