"""Kataegis: runs of substitutions that lie closer together than a tumour's others allow."""

from itertools import pairwise

import numpy as np

from sigatlas.kernels import Ints

# Alexandrov et al. 2013, Nature 500:415.
FEWEST = 6
MEAN_DISTANCE = 1_000
CHANCE_FOCI = 0.01
"""How many foci a tumour may have by chance. In a dense one, this asks for a closer run."""

# Where foci hold most of the mutations, the median distance is theirs and not the background's.
_MOST_UNEVEN = 5
# A focus grows over the runs that overlap it, if they are at least so unlikely.
_CHANCE_OF_EDGE = 0.01


def foci(sample: Ints, contig: Ints, position: Ints) -> Ints:
    """Each substitution's focus, numbered from 0, or -1. They must be sorted by all three."""
    found = np.zeros(len(sample), bool)
    bounds = np.append(np.flatnonzero(np.diff(sample, prepend=-1)), len(sample))
    for first, last in pairwise(bounds.tolist()):
        if last - first >= FEWEST:
            starts = first + _close_runs(contig[first:last], position[first:last].astype(np.int64))
            for step in range(FEWEST):
                found[starts + step] = True
    joins = np.zeros(len(sample), bool)
    is_near = np.diff(position) <= (FEWEST - 1) * MEAN_DISTANCE
    joins[1:] = found[:-1] & is_near & (np.diff(sample) == 0) & (np.diff(contig) == 0)
    return np.where(found, np.cumsum(found & ~joins) - 1, -1)


def _close_runs(contig: Ints, position: Ints) -> Ints:
    """Where runs of `FEWEST` start, in one tumour."""
    from scipy.special import gammaincinv  # slow to import

    gaps = FEWEST - 1
    is_same = contig[1:] == contig[:-1]
    if not is_same.any():
        return np.zeros(0, np.int64)
    by_median = np.log(2) / max(np.median(np.diff(position)[is_same]), 1)
    by_mean = len(position) / position[np.append(~is_same, True)].sum()
    rate = min(by_median, _MOST_UNEVEN * by_mean)
    chances = np.array([CHANCE_FOCI / len(position), _CHANCE_OF_EDGE])
    tight, loose = np.minimum(gaps * MEAN_DISTANCE, gammaincinv(gaps, chances) / rate)
    spans = position[gaps:] - position[:-gaps]
    starts = np.flatnonzero((contig[gaps:] == contig[:-gaps]) & (spans <= loose))
    chain = np.cumsum(np.diff(starts, prepend=-FEWEST) > gaps)
    return starts[np.isin(chain, chain[spans[starts] <= tight])]
