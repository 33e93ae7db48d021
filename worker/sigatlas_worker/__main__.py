"""One Celery worker: `python -m sigatlas_worker QUEUES SLOTS`. `sigatlas worker` starts these."""

import os
import sys

from sigatlas_worker.stopping import stop_with_parent


def main() -> None:
    stop_with_parent()
    from sigatlas_worker.tasks import app

    queues, slots = sys.argv[1:]
    arguments = ["--queues", queues, "--concurrency", slots, "--hostname", f"{os.getpid()}@%h"]
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat", "--loglevel", "WARNING"]
    app.start(["--quiet", "worker", *arguments, *quiet])


if __name__ == "__main__":
    main()
