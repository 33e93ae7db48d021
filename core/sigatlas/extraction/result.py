"""A finished extraction, and the signatures that a choice of ranks makes of it."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, product
from string import ascii_uppercase

import numpy as np
import polars as pl

from sigatlas.atlas.similarity import similarities
from sigatlas.catalogue import Catalogue
from sigatlas.errors import OptionError
from sigatlas.extraction.design import MAIN, Design, Group, rank_option
from sigatlas.extraction.known import Likeness, held, likeness
from sigatlas.extraction.options import ExtractOptions
from sigatlas.extraction.solutions import Cluster, Solution
from sigatlas.extraction.suggesting import SAME_SIGNATURE, Suggestion, fault, needed_width, suggest
from sigatlas.files import Progress, no_progress
from sigatlas.fitting.bootstrap import fit_bootstrap
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Floats
from sigatlas.options import FitOptions
from sigatlas.reference.bundled import find_organ
from sigatlas.signatures import SetInfo, Signature, SignatureSet
from sigatlas.tables import frame_tsv, matrix_tsv

SET_ID = "this extraction"
EXPOSURE_FILES = ("exposures.tsv", "lower.tsv", "upper.tsv", "unfiltered.tsv")

# A cosine hardly sees what is added to a peaked profile. A repeat also puts no more than this
# share of its mutations in other channels.
_SAME_MUTATIONS = 0.12


@dataclass(frozen=True)
class Series:
    """One group's solution at each rank."""

    group: Group
    solutions: list[Solution]
    names: list[str]
    """At any rank, its signatures take these from the start."""

    @cached_property
    def suggestion(self) -> Suggestion:
        return suggest(self.solutions)

    def at(self, rank: int | None) -> Solution:
        """By default, the rank that the analysis reported."""
        rank = rank or self.group.asked or self.suggestion.rank
        if rank not in self.group.ranks:
            ranks = ", ".join(map(str, self.group.ranks))
            raise OptionError(f"{rank_option(self.group.name)}: the ranks tried were {ranks}")
        return self.solutions[self.group.ranks.index(rank)]

    def table(self) -> pl.DataFrame:
        rows = []
        for each in self.solutions:
            first, second, cosine = each.closest or (0, 0, None)
            rows.append(
                {
                    "group": self.group.name,
                    "rank": each.rank,
                    "silhouette": each.silhouette,
                    "min_silhouette": each.least_silhouette,
                    "needed_silhouette": needed_width(each),
                    **each.errors,
                    "closest_cosine": cosine,
                    "closest_pair": each.closest and f"{self.names[first]}, {self.names[second]}",
                    "runs_clustered": each.runs,
                    "share_passed": each.passed,
                    "stable": not fault(each),
                    "suggested": each.rank == self.suggestion.rank,
                }
            )
        maybe = dict.fromkeys(("silhouette", "min_silhouette", "closest_cosine"), pl.Float64)
        table = pl.DataFrame(rows, schema_overrides={**maybe, "closest_pair": pl.String})
        return table.with_columns(pl.col(pl.Float64).round_sig_figs(6))


@dataclass(frozen=True)
class Extraction:
    options: ExtractOptions
    design: Design
    known: list[SignatureSet]
    """Rescaled to the cohort's genome and assay."""
    factors: Floats | None
    """Each channel's sites in what was sequenced, over those in the whole genome."""
    solutions: list[Solution]
    """By group, and then by rank."""

    @cached_property
    def organ(self) -> str | None:
        return find_organ(self.options.organ).name if self.options.organ else None

    @cached_property
    def series(self) -> list[Series]:
        fixed, prefix = held(self.known[0], self.options).names, self.organ or "New"
        found, solutions = [], iter(self.solutions)
        for group in self.design.groups:
            letters = chain(ascii_uppercase, map("".join, product("ABC", ascii_uppercase)))
            ends = letters if group.name == MAIN else (f"H{n}" for n in range(1, 105))
            new = [name for end in ends if (name := f"{prefix}_{end}") not in fixed]
            found.append(Series(group, list(islice(solutions, len(group.ranks))), fixed + new))
        return found

    def choose(self, rank: int | None = None, hypermutated_rank: int | None = None) -> "Choice":
        if hypermutated_rank and not self.series[1:]:
            raise OptionError("hypermutated_rank: no samples were extracted apart")
        ranks = zip(self.series, (rank, hypermutated_rank), strict=False)
        return Choice(self, [series.at(each) for series, each in ranks])

    def tables(self) -> dict[str, bytes]:
        """The result files that hold for any choice."""
        files = {"ranks.tsv": frame_tsv(pl.concat([each.table() for each in self.series]))}
        for series in self.series:
            for each in series.solutions:
                files[f"signatures.{rank_option(series.group.name)}{each.rank}.tsv"] = matrix_tsv(
                    "MutationType",
                    self.known[0].type.labels,
                    series.names[: each.rank],
                    each.profiles.T,
                )
        return files


