"""Parses the command line, and turns the outcome into an exit code."""

import argparse
import io
import signal
import sys
from collections.abc import Sequence

from ..client.run import Terminated
from ..model.errors import BranchflowError
from . import catalog, files, folders, maintenance, review, running, warehouse
from .output import show_error

INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "branchflow",
        description="Run and look after a Branchflow project.",
        epilog="The exit code is 0 if all is well, 1 if not, 2 for a mistake in the command and 130 if interrupted.",
        allow_abbrev=False,
    )
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument(
        "--home", help="the project's folder or URL (default: BRANCHFLOW_HOME, or the nearest .branchflow)"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(
            name, help=summary, description=summary, parents=[common], allow_abbrev=False
        )

    running.declare(command)
    files.declare(command)
    folders.declare(command)
    review.declare(command)
    catalog.declare(command)
    maintenance.declare(command)
    warehouse.declare(command)
    return parser


def _terminate(*_: object) -> None:
    """A time limit stops the run as Ctrl+C does, but somebody must hear of it."""
    raise Terminated


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A file that the output is sent to would otherwise get the system's encoding, which lacks most signs.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    signal.signal(signal.SIGTERM, _terminate)
    try:
        return 0 if args.handler(args) else 1
    except BranchflowError as error:
        show_error(args, error)
        return 1
    except KeyboardInterrupt as interrupt:
        print("Interrupted.", *getattr(interrupt, "__notes__", ()), file=sys.stderr)
        return INTERRUPTED
