"""Prints a command's outcome, for people or as one JSON object."""

import argparse
import json
import sys
from typing import Any

from ..model.codec import encode
from ..model.errors import BranchflowError
from ..widgets import formatters


def add_json(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object, also for an error")


def show(args: argparse.Namespace, value: object, *, ok: bool = True, fields: object = None) -> bool:
    """`fields` is the dataclass that stands for `value` in JSON, if that is another."""
    print(_as_json(fields or value, ok=ok) if args.json else formatters.as_text(value))
    return ok


def show_error(args: argparse.Namespace, error: BranchflowError) -> None:
    if getattr(args, "json", False):
        told = {"kind": type(error).__name__, "message": error.message, "hint": error.hint}
        print(_as_json(error.report, ok=False, error=told))
    else:
        print(error, file=sys.stderr)


def _as_json(value: object, **first: Any) -> str:
    return json.dumps(first | (json.loads(encode(value)) if value else {}))
