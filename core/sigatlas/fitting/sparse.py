"""The sparse fit: every set of signatures is weighed by its evidence, and all are averaged."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import polars as pl

from sigatlas.atlas.similarity import similarities
from sigatlas.catalogue import Catalogue
from sigatlas.files import Progress, no_progress
from sigatlas.fitting.choosing import Organs
from sigatlas.fitting.detection import detection_limits
from sigatlas.fitting.experience import bias_patterns
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.priors import Priors
from sigatlas.fitting.sampler import Prior, draw
from sigatlas.kernels import Bools, Floats
from sigatlas.options import PAPER_BOOTSTRAPS, PAPER_THRESHOLD_PERCENT, FitOptions
from sigatlas.signatures import SignatureSet

CALL = 0.5
"""A signature is reported when its probability is over this."""
BACKGROUND = PAPER_THRESHOLD_PERCENT / 100
"""An organ's signatures share a background, and take about so much of a tumour that lacks them."""
LISTED = 0.03
"""A set of signatures is listed from this probability."""

_DRAWS_PER_BOOTSTRAP = 4
# No exposure is put above this quantile to make up the total. The rest stays unassigned.
_HIGHEST_QUANTILE = 0.8
# Look-alikes have this cosine similarity, and trade mutations if their correlation is under this.
_ALIKE, _TRADE_OFF = 0.6, -0.4
_SETS = {"sample": pl.String, "probability": pl.Float64, "signatures": pl.String}
_JOINT = {"sample": pl.String, "signatures": pl.String} | dict.fromkeys(
    ("probability", "exposure", "lower", "upper"), pl.Float64
)


@dataclass(frozen=True)
class SparseFit(Fit):
    presence: Floats
    """The probability that a signature made any of the mutations, or in an organ's set over
    `BACKGROUND`. NaN with no mutations."""
    mean: Floats
    """The posterior mean, which gives every signature a little."""
    noise: Floats
    bias: Floats
    findable: Floats
    """As `Draws` has these three."""
    sets: pl.DataFrame
    """`sample`, `probability` and `signatures`: the likeliest sets."""
    joint: pl.DataFrame
    """`sample`, `signatures`, and the `probability`, `exposure`, `lower` and `upper` of their sum,
    for the signatures that trade mutations."""

    @property
    def chances(self) -> Floats:
        return self.presence

    def _limits(self, rows: slice, rivals: Bools) -> Floats:
        """The sampler knows the sample's bias, and the counts what a few mutations can show."""
        counts, dispersions = self.catalogue.counts[rows], np.nan_to_num(self.noise[rows]) ** 2
        limits = detection_limits(
            self.signatures.profiles, counts, self.full_model[rows], rivals, dispersions
        )
        shares = self.findable[rows] / self.catalogue.totals[rows, None].clip(1)
        return np.asarray(np.maximum(limits, shares) + 0.01)

    @cached_property
    def full_model(self) -> Floats:
        return self.reconstruct(self.mean)


class _Summary(NamedTuple):
    exposures: Floats
    lower: Floats
    upper: Floats
    presence: Floats
    mean: Floats


def fit_sparse(
    catalogue: Catalogue,
    signatures: SignatureSet,
    options: FitOptions = FitOptions(),  # noqa: B008 (it is frozen)
    *,
    priors: Priors | None = None,
    organs: Sequence[str | None] | None = None,
    eligible: Bools | None = None,
    progress: Progress = no_progress,
) -> SparseFit:
    """Bayesian model averaging under overdispersed counts, for any signatures of any class.

    Of `options` it uses `seed`, `bootstraps`, and `organ` unless `organs` gives each sample's.
    `priors` are by default the set's own. `eligible` (samples, signatures) limits each sample to
    some of the signatures. The probabilities assume that the set holds every process at work.
    """
    signatures.check_class(catalogue.type)
    (n, channels), k = catalogue.counts.shape, len(signatures.members)
    priors, organs = priors or Priors.of(signatures), organs or Organs.of(options).each * n
    patterns = bias_patterns(catalogue.type.id, channels)
    draws = _DRAWS_PER_BOOTSTRAP * max(options.bootstraps, PAPER_BOOTSTRAPS)
    allowed = np.ones((n, k), bool) if eligible is None else eligible
    allowed = allowed if priors.given is None else allowed & (priors.given > 0)
    summaries, (noise, bias) = np.zeros((len(_Summary._fields), n, k)), np.full((2, n), np.nan)
    sets, joint, findable = [], [], np.zeros((n, k))
    alike = similarities(signatures.profiles, signatures.profiles) >= _ALIKE
    least = BACKGROUND * signatures.has_background
    made: dict[tuple[str | None, bytes], Prior] = {}
    for row, (sample, counts) in enumerate(zip(catalogue.samples, catalogue.counts, strict=True)):
        progress(row / n, "Fitting signatures")
        if not (own := allowed[row]).any():
            continue
        if (key := (organs[row], own.tobytes())) not in made:
            made[key] = priors.for_sample(organs[row], own)
        found, noise[row], bias[row], findable[row, own] = draw(
            counts, signatures.profiles[own], made[key], patterns, draws=draws, seed=options.seed
        )
        if not (seen := found.any(axis=0)).any():
            continue
        columns, found = np.flatnonzero(own)[seen], found[:, seen]
        summaries[:, row, columns] = _summarise(found, least)
        names = [signatures.members[j].name for j in columns]
        sets += [(sample, *each) for each in likeliest_sets(found, names)]
        joint += [
            (sample, *each) for each in joint_intervals(found, names, alike[columns][:, columns])
        ]
    exposures, lower, upper, presence, mean = summaries
    presence[catalogue.totals == 0] = np.nan
    return SparseFit(
        catalogue, signatures, exposures, lower, upper, presence, mean, noise, bias, findable,
        pl.DataFrame(sets, _SETS, orient="row"), pl.DataFrame(joint, _JOINT, orient="row"),
        eligible=None if allowed.all() else allowed,
    )  # fmt: skip


