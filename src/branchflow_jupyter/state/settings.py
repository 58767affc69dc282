"""What a project remembers about itself."""

from typing import Literal

import sqlalchemy as sa

from .database import Database, Tx, new_id
from .tables import settings

Name = Literal[
    "warehouse",
    "cleaned",
    "team",
    "traced",
    "untraced",
    "givers",
    "exports",
    "lab",
    "place",
    "project",
    "leftovers",
    "vacant",
    "salt",
]
"""The location that Iceberg's paths lead into, when it was last cleaned, whether a team has used it,
whether the rows from before that have their trails, the last run from before that,
who handed over the dataflows that their owners have yet to run,
the fingerprints of its latest exports, the address of the JupyterLab that last served it, and its salt.

For a warehouse that is apart: its place, the id in its claim, the place where a move has left copies,
and that place again while it has nothing but the claim.
"""


def get(tx: Tx, name: Name) -> str | None:
    value: str | None = tx.execute(sa.select(settings.c.value).where(settings.c.name == name)).scalar()
    return value


def salt(database: Database) -> str:
    """A random text that nobody is shown. It is made when a project is first opened, so every backup has it."""
    with database.read() as tx:
        if found := get(tx, "salt"):
            return found
    with database.write() as tx:
        put(tx, "salt", found := get(tx, "salt") or new_id())
    return found


def put(tx: Tx, name: Name, value: str) -> None:
    tx.put(settings, name=name, value=value)
