"""Carries rows between Arrow, pandas and Polars without changing a value."""
