"""What the `fit` analysis needs from each method. A method is a module here, of its own name."""

import importlib
from typing import Any, Protocol, cast

import polars as pl

from sigatlas.analysis.detail import SampleDetail
from sigatlas.analysis.steps import Job
from sigatlas.catalogue import Catalogue
from sigatlas.fitting.choosing import Organs
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet


class Method(Protocol):
    """Where it says `Any`, each takes or gives its own kind of `Fit`."""

    POOR_FIT: str
    """The warning for a sample that `fits_poorly`."""

    def choose(self, job: Job[FitOptions], organs: Organs) -> tuple[SignatureSet, list[str]]:
        """The signatures before any rescaling, and notes. It refuses options that do not suit."""

    def per_second(self, options: FitOptions, signatures: SignatureSet) -> int:
        """About how many samples one core fits."""

    def fit(
        self,
        job: Job[FitOptions],
        catalogue: Catalogue,
        signatures: SignatureSet,
        organs: list[str | None],
    ) -> dict[str, pl.DataFrame]:
        """One chunk's frames to store, by name."""

    def load(self, job: Job[FitOptions], catalogue: Catalogue, signatures: SignatureSet) -> Any:
        """The whole cohort's fit, from every chunk's frames."""

    def tables(self, fit: Any) -> dict[str, bytes]:
        """Its own result files."""

    def diagnostics(self, fit: Any) -> dict[str, pl.Series]:
        """Its own columns of `diagnostics.tsv`."""

    def warnings(self, fit: Any) -> list[str]: ...

    def summary(self, job: Job[FitOptions]) -> dict[str, Any]:
        """Its own entries of `result.json`."""

    def detail(self, fit: Any, options: FitOptions, row: int) -> SampleDetail: ...


def method_of(options: FitOptions) -> Method:
    # By name, so that a fit loads no other method's libraries.
    return cast(Method, importlib.import_module(f"{__name__}.{options.method}"))
