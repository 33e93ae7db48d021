"""Whether a model fits as well as real tumours' do, and if not, what would mend it."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sigatlas.fitting.experience import bias_patterns
from sigatlas.fitting.kl import solve_each_added
from sigatlas.kernels import Bools, Floats, Ints

ALARM = 0.01
"""A fit is poor when its test's p-value is under this."""

_NOISE = 0.15
_BACKGROUND = 0.005
_SHORTLIST = 12
# A candidate is named if it lowers the deviance by this much. Among 300, chance gives about 13.
_NOTABLE = 20


class Suspect(NamedTuple):
    candidate: int
    mutations: float
    deviance_drop: float
    p_value: float
    """Of the fit test, with it."""


@cache
def tolerance(type_id: str, channels: int) -> Floats:
    """Each channel's variance beyond Poisson's that the test allows, over its squared mean."""
    return np.asarray(_NOISE**2 + (bias_patterns(type_id, channels) ** 2).sum(axis=0))


def _deviances(counts: Floats | Ints, means: Floats, sizes: Floats | float) -> Floats:
    """Of negative binomial counts."""
    own = counts * np.log(np.maximum(counts, 1e-9) / means)
    return np.asarray(2 * (own - (counts + sizes) * np.log1p((counts - means) / (means + sizes))))


@cache
def _moments() -> tuple[Floats, Floats, Floats]:
    """Log means, and at each the mean and variance of a Poisson count's deviance."""
    logs, counts = np.linspace(-12, 4, 65), np.arange(120.0)
    means = np.exp(logs)[:, None]
    chances = np.exp(counts * logs[:, None] - means - np.cumsum(np.log(counts.clip(1))))
    deviances = _deviances(counts, means, 1e9)
    first = (chances * deviances).sum(axis=1)
    return logs, first, (chances * deviances**2).sum(axis=1) - first**2


def _means(counts: Ints, model: Floats) -> Floats:
    return np.asarray(model + _BACKGROUND * counts.mean(axis=-1, keepdims=True).clip(1e-9))


def fit_p_values(counts: Ints, model: Floats, allowed: Floats) -> Floats:
    """The chance of so large a deviance, with `allowed` overdispersion.

    The deviance's mean and variance are summed over channels, so a few mutations are no trouble.
    Its tail is a scaled chi-square's, by Wilson and Hilferty's cube root. No degree of freedom is
    taken off, as no method minimises this deviance.
    """
    from scipy.special import ndtr  # slow to import

    means, (logs, first, second) = _means(counts, model), _moments()
    at = np.rint((np.log(means) - logs[0]) / (logs[1] - logs[0])).clip(0, len(logs) - 1)
    bartlett = 1 + allowed / 6 * (1 - 1 / (1 + allowed * means))
    expected = (first[at.astype(np.intp)] * bartlett).sum(axis=1)
    variance = (second[at.astype(np.intp)] * bartlett**2).sum(axis=1)
    spread = variance / expected**2 / 9
    ratio = _deviances(counts, means, 1 / allowed).sum(axis=1).clip(0) / expected
    return np.where(counts.any(axis=1), ndtr((1 - spread - np.cbrt(ratio)) / spread**0.5), np.nan)


def search_residual(
    counts: Ints, present: Floats, model: Floats, candidates: Floats, tried: Bools, allowed: Floats
) -> list[Suspect]:
    """Up to three of the `tried` candidates that best mend a sample's fit, each added alone to the
    `present` signatures. All are screened by a score test, and the best of them are refitted."""
    means = _means(counts, model)
    weights = 1 / (means + allowed * means**2)
    centred = candidates - means / means.sum()
    scores = centred @ (weights * (counts - means)) / np.sqrt(centred**2 @ weights + 1e-300)
    shortlist = np.argsort(np.where(tried, -scores, np.inf), kind="stable")[:_SHORTLIST]
    shortlist = shortlist[tried[shortlist]]
    exposures, models = solve_each_added(present, candidates[shortlist], counts)
    deviances = _deviances(counts, _means(counts, np.vstack([model, models])), 1 / allowed)
    drops = deviances[0].sum() - deviances[1:].sum(axis=1)
    p_values = fit_p_values(np.tile(counts, (len(models), 1)), models, allowed)
    return [
        Suspect(int(shortlist[at]), exposures[at], drops[at], p_values[at])
        for at in np.argsort(-drops, kind="stable")[:3]
        if drops[at] >= _NOTABLE and exposures[at] > 0
    ]
