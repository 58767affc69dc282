"""Turns a query into Spark SQL that gives DuckDB's answer, or refuses it.

What is translated is not the text but DuckDB's own plan of it, in which every name is resolved, every
expression has its type, every implicit cast is written out and subqueries have become joins. Each part of
the plan is on an allow-list, so whatever is new or unknown is refused.
"""
