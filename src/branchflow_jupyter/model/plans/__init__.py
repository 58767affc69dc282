"""Rules over a query as DuckDB has bound it: what it reads, and which parts of it can be computed apart."""
