"""Rewrites the references to renamed datasets in code, and leaves the rest of its text alone."""
