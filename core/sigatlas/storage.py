"""The file store: a folder, or anything else that fsspec can reach, such as S3."""

import errno
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, cast

import fsspec
from filelock import FileLock

_BLOCK_BYTES = 8 << 20
"""Each open remote file holds this much, and S3 takes 10,000 such parts."""


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write a file that appears whole or not at all, and is on the disk when it does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as out:
            yield out
            out.flush()
            os.fsync(out.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _as_system_error() -> Iterator[None]:
    """S3's client has errors of its own for a server that is away. Callers know only OSError."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] not in ("botocore", "aiobotocore", "aiohttp"):
            raise
        raise OSError(errno.EIO, f"the file store failed: {error}") from error


class _Contents(Sequence[bytes]):
    def __init__(self, read: Callable[[str], bytes], keys: list[str]) -> None:
        self._read, self._keys = read, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __getitem__(self, at: int | slice) -> Any:
        if isinstance(at, slice):
            return _Contents(self._read, self._keys[at])
        return self._read(self._keys[at])


class FileStore:
    """Keys are relative paths that we make up. No name from a user is ever part of one."""

    def __init__(self, url: str, *, cache: Path) -> None:
        # Other processes write here too, so a remembered listing would go stale.
        self._fs, self._root = fsspec.core.url_to_fs(url, use_listings_cache=False)
        self._is_local = "file" in self._fs.protocol
        self.cache = cache

    def _path(self, key: str) -> str:
        return f"{self._root}/{key}"

    @_as_system_error()
    def write(self, key: str, source: BinaryIO) -> None:
        """The file appears whole or not at all."""
        path = self._path(key)
        with replacing(Path(path)) if self._is_local else self._uploading(path) as out:
            shutil.copyfileobj(source, out, 1 << 20)

    @contextmanager
    def _uploading(self, path: str) -> Iterator[BinaryIO]:
        """Closing a remote file publishes it, even when an error has cut it short."""
        out = self._fs.open(path, "wb", block_size=_BLOCK_BYTES)
        try:
            yield out
        except BaseException:
            out.closed = True
            out.discard()
            raise
        out.close()

    @_as_system_error()
    def open(self, key: str) -> BinaryIO:
        return cast(BinaryIO, self._fs.open(self._path(key), "rb", block_size=_BLOCK_BYTES))

    @_as_system_error()
    def read(self, key: str) -> bytes:
        return cast(bytes, self._fs.cat_file(self._path(key)))

    def read_each(self, keys: list[str]) -> Sequence[bytes]:
        """Each is read only when it is asked for."""
        return _Contents(self.read, keys)

    @_as_system_error()
    def names(self, folder: str) -> list[str]:
        try:
            paths = self._fs.ls(self._path(folder), detail=False)
        except FileNotFoundError:
            return []
        return sorted(path.rpartition("/")[2] for path in paths)

    @_as_system_error()
    def remove(self, key: str) -> None:
        """Remove a file or a folder, if it is there."""
        with suppress(FileNotFoundError):
            self._fs.rm(self._path(key), recursive=True)

    @_as_system_error()
    def local_copy(self, key: str) -> Path:
        """A path on this machine to a file that never changes."""
        if self._is_local:
            return Path(self._path(key))
        copy = self.cache / key
        copy.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{copy}.lock"):
            if not copy.exists():
                with self.open(key) as source, replacing(copy) as out:
                    shutil.copyfileobj(source, out, 1 << 20)
        return copy
