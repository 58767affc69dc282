"""What runs in worker processes: every piece of users' code, and everything that touches rows."""
