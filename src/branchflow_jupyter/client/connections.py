"""A branch's connections to databases."""

from pathlib import Path

from ..api import connections as api
from .handle import OnBranch


class ConnectionVerbs(OnBranch):
    def add_connection(self, name: str, url: str) -> api.ConnectionInfo:
        """Test a SQLAlchemy URL for PostgreSQL, MySQL or SQLite, and keep it as a secret of this branch alone."""
        return self.link.call(api.AddConnection(self.ref, name, url, str(Path.cwd())))

    def test_connection(self, name: str) -> api.ConnectionInfo:
        """Raises unless the database answers."""
        return self.link.call(api.TryConnection(self.ref, name))

    def remove_connection(self, name: str) -> None:
        self.link.call(api.RemoveConnection(self.ref, name))

    def connections(self) -> tuple[api.ConnectionInfo, ...]:
        return self.link.call(api.ListConnections(self.ref))
