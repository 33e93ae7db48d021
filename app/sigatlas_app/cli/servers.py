"""The commands that run a server."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from sigatlas.errors import SigAtlasError

if TYPE_CHECKING:
    from sigatlas_app.store import Store

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port. 0 picks a free one.")]
Slots = Annotated[
    int | None, typer.Option(min=1, help="Large steps at a time. By default one for each core.")
]


@contextmanager
def _store(*, migrate: bool = False) -> Iterator["Store"]:
    from sqlalchemy.exc import ArgumentError, OperationalError

    from sigatlas_app import logs
    from sigatlas_app.settings import load_settings
    from sigatlas_app.store import Store, setup
    from sigatlas_app.store.database import reason

    logs.configure(settings := load_settings())
    try:
        store = Store(settings)
        (setup.migrate if migrate else setup.require_migrated)(store)
    except (ArgumentError, OperationalError) as error:
        raise SigAtlasError(f"the database cannot be opened: {reason(error)}") from None
    try:
        yield store
    finally:
        store.close()


def serve(host: Host = "127.0.0.1", port: Port = 8000, slots: Slots = None) -> None:
    """Migrate, seed, and start the web server and the workers."""
    from sigatlas_app.serving import listen, run_web
    from sigatlas_app.supervising import Workers

    with listen(host, port) as socket, _store(migrate=True) as store, Workers("all", slots):
        run_web(store, socket, host)


def migrate() -> None:
    """Bring the database up to this version, and load the bundled data."""
    with _store(migrate=True):
        print("The database is up to date")


def web(host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Start the web server alone."""
    from sigatlas_app.serving import listen, run_web

    with listen(host, port) as socket, _store() as store:
        run_web(store, socket, host)


def worker(
    queue: Annotated[
        Literal["all", "small", "large"], typer.Option(help="The queue to serve.")
    ] = "all",
    slots: Slots = None,
) -> None:
    """Start workers alone."""
    from sigatlas_app.supervising import Workers

    with _store(), Workers(queue, slots) as workers:
        print("The workers are starting", flush=True)
        workers.wait()
