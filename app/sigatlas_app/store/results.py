"""A finished analysis's arrays, for the views that go beyond its result files."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import polars as pl

from sigatlas.analysis.cohort import Cohort, read_cohort
from sigatlas.analysis.fitted import Fitted
from sigatlas.analysis.hrdetect import Scores, load_scores
from sigatlas.analysis.kinds import FIT, HRDETECT
from sigatlas.figures.cohort import Columns
from sigatlas.fitting.groups import read_groups
from sigatlas_app.store import Store, analyses
from sigatlas_app.store.models import Analysis


@dataclass(frozen=True)
class Result:
    summary: dict[str, Any]
    cohort: Cohort
    fitted: Fitted | None
    scores: Scores | None
    groups: pl.DataFrame

    @cached_property
    def columns(self) -> Columns | None:
        return Columns(self.fitted.fit) if self.fitted else None

    @cached_property
    def samples(self) -> pl.DataFrame:
        """A row for each sample, with its diagnostics if it was fitted."""
        if self.fitted:
            return self.fitted.diagnostics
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
    fitted = Fitted.load(job, cohort) if analysis.kind == FIT.name else None
    scores = load_scores(job, cohort) if analysis.kind == HRDETECT.name else None
    summary = json.loads(store.files.read(analysis.results["result.json"]))
    groups = store.files.read(key) if (key := analysis.results.get("groups.tsv")) else None
    return Result(summary, cohort, fitted, scores, read_groups(groups))
