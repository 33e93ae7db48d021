"""Whether two cohorts' signatures match by organ (Degasperi et al. 2020, Methods and Fig. 4)."""

from collections import Counter
from dataclasses import replace
from math import comb

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from sigatlas.atlas.similarity import similarities
from sigatlas.errors import OptionError, listed
from sigatlas.signatures import SignatureSet
from sigatlas.tables import frame_tsv

LEAST_COSINE = 0.85
SIGNIFICANT = 0.01

_IDENTICAL = 0.99999


class BestMatch(BaseModel):
    signature: str
    organ: str
    nearest: str
    nearest_organ: str
    cosine: float
    counts: bool = Field(description=f"Whether the cosine is over {LEAST_COSINE}.")


class OrganTest(BaseModel):
    organ: str
    reference_organ: str
    signatures: int = Field(description="The organ's: the paper's h.")
    reference_signatures: int = Field(description="The reference organ's: K.")
    matches: int = Field(description="Those of the h whose best match is one of the K: m.")
    p: float
    significant: bool = Field(description=f"Whether p is under {SIGNIFICANT}.")


class CohortComparison(BaseModel):
    tests: list[OrganTest]
    matches: list[BestMatch]

    @property
    def shared(self) -> list[OrganTest]:
        """The tests of the organs that both cohorts have."""
        return [each for each in self.tests if each.organ == each.reference_organ]

    @property
    def alike(self) -> list[str]:
        """The organs that match themselves better than any other."""
        return [
            own.organ
            for own in self.shared
            if all(own.p < each.p for each in self.tests if each.organ == own.organ and each != own)
        ]

    @property
    def words(self) -> str:
        if not self.shared:
            return "The two cohorts have no organ in common."
        return (
            f"{len(self.alike)} of {len(self.shared)} organs in both cohorts match their own organ "
            f"best, and {sum(each.significant for each in self.shared)} at p under {SIGNIFICANT}."
        )


def joined(sets: list[SignatureSet]) -> SignatureSet:
    """One cohort from several sets. Signatures of no organ, as fixed ones are, are left out."""
    if lacking := [each.info.title for each in sets if not each.organ_specific]:
        raise OptionError(
            f"no organ is named in {listed(lacking)}. Extract with the organ option, so that "
            "signatures have names like Breast_A"
        )
    if len({each.type.id for each in sets}) > 1:
        raise OptionError("these sets hold signatures of different classes")
    members = [member for each in sets for member in each.members]
    rows = [row for row, member in enumerate(members) if member.organ]
    profiles = np.vstack([each.profiles for each in sets])[rows]
    return replace(sets[0], members=[members[row] for row in rows], profiles=profiles)


def tail(matches: int, drawn: int, marked: int, total: int) -> float:
    """The hypergeometric chance of so many marked ones or more: a one-sided Fisher test.

    Two signatures can have the same best match, which a draw without replacement cannot. So
    counts are capped at what it allows, or p would be 0.
    """
    drawn = min(drawn, total)
    counts = range(min(matches, marked, drawn), min(marked, drawn) + 1)
    return sum(comb(marked, m) * comb(total - marked, drawn - m) for m in counts) / comb(
        total, drawn
    )


def compare_cohorts(signatures: SignatureSet, reference: SignatureSet) -> CohortComparison:
    """For each organ of `signatures`, are its best matches enriched in an organ of `reference`?"""
    if signatures.type is not reference.type:
        raise OptionError(f"{signatures.type} signatures cannot match {reference.type} ones")
    signatures, reference = joined([signatures]), joined([reference])
    cosines = similarities(signatures.profiles, reference.profiles)
    # One that was held fixed from the reference would match it, and show nothing.
    if not (is_own := cosines.max(axis=1) > _IDENTICAL).all():
        members = [each for each, yes in zip(signatures.members, is_own, strict=True) if not yes]
        signatures, cosines = (
            replace(signatures, members=members, profiles=signatures.profiles[~is_own]),
            cosines[~is_own],
        )
    own, others = (Counter(m.organ or "" for m in each.members) for each in (signatures, reference))
    if len(others) < 2:
        raise OptionError("the reference cohort needs signatures of two organs or more")
    matches = []
    for member, row in zip(signatures.members, cosines, strict=True):
        nearest = reference.members[row.argmax()]
        matches.append(
            BestMatch(
                signature=member.name, organ=member.organ or "", nearest=nearest.name,
                nearest_organ=nearest.organ or "", cosine=round(row.max(), 4),
                counts=bool(row.max() > LEAST_COSINE),
            )
        )  # fmt: skip
    found, tests = Counter((m.organ, m.nearest_organ) for m in matches if m.counts), []
    for organ, size in sorted(own.items()):
        for other, marked in sorted(others.items()):
            p = tail(found[organ, other], size, marked, others.total())
            tests.append(
                OrganTest(
                    organ=organ, reference_organ=other, signatures=size,
                    reference_signatures=marked, matches=found[organ, other], p=p,
                    significant=p < SIGNIFICANT,
                )
            )  # fmt: skip
    return CohortComparison(tests=tests, matches=matches)


def tables(found: CohortComparison) -> dict[str, bytes]:
    tests = pl.DataFrame(found.tests).with_columns(pl.col("p").round_sig_figs(6))
    return {
        "organs.tsv": frame_tsv(tests),
        "best_matches.tsv": frame_tsv(pl.DataFrame(found.matches)),
    }
