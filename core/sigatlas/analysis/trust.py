"""How far to trust one sample's fit: other methods, other sets, and what its residual holds."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from pydantic import BaseModel, Field

from sigatlas.atlas.similarity import similarities
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.goodness import search_residual
from sigatlas.fitting.sparse import SparseFit
from sigatlas.kernels import Bools, Floats
from sigatlas.signatures import SignatureSet, SignatureSource, load_set, newest_cosmic

# Two methods disagree on a signature if their shares are this far apart, or half as far with 0.
_APART = 0.1
_SEARCHED = ("refsig-2022", "mutagens-2019", "knockouts-2021")
_SAME_PROFILE = 0.97


class SetOfSignatures(BaseModel):
    probability: float
    signatures: str


class JointInterval(BaseModel):
    signatures: str
    probability: float = Field(description="That any of them is present.")
    exposure: float
    lower: float
    upper: float


class Suspect(BaseModel):
    set: str
    signature: str
    mutations: float
    deviance_drop: float
    fit_p: float = Field(description="The fit test's p-value once it is added.")


class Trust(BaseModel):
    methods: dict[str, dict[str, float]] = Field(
        description="Each method's reported exposures, the lead's first."
    )
    disagreements: list[str]
    sets: list[SetOfSignatures] = Field(description="The likeliest, by the sparse method.")
    joint: list[JointInterval]
    suspects: list[Suspect] = Field(description="For a poor fit, what would mend it most.")


@dataclass(frozen=True)
class Suspects:
    """The signatures that a residual is searched for: rare ones, artefacts and mutagens."""

    source: SignatureSource
    fit: Fit
    factors: Floats | None

    @cached_property
    def _sets(self) -> list[SignatureSet]:
        type_id = self.fit.catalogue.type.id
        others = (i.id for i in self.source.sets() if i.id in _SEARCHED and type_id in i.types)
        wanted = [newest_cosmic(self.source, type_id), *others]
        return [load_set(self.source, each, type_id).rescaled(self.factors) for each in wanted]

    @cached_property
    def _profiles(self) -> Floats:
        return np.vstack([each.profiles for each in self._sets])

    @cached_property
    def _likeness(self) -> Floats:
        return similarities(self.fit.signatures.profiles, self._profiles)

    def of(self, row: int) -> Iterator[Suspect]:
        if self.fit.fits_poorly[row]:
            yield from self.search(row, self.fit.is_used[row], self.fit.full_model[row])

    def search(self, row: int, used: Bools, model: Floats) -> Iterator[Suspect]:
        """Given the row's `is_used` and `full_model`, where `fit` has only exposures."""
        fit = self.fit
        if not used.any():
            return
        names = [(each.info.id, name) for each in self._sets for name in each.names]
        is_new = self._likeness[used].max(axis=0) < _SAME_PROFILE
        for found in search_residual(
            fit.catalogue.counts[row], fit.signatures.profiles[used], model,
            self._profiles, is_new, fit.tolerance,
        ):  # fmt: skip
            set_id, name = names[found.candidate]
            yield Suspect(
                set=set_id,
                signature=name,
                mutations=round(found.mutations, 1),
                deviance_drop=round(found.deviance_drop, 1),
                fit_p=float(f"{found.p_value:.3g}"),
            )


def trust(fits: dict[str, tuple[Fit, int]], suspects: Suspects) -> Trust:
    """From each method's fit and the sample's row in it. The lead is first."""
    (lead, row), (sparse, at) = next(iter(fits.values())), fits["sparse"]
    assert isinstance(sparse, SparseFit)
    names, sample = np.array(lead.signatures.names), sparse.catalogue.samples[at]
    exposures = np.array([fit.exposures[place] for fit, place in fits.values()])
    shares = exposures / max(lead.catalogue.totals[row], 1)
    differs = np.ptp(shares, axis=0) >= np.where(shares.all(axis=0), _APART, _APART / 2)
    return Trust(
        methods={
            method: dict(zip(names[own > 0].tolist(), own[own > 0].tolist(), strict=True))
            for method, own in zip(fits, exposures, strict=True)
        },
        disagreements=names[differs].tolist(),
        sets=[SetOfSignatures(**each) for each in sparse.sets.filter(sample=sample).to_dicts()],
        joint=[JointInterval(**each) for each in sparse.joint.filter(sample=sample).to_dicts()],
        suspects=list(suspects.of(row)),
    )
