"""`branchflow export`, `apply` and `test`."""

import argparse
import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

from ..client import Branch, Project
from ..client.trying import try_folder
from ..model.names import MAIN, spelled
from .output import add_json, show
from .running import Command, open_project


def declare(command: Command) -> None:
    export = command("export", "Write a branch's definitions as files.")
    apply = command("apply", "Make a draft or a branch equal to a folder. Fails if it is refused.")
    for each in (export, apply):
        each.add_argument("dataflow")
        each.add_argument("folder")
        each.add_argument("--branch", default=MAIN)
    export.add_argument(
        "--keep-edits", action="store_true", help="leave edits in the folder that were never applied"
    )
    export.add_argument("--overwrite", action="store_true", help="discard them")
    for flag, help in (
        ("--create", "create the branch, or with no --branch the draft, if there is none"),
        ("--dry-run", "show what would change"),
        ("--overwrite", "discard edits made in Branchflow since the folder was exported"),
        ("--yes", "delete rows that no run can compute again"),
        ("--update", "merge production in first, and let the folder settle the conflicts"),
    ):
        apply.add_argument(flag, action="store_true", help=help)
    test = command(
        "test", "Validate a folder and run its unit tests, with no project. Fails unless all is well."
    )
    test.add_argument("folder")
    for each, handler in ((export, _export), (apply, _apply), (test, _test)):
        add_json(each)
        each.set_defaults(handler=handler)


def _export(args: argparse.Namespace) -> bool:
    branch = open_project(args).dataflow(args.dataflow).branch(args.branch)
    return show(args, branch.export_folder(args.folder, keep_edits=args.keep_edits, overwrite=args.overwrite))


def _apply(args: argparse.Namespace) -> bool:
    with _collecting_seldom(), _target(open_project(args), args) as branch:
        applied = branch.apply_folder(
            args.folder,
            dry_run=args.dry_run,
            overwrite=args.overwrite,
            lose_rows=args.yes,
            update=args.update,
        )
    return show(args, applied)


@contextmanager
def _collecting_seldom() -> Iterator[None]:
    """Nearly all that an apply makes lives until it ends, so looking for garbage is wasted, also at exit."""
    before = gc.get_threshold()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def _target(project: Project, args: argparse.Namespace) -> Iterator[Branch]:
    """What `--create` made is taken away again after a dry run or a refusal."""
    made: Branch | None = None
    if args.create and args.branch == MAIN:
        if not spelled(args.dataflow, [each.name for each in project.dataflows()]):
            made = project.create_dataflow(args.dataflow).main
    elif args.create:
        dataflow = project.dataflow(args.dataflow)
        if not spelled(args.branch, [each.name for each in dataflow.branches()]):
            made = dataflow.create_branch(args.branch, again=True)
    keep = False
    try:
        yield made or project.dataflow(args.dataflow).branch(args.branch)
        keep = not args.dry_run
    finally:
        if made and not keep:
            (project.dataflow(args.dataflow) if args.branch == MAIN else made).delete()


def _test(args: argparse.Namespace) -> bool:
    tried = try_folder(args.folder)
    return show(args, tried, ok=tried.passed)
