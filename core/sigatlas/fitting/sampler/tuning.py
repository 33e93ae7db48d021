"""Between rounds of the burn-in: the Gaussian stand-in, the bias and what to propose."""

import math

import numpy as np

from sigatlas.fitting.sampler.state import NOISE, Chain
from sigatlas.kernels import Floats, kernel, subroutine

_BIAS_SIZES = (0.5, 0.9, 1.6)
_BIAS_EVIDENCE = 0.5  # A bias must raise the log evidence by this much.
# A profile's lowest channels are its least exact. Each strays as if it held this much more of
# the mean channel.
_FLOOR = 0.02


@subroutine
def _set_bias(
    c: Chain, n: int, patterns: Floats, anchor: Floats, size: float, rows: Floats
) -> float:
    """The log evidence for a bias of this size, beyond what `n` present signatures could explain.

    This is Gram-Schmidt on their standardised profiles and then the patterns, each with its prior
    as a column of its own. With `n` of 0 it leaves `blind`.
    """
    count, width, evidence = n + len(patterns), anchor.size, 0.0
    for a in range(count):
        for i in range(width):
            if a < n:
                rows[a, i] = c.usual[c.active[a]] * c.w[c.active[a], i] / anchor[i]
            else:
                rows[a, i] = size * patterns[a - n, i]
            rows[a, i] /= math.sqrt(1 / anchor[i] + 1 / c.r[i])
        for b in range(rows.shape[1] - width):
            rows[a, width + b] = 1.0 * (a == b)
        for b in range(a + 1):
            overlap = 0.0
            for i in range(rows.shape[1]):
                overlap += rows[a, i] * rows[b, i]
            share = overlap if b < a else 1 - overlap**-0.5
            for i in range(rows.shape[1]):
                rows[a, i] -= share * rows[b, i]
        if a >= n:
            explained = 0.0
            for i in range(width):
                c.blind[a - n, i] = rows[a, i]
                explained += rows[a, i] * c.residual[i]
            evidence += 0.5 * (explained**2 - math.log(overlap))
    return evidence


@subroutine
def _set_anchor(c: Chain, recent: Floats, level: int, means: Floats, anchor: Floats) -> None:
    """The mean spectrum of the recent draws, and what else follows from them."""
    k, total = len(means), 0.0
    for j in range(k):
        means[j] = visits = 0.0
        for at in range(len(recent)):
            means[j] += recent[at, j] / len(recent)
            visits += (recent[at, j] > 0.0) / len(recent)
        c.appeal[2, j] = 0.5 * (c.appeal[2, j] + visits)
        # With no floor, a signature that came in small would be held there.
        if visits:
            c.usual[j] = max(means[j] / visits, 0.5 * c.expected[j])
        total += means[j]
    for i in range(anchor.size):
        mean, squares = float(c.w[k, i]), float(c.w[k, i]) ** 2
        for j in range(k):
            mean += means[j] * c.w[j, i]
            squares += (means[j] * c.w[j, i]) ** 2
        anchor[i] = mean + min(0.02, 0.1 * total / anchor.size)
        c.breadth[i] = mean**2 / (squares + _FLOOR * mean * total / anchor.size)
        c.r[i] = c.breadth[i] / NOISE[level] ** 2


@subroutine
def _set_stand_in(c: Chain, anchor: Floats, patterns: int, scaled: Floats) -> None:
    """The last row of `scaled` holds the channels' weights, and then the scaled counts."""
    k, width = len(c.place), anchor.size
    for i in range(width):
        scaled[k, i] = 1 / math.sqrt(anchor[i] + anchor[i] ** 2 / c.r[i])
    for j in range(k + 1):
        for i in range(width):
            scaled[j, i] = scaled[k, i] * (c.w[j, i] if j < k else c.y[i])
        for a in range(patterns):
            total = 0.0
            for i in range(width):
                total += c.blind[a, i] * scaled[j, i]
            scaled[j, width + a] = total
        for other in range(min(j + 1, k)):
            total = 0.0
            for i in range(width):
                total += scaled[j, i] * scaled[other, i]
            for a in range(patterns):
                total -= scaled[j, width + a] * scaled[other, width + a]
            if j < k:
                c.gram[j, other] = c.gram[other, j] = total
            else:
                c.linear[other] = total + 1 / c.usual[other]


@subroutine
def _set_picks(c: Chain) -> None:
    """Births favour what was nearly accepted, and swaps also favour look-alikes."""
    k = len(c.place)
    for j in range(k):
        odds = c.appeal[0, j] / c.appeal[1, j]
        c.picks[k, j] = 0.02 + math.sqrt(min(odds + c.appeal[2, j], 0.5))
    for row in range(k + 1):
        total = 0.0
        for j in range(k):
            likeness = 1.0
            if row < k:
                likeness = c.gram[row, j] ** 2 / (c.gram[row, row] * c.gram[j, j] + 1e-300)
            total += c.picks[k, j] * (likeness * likeness * (row != j) + 1e-3)
            c.picks[row, j] = total
        for j in range(k):
            c.picks[row, j] /= total


@kernel
def tune(
    c: Chain, recent: Floats, patterns: Floats, level: int, bias: float, judge: bool, caution: float
) -> float:
    """Fit the chain to its `recent` draws, and allow for `caution` times the bias.

    It gives the bias's size, which with `judge` is chosen anew.
    """
    k, width, count = len(c.place), len(c.y), len(patterns)
    anchor, n = np.zeros(width), int((c.place >= 0).sum())
    _set_anchor(c, recent, level, np.zeros(k), anchor)
    if judge:
        best, bias, rows = _BIAS_EVIDENCE, 0.0, np.zeros((n + count, width + n + count))
        for size in _BIAS_SIZES:
            evidence = _set_bias(c, n, patterns, anchor, size, rows)
            if evidence > best:
                best, bias = evidence, size
    if bias:
        _set_bias(c, 0, patterns, anchor, caution * bias, np.zeros((count, width + count)))
    _set_stand_in(c, anchor, count if bias else 0, np.zeros((k + 1, width + count)))
    _set_picks(c)
    for j in range(k):
        c.gram[j, j] += c.usual[j] ** -2
    return bias
