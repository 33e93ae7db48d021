"""REF and ALT as they are written, to variants: split, checked and trimmed."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from sigatlas import limits
from sigatlas.kernels import Bytes, Ints, kernel, subroutine
from sigatlas.reading.table import Rows, joined


class Kind(IntEnum):
    """What a variant is. The first four are in the order of `channels.CLASSES`."""

    substitution = 0
    doublet = 1
    """A substitution, once it is found to span two bases with its neighbours."""
    indel = 2
    rearrangement = 3
    # The rest are the names of outcomes.
    no_change = 4
    symbolic_allele = 5
    ambiguous_base = 6
    complex_indel = 7
    long_indel = 8
    no_class = 9


_AMBIGUOUS, _NO_BASE = 4, 5
_CODES = np.full(256, _NO_BASE, np.uint8)
_CODES[list(b"NRYKMSWBDHVnrykmswbdhv")] = _AMBIGUOUS
_CODES[list(b"ACGTacgt")] = [0, 1, 2, 3] * 2
_END, _SPACE, _DASH, _DOT, _COMMA, _SLASH, _STAR, _LESS, _MORE, _OPEN, _SHUT = b"\n -.,/*<>[]"
_RECORD, _NUMBER, _SHIFT, _START, _REF, _ALT, _KIND, _BEFORE, _AT = range(9)
_NOT_BASES, _TOO_MANY, _TOO_LONG = 1, 2, 3


class Alleles(NamedTuple):
    """A block's variants, in order: its ALT alleles, or their parts."""

    record: Ints
    number: Ints
    """Its place among the record's alleles, from 1, as in a genotype."""
    shift: Ints
    """From the record's position to the first changed base, or the one after an insertion."""
    start: Ints
    """Where its REF lies in `letters`. Its ALT follows."""
    ref_size: Ints
    alt_size: Ints
    kind: Bytes
    stated: Bytes
    """(variants, 2): the bases that REF gives just before the variant's position, and at it."""
    letters: Bytes


def read_alleles(rows: Rows, *, inserts_before: bool = False) -> Alleles:
    """An insertion with a REF of `-` follows its position's base, unless `inserts_before`."""
    refs, alts = joined(rows["ref"]), joined(rows["alt"])
    out = np.empty((len(alts), _AT + 1), np.int32)
    letters = np.empty(8 * (len(refs) + len(alts)) + (1 << 16), np.uint8)
    faults = np.zeros(len(rows), np.uint8)
    count, used = _split(
        refs, alts, int(not inserts_before), limits.VCF_ALTS, limits.INDEL_BASES,
        out, letters, faults,
    )  # fmt: skip
    if faults.any():
        rows.require(faults != _NOT_BASES, "{} is not a REF and ALT of bases", "ref", "alt")
        rows.require(faults != _TOO_MANY, f"over {limits.VCF_ALTS:,} ALTs is the limit")
        rows.require(faults != _TOO_LONG, "there are too many long ALTs. Split this record")
    out = out[:count]
    numbers = [out[:, column].copy() for column in range(_KIND)]
    codes = [out[:, _KIND].astype(np.uint8), out[:, _BEFORE:].astype(np.uint8)]
    return Alleles._make([*numbers, *codes, letters[:used].copy()])


@subroutine
def _stripped(text: Bytes, start: int, end: int) -> tuple[int, int]:
    while start < end and text[start] <= _SPACE:
        start += 1
    while start < end and text[end - 1] <= _SPACE:
        end -= 1
    return start, end


@subroutine
def _worst(text: Bytes, start: int, end: int) -> int:
    """The highest code, which shows whether there are only bases."""
    worst = 0
    for at in range(start, end):
        worst = max(worst, int(_CODES[text[at]]))
    return worst


@subroutine
def _is_symbolic(text: Bytes, start: int, end: int) -> bool:
    first, last = text[start], text[end - 1]
    if (first == _LESS and last == _MORE) or (first == _STAR and end - start == 1):
        return True
    if first == _DOT or last == _DOT:  # a single breakend
        return _worst(text, start + (first == _DOT), end - (first != _DOT)) < _NO_BASE
    for at in range(start, end):  # noqa: SIM110 (Numba has no generator expressions)
        if text[at] == _OPEN or text[at] == _SHUT:
            return True
    return False


@subroutine
def _put(
    refs: Bytes, r0: int, r1: int, r: int, ref_size: int, alts: Bytes, a: int, alt_size: int,
    kind: int, out: Ints, row: int, letters: Bytes, used: int,
) -> int:  # fmt: skip
    """Write the variant that starts at `r` of the REF from `r0` to `r1`, and at `a` of the ALT."""
    out[row, _SHIFT], out[row, _START], out[row, _KIND] = r - r0, used, kind
    out[row, _REF], out[row, _ALT] = ref_size, alt_size
    out[row, _BEFORE] = _CODES[refs[r - 1]] if r > r0 else _AMBIGUOUS
    out[row, _AT] = _CODES[refs[r]] if r < r1 else _AMBIGUOUS
    if kind > Kind.indel.value:
        return used
    for at in range(ref_size):
        letters[used + at] = _CODES[refs[r + at]]
    for at in range(alt_size):
        letters[used + ref_size + at] = _CODES[alts[a + at]]
    return used + ref_size + alt_size


