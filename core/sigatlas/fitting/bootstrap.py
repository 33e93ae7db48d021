"""The Signal paper's bootstrap fit (Degasperi et al. 2020, Methods and Fig. 5)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from sigatlas.catalogue import Catalogue
from sigatlas.files import Progress, no_progress
from sigatlas.fitting import diagnostics
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.kl import Solution, solve
from sigatlas.fitting.resampling import resample
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet

NOTABLE_CORRELATION = 0.3
"""Three standard errors at 100 replicates. A fit keeps the pairs that reach it, either way."""

GINI_SCALE = 2
"""signature.tools.lib's Gini-scaled threshold is 10% times (1 - Gini), and its fixed one is 5%."""

# It keeps an exposure that equals the threshold from passing on a rounding error.
_MARGIN = 1e-12
# In nats. One standard error of an exposure costs 0.5.
_REPLICATE_TOLERANCE = 1e-4
_QUANTILES = np.array([0.025, 0.5, 0.975])


@dataclass(frozen=True)
class BootstrapFit(Fit):
    """An exposure is the median of its replicates, or 0 if it failed the threshold test.

    The interval is their central 95%. It covers sampling noise, and not the error of fitting a
    set that lacks one of the tumour's processes.
    """

    correlated: pl.DataFrame
    """`sample`, `signature_a`, `signature_b` and `correlation`, for the notable pairs."""
    unfiltered: Floats
    """The optimum for the catalogue itself."""
    median: Floats
    p_values: Floats
    """The share of replicates at or under the threshold."""
    gap: Floats
    """(samples,) how far `unfiltered` can be from the lowest divergence, in nats."""
    thresholds: tuple[float, ...]
    """Each signature's, as a share of the mutations."""

    @property
    def fitted(self) -> Bools | None:
        """The signatures that each sample's replicates were fitted with, if not all."""
        return self.eligible

    @cached_property
    def full_model(self) -> Floats:
        return self.reconstruct(self.unfiltered)

    @cached_property
    def unfiltered_cosine(self) -> Floats:
        return diagnostics.cosine(self.catalogue.counts, self.full_model)

    @cached_property
    def chances(self) -> Floats:
        return 1 - self.p_values

    @cached_property
    def is_used(self) -> Bools:
        return self.unfiltered > 0

    def _widened(self, limits: Floats) -> Floats:
        return np.asarray(limits + self.thresholds)


def thresholds(signatures: SignatureSet, options: FitOptions) -> tuple[float, ...]:
    """The share of a sample's mutations that each exposure must exceed."""
    profiles = signatures.profiles
    percent = options.threshold * (GINI_SCALE * (1 - gini(profiles)) if options.gini else 1)
    return tuple(np.broadcast_to(percent / 100, len(profiles)).tolist())


def gini(profiles: Floats) -> Floats:
    """Each profile's Gini coefficient, with no small-sample correction: 0 if it is flat."""
    n = profiles.shape[1]
    return np.asarray(np.sort(profiles) @ (2 * np.arange(n) + 1 - n) / n / profiles.sum(axis=1))


def fit_replicates(
    counts: Ints, signatures: SignatureSet, options: FitOptions, eligible: Bools | None = None
) -> Solution:
    """One sample's optimum in row 0, and the exposures of its replicates below it."""
    catalogues = resample(counts, options.bootstraps, seed=options.seed)
    if eligible is None:
        return solve(signatures.profiles, catalogues, tolerance=_REPLICATE_TOLERANCE)
    solution = solve(signatures.profiles[eligible], catalogues, tolerance=_REPLICATE_TOLERANCE)
    exposures = np.zeros((len(catalogues), len(eligible)))
    exposures[:, eligible] = solution.exposures
    return solution._replace(exposures=exposures)


def sparse_replicates(replicates: Floats, total: int, options: FitOptions) -> Floats:
    """A sample's exposures in row 0, and below it its replicates' under the same threshold test.

    The test keeps a median that clears the threshold by its distance from the replicates' low
    tail. Each replicate must clear it by as much, as it would have to with replicates of its own.
    So a signature that only just passes or fails is kept in about half of them.
    """
    ordered = np.sort(replicates, axis=0)
    allowed = np.count_nonzero(np.arange(1, len(ordered)) / len(ordered) <= options.p_value)
    median = np.median(ordered, axis=0)
    exposures = np.vstack([median, replicates])
    low_tails = ordered[allowed] + (exposures - median)
    return np.where(low_tails > total * (options.threshold / 100 + _MARGIN), exposures, 0.0)


def fit_bootstrap(
    catalogue: Catalogue,
    signatures: SignatureSet,
    options: FitOptions = FitOptions(),  # noqa: B008 (it is frozen)
    *,
    eligible: Bools | None = None,
    progress: Progress = no_progress,
) -> BootstrapFit:
    """Fit each sample's replicates by KL divergence, take medians, and zero the doubtful ones.

    Of `options` it uses `bootstraps`, `threshold`, `gini`, `p_value` and `seed`. Nothing is
    refitted after the test, so look-alike signatures that trade mutations can all fail it.
    `eligible` (samples, signatures) limits each sample to some of the signatures.
    """
    signatures.check_class(catalogue.type)
    n, k = len(catalogue.samples), len(signatures.members)
    unfiltered, p_values, gap = np.zeros((n, k)), np.zeros((n, k)), np.zeros(n)
    quantiles = np.zeros((len(_QUANTILES), n, k))
    ranks = _QUANTILES * (options.bootstraps - 1)
    below, between = ranks.astype(int), (ranks % 1)[:, None]
    shares = thresholds(signatures, options)
    least = catalogue.totals[:, None] * (np.array(shares) + _MARGIN)
    first, second = np.triu_indices(k, 1)
    pairs, values = [np.zeros(0, np.intp)], [np.zeros(0)]
    for row, counts in enumerate(catalogue.counts):
        progress(row / n, "Fitting signatures")
        solution = fit_replicates(
            counts, signatures, options, None if eligible is None else eligible[row]
        )
        unfiltered[row], gap[row] = solution.exposures[0], solution.gap[0]
        replicates = solution.exposures[1:]
        ordered = np.sort(replicates, axis=0)
        quantiles[:, row] = ordered[below] + between * (ordered[below + 1] - ordered[below])
        p_values[row] = (replicates <= least[row]).sum(axis=0) / options.bootstraps
        r = diagnostics.correlations(replicates)[first, second]
        notable = np.flatnonzero(np.abs(r) >= NOTABLE_CORRELATION)
        pairs.append(row * len(first) + notable)
        values.append(r[notable])

    rows, pair = np.divmod(np.concatenate(pairs), max(len(first), 1))
    names = pl.Series(signatures.names)
    correlated = pl.DataFrame(
        {
            "sample": pl.Series(catalogue.samples, dtype=pl.String).gather(rows),
            "signature_a": names.gather(first[pair]),
            "signature_b": names.gather(second[pair]),
            "correlation": np.concatenate(values),
        }
    )
    lower, median, upper = quantiles
    exposures = np.where(p_values > options.p_value, 0.0, median)
    return BootstrapFit(
        catalogue, signatures, exposures, lower, upper,
        correlated, unfiltered, median, p_values, gap, shares, eligible=eligible,
    )  # fmt: skip
