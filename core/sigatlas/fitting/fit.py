"""What every method's fit holds, and what follows from it."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
import polars as pl

from sigatlas.catalogue import Catalogue
from sigatlas.fitting import diagnostics
from sigatlas.kernels import Bools, Floats
from sigatlas.signatures import SignatureSet
from sigatlas.tables import matrix_tsv, rounded


@dataclass(frozen=True)
class Fit:
    """Arrays are (samples, signatures), in mutations, unless they say otherwise."""

    catalogue: Catalogue
    signatures: SignatureSet
    exposures: Floats
    lower: Floats
    upper: Floats
    """With `lower`, a 95% interval."""

    @staticmethod
    def exact(catalogue: Catalogue, signatures: SignatureSet, exposures: Floats) -> "Fit":
        """Exposures that are known, as a simulation's are."""
        return Fit(catalogue, signatures, exposures, exposures, exposures)

    @cached_property
    def unassigned(self) -> Floats:
        """(samples,). Medians need not add up, so this stops at 0."""
        return np.asarray(np.maximum(self.catalogue.totals - self.exposures.sum(axis=1), 0))

    @property
    def unassigned_share(self) -> float:
        """Of all the cohort's mutations."""
        return float(self.unassigned.sum() / max(self.catalogue.totals.sum(), 1))

    @cached_property
    def model(self) -> Floats:
        """(samples, channels): the catalogue that `exposures` reconstruct."""
        return self.reconstruct(self.exposures)

    def reconstruct(self, exposures: Floats) -> Floats:
        # Unlike a BLAS product, this sums a row alike whatever the size of the cohort.
        return np.asarray(np.einsum("sk,kc->sc", exposures, self.signatures.profiles))

    @cached_property
    def cosine(self) -> Floats:
        return diagnostics.cosine(self.catalogue.counts, self.model)

    @cached_property
    def fits_poorly(self) -> Bools:
        """(samples,): the model is further from the catalogue than sampling noise explains."""
        return diagnostics.is_poor(self.catalogue.totals, self.cosine)

    @cached_property
    def error(self) -> Floats:
        return diagnostics.normalised_error(self.catalogue.counts, self.model)

    @cached_property
    def outlier_p_values(self) -> Floats:
        return diagnostics.outlier_p_values(self.error)

    @cached_property
    def is_outlier(self) -> Bools:
        return self.outlier_p_values < diagnostics.OUTLIER_P_VALUE

    def samples_where(self, flags: Bools) -> list[str]:
        return [self.catalogue.samples[row] for row in np.flatnonzero(flags)]

    def to_tsv(
        self,
        values: Floats,
        names: list[str] | None = None,
        *,
        unassigned: Floats | None = None,
        digits: int = 4,
    ) -> bytes:
        """A row for each sample. By default the columns are the signatures."""
        names = names or self.signatures.names
        if unassigned is not None:
            values, names = np.column_stack([values, unassigned]), [*names, "unassigned"]
        return matrix_tsv("sample", self.catalogue.samples, names, rounded(values, digits))

    def to_frame(self) -> pl.DataFrame:
        """The arrays, with a row for each sample."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return pl.DataFrame({k: v for k, v in values.items() if isinstance(v, np.ndarray)})
