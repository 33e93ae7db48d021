"""Single-base substitutions to the 96 channels.

Each event counts once, in one class. Substitutions of one sample that touch or overlap are one
event: a doublet if they span two bases, and a multi-base event if more.
"""

import numpy as np

from sigatlas.catalogue import Catalogue
from sigatlas.channels import BASES, SBS96, UNKNOWN_BASE
from sigatlas.kernels import Bools, Bytes, Ints, kernel
from sigatlas.reading.bed import Regions
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.variants import Variants
from sigatlas.reference.placing import Placement


def _channel_table() -> Ints:
    """The channel for [left, ref, right, alt] on either strand, or -1."""
    table = np.full((UNKNOWN_BASE + 1,) * 4, -1, np.int8)
    for channel, label in enumerate(SBS96.labels):
        left, ref, alt, right = map(BASES.index, label[::2])
        table[left, ref, right, alt] = table[3 - right, 3 - ref, 3 - left, 3 - alt] = channel
    return table


_CHANNELS = _channel_table()
# Passed as an argument, as Numba's cache would keep a constant from another file after it changed.
_LEFT_OUT = np.array(
    [
        Outcome.duplicate,
        Outcome.doublet,
        Outcome.multi_base,
        Outcome.unknown_context,
        Outcome.outside_regions,
    ]
)


def count_sbs96(
    variants: Variants, placement: Placement | None, regions: Regions | None = None
) -> Catalogue:
    """Count the remaining variants, and give the outcome of those that are of another class."""
    counts = np.zeros((len(variants.samples), len(SBS96.labels)), np.int64)
    if placement is not None:
        changes = variants.changes
        is_indel = np.array([len(change.ref) != len(change.alt) for change in changes])
        variants.leave_out(is_indel[variants.change], Outcome.indel)
        # Padded and bare spellings of one substitution get one number.
        numbers: dict[tuple[str, str], int] = {}
        number = [numbers.setdefault((each.ref, each.alt), len(numbers)) for each in changes]
        facts = [
            (n, len(c.ref), BASES.find(c.alt[:1])) for n, c in zip(number, changes, strict=True)
        ]

        site = variants.sample.astype(np.int64)
        site *= len(placement.genome.sequence.names)
        site += placement.sequence
        site <<= 32
        site += variants.position
        site[~variants.remaining] = -1
        order = np.argsort(site, kind="stable")
        wanted = variants.remaining
        if regions:
            wanted = regions.contain(variants.contigs, variants.contig, variants.position)
        _count(
            order, site, variants.sample, variants.change, np.array(facts, np.int64),
            placement.context, wanted, _CHANNELS, _LEFT_OUT, variants.outcome, counts,
        )  # fmt: skip
    return Catalogue(SBS96, variants.samples, counts)


@kernel
def _count(
    order: Ints,
    site: Ints,
    sample: Ints,
    change: Ints,
    facts: Ints,
    context: Bytes,
    wanted: Bools,
    channels: Ints,
    left_out: Ints,
    outcome: Ints,
    counts: Ints,
) -> None:
    """`facts` has each change's number, length and first ALT base. A site of -1 is skipped."""
    duplicate, doublet, multi_base, unknown_context, outside_regions = left_out
    last_site = np.full(len(facts), -1, np.int64)
    first = 0
    while first < order.size and site[order[first]] < 0:
        first += 1
    while first < order.size:
        start = end = site[order[first]]
        after = first
        while after < order.size and site[order[after]] <= end:
            end = max(end, site[order[after]] + facts[change[order[after]], 1])
            after += 1
        for at in range(first, after):
            row = order[at]
            number, alt = facts[change[row], 0], facts[change[row], 2]
            channel = channels[context[row, 0], context[row, 1], context[row, 2], alt]
            if last_site[number] == site[row]:
                outcome[row] = duplicate
            elif end - start > 1:
                outcome[row] = doublet if end - start == 2 else multi_base
            elif channel < 0:
                outcome[row] = unknown_context
            elif not wanted[row]:
                outcome[row] = outside_regions
            else:
                counts[sample[row], channel] += 1
            last_site[number] = site[row]
        first = after
