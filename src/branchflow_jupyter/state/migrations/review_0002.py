"""What format 0002 remembers for review: who saw what, texts merged by hand, and deleted columns."""

import sqlalchemy as sa
from alembic import op


def add_review_tables() -> None:
    op.add_column("requests", sa.Column("unread", sa.Boolean(), nullable=False, server_default=sa.false()))
    for table, owner, owners, keys, value in (
        ("looks", "request_id", "requests", ("user",), "identity"),
        ("merged_texts", "branch_id", "branches", ("kind", "name"), "text"),
        ("deleted_columns", "branch_id", "branches", ("dataset", "name"), "run_identity"),
    ):
        foreign = sa.ForeignKey(f"{owners}.id", ondelete="CASCADE")
        op.create_table(
            table,
            sa.Column(owner, sa.Integer(), foreign, nullable=False, primary_key=True),
            *(sa.Column(key, sa.Text(), nullable=False, primary_key=True) for key in keys),
            sa.Column(value, sa.Text(), nullable=False),
        )
