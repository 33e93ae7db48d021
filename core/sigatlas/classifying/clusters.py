"""Clusters of breakpoints, by a piecewise-constant fit to the distances between them.

The constants are those of signature.tools.lib, on which the published signatures rest.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sigatlas.kernels import Bools, Floats, Ints, kernel

_FEWEST = 10
"""Breakpoints in a segment."""
_PENALTY = 25
_MEDIAN_WIDTH = 51
_GENOME_BASES = 3e9
_TIMES_DENSER = 10


def in_clusters(chromosome: Ints, position: Ints, lengths: Floats) -> Bools:
    """Whether each of one sample's breakpoints is in a cluster. `lengths` is by chromosome."""
    found = np.zeros(len(position), bool)
    if len(position) <= _FEWEST:
        return found
    order = np.lexsort((position, chromosome))
    chromosome, position = chromosome[order], position[order]
    bounds = np.append(np.flatnonzero(np.diff(chromosome, prepend=-1)), len(order))
    starts, is_lone = bounds[:-1], np.diff(bounds) == 1
    distance = np.diff(position, prepend=0).astype(float)
    distance[starts] = np.where(is_lone, position[starts], distance[starts + ~is_lone])
    distance = np.maximum(distance, 1)
    residual = distance - _running_median(distance)
    noise = 1.4826 * np.median(np.abs(residual - np.median(residual)))
    closest = _GENOME_BASES / len(order) / _TIMES_DENSER
    found[order] = _flag(
        position, distance, bounds, lengths[chromosome[starts]], _PENALTY * noise, closest
    )
    return found


def _running_median(values: Floats) -> Floats:
    """As R's `runmed` with its default end rule: shrinking windows, and then Tukey's."""
    width = min(_MEDIAN_WIDTH, len(values) - 1 + len(values) % 2)
    half, inner = width // 2, values.copy()
    inner[half:-half] = np.partition(sliding_window_view(values, width), half, axis=1)[:, half]
    out, places = inner.copy(), np.arange(half)
    for source, target in ((inner, out), (inner[::-1], out[::-1])):
        windows = np.where(np.arange(width) <= 2 * places[:, None], source[:width], np.inf)
        target[:half] = np.sort(windows, axis=1)[places, places]
        target[0] = sorted([source[0], target[1], 3 * target[1] - 2 * target[2]])[1]
    return out


@kernel
def segment(values: Floats, penalty: float) -> Ints:
    """The edges of the segments with the least squared error plus `penalty` for each.

    It is exact. A start is dropped once it can never be the best again (Killick et al. 2012).
    """
    n = len(values)
    sums, best = np.zeros(n + 1), np.zeros(n + 1)
    for at in range(n):
        sums[at + 1] = sums[at] + values[at]
    previous, starts = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    costs, dropped_at, live = np.zeros(n + 1), np.full(n + 1, n + 1), 1
    for end in range(_FEWEST, n + 1):
        if end >= 2 * _FEWEST:
            starts[live], live = end - _FEWEST, live + 1
        best[end], kept = np.inf, 0
        for at in range(live):
            start = starts[at]
            if end < dropped_at[start]:
                cost = best[start] - (sums[end] - sums[start]) ** 2 / (end - start)
                starts[kept], costs[kept], kept = start, cost, kept + 1
                if cost + penalty < best[end]:
                    best[end], previous[end] = cost + penalty, start
        live = kept
        for at in range(live):
            if costs[at] >= best[end]:
                dropped_at[starts[at]] = min(dropped_at[starts[at]], end + _FEWEST)
    count, end = 0, n
    while end:
        starts[n - count], end, count = end, previous[end], count + 1
    starts[n - count] = 0
    return starts[n - count :]


@kernel
def _flag(
    position: Ints, distance: Floats, bounds: Ints, lengths: Floats, penalty: float, closest: float
) -> Bools:
    found = np.zeros(len(position), np.bool_)
    for index in range(len(lengths)):
        origin, count = bounds[index], bounds[index + 1] - bounds[index]
        if count <= _FEWEST:
            continue
        edges = segment(distance[origin : origin + count], penalty)
        first = origin
        for at in range(1, len(edges)):
            last = origin + edges[at]
            mean = distance[origin + edges[at - 1] : last].mean()
            # Neighbours with equal means are one segment.
            if at + 1 < len(edges) and mean == distance[last : origin + edges[at + 1]].mean():
                continue
            span = position[last - 1] - position[first]
            if mean <= closest and (last - first) * (lengths[index] - 1) >= count * span:
                found[first:last] = True
            first = last
    return found
