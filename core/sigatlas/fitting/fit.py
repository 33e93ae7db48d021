"""What every method's fit holds, and what follows from it."""

from dataclasses import dataclass, field, fields
from functools import cached_property

import numpy as np
import polars as pl

from sigatlas.catalogue import Catalogue
from sigatlas.fitting import detection, diagnostics, goodness
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.signatures import SignatureSet
from sigatlas.tables import matrix_tsv, rounded

_BLOCK = 1_000


@dataclass(frozen=True)
class Fit:
    """Arrays are (samples, signatures), in mutations, unless they say otherwise."""

    catalogue: Catalogue
    signatures: SignatureSet
    exposures: Floats
    lower: Floats
    upper: Floats
    """With `lower`, a 95% interval."""
    eligible: Bools | None = field(default=None, kw_only=True)
    """Where samples were fitted with different signatures, each one's."""

    @staticmethod
    def exact(catalogue: Catalogue, signatures: SignatureSet, exposures: Floats) -> "Fit":
        """Exposures that are known, as a simulation's are."""
        return Fit(catalogue, signatures, exposures, exposures, exposures)

    @cached_property
    def unassigned(self) -> Floats:
        """(samples,). Medians need not add up, so this stops at 0."""
        return np.asarray(np.maximum(self.catalogue.totals - self.exposures.sum(axis=1), 0))

    @cached_property
    def weights(self) -> Floats:
        """Exposures as shares of each sample's mutations."""
        return np.asarray(self.exposures / np.maximum(self.catalogue.totals, 1)[:, None])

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
    def full_model(self) -> Floats:
        """(samples, channels): the method's best account of all the mutations."""
        counts = self.catalogue.counts
        rest = self.unassigned / self.catalogue.totals.clip(min=1)
        return np.asarray(self.model + counts * rest[:, None])

    @property
    def chances(self) -> Floats:
        """How sure the method is of each signature, from 0 to 1."""
        return np.asarray(self.exposures > 0, np.float64)

    @cached_property
    def is_used(self) -> Bools:
        """The signatures that `full_model` rests on."""
        return self.exposures > 0

    @cached_property
    def limits(self) -> Floats:
        """The share under which a signature could be missed. NaN where it was not looked for."""
        return self.limits_of(slice(None))

    def limits_of(self, rows: slice) -> Floats:
        rivals = self.is_used[rows] | (self.chances[rows] > detection.RIVAL)
        found = np.minimum(self._limits(rows, rivals), 1)
        return found if self.eligible is None else np.where(self.eligible[rows], found, np.nan)

    def _limits(self, rows: slice, rivals: Bools) -> Floats:
        counts, model = self.catalogue.counts[rows], self.full_model[rows]
        dispersions = detection.dispersions(counts, model, rivals.sum(axis=1))
        return detection.detection_limits(
            self.signatures.profiles, counts, model, rivals, dispersions
        )

    @cached_property
    def verdicts(self) -> Ints:
        """Places in `detection.VERDICTS`."""
        return detection.verdicts(self.is_present, self.could_be, self.limits)

    @cached_property
    def is_present(self) -> Bools:
        has_enough = self.catalogue.totals[:, None] >= detection.FEWEST
        return (self.chances >= detection.SURE) & (self.exposures > 0) & has_enough

    @cached_property
    def could_be(self) -> Bools:
        return (self.chances > 1 - detection.SURE) | (self.exposures > 0) | (self.lower > 0)

    @property
    def tolerance(self) -> Floats:
        return goodness.tolerance(self.catalogue.type.id, self.catalogue.counts.shape[1])

    @cached_property
    def fit_p_values(self) -> Floats:
        """(samples,): the chance that a tumour which these signatures made would fit so badly."""
        counts, model = self.catalogue.counts, self.full_model
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(counts) + 1, _BLOCK))
        return np.concatenate(
            [goodness.fit_p_values(counts[rows], model[rows], self.tolerance) for rows in blocks]
        )

    @cached_property
    def fits_poorly(self) -> Bools:
        """(samples,): the model is further from the catalogue than noise explains."""
        cosines = diagnostics.cosine(self.catalogue.counts, self.full_model)
        is_far = diagnostics.is_poor(self.catalogue.totals, cosines)
        return is_far | (self.fit_p_values < goodness.ALARM)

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

    def weights_tsv(self) -> bytes:
        rest = self.unassigned / self.catalogue.totals.clip(min=1)
        return self.to_tsv(self.weights, unassigned=rest)

    def to_frame(self) -> pl.DataFrame:
        """The arrays, with a row for each sample."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return pl.DataFrame({k: v for k, v in values.items() if isinstance(v, np.ndarray)})
