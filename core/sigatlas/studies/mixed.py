"""`trait ~ activity + covariates + (1 | group)`, by maximum likelihood, against its null model.

Given the ratio of the two variances, a model with one random intercept is a least-squares problem
with a row for each group and each column. So a fit's time does not grow with the samples.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import optimize, sparse, stats
from statsmodels.regression.linear_model import OLS

from sigatlas.kernels import Floats, Ints

FEWEST_ACTIVE = 5
"""Samples with a signature, for it to be tested."""

_LOG_RATIOS = (-16.0, 12.0)
_SHUFFLED_CELLS = 20_000_000
_SHUFFLES = (1_000, 20_000)
_CONTRADICTS = 0.01


class Solution(NamedTuple):
    deviance: float
    """Minus twice the log likelihood, less a constant."""
    ratio: float
    """The groups' variance over the residuals'."""
    slope: float
    error: float
    """These two are of the last column."""


class Tests(NamedTuple):
    """Each is (signatures,), with NaN for one that cannot be tested."""

    effect: Floats
    error: Floats
    standardised: Floats
    """In standard deviations of the trait, for one of the activity."""
    p_paper: Floats
    p: Floats


@dataclass(frozen=True)
class MixedModel:
    trait: Floats
    covariates: Floats
    """(samples, columns), with no intercept."""
    group: Ints
    """Numbered from 0, with none unused. With one group, this is a plain linear model."""

    @cached_property
    def _sizes(self) -> Ints:
        return np.bincount(self.group)

    def _means(self, values: Floats) -> Floats:
        n = len(self.group)
        members = sparse.csr_array((1 / self._sizes[self.group], (self.group, np.arange(n))))
        return np.asarray(members @ values)

    @cached_property
    def _design(self) -> Floats:
        """An orthogonal basis of the intercept and the covariates, which may repeat each other."""
        centred = self.covariates - self.covariates.mean(axis=0)
        columns = np.column_stack(
            [np.ones(len(centred)), centred / np.maximum(centred.std(axis=0), 1e-300)]
        )
        basis, sizes, _ = np.linalg.svd(columns, full_matrices=False)
        return np.asarray(basis[:, sizes > 1e-8 * sizes[0]] * np.sqrt(len(basis)))

    def solve(self, columns: Floats) -> Solution:
        table = np.column_stack([columns, self.trait - self.trait.mean()])
        means, sizes = self._means(table), self._sizes
        within = _triangle(table - means[self.group])

        def rows(ratio: float) -> Floats:
            return np.vstack([within, means * np.sqrt(sizes / (1 + sizes * ratio))[:, None]])

        def deviance(log_ratio: float) -> float:
            left = _triangle(rows(np.exp(log_ratio)))[-1, -1] ** 2
            spread = np.log1p(sizes * np.exp(log_ratio)).sum()
            return float(len(table) * np.log(max(left, 1e-300)) + spread)

        # The likelihood can have a second peak where the groups have no variance.
        grid = np.linspace(*_LOG_RATIOS, 15)
        near = grid[np.argmin([deviance(each) for each in grid])]
        best = optimize.minimize_scalar(deviance, bounds=(near - 2, near + 2), method="bounded")
        ratio = float(np.exp(best.x))
        fit = OLS(rows(ratio)[:, -1], rows(ratio)[:, :-1], hasconst=False).fit()
        error = np.sqrt(fit.normalized_cov_params[-1, -1] * fit.ssr / len(table))
        return Solution(float(best.fun), ratio, float(fit.params[-1]), float(error))

    def test(self, activities: Floats, seed: int) -> Tests:
        """A likelihood-ratio test of each column, as in the paper.

        That test is too sure where a skewed trait meets a few hypermutated tumours, or the samples
        are few. Where shuffling the null model's residuals clearly contradicts it, `p` is theirs.
        """
        null, spreads = self.solve(self._design), activities.std(axis=0)
        scaled = (activities - activities.mean(axis=0)) / np.maximum(spreads, 1e-300)
        residuals = self._residuals(np.column_stack([scaled, self.trait]), null.ratio)
        lengths = np.linalg.norm(residuals, axis=0)
        is_free = lengths[:-1] > 1e-6 * np.sqrt(len(scaled))
        tested = np.flatnonzero(((activities > 0).sum(axis=0) >= FEWEST_ACTIVE) & is_free)
        found = np.full((len(Tests._fields), len(spreads)), np.nan)
        for j in tested:
            full = self.solve(np.column_stack([self._design, scaled[:, j]]))
            p = stats.chi2.sf(null.deviance - full.deviance, 1)
            per_mutation = np.array([full.slope, full.error]) / spreads[j]
            found[:, j] = *per_mutation, full.slope / self.trait.std(), p, p
        beaten, shuffles = _shuffled(residuals[:, tested], residuals[:, -1], seed)
        paper = found[-2, tested]
        is_contradicted = stats.binom.sf(beaten - 1, shuffles, paper) < _CONTRADICTS
        found[-1, tested] = np.where(is_contradicted, (beaten + 1) / (shuffles + 1), paper)
        return Tests(*found)

    def _residuals(self, values: Floats, ratio: float) -> Floats:
        """Less what the groups and the covariates explain."""
        shrinkage = (1 - (1 + self._sizes * ratio) ** -0.5)[:, None]
        design, values = (
            x - (shrinkage * self._means(x))[self.group] for x in (self._design, values)
        )
        return np.asarray(values - design @ np.linalg.lstsq(design, values)[0])


def _triangle(table: Floats) -> Floats:
    """As few rows as columns, with the same sums of squares and products."""
    return np.asarray(np.linalg.qr(table, mode="r"))


def _shuffled(columns: Floats, trait: Floats, seed: int) -> tuple[Ints, int]:
    """How often a shuffled trait is as far from independent of each column, and out of how many."""
    rng, n = np.random.default_rng(seed), len(trait)
    shuffles = int(np.clip(_SHUFFLED_CELLS // n, *_SHUFFLES))
    observed, beaten = np.abs(trait @ columns), np.zeros(columns.shape[1], np.int64)
    step = max(2_000_000 // n, 1)
    for done in range(0, shuffles, step):
        block = rng.permuted(np.broadcast_to(trait, (min(step, shuffles - done), n)), axis=1)
        beaten += (np.abs(block @ columns) >= observed * (1 - 1e-9)).sum(axis=0)
    return beaten, shuffles
