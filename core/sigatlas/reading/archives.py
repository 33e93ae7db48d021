"""The files inside a zip or a tar, and the sheets of a workbook. Nothing is unpacked by name."""

import bz2
import io
import lzma
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO, BinaryIO, NamedTuple, cast

from isal import igzip, isal_zlib

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.files import InputFile, is_hidden
from sigatlas.names import relative, tidy
from sigatlas.reading.expansion import Allowance, Packed, most_expanded
from sigatlas.reading.streams import CUT_SHORT, GZIP, ZIP, check_size
from sigatlas.reading.workbooks import ZIP_ERRORS, is_workbook, sheets

NAMED_AS_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tar\.\w+|xlsx)$", re.I)
"""A guess, for when the content is not at hand."""

_ISAL_ERROR = cast(type[Exception], isal_zlib.error)
_ERRORS = (*ZIP_ERRORS, tarfile.TarError, OSError, lzma.LZMAError, _ISAL_ERROR)
_OTHER_COMPRESSIONS: dict[bytes, Callable[[BinaryIO], io.BufferedIOBase]] = {
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ": lzma.LZMAFile,
}
_ZIP_DIRECTORY_BYTES = 32 << 20
_TAR_HEADER_BYTES = 1 << 20
_IN_MEMORY = 64 << 20
_DEEPEST = 3

Member = tuple[InputFile, float]
"""A file, which can be read until the next is asked for, and the share that came before it."""


class Part(NamedTuple):
    """One of `total` runs of an archive's files, which together hold each file once."""

    number: int
    total: int

    def offset(self, share: float) -> float:
        """Where a share of the archive lies: from 0 to under 1 inside this part."""
        return min(share, 0.999) * self.total - self.number


WHOLE = Part(0, 1)


@dataclass
class _Budget:
    """Shared by an archive and all those inside it."""

    archive: InputFile
    allowance: Allowance
    entries: int = 0
    size: int = 0
    has_files: bool = False

    def spend(self, size: int) -> None:
        self.entries, self.size = self.entries + 1, self.size + size
        check_size(self.archive, self.size, limits.FILE_BYTES)
        self.allowance.spend(size)
        if self.entries > 4 * limits.FILES:  # with folders and hidden files
            raise InputError(self.archive.name, f"it has over {limits.FILES:,} files, the limit")


@dataclass
class _Metered:
    """A stream that gives only so much, as zipfile and tarfile read a header of any size whole."""

    archive: str
    stream: IO[bytes] | io.BufferedIOBase
    left: int

    def read(self, size: int = -1) -> bytes:
        content = self.stream.read(size if 0 <= size <= self.left else self.left + 1)
        self.left -= len(content)
        if self.left < 0:
            raise InputError(self.archive, "its list of files is far longer than any real one")
        return content

    def __getattr__(self, name: str) -> object:
        return getattr(self.stream, name)


def members(file: InputFile, part: Part = WHOLE) -> Iterator[Member]:
    """The file itself, if it is no archive. An `InputError` here refuses it whole."""
    budget = _Budget(file, Allowance(file, most_expanded(file)))
    for member in _members(file, budget, 1, part):
        yield member
        budget.allowance.spend(0)  # A gzipped member may have used it up while it was read.
    if not budget.has_files and part.number == part.total - 1:
        raise InputError(file.name, "it holds no files or sheets")


def _members(file: InputFile, budget: _Budget, depth: int, part: Part) -> Iterator[Member]:
    with file.open() as raw:
        head = raw.read(512)
        if is_gzip := head.startswith(GZIP):
            with suppress(_ISAL_ERROR):
                head = isal_zlib.decompressobj(31).decompress(head + raw.read(4096), 512)
        is_zip = head.startswith((ZIP, b"PK\x05\x06")) and not is_gzip
        is_tar = head[257:262] == b"ustar" or head.startswith(tuple(_OTHER_COMPRESSIONS))
    if not (is_zip or is_tar) or depth > _DEEPEST:
        budget.has_files = True
        yield from [(file, 0)] * (part.number == 0)
        return
    entries = _zip(file, budget, part) if is_zip else _tar(file, budget, part)
    for entry, share in entries:
        entry = Packed(entry.name, entry.size, entry.open, allowance=budget.allowance)
        yield from ((inner, share) for inner, _ in _members(entry, budget, depth + 1, WHOLE))


def _spooled(archive: InputFile, name: str, source: IO[bytes], share: float) -> Iterator[Member]:
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:
        shutil.copyfileobj(source, spool)

        def reopen() -> BinaryIO:
            spool.seek(0)
            return cast(BinaryIO, nullcontext(spool))

        yield InputFile(relative(f"{archive.name}/{name}"), spool.tell(), reopen), share


