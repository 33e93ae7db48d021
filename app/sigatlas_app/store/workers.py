"""Which workers are alive. Each says so in the database, which all processes can see."""

import os
import socket
from collections.abc import Iterable

from sqlalchemy import delete, func, or_, select

from sigatlas_app.store import Store
from sigatlas_app.store.database import Now
from sigatlas_app.store.models import Worker
from sigatlas_app.store.queue import LARGE, SMALL


def report(store: Store, queues: Iterable[str]) -> None:
    """This process serves these queues, and counts as alive for a lease's time."""
    name, due = f"{os.getpid()}@{socket.gethostname()}", Now() + store.settings.lease_seconds
    with store.database.write() as session:
        session.execute(delete(Worker).where(or_(Worker.name == name, Worker.due < Now())))
        session.add_all(Worker(name=name, queue=queue, due=due) for queue in queues)


def alive(store: Store) -> dict[str, int]:
    """How many serve each queue."""
    query = select(Worker.queue, func.count()).where(Worker.due >= Now()).group_by(Worker.queue)
    with store.database.read() as session:
        return {SMALL: 0, LARGE: 0} | dict(session.execute(query).all())
