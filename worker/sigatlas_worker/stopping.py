"""Stop a worker so that its steps go straight back to the queue, with nothing held against them."""

import os
import signal
import threading
import time
from collections.abc import Callable

from celery.worker.state import active_requests

_HAND_BACK = signal.SIGUSR2
_GRACE_SECONDS = 1


def stop() -> None:
    """End this worker's process group. A slot that is too slow leaves its step to the lease."""
    os.killpg(os.getpid(), _HAND_BACK)
    time.sleep(_GRACE_SECONDS if active_requests else 0)
    os.killpg(os.getpid(), signal.SIGKILL)


def stop_with_parent() -> None:
    """The parent holds our standard input open, so this ends however the parent does.

    Call it before any thread starts. Threads and slots then inherit the blocked signal, and only
    `before_stopping` receives it: a handler would have to wait for a running kernel.
    """
    signal.pthread_sigmask(signal.SIG_BLOCK, [_HAND_BACK])

    def wait() -> None:
        while os.read(0, 1):
            pass
        stop()

    threading.Thread(target=wait, daemon=True).start()


def before_stopping(act: Callable[[], None]) -> None:
    """In a slot."""

    def wait() -> None:
        signal.sigwait([_HAND_BACK])
        act()

    threading.Thread(target=wait, daemon=True).start()
