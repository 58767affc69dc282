"""Frozen values and pure rules. Nothing here reads a file, a clock or a database."""
