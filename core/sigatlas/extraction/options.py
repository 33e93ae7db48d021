"""The options of an extraction. This imports nothing heavy, so that `sigatlas --help` is quick."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from sigatlas import limits
from sigatlas.errors import OptionError, listed
from sigatlas.options import CatalogueOptions, OneClass, Seed, Text

# Degasperi et al. 2020, Methods.
PAPER_BOOTSTRAPS = 20
PAPER_RUNS = 50
PAPER_TOLERANCE_PERCENT = 0.1
PAPER_KEPT = 10
PAPER_LEAST_REARRANGEMENTS = 20

Objective = Literal["kl", "frobenius", "nsnmf"]
Clustering = Literal["matching", "hierarchical", "pam"]

EXTRACT_FILES = {
    "signatures.tsv": "The signatures of the reported rank",
    "signatures.lower.tsv": "Each channel's 2.5% quantile among the runs",
    "signatures.upper.tsv": "Each channel's 97.5% quantile among the runs",
    "signatures.genome.tsv": "An exome's signatures, rescaled to the whole genome",
    "stability.tsv": "Each signature's silhouette width and share of the mutations",
    "matches.tsv": "Each signature's best match and mix in known sets",
    "ranks.tsv": "Silhouette width, errors and the closest pair, by rank",
    "exposures.tsv": "Mutations from each signature, and the unassigned rest",
    "lower.tsv": "The lower end of each exposure's 95% interval",
    "upper.tsv": "The upper end of each exposure's 95% interval",
    "unfiltered.tsv": "The exposures that fit best, before the threshold test",
    "signatures.rank*.tsv": "The signatures of this rank",
    "signatures.hypermutated_rank*.tsv": "Those of the hypermutated samples",
}

_ANY_CASE = BeforeValidator(lambda word: str(word).strip().lower())


class ExtractOptions(CatalogueOptions):
    type: OneClass = "sbs96"
    ranks: Text | None = Field(
        None,
        title="Ranks",
        description="The numbers of signatures to try, such as 8-12, counting fixed ones. "
        "By default, from 1 to 12 new ones.",
    )
    rank: int | None = Field(
        None,
        ge=1,
        le=limits.RANK,
        title="Rank to report",
        description="One of the ranks, in place of the suggested one. Without ranks, the only one.",
    )
    organ: Text | None = Field(
        None,
        title="Organ",
        description="The cohort's organ. It names the signatures, as in Breast_A.",
    )
    bootstraps: int = Field(
        PAPER_BOOTSTRAPS,
        ge=2,
        le=limits.EXTRACTION_BOOTSTRAPS,
        title="Bootstraps",
        description="Redrawn copies of the cohort.",
    )
    runs: int = Field(
        PAPER_RUNS,
        ge=1,
        le=limits.RUNS,
        title="Runs",
        description="Factorisations of each bootstrap at each rank, from random starts.",
    )
    objective: Annotated[Objective, _ANY_CASE] = Field(
        "kl",
        title="Objective",
        description="KL divergence, the Frobenius norm, or non-smooth NMF.",
    )
    clustering: Annotated[Clustering, _ANY_CASE] = Field(
        "matching",
        title="Clustering",
        description="With matching, by average linkage, or by partitioning around medoids.",
    )
    consensus: Annotated[Literal["medoid", "mean"], _ANY_CASE] = Field(
        "medoid",
        title="Consensus",
        description="What stands for a cluster: its medoid, as in the paper, or its mean, "
        "which is less noisy.",
    )
    rtol: float = Field(
        PAPER_TOLERANCE_PERCENT,
        ge=0,
        le=100,
        title="Tolerance (%)",
        description="A run passes the filter if it is this close to its bootstrap's best.",
    )
    keep: int = Field(
        PAPER_KEPT,
        ge=1,
        le=limits.RUNS,
        title="Runs kept",
        description="The most that are clustered from one bootstrap, of those that pass.",
    )
    no_filter: bool = Field(
        False, title="No filter", description="Cluster every run, however poor."
    )
    signatures: Text | None = Field(
        None,
        title="Known signatures",
        description="A set's id or a file, to compare with and to take fixed signatures from. "
        "By default the newest COSMIC.",
    )
    fixed: Text | None = Field(
        None,
        title="Fixed signatures",
        description="Known signatures to hold fixed, such as SBS1,SBS5, or all.",
    )
    hypermutated: Text | None = Field(
        None,
        title="Hypermutated from",
        description="Extract apart the samples with this many mutations or more. "
        "With auto, those that stand out.",
    )
    hypermutated_ranks: Text | None = Field(
        None,
        title="Ranks for the hypermutated",
        description="By default, from 1 to 6 new signatures.",
    )
    hypermutated_rank: int | None = Field(
        None,
        ge=1,
        le=limits.RANK,
        title="Rank to report for the hypermutated",
        description="One of their ranks, in place of the suggested one.",
    )
    min_mutations: int | None = Field(
        None,
        ge=1,
        le=limits.MUTATIONS,
        title="Fewest mutations",
        description="Samples with fewer take no part in the extraction. "
        f"By default {PAPER_LEAST_REARRANGEMENTS} for rearrangements, and otherwise 1.",
    )
    assay: Literal["genome", "exome"] = Field(
        "genome",
        title="Assay",
        description="What was sequenced. Known signatures are rescaled to it.",
    )
    seed: Seed = 1

    @property
    def kept(self) -> int:
        """The most runs that one bootstrap gives."""
        return self.runs if self.no_filter else min(self.keep, self.runs)

    @property
    def least_mutations(self) -> int:
        return self.min_mutations or (PAPER_LEAST_REARRANGEMENTS if self.type == "sv32" else 1)


def parse_ranks(text: str, option: str = "ranks") -> list[int]:
    """`8-12`, `10` or `4,6,8-10`."""
    found: set[int] = set()
    for part in text.split(","):
        ends = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:(?:[-–:]|\.\.|to)\s*([0-9]{1,9})\s*)?", part)
        if not ends:
            raise OptionError(f"{option}: {listed([text])} is not a range such as 8-12")
        low, high = int(ends[1]), int(ends[2] or ends[1])
        if not 1 <= low <= high <= limits.RANK:
            raise OptionError(f"{option}: they must rise, from 1 at least to {limits.RANK} at most")
        found.update(range(low, high + 1))
    return sorted(found)
