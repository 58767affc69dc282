"""`branchflow import`, `watch` and `files`."""

import argparse
from collections.abc import Iterable

from ..api.datasets import IMPORT_OPTIONS
from ..api.watches import WATCH_FORM
from ..arguments import arguments_for, given_in
from ..client import Branch
from ..model.names import MAIN
from ..model.options import Option
from .output import add_json, show
from .running import Command, open_project

_WATCH_OPTIONS = [each for each in WATCH_FORM if each.name != "watch"]


def declare(command: Command) -> None:
    importing = command("import", "Import files into a source, as one import.")
    watch = command("watch", "Have each later run take a folder's new files into a source.")
    files = command("files", "List the files that a source watches, or take or skip some.")
    for each, handler in ((importing, _import), (watch, _watch), (files, _files)):
        each.add_argument("dataflow")
        each.add_argument("name", help="the source")
        each.add_argument("--branch", default=MAIN)
        add_json(each)
        each.set_defaults(handler=handler)
    importing.add_argument("paths", nargs="+", metavar="FILE", help="files, a folder or a pattern")
    _add_options(importing, IMPORT_OPTIONS)
    which = watch.add_mutually_exclusive_group(required=True)
    which.add_argument("pattern", nargs="?", help='a folder, or a pattern in quotes such as "drop/*.csv"')
    which.add_argument("--off", action="store_true", help="stop watching")
    _add_options(watch, _WATCH_OPTIONS)
    files.add_argument("--limit", type=int, default=50, metavar="N", help="how many to list")
    deed = files.add_mutually_exclusive_group()
    deed.add_argument("--take", nargs="+", metavar="FILE", help="take them now, whatever held them back")
    deed.add_argument("--skip", nargs="+", metavar="FILE", help="leave them out while they stay as they are")


def _add_options(parser: argparse.ArgumentParser, options: Iterable[Option]) -> None:
    for each in arguments_for(options):
        parser.add_argument(each.name, **each.settings)


def _branch(args: argparse.Namespace) -> Branch:
    return open_project(args).dataflow(args.dataflow).branch(args.branch)


def _import(args: argparse.Namespace) -> bool:
    paths = args.paths if args.paths[1:] else args.paths[0]
    run = _branch(args).import_file(args.name, paths, **given_in(args, IMPORT_OPTIONS))
    return show(args, run, fields=run.info)


def _watch(args: argparse.Namespace) -> bool:
    if args.off:
        return show(args, _branch(args).unwatch(args.name))
    return show(args, _branch(args).watch(args.name, args.pattern, **given_in(args, _WATCH_OPTIONS)))


def _files(args: argparse.Namespace) -> bool:
    branch = _branch(args)
    if args.take or args.skip:
        run = (
            branch.take_file(args.name, *args.take) if args.take else branch.skip_file(args.name, *args.skip)
        )
        return show(args, run, fields=run.info)
    info = branch.files(args.name, args.limit)
    return show(args, info, ok=info.trouble is None)
