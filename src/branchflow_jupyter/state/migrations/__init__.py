"""Brings a project's database to the format of this release."""

from pathlib import Path

import sqlalchemy as sa
from filelock import FileLock

from ...model.errors import Refused, Unavailable
from ..database import Database, Tx
from ..tables import metadata

REVISIONS = ("0001", "0002", "0003", "0004", "0005")
_VERSION = sa.Table(
    "alembic_version", sa.MetaData(), sa.Column("version_num", sa.String(32), primary_key=True)
)


def migrate(database: Database) -> None:
    if revision_of(database) == REVISIONS[-1]:
        return
    with FileLock(f"{database.path}.migrating"):
        with database.engine.connect() as connection:
            connection.exec_driver_sql("pragma journal_mode = wal")
        with database.write() as tx:
            if sa.inspect(tx.connection).has_table(_VERSION.name):
                _upgrade(tx)
            else:
                metadata.create_all(tx.connection, checkfirst=False)
                _VERSION.create(tx.connection)
                tx.insert(_VERSION, version_num=REVISIONS[-1])


def _upgrade(tx: Tx) -> None:
    # Alembic is slow to import, and nearly always has nothing to do.
    from alembic import command
    from alembic.config import Config

    # The free pages of an earlier format may hold credentials that were since changed.
    tx.leaves_no_trace = True
    config = Config(attributes={"connection": tx.connection, "tx": tx})
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    command.upgrade(config, "head")


def revision_of(database: Database) -> str | None:
    try:
        with database.read() as tx:
            if not sa.inspect(tx.connection).has_table(_VERSION.name):
                return None
            revision: str = tx.execute(sa.select(_VERSION)).scalar_one()
    except sa.exc.DatabaseError as error:
        raise Unavailable(
            f"{str(database.path)!r} is damaged: {error.orig}.", "Restore it from a backup."
        ) from None
    if revision not in REVISIONS:
        raise Refused(
            f"The project in {str(database.path.parent)!r} was saved by a newer release of Branchflow.",
            "Upgrade branchflow-jupyter to open it. Nothing was changed.",
        )
    return revision
