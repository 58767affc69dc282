"""Applies a batch to a dataset in upsert or history mode."""
