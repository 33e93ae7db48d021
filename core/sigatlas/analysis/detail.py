"""One sample of a finished fit. Each method adds its own part."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from sigatlas.analysis.trust import Trust
from sigatlas.fitting.detection import VERDICTS, verdicts
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Floats
from sigatlas.options import FitOptions


class Exposure(BaseModel):
    signature: str
    exposure: float = Field(description="Mutations, or 0 if it was not shown to be present.")
    lower: float
    upper: float
    verdict: str = Field(description="present, absent, cannot_tell, or blank if not looked for.")
    detection_limit: float | None = Field(description="The share under which it could be missed.")


class SampleReport(BaseModel):
    sample: str
    status: str
    mutations: int
    unassigned: float
    cosine: float | None
    normalised_error: float | None
    outlier_p: float | None
    fit_p: float | None = Field(description="The fit test's p-value.")
    signature_set: str
    exposures: Sequence[Exposure]
    reference_exposures: dict[str, float]
    channels: list[str]
    catalogue: list[int]
    residual: list[float]
    trust: Trust | None = None


@dataclass(frozen=True)
class SampleDetail(ABC):
    fit: Fit
    options: FitOptions
    row: int

    @property
    @abstractmethod
    def report(self) -> SampleReport: ...

    @cached_property
    def limits(self) -> Floats:
        return np.asarray(self.fit.limits_of(slice(self.row, self.row + 1))[0])

    def names(self, columns: list[int]) -> list[str]:
        return [self.fit.signatures.members[j].name for j in columns]

    def _number(self, values: Floats) -> float | None:
        return None if np.isnan(values[self.row]) else float(values[self.row])

    def _report(self, **more_columns: Floats) -> dict[str, Any]:
        """The fields of a `SampleReport`."""
        fit, row = self.fit, self.row
        counts = fit.catalogue.counts[row]
        columns = {"exposure": fit.exposures, "lower": fit.lower, "upper": fit.upper} | more_columns
        words = [VERDICTS[each] for each in verdicts(fit.chances[row], self.limits)]
        limits = [None if np.isnan(each) else each for each in self.limits.tolist()]
        names, conversion = fit.signatures.conversion()
        converted = (fit.exposures[row] @ conversion).tolist()
        return {
            "sample": fit.catalogue.samples[row],
            "status": fit.catalogue[row : row + 1].statuses()[0],
            "mutations": int(counts.sum()),
            "unassigned": fit.unassigned[row],
            "cosine": self._number(fit.cosine),
            "normalised_error": self._number(fit.error),
            "outlier_p": self._number(fit.outlier_p_values),
            "fit_p": self._number(fit.fit_p_values),
            "signature_set": fit.signatures.info.id,
            "exposures": [
                {"signature": name, "verdict": words[j], "detection_limit": limits[j]}
                | {k: self._number(v[:, j]) for k, v in columns.items()}
                for j, name in enumerate(fit.signatures.names)
            ],
            "reference_exposures": dict(zip(names, converted, strict=True)),
            "channels": list(fit.catalogue.type.labels),
            "catalogue": counts.tolist(),
            "residual": (counts - fit.model[row]).tolist(),
        }
