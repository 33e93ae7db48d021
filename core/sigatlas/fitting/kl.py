"""Exposures that minimise the generalised Kullback-Leibler divergence, with a proof.

For counts y, signatures W (each summing to 1) and exposures x >= 0, the model is m = W'x and the
objective is sum(m - y log m). Each Newton step minimises the objective's quadratic model over
x >= 0 by an active-set method, which updates one Cholesky factor as signatures enter and leave.

The proof is a duality gap. With g = W (y / m), the objective lies at most
N log(max(g) sum(x) / N) above its minimum once x is scaled to sum to N, the number of mutations.
The solver stops on that bound and on nothing else.
"""

import math
from typing import NamedTuple

import numpy as np

from sigatlas.kernels import Floats, Ints, kernel, subroutine

_MAX_STEPS = 500
# The gradient is accurate to about 1e-15, so the gap cannot be shown much below this share of N.
_GAP_FLOOR = 1e-11
# Damping, relative to each signature's own curvature. It keeps the factor defined when
# signatures are linearly dependent, as they are for a handful of mutations.
_RIDGE = 1e-12
# A factor is reused until the model has moved by this share in some channel.
_STALE = 0.04
# Channels are padded to whole vector registers.
_LANES = 16
_TINY = 1e-150


class Solution(NamedTuple):
    exposures: Floats
    """(catalogues, signatures), in mutations."""
    gap: Floats
    """(catalogues,) upper bound on the distance from the lowest divergence, in nats."""


class _Work(NamedTuple):
    """Scratch arrays. `active[:n]` are the free signatures, in the order of `factor`'s rows."""

    active: Ints
    factor: Floats  # lower Cholesky factor of the Hessian on `active`, diagonal inverted
    curvature: Floats  # y / m^2 where the factor was built
    anchor: Floats  # m where the factor was built
    model: Floats
    change: Floats  # per channel, what the step adds to the model
    weighted: Floats
    gradient: Floats
    slope: Floats  # gradient of the quadratic model at `target`
    target: Floats  # where the step ends
    step: Floats


def solve(signatures: Floats, counts: Floats | Ints, *, tolerance: float = 1e-8) -> Solution:
    """Fit `signatures` (signatures, channels) to the rows of `counts` (catalogues, channels).

    The first row is solved from scratch. The others start from its optimum and must be empty
    wherever it is, as its bootstrap replicates are. Mutations in a channel that no signature
    reaches are not fitted, so the exposures then sum to less than the total.
    """
    exposures, gap = _solve_all(
        np.ascontiguousarray(signatures, dtype=np.float64),
        np.ascontiguousarray(counts, dtype=np.float64),
        tolerance,
    )
    if np.isnan(gap).any():
        raise ArithmeticError("the KL solver could not certify its optimum")
    return Solution(exposures, gap)


def solve_subsets(signatures: Floats, target: Floats, subsets: Ints) -> tuple[Floats, Floats]:
    """Fit each row of `subsets`, as places in `signatures`, to one profile that sums to 1.

    It gives the exposures, shaped like `subsets`, and each fit's cosine similarity to the profile.
    """
    return _solve_subsets(np.ascontiguousarray(signatures), target[None] * 1.0, subsets)


def solve_each_added(base: Floats, others: Floats, counts: Ints) -> tuple[Floats, Floats]:
    """Fit `base` with each of the `others` in turn. It gives their exposures, and the models."""
    n, added = len(base), np.arange(len(others))
    subsets = np.column_stack([np.tile(np.arange(n), (len(others), 1)), n + added])
    exposures = solve_subsets(np.vstack([base, others]), counts.astype(np.float64), subsets)[0]
    return exposures[:, n], exposures[:, :n] @ base + exposures[:, n:] * others


def divergence(counts: Floats | Ints, model: Floats) -> Floats:
    """Generalised KL divergence along the last axis, in nats, over the channels in `model`."""
    seen = (counts > 0) & (model > 0)
    ratio = np.divide(counts, model, out=np.ones_like(model), where=seen)
    return np.asarray((counts * np.log(ratio) - counts * seen + model).sum(axis=-1))


@subroutine
def _dot(matrix: Floats, row: int, vector: Floats) -> float:
    total = 0.0
    for i in range(vector.size):
        total += matrix[row, i] * vector[i]
    return total


@subroutine
def _multiply(w: Floats, vector: Floats, out: Floats) -> None:
    """out = w @ vector, four rows at a time."""
    blocks = out.size // 4
    for block in range(blocks):
        j = 4 * block
        a = b = c = d = 0.0
        for i in range(vector.size):
            a += w[j, i] * vector[i]
            b += w[j + 1, i] * vector[i]
            c += w[j + 2, i] * vector[i]
            d += w[j + 3, i] * vector[i]
        out[j], out[j + 1], out[j + 2], out[j + 3] = a, b, c, d
    for j in range(4 * blocks, out.size):
        out[j] = _dot(w, j, vector)


