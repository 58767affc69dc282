"""What a request proposes, and how it is rehearsed, approved and shown."""
