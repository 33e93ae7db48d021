"""A fit between and after its steps: what was chosen for it, and what was stored of it."""

import json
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
from sigatlas.tables import from_parquet, rounded, to_parquet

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

    def restored(self, job: Job[FitOptions], method: str, catalogue: Catalogue) -> Fit:
        """The whole cohort's, from every chunk's frames."""

        def frame(name: str) -> pl.DataFrame:
            return from_parquet(job.load("fit", self._name(method, name)))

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
    fit: Fit

    @classmethod
    def load(cls, job: Job[FitOptions], cohort: Cohort) -> Self:
        """Once the `fit` stage is done."""
        setup = Setup.load(job)
        return cls(job, cohort, setup, setup.restored(job, setup.lead, cohort.catalogue))

    @property
    def method(self) -> Method:
        return method_named(self.setup.lead)

    @cached_property
    def organs(self) -> list[str | None]:
        return sample_organs(self.job.options, self.cohort).each

    @cached_property
    def suspects(self) -> Suspects:
        return Suspects(self.job.signatures, self.fit, self.setup.factors)

    def detail(self, row: int) -> SampleDetail:
        return self.method.detail(self.fit, self.job.options, row)

    def trust(self, row: int) -> Trust:
        """This fits the sample by the other methods, which takes tens of milliseconds."""
        setup, rows = self.setup, slice(row, row + 1)
        samples = setup.samples(self.job, self.fit.catalogue[rows], self.organs[rows])
        fits = {setup.lead: (self.fit, row)}
        for name in auto.beside(setup.lead, setup.signatures):
            fits[name] = method_named(name).fit(self.job, samples), 0
        return trust(fits, self.suspects)

    @cached_property
    def diagnostics(self) -> pl.DataFrame:
        result, catalogue = self.fit, self.fit.catalogue
        table = pl.DataFrame(
            {
                "sample": catalogue.samples,
                "status": catalogue.statuses(),
                "mutations": catalogue.totals,
                "unassigned": rounded(result.unassigned),
                "cosine": rounded(result.cosine, 6),
                "normalised_error": rounded(result.error, 6),
                "outlier_p": result.outlier_p_values,
                **self.method.diagnostics(result),
                "poor_fit": result.fits_poorly,
            }
        ).fill_nan(None)
        return table.with_columns(
            pl.col("outlier_p").round_sig_figs(4),
            outlier=pl.when(pl.col("outlier_p").is_not_null()).then(pl.Series(result.is_outlier)),
            fit_p=pl.Series(result.fit_p_values).fill_nan(None).round_sig_figs(3),
        )