@dataclass(frozen=True)
class Choice:
    """A rank for each group. As in the paper, the groups' signatures make one set."""

    extraction: Extraction
    solutions: list[Solution]

    @cached_property
    def ranks(self) -> dict[str, int]:
        """By the name of its option."""
        groups = zip(self.extraction.design.groups, self.solutions, strict=True)
        return {rank_option(group.name): each.rank for group, each in groups}

    @cached_property
    def _merged(self) -> tuple[dict[str, Cluster], list[str]]:
        """A signature that both groups have is taken once, or the two would share its mutations
        and both fail the fit's test."""
        first, *others = (
            dict(zip(series.names, solution.clusters, strict=False))
            for series, solution in zip(self.extraction.series, self.solutions, strict=True)
        )
        names, notes = list(first), []
        for name, cluster in (each for other in others for each in other.items()):
            cosines = similarities(self.solutions[0].profiles, np.array(cluster.profile))
            nearest = self.solutions[0].profiles[cosines.argmax()]
            apart = np.abs(nearest - cluster.profile).sum() / 2
            if cosines.max() < SAME_SIGNATURE or apart > _SAME_MUTATIONS:
                first[name] = cluster
            elif not cluster.is_fixed:
                notes.append(
                    f"{name}, of the hypermutated samples, was left out as a repeat of "
                    f"{names[cosines.argmax()]} (cosine {cosines.max():.2f})."
                )
        return first, notes

    @property
    def clusters(self) -> dict[str, Cluster]:
        return self._merged[0]

    @property
    def notes(self) -> list[str]:
        return self._merged[1]

    @cached_property
    def signatures(self) -> SignatureSet:
        organ, kind = self.extraction.organ, self.extraction.known[0].type
        members = [
            Signature(name, None if each.is_fixed else organ)
            for name, each in self.clusters.items()
        ]
        profiles = np.array([each.profile for each in self.clusters.values()])
        return SignatureSet(SetInfo(SET_ID, SET_ID, [kind.id]), kind, members, profiles)

    @property
    def for_genomes(self) -> SignatureSet:
        """A fit takes a user's signatures to describe whole genomes."""
        factors = self.extraction.factors
        return self.signatures.rescaled(None if factors is None else 1 / factors)

    @cached_property
    def matches(self) -> dict[str, list[Likeness]]:
        """For each signature, how each known set explains it."""
        found = [likeness(self.signatures, known) for known in self.extraction.known]
        return {name: [each[row] for each in found] for row, name in enumerate(self.clusters)}

    def fit(self, catalogue: Catalogue, progress: Progress = no_progress) -> pl.DataFrame:
        """The paper's bootstrap fit, with a row for each sample."""
        options = FitOptions(seed=self.extraction.options.seed)
        found = fit_bootstrap(catalogue, self.signatures, options, progress=progress)
        return found.to_frame()["exposures", "lower", "upper", "unfiltered"]

    def as_fit(self, catalogue: Catalogue, rows: pl.DataFrame) -> Fit:
        arrays = (rows[name].to_numpy() for name in ("exposures", "lower", "upper"))
        return Fit(catalogue, self.signatures, *arrays)

    def signature_tables(self) -> dict[str, bytes]:
        labels, clusters = self.signatures.type.labels, self.clusters
        matches = [
            (name, each.set, each.nearest, each.cosine, each.words, each.mix_cosine)
            for name, found in self.matches.items()
            for each in found
        ]
        stability = [
            (name, each.is_fixed, each.silhouette, round(each.share, 6), each.size)
            for name, each in clusters.items()
        ]
        about_matches = ["signature", "set", "nearest", "cosine", "mix", "mix_cosine"]
        about_stability = ["signature", "fixed", "silhouette", "share", "cluster_size"]
        files = {
            "matches.tsv": frame_tsv(pl.DataFrame(matches, about_matches, orient="row")),
            "stability.tsv": frame_tsv(pl.DataFrame(stability, about_stability, orient="row")),
        }
        for end in ("lower", "upper"):
            values = np.array([getattr(each, end) for each in clusters.values()]).T
            files[f"signatures.{end}.tsv"] = matrix_tsv("MutationType", labels, [*clusters], values)
        if self.extraction.factors is not None:
            files["signatures.genome.tsv"] = self.for_genomes.to_tsv()
        return files | {"signatures.tsv": self.signatures.to_tsv()}

    def exposure_tables(self, catalogue: Catalogue, rows: pl.DataFrame) -> dict[str, bytes]:
        fit = self.as_fit(catalogue, rows)
        exposures = fit.to_tsv(fit.exposures, unassigned=fit.unassigned)
        others = map(fit.to_tsv, (fit.lower, fit.upper, rows["unfiltered"].to_numpy()))
        return dict(zip(EXPOSURE_FILES, (exposures, *others), strict=True))
