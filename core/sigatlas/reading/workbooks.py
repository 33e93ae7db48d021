"""The sheets of an .xlsx workbook, as tab-separated text whose lines are their rows."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

from sigatlas import limits
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError)
"""The last two are for an unknown compression and a password."""

_COLUMN = re.compile(rb"""\sr=["']([A-Za-z]+)""")
_ROW = re.compile(rb"""\sr=["'][A-Za-z]*(\d{4,9})""")
_BREAKS = str.maketrans("\t\r\n", "   ")


def is_workbook(archive: zipfile.ZipFile) -> bool:
    return "xl/workbook.xml" in archive.NameToInfo


def _check_size(file: InputFile, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell could cost gigabytes."""
    if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
        problem = f"it holds more than the limit of {limits.WORKBOOK_BYTES >> 20:,} MB"
        raise InputError(file.name, f"{problem}. Save it as text")
    for name in archive.namelist():
        content = archive.read(name) if "/worksheets/" in name else b""
        last = max(set(_COLUMN.findall(content)), key=lambda c: (len(c), c), default=b"A")
        width = sum((letter & 31) * 26**power for power, letter in enumerate(last[::-1][:9]))
        if width * max(map(int, set(_ROW.findall(content))), default=1_000) > limits.WORKBOOK_CELLS:
            problem = f"a sheet spans over {limits.WORKBOOK_CELLS:,} cells, the limit"
            raise InputError(file.name, f"{problem}. Save it as text")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value).translate(_BREAKS)


def _text(sheet: "CalamineSheet") -> bytes:
    above = "\n" * (sheet.start or (0, 0))[0]
    return (above + "".join("\t".join(map(_cell, r)) + "\n" for r in sheet.to_python())).encode()


def sheets(file: InputFile) -> Iterator[tuple[str, bytes]]:
    """The visible sheets that hold anything."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        with file.open() as stream:
            archive = zipfile.ZipFile(stream)
            if not is_workbook(archive):
                raise InputError(file.name, "this is an archive, where one table is needed")
            _check_size(file, archive)
            stream.seek(0)
            book = CalamineWorkbook.from_filelike(stream)
        for each in book.sheets_metadata:
            shown = (each.typ, each.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
            sheet = book.get_sheet_by_name(each.name, load_merged_cells=False) if shown else None
            if sheet and (text := _text(sheet)).strip():
                yield each.name, text
    except (*ZIP_ERRORS, CalamineError):
        raise InputError(file.name, "the workbook is incomplete or damaged") from None


def only_sheet(file: InputFile) -> bytes:
    found = dict(sheets(file))
    if len(found) > 1:
        problem = f"it has several sheets ({listed(list(found))}), where one table is needed"
        raise InputError(file.name, f"{problem}. Save that sheet by itself")
    return next(iter(found.values()), b"")
