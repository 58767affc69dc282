"""Turns a file's bytes into text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import chardet

from ...model.errors import Invalid
from .report import Report

# With every encoding to choose from, chardet takes short Western files for DOS and mainframe code pages.
_USUAL = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# It reads `café` as Greek, so these are offered only if there is a whole word outside ASCII.
_OTHER_SCRIPTS = ("cp1251", "cp1253", "cp1255", "cp1256", "cp932", "gb18030", "cp949", "big5")
_NON_LATIN_WORD = re.compile(rb"[\x80-\xff]{3}")
# It cannot tell these from a list of Western names, so each is offered only if a letter of its own is there.
_OTHER_LATIN = {"cp1250": "łąśżźšžťű", "cp1254": "ğş"}
_HINT = "Name the encoding, as in `--encoding cp1252`, or save the file as UTF-8."


def encoding_of(path: Path, given: str | None, report: Report) -> str:
    sample = b"" if given else _telling_part(path)
    name = given or chardet.detect(sample, include_encodings=_likely(sample), compat_names=False)["encoding"]
    if name is None:
        raise Invalid(
            "The file is not text, nor any format that can be imported. Nothing was loaded.",
            "Import CSV, TSV, Excel, JSON, JSON Lines or Parquet. If it is text, use `--encoding`.",
        )
    name = codecs.lookup(name).name
    if name.startswith("utf"):
        report.how.append(name.upper().removesuffix("-SIG"))
    elif word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", sample.decode(name, "ignore")):
        report.how.append(f"{name} (if {word[0]!r} is wrong, use `--encoding`)")
    else:
        report.how.append(name)
    return "utf-8-sig" if name == "utf-8" else name


def _likely(sample: bytes) -> list[str]:
    seen = set(sample)
    latin = [name for name, letters in _OTHER_LATIN.items() if seen & set(letters.encode(name))]
    return [*_USUAL, *latin, *(_OTHER_SCRIPTS if _NON_LATIN_WORD.search(sample) else ())]


def _telling_part(path: Path) -> bytes:
    """chardet looks at little, so it is shown the file from the first line that is not plain ASCII."""
    with path.open("rb") as file:
        if b"\0" in (start := file.read(4)):
            return start + file.read(chardet.DEFAULT_MAX_BYTES)
        file.seek(0)
        while block := file.read(2**16):
            if not block.isascii() and (first := re.search(rb"[\x80-\xff]", block)):
                return block[block.rfind(b"\n", 0, first.start()) + 1 :] + file.read(
                    chardet.DEFAULT_MAX_BYTES
                )
    return b""


@contextmanager
def open_text(path: Path, encoding: str, *, newline: str | None = "") -> Iterator[IO[str]]:
    with path.open(encoding=encoding, newline=newline) as file:
        try:
            yield file
        except UnicodeDecodeError as error:
            near = error.object[max(0, error.start - 20) : error.end + 10].decode(encoding, "replace")
            raise Invalid(
                f"The file is not {encoding.removesuffix('-sig')} text throughout: see {near!r}. Nothing was loaded.",
                _HINT,
            ) from None
        except UnicodeError as error:
            raise Invalid(f"The file is not {encoding} text: {error}. Nothing was loaded.", _HINT) from None
