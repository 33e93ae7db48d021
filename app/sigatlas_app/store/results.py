"""A finished analysis's arrays, for the views that go beyond its result files."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from sigatlas.analysis.catalogue import Cohort, read_cohort
from sigatlas.analysis.detail import SampleDetail
from sigatlas.analysis.fit import load_fit
from sigatlas.analysis.kinds import FIT
from sigatlas.fitting.bootstrap import BootstrapFit
from sigatlas_app.store import Store, analyses
from sigatlas_app.store.models import Analysis


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    options: Any
    cohort: Cohort
    fit: BootstrapFit | None

    def row(self, sample: str) -> int | None:
        samples = self.cohort.catalogue.samples
        return samples.index(sample) if sample in samples else None

    def detail(self, row: int) -> SampleDetail | None:
        return SampleDetail(self.fit, self.options, row) if self.fit else None


def load_result(store: Store, analysis: Analysis) -> Result:
    """The caller has found `analysis` to be a finished fit or catalogue."""
    return _load(store, analysis.id)


@lru_cache(maxsize=4)
def _load(store: Store, analysis_id: str) -> Result:
    analysis = analyses.find(store, analysis_id)
    if analysis is None:
        raise FileNotFoundError("the analysis was deleted")
    job = analyses.job(store, analysis)
    cohort = read_cohort(job)
    fit = load_fit(job, cohort) if analysis.kind == FIT.name else None
    summary = json.loads(store.files.read(analysis.results["result.json"]))
    return Result(summary, job.options, cohort, fit)
