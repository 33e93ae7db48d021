"""Tables of exposures: samples against the signatures of a known set, either way round."""

import re
from dataclasses import dataclass
from itertools import islice, pairwise, zip_longest

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile
from sigatlas.kernels import Floats
from sigatlas.names import loose
from sigatlas.reading.grid import SEPARATORS, Row, decode, rows
from sigatlas.reading.matrix import SAMPLE_HEADING, is_total
from sigatlas.reading.sheets import ORGAN
from sigatlas.reading.streams import line_blocks
from sigatlas.signatures import SignatureSet

_SEARCH_ROWS = 60
_GROUPED = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_NUMBER = re.compile(r"-?[\d.,]+([eE][-+]?\d+)?")
# Headings, as `loose` writes them.
_ORGAN = re.compile(ORGAN.replace(" ", "|"))
_DONOR = re.compile(r"(donor|patient)s?(id)?")
_NO_SIGNATURE = re.compile(r"|x|index|unnamed\d+|accuracy|cosine|mutations|unassigned|unknown")


@dataclass(frozen=True)
class Exposures:
    samples: list[str]
    names: list[str]
    values: Floats
    """(samples, signatures), in the set's order. A signature that the table lacks is 0."""
    organs: list[str] | None
    donors: list[str] | None
    """These two as the table writes them, if it has such columns."""
    first_column: tuple[str, list[str]] | None = None
    """Its heading and cells, where no column of names was found and `samples` counts the rows."""


def _table(file: InputFile, known: set[str]) -> tuple[list[str], list[Row]]:
    """The header, and a row for each sample."""
    text = decode(file, line_blocks(file))
    for separator in SEPARATORS:
        top = [cells for _, cells in islice(rows(file, text, separator), _SEARCH_ROWS)]
        across = [i for i, cells in enumerate(top) if len(known & set(map(loose, cells))) > 1]
        down = [i for i, cells in enumerate(top) if len(cells) > 1 and loose(cells[0]) in known]
        if not across and not (len(down) > 1 and down[0]):
            continue
        first = across[0] if across else down[0] - 1
        (_, header), *body = islice(rows(file, text, separator), first, None)
        is_short = all(len(cells) == len(header) + 1 for _, cells in body)
        if is_short and any(cells[-1].strip() for _, cells in body):
            header = ["", *header]  # R leaves out the heading of its row names.
        if across:
            return header, body
        names, *columns = zip_longest(header, *(cells for _, cells in body), fillvalue="")
        return ["sample", *names[1:]], [(0, list(each)) for each in columns if any(each)]
    raise InputError(file.name, "no row or column holds the names of the set's signatures")


def _own_names(file: InputFile) -> list[str]:
    """The headings over numbers, in a table that has a row for each sample."""
    text = decode(file, line_blocks(file))
    for separator in SEPARATORS:
        top = [cells for _, cells in islice(rows(file, text, separator), _SEARCH_ROWS)]
        for header, row in pairwise(cells for cells in top if sum(map(bool, cells)) > 1):
            whole = row if row[-1].strip() else row[: len(header)]
            pairs = zip(header[::-1], whole[::-1], strict=False)
            names = [name.strip() for name, cell in pairs if _NUMBER.fullmatch(cell.strip())][::-1]
            others = (_NO_SIGNATURE, SAMPLE_HEADING, _DONOR)
            names = [
                n
                for n in names
                if not is_total(n) and not any(p.fullmatch(loose(n)) for p in others)
            ]
            if len(names) > 1:
                return names
    raise InputError(file.name, "it needs a row for each sample, and two or more signatures")


def read_exposures(file: InputFile, signatures: SignatureSet | None = None) -> Exposures:
    """Mutations or shares. Columns of text, and of totals or the unassigned rest, are skipped.

    With no set, every other column is a signature.
    """
    names = signatures.names if signatures else _own_names(file)
    if len(names) > limits.SAMPLES // 10:
        raise InputError(file.name, f"it has over {limits.SAMPLES // 10:,} columns, the limit")
    keys = {loose(name): column for column, name in enumerate(names)}
    header, body = _table(file, set(keys))
    body = [(line, cells) for line, cells in body if not is_total(cells[0])]
    if not 0 < len(body) <= limits.SAMPLES:
        raise InputError(file.name, f"it needs from 1 to {limits.SAMPLES:,} samples")
    for line, cells in body:
        if any(map(str.strip, cells[len(header) :])):
            raise InputError(file.name, "this row has more cells than the header", line=line)

    values = np.zeros((len(body), len(keys)))
    text: dict[str, list[str]] = {}
    seen, foreign, marked = set(), [], []
    for index, heading in enumerate(header):
        key = loose(heading)
        cells = [row[index].strip() if index < len(row) else "" for _, row in body]
        numbers = pl.Series(cells).str.replace(",", ".").cast(pl.Float64, strict=False).to_numpy()
        if key in keys:
            if key in seen:
                raise InputError(file.name, f"{heading} is there twice")
            seen.add(key)
            _check(file, heading, cells, numbers, body)
            values[:, keys[key]] = numbers
            marked += [cell for cell in cells if not cell.isdigit()]
        elif np.isnan(numbers).all() or any(p.fullmatch(key) for p in (SAMPLE_HEADING, _DONOR)):
            text.setdefault(key, cells)
        elif not (_NO_SIGNATURE.fullmatch(key) or is_total(heading)):
            foreign.append(heading)
    if foreign:
        if not signatures:
            raise InputError(file.name, f"{listed(foreign)} has no number in its first row")
        problem = f"{listed(foreign)} is no signature of {signatures.info.id}"
        raise InputError(file.name, f"{problem}. Choose their set, or remove the column")
    if marked and all(map(_GROUPED.fullmatch, marked)):
        problem = f"{marked[0]} may be a fraction or in thousands. Save it with no separators"
        raise InputError(file.name, problem)

    def take(pattern: re.Pattern[str]) -> list[str] | None:
        return next((text.pop(key) for key in list(text) if pattern.fullmatch(key)), None)

    organs, donors = take(_ORGAN), take(_DONOR)
    numbered = [str(row + 1) for row in range(len(body))]
    samples = take(SAMPLE_HEADING) or next(iter(text.values()), donors or numbered)
    first = header[0].strip(), [row[0].strip() for _, row in body]
    return Exposures(samples, names, values, organs, donors, first if samples is numbered else None)


def _check(file: InputFile, name: str, cells: list[str], numbers: Floats, body: list[Row]) -> None:
    faulty = ~(np.isfinite(numbers) & (numbers >= 0))
    if faulty.any():
        row = int(faulty.argmax())
        problem = f"{name} has {cells[row][:40]!r}: a number of 0 or more is needed"
        raise InputError(file.name, problem, line=body[row][0])