def _zip(file: InputFile, budget: _Budget, part: Part) -> Iterator[Member]:
    try:
        with file.open() as raw:
            stream = _Metered(file.name, raw, _ZIP_DIRECTORY_BYTES)
            archive = zipfile.ZipFile(cast(BinaryIO, stream))
            stream.left = limits.FILE_BYTES
            if is_workbook(archive):
                budget.has_files |= part.number > 0
                yield from _sheets(file, budget) if part.number == 0 else ()
                return
            entries = archive.infolist()
            for entry in entries:
                budget.spend(entry.file_size)
                if not (entry.filename and 0 <= entry.header_offset < file.size):
                    raise InputError(file.name, CUT_SHORT)
                if entry.flag_bits & 1:
                    raise InputError(file.name, "it has a password. Pack it again without one")
                # zipfile decompresses the other methods with no bound on memory.
                if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    problem = "it is not compressed by Deflate. Pack it again as a usual zip"
                    raise InputError(file.name, problem)
            for index, entry in enumerate(entries):
                if entry.is_dir() or is_hidden(entry.filename):
                    continue
                if 0 <= (share := part.offset(index / len(entries))) < 1:
                    with archive.open(entry) as source:
                        yield from _spooled(file, entry.filename, source, share)
                else:
                    budget.has_files = True
    except (*ZIP_ERRORS, lzma.LZMAError, ValueError):
        raise InputError(file.name, CUT_SHORT) from None


def _sheets(file: InputFile, budget: _Budget) -> Iterator[Member]:
    found = sheets(file)
    first = list(islice(found, 2))
    for name, text in chain(first, found):
        budget.spend(len(text))
        yield InputFile.of(relative(f"{file.name}/{name}") if first[1:] else file.name, text), 0


def _decompressed(raw: BinaryIO, head: bytes) -> IO[bytes] | io.BufferedIOBase:
    if head.startswith(GZIP):
        return cast(BinaryIO, igzip.open(raw))  # type: ignore[no-untyped-call]
    for start, reader in _OTHER_COMPRESSIONS.items():
        if head.startswith(start) and head[257:262] != b"ustar":
            return reader(raw)
    return raw


def _entries(
    archive: tarfile.TarFile, stream: _Metered, budget: _Budget
) -> Iterator[tarfile.TarInfo]:
    while entry := archive.next():
        budget.allowance.spend(_TAR_HEADER_BYTES - stream.left)
        budget.spend(abs(entry.size))
        stream.left = entry.size
        yield entry
        stream.left = _TAR_HEADER_BYTES
        archive.members.clear()  # type: ignore[attr-defined]


def _tar(file: InputFile, budget: _Budget, part: Part) -> Iterator[Member]:
    is_gzip = False
    try:
        with file.open() as raw:
            head = raw.read(512)
            is_gzip = head.startswith(GZIP)
            # A gzip ends with its content's size, modulo 4 GB. A wrong one only makes parts uneven.
            raw.seek(max(file.size - 4, 0))
            size = max(file.size, int.from_bytes(raw.read(), "little") * is_gzip)
            raw.seek(0)
            stream = _Metered(file.name, _decompressed(raw, head), _TAR_HEADER_BYTES)
            with tarfile.TarFile(fileobj=cast(BinaryIO, stream)) as archive:
                for entry in _entries(archive, stream, budget):
                    if (share := part.offset(entry.offset / size)) >= 1:
                        return
                    if share < 0:
                        budget.has_files |= entry.isfile() and not is_hidden(entry.name)
                    elif entry.isfile() and not is_hidden(entry.name):
                        source = archive.extractfile(entry) or io.BytesIO()
                        yield from _spooled(file, entry.name, source, share)
                    elif (entry.islnk() or entry.issym()) and not is_hidden(entry.name):
                        problem = (
                            f"{tidy(entry.name)} is a link. Pack the files themselves (tar -h)"
                        )
                        raise InputError(file.name, problem)
                # tarfile takes a cut between two files for the end, which is a block of zeros.
                rest = stream.stream
                rest.seek(archive.offset)
                if not rest.read(1 << 24).startswith(bytes(tarfile.BLOCKSIZE)):
                    raise InputError(file.name, CUT_SHORT)
    except _ERRORS as error:
        if isinstance(error, OSError) and error.errno:  # the machine's fault, and not the file's
            raise
        problem = f"{CUT_SHORT}. Only a tar may be compressed by bzip2 or xz"
        raise InputError(file.name, CUT_SHORT if is_gzip else problem) from None
