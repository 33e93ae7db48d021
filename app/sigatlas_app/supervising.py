"""Keep this machine's Celery workers running, and leave none behind."""

import logging
import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Self

from sigatlas.analysis.local import cores
from sigatlas_app.store.queue import LARGE, SMALL

_ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
_RESTART_SECONDS = 2
_STOP_SECONDS = 3

log = logging.getLogger(__name__)


class Workers:
    """One worker takes small steps alone, so they never wait. The other takes both sizes."""

    def __init__(self, queue: str, slots: int | None) -> None:
        slots = slots or cores()
        lanes = {
            SMALL: (SMALL, slots if queue == SMALL else 1 + slots // 8),
            LARGE: (f"{LARGE},{SMALL}", slots),
        }
        self._stopping = threading.Event()
        self._keepers = [
            threading.Thread(target=self._keep, args=lane, daemon=True)
            for name, lane in lanes.items()
            if queue in (name, "all")
        ]

    def _keep(self, queues: str, slots: int) -> None:
        command = [sys.executable, "-P", "-m", "sigatlas_worker", queues, str(slots)]
        # Celery warns when it runs as root, as it does in many containers, for fear of pickle.
        environment = (
            os.environ | _ONE_THREAD | {"PYTHONWARNINGS": "ignore:You're running the worker"}
        )
        while not self._stopping.is_set():
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, env=environment, start_new_session=True
            ) as process:
                while process.poll() is None and not self._stopping.wait(0.2):
                    pass
                # This closes its input, at which it hands its steps back and ends.
                with suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=_STOP_SECONDS)
                # Leases make it safe to stop a worker at any moment.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            if not self._stopping.wait(_RESTART_SECONDS):
                log.warning("A worker stopped, and is starting again")

    def wait(self) -> None:
        # Polars has the system restart an untimed wait after Ctrl-C, which is then never seen.
        while not self._stopping.wait(0.5):
            pass

    def __enter__(self) -> Self:
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        for keeper in self._keepers:
            keeper.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopping.set()
        for keeper in self._keepers:
            keeper.join()
