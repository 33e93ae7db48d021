"""Find a channel-labelled matrix in a table, whichever way round it lies."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, islice

import numpy as np
import polars as pl

from sigatlas.channels import CLASSES, MutationClass
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile
from sigatlas.kernels import Ints
from sigatlas.names import loose, stem, tidy
from sigatlas.reading.grid import SEPARATORS, Grid, Row, decode, rows
from sigatlas.reading.labels import channel_of, looks_like_label
from sigatlas.tables import unescaped

_TOTAL = re.compile(r"(grand|row|col|column)?(total|sum)s?(mutations|counts?|snvs)?|all")
# Headings, as `loose` writes them.
SAMPLE_HEADING = re.compile(r"(tumou?r)?samples?(id|names?|barcode)?")
_NAME_HEADING = re.compile(r"(signature|specimen|tumou?r|patient|donor|case)s?(id|name)?|id|name")
_CORNER = re.compile(r"(somatic)?(mut|mutation|substitution)?(type|channel|context|sample(id)?)s?")
_INDEX_HEADING = re.compile(r"|unnamed\d+|x|index|order|row|\d")
_NUMBER = re.compile(r"[-+]?[.,]?\d[\d.,]*(e[-+]?\d+)?", re.IGNORECASE)
# How far down the header may lie, and how many channels there show that it was found.
_SEARCH_ROWS = 60
_ENOUGH_LABELS = 4
_MOST_FACTS = 200


class NoMatrixError(InputError):
    def __init__(self, file: str) -> None:
        super().__init__(file, "no channel labels, such as A[C>A]A, were found")


@dataclass(frozen=True)
class Matrix:
    type: MutationClass
    names: list[str]
    """The samples or signatures."""
    grid: Grid
    positions: Ints
    """(names, channels): where each value lies in the grid."""
    separator: str
    layout: str
    ignored: list[str]
    """Headings of the text columns beside the matrix."""
    facts: dict[str, list[str]] = field(default_factory=dict)
    """Where samples are in rows, those columns' cells."""

    def cells(self) -> pl.Series:
        return self.grid.take(self.positions)

    def refuse(self, cell: int, problem: str) -> InputError:
        """An error about one of `cells()`."""
        row, channel = divmod(cell, len(self.type.labels))
        position = int(self.positions[row, channel])
        value = self.grid.cells[position]
        shown = repr(value[:40]) if value else "an empty cell"
        return InputError(
            self.grid.file,
            f"{self.names[row]} has {shown} for {self.type.labels[channel]}: {problem}",
            line=self.grid.lines[position // self.grid.width],
        )


def read_matrix(file: InputFile, blocks: Iterable[bytes]) -> Matrix:
    text = decode(file, blocks)
    for separator in SEPARATORS:
        if separator not in text:
            continue
        body = rows(file, text, separator)
        try:
            top = list(islice(body, _SEARCH_ROWS))
        except InputError:
            continue  # Another separator may make sense of it.
        for index, (_, cells) in enumerate(top):
            if len(cells) < 2000 and _count_labels(cells) >= _ENOUGH_LABELS:
                below = top[index + 1 :]
                header = _header(top[index], below)
                grid = Grid.of(file.name, chain(below, body), len(header))
                return _channels_across(grid, header, separator)
        if found := _label_columns(top):
            columns, first = found
            if first == 0:
                raise InputError(
                    file.name,
                    "the columns have no names. Add a header row above the first channel",
                    line=top[first][0],
                )
            at = _header_index(top[:first], len(top[first][1]))
            header = _header(top[at], top[first:])
            # Rows of units or groups may follow the header. Rows of numbers must be channels.
            between = [row for row in top[at + 1 : first] if _is_numbers(row[1][1:])]
            grid = Grid.of(file.name, chain(between, top[first:], body), len(header))
            return _channels_down(grid, header, columns, separator)
    raise NoMatrixError(file.name)


def _count_labels(cells: Iterable[str]) -> int:
    return sum(bool(channel_of(cell)) for cell in cells)


def _label(cells: list[str], columns: slice) -> str:
    return " ".join(cell.strip() for cell in cells[columns])


def _label_columns(top: list[Row]) -> tuple[slice, int] | None:
    """The one to four columns that label the rows, and the first row with a label."""
    width = max((len(cells) for _, cells in top), default=0)
    starts = dict.fromkeys([*range(min(width, 200)), *range(max(width - 2, 0), width)])
    for columns in (slice(start, start + span) for start in starts for span in (1, 2, 4)):
        labels = [_label(cells, columns) for _, cells in top]
        if _count_labels(labels) >= _ENOUGH_LABELS:
            meant = (channel_of(label) or looks_like_label(label) for label in labels)
            return columns, next(index for index, yes in enumerate(meant) if yes)
    return None


def is_total(name: str) -> bool:
    return bool(_TOTAL.fullmatch(loose(name)))


def _is_numbers(cells: list[str]) -> bool:
    filled = [cell.strip() for cell in cells if cell.strip()]
    return bool(filled) and all(map(_NUMBER.fullmatch, filled))


def _header_index(above: list[Row], width: int) -> int:
    """The header, among titles, comments, totals and rows of units or groups."""

    def fitness(index: int) -> tuple[int, ...]:
        cells = above[index][1]
        corner = loose(cells[0]) if len(cells) >= width else ""
        names = len(set(map(loose, cells[len(cells) >= width :])) - {""})
        is_comment = cells[0][:1] == "#" or len(cells) > width or len(cells) < width - 1
        return (
            bool(names and _CORNER.fullmatch(corner)),
            not is_comment and not (corner and _is_numbers(cells[1:])),
            names,
            not corner and width > 2,
            -index if width > 2 else index,
        )

    return max(range(len(above)), key=fitness)


def _filled_width(cells: list[str]) -> int:
    return next((size for size in range(len(cells), 0, -1) if cells[size - 1].strip()), 0)


def _header(row: Row, below: list[Row]) -> list[str]:
    header = [unescaped(tidy(cell)) for cell in row[1]]
    # R leaves out the heading of its row names.
    is_short = below and all(
        _filled_width(cells) == _filled_width(header) + 1 for _, cells in below
    )
    heads_labels = below and channel_of(below[0][1][0]) and _CORNER.fullmatch(loose(header[0]))
    if is_short and header[0] and not heads_labels:
        return ["", *header]
    return header


def _channel_order(
    file: str, labels: list[str], lines: list[int] | None
) -> tuple[MutationClass, Ints]:
    """The class, and where each of its channels stands in `labels`."""
    found = [channel_of(label) for label in labels]
    mutation_class = CLASSES[Counter(chain(*found)).most_common(1)[0][0]]
    order = np.full(len(mutation_class.labels), -1)
    for index, (label, channels) in enumerate(zip(labels, found, strict=True)):
        line, channel = lines[index] if lines else None, channels.get(mutation_class.id)
        if channel is None:
            problem = f"{label[:60]!r} is not a channel of {mutation_class}. Correct or remove it"
            raise InputError(file, problem, line=line)
        if order[channel] >= 0:
            raise InputError(file, f"the channel {label} appears twice", line=line)
        order[channel] = index
    if missing := [mutation_class.labels[index] for index in np.flatnonzero(order < 0)]:
        problem = f"these channels of {mutation_class} are missing: {listed(missing)}"
        raise InputError(file, f"{problem}. Add them, with 0 where there are no mutations")
    return mutation_class, order


def _is_row_numbers(cells: list[str]) -> bool:
    return any(cells == [str(start + row) for row in range(len(cells))] for start in (0, 1))


def _holds_values(cells: list[str]) -> bool:
    """An index has whole numbers, and none of them twice."""
    is_index = all(map(str.isdigit, cells)) and len(set(cells)) == len(cells)
    return _is_numbers(cells) and not is_index


def _channels_down(grid: Grid, header: list[str], columns: slice, separator: str) -> Matrix:
    parts = [grid.column(index) for index in range(grid.width)[columns]]
    labels = [" ".join(cells).strip() for cells in zip(*parts, strict=True)]
    kept = [row for row, label in enumerate(labels) if not is_total(label)]
    kept = [row for row in kept if not labels[row].startswith("#")]
    mutation_class, order = _channel_order(
        grid.file, [labels[row] for row in kept], [grid.lines[row] for row in kept]
    )
    starts = np.array(kept)[order] * grid.width

    # A column is text when it holds no number at all. One bad cell among numbers is an error.
    first_cells = grid.take(starts[0] + np.arange(grid.width)).to_list()
    values, ignored = [], []
    for index, heading in enumerate(header):
        if index in range(grid.width)[columns]:
            continue
        is_index = bool(_INDEX_HEADING.fullmatch(loose(heading)))
        if not is_index and index > columns.start and _NUMBER.fullmatch(first_cells[index]):
            values.append(index)
            continue
        cells = grid.take(np.sort(starts) + index).to_list()
        # An index stands first, in any order, or elsewhere as the rows' numbers.
        signs = [is_index, index == 0, _is_row_numbers(cells)]
        if (sum(signs) >= 2 and not _holds_values(cells)) or not (heading or any(cells)):
            continue
        if any(map(_NUMBER.fullmatch, cells)) or set(cells) <= {"", "NA", "NaN", "nan"}:
            if not heading:
                raise InputError(grid.file, f"column {index + 1} has numbers and no name")
            values.append(index)
        else:
            ignored.append(heading)
    if not values:
        raise InputError(grid.file, "there is no column of numbers beside the channel labels")
    positions = np.array(values)[:, None] + starts
    names = [header[index] for index in values]
    return Matrix(mutation_class, names, grid, positions, separator, "channels in rows", ignored)


def _channels_across(grid: Grid, header: list[str], separator: str) -> Matrix:
    is_channel = [bool(channel_of(heading)) or looks_like_label(heading) for heading in header]
    values = np.flatnonzero(is_channel)
    mutation_class, order = _channel_order(grid.file, [header[index] for index in values], None)
    if not grid.lines:
        raise InputError(grid.file, "there are no rows under the header")
    others = [index for index, yes in enumerate(is_channel) if not yes]
    column = _name_column(grid, header, others)
    if column is not None:
        names = [unescaped(tidy(name)) for name in grid.column(column)]
    elif len(grid.lines) == 1:
        names = [stem(grid.file)]
    else:
        raise InputError(grid.file, "the rows have no names. Add a column headed 'sample'")
    if "" in names:
        raise InputError(grid.file, "this row has no name", line=grid.lines[names.index("")])
    positions = np.arange(len(names))[:, None] * grid.width + values[order]
    ignored = [header[index] for index in others if index != column and header[index]]
    facts = {
        header[index]: [tidy(cell) for cell in grid.column(index)]
        for index in others[:_MOST_FACTS]
        if header[index] in ignored and not is_total(header[index])
    }
    layout = "channels in columns"
    return Matrix(mutation_class, names, grid, positions, separator, layout, ignored, facts)


def _name_column(grid: Grid, header: list[str], candidates: list[int]) -> int | None:
    """The column headed like names, or else the one that best tells the rows apart."""
    for index in candidates:
        if SAMPLE_HEADING.fullmatch(loose(header[index])):
            return index

    def fitness(index: int) -> tuple[bool, bool, int, bool]:
        cells, heading = grid.column(index), loose(header[index])
        is_index = _is_numbers(cells) and _INDEX_HEADING.fullmatch(heading)
        names = len(set(cells) - {""})
        is_headed = bool(_NAME_HEADING.fullmatch(heading))
        return not is_index and names == len(cells), is_headed, names, not _is_numbers(cells)

    candidates = [index for index in candidates if not is_total(header[index])]
    best = max(candidates, key=fitness, default=None)
    return best if best is not None and fitness(best)[2] else None
