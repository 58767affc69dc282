"""How an operation is declared. The route, both transports and the TypeScript types follow from it."""

from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Literal, TypeVar, dataclass_transform, get_args

R = TypeVar("R")
Access = Literal["read", "write", "execute"]

OPERATIONS: dict[str, "type[Operation[Any]]"] = {}


@dataclass_transform(frozen_default=True)
class Operation(Generic[R]):
    """The arguments of a call whose result is an `R`. Subclasses are frozen dataclasses."""

    route: ClassVar[str]
    access: ClassVar[Access]
    """What a Jupyter Server authorizer is asked to allow."""
    result: ClassVar[Any]
    downloads: ClassVar[bool]
    """Whether the reply carries bytes after the result."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012

    def __init_subclass__(cls, *, route: str, access: Access, downloads: bool = False) -> None:
        # Making a hundred of these is much of `%load_ext`, so they go without a repr.
        dataclass(frozen=True, repr=False)(cls)
        cls.route, cls.access, cls.downloads = route, access, downloads
        (cls.result,) = get_args(cls.__orig_bases__[0])  # type: ignore[attr-defined]
        OPERATIONS[route] = cls


@dataclass(frozen=True)
class BranchRef:
    dataflow: str
    branch: str
