"""One Celery worker: `python -m sigatlas_worker QUEUES SLOTS`. `sigatlas worker` starts these."""

import os
import signal
import sys
import threading


def _stop_with_parent() -> None:
    """The parent holds our standard input open, so this ends however the parent does."""
    while os.read(0, 1):
        pass
    os.killpg(os.getpid(), signal.SIGKILL)


def main() -> None:
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    from sigatlas_worker.tasks import app

    queues, slots = sys.argv[1:]
    arguments = ["--queues", queues, "--concurrency", slots, "--hostname", f"{os.getpid()}@%h"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel", "WARNING"]
    app.start(["--quiet", "worker", *arguments, *quiet])


if __name__ == "__main__":
    main()
