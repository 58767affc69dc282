"""Where a project's warehouse is."""

import os
from dataclasses import dataclass
from pathlib import Path

from ...model.claims import Claim, is_meant_as_uri, store_uri
from ...model.clusters import parse_size
from ...model.errors import Invalid, Refused
from ...state import settings
from ...state.database import Database
from ...warehouse.buckets import Bucket
from ...warehouse.files import Warehouse
from ...warehouse.folders import FOLDER, SCHEME, Folder
from ...worker.cache import Cache
from ...worker.store import is_in_store

LOCAL = "local"
"""What a command calls the folder inside the project's own."""
CACHE = "warehouse-cache"

_CACHE_SIZE = "10GB"


@dataclass(frozen=True)
class Placing:
    """A *place* is `LOCAL`, a folder's absolute path or a store's URI."""

    home: Path
    db: Database
    scratch: Path

    @property
    def cache(self) -> Cache:
        return Cache(self.home / CACHE, _cache_bytes())

    def place_of(self, typed: str) -> str:
        if is_meant_as_uri(typed) and not typed.startswith(SCHEME):
            return store_uri(typed)
        if not typed.strip():
            raise Invalid(
                "The warehouse's place is empty.", "Give `s3://BUCKET/PREFIX`, a folder, or `local`."
            )
        folder = Path(typed.removeprefix(SCHEME)).expanduser().resolve()
        if typed == LOCAL or folder == self.home / FOLDER:
            return LOCAL
        if folder.is_relative_to(self.home):
            raise Refused(
                f"{str(folder)!r} is inside the project's folder.", "Give one outside it, or `local`."
            )
        return str(folder)

    def current(self) -> str:
        with self.db.read() as tx:
            return settings.get(tx, "place") or LOCAL

    def warehouse(self, place: str) -> Warehouse:
        if place == LOCAL:
            return Folder(self.home / FOLDER)
        with self.db.read() as tx:
            claim = Claim(settings.get(tx, "project") or "", str(self.home), self.db.path.stat().st_ino)
        if is_in_store(place):
            return Bucket(place, claim, self.scratch, self.cache)
        return Folder(Path(place), claim)

    def at(self, location: str) -> Warehouse:
        """The warehouse whose own `location()` this is, or once was."""
        return (
            self.warehouse(location) if is_in_store(location) else Folder(Path(location.removeprefix(SCHEME)))
        )


def _cache_bytes() -> int:
    try:
        return parse_size(os.environ.get("BRANCHFLOW_CACHE") or _CACHE_SIZE) * 2**20
    except Invalid as error:
        raise Invalid("BRANCHFLOW_CACHE is not a size.", error.hint) from None
