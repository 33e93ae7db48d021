"""A matrix's cells as a catalogue's counts, or as signatures' probabilities."""

from contextlib import suppress

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.catalogue import Catalogue
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile
from sigatlas.kernels import Bools, Floats
from sigatlas.names import distinct, stem
from sigatlas.reading.archives import members
from sigatlas.reading.matrix import Matrix, NoMatrixError, is_total, read_matrix
from sigatlas.reading.streams import line_blocks
from sigatlas.reading.table import GROUPED
from sigatlas.signatures import SetInfo, Signature, SignatureSet


def _require(matrix: Matrix, fine: Bools, problem: str) -> None:
    if not fine.all():
        raise matrix.refuse(int(np.argmin(fine)), problem)


def _numbers(matrix: Matrix, cells: pl.Series) -> Floats:
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.has_nulls():
        numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    values = numbers.to_numpy().reshape(matrix.positions.shape)
    _require(matrix, np.isfinite(values), "a number is needed, and 0 for none")
    _require(matrix, values >= 0, "it cannot be negative")
    return values


def _ungrouped(matrix: Matrix, cells: pl.Series) -> pl.Series:
    """Read 1,234 as a count of 1234, where the rest of the table shows that it is one."""
    plain = cells.cast(pl.UInt64, strict=False)
    if not plain.has_nulls():
        return cells
    grouped = cells.str.contains(GROUPED)
    # If every cell has three digits after a mark, those are decimals.
    if not (plain > 0).any() or not (grouped | plain.is_not_null()).all():
        return cells
    decimal_mark = "," if matrix.separator == ";" else "."
    _require(
        matrix,
        ~cells.str.contains(decimal_mark, literal=True).to_numpy(),
        "that may be a fraction or a count in thousands. Save whole counts with no separators",
    )
    return cells.str.replace_all(r"\D", "")


def _without_total(names: list[str], values: Floats) -> tuple[list[str], Floats]:
    """A spreadsheet's sum of the others is no sample, and no signature."""
    for row, name in enumerate(names):
        if (
            is_total(name)
            and len(names) > 1
            and np.allclose(2 * values[row], values.sum(axis=0), atol=1e-5)
        ):
            return names[:row] + names[row + 1 :], np.delete(values, row, axis=0)
    return names, values


def as_catalogue(matrix: Matrix) -> Catalogue:
    if len(matrix.names) > limits.SAMPLES:
        raise InputError(matrix.grid.file, f"it has over {limits.SAMPLES:,} samples, the limit")
    values = _numbers(matrix, _ungrouped(matrix, matrix.cells()))
    _require(
        matrix,
        np.abs(values - np.rint(values)) < 1e-6,
        "a catalogue holds whole counts of mutations. Proportions cannot be fitted, as the "
        "intervals depend on how many mutations there are",
    )
    too_many = values.sum(axis=1) > limits.MUTATIONS
    if too_many.any():
        name = matrix.names[int(too_many.argmax())]
        raise InputError(matrix.grid.file, f"{name} has over {limits.MUTATIONS:,} mutations")
    names, values = _without_total(matrix.names, values)
    return Catalogue(matrix.type, names, np.rint(values).astype(np.int64))


def _only_matrix(file: InputFile) -> Matrix:
    """A workbook may have other sheets beside it."""
    found: dict[str, Matrix] = {}
    for member, _ in members(file):
        with suppress(NoMatrixError):
            found[member.name] = read_matrix(member, line_blocks(member))
        if len(found) > 1:
            problem = (
                f"both {' and '.join(found)} have channels. Save the one that you want by itself"
            )
            raise InputError(file.name, problem)
    if not found:
        raise NoMatrixError(file.name)
    return found.popitem()[1]


def read_counts(file: InputFile) -> Catalogue:
    """A file that is known to be a catalogue."""
    return as_catalogue(_only_matrix(file))


def read_signatures(file: InputFile) -> SignatureSet:
    """A file of signatures, either way round. Each is scaled to sum to 1."""
    matrix = _only_matrix(file)
    names = matrix.names
    if len(names) > limits.SIGNATURES:
        raise InputError(file.name, f"it has over {limits.SIGNATURES} signatures, the limit")
    headings = ["sample", "unassigned", *names]
    if taken := [old for old, new in zip(headings, distinct(headings), strict=True) if old != new]:
        raise InputError(file.name, f"the name {listed(taken)} is repeated or reserved. Change it")
    values = _numbers(matrix, matrix.cells().str.strip_suffix("%"))
    _require(matrix, values < 1e100, "that is too large")
    names, values = _without_total(names, values)
    totals = values.sum(axis=1)
    if empty := [name for name, total in zip(names, totals, strict=True) if total == 0]:
        raise InputError(file.name, f"{listed(empty)} is zero in every channel. Remove it")
    profiles = values / totals[:, None]
    seen: dict[bytes, str] = {}
    for name, profile in zip(names, profiles, strict=True):
        twin = seen.setdefault(profile.round(12).tobytes(), name)
        if twin != name:
            problem = f"{twin} and {name} are identical, so no fit can tell them apart. Remove one"
            raise InputError(file.name, problem)
    info = SetInfo(file.name, stem(file.name), [matrix.type.id])
    return SignatureSet(info, matrix.type, [Signature(name) for name in names], profiles)
