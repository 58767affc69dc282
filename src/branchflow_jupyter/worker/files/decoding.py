"""Turns a file's bytes into text."""

import codecs
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import IO

import chardet

from .report import Report, unreadable

BLOCK = 2**21
"""About how much text is handled at once."""

Opener = Callable[[], AbstractContextManager[IO[str]]]

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_KNOWN = (*_UNICODE, "cp932", "gb18030", "cp949", "big5", *(f"cp{page}" for page in range(1250, 1257)))


def encoding_of(path: Path, given: str | None, report: Report) -> str:
    with path.open("rb") as file:
        # ASCII reads the same in all of them, and the whole file need not fit in memory.
        blocks = iter(lambda: file.read(BLOCK) + file.readline(BLOCK), b"")
        data = b"" if given else next((each for each in blocks if not each.isascii() or b"\0" in each), b"")
    found = chardet.detect_all(data, True, include_encodings=_KNOWN, max_bytes=2 * BLOCK, compat_names=False)
    # A word or two often fit several code pages equally well, and cp1252 is by far the commonest.
    best = max(found, key=lambda each: (each["confidence"], each["encoding"] == "cp1252"))
    if (name := given or best["encoding"]) is None:
        hint = "Import CSV, TSV, Excel, JSON, JSON Lines or Parquet. If it is text, use `--encoding`."
        raise unreadable("The file is not text, nor any format that can be imported", hint)
    if (name := codecs.lookup(name).name).startswith("utf"):
        report.how.append(name.upper().removesuffix("-SIG"))
    else:
        word = re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", data.decode(name, "ignore"))
        report.how.append(f"{name} (if {word[0]!r} is wrong, use `--encoding`)" if word else name)
    return "utf-8-sig" if name == "utf-8" else name


@contextmanager
def open_text(path: Path, encoding: str, *, newline: str | None = "") -> Iterator[IO[str]]:
    fault = f"The file is not {encoding.removesuffix('-sig')} text"
    hint = "Name the encoding, as in `--encoding cp1252`, or save the file as UTF-8."
    try:
        with path.open(encoding=encoding, newline=newline) as file:
            yield file
    except UnicodeDecodeError as error:
        near = error.object[max(0, error.start - 20) : error.end + 10].decode(encoding, "replace")
        raise unreadable(f"{fault} throughout: see {near!r}", hint) from None
    except UnicodeError as error:
        raise unreadable(f"{fault}: {error}", hint) from None
