"""The Signal paper's bootstrap fit (Degasperi et al. 2020, Methods and Fig. 5)."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from sigatlas.catalogue import Catalogue
from sigatlas.files import Progress, no_progress
from sigatlas.fitting import diagnostics
from sigatlas.fitting.kl import Solution, solve
from sigatlas.fitting.resampling import resample
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet

NOTABLE_CORRELATION = 0.3
"""Three standard errors at 100 replicates. A fit keeps the pairs that reach it, either way."""

# In nats. One standard error of an exposure costs 0.5.
_REPLICATE_TOLERANCE = 1e-4
_QUANTILES = np.array([0.025, 0.5, 0.975])


@dataclass(frozen=True)
class BootstrapFit:
    """Arrays are (samples, signatures), in mutations, unless they say otherwise."""

    catalogue: Catalogue
    signatures: SignatureSet
    correlated: pl.DataFrame
    """`sample`, `signature_a`, `signature_b` and `correlation`, for the notable pairs."""
    exposures: Floats
    """The median of the replicates, or 0 where the signature failed the threshold test."""
    unfiltered: Floats
    """The optimum for the catalogue itself."""
    lower: Floats
    median: Floats
    upper: Floats
    """With `lower`, the central 95% of replicates. It covers sampling noise, and not the error
    of fitting a set that lacks one of the tumour's processes."""
    p_values: Floats
    """The share of replicates at or under the threshold."""
    gap: Floats
    """(samples,) how far `unfiltered` can be from the lowest divergence, in nats."""

    @cached_property
    def unassigned(self) -> Floats:
        """(samples,). Medians need not add up, so this stops at 0."""
        return np.asarray(np.maximum(self.catalogue.totals - self.exposures.sum(axis=1), 0))

    @property
    def unassigned_share(self) -> float:
        """Of all the cohort's mutations."""
        return float(self.unassigned.sum() / max(self.catalogue.totals.sum(), 1))

    @cached_property
    def model(self) -> Floats:
        """(samples, channels): the catalogue that `exposures` reconstruct."""
        return self.reconstruct(self.exposures)

    @cached_property
    def unfiltered_model(self) -> Floats:
        return self.reconstruct(self.unfiltered)

    def reconstruct(self, exposures: Floats) -> Floats:
        # Unlike a BLAS product, this sums a row alike whatever the size of the cohort.
        return np.asarray(np.einsum("sk,kc->sc", exposures, self.signatures.profiles))

    @cached_property
    def cosine(self) -> Floats:
        return diagnostics.cosine(self.catalogue.counts, self.model)

    @cached_property
    def unfiltered_cosine(self) -> Floats:
        return diagnostics.cosine(self.catalogue.counts, self.unfiltered_model)

    @cached_property
    def fits_poorly(self) -> Bools:
        """(samples,): even the best mix of these signatures is far from the catalogue."""
        enough = self.catalogue.totals >= diagnostics.POOR_FROM_MUTATIONS
        return enough & ~(self.unfiltered_cosine >= diagnostics.POOR_COSINE)

    @cached_property
    def error(self) -> Floats:
        return diagnostics.normalised_error(self.catalogue.counts, self.model)

    @cached_property
    def outlier_p_values(self) -> Floats:
        return diagnostics.outlier_p_values(self.error)

    @cached_property
    def is_outlier(self) -> Bools:
        return self.outlier_p_values < diagnostics.OUTLIER_P_VALUE

    def to_frame(self) -> pl.DataFrame:
        return pl.DataFrame({field.name: getattr(self, field.name) for field in fields(self)[3:]})

    @classmethod
    def from_frame(
        cls,
        catalogue: Catalogue,
        signatures: SignatureSet,
        pairs: pl.DataFrame,
        frame: pl.DataFrame,
    ) -> Self:
        return cls(catalogue, signatures, pairs, **{each.name: each.to_numpy() for each in frame})


def fit_replicates(counts: Ints, signatures: SignatureSet, options: FitOptions) -> Solution:
    """One sample's optimum in row 0, and the exposures of its replicates below it."""
    catalogues = resample(counts, options.bootstraps, seed=options.seed)
    return solve(signatures.profiles, catalogues, tolerance=_REPLICATE_TOLERANCE)


def fit_bootstrap(
    catalogue: Catalogue,
    signatures: SignatureSet,
    options: FitOptions = FitOptions(),  # noqa: B008 (it is frozen)
    *,
    progress: Progress = no_progress,
) -> BootstrapFit:
    """Fit each sample's replicates by KL divergence, take medians, and zero the doubtful ones.

    Of `options` it uses `bootstraps`, `threshold`, `p_value` and `seed`. Nothing is refitted
    after the test, so look-alike signatures that trade mutations between them can all fail it.
    """
    if catalogue.type is not signatures.type:
        raise ValueError(f"{signatures.type} signatures cannot fit a {catalogue.type} catalogue")
    n, k = len(catalogue.samples), len(signatures.members)
    unfiltered, p_values, gap = np.zeros((n, k)), np.zeros((n, k)), np.zeros(n)
    quantiles = np.zeros((len(_QUANTILES), n, k))
    ranks = _QUANTILES * (options.bootstraps - 1)
    below, between = ranks.astype(int), (ranks % 1)[:, None]
    # The margin keeps an exposure that equals the threshold from passing on a rounding error.
    thresholds = catalogue.totals * (options.threshold / 100 + 1e-12)
    first, second = np.triu_indices(k, 1)
    pairs, values = [np.zeros(0, np.intp)], [np.zeros(0)]
    for row, counts in enumerate(catalogue.counts):
        progress(row / n, "Fitting signatures")
        solution = fit_replicates(counts, signatures, options)
        unfiltered[row], gap[row] = solution.exposures[0], solution.gap[0]
        replicates = solution.exposures[1:]
        ordered = np.sort(replicates, axis=0)
        quantiles[:, row] = ordered[below] + between * (ordered[below + 1] - ordered[below])
        p_values[row] = (replicates <= thresholds[row]).sum(axis=0) / options.bootstraps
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
        catalogue,
        signatures,
        correlated,
        exposures,
        unfiltered,
        lower,
        median,
        upper,
        p_values,
        gap,
    )
