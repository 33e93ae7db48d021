"""Kombu's SQLAlchemy transport, tuned to wake a worker within milliseconds."""

import json
from queue import Empty
from typing import Any
from urllib.parse import unquote

from kombu.transport import sqlalchemy
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import OperationalError

_OLDEST = (
    "SELECT min(m.id) FROM kombu_message m JOIN kombu_queue q ON q.id = m.queue_id WHERE q.name = ?"
)


def _configure(connection: Any, record: Any) -> None:
    # The job table survives a power cut, so the queue need not wait for the disk.
    for pragma in ("busy_timeout=30000", "journal_mode=WAL", "synchronous=NORMAL"):
        connection.execute(f"PRAGMA {pragma}")


class Channel(sqlalchemy.Channel):  # type: ignore[misc]
    def _engine_from_config(self) -> Engine:
        url = URL.create("sqlite", database=unquote(self.connection.client.hostname))
        engine = create_engine(url, max_overflow=-1)
        event.listen(engine, "connect", _configure)
        return engine

    def _get(self, queue: str) -> Any:
        """Take a message away. Kombu's own locks the file at each poll, and deletes nothing."""
        engine, _ = self._open()
        try:
            with engine.begin() as connection:
                oldest = connection.exec_driver_sql(_OLDEST, (queue,)).scalar()
                take = "DELETE FROM kombu_message WHERE id = ? RETURNING payload"
                payload = oldest and connection.exec_driver_sql(take, (oldest,)).scalar()
        except OperationalError:  # A full disk would end the worker, and its steps with it.
            raise Empty from None
        if not payload:
            raise Empty
        return json.loads(payload)


class Transport(sqlalchemy.Transport):  # type: ignore[misc]
    Channel = Channel
    polling_interval = 0.03

    def drain_events(self, connection: Any, timeout: float | None = None) -> Any:
        # Celery acknowledges finished tasks between two calls, and takes no more until it has.
        return super().drain_events(connection, timeout=self.polling_interval)
