"""Turns a dbt project, as its manifest describes it, into definitions."""
