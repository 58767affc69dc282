"""Executes steps on Spark. `sql` turns a query into Spark's SQL, and the rest drives a session."""
