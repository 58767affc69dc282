"""Each batch bears the place where it was born."""

from alembic import op

from branchflow_jupyter.state.migrations.birthplaces import mark_batches

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    mark_batches(op.get_bind())
