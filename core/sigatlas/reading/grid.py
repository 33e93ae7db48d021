"""Delimited text as a grid of cells."""

import csv
import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.files import InputFile
from sigatlas.kernels import Ints
from sigatlas.reading.expansion import Allowance, most_expanded
from sigatlas.reading.streams import check_size

SEPARATORS = {"\t": "tabs", ",": "commas", ";": "semicolons", "|": "bars", " ": "spaces"}

Row = tuple[int, list[str]]
"""A line number, and the cells on that line."""

_MOST_LACKING = 1_000_000
_CELL_BYTES = 12
"""What a cell counts as against a file's expansion, as it takes far more memory than its text."""


def decode(file: InputFile, blocks: Iterable[bytes]) -> str:
    content = bytearray()
    for block in blocks:
        content += block
        check_size(file, len(content), limits.MATRIX_BYTES)
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        problem = "this is not UTF-8 text. Save it as 'CSV UTF-8'"
        raise InputError(file.name, problem, line=line) from None


def rows(file: InputFile, text: str, separator: str) -> Iterator[Row]:
    """The rows that hold anything."""
    Allowance(file, most_expanded(file)).spend(_CELL_BYTES * text.count(separator))
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield reader.line_num, cells
            if reader.line_num > 4 * limits.SAMPLES:
                raise InputError(file.name, f"it has over {4 * limits.SAMPLES:,} lines")
    except csv.Error as error:
        raise InputError(file.name, f"not a table: {error}", line=reader.line_num) from None


@dataclass(frozen=True)
class Grid:
    """Rows of equal width, as one flat column: Polars is slow on thousands of columns."""

    file: str
    lines: list[int]
    width: int
    cells: pl.Series

    @classmethod
    def of(cls, file: str, body: Iterator[Row], width: int) -> "Grid":
        lines: list[int] = []
        cells, lacking = pl.Series(dtype=pl.String), 0
        while batch := list(islice(body, max(1, 200_000 // width))):
            flat: list[str] = []
            for line, row in batch:
                if any(map(str.strip, row[width:])):
                    problem = f"this row has {len(row)} cells, and the header has {width}"
                    raise InputError(file, problem, line=line)
                lacking += max(width - len(row), 0)
                if lacking > _MOST_LACKING + len(lines) * width // 2:
                    raise InputError(file, "most rows have far fewer cells than the header")
                flat += row[:width] + [""] * (width - len(row))
                lines.append(line)
            cells.append(pl.Series(flat, dtype=pl.String).str.strip_chars())
            if len(cells) > (most := limits.MATRIX_CELLS):
                raise InputError(file, f"it has more than the limit of {most:,} cells")
        return cls(file, lines, width, cells)

    def column(self, index: int) -> list[str]:
        return self.cells.gather_every(self.width, index).to_list()

    def take(self, positions: Ints) -> pl.Series:
        """Cells by their position, row * width + column."""
        return self.cells.gather(np.ravel(positions))
