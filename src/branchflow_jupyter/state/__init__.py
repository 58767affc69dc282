"""The state database. Each module is the queries of one subject, run in a transaction of the caller's."""
