"""The signatures that a tumour is fitted with, and how their exposures become features."""

import json
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sigatlas.fitting.choosing import ORGAN_SET, rescaling
from sigatlas.hrdetect.model import NAMES, SNV3, SNV8, SV3, SV5
from sigatlas.kernels import Floats
from sigatlas.reference.builds import Build
from sigatlas.signatures import SignatureSet, SignatureSource, load_set

STAND_IN_SET = "cosmic-3.4"
"""The first with rearrangements. Its SV3 and SV5 stand in for R3 and R5 without the pack."""

# The paper names R5 alone. Its authors' library adds R9, which five organs have in R5's place.
_FEATURE_OF = {
    "RefSig3": SNV3, "RefSig8": SNV8, "RefSigR3": SV3, "RefSigR5": SV5, "RefSigR9": SV5,
    "SV3": SV3, "SV5": SV5,
}  # fmt: skip
_NEEDED = {"sbs96": ["RefSig3"], "sv32": ["RefSigR3", "RefSigR5"]}
# Those of five organs or more, and the two that would swamp a fit without them: UV and POLE.
_COMMON = {
    "sbs96": [f"RefSig{n}" for n in (1, 2, 3, 4, 5, 7, 8, 10, 13, 17, 18, 30, "MMR1", "MMR2")],
    "sv32": [f"RefSigR{n}" for n in (1, 2, 3, 4, 5, "6a", "6b", 7, 8, 9, 11)],
}


@dataclass(frozen=True)
class Panel:
    """One class's signatures for one organ."""

    signatures: SignatureSet
    words: str
    """What they are, with any that were added."""

    def shares(self, *references: str) -> Floats:
        """(signatures,): how much of each is one of these reference signatures."""
        rows = (each.conversion or {each.name: 1.0} for each in self.signatures.members)
        return np.array([sum(row.get(name, 0.0) for name in references) for row in rows])

    def references(self, name: str) -> list[str]:
        return list(self.signatures.members[self.signatures.index(name)].conversion or ())

    @cached_property
    def to_features(self) -> Floats:
        """(signatures, features)."""
        names = ([n for n, f in _FEATURE_OF.items() if f == at] for at in range(len(NAMES)))
        return np.column_stack([self.shares(*each) for each in names])


class Panels(NamedTuple):
    substitutions: Panel
    rearrangements: Panel

    def to_json(self) -> str:
        return json.dumps([(each.signatures.to_json().decode(), each.words) for each in self])

    @classmethod
    def from_json(cls, text: str) -> "Panels":
        return cls(
            *(Panel(SignatureSet.from_json(each), words) for each, words in json.loads(text))
        )


def choose_panels(
    source: SignatureSource, organs: set[str | None], build: Build | None = None
) -> dict[str | None, Panels]:
    """For each organ, by Signal's name for it. None is for tumours with no organ."""
    by_organ = load_set(source, ORGAN_SET)
    reference = load_set(source, by_organ.info.reference_set or "")
    factors = rescaling(by_organ, build, "genome")[0]
    by_organ, reference = by_organ.rescaled(factors), reference.rescaled(factors)
    if "sv32" in by_organ.info.types:
        pair = [load_set(source, each.info.id, "sv32") for each in (by_organ, reference)]
        rearrangements = {organ: _panel(pair[0], pair[1], organ) for organ in organs}
    else:
        words = (
            f"{STAND_IN_SET}, with SV3 and SV5 for R3 and R5, as the signal pack is not installed"
        )
        rearrangements = dict.fromkeys(organs, Panel(load_set(source, STAND_IN_SET, "sv32"), words))
    return {
        each: Panels(_panel(by_organ, reference, each), rearrangements[each]) for each in organs
    }


def _panel(by_organ: SignatureSet, reference: SignatureSet, organ: str | None) -> Panel:
    own = by_organ.of_organ(organ or "")
    if not own.members:
        why = f"{organ} has none of its own" if organ else "no organ was given"
        words = f"the common signatures of {reference.info.id}, as {why}"
        return Panel(reference.subset(_COMMON[reference.type.id]), words)
    panel = Panel(own, f"the {organ} signatures of {own.info.id}")
    # A signature that is mostly another process does not stand for this one.
    best = panel.to_features.max(axis=0)
    lacking = [name for name in _NEEDED[own.type.id] if best[_FEATURE_OF[name]] < 0.5]
    if not lacking:
        return panel
    added = reference.subset(lacking)
    profiles = np.concatenate([own.profiles, added.profiles])
    whole = replace(own, members=own.members + added.members, profiles=profiles)
    return Panel(whole, f"{panel.words}, with {' and '.join(lacking)} added, which it lacks")
