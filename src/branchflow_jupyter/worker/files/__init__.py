"""Reads imported files and writes exported ones."""

from .exporting import export_rows
from .importing import import_file

__all__ = ["export_rows", "import_file"]
