"""The only code that contacts the network."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx2

from sigatlas.files import Progress

_TIMEOUT = httpx2.Timeout(30, connect=4)
_TRIES = 3


class DownloadError(Exception):
    pass


def locate(url: str, mirror: str | None) -> str:
    """Where to fetch `url` from. A mirror is a folder or a base URL laid out as <host>/<path>."""
    return f"{mirror.rstrip('/')}/{url.partition('://')[2]}" if mirror else url


@contextmanager
def _opened(source: str, start: int) -> Iterator[tuple[int, int, Iterator[bytes]]]:
    """The offset from which the source can continue, its size (0 if unknown), and those bytes."""
    if not source.startswith(("http://", "https://")):
        path = Path(source.removeprefix("file://"))
        if not path.is_file():
            raise DownloadError("the mirror does not have it")
        with path.open("rb") as file:
            file.seek(start)
            yield start, path.stat().st_size, iter(lambda: file.read(4 << 20), b"")
        return
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={start}-"} if start else {})
    with httpx2.stream(
        "GET", source, headers=headers, timeout=_TIMEOUT, follow_redirects=True
    ) as got:
        if got.status_code == httpx2.codes.RANGE_NOT_SATISFIABLE:
            yield start, start, iter(())
            return
        if got.is_error:
            raise DownloadError(f"the server answered {got.status_code}")
        start = start if got.status_code == httpx2.codes.PARTIAL_CONTENT else 0
        length = int(got.headers.get("Content-Length", 0))
        yield start, start + length if length else 0, got.iter_bytes()


def download(source: str, target: Path, *, what: str, progress: Progress) -> None:
    """Fetch to `target`, continuing from whatever part of it is there. The caller checks it."""
    failures = 0
    target.touch()
    while True:
        before = target.stat().st_size
        try:
            with _opened(source, before) as (done, size, chunks), target.open("r+b") as out:
                out.truncate(done)
                out.seek(done)
                for chunk in chunks:
                    done += out.write(chunk)
                    amount = f"{done / 1e6:,.0f}" + (f" of {size / 1e6:,.0f}" if size else "")
                    progress(done / size if size else 0, f"Downloading {what}: {amount} MB")
            return
        except httpx2.HTTPError as error:
            failures += 1
            # A transfer that broke is worth resuming. A host that cannot be reached is not.
            if failures >= _TRIES or target.stat().st_size == before:
                raise DownloadError(str(error) or type(error).__name__) from None
