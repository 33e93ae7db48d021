"""The logistic regression of Davies et al. 2017 (Nature Medicine 23:517).

Arrays of features have the six of `FEATURES` on their last axis. A missing one is NaN.
"""

from typing import NamedTuple

import numpy as np

from sigatlas.kernels import Bools, Floats


class Feature(NamedTuple):
    name: str
    title: str
    mean: float
    sd: float
    """These two are of ln(1 + x)."""
    weight: float
    most: float
    """Far beyond any known tumour's. It bounds the score when the feature is missing."""
    source: str
    """The file that gives it."""


_SUBSTITUTIONS, _REARRANGEMENTS = "substitutions", "rearrangements"
FEATURES = (
    Feature("del.mh.prop", "Deletions at microhomology", 0.218, 0.090, 2.398, 1, "indels"),
    Feature("SNV3", "Substitution signature 3", 2.096, 3.555, 1.611, 200_000, _SUBSTITUTIONS),
    Feature("SV3", "Rearrangement signature 3", 1.260, 1.657, 1.153, 5_000, _REARRANGEMENTS),
    Feature("SV5", "Rearrangement signature 5", 1.935, 1.483, 0.847, 5_000, _REARRANGEMENTS),
    Feature("hrd", "HRD-LOH index", 2.195, 0.750, 0.667, 100, "copy-number segments"),
    Feature("SNV8", "Substitution signature 8", 4.390, 3.179, 0.091, 200_000, _SUBSTITUTIONS),
)
NAMES = [feature.name for feature in FEATURES]
SHARE, SNV3, SV3, SV5, LOH, SNV8 = range(len(FEATURES))
INTERCEPT = -3.364

# The calls of Degasperi et al. 2020, Fig. 7d.
SCORE_CALL = 0.7
INTERVAL_CALL = 0.5
RICH_IN_SNV3 = 1_000

_MEAN, _SD, _WEIGHT, _MOST = np.array([feature[2:6] for feature in FEATURES]).T


def standardised(features: Floats) -> Floats:
    return np.asarray((np.log1p(features) - _MEAN) / _SD)


def contributions(features: Floats) -> Floats:
    """Each feature's term of the log odds."""
    return np.asarray(_WEIGHT * standardised(features))


def score(features: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-INTERCEPT - contributions(features).sum(axis=-1))))


def score_range(features: Floats, is_open: Bools) -> Floats:
    """The least and the most, if open features may be any larger. Every weight is positive."""
    return score(np.array([np.nan_to_num(features), np.where(is_open, _MOST, features)]))


def turning_points(features: Floats) -> Floats:
    """The value at which each feature alone would bring the score to the call, or NaN."""
    shortfall = np.log(SCORE_CALL / (1 - SCORE_CALL)) - INTERCEPT - contributions(features).sum()
    values = np.expm1(np.log1p(features) + shortfall * _SD / _WEIGHT)
    return np.where((values >= 0) & (values <= _MOST), values, np.nan)
