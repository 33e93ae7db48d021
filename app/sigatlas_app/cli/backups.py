"""`sigatlas backup` and `sigatlas restore`."""

from pathlib import Path
from typing import Annotated

import typer

from sigatlas_app.cli.progress import progress_bar
from sigatlas_app.cli.servers import _store


def backup(folder: Annotated[Path, typer.Argument(help="A new or empty folder.")]) -> None:
    """Copy the server's database and files. The server may keep running."""
    from sigatlas_app.store.backups import back_up

    with _store() as store, progress_bar() as progress:
        count = back_up(store, folder, progress)
    print(f"Backed up to {folder}. Analyses: {count:,}")


def restore(folder: Annotated[Path, typer.Argument(help="What `sigatlas backup` wrote.")]) -> None:
    """Fill a new server from a backup. It overwrites nothing."""
    from sigatlas_app.store import backups

    with _store(migrate=True) as store, progress_bar() as progress:
        count = backups.restore(store, folder, progress)
    print(f"Restored from {folder}. Analyses: {count:,}")
