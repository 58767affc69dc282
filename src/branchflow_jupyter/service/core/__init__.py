"""The open project, its branches as a transaction sees them, and the one way in which definitions change."""
