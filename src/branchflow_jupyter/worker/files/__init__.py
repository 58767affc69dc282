"""Reads imported files."""

from .importing import import_file

__all__ = ["import_file"]