@subroutine
def _set_change(w: Floats, x: Floats, work: _Work) -> None:
    change = work.change
    for i in range(change.size):
        change[i] = 0.0
    for j in range(x.size):
        delta = work.target[j] - x[j]
        if delta != 0.0:
            for i in range(change.size):
                change[i] += delta * w[j, i]


@subroutine
def _append(w: Floats, work: _Work, n: int, signature: int) -> None:
    """Free one more signature: add row `n` to the factor."""
    factor, weighted = work.factor, work.weighted
    for i in range(weighted.size):
        weighted[i] = w[signature, i] * work.curvature[i]
    diagonal = _dot(w, signature, weighted)
    for a in range(n):
        factor[n, a] = _dot(w, work.active[a], weighted)
    pivot = diagonal
    for a in range(n):
        value = factor[n, a]
        for b in range(a):
            value -= factor[a, b] * factor[n, b]
        value *= factor[a, a]
        factor[n, a] = value
        pivot -= value * value
    factor[n, n] = 1.0 / math.sqrt(max(pivot, 0.0) + _RIDGE * diagonal + _TINY)
    work.active[n] = signature


@subroutine
def _remove(work: _Work, n: int, position: int) -> None:
    """Fix a signature at zero: drop its row, and rotate the factor back to a triangle."""
    factor = work.factor
    for a in range(position, n - 1):
        work.active[a] = work.active[a + 1]
        for b in range(a + 2):
            factor[a, b] = factor[a + 1, b]
    for a in range(position, n - 1):
        left, right = factor[a, a], 1.0 / factor[a, a + 1]
        inverse = 1.0 / math.sqrt(left * left + right * right)
        cosine, sine = left * inverse, right * inverse
        factor[a, a] = inverse
        for b in range(a + 1, n - 1):
            left, right = factor[b, a], factor[b, a + 1]
            factor[b, a] = cosine * left + sine * right
            factor[b, a + 1] = cosine * right - sine * left


@subroutine
def _factorise(w: Floats, y: Floats, x: Floats, work: _Work) -> int:
    for i in range(y.size):
        work.anchor[i] = work.model[i]
        work.curvature[i] = y[i] / work.model[i] / work.model[i]
    n = 0
    for j in range(x.size):
        if x[j] > 0.0:
            _append(w, work, n, j)
            n += 1
    return n


@subroutine
def _descend(work: _Work, n: int) -> int:
    """Move `target` to the quadratic model's minimum, fixing the signatures that reach zero."""
    active, factor, step, target = work.active, work.factor, work.step, work.target
    while True:
        for a in range(n):
            value = -work.slope[active[a]]
            for b in range(a):
                value -= factor[a, b] * step[b]
            step[a] = value * factor[a, a]
        share, blocked = 1.0, -1
        for a in range(n - 1, -1, -1):
            value = step[a] * factor[a, a]
            step[a] = value
            for b in range(a):
                step[b] -= factor[a, b] * value
            if target[active[a]] + share * value < 0.0:
                share, blocked = -target[active[a]] / value, a
        for a in range(n):
            target[active[a]] = max(target[active[a]] + share * step[a], 0.0)
            work.slope[active[a]] *= 1.0 - share
        if blocked < 0:
            return n
        target[active[blocked]] = 0.0
        _remove(work, n, blocked)
        n -= 1


@subroutine
def _newton_target(w: Floats, x: Floats, work: _Work, n: int, slack: float) -> int:
    """Minimise the quadratic model over x >= 0. Leaves `target` and `change`."""
    slope, target = work.slope, work.target
    for j in range(x.size):
        target[j] = x[j]
        slope[j] = work.gradient[j]
    for _ in range(2 * x.size):
        n = _descend(work, n)
        _set_change(w, x, work)
        if n == x.size:
            return n
        for i in range(work.change.size):
            work.weighted[i] = work.change[i] * work.curvature[i]
        _multiply(w, work.weighted, slope)
        for j in range(x.size):
            slope[j] += work.gradient[j]
        for a in range(n):
            slope[work.active[a]] = 0.0
        steepest, entering = -slack, -1
        for j in range(x.size):
            if slope[j] < steepest:
                steepest, entering = slope[j], j
        if entering < 0:
            return n
        _append(w, work, n, entering)
        n += 1
    return n


