"""Whether each part that an analysis needs is working."""

import io
import logging
import secrets

from sigatlas_app.store import Store, workers
from sigatlas_app.store.queue import SMALL

log = logging.getLogger(__name__)


def _storage(store: Store) -> None:
    key = f"probes/{secrets.token_hex(8)}"
    store.files.write(key, io.BytesIO(b"?"))
    store.files.remove(key)


def faults(store: Store) -> list[str]:
    found = []
    for check, fault in (
        (lambda: store.queue.length(SMALL), "the queue is not available"),
        (lambda: _storage(store), "the storage cannot be written"),
        (store.database.ping, "the database is not available"),
    ):
        try:
            check()
        except Exception as error:  # Each library has its own, and they may name hosts and paths.
            log.warning("Not ready, as %s: %s", fault, error)
            found.append(fault)
            if check == store.database.ping:
                return found
    unserved = [queue for queue, count in workers.alive(store).items() if not count]
    return found + [f"no worker serves the {queue} queue" for queue in unserved]
