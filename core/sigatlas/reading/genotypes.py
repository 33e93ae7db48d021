"""Whether a VCF sample carries an allele, from its genotype and its allele depths."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice, starmap
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sigatlas.channels import BASES
from sigatlas.kernels import Bytes, Floats, Ints, kernel, subroutine
from sigatlas.reading.alleles import Alleles
from sigatlas.reading.table import joined
from sigatlas.tables import encode

# How much it takes to carry an allele depends on the column's role.
ALONE = 1
"""For a file's only tumour: the caller wrote the record, and nothing speaks against it."""
AMONG = 2
"""For one tumour of several: something speaks for it."""
INHERITED = 4
"""For a normal: it is called there, or has the reads of a germline variant."""


class Depths(NamedTuple):
    """Where a caller keeps its reads, each as a sum of FORMAT keys.

    `KEY` is a field's first entry, `KEY[A]` the allele's own, and `KEY[R]` its own after one for
    REF. A `?` in a key stands for the allele's base.
    """

    alt: str = ""
    ref: str = ""
    total: str = ""
    fraction: str = ""
    marker: str = ""
    """A key that shows the caller."""


# The first that gives a number applies.
_CALLERS = (
    Depths("AD[R]", "AD"),  # Mutect2, SAGE, DRAGEN and most others
    Depths("AD[A]", "RD"),  # VarScan
    Depths("?U", "?U"),  # Strelka's substitutions
    Depths("TIR", "TAR"),  # Strelka's indels
    Depths("AO[A]", "RO"),  # FreeBayes
    Depths("F?Z R?Z", "F?Z R?Z"),  # CaVEMan
    Depths("?A", "?A"),  # its first version
    Depths("FC", total="FD"),  # cgpPindel
    Depths("PU NU", total="PR NR"),  # its first versions
    Depths("AD", total="DP", marker="LO"),  # SvABA
    Depths("PR[R] SR[R]", "PR SR"),  # Manta
    Depths("PR[R]", "PR"),
    Depths("SR[R]", "SR"),
    Depths("DV RV", "DR RR"),  # Delly
    Depths("VF BVF", "REF REFPAIR"),  # GRIDSS
    Depths(total="DP", fraction="AF[A]"),
    Depths(total="DP", fraction="VAF[A]"),
    Depths(fraction="AF[A]"),
)

_ENOUGH_READS = 3
_SOMATIC_FRACTION = 0.02
_STRAY_FRACTION = 0.05
# A heterozygous site read 30 times falls under this once in a hundred. A lower share is left to
# the caller, as it may be tumour in the normal.
_GERMLINE_FRACTION = 0.3

_NOTHING = "./|:,"
_GENOTYPE = re.compile(r"[\d.]:|(\d+|\.)([/|](\d+|\.))+(:|$)")
_CELLS_TO_TELL = 50
_MOST_FIELDS = 256

_ALT, _REF, _TOTAL, _FRACTION, _DECIDE = range(5)
_ENTRIES = {"": 0, "A]": 1, "R]": 2}
_END, _COLON, _COMMA, _DOT, _SLASH, _BAR, _ZERO, _MINUS, _PLUS, _E = b"\n:,./|0-+e"

_Term = tuple[int, int, int, int]
"""What it adds to, its field, its entry, and the base that it is for or -1."""


class Calls(NamedTuple):
    """A row for each sample that gives a variant any support."""

    row: Ints
    column: Ints
    support: Bytes
    vaf: NDArray[np.float32]
    depth: NDArray[np.float32]

    @staticmethod
    def empty(size: int) -> "Calls":
        dtypes = (np.int32, np.int32, np.uint8, np.float32, np.float32)
        return Calls._make(np.empty(size, dtype) for dtype in dtypes)


