"""`--method fitms`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl
from pydantic import Field

from sigatlas.analysis.methods import Samples, bootstrap
from sigatlas.analysis.methods.bootstrap import BootstrapDetail, BootstrapReport, summary, tables
from sigatlas.analysis.steps import Job
from sigatlas.errors import OptionError, listed
from sigatlas.fitting.bootstrap import thresholds
from sigatlas.fitting.choosing import Organs
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.fitms import FitmsFit, fit_fitms
from sigatlas.kernels import Bools
from sigatlas.options import FitOptions
from sigatlas.reference.tiers import ANY_ORGAN, Tiers
from sigatlas.signatures import SignatureSet
from sigatlas.tables import rounded

__all__ = ["summary", "tables"]

FRAMES = bootstrap.FRAMES | {"choices": "choices"}


def choose(job: Job[FitOptions], organs: Organs) -> tuple[SignatureSet, list[str]]:
    options = job.options
    if options.signatures or options.subset or options.type not in ("sbs96", "dbs78"):
        raise OptionError(
            "FitMS fits Signal's sbs96 and dbs78 signatures of 2022, which it chooses by organ. "
            "Leave out the signatures and subset options, or use the sparse method"
        )
    tiers = Tiers.load(job.packs, options.type)
    lacking = {organ for organ in set(organs.each) if tiers.name_of(organ) == ANY_ORGAN}
    if organs.are_guesses:
        return tiers.signatures(job.signatures, list(set(organs.each) - lacking)), []
    whose = listed(sorted(organ or "samples with no organ" for organ in lacking))
    if lacking and ANY_ORGAN not in tiers.names:
        raise OptionError(
            f"FitMS has no {options.type} signatures for {whose}. Use the sparse method"
        )
    notes = [f"Signal's signatures for any organ were used for {whose}."] * bool(lacking)
    return tiers.signatures(job.signatures, organs.each), notes


def eligible(job: Job[FitOptions], signatures: SignatureSet, organs: list[str | None]) -> Bools:
    return np.asarray(
        np.logical_or(*Tiers.load(job.packs, job.options.type).masks(signatures, organs))
    )


def per_second(options: FitOptions, signatures: SignatureSet) -> int:
    return max(50_000 // (options.bootstraps + 100), 1)


def fit(job: Job[FitOptions], samples: Samples) -> FitmsFit:
    common, rare = Tiers.load(job.packs, job.options.type).masks(samples.signatures, samples.organs)
    return fit_fitms(
        samples.catalogue, samples.signatures, common, rare, job.options, progress=job.progress
    )


def restore(options: FitOptions, **fields: Any) -> FitmsFit:
    return FitmsFit(**fields, thresholds=thresholds(fields["signatures"], options))


def diagnostics(fit: FitmsFit) -> dict[str, pl.Series]:
    choices = fit.choices.with_columns(common_error=rounded(fit.choices["common_error"].to_numpy()))
    return bootstrap.diagnostics(fit) | choices.to_dict()


def warnings(fit: Fit, diagnostics: pl.DataFrame) -> list[str]:
    return []


class FitmsReport(BootstrapReport):
    method: Literal["fitms"] = "fitms"  # type: ignore[assignment]
    rare: str | None = Field(description="The rare signature that was added, if any.")
    candidates: str | None = Field(description="All that lowered the error enough, best first.")
    common_error: float


@dataclass(frozen=True)
class FitmsDetail(BootstrapDetail):
    fit: FitmsFit

    @cached_property
    def report(self) -> FitmsReport:
        return FitmsReport(**self._fields(), **self.fit.choices.row(self.row, named=True))


detail = FitmsDetail
