"""Secrets, each in a file that only this account can read. The state database has only the files' names."""

import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from ...model.connections import connection_in
from ...model.variables import Value, VariableType
from ...state.database import is_id, new_id
from ...worker.durable import settle


@dataclass(frozen=True)
class Vault:
    folder: Path

    def keep(self, secret: str) -> Value:
        """The value that stands for `secret`. Its name is random, so no identity made from it gives the secret away."""
        self.folder.mkdir(mode=0o700, exist_ok=True)
        path = self.folder / new_id()
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(secret.encode())
        settle(str(path))
        return Value(VariableType.TEXT, path.name, secret=True)

    def reveal(self, variables: Mapping[str, Value]) -> dict[str, str]:
        """The secrets among `variables`. One whose file has gone, as after a restore from a backup, is not set."""
        found = {
            name: self.read(value.text)
            for name, value in variables.items()
            if value.secret and not connection_in(name)
        }
        return {name: secret for name, secret in found.items() if secret is not None}

    def read(self, name: str) -> str | None:
        try:
            return (self.folder / name).read_bytes().decode()
        except FileNotFoundError:
            return None

    def keep_only(self, names: Collection[str]) -> None:
        for path in self.folder.glob("*"):
            if is_id(path.name) and path.name not in names:
                path.unlink(missing_ok=True)
