"""`--method sparse`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import polars as pl
from pydantic import Field

from sigatlas.analysis.detail import Exposure, SampleDetail, SampleReport
from sigatlas.analysis.methods import Samples
from sigatlas.analysis.methods.bootstrap import eligible
from sigatlas.analysis.steps import Job
from sigatlas.errors import OptionError, listed
from sigatlas.fitting.choosing import Organs, choose_signatures
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.priors import UNLISTED, Priors
from sigatlas.fitting.sparse import BACKGROUND, SparseFit, fit_sparse
from sigatlas.options import FLAT, PAPER_BOOTSTRAPS, FitOptions
from sigatlas.reading.priors import read_priors
from sigatlas.signatures import SignatureSet
from sigatlas.tables import frame_tsv, rounded

__all__ = ["eligible"]

SHARED_BACKGROUND = (
    "An organ's signatures share a background, so most take a few per cent of any tumour, and only "
    f"a share over {BACKGROUND:.0%} counts as present. To learn which processes were at work, also "
    "fit COSMIC's signatures with this organ."
)
FRAMES = {"sets": "sets", "joint": "joint"}


def _given(job: Job[FitOptions], signatures: SignatureSet) -> dict[str, float] | None:
    file, name = job.option_file("priors"), job.options.priors
    if not file and name not in (None, FLAT):
        raise OptionError(f"priors: {listed([name or ''])} is neither {FLAT} nor a file")
    return read_priors(file, signatures) if file else None


def _priors(job: Job[FitOptions], signatures: SignatureSet) -> Priors:
    if (given := _given(job, signatures)) is None and job.options.priors == FLAT:
        return Priors.flat(len(signatures.members))
    return Priors.of(signatures, given)


def choose(job: Job[FitOptions], organs: Organs) -> tuple[SignatureSet, list[str]]:
    own = job.option_file("signatures")
    signatures, notes = choose_signatures(
        job.signatures,
        job.options,
        own,
        organs,
        uses_organ=lambda s: bool(_priors(job, s).prevalences),
    )
    priors = _priors(job, signatures)
    if given := _given(job, signatures):
        if unlisted := [name for name in signatures.names if name not in given]:
            notes.append(f"The priors do not name {listed(unlisted)}, so each got {UNLISTED}.")
        if unknown := [name for name in given if name not in signatures.names]:
            notes.append(f"The priors of {listed(unknown)} were not used, as none was fitted.")
    elif not priors.prevalences:
        notes.append("Every signature had the same prior.")
    else:
        known = [organ for organ in organs.distinct if organ in priors.prevalences]
        whose = known[0] if len(set(organs.each)) == 1 and known else "each sample's organ"
        whose = f"for {whose}" if known else "of all organs"
        notes.append(f"The priors are the prevalences in {priors.source}, {whose}.")
    notes += [SHARED_BACKGROUND] * signatures.has_background
    return signatures, notes


def per_second(options: FitOptions, signatures: SignatureSet) -> int:
    return max(100 * PAPER_BOOTSTRAPS // max(options.bootstraps, PAPER_BOOTSTRAPS), 1)


def fit(job: Job[FitOptions], samples: Samples) -> SparseFit:
    factors = samples.factors
    unscaled = samples.signatures.rescaled(None if factors is None else 1 / factors)
    return fit_sparse(
        samples.catalogue,
        samples.signatures,
        job.options,
        priors=_priors(job, unscaled),
        organs=samples.organs,
        eligible=samples.eligible,
        progress=job.progress,
    )


def restore(options: FitOptions, **fields: Any) -> SparseFit:
    return SparseFit(**fields)


def tables(fit: SparseFit) -> dict[str, bytes]:
    return {
        "weights.tsv": fit.weights_tsv(),
        "presence.tsv": fit.to_tsv(fit.presence),
        **set_tables(fit),
    }


def set_tables(fit: Fit) -> dict[str, bytes]:
    assert isinstance(fit, SparseFit)
    digits = pl.col(pl.Float64).round(4)
    return {
        "sets.tsv": frame_tsv(fit.sets.with_columns(digits)),
        "joint.tsv": frame_tsv(fit.joint.with_columns(digits)),
    }


def diagnostics(fit: SparseFit) -> dict[str, pl.Series]:
    return {"noise": pl.Series(rounded(fit.noise, 3)), "bias": pl.Series(fit.bias)}


def warnings(fit: Fit, diagnostics: pl.DataFrame) -> list[str]:
    return []


def summary(job: Job[FitOptions]) -> dict[str, Any]:
    return {}


class SparseExposure(Exposure):
    presence: float | None = Field(
        description="The probability that it made any mutation, or over 5% in an organ's set."
    )


class SparseReport(SampleReport):
    method: Literal["sparse"] = "sparse"
    noise: float | None
    bias: float | None
    exposures: list[SparseExposure]


@dataclass(frozen=True)
class SparseDetail(SampleDetail):
    fit: SparseFit

    @cached_property
    def report(self) -> SparseReport:
        return SparseReport(
            **self._report(presence=self.fit.presence),
            noise=self._number(self.fit.noise),
            bias=self._number(self.fit.bias),
        )


detail = SparseDetail
