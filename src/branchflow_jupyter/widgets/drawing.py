"""The one function that draws any result, and the results that exist only to be shown."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import singledispatch
from typing import TypeVar

from .picture import Picture

T = TypeVar("T")


@singledispatch
def draw(value: object) -> Picture:
    """Each subject's module registers how its results look."""
    return Picture().line(str(value))


@dataclass(frozen=True)
class Message:
    text: str


class Listing(list[T]):
    """A list that shows as a table."""

    def __init__(
        self, items: Iterable[T], header: Sequence[str], row: Callable[[T], Sequence[object]], *, empty: str
    ) -> None:
        super().__init__(items)
        self.header, self.row, self.empty = header, row, empty


@draw.register
def _message(message: Message) -> Picture:
    return Picture().line(message.text)


@draw.register(Listing)
def _listing(listing: Listing[object]) -> Picture:
    return (
        Picture().table(listing.header, map(listing.row, listing))
        if listing
        else Picture().note(listing.empty)
    )


def when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


@draw.register
def _picture(picture: Picture) -> Picture:
    return picture