@lru_cache(maxsize=256)
def _layout(format_keys: str) -> tuple[int, list[_Term]]:
    """Where GT stands, and the terms of each caller that has all its keys."""
    fields = {key: at for at, key in enumerate(format_keys.upper().split(":")[:_MOST_FIELDS])}
    found: list[_Term] = []
    for caller in _CALLERS:
        terms = [
            (role, fields.get(key.replace("?", BASES[base]), -1), _ENTRIES[entry], base)
            for role in range(_DECIDE)
            for key, _, entry in (each.partition("[") for each in caller[role].split())
            for base in (range(4) if "?" in key else [-1])
        ]
        if all(term[1] >= 0 for term in terms) and (not caller.marker or caller.marker in fields):
            found += [*terms, (_DECIDE, 0, 0, -1)]
    return fields.get("GT", -1), found


def read_calls(
    formats: pl.Series, samples: Sequence[pl.Series], alleles: Alleles
) -> tuple[Calls, bool]:
    """The calls, by column and then by variant, and whether any cell was filled at all."""
    codes, texts = encode(formats)
    layouts = [_layout(text) for text in texts]
    terms = np.array([term for _, each in layouts for term in each], np.int32).reshape(-1, 4)
    ends = np.cumsum([len(each) for _, each in layouts])
    plans = np.array(
        [
            (gt, end - len(each), end, max([gt, *(term[1] for term in each)]) + 1)
            for (gt, each), end in zip(layouts, ends.tolist(), strict=True)
        ],
        np.int32,
    )
    size = len(alleles.record) * len(samples)
    out: Any = Calls.empty(size)
    count, filled = _read_cells(
        joined(*samples), len(samples), codes.astype(np.int32), plans, terms,
        alleles.record, alleles.number, alleles.start, alleles.ref_size,
        alleles.kind, alleles.letters, *out,
    )  # fmt: skip
    return Calls._make(each[:count].copy() for each in out), filled


@subroutine
def _entry(text: Bytes, at: int, skip: int) -> float:
    """The number that stands `skip` commas into a field, or NaN."""
    while skip and text[at] != _COLON and text[at] != _END:
        skip -= text[at] == _COMMA
        at += 1
    value, scale, digits, after_dot = 0.0, 1.0, 0, False
    while _ZERO <= text[at] <= _ZERO + 9 or (text[at] == _DOT and not after_dot):
        if text[at] == _DOT:
            after_dot = True
        else:
            value, digits = 10 * value + (text[at] - _ZERO), digits + 1
            scale *= 10 if after_dot else 1
        at += 1
    if text[at] | 32 == _E:
        step, power = 0.1 if text[at + 1] == _MINUS else 10.0, 0.0
        at += 2 if text[at + 1] == _MINUS or text[at + 1] == _PLUS else 1
        while _ZERO <= text[at] <= _ZERO + 9:
            power, at = 10 * power + (text[at] - _ZERO), at + 1
        value *= step**power
    return value / scale if digits else np.nan


@subroutine
def _genotype(text: Bytes, at: int, allele: int) -> tuple[bool, bool]:
    """Whether it is called at all, and whether it has the allele."""
    made = has_it = False
    value = -1
    while True:
        letter = text[at]
        if _ZERO <= letter <= _ZERO + 9:
            made, value = True, min(10 * max(value, 0) + int(letter - _ZERO), 1 << 20)
        else:
            has_it, value = has_it or value == allele, -1
            if letter == _COLON or letter == _END:  # noqa: SIM109
                return made, has_it
        at += 1


