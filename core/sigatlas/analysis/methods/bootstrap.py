"""`--method bootstrap`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field

from sigatlas.analysis.detail import Exposure, SampleDetail, SampleReport
from sigatlas.analysis.steps import Job
from sigatlas.catalogue import Catalogue
from sigatlas.errors import OptionError
from sigatlas.fitting.bootstrap import BootstrapFit, fit_bootstrap, fit_replicates
from sigatlas.fitting.choosing import Organs, choose_signatures
from sigatlas.fitting.diagnostics import POOR_COSINE, correlations
from sigatlas.fitting.kl import divergence
from sigatlas.kernels import Floats
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet
from sigatlas.tables import frame_tsv, from_parquet, rounded

POOR_FIT = (
    f"Even the best mix of these signatures fits poorly (cosine under {POOR_COSINE}), "
    "so the organ may be wrong or the set may lack a process"
)


def choose(job: Job[FitOptions], organs: Organs) -> tuple[SignatureSet, list[str]]:
    if job.options.model:
        raise OptionError("model is for the signet method. Set the method option to signet")
    return choose_signatures(job.signatures, job.options, job.option_file("signatures"), organs)


def per_second(options: FitOptions, signatures: SignatureSet) -> int:
    return 1_500_000 // (options.bootstraps * max(len(signatures.members), 10))


def fit(
    job: Job[FitOptions], catalogue: Catalogue, signatures: SignatureSet, organs: list[str | None]
) -> dict[str, pl.DataFrame]:
    own = [member.organ for member in signatures.members]
    eligible = None
    if len(set(own)) > 1 and not job.options.subset:
        eligible = np.equal.outer(np.array(organs), np.array(own))
    result = fit_bootstrap(
        catalogue, signatures, job.options, eligible=eligible, progress=job.progress
    )
    return {"fit": result.to_frame(), "pairs": result.correlated}


def load(job: Job[FitOptions], catalogue: Catalogue, signatures: SignatureSet) -> BootstrapFit:
    pairs, arrays = (from_parquet(job.load("fit", f"{name}.parquet")) for name in ("pairs", "fit"))
    columns = {each.name: each.to_numpy() for each in arrays}
    return BootstrapFit(catalogue, signatures, correlated=pairs, **columns)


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
        "unfiltered_kl": pl.Series(
            rounded(divergence(fit.catalogue.counts, fit.unfiltered_model), 6)
        ),
        "kl_gap": pl.Series(fit.gap).round_sig_figs(2),
    }


def warnings(fit: BootstrapFit) -> list[str]:
    share = fit.unassigned_share
    if share < 0.4 or fit.eligible is not None or len(fit.signatures.members) < 20:
        return []
    return [
        f"{share:.0%} of the mutations are unassigned. In a large set, look-alike signatures "
        "trade mutations and fail the test together. An organ's set, a subset or the signet "
        "method leaves fewer."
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
        eligible = None if fit.eligible is None else fit.eligible[self.row]
        return fit_replicates(counts, fit.signatures, self.options, eligible).exposures[1:]

    @cached_property
    def correlations(self) -> Floats:
        return correlations(self.replicates)

    @cached_property
    def report(self) -> BootstrapReport:
        fit = self.fit
        return BootstrapReport(
            **self._report(median=fit.median, p_value=fit.p_values, unfiltered=fit.unfiltered),
            unfiltered_cosine=self._number(fit.unfiltered_cosine),
            correlations=np.where(np.isnan(self.correlations), None, self.correlations).tolist(),  # type: ignore[call-overload]
            replicates=self.replicates.tolist(),
        )


detail = BootstrapDetail
