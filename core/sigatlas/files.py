"""A user's file, wherever its bytes lie."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, Self

from sigatlas.errors import InputError
from sigatlas.names import tidy

DATA = "files"
"""The role of the files to analyse. Any other role is the option that the file was given for."""

Progress = Callable[[float, str], None]
"""Takes the share of the work that is done, and words for it. It may raise to stop the work."""


def no_progress(share: float, message: str) -> None:
    """The `Progress` of work that nobody watches."""


@dataclass(frozen=True)
class InputFile:
    name: str
    size: int
    open: Callable[[], BinaryIO]
    """Gives the bytes as a seekable stream."""
    role: str = DATA

    @classmethod
    def at(cls, path: Path | str, *, role: str = DATA) -> Self:
        path = Path(path)
        if path.is_dir():
            raise InputError(str(path), f"this is a folder. Name its files, as in {path}/*.vcf")
        if not path.is_file():
            problem = "a pipe cannot be read. Save it first" if path.exists() else "no such file"
            raise InputError(str(path), problem)
        return cls(tidy(path.name), path.stat().st_size, lambda: path.open("rb"), role)

    def digest(self, algorithm: str = "sha256") -> str:
        digest = hashlib.new(algorithm, usedforsecurity=False)
        with self.open() as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
        return digest.hexdigest()
