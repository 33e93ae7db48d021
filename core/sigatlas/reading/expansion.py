"""How far a compressed file may expand, so that a small one cannot cost much time or memory."""

from dataclasses import dataclass

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.files import InputFile


@dataclass
class Allowance:
    """The bytes that an upload may still expand to."""

    file: InputFile
    left: int

    def spend(self, size: int) -> None:
        self.left -= size
        if self.left < 0:
            problem = f"it expands over {limits.EXPANSION}-fold, the limit"
            raise InputError(self.file.name, f"{problem}. If it is real data, give it uncompressed")


@dataclass(frozen=True)
class Packed(InputFile):
    """A file from an archive. All of them, at any depth, share the archive's allowance."""

    allowance: Allowance | None = None


def most_expanded(file: InputFile) -> int:
    """For the upload that this file is, or came in."""
    upload = file.allowance.file if isinstance(file, Packed) and file.allowance else file
    return limits.FREE_EXPANSION_BYTES + limits.EXPANSION * upload.size
