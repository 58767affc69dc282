"""Takes a file out of its archive or its compression, and tells its format."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from ...model import limits
from ...model.errors import NotFound, Refused, listed
from .report import Report, damaged, no_rows, unreadable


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
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_NO_FILE = re.compile(r"/$|(^|/)(\.(?!/)|__MACOSX)")
_MOST_LAYERS = 3


def unpacked(path: Path, name: str, member: str | None, folder: str, report: Report) -> tuple[Path, Format]:
    """The plain file and its format. Its first bytes count for more than its name, which is often wrong."""
    for layer in range(_MOST_LAYERS + 1):
        with path.open("rb") as file:
            start = file.read(512)
        if not start:
            raise no_rows("The file is empty, so it")
        target, suffix = Path(folder, f"unpacked-{layer}"), PurePosixPath(name).suffix.lower()
        kind = next((kind for kind, (magic, _) in _COMPRESSIONS.items() if start.startswith(magic)), None)
        if kind:
            with _COMPRESSIONS[kind][1](path) as source:
                _copy(source, target, f"{kind} file")
            name = PurePosixPath(name).stem if suffix in (".gz", ".bz2", ".xz", ".zst") else name
            report.how.append(kind)
        elif start.startswith(_ZIP) and (inner := _extract(path, suffix, member, target)):
            name = inner
            report.how.append(f"{inner!r} from the archive")
        else:
            return path, _format(start, suffix)
        path = target
    raise Refused(f"The file is packed more than {_MOST_LAYERS} times over.", "Unpack it first.")


def _format(start: bytes, suffix: str) -> Format:
    if start.startswith(b"PAR1\x15") or suffix == ".parquet":
        return Format.PARQUET
    if start.startswith((*_ZIP, _OLD_WORKBOOK)) or suffix in (".xlsx", ".xlsm", ".xlsb", ".ods"):
        return Format.WORKBOOK
    if start[257:262] == b"ustar" and b"\0" in start:
        raise unreadable("The file is a tar archive", "Unpack it, or zip its contents.")
    if suffix in (".jsonl", ".ndjson"):
        return Format.JSON_LINES
    opening = b"".join(start.removeprefix(b"\xef\xbb\xbf").split())
    return Format.JSON if suffix == ".json" or opening.startswith((b'{"', b'[{"')) else Format.DELIMITED


def _extract(path: Path, suffix: str, member: str | None, target: Path) -> str | None:
    """The name of the file that was taken out, or None if the archive is a workbook."""
    kind = "zip archive" if suffix == ".zip" else "workbook or zip archive"
    try:
        with zipfile.ZipFile(path) as archive:
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                return None
            with archive.open(chosen := _chosen(archive.namelist(), member)) as source:
                _copy(source, target, kind)
            return chosen
    except zipfile.BadZipFile as error:
        raise damaged(kind, error) from None
    except RuntimeError:
        raise unreadable("The archive has a password or an unknown compression", "Unpack it first.") from None


def _chosen(names: list[str], member: str | None) -> str:
    if not (files := [name for name in names if not _NO_FILE.search(name)]):
        raise no_rows("The archive")
    if member:
        if not (matching := [name for name in files if member in (name, PurePosixPath(name).name)]):
            raise NotFound.among("file in the archive named", member, files)
        files = [member] if member in matching else matching
    tables = [name for name in files if not PurePosixPath(name).name.lower().startswith(("readme", "licen"))]
    if len(tables or files) > 1:
        hint = f'Choose one, as in `--member "{(tables or files)[0]}"`.'
        raise unreadable(f"The archive holds several files: {listed(files)}", hint)
    return (tables or files)[0]


def _copy(source: Any, target: Path, kind: str) -> None:
    with target.open("wb") as sink:
        while block := reporting_damage(kind)(source.read)(2**20):
            if sink.tell() + len(block) > limits.UPLOAD_BYTES:
                fault = f"Unpacked, the file is larger than the limit of {limits.UPLOAD_BYTES // 2**30} GB."
                raise Refused(fault, "Split it, and import the parts into an append source.")
            sink.write(block)


@contextmanager
def reporting_damage(kind: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, pa.ArrowInvalid) as error:
        raise damaged(kind, error) from None
