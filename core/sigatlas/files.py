"""A user's file, wherever its bytes lie."""

import hashlib
import io
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from sigatlas.errors import InputError
from sigatlas.names import relative, tidy

DATA = "files"
"""The role of the files to analyse. Any other role is the option that the file was given for."""

Progress = Callable[[float, str], None]
"""Takes the share of the work that is done, and words for it. It may raise to stop the work."""


def no_progress(share: float, message: str) -> None:
    """The `Progress` of work that nobody watches."""


def is_hidden(path: str) -> bool:
    """Whether a system put it in a folder or an archive, as it does `.DS_Store`."""
    parts = (part for part in path.split("/") if part not in (".", ".."))
    return any(part.startswith((".", "~$")) or part in ("__MACOSX", "Thumbs.db") for part in parts)


def _open(path: Path) -> BinaryIO:
    return path.open("rb")


@dataclass(frozen=True)
class InputFile:
    name: str
    size: int
    open: Callable[[], BinaryIO]
    """Gives the bytes as a seekable stream."""
    role: str = DATA
    path: Path | None = None
    """For a file on the command line. No result records it."""

    @classmethod
    def at(cls, path: Path | str, *, role: str = DATA) -> Self:
        path = Path(path)
        if path.is_dir():
            raise InputError(str(path), "this is a folder, where one file is needed")
        if not path.is_file():
            problem = "a pipe cannot be read. Save it first" if path.exists() else "no such file"
            raise InputError(str(path), problem)
        return cls(tidy(path.name), path.stat().st_size, partial(_open, path), role, path)

    @classmethod
    def under(cls, path: Path | str, *, without: Iterable[Path] = ()) -> list[Self]:
        """A file, or all the files in a folder and its subfolders, named from that folder."""
        path = Path(path)
        if not path.is_dir():
            return [cls.at(path)]
        names = sorted(each.relative_to(path).as_posix() for each in path.rglob("*"))
        names = [name for name in names if not is_hidden(name) and (path / name).is_file()]
        skipped = {each.resolve() for each in without}
        names = [name for name in names if not skipped or (path / name).resolve() not in skipped]
        if not names:
            raise InputError(str(path), "this folder holds no files")
        folder = path.resolve().name
        return [replace(cls.at(path / name), name=relative(f"{folder}/{name}")) for name in names]

    @classmethod
    def of(cls, name: str, content: bytes) -> Self:
        return cls(name, len(content), lambda: io.BytesIO(content))

    def digest(self, algorithm: str = "sha256") -> str:
        digest = hashlib.new(algorithm, usedforsecurity=False)
        with self.open() as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        return digest.hexdigest()
