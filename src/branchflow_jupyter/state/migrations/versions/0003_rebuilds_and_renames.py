"""What rebuilding, erasing and renaming a dataset, and exporting a branch, have to remember."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def _part_of(name: str, target: str, *, key: bool = False) -> sa.Column[Any]:
    type_ = sa.Text() if target == "results" else sa.Integer()
    foreign = sa.ForeignKey(f"{target}.id", ondelete="CASCADE")
    return sa.Column(name, type_, foreign, nullable=False, primary_key=key, index=not key)


def _required(name: str, type_: Any = sa.Text, *, key: bool = False) -> sa.Column[Any]:
    return sa.Column(name, type_, nullable=False, primary_key=key)


def upgrade() -> None:
    for table, column in (("datasets", "called"), ("feeds", "feed_id"), ("reservations", "generation")):
        op.add_column(table, sa.Column(column, sa.Text()))
    op.create_table(
        "given_batches",
        _part_of("branch_id", "branches", key=True),
        _part_of("dataset_id", "datasets", key=True),
        _required("batch", key=True),
        _part_of("result_id", "results"),
    )
    op.create_table(
        "rebuild_queries",
        _required("id", key=True),
        _part_of("dataset_id", "datasets"),
        _required("branch_id", sa.Integer),
        _required("digest"),
        _required("text"),
        _required("inputs", sa.JSON),
        _required("lookups", sa.JSON),
        _required("variables"),
        _required("masked", sa.Boolean),
    )
    op.create_table(
        "erasures",
        _required("id", sa.Integer, key=True),
        _required("run_id", sa.Integer),
        _required("body"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "syncs",
        _required("id", sa.Integer, key=True),
        _part_of("dataflow_id", "dataflows"),
        _required("branch_id", sa.Integer),
        *map(_required, ("version_id", "mark", "found", "contents")),
        sqlite_autoincrement=True,
    )
