"""Connections and transactions, alike on SQLite and PostgreSQL."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

from sqlalchemy import URL, Connection, Float, create_engine, event, make_url, select
from sqlalchemy.exc import OperationalError
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.sql.functions import FunctionElement

from sigatlas_app.settings import Settings

_P = ParamSpec("_P")
_T = TypeVar("_T")

_PATIENCE_SECONDS = 600
# By default, a host that vanishes is waited for through minutes, or hours. A URL may set others.
_POSTGRESQL_TIMEOUTS = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "4",
    "tcp_user_timeout": "30000",
}

log = logging.getLogger(__name__)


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


def patiently(act: Callable[_P, _T], *args: _P.args, **kwargs: _P.kwargs) -> _T:
    """Wait for a database that is down or full. A commit whose answer was lost may have happened,
    so `act` must be safe to repeat."""
    deadline, is_told = time.monotonic() + _PATIENCE_SECONDS, False
    while True:
        try:
            return act(*args, **kwargs)
        except OperationalError as error:
            if time.monotonic() > deadline:
                raise
            if not is_told:
                log.warning("Waiting for the database: %s", reason(error))
            is_told = True
            time.sleep(0.3)


def reason(error: Exception) -> str:
    """The driver's own words, on one line."""
    return str(getattr(error, "orig", error)).strip().partition("\n")[0]


class Database:
    def __init__(self, settings: Settings) -> None:
        embedded = URL.create("sqlite", database=f"{settings.home}/sigatlas.db")
        url = make_url(settings.database_url or embedded)
        if url.get_backend_name() == "postgresql":
            url = url.set(query={**_POSTGRESQL_TIMEOUTS, **url.query})
        # Parameters hold analysis ids and file names, which must not reach a log.
        self.engine = create_engine(url, pool_pre_ping=True, hide_parameters=True)
        self._writer = self.engine.execution_options(writes=True)
        if self.engine.name == "sqlite":
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_in_sqlite)

    def ping(self) -> None:
        with self.read() as session:
            session.execute(select(1))

    def read(self) -> Session:
        return Session(self.engine)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that commits when its block ends."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session
