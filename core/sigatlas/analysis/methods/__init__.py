"""What the `fit` analysis needs from each method. A method is a module here, of its own name."""

import importlib
from dataclasses import dataclass
from typing import Any, Protocol, cast

import polars as pl

from sigatlas.analysis.detail import SampleDetail
from sigatlas.analysis.steps import Job
from sigatlas.catalogue import Catalogue
from sigatlas.fitting.choosing import Organs
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Bools, Floats
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet


@dataclass(frozen=True)
class Samples:
    """What a method fits."""

    catalogue: Catalogue
    organs: list[str | None]
    signatures: SignatureSet
    factors: Floats | None
    """What the signatures were rescaled by."""
    eligible: Bools | None
    """(samples, signatures), where samples of several organs each have their own."""


class Method(Protocol):
    """Where it says `Any`, each takes its own kind of `Fit`."""

    FRAMES: dict[str, str]
    """The fields of its fit that are tables, by the name that each is stored under."""

    def choose(self, job: Job[FitOptions], organs: Organs) -> tuple[SignatureSet, list[str]]:
        """The signatures before any rescaling, and notes. It refuses options that do not suit."""

    def eligible(
        self, job: Job[FitOptions], signatures: SignatureSet, organs: list[str | None]
    ) -> Bools | None: ...

    def per_second(self, options: FitOptions, signatures: SignatureSet) -> int:
        """About how many samples one core fits."""

    def fit(self, job: Job[FitOptions], samples: Samples) -> Fit: ...

    def restore(self, options: FitOptions, **fields: Any) -> Fit:
        """A fit from its catalogue, its signatures, and the arrays and frames that were stored."""

    def tables(self, fit: Any) -> dict[str, bytes]:
        """Its own result files. A cohort's rows are those of its parts, in turn."""

    def diagnostics(self, fit: Any) -> dict[str, pl.Series]:
        """Its own columns of `diagnostics.tsv`."""

    def warnings(self, fit: Fit, diagnostics: pl.DataFrame) -> list[str]:
        """About the whole cohort, of which `fit` has the exposures alone."""

    def summary(self, job: Job[FitOptions]) -> dict[str, Any]:
        """Its own entries of `result.json`."""

    def detail(self, fit: Any, options: FitOptions, row: int) -> SampleDetail: ...


def method_named(name: str) -> Method:
    # By name, so that a fit loads no other method's libraries.
    return cast(Method, importlib.import_module(f"{__name__}.{name}"))
