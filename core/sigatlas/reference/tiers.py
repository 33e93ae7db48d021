"""Each organ's common and rare signatures, as FitMS uses them. They come with the signal pack."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from sigatlas.channels import ClassId
from sigatlas.kernels import Bools
from sigatlas.names import split
from sigatlas.reading.grid import rows
from sigatlas.reference.bundled import find_organ
from sigatlas.reference.pack_sets import COHORTS, REFERENCE_2022, VERSIONS
from sigatlas.reference.packs import Packs
from sigatlas.signatures import SignatureSet, SignatureSource, load_set

ANY_ORGAN = "Other"

# The defaults of signature.tools.lib 2.5.2.
_TIERS = ("commonT1", "rareT2")


@dataclass(frozen=True)
class Tiers:
    type_id: ClassId
    names: dict[str, list[list[str]]]
    """By Signal's name for the organ: the common signatures, and the rare."""

    @classmethod
    def load(cls, packs: Packs, type_id: ClassId) -> Self:
        file = packs.files("signal")["SigsForFitting_{}_{}.tsv".format(*VERSIONS[type_id])]
        with file.open() as stream:
            header, *body = (cells for _, cells in rows(file, stream.read().decode(), "\t"))
        found = {organ: [split(cells[header.index(t)]) for t in _TIERS] for organ, *cells in body}
        return cls(type_id, found)

    def name_of(self, organ: str | None) -> str:
        name = find_organ(organ).signal_2022 if organ else None
        return name if name and name in self.names else ANY_ORGAN

    def of(self, organ: str | None) -> list[list[str]]:
        return self.names[self.name_of(organ)]

    def masks(self, signatures: SignatureSet, organs: list[str | None]) -> tuple[Bools, Bools]:
        """The common and the rare, each as (samples, signatures)."""
        each = {o: [np.isin(signatures.names, tier) for tier in self.of(o)] for o in set(organs)}
        common, rare = np.array([each[organ] for organ in organs]).swapaxes(0, 1)
        return common, rare

    def signatures(self, source: SignatureSource, organs: list[str | None]) -> SignatureSet:
        """All that these organs use, the common ones first."""
        tiers = [self.of(organ) for organ in sorted(set(organs), key=str)]
        wanted = dict.fromkeys(
            name for tier in zip(*tiers, strict=True) for t in tier for name in t
        )
        reference, found = load_set(source, REFERENCE_2022, self.type_id), {}
        for own in [reference, *(load_set(source, name, self.type_id) for name in COHORTS)]:
            for member, profile in zip(own.members, own.profiles, strict=True):
                conversion = member.conversion or {member.name: 1.0}
                member = replace(member, organ=None, conversion=conversion, set_id=own.info.id)
                found[member.name] = member, profile
        members, profiles = zip(*(found[name] for name in wanted), strict=True)
        info = replace(
            reference.info, id="signal-2022", title="Signal (2022)", reference_set=REFERENCE_2022
        )
        return SignatureSet(info, reference.type, list(members), np.array(profiles))
