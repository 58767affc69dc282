"""Where a dataset's files go."""

import secrets
import shutil
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

from ..model.results import DataFile
from ..worker.durable import sync


@dataclass(frozen=True)
class Warehouse:
    """Folders and files have random names, so users' text is never part of a path."""

    root: Path

    def path(self, relative: str) -> str:
        return str(self.root / relative)

    def new_data_file(self, dataset_folder: str) -> str:
        """The relative path of a file that is yet to be written."""
        self.ensure_folder(dataset_folder)
        return f"{dataset_folder}/{secrets.token_hex(12)}.parquet"

    def ensure_folder(self, relative: str) -> Path:
        folder = self.root / relative
        for level in (folder.parent, folder):
            if not level.is_dir():
                level.mkdir(exist_ok=True)
                sync(level.parent)
        return folder

    def sealed(self, file: DataFile) -> DataFile:
        """A file that has just been written, with the checksum by which damage to it will show."""
        return replace(file, checksum=self.checksum(file.path))

    def checksum(self, relative: str) -> int:
        crc = 0
        with (self.root / relative).open("rb") as file:
            while chunk := file.read(2**20):
                crc = zlib.crc32(chunk, crc)
        return crc

    def remove_file(self, relative: str) -> None:
        (self.root / relative).unlink(missing_ok=True)

    def remove_folder(self, relative: str) -> None:
        shutil.rmtree(self.root / relative, ignore_errors=True)
