"""Which columns datasets will have, where those come from, and what a change to them breaks. It reads no rows."""