@subroutine
def _trim(
    refs: Bytes, r0: int, r1: int, alts: Bytes, a0: int, a1: int, longest: int,
    out: Ints, row: int, letters: Bytes, used: int,
) -> tuple[int, int]:  # fmt: skip
    """Write one allele's variants. The end is trimmed first, which leaves an indel leftmost."""
    r, a, r_end, a_end = r0, a0, r1, a1
    while r < r_end and a < a_end and refs[r_end - 1] | 32 == alts[a_end - 1] | 32:
        r_end, a_end = r_end - 1, a_end - 1
    while r < r_end and a < a_end and refs[r] | 32 == alts[a] | 32:
        r, a = r + 1, a + 1
    size, alt_size = r_end - r, a_end - a
    if size + alt_size == 0:
        kind = Kind.no_change.value
    elif max(size, alt_size) >= longest:
        kind = Kind.long_indel.value
    elif max(_worst(refs, r, r_end), _worst(alts, a, a_end)) >= _AMBIGUOUS:
        kind = Kind.ambiguous_base.value
    elif size != alt_size:
        kind = Kind.complex_indel.value if size and alt_size else Kind.indel.value
    else:
        kind, changed = Kind.substitution.value, 0
        for at in range(size):
            changed += refs[r + at] | 32 != alts[a + at] | 32
        # Some callers write nearby substitutions as one allele, with the bases between them. A
        # stretch in which most bases changed is one event, whatever few agree by chance.
        if changed < size and changed <= max(3, size // 2):
            run = 0
            for at in range(size + 1):
                if at < size and refs[r + at] | 32 != alts[a + at] | 32:
                    run += 1
                elif run:
                    first = at - run
                    used = _put(
                        refs, r0, r1, r + first, run, alts, a + first, run,
                        kind, out, row, letters, used,
                    )  # fmt: skip
                    row, run = row + 1, 0
            return row, used
    return row + 1, _put(refs, r0, r1, r, size, alts, a, alt_size, kind, out, row, letters, used)


@kernel
def _split(
    refs: Bytes, alts: Bytes, dash_shift: int, most: int, longest: int,
    out: Ints, letters: Bytes, faults: Bytes,
) -> tuple[int, int]:  # fmt: skip
    row = used = 0
    r_end = a_end = -1
    for record in range(len(faults)):
        r0 = r_end = r_end + 1
        while refs[r_end] != _END:
            r_end += 1
        r0, r1 = _stripped(refs, r0, r_end)
        is_dash = r1 - r0 == 1 and refs[r0] == _DASH
        if not is_dash and (r0 == r1 or _worst(refs, r0, r1) == _NO_BASE):
            faults[record] = _NOT_BASES
            return 0, 0
        r1 -= is_dash
        number = 0
        while number == 0 or alts[a_end] != _END:
            a0 = a_end = a_end + 1
            while alts[a_end] != _END and alts[a_end] != _COMMA:
                # VarScan writes A/T for A,T.
                if alts[a_end] == _SLASH and a_end > a0 and _worst(alts, a0, a0 + 1) < _NO_BASE:
                    break
                a_end += 1
            (a0, a1), first, number = _stripped(alts, a0, a_end), row, number + 1
            if number > most or used + min(r1 - r0, longest) + a1 - a0 > len(letters):
                faults[record] = _TOO_MANY if number > most else _TOO_LONG
                return 0, 0
            if a0 < a1 and _worst(alts, a0, a1) < _NO_BASE:
                row, used = _trim(refs, r0, r1, alts, a0, a1, longest, out, row, letters, used)
            elif a1 - a0 == 1 and alts[a0] == _DASH:
                row, used = _trim(refs, r0, r1, alts, a0, a0, longest, out, row, letters, used)
            elif a0 < a1 and _is_symbolic(alts, a0, a1):
                is_dot = a1 - a0 == 1 and alts[a0] == _DOT
                kind = Kind.no_change.value if is_dot else Kind.symbolic_allele.value
                _put(refs, r0, r1, r0, 0, alts, a0, 0, kind, out, row, letters, used)
                row += 1
            else:
                faults[record] = _NOT_BASES
                return 0, 0
            for each in range(first, row):
                out[each, _RECORD], out[each, _NUMBER] = record, number
                out[each, _SHIFT] += is_dash * dash_shift
    return row, used
