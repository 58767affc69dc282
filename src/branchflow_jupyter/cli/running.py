"""`branchflow run` and `branchflow status`."""

import argparse
from collections.abc import Callable, Sequence

from ..api.runs import RunInfo
from ..client import Branch, Project, connect
from ..model.errors import BranchflowError
from ..model.left_out import LeftOut
from ..model.names import MAIN
from ..model.status import Freshness, Outcome, RunKind, RunStatus
from ..widgets import formatters
from ..widgets.left_out import naming

Command = Callable[[str, str], argparse.ArgumentParser]

_OWN_RUNS = (RunKind.RUN, RunKind.SCHEDULE, RunKind.DEPLOY)


def declare(command: Command) -> None:
    run = command("run", "Run transformations. Fails unless the run succeeds.")
    run.add_argument("dataflow")
    run.add_argument("names", nargs="*", metavar="NAME[+]", help="default: all that is stale or not run")
    run.add_argument("--branch", default="main")
    run.add_argument("--all", action="store_true", help="name every transformation")
    run.add_argument(
        "--force", action="store_true", help="execute the named steps even if they are up to date"
    )
    run.add_argument("--dry-run", action="store_true", help="show what would execute, and why")
    run.set_defaults(handler=_run)
    status = command(
        "status",
        "Show each dataset's state. Fails if any is stale, waiting or not run, or its last run failed.",
    )
    status.add_argument("dataflow", nargs="?", help="default: every dataflow in production")
    status.add_argument("--branch", default="main")
    status.set_defaults(handler=_status)


def open_project(args: argparse.Namespace) -> Project:
    """A command in the wrong folder must fail, and not find all well in a project that it has just made."""
    return connect(args.home, create=False)


def _show(value: object) -> None:
    print(formatters.as_text(value))


def _say_how_to_run(branch: Branch, left: Sequence[LeftOut]) -> None:
    if left:
        elsewhere = f" --branch {branch.name}" * (branch.name != MAIN)
        print(f"From the shell: `branchflow run {branch.ref.dataflow} {naming(left)}{elsewhere}`")


def _run(args: argparse.Namespace) -> bool:
    branch = open_project(args).dataflow(args.dataflow).branch(args.branch)
    if args.dry_run:
        _show(plan := branch.plan(*args.names, all=args.all, force=args.force))
        _say_how_to_run(branch, plan.left_out)
        return True
    try:
        _show(run := branch.run(*args.names, all=args.all, force=args.force))
        _say_how_to_run(branch, run.info.left_out)
    except BranchflowError as error:
        if error.run:
            _show(error.run.without_problem())
        raise
    return True


def _status(args: argparse.Namespace) -> bool:
    project = open_project(args)
    names = [args.dataflow] if args.dataflow else [each.name for each in project.dataflows() if each.deployed]
    if not names:
        print("No dataflow is in production.")
    healthy = [_report(project.dataflow(name).branch(args.branch)) for name in names]
    return all(healthy)


def _failed_last_time(name: str, runs: Sequence[RunInfo]) -> RunInfo | None:
    """A run that leaves a step out succeeds, and says nothing about it."""
    tried = (run for run in runs if run.outcomes.get(name) in (Outcome.COMPUTED, Outcome.FAILED))
    return run if (run := next(tried, None)) and run.outcomes[name] is Outcome.FAILED else None


def _report(branch: Branch) -> bool:
    _show(status := branch.status())
    _say_how_to_run(branch, status.left_out)
    behind = [
        step
        for step in branch.transformations()
        if step.freshness is not Freshness.UP_TO_DATE and not step.blocked
    ]
    for step in behind:
        if step.writer:
            print(f"The writer {step.name} is {step.freshness}: {step.reason}.")
    for alert in branch.alerts():
        if alert.problem:
            print(f"Alert {alert.id}, {alert.destination}, cannot be sent. {alert.problem}")
    ended = [run for run in branch.runs(100) if run.kind in _OWN_RUNS and not run.status.active]
    failing = {each.name: run for each in status.left_out if (run := _failed_last_time(each.name, ended))}
    for name, run in failing.items():
        print(f"{name} failed when it last ran, in run {run.id}.")
    last = next(iter(ended), None)
    failed = last is not None and last.status in (RunStatus.FAILED, RunStatus.INTERRUPTED)
    if last:
        print(f"Last run: {last.id}, {last.status}.", *([last.problem.message] if last.problem else []))
    waiting = any(
        each.watch and each.freshness in (Freshness.STALE, Freshness.WAITING) for each in status.datasets
    )
    return not (behind or waiting or failed or failing)
