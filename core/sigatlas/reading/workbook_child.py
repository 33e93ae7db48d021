"""A program that turns a workbook on its input into its sheets' names and texts on its output.

A sheet is loaded whole, so one stray cell or one long shared text can ask for more memory than the
machine has, and the reader then aborts its process. This process is the one to lose.
"""

import io
import marshal
import sys
from contextlib import suppress

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

_BREAKS = str.maketrans("\t\r\n", "   ")


def _cell(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else repr(value)
    return str(value).translate(_BREAKS)


def _text(sheet: CalamineSheet, most_cells: int) -> bytes:
    if sheet.height * sheet.width > most_cells:
        raise MemoryError
    above = "\n" * (sheet.start or (0, 0))[0]
    return (above + "".join("\t".join(map(_cell, r)) + "\n" for r in sheet.to_python())).encode()


def _sheets(most_cells: int) -> list[tuple[str, bytes]]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(sys.stdin.buffer.read()))
    return [
        (each.name, _text(book.get_sheet_by_name(each.name, load_merged_cells=False), most_cells))
        for each in book.sheets_metadata
        if (each.typ, each.visible) == (SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible)
    ]


def main(most_cells: int, memory: int, seconds: int) -> None:
    with suppress(ImportError):
        import resource

        caps = {resource.RLIMIT_CORE: 0, resource.RLIMIT_CPU: seconds, resource.RLIMIT_DATA: memory}
        for which, most in caps.items():
            with suppress(ValueError, OSError):  # It is lower already, or this system has none.
                resource.setrlimit(which, (most, most))
    try:
        sys.stdout.buffer.write(marshal.dumps(_sheets(most_cells)))
    except BaseException as error:  # A panic in the reader is no Exception.
        is_large = isinstance(error, MemoryError) or "limit exceeded" in str(error)
        sys.exit("too large" if is_large else "damaged")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
