"""A warehouse under a prefix in an S3 store."""

import filecmp
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

from ..model.claims import CLAIM, Claim, is_ours
from ..model.errors import Unavailable
from ..model.filesets import DataFile
from ..worker import store
from ..worker.cache import Cache
from ..worker.durable import checksum
from ..worker.protocol import Store
from . import requests
from .checksums import summed
from .files import StoredFile, Upload, Warehouse
from .folders import Folder

_NEW = "new"
_CLAIM_SECONDS = 60
_DELETED_AT_ONCE = 1_000
_ASKED_SINGLY = 8
"""More files than this are looked for in a listing."""


class Bucket(Warehouse):
    """A new file waits in `scratch`, which goes with its process, and is in the cache once it has been uploaded."""

    def __init__(self, uri: str, claim: Claim | None, scratch: Path, cache: Cache) -> None:
        super().__init__(claim)
        self._uri, self._scratch, self._cache = uri, scratch, cache
        self._new = Folder(scratch / _NEW)
        self._checked = -float("inf")

    @property
    def store(self) -> Store:
        with requests.asking(self._uri) as s3:
            at, cache = s3.meta, self._cache
            return Store(
                self._uri,
                at.endpoint_url,
                at.region_name,
                str(cache.folder),
                cache.most_bytes,
                str(self._scratch),
            )

    def location(self, relative: str = "") -> str:
        return f"{self._uri}/{relative}" if relative else self._uri

    def relative(self, location: str) -> str:
        if not location.startswith(f"{self._uri}/"):
            raise ValueError(f"{location} is not in {self._uri}")
        return location.removeprefix(f"{self._uri}/")

    def _relative_of(self, key: str) -> str:
        return self.relative(f"{store.SCHEME}{requests.split(self._uri)['Bucket']}/{key}")

    def path(self, relative: str = "") -> str:
        return self._new.path(relative)

    def paths(self, files: Iterable[DataFile]) -> tuple[str, ...]:
        relatives = [file.path for file in files]
        pairs = zip(relatives, self._new.sizes(relatives), strict=True)
        return tuple(self.location(each) if size is None else self.path(each) for each, size in pairs)

    def nearby(self, relative: str) -> str:
        return str(self._cache.path(relative))

    def is_cached(self, file: str) -> bool:
        return self._cache.path(file).exists()

    def check_claim(self) -> None:
        super().check_claim()
        self._checked = time.monotonic()

    def _check_claim_lately(self) -> None:
        """That is enough for a write. Whatever deletes asks anew."""
        if time.monotonic() - self._checked >= _CLAIM_SECONDS:
            self.check_claim()

    def ensure_folder(self, relative: str, unflushed: list[Path] | None = None) -> None:
        self._check_claim_lately()
        (self._new.root / relative).mkdir(parents=True, exist_ok=True)

    def flush(self, written: Sequence[Path]) -> None:
        def send(path: Path) -> None:
            store.upload(where, path, self.location(self._new.relative(str(path))))

        files, where = [each for each in written if not each.is_dir()], self.store
        try:
            with ThreadPoolExecutor(store.AT_ONCE) as threads:
                list(threads.map(send, files))
        finally:
            for path in files:
                path.unlink(missing_ok=True)

    def sealed(self, file: DataFile) -> DataFile:
        if (path := self._new.root / file.path).exists():
            with ThreadPoolExecutor(1) as thread:
                summing = thread.submit(summed, str(path))
                store.upload(self.store, path, self.location(file.path))
            self._cache.keep(path)
            path.unlink()
            return replace(file, checksum=summing.result())
        if not self.has_all([file]):
            raise Unavailable(
                f"{self.location(file.path)} was written, and is not in the store. Nothing was published.",
                "Run it again.",
            ).quoting_nothing()
        return file

    @contextmanager
    def fetched(self, relative: str) -> Iterator[Path]:
        with TemporaryDirectory(dir=self._scratch) as folder:
            with store.asking(where := self.store):
                store.download(store.opened(where, self.location(relative)), path := Path(folder, "file"))
            yield path

    def fault(self, file: DataFile, *, copying_to: Warehouse | None = None) -> str | None:
        """A copy in the cache goes if it is damaged, or would hide that the store's is."""
        fault = super().fault(file, copying_to=copying_to)
        with suppress(FileNotFoundError):
            if fault or checksum(self._cache.path(file.path)) != file.checksum:
                self._cache.drop(file.path)
        return fault

    def put(self, path: Path, relative: str) -> None:
        self._check_claim_lately()
        store.upload(self.store, path, self.location(relative))

    def _listed(self, prefix: str, *kinds: str, **more: str) -> list[dict[str, Any]]:
        with requests.asking(self._uri) as s3:
            return list(requests.listed(s3, "list_objects_v2", f"{self._uri}/{prefix}", *kinds, **more))

    def top_level(self) -> list[str]:
        """With the folders whose files have all yet to be uploaded."""
        waiting = (name for each in self._everyones_new() for name in each.top_level())
        found = self._listed("", "Contents", "CommonPrefixes", Delimiter="/")
        names = (self._relative_of(each.get("Key") or each["Prefix"]).rstrip("/") for each in found)
        return sorted(filter(None, {*names, *waiting}))

    def occupants(self) -> list[str]:
        """Some stores go on listing a folder that has no file left."""
        with requests.asking(self._uri) as s3:
            keys = (
                each["Key"] for each in requests.listed(s3, "list_objects_v2", f"{self._uri}/", "Contents")
            )
            return [self._relative_of(each) for each in islice((x for x in keys if not x.endswith("/")), 3)]

    def _everyones_new(self) -> list[Folder]:
        return [Folder(each) for each in self._scratch.parent.glob(f"*/{_NEW}")]

    def files_in(self, folder: str) -> Iterator[StoredFile]:
        """With those that have yet to be uploaded."""
        for waiting in self._everyones_new():
            yield from waiting.files_in(folder)
        yield from self._stored_in(folder)

    def _stored_in(self, folder: str) -> Iterator[StoredFile]:
        for each in self._listed(f"{folder}/", "Contents"):
            if not each["Key"].endswith("/"):
                yield StoredFile(self._relative_of(each["Key"]), each["Size"], each["LastModified"])

    def parts_beside(self, relative: str) -> list[str]:
        found = self._listed(f"{PurePosixPath(relative).with_suffix('')}-", "Contents")
        return [self._relative_of(each["Key"]) for each in found]

    def _head(self, relative: str) -> dict[str, Any]:
        with suppress(FileNotFoundError), requests.asking(self._uri) as s3:
            return dict(s3.head_object(**requests.split(self.location(relative))))
        return {}

    def sizes(self, relatives: Sequence[str]) -> list[int | None]:
        if len(relatives) <= _ASKED_SINGLY:
            return [self._head(each).get("ContentLength") for each in relatives]
        folders = {PurePosixPath(each).parent for each in relatives}
        found = (each for folder in folders for each in self._listed(f"{folder}/", "Contents", Delimiter="/"))
        sizes = {self._relative_of(each["Key"]): each["Size"] for each in found}
        return [sizes.get(each) for each in relatives]

    def same_bytes(self, a: str, b: str) -> bool:
        """`b` is asked for in any case, since it is to stand in for `a`."""
        if not (tag := self._head(b).get("ETag")):
            return False
        try:
            return filecmp.cmp(self._cache.path(a), self._cache.path(b), shallow=False)
        except FileNotFoundError:
            return bool(tag == self._head(a).get("ETag"))

    def remove_files(self, relatives: Collection[str]) -> None:
        unsent = zip(relatives, self._new.sizes(list(relatives)), strict=True)
        sent = [each for each, size in unsent if size is None]
        for waiting in self._everyones_new():
            waiting.remove_files(relatives)
        for each in sent:
            self._cache.drop(each)
        self._delete([{"Key": requests.split(self.location(each))["Key"]} for each in sent])

    def _delete(self, objects: Sequence[dict[str, str]]) -> None:
        if objects:
            self.check_claim()
        for start in range(0, len(objects), _DELETED_AT_ONCE):
            some = {"Objects": objects[start : start + _DELETED_AT_ONCE], "Quiet": True}
            with requests.asking(self._uri) as s3:
                answer = s3.delete_objects(Bucket=requests.split(self._uri)["Bucket"], Delete=some)
            for error in answer.get("Errors", ()):
                raise store.unavailable(self._uri, f"{error['Key']} was not deleted: {error.get('Message')}")

    def remove_folder(self, relative: str) -> None:
        """The files that wait for an upload are their runs', and may be on their way to another bucket."""
        self.remove_files([each.path for each in self._stored_in(relative)])

    def forget_traces(self, folders: Collection[str]) -> None:
        """The cache, and the versions that a bucket with versioning keeps of a deleted file."""
        self._cache.clear()
        for folder in folders:
            old = []
            with requests.asking(self._uri, unless=("NotImplemented",)) as s3:
                found = requests.listed(s3, "list_object_versions", f"{self.location(folder)}/", "Versions")
                old = [
                    {name: each[name] for name in ("Key", "VersionId")}
                    for each in found
                    if not each["IsLatest"] and is_ours(self._relative_of(each["Key"]))
                ]
            self._delete(old)

    def unfinished_uploads(self, folder: str = "") -> list[Upload]:
        """One whose start the store does not tell counts as begun now."""
        prefix = f"{self.location(folder)}/"
        with requests.asking(self._uri) as s3:
            return [
                Upload(
                    self._relative_of(each["Key"]),
                    0,
                    each.get("Initiated") or datetime.now(UTC),
                    each["UploadId"],
                )
                for each in requests.listed(s3, "list_multipart_uploads", prefix, "Uploads")
                if each["Key"].startswith(requests.split(prefix)["Key"])
                and is_ours(self._relative_of(each["Key"]))
            ]

    def abort(self, uploads: Iterable[Upload]) -> None:
        for each in uploads:
            self._check_claim_lately()
            with suppress(FileNotFoundError), requests.asking(self._uri) as s3:
                s3.abort_multipart_upload(**requests.split(self.location(each.path)), UploadId=each.id)

    def claim_here(self) -> bytes | None:
        try:
            return requests.read(self.location(CLAIM))
        except FileNotFoundError:
            return None

    def claimed_above(self) -> str | None:
        """As far as these credentials reach."""
        uri = self._uri
        while "/" in uri.removeprefix(store.SCHEME):
            uri = uri.rpartition("/")[0]
            with suppress(FileNotFoundError), requests.asking(uri, unless=("403", "AccessDenied")) as s3:
                s3.head_object(**requests.split(f"{uri}/{CLAIM}"))
                return uri
        return None

    def write_claim(self, text: bytes, *, replacing: bool) -> None:
        with requests.asking(self._uri, unless=("PreconditionFailed", "ConditionalRequestConflict")) as s3:
            condition = {} if replacing else {"IfNoneMatch": "*"}
            s3.put_object(**requests.split(self.location(CLAIM)), Body=text, **condition)
