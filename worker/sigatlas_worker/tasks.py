"""The Celery app: one task, a warm start for each slot, and the sweeper."""

import logging
import threading
import time
from typing import Any

from celery import signals
from celery.worker.state import active_requests

from sigatlas_app import logs
from sigatlas_app.settings import load_settings
from sigatlas_app.store import Store, analyses, leases, workers
from sigatlas_app.store.database import patiently
from sigatlas_app.store.queue import TASK
from sigatlas_worker import stopping
from sigatlas_worker.running import hand_back, run_step

log = logging.getLogger(__name__)

store = Store(load_settings())
app = store.queue.celery
app.conf.include = [__name__]  # A spawned slot starts from nothing.


def step(step_id: int) -> None:
    run_step(store, step_id)


def warm_slot(**details: Any) -> None:
    from sigatlas.analysis.warming import warm  # Only slots do science.

    stopping.before_stopping(lambda: hand_back(store))
    warm(store.genomes())


def sweep_forever() -> None:
    pause = min(store.settings.lease_seconds / 4, 2)
    while True:
        try:
            # If the database has just come back, the heartbeats get to renew their leases first.
            patiently(store.database.ping)
            time.sleep(pause)
            workers.report(store, app.amqp.queues.consume_from)
            leases.sweep(store)
            analyses.remove_expired(store)
            leases.refill(store)
            analyses.remove_leftovers(store)
        except Exception as error:  # The database or the file store may come back.
            log.warning("The sweep failed: %s", error)
            time.sleep(pause)


def start_sweeper(**details: Any) -> None:
    threading.Thread(target=sweep_forever, daemon=True).start()


def stop_if_an_idle_slot_dies(pool: Any) -> None:
    """An idle slot holds the lock on the pipe that all of them read, so its death would leave the
    others waiting for ever. The supervisor starts a new worker."""
    slots: set[int] = set()
    while True:
        alive = set(pool.info["processes"])
        if (dead := slots - alive) and dead - {each.worker_pid for each in active_requests}:
            log.warning("An idle slot died")
            stopping.stop()
        slots = alive
        time.sleep(0.5)


def watch_slots(sender: Any, **details: Any) -> None:
    if sender.hub is None:  # With Redis there is an event loop, and each slot has its own pipe.
        threading.Thread(target=stop_if_an_idle_slot_dies, args=[sender.pool], daemon=True).start()


def set_up_logging(**details: Any) -> None:
    logs.configure(store.settings)


app.task(name=TASK)(step)
signals.setup_logging.connect(set_up_logging)
signals.worker_process_init.connect(warm_slot)
signals.worker_ready.connect(start_sweeper)
signals.worker_ready.connect(watch_slots)
