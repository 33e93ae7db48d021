"""Expression matrices, with genes down or across, and GMT files of gene sets."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.kernels import Ints, Singles
from sigatlas.names import distinct, tidy
from sigatlas.reading.grid import SEPARATORS, Grid, decode, rows
from sigatlas.reading.numbers import as_numbers, is_missing
from sigatlas.reading.streams import line_blocks

Places = Callable[[Sequence[str]], list[int]]
"""Gives each wanted sample's place among some names, or -1."""

_SEARCH_ROWS = 60
_LABELS = 2
"""As with a GCT's id and symbol, or cBioPortal's symbol and number."""
_FEWEST_IN_SET = 5
_SYMBOL = re.compile(r"(?!NA$)[A-Z][A-Z\d-]+")
_VERSION = re.compile(r"(?<=^ENSG\d{11})\.\d+$")


def gene_keys(label: str) -> set[str]:
    """`POLQ|10721` and `ENSG00000051341.14` also go by `POLQ` and `ENSG00000051341`."""
    return {_VERSION.sub("", part.strip().upper()) for part in label.split("|")} - {"", "?"}


@dataclass(frozen=True)
class Expression:
    file: str
    genes: list[str]
    """A gene's several names are joined by bars."""
    samples: Ints
    """The places of those that were found, among the wanted ones."""
    values: Singles
    """(genes, samples), with NaN where it is missing."""

    @cached_property
    def _rows(self) -> dict[str, int]:
        order = np.argsort([np.nansum(row) for row in self.values], kind="stable").tolist()
        return {key: row for row in order for key in gene_keys(self.genes[row])}

    def row(self, gene: str) -> int | None:
        """Of the rows with that name, the most expressed."""
        return self._rows.get(_VERSION.sub("", gene.strip().upper()))


def _layout(file: InputFile, text: str, places: Places) -> tuple[str, int, list[str], bool]:
    """The separator, the header's line and cells, and whether the samples lie across."""
    for separator in SEPARATORS:
        top = list(islice(rows(file, text, separator), _SEARCH_ROWS))
        for at, ((line, cells), (_, below)) in enumerate(pairwise(top)):
            # R leaves out the heading of its row names.
            header = [""] * (len(below) == len(cells) + 1 and bool(below[-1])) + cells
            if len(set(places([cell.strip() for cell in header])) - {-1}) > 1:
                return separator, line, header, True
            is_header = sum(map(bool, header[1:])) >= sum(map(bool, below[1:])) > 1
            if is_header and max(places([row[0].strip() for _, row in top[at + 1 :]])) >= 0:
                return separator, line, header, False
    problem = "neither its header nor its first column names the samples of the activities"
    raise InputError(file.name, problem)


def _grids(
    file: InputFile, blocks: Iterator[bytes], separator: str, start: int, width: int
) -> Iterator[Grid]:
    lines = 0
    for block in blocks:
        text = decode(file, [block])
        body = ((lines + line, cells) for line, cells in rows(file, text, separator))
        yield Grid.of(file.name, (row for row in body if row[0] > start), width)
        lines += text.count("\n")


def _numbers(grid: Grid, columns: Ints) -> Singles:
    cells = grid.take(np.arange(len(grid.lines))[:, None] * grid.width + columns)
    values = as_numbers(cells)
    if values.has_nulls():
        faulty = (values.is_null() & ~is_missing(cells)).to_numpy().reshape(-1, len(columns))
        # A row of nothing but text is a second header, as in Firehose's files.
        for row, column in np.argwhere(faulty & ~faulty.all(axis=1, keepdims=True))[:1].tolist():
            problem = f"{cells[row * len(columns) + column][:40]!r} is no number"
            raise InputError(grid.file, problem, line=grid.lines[row])
    found = values.cast(pl.Float32).to_numpy().reshape(-1, len(columns))
    return np.where(np.isinf(found), np.float32("nan"), found)


def read_expression(
    file: InputFile, places: Places, *, progress: Progress = no_progress
) -> Expression:
    """Only the wanted samples are kept."""
    blocks = line_blocks(file, progress=progress)
    first = next(blocks, b"")
    separator, line, header, is_across = _layout(file, decode(file, [first]), places)
    header = [tidy(cell) for cell in header]
    found = np.array(places(header))
    columns = found[found >= 0] if is_across else np.arange(1, len(header))
    labels: list[str] = []
    parts = []
    for grid in _grids(file, chain([first], blocks), separator, line, len(header)):
        names = [grid.column(at) for at in range(min(_LABELS, columns.min()))]
        if len(names) > 1 and as_numbers(pl.Series(names[1], dtype=pl.String)).count():
            del names[1:]
        labels += ["|".join(each) for each in zip(*names, strict=True)]
        parts.append(_numbers(grid, columns))
        if len(labels) * len(columns) > limits.EXPRESSION_CELLS:
            problem = f"it has over {limits.EXPRESSION_CELLS:,} values, the limit"
            raise InputError(file.name, f"{problem}. Keep the genes that are expressed")
    if not labels:
        raise InputError(file.name, "it needs each gene's name in its first column")
    values = _joined(parts)
    if is_across:
        return Expression(file.name, labels, np.flatnonzero(found >= 0), values)
    found = np.array(places(labels))
    return Expression(
        file.name, header[1:], np.flatnonzero(found >= 0), values[found[found >= 0]].T
    )


def _joined(parts: list[Singles]) -> Singles:
    """Each part is released as it is copied."""
    whole = np.empty((end := sum(map(len, parts)), parts[0].shape[1]), np.float32)
    while parts:
        part = parts.pop()
        whole[end - len(part) : end] = part
        end -= len(part)
    return whole


def read_gene_sets(file: InputFile) -> dict[str, list[str]]:
    """A line is a set's name, a description that may be left out, and its genes."""
    text = decode(file, line_blocks(file))
    separator = next((each for each in "\t;," if each in text), " ")
    table = [cells for _, cells in rows(file, text, separator) if cells[0][:1] != "#"]
    table = [[cell.strip() for cell in cells] for cells in table if any(map(str.strip, cells[2:]))]
    first = 1 if all(_SYMBOL.fullmatch(row[1]) and row[1] != row[0] for row in table) else 2
    lines = [(tidy(row[0]), list(filter(None, row[first:]))) for row in table]
    if 2 * sum(len(genes) < _FEWEST_IN_SET for _, genes in lines) > len(lines):
        problem = f"most of its lines have under {_FEWEST_IN_SET} genes. Give each set a line"
        raise InputError(file.name, f"{problem}, not a column")
    if not 0 < len(lines) <= limits.SCORES:
        problem = f"it needs 1 to {limits.SCORES} lines, each a name, a description and genes"
        raise InputError(file.name, f"{problem}, and it has {len(lines):,}")
    return dict(
        zip(distinct(name for name, _ in lines), (genes for _, genes in lines), strict=True)
    )
