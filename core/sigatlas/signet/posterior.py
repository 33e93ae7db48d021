"""From the Refitter's distribution of each weight to estimates, intervals and probabilities.

A weight is 0, or else it follows a distribution whose quantiles the network gives at `LEVELS`.
They come as square roots, in which the quantile function is close to straight between them.
"""

from typing import NamedTuple

import numpy as np

from sigatlas.kernels import Floats, Singles, kernel, subroutine

LEVELS = np.array([0, 0.005, 0.025, 0.1, 0.3, 0.5, 0.7, 0.9, 0.975, 0.995, 1])
TRACE = 0.002
"""A weight under this counts as 0."""
CUTOFF = 0.01
"""SigNet paper, Results: smaller weights are summed as unknown."""
CALL = 0.45
"""A signature is reported when its presence is over this. The threshold that gives the highest F1
score is half that score, which lies from 0.4 to 0.5."""

# The chances that one end of an interval may leave beyond it.
_TAILS = np.array([0.003, 0.006, 0.01, 0.015, 0.02, 0.03, 0.04, 0.05, 0.06])
# An upper end is a quantile of the weight with absence taken as this much less likely. Otherwise
# every signature with a chance under 2.5% would get an upper end of 0, and many of those are there.
_ABSENCE = 0.02


class Summary(NamedTuple):
    """Each is (samples, signatures). A weight is a share of the sample's mutations."""

    weights: Floats
    """Over `CUTOFF` for the signatures that are reported, and otherwise 0."""
    lower: Floats
    upper: Floats
    presence: Floats
    """The probability that the weight is over `CUTOFF`."""


def summarise(chances: Singles, roots: Singles, prices: Floats) -> Summary:
    """`chances` (samples, signatures) is each weight's probability of not being 0, and `roots`
    (samples, signatures, levels) are its quantiles if so.

    The estimate has the least expected absolute error of all weights that sum to 1 and agree with
    the calls: it puts each at one common quantile. Each end of an interval minimises its width
    plus the sample's price times its chance of a miss, which gives the narrowest intervals for
    their overall coverage.
    """
    out = np.zeros((len(Summary._fields), *chances.shape))
    _summarise(chances, roots, prices, out)
    return Summary(*out)


@subroutine
def _exceeded(roots: Singles, row: int, j: int, chance: float, tail: float) -> float:
    """The value that a weight exceeds with probability `tail`."""
    if tail >= chance:
        return 0.0
    level, at = 1.0 - tail / chance, 1
    while LEVELS[at] < level:
        at += 1
    left, right = float(roots[row, j, at - 1]), float(roots[row, j, at])
    root = left + (right - left) * (level - LEVELS[at - 1]) / (LEVELS[at] - LEVELS[at - 1])
    return float(root * root)


@subroutine
def _estimate(chances: Singles, roots: Singles, row: int, tail: float, out: Floats) -> float:
    """Put every weight where it is exceeded with probability `tail`, and return their sum."""
    total = 0.0
    for j in range(chances.shape[1]):
        weight = _exceeded(roots, row, j, chances[row, j], tail) if tail < chances[row, j] else 0.0
        if out[3, row, j] > CALL:
            weight = max(weight, float(roots[row, j, 2]) ** 2, 1.05 * CUTOFF)
        else:
            weight = min(weight, CUTOFF)
        out[0, row, j] = weight
        total += weight
    return total


@subroutine
def _over_cutoff(roots: Singles, row: int, j: int) -> float:
    root, at = CUTOFF**0.5, 0
    while at < len(LEVELS) and roots[row, j, at] <= root:
        at += 1
    if at == 0 or at == len(LEVELS):
        return 1.0 if at == 0 else 0.0
    left, right = float(roots[row, j, at - 1]), float(roots[row, j, at])
    return float(
        1 - LEVELS[at - 1] - (LEVELS[at] - LEVELS[at - 1]) * (root - left) / (right - left)
    )


@kernel
def _summarise(chances: Singles, roots: Singles, prices: Floats, out: Floats) -> None:
    weights, lower, upper, presence = out[0], out[1], out[2], out[3]
    for row in range(len(chances)):
        for j in range(chances.shape[1]):
            presence[row, j] = chances[row, j] * _over_cutoff(roots, row, j)
        low, high = 0.0, 1.0
        for _ in range(18):
            middle = (low + high) / 2
            if _estimate(chances, roots, row, middle, out) > 1:
                low = middle
            else:
                high = middle
        total = max(_estimate(chances, roots, row, high, out), 1.0)

        for j in range(chances.shape[1]):
            chance, price, weight = float(chances[row, j]), prices[row], weights[row, j] / total
            bottom = top = weight
            bottom_cost = top_cost = np.inf
            for tail in _TAILS:
                end = _exceeded(roots, row, j, chance, 1 - tail)
                if price * tail - end < bottom_cost:
                    bottom, bottom_cost = end, price * tail - end
                end = _exceeded(roots, row, j, chance, tail * (chance + _ABSENCE * (1 - chance)))
                if price * tail + end < top_cost:
                    top, top_cost = end, price * tail + end
            weights[row, j] = weight if presence[row, j] > CALL else 0.0
            lower[row, j], upper[row, j] = min(bottom, weights[row, j]), max(top, weight)