@subroutine
def _reads(
    text: Bytes, starts: Ints, fields: int, terms: Ints, first: int, last: int,
    allele: int, ref: int, alt: int, sums: Floats,
) -> tuple[float, float, float]:  # fmt: skip
    """The allele's reads, the depth and the VAF. NaN is unknown."""
    seen = 0
    for term in range(first, last):
        role, field, entry, base = terms[term, 0], terms[term, 1], terms[term, 2], terms[term, 3]
        if role == _DECIDE:
            for each in range(_DECIDE):
                sums[each] = sums[each] if seen >> each & 1 else np.nan
            if not np.isnan(sums[_FRACTION]):
                return sums[_FRACTION] * sums[_TOTAL], sums[_TOTAL], sums[_FRACTION]
            if not np.isnan(sums[_ALT]):
                depth = sums[_TOTAL] if seen >> _TOTAL & 1 else sums[_ALT] + sums[_REF]
                depth = sums[_ALT] if sums[_ALT] > depth else depth
                return sums[_ALT], depth, sums[_ALT] / depth
            seen = 0
        elif base < 0 or base == (alt if role == _ALT else ref):
            skip = allele + entry - 2 if entry else 0
            value = _entry(text, starts[field], skip) if field < fields else np.nan
            sums[role] = value + (sums[role] if seen >> role & 1 else 0.0)
            seen |= 1 << role
    return np.nan, np.nan, np.nan


@subroutine
def _support(made: bool, has_it: bool, reads: float, depth: float, is_small: bool) -> int:
    """Every comparison with an unknown depth is false."""
    called = has_it and not (reads == 0 and depth > 0)
    # Mutect2 writes 0/1 for every tumour of a patient, even those with one stray read or none.
    stray = reads <= 1 and reads < _STRAY_FRACTION * depth
    somatic = reads >= _ENOUGH_READS and reads >= _SOMATIC_FRACTION * depth
    germline = reads >= _ENOUGH_READS and reads >= _GERMLINE_FRACTION * depth
    alone = called or somatic or (not made and reads != 0)
    # SvABA writes 0/0 for a passing junction whose reads are few beside the depth.
    alone = alone or (not is_small and reads >= _ENOUGH_READS)
    among = (called and not stray) or (not made and (somatic or bool(np.isnan(reads))))
    return ALONE * alone + AMONG * among + INHERITED * (called or germline)


@kernel
def _read_cells(
    text: Bytes, columns: int, layout: Ints, plans: Ints, terms: Ints,
    record: Ints, number: Ints, start: Ints, ref_size: Ints,
    kind: Bytes, letters: Bytes,
    out_row: Ints, out_column: Ints, out_support: Bytes, out_vaf: Floats, out_depth: Floats,
) -> tuple[int, bool]:  # fmt: skip
    starts, sums = np.zeros(_MOST_FIELDS + 1, np.int64), np.zeros(_DECIDE)
    at, count, any_filled = 0, 0, False
    for column in range(columns):
        row = 0
        for line in range(len(layout)):
            plan = layout[line]
            gt, first, last, needed = plans[plan, 0], plans[plan, 1], plans[plan, 2], plans[plan, 3]
            starts[0], fields, is_filled = at, 1, False
            while text[at] != _END:
                letter = text[at]
                if letter == _COLON:
                    if fields < needed:
                        starts[fields], fields = at + 1, fields + 1
                elif not is_filled:
                    is_filled = letter not in (_DOT, _SLASH, _BAR, _COMMA)
                at += 1
            at, any_filled = at + 1, any_filled or is_filled
            while row < len(record) and record[row] == line:
                if is_filled:
                    made = has_it = False
                    if 0 <= gt < fields:
                        made, has_it = _genotype(text, starts[gt], number[row])
                    is_base = kind[row] == 0 and ref_size[row] == 1
                    ref = int(letters[start[row]]) if is_base else -1
                    alt = int(letters[start[row] + 1]) if is_base else -1
                    reads, depth, vaf = _reads(
                        text, starts, fields, terms, first, last, number[row], ref, alt, sums
                    )
                    support = _support(made, has_it, reads, depth, kind[row] < 3)
                    if support:
                        out_row[count], out_column[count], out_support[count] = row, column, support
                        out_vaf[count], out_depth[count] = vaf, depth
                        count += 1
                row += 1
    return count, any_filled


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
