"""Cleaning, verifying and backing up a project."""
