"""Between rounds of the burn-in: the Gaussian stand-in, the bias and what to propose."""

import math

import numpy as np

from sigatlas.fitting.sampler.state import NOISE, Chain
from sigatlas.kernels import Floats, inlined, kernel, subroutine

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


@inlined
def _overlaps(rows: Floats, first: int, other: Floats, out: Floats) -> None:
    """Of four rows at once, which takes little longer than one."""
    a = b = c = d = 0.0
    for i in range(other.size):
        a += rows[first, i] * other[i]
        b += rows[first + 1, i] * other[i]
        c += rows[first + 2, i] * other[i]
        d += rows[first + 3, i] * other[i]
    out[first], out[first + 1], out[first + 2], out[first + 3] = a, b, c, d


@subroutine
def _set_stand_in(c: Chain, anchor: Floats, blind: Floats, scaled: Floats, work: Floats) -> None:
    """A row of `scaled` is a signature's weighted profile, and then what the bias could explain of
    it. The last is the counts'. It has spare rows, to make whole fours."""
    k, width, own, found = len(c.place), anchor.size, work[0], work[1]
    for i in range(width):
        anchor[i] = 1 / math.sqrt(anchor[i] + anchor[i] ** 2 / c.r[i])
    for j in range(k + 1):
        for i in range(width):
            scaled[j, i] = own[i] = anchor[i] * (c.w[j, i] if j < k else c.y[i])
        for first in range(0, len(blind), 4):
            _overlaps(blind, first, own[:width], found)
        for a in range(len(blind)):
            scaled[j, width + a], own[width + a] = found[a], -found[a]
        for first in range(0, j + 1, 4):
            _overlaps(scaled, first, own[: scaled.shape[1]], found)
        for other in range(min(j + 1, k)):
            if j < k:
                c.gram[j, other] = c.gram[other, j] = found[other]
            else:
                c.linear[other] = found[other] + 1 / c.usual[other]


@subroutine
def _set_picks(c: Chain, diagonal: Floats) -> None:
    """Births favour what was nearly accepted, and swaps also favour look-alikes."""
    k = len(c.place)
    for j in range(k):
        odds = c.appeal[0, j] / c.appeal[1, j]
        diagonal[j] = c.gram[j, j]
        c.picks[k, j] = 0.02 + math.sqrt(min(odds + c.appeal[2, j], 0.5))
    for row in range(k + 1):
        picks, total = c.picks[row], 0.0
        for j in range(k * (row < k)):
            likeness = c.gram[row, j] ** 2 / (diagonal[row] * diagonal[j] + 1e-300)
            picks[j] = c.picks[k, j] * (likeness * likeness * (row != j) + 1e-3)
        for j in range(k):
            total += picks[j]
            picks[j] = total
        for j in range(k):
            picks[j] /= total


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
    blind, work = c.blind[: count if bias else 0], np.zeros((2, k + width + count + 4))
    scaled = np.zeros((k + 4, width + len(blind)))
    _set_stand_in(c, anchor, blind.astype(np.float64), scaled, work)
    _set_picks(c, work[0])
    for j in range(k):
        c.gram[j, j] += c.usual[j] ** -2
    return bias
