"""FASTA to named sequences, one in memory at a time."""

import string
from collections.abc import Iterable, Iterator

from sigatlas.errors import InputError

_LETTERS = b"ACGTNRYKMSWBDHVXacgtnrykmswbdhvx"
_SPACE = string.whitespace.encode()
_LONGEST_TITLE = 1 << 16
_LONGEST_SEQUENCE = 2**31 - 1


def read_fasta(file: str, chunks: Iterable[bytes]) -> Iterator[tuple[str, bytearray]]:
    seen: set[bytes] = set()
    title: bytes | None = None
    in_title = False
    letters = bytearray()

    def finished() -> tuple[str, bytearray]:
        name = next(iter((title or b"").split()), b"")
        if not name or len(name) > 255 or not name.isascii() or name in seen:
            raise InputError(file, f"the sequence name {name[:60]!r} is repeated or not usable")
        seen.add(name)
        return name.decode(), letters

    for chunk in chunks:
        for index, piece in enumerate(chunk.split(b">")):
            if index and not in_title:
                if title is not None:
                    yield finished()
                title, in_title, letters = b"", True, bytearray()
            if in_title and title is not None:
                words, line_break, piece = piece.partition(b"\n")
                title, in_title = (title + words)[:_LONGEST_TITLE], not line_break
            bases = piece.translate(None, _SPACE)
            if bases and title is None:
                raise InputError(file, "this is neither a FASTA nor a 2bit file")
            if other := bases.translate(None, _LETTERS):
                raise InputError(file, f"a sequence holds {chr(other[0])!r}, which is not a base")
            letters += bases
            if len(letters) > _LONGEST_SEQUENCE:
                raise InputError(file, f"a sequence has over {_LONGEST_SEQUENCE:,} bases")
    if title is None:
        raise InputError(file, "the file is empty")
    yield finished()
