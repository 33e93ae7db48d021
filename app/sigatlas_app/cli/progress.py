"""A progress bar on standard error."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from sigatlas.files import Progress

_LOG_SECONDS = 10


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """In a log, where a bar cannot redraw itself, it is a line now and then."""
    if not sys.stderr.isatty():
        last = time.monotonic()

        def log(share: float, message: str) -> None:
            nonlocal last
            if time.monotonic() - last > _LOG_SECONDS:
                last = time.monotonic()
                print(f"{share:4.0%} {message}", file=sys.stderr)

        yield log
        return

    from rich import console, progress

    columns = (
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TextColumn("{task.description}", markup=False),
    )
    with progress.Progress(*columns, console=console.Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, message: bar.update(task, completed=share, description=message)