def _interval(ordered: Floats) -> Floats:
    """The central 95% of sorted draws."""
    tail = round(0.025 * (len(ordered) + 1)) - 1
    return np.array([ordered[tail], ordered[-1 - tail]])


def _summarise(draws: Floats, least: float) -> _Summary:
    """The exposures are at the one quantile where they make up the total. Of all that do, those
    have the least expected absolute error."""
    ordered, total = np.sort(draws, axis=0), draws[0].sum()
    absent = (draws == 0).sum(axis=0)
    presence, columns = 1 - absent / len(draws), np.arange(draws.shape[1])
    called = np.maximum(ordered, ordered[absent, columns]) * (presence > CALL)
    level = min(np.searchsorted(called.sum(axis=1), total), int(_HIGHEST_QUANTILE * len(draws)))
    exposures = called[level] * total / max(called[level].sum(), total)
    lower, upper = _interval(ordered)
    # An unlikely signature's upper end would be 0, so it is where most of its own draws end.
    if_present = ordered[absent + (0.9 * (len(draws) - absent)).astype(int), columns]
    upper = np.maximum(upper, np.maximum(if_present, exposures))
    presence = (draws > least * total).mean(axis=0)
    return _Summary(exposures, np.minimum(lower, exposures), upper, presence, draws.mean(axis=0))


def likeliest_sets(draws: Floats, names: list[str]) -> list[tuple[float, str]]:
    """Up to five sets, each with its probability. The first is there however unlikely it is."""
    present = np.ascontiguousarray(draws > 0).view(f"V{len(names)}").ravel()
    counted = Counter(present.tolist()).most_common(5)
    return [
        (times / len(draws), ", ".join(name for name, yes in zip(names, key, strict=True) if yes))
        for rank, (key, times) in enumerate(counted)
        if not rank or times >= LISTED * len(draws)
    ]


def joint_intervals(
    draws: Floats, names: list[str], alike: Bools
) -> list[tuple[str, float, float, float, float]]:
    """Look-alikes that the data cannot split: their names, the probability of any, and their sum's
    median and interval. Groups are merged, most opposed first, while they trade mutations."""
    columns = np.flatnonzero((draws > 0).mean(axis=0) >= 0.05)
    centred = draws[:, columns] - draws[:, columns].mean(axis=0)
    covariance, groups = centred.T @ centred, [[j] for j in columns.tolist()]
    alike = alike[columns][:, columns]
    while len(groups) > 1:
        spread = np.sqrt(covariance.diagonal()) + 1e-100
        correlation = covariance / spread / spread[:, None] * alike
        a, b = sorted(divmod(int(correlation.argmin()), len(groups)))
        if correlation[a, b] > _TRADE_OFF:
            break
        groups[a] += groups.pop(b)
        rest = np.arange(len(alike)) != b
        for table in (covariance, covariance.T, alike, alike.T):
            table[a] += table[b]
        covariance, alike = covariance[rest][:, rest], alike[rest][:, rest]
    found = []
    for group in (sorted(each) for each in groups if each[1:]):
        sums = np.sort(draws[:, group].sum(axis=1))
        words = ", ".join(names[j] for j in group)
        lower, upper = _interval(sums).tolist()
        median = float(sums[len(sums) // 2] + sums[(len(sums) - 1) // 2]) / 2
        found.append((words, int(np.count_nonzero(sums)) / len(sums), median, lower, upper))
    return found
