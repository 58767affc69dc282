"""The magics. Each parses its line, calls the Python API and returns the result."""

from .loading import load

__all__ = ["load"]
