"""The sheets of an .xlsx workbook, as tab-separated text whose lines are their rows."""

import marshal
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

from sigatlas import limits
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile
from sigatlas.reading.expansion import most_expanded

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
"""The last two are for an unknown compression and a password."""

_CHILD = Path(__file__).with_name("workbook_child.py")
_DAMAGED = "the workbook is incomplete or damaged"
_MEMORY = 4 << 30
_SECONDS = 300


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.NameToInfo


def _content(file: InputFile) -> bytes:
    with file.open() as stream:
        try:
            archive = zipfile.ZipFile(stream)
        except (*ZIP_ERRORS, ValueError):
            raise InputError(file.name, _DAMAGED) from None
        if not is_workbook(archive):
            raise InputError(file.name, "this is an archive, where one table is needed")
        expanded = sum(member.file_size for member in archive.infolist())
        if max(expanded, file.size) > limits.WORKBOOK_BYTES:
            problem = f"it holds more than the limit of {limits.WORKBOOK_BYTES >> 20:,} MB"
            raise InputError(file.name, f"{problem}. Save it as text")
        stream.seek(0)
        return stream.read()


def sheets(file: InputFile) -> Iterator[tuple[str, bytes]]:
    """The visible sheets that hold anything. They are read in a process with capped memory."""
    memory = min(_MEMORY, (512 << 20) + most_expanded(file))
    command = [sys.executable, "-P", *map(str, (_CHILD, limits.WORKBOOK_CELLS, memory, _SECONDS))]
    child = subprocess.run(command, input=_content(file), capture_output=True)
    if child.returncode < 0 or child.stderr.rstrip().endswith(b"too large"):
        problem = f"a sheet spans over {limits.WORKBOOK_CELLS:,} cells, the limit"
        raise InputError(file.name, f"{problem}, or takes too much memory. Save it as text")
    if child.stderr.rstrip().endswith(b"damaged"):
        raise InputError(file.name, _DAMAGED)
    child.check_returncode()
    yield from ((name, text) for name, text in marshal.loads(child.stdout) if text.strip())


def only_sheet(file: InputFile) -> bytes:
    found = dict(sheets(file))
    if len(found) > 1:
        problem = f"it has several sheets ({listed(list(found))}), where one table is needed"
        raise InputError(file.name, f"{problem}. Save that sheet by itself")
    return next(iter(found.values()), b"")
