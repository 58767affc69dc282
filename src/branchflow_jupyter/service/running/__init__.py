"""Everything that changes data: the queue, executing, and publishing."""
