"""Moves files to and from an object store. The service, its workers and Spark's executors share this."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from ..model.errors import Unavailable
from .protocol import Store

SCHEME = "s3://"
ATTEMPTS = 4
CONNECT_SECONDS = 10
SILENT_SECONDS = 30
"""How long a request may go without a byte."""
AT_ONCE = 8
"""How many files are moved side by side."""

_CHUNK = 16 * 2**20
_UNSENT_BYTES = 4 * _CHUNK
"""pyarrow holds in memory whatever it is given faster than the store takes it."""


def is_in_store(file: str) -> bool:
    return file.startswith(SCHEME)


def unavailable(uri: str, cause: str) -> Unavailable:
    """It says nothing about a file's state, so it must never be taken for damage."""
    return Unavailable(
        f"A request to the warehouse {uri} failed: {cause.strip().rstrip('.')}.",
        "Check the store, and AWS's settings for its endpoint, region and credentials. Then try again.",
    ).quoting_nothing()


def missing(uri: str) -> Unavailable:
    return Unavailable(f"{uri} is missing.", "`branchflow verify` says how to recover.").quoting_nothing()


def undecodable(uri: str) -> Unavailable:
    return Unavailable(
        f"{uri} cannot be decoded.", "`branchflow verify` finds damaged files, and says how to recover."
    ).quoting_nothing()


@contextmanager
def asking(store: Store) -> Iterator[None]:
    """A missing file and a trouble of the local disk have a number, and pass as they are."""
    try:
        yield
    except OSError as error:
        if error.errno:
            raise
        raise unavailable(store.uri, cause_of(error)) from None


@contextmanager
def decoding(store: Store, uri: str) -> Iterator[None]:
    """pyarrow raises the same kind of error for a Parquet file's bad bytes as for a failed request."""
    try:
        with asking(store):
            try:
                yield
            except (OSError, ValueError) as error:
                if getattr(error, "errno", None) or "AWS Error" in str(error):
                    raise
                raise undecodable(uri) from None
    except FileNotFoundError:
        raise missing(uri) from None


def cause_of(error: OSError) -> str:
    return re.sub(r"(?s)^When .*?: (?=AWS Error)", "", str(error))


@cache
def _filesystem(endpoint: str, region: str, process: int) -> Any:
    from pyarrow import fs

    return fs.S3FileSystem(
        endpoint_override=endpoint,
        region=region,
        tls_ca_file_path=os.environ.get("AWS_CA_BUNDLE") or None,
        connect_timeout=CONNECT_SECONDS,
        request_timeout=SILENT_SECONDS,
        retry_strategy=fs.AwsStandardS3RetryStrategy(ATTEMPTS),
        allow_delayed_open=True,  # A small file then takes one request.
    )


def opened(store: Store, uri: str) -> Any:
    """A file whose `read_at` any thread can call. Use it while `asking`."""
    return _filesystem(store.endpoint, store.region, os.getpid()).open_input_file(uri.removeprefix(SCHEME))


def read_exactly(file: Any, count: int, offset: int) -> bytes:
    count = max(0, min(count, file.size() - offset))
    if len(found := file.read_at(count, offset)) != count:
        raise OSError("An answer ended early")
    return bytes(found)


def download(file: Any, path: Path) -> None:
    """`file` is one that was `opened`."""
    with path.open("wb") as copy:
        for offset in range(0, file.size(), _CHUNK):
            copy.write(read_exactly(file, _CHUNK, offset))


def upload(store: Store, path: Path, uri: str) -> None:
    """The store has the whole file once this returns."""
    filesystem = _filesystem(store.endpoint, store.region, os.getpid())
    with (
        asking(store),
        path.open("rb") as file,
        filesystem.open_output_stream(uri.removeprefix(SCHEME), compression=None) as stored,
    ):
        while chunk := file.read(_CHUNK):
            stored.write(chunk)
            if file.tell() % _UNSENT_BYTES == 0:
                stored.flush()
