"""Connections and transactions, alike on SQLite and PostgreSQL."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import URL, Connection, Float, create_engine, event
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.functions import FunctionElement

from sigatlas_app.settings import Settings


class Now(FunctionElement[float]):
    """Seconds since 1970 by the database's clock, the one clock that all workers share."""

    type = Float()
    inherit_cache = True


@compiles(Now, "sqlite")
def _now_in_sqlite(element: Now, compiler: Any, **options: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400)"


@compiles(Now, "postgresql")
def _now_in_postgresql(element: Now, compiler: Any, **options: Any) -> str:
    return "CAST(EXTRACT(EPOCH FROM clock_timestamp()) AS FLOAT)"


def _configure_sqlite(connection: Any, record: Any) -> None:
    connection.isolation_level = None  # `_begin_in_sqlite` starts transactions.
    # secure_delete overwrites a deleted analysis's file names.
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_in_sqlite(connection: Connection) -> None:
    # A reader that later writes fails at once if another wrote meanwhile, so writers lock first.
    writes = connection.get_execution_options().get("writes")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writes else "BEGIN")


class Database:
    def __init__(self, settings: Settings) -> None:
        url = settings.database_url or URL.create("sqlite", database=f"{settings.home}/sigatlas.db")
        # Parameters hold analysis ids and file names, which must not reach a log.
        self.engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)
        self._writer = self.engine.execution_options(writes=True)
        if self.engine.name == "sqlite":
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_in_sqlite)

    def read(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits when its block ends."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session
