"""A finished analysis's arrays, for the views that go beyond its result files."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import polars as pl

from sigatlas.analysis.cohort import Cohort, read_cohort
from sigatlas.analysis.detail import SampleDetail
from sigatlas.analysis.fit import diagnostics_table, load_fit
from sigatlas.analysis.hrdetect import Scores, load_scores
from sigatlas.analysis.kinds import FIT, HRDETECT
from sigatlas.analysis.methods import Method, method_of
from sigatlas.fitting.fit import Fit
from sigatlas_app.store import Store, analyses
from sigatlas_app.store.models import Analysis


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    options: Any
    cohort: Cohort
    fit: Fit | None
    scores: Scores | None

    @property
    def method(self) -> Method:
        return method_of(self.options)

    @cached_property
    def samples(self) -> pl.DataFrame:
        """A row for each sample, with its diagnostics if it was fitted."""
        if self.fit:
            return diagnostics_table(self.fit, self.method)
        table = pl.DataFrame({"sample": [each.name for each in self.cohort.samples]})
        lead = self.cohort.catalogue
        columns = {"status": (lead.samples, pl.Series(lead.statuses(), dtype=pl.String))}
        for name, each in self.cohort.catalogues.items():
            columns[name] = each.samples, pl.Series(each.totals)
        for name, (samples, values) in columns.items():
            part = pl.DataFrame({"sample": pl.Series(samples, dtype=pl.String), name: values})
            table = table.join(part, "sample", "left", maintain_order="left")
        return table

    def row(self, sample: str) -> int | None:
        samples = self.cohort.catalogue.samples
        return samples.index(sample) if sample in samples else None

    def detail(self, row: int) -> SampleDetail | None:
        return self.method.detail(self.fit, self.options, row) if self.fit else None


def load_result(store: Store, analysis: Analysis) -> Result:
    """The caller has found `analysis` to be a finished analysis of files."""
    return _load(store, analysis.id)


@lru_cache(maxsize=4)
def _load(store: Store, analysis_id: str) -> Result:
    analysis = analyses.find(store, analysis_id)
    if analysis is None:
        raise FileNotFoundError("the analysis was deleted")
    job = analyses.job(store, analysis)
    cohort = read_cohort(job)
    fit = load_fit(job, cohort) if analysis.kind == FIT.name else None
    scores = load_scores(job, cohort) if analysis.kind == HRDETECT.name else None
    summary = json.loads(store.files.read(analysis.results["result.json"]))
    return Result(summary, job.options, cohort, fit, scores)
