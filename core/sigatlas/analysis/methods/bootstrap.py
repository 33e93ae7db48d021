"""`--method bootstrap`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field

from sigatlas.analysis.detail import Exposure, SampleDetail, SampleReport
from sigatlas.analysis.methods import Samples
from sigatlas.analysis.steps import Job
from sigatlas.fitting.bootstrap import BootstrapFit, fit_bootstrap, fit_replicates, thresholds
from sigatlas.fitting.choosing import Organs, choose_signatures
from sigatlas.fitting.diagnostics import correlations
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.kl import divergence
from sigatlas.kernels import Bools, Floats
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet
from sigatlas.tables import frame_tsv, rounded

FRAMES = {"pairs": "correlated"}


def choose(job: Job[FitOptions], organs: Organs) -> tuple[SignatureSet, list[str]]:
    return choose_signatures(job.signatures, job.options, job.option_file("signatures"), organs)


def eligible(
    job: Job[FitOptions], signatures: SignatureSet, organs: list[str | None]
) -> Bools | None:
    own = [member.organ for member in signatures.members]
    if len(set(own)) > 1 and not job.options.subset:
        return np.asarray(np.equal.outer(np.array(organs), np.array(own)))
    return None


def per_second(options: FitOptions, signatures: SignatureSet) -> int:
    return 1_500_000 // (options.bootstraps * max(len(signatures.members), 10))


def fit(job: Job[FitOptions], samples: Samples) -> BootstrapFit:
    return fit_bootstrap(
        samples.catalogue,
        samples.signatures,
        job.options,
        eligible=samples.eligible,
        progress=job.progress,
    )


def restore(options: FitOptions, **fields: Any) -> BootstrapFit:
    return BootstrapFit(**fields, thresholds=thresholds(fields["signatures"], options))


def tables(fit: BootstrapFit) -> dict[str, bytes]:
    return {
        "median.tsv": fit.to_tsv(fit.median),
        "pvalues.tsv": fit.to_tsv(fit.p_values),
        "unfiltered.tsv": fit.to_tsv(fit.unfiltered),
        "correlations.tsv": frame_tsv(fit.correlated.with_columns(pl.col(pl.Float64).round(4))),
    }


def diagnostics(fit: BootstrapFit) -> dict[str, pl.Series]:
    return {
        "unfiltered_cosine": pl.Series(rounded(fit.unfiltered_cosine, 6)),
        "unfiltered_kl": pl.Series(rounded(divergence(fit.catalogue.counts, fit.full_model), 6)),
        "kl_gap": pl.Series(fit.gap).round_sig_figs(2),
    }


def warnings(fit: Fit, diagnostics: pl.DataFrame) -> list[str]:
    share = fit.unassigned_share
    if share < 0.4 or fit.eligible is not None or len(fit.signatures.members) < 20:
        return []
    return [
        f"{share:.0%} of the mutations are unassigned. In a large set, look-alike signatures "
        "trade mutations and fail the test together. The sparse method leaves fewer."
    ]


def summary(job: Job[FitOptions]) -> dict[str, Any]:
    return {}


class BootstrapExposure(Exposure):
    median: float
    p_value: float
    unfiltered: float


class BootstrapReport(SampleReport):
    method: Literal["bootstrap"] = "bootstrap"
    unfiltered_cosine: float | None
    exposures: list[BootstrapExposure]
    correlations: list[list[float | None]] = Field(description="In the order of `exposures`.")
    replicates: list[list[float]] = Field(description="Replicates × signatures, in mutations.")


@dataclass(frozen=True)
class BootstrapDetail(SampleDetail):
    """With the replicates that are too costly to keep for a cohort."""

    fit: BootstrapFit

    @cached_property
    def replicates(self) -> Floats:
        """Drawn again from the seed, so they are the very ones that the fit summarised."""
        fit, counts = self.fit, self.fit.catalogue.counts[self.row]
        eligible = None if fit.fitted is None else fit.fitted[self.row]
        return fit_replicates(counts, fit.signatures, self.options, eligible).exposures[1:]

    @cached_property
    def correlations(self) -> Floats:
        return correlations(self.replicates)

    @cached_property
    def report(self) -> BootstrapReport:
        return BootstrapReport(**self._fields())

    def _fields(self) -> dict[str, Any]:
        fit = self.fit
        return dict(
            **self._report(median=fit.median, p_value=fit.p_values, unfiltered=fit.unfiltered),
            unfiltered_cosine=self._number(fit.unfiltered_cosine),
            correlations=np.where(np.isnan(self.correlations), None, self.correlations).tolist(),  # type: ignore[call-overload]
            replicates=self.replicates.tolist(),
        )


detail = BootstrapDetail
