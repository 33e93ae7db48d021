"""A fit between and after its steps: what was chosen for it, and what was stored of it."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from sigatlas.analysis import auto
from sigatlas.analysis.cohort import Cohort
from sigatlas.analysis.detail import SampleDetail
from sigatlas.analysis.methods import Method, Samples, method_named
from sigatlas.analysis.organs import sample_organs
from sigatlas.analysis.steps import Job
from sigatlas.analysis.trust import Suspects, Trust, trust
from sigatlas.catalogue import Catalogue
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Floats
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet
from sigatlas.tables import from_parquet, to_parquet

PART_SAMPLES = 5_000
"""A larger cohort's arrays are never all in memory, unless each mutation is to be attributed."""
POOR_FIT = (
    "The model is further from the catalogue than noise explains, so the organ or the assay may "
    "be wrong, or the set may lack a process"
)


@dataclass(frozen=True)
class Setup:
    lead: str
    signatures: SignatureSet
    factors: Floats | None
    """What the signatures were rescaled by."""

    def files(self) -> dict[str, bytes]:
        factors = None if self.factors is None else self.factors.tolist()
        return {
            "lead.txt": self.lead.encode(),
            "signatures.json": self.signatures.to_json(),
            "factors.json": json.dumps(factors).encode(),
        }

    @classmethod
    def load(cls, job: Job[FitOptions]) -> Self:
        named = job.options.method
        lead = job.load("gather", "lead.txt")[0].decode() if named == "auto" else named
        signatures = SignatureSet.from_json(job.load("gather", "signatures.json")[0])
        try:
            factors = json.loads(job.load("gather", "factors.json")[0])
        except FileNotFoundError:  # The first version stored none.
            factors = None
        return cls(lead, signatures, np.array(factors) if factors else None)

    def samples(
        self, job: Job[FitOptions], catalogue: Catalogue, organs: list[str | None]
    ) -> Samples:
        eligible = method_named(self.lead).eligible(job, self.signatures, organs)
        return Samples(catalogue, organs, self.signatures, self.factors, eligible)

    def _name(self, method: str, frame: str) -> str:
        return f"{frame}.parquet" if method == self.lead else f"{frame}.{method}.parquet"

    def stored(self, method: str, fit: Fit) -> dict[str, bytes]:
        frames = {name: getattr(fit, field) for name, field in method_named(method).FRAMES.items()}
        frames["fit"] = fit.to_frame()
        return {self._name(method, name): to_parquet(frame) for name, frame in frames.items()}

    def restored(
        self, job: Job[FitOptions], method: str, catalogue: Catalogue, chunks: slice = slice(None)
    ) -> Fit:
        """From the frames of `chunks`, whose samples `catalogue` has."""

        def frame(name: str) -> pl.DataFrame:
            return from_parquet(job.load("fit", self._name(method, name))[chunks])

        return method_named(method).restore(
            job.options,
            catalogue=catalogue,
            signatures=self.signatures,
            **{each.name: each.to_numpy() for each in frame("fit")},
            **{field: frame(name) for name, field in method_named(method).FRAMES.items()},
        )


@dataclass(frozen=True)
class Fitted:
    job: Job[FitOptions]
    cohort: Cohort
    setup: Setup
    outlier_p_values: Floats | None = None
    """With these, which depend on the whole cohort, one sample's detail needs only its chunk."""

    @classmethod
    def load(
        cls, job: Job[FitOptions], cohort: Cohort, outlier_p_values: Floats | None = None
    ) -> Self:
        """Once the `fit` stage is done."""
        return cls(job, cohort, Setup.load(job), outlier_p_values)

    @property
    def method(self) -> Method:
        return method_named(self.setup.lead)

    @cached_property
    def fit(self) -> Fit:
        """Every array of every sample, which is up to 10 kB for each."""
        return self.setup.restored(self.job, self.setup.lead, self.cohort.catalogue)

    @cached_property
    def _chunk_size(self) -> int:
        return len(from_parquet(self.job.load("gather", "0.parquet")))

    def _chunks(self, first: int, count: int) -> tuple[slice, Fit]:
        """Their rows, and their fit."""
        rows = slice(first * self._chunk_size, (first + count) * self._chunk_size)
        catalogue, chunks = self.cohort.catalogue[rows], slice(first, first + count)
        return rows, self.setup.restored(self.job, self.setup.lead, catalogue, chunks)

    @property
    def is_large(self) -> bool:
        return len(self.cohort.catalogue.samples) > PART_SAMPLES

    def parts(self) -> Iterator[tuple[slice, Fit]]:
        """A few thousand rows at a time, each with their fit."""
        if not self.is_large:
            yield slice(0, None), self.fit
            return
        count = max(PART_SAMPLES // self._chunk_size, 1)
        for first in range(0, -(-len(self.cohort.catalogue.samples) // self._chunk_size), count):
            yield self._chunks(first, count)

    def _around(self, row: int) -> tuple[Fit, int]:
        """A fit that has the sample, and its row there."""
        if self.outlier_p_values is None:
            return self.fit, row
        rows, part = self._chunks(row // self._chunk_size, 1)
        vars(part)["outlier_p_values"] = self.outlier_p_values[rows]  # in place of the chunk's own
        return part, row - rows.start

    @cached_property
    def organs(self) -> list[str | None]:
        return sample_organs(self.job.options, self.cohort).each

    def suspects(self, fit: Fit) -> Suspects:
        return Suspects(self.job.signatures, fit, self.setup.factors)

    def detail(self, row: int) -> SampleDetail:
        fit, at = self._around(row)
        return self.method.detail(fit, self.job.options, at)

    def trust(self, row: int) -> Trust:
        """This fits the sample by the other methods, which takes tens of milliseconds."""
        setup, rows = self.setup, slice(row, row + 1)
        samples = setup.samples(self.job, self.cohort.catalogue[rows], self.organs[rows])
        fits = {setup.lead: self._around(row)}
        for name in auto.beside(setup.lead, setup.signatures):
            fits[name] = method_named(name).fit(self.job, samples), 0
        return trust(fits, self.suspects(fits[setup.lead][0]))
