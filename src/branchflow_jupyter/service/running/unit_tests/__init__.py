"""Runs unit tests, and drafts them. Nothing here stores a row or reads a secret."""
