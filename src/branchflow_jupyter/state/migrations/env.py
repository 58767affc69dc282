"""Alembic's entry point. The migrations run in the transaction that `migrate` has opened."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], render_as_batch=True)
context.run_migrations()
