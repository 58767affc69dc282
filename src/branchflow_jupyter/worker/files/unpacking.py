"""Takes a file out of its archive or its compression, and tells its format."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from ...model import limits
from ...model.errors import Invalid, NotFound, Refused, listed
from .report import Report, damaged, no_rows


class Format(StrEnum):
    DELIMITED = "CSV"
    WORKBOOK = "a workbook"
    JSON = "JSON"
    JSON_LINES = "JSON Lines"
    PARQUET = "Parquet"


_COMPRESSIONS: dict[str, tuple[tuple[bytes, ...], Callable[[Path], Any]]] = {
    "gzip": ((b"\x1f\x8b",), gzip.open),
    "bzip2": (tuple(b"BZh%d1AY" % level for level in range(1, 10)), bz2.open),
    "xz": ((b"\xfd7zXZ\0",), lzma.open),
    "zstd": ((b"\x28\xb5\x2f\xfd",), lambda path: pa.input_stream(str(path), compression="zstd")),
}
_COMPRESSED = {".gz": "gzip", ".bz2": "bzip2", ".xz": "xz", ".zst": "zstd", ".zip": "zip"}
_BY_SUFFIX = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), Format.DELIMITED),
    **dict.fromkeys((".jsonl", ".ndjson"), Format.JSON_LINES),
    ".json": Format.JSON,
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_BROKEN = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowInvalid)
_MOST_LAYERS = 3


def unpacked(path: Path, name: str, member: str | None, folder: Path, report: Report) -> tuple[Path, Format]:
    """The plain file and its format. Its first bytes count for more than its name, which is often wrong."""
    for layer in range(_MOST_LAYERS + 1):
        with path.open("rb") as file:
            start = file.read(512)
        if not start:
            raise no_rows("The file is empty, so it")
        target = folder / f"unpacked-{layer}"
        kind = next((kind for kind, (magic, _) in _COMPRESSIONS.items() if start.startswith(magic)), None)
        if kind:
            with _COMPRESSIONS[kind][1](path) as source:
                _copy(source, target, f"{kind} file")
            name = PurePosixPath(name).stem if _suffix(name) in _COMPRESSED else name
            report.how.append(kind)
        elif start.startswith(_ZIP) and (inner := _extract(path, name, member, target)):
            name = inner
            report.how.append(f"{inner!r} from the archive")
        else:
            return path, _format(start, _suffix(name))
        path = target
    raise Refused(f"The file is packed more than {_MOST_LAYERS} times over.", "Unpack it first.")


def _suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def _format(start: bytes, suffix: str) -> Format:
    if start.startswith(b"PAR1\x15") or suffix == ".parquet":
        return Format.PARQUET
    if start.startswith((*_ZIP, _OLD_WORKBOOK)) or suffix in (".xlsx", ".xlsm", ".xlsb", ".ods"):
        return Format.WORKBOOK
    if start[257:262] == b"ustar" and b"\0" in start:
        raise Invalid(
            "The file is a tar archive, which cannot be imported.", "Unpack it, or zip its contents."
        )
    opening = b"".join(start.removeprefix(b"\xef\xbb\xbf").split())
    named = _BY_SUFFIX.get(suffix)
    if opening.startswith((b'{"', b'[{"')) and named is not Format.JSON_LINES:
        return Format.JSON
    return named or Format.DELIMITED


def _extract(path: Path, name: str, member: str | None, target: Path) -> str | None:
    """The name of the file that was taken out, or None if the archive is a workbook."""
    kind = "zip archive" if _suffix(name) == ".zip" else "workbook or zip archive"
    try:
        with zipfile.ZipFile(path) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return None
            chosen = _chosen(archive.namelist(), member)
            with archive.open(chosen) as source:
                _copy(source, target, kind)
            return chosen
    except zipfile.BadZipFile as error:
        raise damaged(kind, error) from None
    except RuntimeError:
        raise Invalid(
            "The archive has a password, or a kind of compression that cannot be read.", "Unpack it first."
        ) from None


def _chosen(names: list[str], member: str | None) -> str:
    files = [
        name
        for name in names
        if not name.endswith("/")
        and not any(part.startswith((".", "__MACOSX")) for part in PurePosixPath(name).parts)
    ]
    if not files:
        raise no_rows("The archive")
    if member:
        if not (matching := [name for name in files if member in (name, PurePosixPath(name).name)]):
            raise NotFound.among("file in the archive named", member, files)
        files = [member] if member in matching else matching
    tables = [name for name in files if not PurePosixPath(name).name.lower().startswith(("readme", "licen"))]
    if len(tables or files) > 1:
        raise Invalid(
            f"The archive holds several files: {listed(files)}. Nothing was loaded.",
            f'Choose one, as in `--member "{(tables or files)[0]}"`.',
        )
    return (tables or files)[0]


def _copy(source: Any, target: Path, kind: str) -> None:
    with target.open("wb") as sink:
        while True:
            try:
                block = source.read(2**20)
            except _BROKEN as error:
                raise damaged(kind, error) from None
            if not block:
                return
            if sink.tell() + len(block) > limits.UPLOAD_BYTES:
                raise Refused(
                    f"Unpacked, the file is larger than the limit of {limits.UPLOAD_BYTES // 2**30} GB.",
                    "Split it, and import the parts into an append source.",
                )
            sink.write(block)
