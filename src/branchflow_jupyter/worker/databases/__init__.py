"""Reads from databases and writes to them. Each job has a process of its own."""
