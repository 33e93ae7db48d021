"""Rearrangements to the 32 channels of Nik-Zainal et al. 2016."""

from itertools import pairwise

import numpy as np

from sigatlas import limits
from sigatlas.channels import SV32
from sigatlas.classifying.clusters import in_clusters
from sigatlas.errors import InputError
from sigatlas.kernels import Bools, Ints
from sigatlas.reading.alleles import Kind
from sigatlas.reading.junctions import SHORTEST, Sides
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.variants import Variants
from sigatlas.reference.builds import MITOCHONDRION, build_named, is_chromosome

_SIZES = np.array([10**4, 10**5, 10**6, 10**7])
"""Each range of sizes includes its upper edge."""
_SAME_WITHIN = 100
_MOST_NEARBY = 30
_TRANSLOCATION, _NOT_CLUSTERED = 15, 16

# For each `Sides`: what it is with its ends in order, and with them swapped.
_ORDERED = np.array([[0, 1, 2, 3, 1, 2, 6, 7], [0, 2, 1, 3, 1, 2, 6, 7]])
_FIRST_CHANNEL = np.array([10, 0, 5, 10, 0, 5, 10, 0])


def _in_an_earlier_file(keys: Ints, file: Ints) -> Bools:
    """Two callers, or two formats, seldom agree on a breakpoint to the base. `keys` are sorted."""
    sides, second, first, _ = keys
    sort = np.where(first >> 32 == second >> 32, _FIRST_CHANNEL[sides], -1)
    found = np.zeros(len(file), bool)
    for lag in range(1, min(_MOST_NEARBY, len(file))):
        a, b = slice(-lag), slice(lag, None)
        apart = np.maximum(first[b] - first[a], np.abs(second[b] - second[a]))
        is_same = (apart <= _SAME_WITHIN) & (sort[a] == sort[b])
        found[a] |= is_same & (file[a] > file[b])
        found[b] |= is_same & (file[b] > file[a])
    return found


def count_rearrangements(variants: Variants) -> Ints:
    """(samples, channels). A junction counts once, whichever end a record starts from."""
    counts = np.zeros((len(variants.samples), len(SV32.labels)), np.int64)
    if not (is_one := variants.of_kind(Kind.rearrangement)).any():
        return counts
    names = np.array(variants.contigs)
    is_placed = np.array([is_chromosome(name) for name in variants.contigs])
    for end in (variants.contig, variants.mate_contig):
        variants.leave_out(is_one & (names == MITOCHONDRION)[end], Outcome.mitochondrial)
        variants.leave_out(is_one & ~is_placed[end], Outcome.unplaced_contig)
    on_one = variants.contig == variants.mate_contig
    variants.leave_out(is_one & on_one & (variants.sides == Sides.unknown), Outcome.no_class)

    # Chromosomes are numbered by name, so that the order of the records changes nothing.
    rows = np.flatnonzero(variants.of_kind(Kind.rearrangement))
    names, rank = np.unique(np.char.zfill(names, 2), return_inverse=True)
    first = rank[variants.contig[rows]].astype(np.int64) << 32 | variants.position[rows]
    second = rank[variants.mate_contig[rows]].astype(np.int64) << 32 | variants.mate_position[rows]
    swapped = first > second
    keys = np.stack(
        [
            _ORDERED[swapped.astype(int), variants.sides[rows]],
            np.maximum(first, second), np.minimum(first, second), variants.sample[rows],
        ]
    )  # fmt: skip
    order = np.lexsort(keys)
    keys, rows, swapped = keys[:, order], rows[order], swapped[order]
    is_new = np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0))[: len(rows)]
    is_mate = swapped != swapped[np.flatnonzero(is_new)[np.cumsum(is_new) - 1]]
    if variants.source[rows].any():
        is_new[is_new] = ~_in_an_earlier_file(keys[:, is_new], variants.source[rows[is_new]])
    size = keys[1] - keys[2]
    is_short = on_one[rows] & (size < SHORTEST)
    variants.outcome[rows] = np.select(
        [is_mate, ~is_new, is_short], [Outcome.mate, Outcome.duplicate, Outcome.too_short]
    )

    kept = is_new & ~is_short
    (sides, second, first, sample), size = keys[:, kept], size[kept]
    counted = rows[kept]
    channel = np.where(
        on_one[counted], _FIRST_CHANNEL[sides] + np.searchsorted(_SIZES, size), _TRANSLOCATION
    )
    human = build_named("GRCh38")
    assert human
    lengths = np.array([human.lengths.get(name.lstrip("0"), np.inf) for name in names], float)
    for own, (start, end) in enumerate(pairwise(np.searchsorted(sample, range(len(counts) + 1)))):
        if end - start > limits.REARRANGEMENTS:
            problem = f"a sample has over {limits.REARRANGEMENTS:,} rearrangements, the limit"
            raise InputError(variants.file, problem)
        ends = np.concatenate([first[start:end], second[start:end]])
        is_clustered = (
            in_clusters(ends >> 32, ends & 0xFFFFFFFF, lengths).reshape(2, -1).any(axis=0)
        )
        channels = channel[start:end] + _NOT_CLUSTERED * ~is_clustered
        variants.channel[counted[start:end]] = channels
        counts[own] = np.bincount(channels, minlength=counts.shape[1])
    return counts
