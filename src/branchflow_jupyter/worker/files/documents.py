"""Finds the records in a JSON document of any size, and writes them out as JSON Lines."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from json.encoder import encode_basestring
from pathlib import Path
from typing import IO, Any

import ijson

from ...model import limits
from ...model.errors import Invalid, listed, suggest
from ...model.types import MAX_PRECISION, literal
from .. import duck
from ..protocol import Confinement
from .decoding import Opener
from .json_text import half_a_character, not_json, too_deep
from .report import Report, unreadable

Keys = tuple[str, ...]
Events = Iterator[tuple[str, Any]]

WHOLE_LIST = "[]"
"""What a source remembers as the path of its records if its last document was just their list."""

# ijson has no NaN, so while it reads, one stands in as a number that is no double's.
_NAN, _INFINITY = "7.0413E+90817261", "7.0413E+90817262"
# It would also change half of a character to `?`, unasked.
_ESCAPES = re.compile(r"\\\\|\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)", re.IGNORECASE)
_FAILURES = ("error", "errors", "warnings")
_MOVED = "If its rows have moved, use `--records auto`."
_ONE_ROW = "use `--records .` to read the whole as one row."


def write_list(path: Path, lines: Path, confinement: Confinement) -> bool:
    """DuckDB is twenty times as quick, for a list in UTF-8 with no fault that would need telling."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 512))
        if not file.read().rstrip().endswith(b"]"):
            return False  # DuckDB takes a list that was cut after a comma for a whole one.
    records = f"read_json_objects({literal(str(path))}, format='array', compression='uncompressed')"
    select = f"select replace(replace(json, chr(10), ' '), chr(13), ' ') from {records}"
    with suppress(Invalid), duck.session(confinement) as connection:
        connection.execute(f"copy ({select}) to {literal(str(lines))} (header false, quote '', escape '')")
        return True
    return False


def write_records(opened: Opener, known: str | None, sink: IO[str], report: Report) -> None:
    given, forms = None if known == WHOLE_LIST else known, dict[Keys, str]()
    with opened() as file:
        event = next(events := _events(file))[0] if given != "." else ""
        # Several documents are pages if the path of their records is known, and are otherwise rows.
        while event == "start_map":
            for keys, form, items in _outline(events, ()):
                wanted = ".".join(keys) == given if given else form == "objects"
                sink.writelines(f"{_restored(text)}\n" for text in items if wanted)
                kept = wanted or form == "objects" or len(forms) < limits.COLUMNS
                if kept and not (form == "empty" and keys in forms):
                    forms[keys] = form
            if (event := next(events, ("end",))[0]) == "end" and _has_records(forms, known, report):
                return
            event = event if given else ""
    if event == "start_array" and given:
        raise unreadable(f"The document has no rows of data at {given!r}: it is a list", _MOVED)
    sink.truncate(sink.seek(0))
    with opened() as file:
        for event, value in (events := _events(file)):
            items = _items(events, 0) if event == "start_array" else iter([_text(event, value, events, 0)])
            sink.writelines(f"{_restored(text)}\n" for text in items)


def _has_records(forms: dict[Keys, str], known: str | None, report: Report) -> bool:
    """Whether an object wraps the rows, as `{"data": [...]}` does. If not it is one row, unless it is no table."""
    found, empty = ([".".join(k) for k in forms if forms[k] == form] for form in ("objects", "empty"))
    given, failed = None if known == WHOLE_LIST else known, all(path.lower() in _FAILURES for path in found)
    if given in empty or (not given and empty and failed):
        hint = f"Check the export that made it, name another list with `--records`, or {_ONE_ROW}"
        raise unreadable(f"The document has no rows of data: {given or empty[0]!r} is empty", hint)
    if (given and given not in found) or (known == WHOLE_LIST and failed):
        fault = f"there is no list of objects at {given!r}" if given else "it is not a list, as before"
        hint = (given and suggest(given, found)) or _MOVED
        raise unreadable(f"The document has no rows of data: {fault}", hint)
    if not given and len(found) > 1:
        hint = f"Choose one, as in `--records {found[0]}`, or {_ONE_ROW}"
        raise unreadable(f"The document has several lists that could be the rows: {listed(found)}", hint)
    if found:
        report.inferred["records"] = chosen = given or found[0]
        report.how.append(f"rows from {chosen!r}")
        if left := [path for path in map(".".join, forms) if path != chosen]:
            report.skipped.append(f"{listed(left)} (`--records .` reads the whole as one row)")
    elif set(forms.values()) == {"list"} or (forms and all(len(k) == 2 and k[1].isdigit() for k in forms)):
        hint = f'Write a list of objects, as `to_json(orient="records")` does in pandas, or {_ONE_ROW}'
        raise unreadable("The document holds lists or columns of values, not rows", hint)
    return bool(found)


def _outline(events: Events, above: Keys) -> Iterator[tuple[Keys, str, Iterator[str]]]:
    """The form of each value in the object that has just started, and a list's items. The caller takes them all."""
    while (key := next(events)[1]) is not None:
        keys, (event, value) = (*above, _restored(key)), next(events)
        if event == "start_map" and len(keys) <= limits.NESTING:
            yield from _outline(events, keys)
        elif event != "start_array":
            _text(event, value, events, 0)
            yield keys, "value", iter(())
        else:
            first = next(items := _items(events, 0), "")
            form = "objects" if first.startswith("{") else "list" if first else "empty"
            yield keys, form, chain([first], items) if first else iter(())


def _items(events: Events, depth: int) -> Iterator[str]:
    return (_text(event, value, events, depth) for event, value in iter(events.__next__, ("end_array", None)))


def _text(event: str, value: Any, events: Events, depth: int) -> str:
    if event == "string":
        return encode_basestring(value)
    if event == "number":
        text = str(value)
        return f"{value:f}" if "E-" in text and value.adjusted() > -MAX_PRECISION else text
    if depth > 2 * limits.NESTING:
        raise too_deep()
    if event == "start_array":
        return f"[{','.join(_items(events, depth + 1))}]"
    if event != "start_map":
        return "null" if value is None else "true" if value else "false"
    keys = iter(events.__next__, ("end_map", None))
    members = [f"{encode_basestring(key)}:{_text(*next(events), events, depth + 1)}" for _, key in keys]
    return f"{{{','.join(members)}}}"


def _events(file: IO[str]) -> Events:
    try:
        yield from ijson.basic_parse(ijson.from_iter(_pieces(file)), multiple_values=True)
    except ijson.JSONError as error:
        cause, near, *_ = (*str(error).splitlines(), "")
        raise not_json("The file", "" if "EOF" in cause else _restored(near.strip()), cause) from None


def _pieces(file: IO[str]) -> Iterator[bytes]:
    rest = ""
    while (more := file.read(max(2**16, len(rest)))) or rest:
        # No keyword or escape has a comma in it.
        text, comma, rest = (rest + more).rpartition(",") if more else (rest, "", "")
        if half := next(filter(None, _ESCAPES.findall(text)), None):
            raise half_a_character(half)
        if text or comma:
            yield (text.replace("NaN", _NAN).replace("Infinity", _INFINITY) + comma).encode()


def _restored(text: str) -> str:
    return text.replace(_NAN, "NaN").replace(_INFINITY, "Infinity")
