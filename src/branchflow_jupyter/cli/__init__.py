"""The `branchflow` command, for cron and CI."""

from .commands import main

__all__ = ["main"]
