"""Whether a VCF sample carries an allele, from its genotype and its allele depths."""

import re
from collections.abc import Callable
from enum import IntFlag
from itertools import islice, starmap

import numpy as np
import polars as pl

from sigatlas.kernels import Bools, Bytes
from sigatlas.tables import encode


class Support(IntFlag):
    """How much it takes to carry an allele depends on the column's role."""

    ALONE = 1
    """For a file's only tumour: the caller wrote the record, and nothing speaks against it."""
    AMONG = 2
    """For one tumour of several: something speaks for it."""
    INHERITED = 4
    """For a normal: it is called there, or has the reads of a germline variant."""


_ENOUGH_READS = 3
_SOMATIC_FRACTION = 0.02
_STRAY_FRACTION = 0.05
# A heterozygous site read 30 times falls under this once in a hundred. A lower share is left to
# the caller, as it may be tumour in the normal.
_GERMLINE_FRACTION = 0.3

_NOTHING = "./|:,"
_GENOTYPE = re.compile(r"[\d.]:|(\d+|\.)([/|](\d+|\.))+(:|$)")
_CELLS_TO_TELL = 50

_Depths = tuple[pl.Expr, pl.Expr]
_Reader = Callable[[int], _Depths]
"""Given an ALT allele's number, the reads for REF and for it, from columns named by FORMAT key."""


def _entries(text: pl.Expr, last: int) -> list[pl.Expr]:
    parts = text.str.split_exact(",", last)
    return [parts.struct[index].cast(pl.Float32, strict=False) for index in (0, last)]


def _standard(allele: int) -> _Depths:
    ref, alt = _entries(pl.col("AD"), allele)
    return ref, alt


def _apart(ref: str, alt: str) -> _Reader:
    return lambda allele: (_entries(pl.col(ref), 0)[0], _entries(pl.col(alt), allele - 1)[1])


def _by_base(allele: int) -> _Depths:
    def reads(side: str) -> pl.Expr:
        cells = [pl.when(pl.col(side) == base).then(pl.col(f"{base}U")) for base in "ACGT"]
        return _entries(pl.coalesce(cells), 0)[0]

    return reads("ref"), reads("alt")


def _varscan_or_standard(allele: int) -> _Depths:
    """VarScan's AD is the ALT depth alone. Others have an RD beside a standard AD."""
    is_standard = pl.col("AD").str.contains(",", literal=True)
    pairs = zip(_standard(allele), _apart("RD", "AD")(allele), strict=True)
    ref, alt = (pl.when(is_standard).then(standard).otherwise(apart) for standard, apart in pairs)
    return ref, alt


def _by_fraction(allele: int) -> _Depths:
    depth, fraction = _apart("DP", "AF")(allele)
    return depth * (1 - fraction), depth * fraction


# The first entry whose FORMAT keys are all present applies.
_DEPTHS: list[tuple[set[str], _Reader]] = [
    ({"RD", "AD"}, _varscan_or_standard),
    ({"AD"}, _standard),
    ({"AU", "CU", "GU", "TU"}, _by_base),  # Strelka's substitutions
    ({"TAR", "TIR"}, _apart("TAR", "TIR")),  # Strelka's indels
    ({"RO", "AO"}, _apart("RO", "AO")),  # FreeBayes
    ({"DP", "AF"}, _by_fraction),
]

Layout = tuple[tuple[str, int], ...]


def layout_of(format_keys: str) -> Layout:
    """Where the keys that matter stand. FORMATs with the same layout are read together."""
    keys = format_keys.upper().split(":")
    needed = next((needs for needs, _ in _DEPTHS if needs <= set(keys)), set()) | {"GT"}
    return tuple((key, index) for index, key in enumerate(keys) if key in needed)


def is_blank(cells: pl.Series) -> Bools:
    return (cells.str.strip_chars_start(_NOTHING) == "").fill_null(True).to_numpy()


def _called(genotypes: pl.Series, allele: int) -> tuple[Bools, Bools]:
    """Whether each genotype is called at all, and whether it has the allele."""
    codes, texts = encode(genotypes)
    made = np.array([bool(text.strip(_NOTHING)) for text in texts])
    has_it = np.array([str(allele) in re.split("[/|]", text) for text in texts])
    return made[codes], has_it[codes]


def support(calls: pl.DataFrame, layout: Layout, allele: int) -> Bytes:
    """`Support` for one ALT allele's number, from each `cell` that is not blank.

    For depths by base, `calls` also has the allele's `ref` and `alt`.
    """
    where = dict(layout)
    parts = calls["cell"].str.split_exact(":", max(where.values(), default=0)).struct.unnest()
    calls = calls.hstack([parts.to_series(index).alias(key) for key, index in where.items()])
    made = has_it = np.zeros(len(calls), bool)
    if "GT" in where:
        made, has_it = _called(calls["GT"], allele)
    # NaN is an unknown depth, for which every comparison is false.
    reads = depth = np.full(len(calls), np.nan)
    if reader := next((read for needs, read in _DEPTHS if needs <= where.keys()), None):
        found = calls.select(**dict(zip(("ref", "alt"), reader(allele), strict=True)))
        reads = found["alt"].to_numpy()
        depth = reads + found["ref"].to_numpy()

    def seen(fraction: float) -> Bools:
        return np.asarray((reads >= _ENOUGH_READS) & (reads >= fraction * depth))

    called = has_it & ~((reads == 0) & (depth > 0))
    # Mutect2 writes 0/1 for every tumour of a patient, even those with one stray read or none.
    stray = (reads <= 1) & (reads < _STRAY_FRACTION * depth)
    somatic = seen(_SOMATIC_FRACTION)
    tests = {
        Support.ALONE: called | somatic | (~made & (reads != 0)),
        Support.AMONG: (called & ~stray) | (~made & (somatic | np.isnan(reads))),
        Support.INHERITED: called | seen(_GERMLINE_FRACTION),
    }
    return np.asarray(sum(test * np.uint8(flag) for flag, test in tests.items()), np.uint8)


def follows_format(formats: list[str | None], cells: list[str | None]) -> bool | None:
    """Whether a column is a sample, and not an annotation that was added after the samples.

    None if it has only dots and single digits, as either may.
    """

    def follows(keys: str, cell: str) -> bool:
        if keys.upper().startswith("GT"):
            return bool(_GENOTYPE.match(cell))
        return bool(cell) and (cell.count(":") == keys.count(":") or not cell.strip(_NOTHING))

    pairs = ((keys or "", cell or "") for keys, cell in zip(formats, cells, strict=True))
    telling = (pair for pair in pairs if not (len(pair[1]) == 1 and pair[1] in ".0123456789"))
    verdicts = list(starmap(follows, islice(telling, _CELLS_TO_TELL)))
    return 2 * sum(verdicts) >= len(verdicts) if verdicts else None
