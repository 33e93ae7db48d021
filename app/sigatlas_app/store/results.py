"""A finished analysis's arrays, for the views that go beyond its result files."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import polars as pl

from sigatlas.analysis.cohort import Cohort, read_cohort
from sigatlas.analysis.digest import Digest
from sigatlas.analysis.fitted import Fitted
from sigatlas.analysis.hrdetect import Scores, load_scores
from sigatlas.analysis.kinds import FIT, HRDETECT
from sigatlas.analysis.overview import Overview
from sigatlas.analysis.steps import Job
from sigatlas.fitting.groups import read_groups
from sigatlas_app.store import Store, analyses
from sigatlas_app.store.models import Analysis


@dataclass(frozen=True)
class Result:
    """Each part is read when a view first needs it."""

    kind: str
    job: Job[Any]
    summary: dict[str, Any]
    groups: pl.DataFrame

    @cached_property
    def cohort(self) -> Cohort:
        return read_cohort(self.job)

    @cached_property
    def scores(self) -> Scores | None:
        return load_scores(self.job, self.cohort) if self.kind == HRDETECT.name else None

    @cached_property
    def fitted(self) -> Fitted | None:
        if self.kind != FIT.name:
            return None
        stored = self.stored_overview
        p_values = stored.table["exact_outlier_p"].to_numpy() if stored else None
        return Fitted.load(self.job, self.cohort, p_values)

    @cached_property
    def stored_overview(self) -> Overview | None:
        return Overview.load(self.job) if self.kind == FIT.name else None

    @cached_property
    def _digest(self) -> Digest | None:
        return Digest.of(self.fitted) if self.fitted else None

    @cached_property
    def overview(self) -> Overview | None:
        if self.stored_overview or not self._digest:
            return self.stored_overview
        return Overview.of(self.cohort, self._digest)

    @cached_property
    def samples(self) -> pl.DataFrame:
        """A row for each sample, with its diagnostics if it was fitted."""
        if self.stored_overview:
            return self.stored_overview.table
        if self._digest:
            return self._digest.diagnostics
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
    summary = json.loads(store.files.read(analysis.results["result.json"]))
    groups = store.files.read(key) if (key := analysis.results.get("groups.tsv")) else None
    return Result(analysis.kind, analyses.job(store, analysis), summary, read_groups(groups))
