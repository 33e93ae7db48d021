"""Detection limits: how large a share of a sample a signature would need, to be found there."""

import math

import numpy as np

from sigatlas.kernels import Bools, Floats, Ints, kernel, subroutine

SURE = 0.95
"""A signature is present from this probability, and can be absent up to its complement."""
SMALL_LIMIT = 0.1
"""With a higher detection limit, a signature that was not seen cannot be called absent."""
RIVAL = 0.02
"""From this probability, a signature may stand in for another."""
VERDICTS = ("present", "absent", "cannot_tell", "")

# Standard errors, and the weight of overdispersion, whose real kind is correlated. They were set
# on SigNet's training donors so that nine in ten signatures are found at their limit.
_DISTANCE, _CORRELATED = 6.5, 2.0
# A rival can give or take about this share of the mutations.
_RIVAL_SHARE = 0.3


def detection_limits(profiles: Floats, counts: Ints, model: Floats, rivals: Bools) -> Floats:
    """(samples, signatures) as shares up to 1, given the `rivals` that could stand in for each.

    A signature is seen only by the part of its profile that no mix of the rivals has.
    """
    return _limits(
        np.ascontiguousarray(profiles),
        counts.astype(np.float64),
        np.ascontiguousarray(model),
        rivals,
    )


def is_sure(chances: Floats) -> Bools:
    return chances >= SURE - 1e-9


def verdicts(chances: Floats, limits: Floats) -> Ints:
    """Places in `VERDICTS`. The last is for a signature that was not looked for."""
    is_absent = (chances <= 1 - SURE + 1e-9) & (limits <= SMALL_LIMIT)
    return np.select([np.isnan(limits), is_sure(chances), is_absent], [3, 0, 1], 2)


@subroutine
def _remove_rivals(rows: Floats, count: int, at: int) -> float:
    """Make row `at` orthogonal to the first `count`, and give its squared length."""
    for other in range(count + 1):
        b, overlap = other if other < count else at, 0.0
        for i in range(rows.shape[1]):
            overlap += rows[at, i] * rows[b, i]
        if other < count:
            for i in range(rows.shape[1]):
                rows[at, i] -= overlap * rows[b, i]
    return overlap


@kernel
def _limits(profiles: Floats, counts: Floats, models: Floats, rivals: Bools) -> Floats:
    k, width = profiles.shape
    out, weights = np.ones((len(counts), k)), np.zeros(width)
    for row in range(len(counts)):
        y, total = counts[row], counts[row].sum()
        if not total:
            continue
        model, own = models[row] + 1e-3 * total / width, np.flatnonzero(rivals[row])
        n, excess, ridge = len(own), float(len(own)), 1 / (_RIVAL_SHARE * total)
        for i in range(width):
            excess += (y[i] - model[i]) ** 2 / (y[i] / 3 + 2 * model[i] / 3) - min(
                1.5 * model[i], 1
            )
        dispersion = _CORRELATED * max(excess / total, 1e-4)
        for i in range(width):
            weights[i] = 1 / math.sqrt(model[i] + dispersion * model[i] ** 2)
        rows = np.zeros((n + 1, width + n))
        for at in range(n + k):  # First the rivals, each with its prior as a column of its own.
            a, j = min(at, n), own[at] if at < n else at - n
            for i in range(width):
                rows[a, i] = profiles[j, i] * weights[i]
            for b in range(n):
                rows[a, width + b] = ridge * (a == b)
            left = _remove_rivals(rows, a, a) + 1e-300
            if at < n:
                for i in range(width + n):
                    rows[a, i] /= math.sqrt(left)
                continue
            # What is left of a rival is a known multiple of what would be without itself.
            scale = 1 / max(1 - left / ridge**2, 1e-12) if rivals[row, j] else 1.0
            information = left * scale
            needed = min(_DISTANCE / math.sqrt(information), total)
            for _ in range(3):  # A few mutations in empty channels bring their own noise.
                lost = 0.0
                for i in range(width):
                    mean = model[i] + 0.5 * needed * profiles[j, i]
                    variance = (mean + dispersion * mean * mean) * weights[i] ** 2
                    lost += rows[a, i] ** 2 * (1 - 1 / variance)
                kept = max(information - lost * scale**2, 1e-6 * information)
                needed = min(_DISTANCE / math.sqrt(kept), total)
            out[row, j] = needed / total
    return out
