"""Whether each part that an analysis needs is working."""

import io
import logging
import secrets

from sqlalchemy import select

from sigatlas_app.store import Store, workers

log = logging.getLogger(__name__)


def database(store: Store) -> None:
    with store.database.read() as session:
        session.execute(select(1))


def _queue(store: Store) -> None:
    with store.queue.celery.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)


def _storage(store: Store) -> None:
    key = f"probes/{secrets.token_hex(8)}"
    store.files.write(key, io.BytesIO(b"?"))
    store.files.remove(key)


def faults(store: Store) -> list[str]:
    found = []
    for check, fault in (
        (_queue, "the queue is not available"),
        (_storage, "the storage cannot be written"),
        (database, "the database is not available"),
    ):
        try:
            check(store)
        except Exception as error:  # Each library has its own, and they may name hosts and paths.
            log.warning("Not ready, as %s: %s", fault, error)
            found.append(fault)
            if check is database:
                return found
    unserved = [queue for queue, count in workers.alive(store).items() if not count]
    return found + [f"no worker serves the {queue} queue" for queue in unserved]
