"""The queue. A message is only a step's id: it wakes a worker, and may be lost or repeated."""

import logging
from collections.abc import Iterable
from urllib.parse import quote

from celery import Celery

from sigatlas_app.settings import Settings

SMALL, LARGE = "small", "large"
TASK = "sigatlas.step"

log = logging.getLogger(__name__)


class Queue:
    def __init__(self, settings: Settings) -> None:
        self.celery = Celery("sigatlas", set_as_current=False)
        self.celery.conf.update(
            broker_url=settings.broker_url,
            broker_connection_retry_on_startup=True,
            broker_connection_max_retries=None,
            task_ignore_result=True,
            task_publish_retry_policy={"max_retries": 1, "interval_start": 0, "interval_step": 0},
            task_acks_late=True,
            task_reject_on_worker_lost=True,
            worker_prefetch_multiplier=1,
            worker_pool_start_method="spawn",  # Polars hangs after a fork.
            worker_proc_alive_timeout=120,  # The first start compiles the kernels.
            worker_enable_remote_control=False,
            worker_cancel_long_running_tasks_on_connection_loss=False,
        )
        self._is_embedded = not settings.broker_url
        if self._is_embedded:
            # Kombu would pick its own transport from a URL, and split a path at a semicolon.
            self.celery.conf.broker_url = quote(str(settings.home / "queue.db"), safe="")
            self.celery.conf.broker_transport = "sigatlas_app.store.transport:Transport"
        else:
            self.celery.conf.broker_transport_options = {
                "socket_connect_timeout": 2,
                "socket_timeout": 5,
            }

    def prepare(self) -> None:
        """Make the embedded queue's tables, which processes that start together would race for."""
        if self._is_embedded:
            for name in (SMALL, LARGE):
                self.length(name)

    def length(self, name: str) -> int:
        """The messages that no worker has taken yet. It raises if the broker is down."""
        with self.celery.connection_for_write() as connection:
            connection.ensure_connection(max_retries=0)
            return int(connection.default_channel.queue_declare(name).message_count)

    def is_empty(self, name: str) -> bool:
        try:
            return not self.length(name)
        except Exception:  # Nothing could be sent to that broker either.
            return False

    def send(self, steps: Iterable[tuple[int, str]]) -> None:
        """Announce committed steps, each as its id and its queue."""
        try:
            for step_id, queue in steps:
                self.celery.send_task(TASK, args=[step_id], queue=queue)
        except Exception as error:  # Whatever the broker did, the sweeper sends them again.
            log.warning("The queue could not be reached, so work will start late: %s", error)
