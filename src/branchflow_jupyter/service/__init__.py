"""The only code that changes a project. Each module handles the operations of one subject."""

import importlib
import pkgutil

from .dispatch import Download, Service

__all__ = ["Download", "Service"]

# Importing a module registers its handlers.
for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
