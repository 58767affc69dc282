"""`branchflow gc`, `verify` and `backup`, which work on the project's folder, and `serve`."""

import argparse
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from ..api.settings import default_user
from ..client.connecting import find_home
from ..model.errors import Invalid, counted, disk_trouble
from ..model.parties import Party
from .running import Command

if TYPE_CHECKING:
    from ..service.core.project import Project


def declare(command: Command) -> None:
    gc = command("gc", "Free the files that no branch, kept history or active run uses.")
    gc.add_argument("--dry-run", action="store_true", help="say what would be freed")
    gc.add_argument(
        "--keep-days",
        type=float,
        metavar="N",
        help="how long a replaced version stays readable (default: 30)",
    )
    gc.add_argument(
        "--forget-copies",
        action="store_true",
        help="stop trying to delete what a move of the warehouse left in its other place",
    )
    gc.set_defaults(handler=_gc)
    verify = command("verify", "Check every pointer, file and row count. Fails if anything is wrong.")
    verify.add_argument(
        "--repair", action="store_true", help="first undo what other tools did to the catalog"
    )
    verify.set_defaults(handler=_verify)
    backup = command("backup", "Make a consistent copy of the project, even while it is in use.")
    backup.add_argument("destination", type=Path, help="a new or empty folder")
    backup.add_argument("--with-secrets", action="store_true", help="copy the secrets too")
    backup.set_defaults(handler=_backup)
    serve = command("serve", "Run one shared project as a JupyterHub service.")
    serve.add_argument("--admin", action="append", default=[], metavar="USER", help="who may define clusters")
    serve.add_argument(
        "--share",
        action="append",
        default=[],
        type=Path,
        metavar="FOLDER",
        help="a folder that Python steps may read, and sources may watch",
    )
    serve.add_argument(
        "--private",
        action="extend",
        default=[],
        type=_private,
        metavar="FOLDER=USER,…",
        help="a folder that no step may read, and only these may watch. A group is `group:NAME`",
    )
    serve.add_argument(
        "--pass-env",
        action="append",
        default=[],
        metavar="NAME",
        help="an environment variable that Python steps get",
    )
    serve.set_defaults(handler=_serve)


def _private(text: str) -> list[tuple[Path, Party]]:
    folder, _, names = text.rpartition("=")
    try:
        parties = [Party.parse(name.strip()) for name in names.split(",")] if folder else []
    except Invalid:
        parties = []
    if not parties:
        raise argparse.ArgumentTypeError(
            "write a folder, then `=`, then users and groups with commas between them"
        )
    return [(Path(folder).absolute(), Party(each.name, each.kind or "user")) for each in parties]


def _home(args: argparse.Namespace, *, create: bool = False) -> Path:
    where = args.home or os.environ.get("BRANCHFLOW_HOME") or ""
    if "://" in where:
        raise Invalid(
            "This command works on a project's folder, and not through a URL.", "Run it where the project is."
        )
    return find_home(where, create=create)


@contextmanager
def opened(args: argparse.Namespace, *, create: bool = False, to_claim: bool = False) -> "Iterator[Project]":
    from ..service.core.project import Project

    try:
        with closing(Project(_home(args, create=create), to_claim=to_claim)) as project:
            yield project
    except OSError as error:
        raise disk_trouble(error) from None


def _gc(args: argparse.Namespace) -> bool:
    from ..service.core.leftovers import forget_leftovers
    from ..service.maintenance.gc import RETENTION, clean

    if args.forget_copies and args.dry_run:
        raise Invalid("`--forget-copies` cannot go with `--dry-run`.")
    if args.keep_days is not None and not 0 <= args.keep_days <= 36_500:
        raise Invalid("`--keep-days` is from 0 to 36,500.")
    retention = RETENTION if args.keep_days is None else timedelta(days=args.keep_days)
    with opened(args) as project:
        if args.forget_copies and (place := forget_leftovers(project, default_user())):
            print(f"Whatever is left in {place} is yours to delete. No erasure will reach it.")
        cleaned = clean(project, default_user(), retention=retention, dry_run=args.dry_run)
    verb = "Would free" if args.dry_run else "Freed"
    days = retention / timedelta(days=1)
    print(
        f"{verb} {cleaned.size / 1e6:,.1f} MB in {counted(cleaned.files, 'file')}, "
        f"with {counted(cleaned.versions, 'version')} replaced more than {days:g} days ago."
    )
    return True


def _verify(args: argparse.Namespace) -> bool:
    from ..service.maintenance.verify import repair, verify

    with opened(args) as project:
        for table in repair(project, default_user()) if args.repair else ():
            print(f"Repaired {table}.")
        verified = verify(project)
    checked = (
        f"Checked {counted(verified.versions, 'version')} of datasets in {counted(verified.files, 'file')}"
    )
    print(
        *verified.faults,
        f"{checked}: {counted(len(verified.faults), 'fault') if verified.faults else 'all is well'}.",
        sep="\n",
    )
    return not verified.faults


def _backup(args: argparse.Namespace) -> bool:
    from ..service.maintenance.backups import back_up

    with opened(args) as project:
        back_up(project, args.destination, default_user(), secrets=args.with_secrets)
    print(
        f"{args.destination} is a copy of the project{'' if args.with_secrets else ', without its secrets'}."
    )
    return True


def _serve(args: argparse.Namespace) -> bool:
    from ..engines.sandbox import Sandbox
    from ..server.hub import serve

    home = _home(args, create=True)
    serve(
        Sandbox(
            home,
            tuple(path.absolute() for path in args.share),
            tuple(args.pass_env),
            private=tuple(args.private),
        ),
        frozenset(args.admin),
    )
    return True
