"""A file's bytes, decompressed, in blocks of bounded size."""

from collections.abc import Iterator
from typing import BinaryIO, cast

from isal import igzip, isal_zlib

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.reading.expansion import Allowance, Packed
from sigatlas.reading.workbooks import only_sheet

BLOCK_BYTES = 8 << 20

GZIP = b"\x1f\x8b"
ZIP = b"PK\x03\x04"
CUT_SHORT = "the compressed file is incomplete or damaged. Copy or download it again"

# The empty block that ends every bgzip file (SAM specification, section 4.1.2). Without it, a
# file that was cut between two blocks is still valid gzip.
BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def chunks(
    file: InputFile, *, most: int, progress: Progress = no_progress, is_text: bool = False
) -> Iterator[bytes]:
    """The file's content, refused once it passes `most` bytes.

    Text is also refused once it expands too far. A genome may, as it has long runs of N.
    """
    shared = file.allowance if isinstance(file, Packed) else None
    allowance = shared or Allowance(file, limits.FREE_EXPANSION_BYTES)
    # Each byte read earns more, unless its archive's bytes have earned for it.
    earned = 1 if shared else limits.EXPANSION
    with file.open() as raw:
        head = raw.read(16)
        if head[:4] == BGZF_END[:4] and head[12:14] == b"BC":
            raw.seek(max(file.size - len(BGZF_END), 0))
            if raw.read() != BGZF_END:
                raise InputError(file.name, CUT_SHORT)
        raw.seek(0)
        stream = cast(BinaryIO, igzip.open(raw)) if head[:2] == GZIP else raw  # type: ignore[no-untyped-call]
        total = read = 0
        # A buffer is allocated whole, which a small file would spend most of its time on.
        size = min(BLOCK_BYTES, max(64 * file.size, 1 << 17))
        while True:
            try:
                chunk = stream.read(size)
            except (EOFError, igzip.BadGzipFile, isal_zlib.error):  # type: ignore[misc]
                raise InputError(file.name, CUT_SHORT) from None
            if not chunk:
                return
            total += len(chunk)
            check_size(file, total, most)
            before, read = read, raw.tell()
            if is_text:
                allowance.spend(len(chunk) - earned * (read - before))
            progress(read / max(file.size, 1), f"Reading {file.name}")
            yield chunk


def check_size(file: InputFile, size: int, most: int) -> None:
    if size > most:
        raise InputError(file.name, f"it holds more than the limit of {most >> 20:,} MB")


def line_blocks(file: InputFile, *, progress: Progress = no_progress) -> Iterator[bytes]:
    """The file's text in blocks of whole lines. The last may lack its line break."""
    source = chunks(file, most=limits.FILE_BYTES, progress=progress, is_text=True)
    pending = next(source, b"").removeprefix(b"\xef\xbb\xbf")
    if pending.startswith(ZIP):
        yield only_sheet(file)
        return
    if b"\0" in pending[:1024]:
        raise InputError(
            file.name,
            "this is not UTF-8 text, plain or gzipped. Convert a BCF to VCF, or save an .xls or a "
            "UTF-16 file as .xlsx or 'CSV UTF-8'",
        )
    if b"\n" not in pending and b"\r" in pending[:-1]:  # as Excel for Mac ends lines
        pending = pending.replace(b"\r", b"\n")
        source = (chunk.replace(b"\r", b"\n") for chunk in source)
    for chunk in source:
        end = pending.rfind(b"\n") + 1
        if len(pending) - end > limits.LINE_BYTES:
            raise InputError(file.name, f"a line is longer than {limits.LINE_BYTES >> 20} MB")
        if end:
            yield pending[:end]
        pending = pending[end:] + chunk
    if pending:
        yield pending
