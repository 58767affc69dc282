"""The only code that changes a project."""

from . import handlers
from .core.dispatch import Download
from .service import Service

__all__ = ["Download", "Service", "handlers"]
