"""Reads imported files and writes exported ones."""
