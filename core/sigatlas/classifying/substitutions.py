"""Substitutions to the channels of SBS96 and DBS78.

Each event counts once, in one class. Substitutions of one sample that touch or overlap are one
event: a doublet if they span two bases, and a multi-base event if more.
"""

import numpy as np

from sigatlas.channels import BASES, DBS78, SBS96, UNKNOWN_BASE
from sigatlas.classifying.kataegis import foci
from sigatlas.kernels import Bools, Bytes, Ints, kernel
from sigatlas.reading.alleles import Kind
from sigatlas.reading.bed import Regions
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.variants import Variants


def _single_channels() -> Ints:
    """The channel for [left, ref, right, alt] on either strand, or -1."""
    table = np.full((UNKNOWN_BASE + 1,) * 4, -1, np.int8)
    for channel, label in enumerate(SBS96.labels):
        left, ref, alt, right = map(BASES.index, label[::2])
        table[left, ref, right, alt] = table[3 - right, 3 - ref, 3 - left, 3 - alt] = channel
    return table


def _doublet_channels() -> Ints:
    """The channel for two REF bases and two ALT bases, on either strand."""
    table = np.full((4,) * 4, -1, np.int8)
    for channel, label in enumerate(DBS78.labels):
        a, b, c, d = map(BASES.index, label.replace(">", ""))
        table[a, b, c, d] = table[3 - b, 3 - a, 3 - d, 3 - c] = channel
    return table


_SINGLES, _DOUBLETS = _single_channels(), _doublet_channels()
_SINGLE, _DOUBLET, _REPEAT, _LONGER, _NO_CONTEXT, _NO_GENOME, _OUTSIDE = range(7)
_OUTCOMES = np.array(
    [
        Outcome.counted, Outcome.counted, Outcome.duplicate, Outcome.multi_base,
        Outcome.unknown_context, Outcome.no_genome, Outcome.outside_regions,
    ],
    np.int32,
)  # fmt: skip


def count_substitutions(
    variants: Variants, *, singles: bool = True, regions: Regions | None = None
) -> tuple[Ints, Ints]:
    """SBS96 and DBS78, as (samples, channels). Without `singles`, those are only told apart."""
    n = len(variants.samples)
    counts = np.zeros((n, len(SBS96.labels)), np.int64), np.zeros((n, len(DBS78.labels)), np.int64)
    rows = np.flatnonzero(variants.of_kind(Kind.substitution))
    if not len(rows):
        return counts
    locus = variants.locus(rows)
    order = np.argsort(locus, kind="stable")
    locus, rows = locus[order], rows[order]
    del order
    inside = np.ones(len(variants.line), bool)
    if regions:
        inside = regions.contain(variants.contigs, variants.contig, variants.position)
    verdicts = np.zeros(len(rows), np.uint8)
    _count(
        rows, locus, variants.sample, variants.start, variants.ref_size, variants.letters,
        variants.context, inside, singles, _SINGLES, _DOUBLETS, verdicts, variants.channel,
        *counts,
    )  # fmt: skip
    others = np.flatnonzero(verdicts)
    variants.outcome[rows[others]] = _OUTCOMES[verdicts[others]]
    variants.kind[rows[verdicts == _DOUBLET]] = Kind.doublet
    return counts


def leave_out_kataegis(variants: Variants, counts: Ints) -> None:
    """Take it out of the SBS96 `counts` that were made of `variants`."""
    rows = np.flatnonzero(variants.of_kind(Kind.substitution) & (variants.channel >= 0))
    rows = rows[np.argsort(variants.locus(rows), kind="stable")]
    rows = rows[foci(variants.sample[rows], variants.contig[rows], variants.position[rows]) >= 0]
    variants.outcome[rows] = Outcome.kataegis
    np.subtract.at(counts, (variants.sample[rows], variants.channel[rows]), 1)


@kernel
def _count(
    rows: Ints, locus: Ints, sample: Ints, start: Ints, size: Ints, letters: Bytes,
    context: Bytes, inside: Bools, singles: bool, single_channels: Ints, doublet_channels: Ints,
    verdicts: Bytes, channels: Ints, sbs: Ints, dbs: Ints,
) -> None:  # fmt: skip
    """`rows` are in the order of their `locus`. Sets of ALT bases are held as bits."""
    first = 0
    while first < len(rows):
        origin = end = locus[first]
        after = first
        while after < len(rows) and locus[after] <= end:
            end = max(end, locus[after] + size[rows[after]])
            after += 1
        own = sample[rows[first]]
        if end - origin == 1:
            seen = 0
            for at in range(first, after):
                row = rows[at]
                alt = letters[start[row] + 1]
                channel = single_channels[context[row, 0], context[row, 1], context[row, 2], alt]
                if seen >> alt & 1:
                    verdicts[at] = _REPEAT
                elif singles and channel < 0:
                    verdicts[at] = _NO_GENOME if context[row, 1] > 3 else _NO_CONTEXT
                elif singles and not inside[row]:
                    verdicts[at] = _OUTSIDE
                elif singles:
                    sbs[own, channel] += 1
                    channels[row] = channel
                seen |= 1 << alt
        elif end - origin == 2:
            # Doublets in one record come first. Their bases may also have records of their own.
            pairs = seen = 0
            for at in range(first, after):
                here = start[rows[at]]
                if size[rows[at]] == 2:
                    a, b, c, d = letters[here : here + 4]
                    verdicts[at] = _REPEAT if pairs >> 4 * c + d & 1 else _DOUBLET
                    channels[rows[at]] = doublet_channels[a, b, c, d]
                    dbs[own, doublet_channels[a, b, c, d]] += verdicts[at] == _DOUBLET
                    pairs, seen = pairs | 1 << 4 * c + d, seen | 1 << c | 16 << d
            loose, left, right = 0, -1, -1
            for at in range(first, after):
                here, side = start[rows[at]], locus[at] - origin
                if size[rows[at]] == 1:
                    bit = 1 << 4 * side + letters[here + 1]
                    verdicts[at] = _REPEAT if seen & bit else _LONGER
                    if not seen & bit:
                        loose, seen = loose + 1, seen | bit
                        left, right = (left, at) if side else (at, right)
            if loose == 2 and left >= 0 and right >= 0:
                a, c = letters[start[rows[left]] : start[rows[left]] + 2]
                b, d = letters[start[rows[right]] : start[rows[right]] + 2]
                verdicts[left] = verdicts[right] = _DOUBLET
                channels[rows[left]] = channels[rows[right]] = doublet_channels[a, b, c, d]
                dbs[own, doublet_channels[a, b, c, d]] += 1
        else:
            verdicts[first:after] = _LONGER
        first = after
