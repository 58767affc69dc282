"""A warehouse that is apart bears its project's claim, since cleaning deletes what it does not know."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass

from .errors import Invalid, Refused, Unavailable

CLAIM = "branchflow-claim.json"

_BUCKET = re.compile(r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]")
_LEVEL = re.compile(r"(?!\.+$)[\w.=-]+", re.ASCII)
_PREFIX_CHARACTERS = 512
_OUR_FOLDER = re.compile(r"[0-9a-f]{24}(/|$)")
_A_URI = re.compile(r"\s*(s3[an]?(:|;?//)|\w\w+:/)", re.IGNORECASE)


@dataclass(frozen=True)
class Claim:
    project: str
    folder: str
    database: int
    """The number of the state database's file. A copy of the project has another, or another folder."""

    @property
    def text(self) -> bytes:
        return json.dumps(asdict(self)).encode()


def read_claim(text: bytes | None) -> Claim | None:
    with suppress(ValueError, TypeError):
        return Claim(**json.loads(text or b""))
    return None


def is_ours(relative: str) -> bool:
    """Whether a path is in a folder that Branchflow named. It touches no other, whatever else the place has."""
    return _OUR_FOLDER.match(relative) is not None


def holder(own: Claim, text: bytes | None, location: str) -> Claim:
    """The project itself or a copy of it. Any other place is not the project's warehouse."""
    if (found := read_claim(text)) is None:
        raise Unavailable(
            f"The warehouse {location} does not bear this project's claim, so nothing is changed there.",
            "Check that it is mounted, or that AWS's settings lead to the right store. "
            f"If only {CLAIM} was lost, run `branchflow claim-warehouse`.",
        ).quoting_nothing()
    if found.project != own.project:
        raise of_another(found, location)
    return found


def check_holds(own: Claim, text: bytes | None, location: str) -> None:
    if (found := holder(own, text, location)) != own:
        raise Refused(
            f"The warehouse {location} is claimed by the project as it was in {found.folder!r}, "
            "and this one has been moved, copied or restored since.",
            "If only this one is to be used, run `branchflow claim-warehouse`. For a second, use `branchflow backup`.",
        ).quoting_nothing()


def of_another(found: Claim, location: str) -> Refused:
    return Refused(
        f"The warehouse {location} belongs to another project, in {found.folder!r}.", "Choose another place."
    ).quoting_nothing()


def is_meant_as_uri(text: str) -> bool:
    """Also with a colon or a slash too few, which would otherwise name a folder."""
    return _A_URI.match(text) is not None


def store_uri(text: str) -> str:
    """As it is recorded. Iceberg's readers undo no escapes, so a prefix has only characters that need none."""
    scheme, _, rest = text.strip().partition("://")
    bucket, *levels = rest.rstrip("/").split("/")
    if scheme.lower() != "s3":
        raise Invalid(f"A warehouse cannot be at {text!r}.", "Give `s3://BUCKET/PREFIX`, or a folder.")
    if not _BUCKET.fullmatch(bucket):
        raise Invalid(
            "That is not the name of a bucket, which has 3 to 63 small letters, digits, dots and hyphens.",
            "Give the endpoint and the credentials in AWS's settings, such as AWS_ENDPOINT_URL.",
        )
    if not all(map(_LEVEL.fullmatch, levels)) or len(rest) > _PREFIX_CHARACTERS:
        raise Invalid(
            f"{'/'.join(levels)[:80]!r} cannot be a warehouse's prefix.",
            f"Use up to {_PREFIX_CHARACTERS} letters, digits and `_.=-`, with single slashes between them.",
        )
    return "/".join([f"s3://{bucket}", *levels])
