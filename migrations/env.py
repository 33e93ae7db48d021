"""Alembic's entry. `sigatlas migrate` hands it a connection; the `alembic` command does not."""

from alembic import context
from sqlalchemy import Connection

from sigatlas_app.settings import load_settings
from sigatlas_app.store import Store
from sigatlas_app.store.models import Base


def run(connection: Connection) -> None:
    context.configure(connection, target_metadata=Base.metadata, render_as_batch=True)
    with context.begin_transaction():
        context.run_migrations()


if "connection" in context.config.attributes:
    run(context.config.attributes["connection"])
else:
    with Store(load_settings()).database.write() as session:
        run(session.connection())
