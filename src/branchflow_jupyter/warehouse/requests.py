"""The requests to a store that pyarrow's file system lacks, or takes several for. AWS's own library makes them."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

from ..worker import store

PAGE = 1_000

_ABSENT = ("NoSuchKey", "NoSuchUpload", "404")
_WHOLE_SECONDS = timedelta(seconds=1)


def client() -> Any:
    """By AWS's usual settings, as they are now."""
    return _client(
        os.getpid(), tuple(sorted(each for each in os.environ.items() if each[0].startswith("AWS_")))
    )


@lru_cache(maxsize=4)
def _client(process: int, settings: object) -> Any:
    import botocore.session
    from botocore.config import Config

    session = botocore.session.Session()
    config = Config(
        connect_timeout=store.CONNECT_SECONDS,
        read_timeout=store.SILENT_SECONDS,
        retries={"mode": "standard", "total_max_attempts": store.ATTEMPTS},
        max_pool_connections=2 * store.AT_ONCE,
        request_checksum_calculation="when_required",
    )
    region = os.environ.get("AWS_REGION") or session.get_config_variable("region") or "us-east-1"
    return session.create_client("s3", region, config=config)


@contextmanager
def asking(uri: str, *, unless: tuple[str, ...] = ()) -> Iterator[Any]:
    """Gives the client. A missing file is a FileNotFoundError. Errors with the codes `unless` are passed over."""
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield client()
    except ClientError as error:
        if (code := error.response.get("Error", {}).get("Code")) in unless:
            return
        if code in _ABSENT:
            raise FileNotFoundError(2, "It is not in the store", uri) from None
        raise store.unavailable(uri, str(error)) from None
    except (BotoCoreError, ValueError) as error:
        raise store.unavailable(uri, str(error)) from None


def split(uri: str) -> dict[str, str]:
    bucket, _, key = uri.removeprefix(store.SCHEME).partition("/")
    return {"Bucket": bucket, "Key": key}


def read(uri: str) -> bytes:
    """A small file, in one request. The library's own retries end where the answer's body begins."""
    from botocore.exceptions import HTTPClientError, IncompleteReadError

    with asking(uri) as s3:
        for _ in range(store.ATTEMPTS):
            body = s3.get_object(**split(uri))["Body"]
            with suppress(HTTPClientError, IncompleteReadError):
                return bytes(body.read())
    raise store.unavailable(uri, "Its answers ended early")


def listed(s3: Any, operation: str, prefix: str, *kinds: str, **more: str) -> Iterator[dict[str, Any]]:
    """The entries of every page. Their times are by this machine's clock, since the store's may be wrong."""
    place, paging = split(prefix), {"PaginationConfig": {"PageSize": PAGE}}
    for page in s3.get_paginator(operation).paginate(
        Bucket=place["Bucket"], Prefix=place["Key"], **paging, **more
    ):
        then = parsedate_to_datetime(page["ResponseMetadata"]["HTTPHeaders"]["date"])
        behind = datetime.now(UTC) - then + _WHOLE_SECONDS
        for entry in (entry for kind in kinds for entry in page.get(kind, ())):
            yield {
                name: value + behind if isinstance(value, datetime) else value
                for name, value in entry.items()
            }
