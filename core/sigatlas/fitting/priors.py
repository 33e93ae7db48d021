"""How likely each signature of a set is to be present, and how large, before a sample is seen."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
import polars as pl

from sigatlas.fitting.diagnostics import cosine
from sigatlas.fitting.experience import (
    SPLIT_IN,
    USUAL_SIZE,
    USUAL_SPREAD,
    Experience,
    ancestors,
    experience,
)
from sigatlas.fitting.sampler import Prior
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.paths import SEED_DATA
from sigatlas.reference.bundled import Bundled
from sigatlas.signatures import SignatureSet, load_set

UNLISTED = 0.01
"""The probability of a signature that a user's priors do not name."""

_FLAT_COUNTS = (2, 4, 8)
# A sample may be no tumour of its organ, or no tumour at all. Each of those gets this weight.
_DOUBT = 0.03
_SURE = 0.995
# A signature that was found after PCAWG's exposures were made is given this prevalence.
_NEWER = 0.003
_SAME_PROFILE = 0.98


@dataclass(frozen=True)
class Priors:
    """Arrays are (signatures,). With no `prevalences` and nothing `given`, priors are flat."""

    sizes: Floats
    spreads: Floats
    groups: Ints
    prevalences: dict[str, tuple[int, Floats]]
    """By organ, its number of tumours and the share of them with each signature."""
    given: Floats | None = None
    source: str = ""
    """The tumours that `prevalences` are of."""

    @classmethod
    def flat(cls, signatures: int) -> Self:
        sizes, spreads = np.full(signatures, USUAL_SIZE), np.full(signatures, USUAL_SPREAD)
        return cls(sizes, spreads, np.arange(signatures), {})

    @classmethod
    def of(
        cls,
        signatures: SignatureSet,
        given: Mapping[str, float] | None = None,
        learnt: Experience | None = None,
    ) -> Self:
        """For the signatures before any rescaling. COSMIC's are known by name and profile, so a
        file of them gets the same priors as the set."""
        found = cls.flat(len(signatures.members))
        learnt = learnt or experience(signatures.type.id)
        if learnt and (known := _cosmic(signatures)).mean() >= 0.8:
            found = cls(*_from_cosmic(signatures.names, known, learnt), source="PCAWG tumours")
        if given is not None:
            chances = np.array([given.get(name, UNLISTED) for name in signatures.names])
            return cls(found.sizes, found.spreads, np.arange(len(chances)), {}, chances)
        if not found.prevalences and (own := _from_atlas(signatures)):
            return cls(found.sizes, found.spreads, found.groups, own, source="the atlas's tumours")
        return found

    def for_sample(self, organ: str | None, eligible: Bools) -> Prior:
        """Over the `eligible` signatures."""
        k = int(eligible.sum())
        chances = [np.full(k, min(count / k, count / (count + 2))) for count in _FLAT_COUNTS]
        weights = [_DOUBT / len(chances)] * len(chances)
        if self.given is not None:
            chances, weights = [self.given[eligible]], [1.0]
        plain = len(chances)
        total = sum(size**0.5 for size, _ in self.prevalences.values())
        for name, (size, shares) in self.prevalences.items():
            # Whoever picks a few signatures thinks them all possible.
            chances.append(np.maximum(shares[eligible], min(5 / k**2, 0.1)))
            weight = size**0.5 / total
            weights.append(
                _DOUBT * weight + (name == organ) if organ in self.prevalences else weight
            )
        groups = np.unique(self.groups[eligible], return_inverse=True)[1]
        empty, odds = _odds(np.clip(chances, 1e-6, _SURE), groups, plain)
        empty += np.log(weights)
        precisions = self.spreads[eligible] ** -2
        overall = np.average(chances, axis=0, weights=weights).clip(1e-6)
        return Prior(empty - empty.max(), odds, groups, self.sizes[eligible], precisions, overall)


def _odds(chances: Floats, groups: Ints, plain: int) -> tuple[Floats, Floats]:
    """A group's process is on or off, and only when it is on can its signatures come. That keeps
    each one's own chance. The first `plain` kinds of tumour have no groups."""
    empty, odds = np.zeros(len(chances)), np.zeros((2, *chances.T.shape))
    for group in range(groups.max() + 1):
        own = chances[:, groups == group]
        on = np.minimum(own.max(axis=1, keepdims=True) / 0.9, 1)
        on[:plain] = 1
        given_on = own / on
        silent = on * (1 - given_on).prod(axis=1, keepdims=True)
        beside = (given_on / (1 - given_on)).T
        odds[:, groups == group] = beside * (silent / (1 - on + silent)).T, beside
        empty += np.log(1 - on + silent)[:, 0]
    return empty, odds


@cache
def _cosmic_profiles(type_id: str) -> dict[str, Floats]:
    """Every name's profile in the first and the last release of version 3."""
    sets = [i for i in Bundled().sets() if i.id.startswith("cosmic-3") and type_id in i.types]
    loaded = [load_set(Bundled(), each.id, type_id) for each in (sets[-1], sets[0])]  # type: ignore[arg-type]
    return {n: p for each in loaded for n, p in zip(each.names, each.profiles, strict=True)}


def _cosmic(signatures: SignatureSet) -> Bools:
    if signatures.info.citation:
        return np.full(len(signatures.members), signatures.info.id.startswith("cosmic-3"))
    known = _cosmic_profiles(signatures.type.id)
    theirs = np.array([known.get(name, 0 * signatures.profiles[0]) for name in signatures.names])
    return cosine(signatures.profiles, theirs) >= _SAME_PROFILE


def _from_cosmic(
    names: list[str], known: Bools, learnt: Experience
) -> tuple[Floats, Floats, Ints, dict[str, tuple[int, Floats]]]:
    """Where COSMIC has since split a signature, part `a` inherits from it. So do the other parts,
    in one organ."""
    rows, is_later = ancestors(names, learnt.names)
    rows[~known] = -1
    overall = (np.sum(list(learnt.present.values()), axis=0) + 0.5) / sum(learnt.tumours.values())
    prevalences = {}
    for organ, size in learnt.tumours.items():
        shares = (learnt.present[organ] + 3 * overall) / (size + 3)
        own = rows if organ == SPLIT_IN else np.where(is_later, -1, rows)
        prevalences[organ] = size, np.append(shares, _NEWER)[own]
    is_own = np.isin(names, learnt.names) & (rows >= 0)
    groups = np.where(is_own, np.array(learnt.groups)[rows], -1 - np.arange(len(names)))
    sizes, spreads = np.append(learnt.sizes, USUAL_SIZE), np.append(learnt.spreads, USUAL_SPREAD)
    return sizes[rows], spreads[rows], groups, prevalences


@cache
def _atlas() -> pl.DataFrame:
    return pl.read_csv(SEED_DATA / "atlas/prevalence.tsv", separator="\t").filter(cohort="All")


def _from_atlas(signatures: SignatureSet) -> dict[str, tuple[int, Floats]]:
    if not signatures.info.citation:
        return {}
    table = _atlas().filter(type=signatures.type.id, set=signatures.info.id)
    prevalences = {}
    for (organ,), part in table.group_by("organ", maintain_order=True):
        size, found = part["tumours"][0], dict(part["signature", "with_signature"].iter_rows())
        counts = np.array([found.get(name, 0) for name in signatures.names])
        prevalences[organ] = size, (counts + 0.5) / (size + 1)
    return prevalences
