"""What connections, watched folders and alerts have to remember."""

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    pass
