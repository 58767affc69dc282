"""`branchflow init`, `move-warehouse` and `claim-warehouse`, which say where a project's files are."""

import argparse

from ..api.settings import default_user
from ..model.errors import Refused, counted
from .maintenance import opened
from .running import Command

_PLACE = "`s3://BUCKET/PREFIX` or a shared folder, new or empty"


def declare(command: Command) -> None:
    init = command("init", "Make a project, whose warehouse may be in an object store or a shared folder.")
    init.add_argument("--warehouse", metavar="PLACE", help=f"{_PLACE} (default: in the project's folder)")
    init.set_defaults(handler=_init)
    move = command("move-warehouse", "Move the project's files. If it is interrupted, run it again.")
    move.add_argument("place", help=f"{_PLACE}, or `local` for the project's own folder")
    move.set_defaults(handler=_move)
    claim = command("claim-warehouse", "Take the warehouse over, once the project was moved or restored.")
    claim.set_defaults(handler=_claim)


def _init(args: argparse.Namespace) -> bool:
    from ..service.maintenance.moving import move_warehouse
    from ..state import dataflows

    with opened(args, create=True) as project:
        placing = project.placing
        with project.db.read() as tx:
            in_use = bool(dataflows.every(tx))
        if args.warehouse is not None and placing.place_of(args.warehouse) != placing.current():
            if in_use:
                raise Refused(
                    f"There is a project in {str(project.home)!r} already.",
                    "To move its files, use `branchflow move-warehouse`.",
                )
            move_warehouse(project, args.warehouse, default_user())
        print(f"The project is in {project.home}, and its warehouse in {project.warehouse.name_of('')}.")
    return True


def _move(args: argparse.Namespace) -> bool:
    from ..service.maintenance.moving import move_warehouse

    with opened(args) as project:
        moved = move_warehouse(project, args.place, default_user())
        said = f"Moved {moved.size / 1e6:,.1f} MB in {counted(moved.files, 'file')}. " * bool(moved.files)
        print(f"{said}The warehouse is in {project.warehouse.name_of('')}.")
    return True


def _claim(args: argparse.Namespace) -> bool:
    from ..service.maintenance.moving import claim_warehouse

    with opened(args, to_claim=True) as project:
        print(f"{claim_warehouse(project, default_user())} belongs to the project in {project.home}.")
    return True