@subroutine
def _step_length(y: Floats, x: Floats, work: _Work) -> float:
    """A share of the step that is sure to lower the objective, found without a logarithm.

    It rests on -log(1 + u) <= -u + u^2 / (2 min(1, 1 + u)).
    """
    descent = 0.0
    for j in range(x.size):
        descent += work.gradient[j] * (work.target[j] - x[j])
    share = 1.0
    for _ in range(60):
        rise = 0.0
        for i in range(y.size):
            u = share * work.change[i] / work.model[i]
            rise += y[i] * u * u / min(1.0, max(1.0 + u, _TINY))
        if 0.5 * rise <= -0.99 * share * descent:
            break
        share *= 0.6
    return share


@subroutine
def _minimise(w: Floats, y: Floats, x: Floats, work: _Work, n: int, tolerance: float) -> float:
    """Improve `x` in place, and return its gap, or NaN. `n` < 0 says that there is no factor."""
    model, gradient = work.model, work.gradient
    total = 0.0
    for i in range(y.size):
        total += y[i]
    if total == 0.0:
        for j in range(x.size):
            x[j] = 0.0
        return 0.0
    allowed = max(tolerance / total, _GAP_FLOOR)
    for _ in range(_MAX_STEPS):
        mass = 0.0
        for i in range(y.size):
            model[i] = _TINY
        for j in range(x.size):
            if x[j] > 0.0:
                mass += x[j]
                for i in range(y.size):
                    model[i] += x[j] * w[j, i]
        moved = 0
        for i in range(y.size):
            work.weighted[i] = y[i] / model[i]
            moved += y[i] * abs(model[i] - work.anchor[i]) > y[i] * _STALE * model[i]
        _multiply(w, work.weighted, gradient)
        largest = 0.0
        for j in range(x.size):
            largest = max(largest, gradient[j])
            gradient[j] = 1.0 - gradient[j]
        excess = largest * mass / total - 1.0
        if excess <= allowed:
            for j in range(x.size):
                x[j] *= total / mass
            return total * math.log1p(max(excess, 0.0))
        if n < 0 or moved:
            n = _factorise(w, y, x, work)
        n = _newton_target(w, x, work, n, max(0.25 * allowed, 0.01 * min(excess, 0.1)))
        share = _step_length(y, x, work)
        for j in range(x.size):
            x[j] = (1.0 - share) * x[j] + share * work.target[j]
        if share < 1.0:
            n = -1
    return math.nan


@kernel
def _solve_all(signatures: Floats, counts: Floats, tolerance: float) -> tuple[Floats, Floats]:
    k = signatures.shape[0]
    # Only occupied channels matter. Scaling each by its largest entry leaves the gradient as it
    # is, and keeps the curvature finite beside entries such as 1e-18.
    channels = np.empty(signatures.shape[1], np.int64)
    peaks = np.zeros(signatures.shape[1])
    m = 0
    for i in range(signatures.shape[1]):
        for j in range(k):
            peaks[i] = max(peaks[i], signatures[j, i])
        if counts[0, i] > 0.0 and peaks[i] > 0.0:
            channels[m] = i
            m += 1
    width = (m + _LANES - 1) // _LANES * _LANES
    w = np.zeros((k, width))
    for j in range(k):
        for i in range(m):
            w[j, i] = signatures[j, channels[i]] / peaks[channels[i]]

    wide, long = np.zeros((6, width)), np.zeros((4, k))
    work = _Work(
        np.zeros(k, np.uint64), np.zeros((k, k + 1)),
        wide[0], wide[1], wide[2], wide[3], wide[4], long[0], long[1], long[2], long[3],
    )  # fmt: skip
    y = wide[5]
    exposures = np.zeros((counts.shape[0], k))
    gaps = np.zeros(counts.shape[0])
    # The start gives each channel's mutations to the signature that is highest there.
    for i in range(m):
        for j in range(k):
            if w[j, i] == 1.0:
                exposures[0, j] += counts[0, channels[i]]
                break
    for row in range(counts.shape[0]):
        for i in range(m):
            y[i] = counts[row, channels[i]]
        for j in range(k):
            exposures[row, j] = exposures[0, j]
        gaps[row] = _minimise(w, y, exposures[row], work, -1, tolerance if row else 0.0)
    return exposures, gaps


@kernel
def _solve_subsets(signatures: Floats, target: Floats, subsets: Ints) -> tuple[Floats, Floats]:
    exposures, cosines = np.zeros(subsets.shape), np.zeros(len(subsets))
    for at in range(len(subsets)):
        parts = signatures[subsets[at]]
        exposures[at] = _solve_all(parts, target, 1e-9)[0][0]
        cross = own = other = 0.0
        for channel in range(parts.shape[1]):
            model = 0.0
            for part in range(len(parts)):
                model += exposures[at, part] * parts[part, channel]
            cross += model * target[0, channel]
            own, other = own + model**2, other + target[0, channel] ** 2
        cosines[at] = cross / math.sqrt(own * other) if own else 0.0
    return exposures, cosines
