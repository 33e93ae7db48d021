"""One sample of a finished fit, with the replicates that are too costly to keep for a cohort."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel, Field

from sigatlas.fitting import diagnostics
from sigatlas.fitting.bootstrap import BootstrapFit, fit_replicates
from sigatlas.kernels import Floats
from sigatlas.options import FitOptions


class Exposure(BaseModel):
    signature: str
    exposure: float = Field(description="Mutations, or 0 if it failed the threshold test.")
    lower: float
    median: float
    upper: float
    p_value: float
    unfiltered: float


class SampleReport(BaseModel):
    sample: str
    status: str
    mutations: int
    unassigned: float
    cosine: float | None
    unfiltered_cosine: float | None
    normalised_error: float | None
    outlier_p: float | None
    signature_set: str
    exposures: list[Exposure]
    reference_exposures: dict[str, float]
    correlations: list[list[float | None]] = Field(description="In the order of `exposures`.")
    channels: list[str]
    catalogue: list[int]
    residual: list[float]
    replicates: list[list[float]] = Field(description="Replicates × signatures, in mutations.")


def _number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


@dataclass(frozen=True)
class SampleDetail:
    fit: BootstrapFit
    options: FitOptions
    row: int

    @cached_property
    def replicates(self) -> Floats:
        """Drawn again from the seed, so they are the very ones that the fit summarised."""
        counts = self.fit.catalogue.counts[self.row]
        return fit_replicates(counts, self.fit.signatures, self.options).exposures[1:]

    @cached_property
    def correlations(self) -> Floats:
        return diagnostics.correlations(self.replicates)

    @cached_property
    def report(self) -> SampleReport:
        fit, row = self.fit, self.row
        counts = fit.catalogue.counts[row]
        columns = {
            "exposure": fit.exposures, "lower": fit.lower, "median": fit.median,
            "upper": fit.upper, "p_value": fit.p_values, "unfiltered": fit.unfiltered,
        }  # fmt: skip
        names, conversion = fit.signatures.conversion()
        converted = (fit.exposures[row] @ conversion).tolist()
        return SampleReport(
            sample=fit.catalogue.samples[row],
            status=fit.catalogue[row : row + 1].statuses()[0],
            mutations=int(counts.sum()),
            unassigned=fit.unassigned[row],
            cosine=_number(fit.cosine[row]),
            unfiltered_cosine=_number(fit.unfiltered_cosine[row]),
            normalised_error=_number(fit.error[row]),
            outlier_p=_number(fit.outlier_p_values[row]),
            signature_set=fit.signatures.info.id,
            exposures=[
                Exposure(signature=name, **{key: each[row, j] for key, each in columns.items()})
                for j, name in enumerate(fit.signatures.names)
            ],
            reference_exposures=dict(zip(names, converted, strict=True)),
            correlations=np.where(np.isnan(self.correlations), None, self.correlations).tolist(),  # type: ignore[call-overload]
            channels=list(fit.catalogue.type.labels),
            catalogue=counts.tolist(),
            residual=(counts - fit.model[row]).tolist(),
            replicates=self.replicates.tolist(),
        )
