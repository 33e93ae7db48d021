"""What the studies of where mutations lie share: their cohort, their checks and their report."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from sigatlas.analysis import reading
from sigatlas.analysis.assay import cohort_genome
from sigatlas.analysis.catalogue import cohort_files, summarise
from sigatlas.analysis.cohort import read_cohort
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study.loci import load_loci
from sigatlas.analysis.study.writing import written
from sigatlas.channels import SBS96
from sigatlas.errors import OptionError, SigAtlasError, listed
from sigatlas.files import InputFile
from sigatlas.names import loose
from sigatlas.paths import SEED_DATA
from sigatlas.reading.bed import read_bed
from sigatlas.reading.tracks import read_track
from sigatlas.reference.builds import EXOME_BASES
from sigatlas.reference.bundled import find_organ
from sigatlas.reference.territory import follows_genes
from sigatlas.reference.zones import Zones
from sigatlas.studies import strata
from sigatlas.studies.findings import Findings, called, ranked, sentence, stacked
from sigatlas.studies.mutations import Mutations
from sigatlas.studies.options import ALL, BUNDLED_TRACK, FDR, StrataOptions
from sigatlas.studies.signals import Signal
from sigatlas.studies.strata import Activities, Strata

_O = TypeVar("_O", bound=StrataOptions)

TRACK_FILE = SEED_DATA / "tracks/mcf7_repliseq_GRCh37_50kb.tsv.gz"
TRACK_FLOOR = 5
"""The bundled track's values have a trough here, and those below it are gaps in the measurement."""
POOL = "Pool them with the group option"

_MOST_WARNINGS = 20
_SMALL_FILES = 20_000_000
_MOST_COMPARISONS_NAMED = 3


def check(job: Job[StrataOptions]) -> Plan:
    options = job.options
    if options.organ:
        find_organ(options.organ)
    if options.assay != "genome" and not job.option_file("assay"):
        raise OptionError(
            f"assay: {listed([options.assay])} is not genome or a BED file. For an exome, give "
            "the regions that were captured"
        )
    plan = reading.check(job)
    return replace(plan, large=plan.large or sum(file.size for file in job.inputs) > _SMALL_FILES)


def check_track(job: Job[StrataOptions], option: str) -> None:
    name = getattr(job.options, option)
    if name and name.lower() != BUNDLED_TRACK and not job.option_file(option):
        raise OptionError(f"{option}: {listed([name])} is neither {BUNDLED_TRACK} nor a file")


@dataclass
class Placed(Generic[_O]):
    """A study of strata at work."""

    job: Job[_O]

    def __post_init__(self) -> None:
        self.cohort, self.options = read_cohort(self.job), self.job.options
        self.found = Findings("", {})

    @cached_property
    def mutations(self) -> Mutations:
        job, cohort, names = self.job, self.cohort, [each.name for each in self.cohort.samples]
        table, genome = load_loci(job, cohort), cohort_genome(job, cohort, "the study's regions")
        assay = Zones.of(read_bed(file), genome) if (file := job.option_file("assay")) else None
        if not assay and cohort.build and cohort.build.species == "human":
            self._check_is_genome(table, names)
        if cohort.build and cohort.build.species != "human":
            self.found.warnings.append("SigNet and COSMIC describe human tumours. These are not.")
        organ = self.options.organ and find_organ(self.options.organ).name
        organs = [cohort.sheet_organs.get(name, organ) for name in names]
        return Mutations.of(table, genome, names, organs, assay=assay, progress=job.progress)

    def _check_is_genome(self, table: pl.DataFrame, names: list[str]) -> None:
        """An exome has no mutations outside genes, which would pass for a finding."""
        codes = table["chromosome"].replace_strict(
            list(EXOME_BASES), range(len(EXOME_BASES)), default=-1
        )
        counts = np.zeros((len(names), len(EXOME_BASES) + 1), np.int64)
        np.add.at(counts, (table["sample"].to_numpy(), codes.to_numpy()), 1)
        counts = counts[:, :-1]
        if np.count_nonzero(counts.sum(axis=0)) < len(EXOME_BASES) - 6:
            return
        exomes = [name for name, own in zip(names, counts, strict=True) if follows_genes(own)]
        if follows_genes(counts.sum(axis=0)) or 2 * len(exomes) > len(names):
            raise OptionError(
                "these variants follow the genes, as an exome's or a panel's do. Give the regions "
                "that were sequenced as the assay option"
            )
        if exomes:
            self.found.warnings.append(
                f"Their variants follow the genes, as an exome's do: {listed(exomes)}."
            )

    def column(self, name: str) -> list[str | None]:
        """Of the sample sheet, or one group of all."""
        samples, facts = self.mutations.units, self.cohort.facts
        heading = next((each for each in facts if loose(each) == loose(name)), None)
        if heading:
            return [facts[heading].get(sample) for sample in samples]
        if name.lower() == ALL:
            return [ALL] * len(samples)
        known = listed([ALL, *facts], most=20)
        raise OptionError(f"group: no sample sheet has the column {listed([name])}. Choose {known}")

    def pool(self, group: str | None) -> None:
        if group:
            if not any(groups := self.column(group)):
                raise OptionError(f"group: no sample has a value for {group}")
            self.warn_of([not each for each in groups], f"They have no {group}")
            self.mutations = self.mutations.pooled(groups)

    def warn_of(self, flags: Iterable[bool], why: str, units: list[str] | None = None) -> None:
        names = [
            name for name, yes in zip(units or self.mutations.units, flags, strict=True) if yes
        ]
        if names:
            self.found.warnings.append(f"{why}, and were left out: {listed(names)}.")

    def signal(self, option: str, floor: float | None) -> Signal:
        if file := self.job.option_file(option):
            return Signal.of(read_track(file), self.mutations, floor)
        genome = self.mutations.genome
        if genome.entry.build not in (None, "GRCh37"):
            raise OptionError(
                f"{option}: {BUNDLED_TRACK} is on GRCh37, and the variants are on {genome.name}. "
                "Give a track of that build"
            )
        self.found.notes.append(
            "The track is ENCODE's Repli-seq of MCF-7 on GRCh37, in which a high signal is early."
        )
        if not genome.entry.build:
            self.found.warnings.append(f"{genome.name} was taken to have GRCh37's coordinates.")
        track = read_track(replace(InputFile.at(TRACK_FILE), name=BUNDLED_TRACK))
        return Signal.of(track, self.mutations, TRACK_FLOOR if floor is None else floor)

    def compare(self, each: Strata, remedy: str) -> dict[str, pl.DataFrame] | None:
        """`remedy` is for samples with too few mutations."""
        fewest = f"under {strata.FEWEST_MUTATIONS} mutations in a part of {each.name}"
        is_testable = each.is_testable
        if not is_testable.any():
            self.found.warnings.append(f"Every sample expects {fewest}. {remedy}.")
            return None
        self.warn_of(~is_testable, f"They expect {fewest}", each.units)
        found = Activities.of(each.only(is_testable), self.options.seed, self.job.progress)
        is_unfamiliar = found.is_unfamiliar.sum(axis=1) > 0
        if self.options.familiar_only:
            self.warn_of(is_unfamiliar, f"They are unfamiliar in {each.name}", found.strata.units)
            found = found.only(~is_unfamiliar)
        elif is_unfamiliar.any():
            self.found.notes.append(
                f"In {each.name}, {is_unfamiliar.sum():,} of {len(is_unfamiliar):,} have a part "
                "that is unlike SigNet's training tumours."
            )
        return strata.compare(found) if found.weights.any() else None

    def report(
        self,
        kind: str,
        parts: Iterable[dict[str, pl.DataFrame] | None],
        words: Callable[[str], tuple[str, str, str]],
    ) -> Output:
        """`words` gives a comparison's phrases for a rise, for a fall and for neither."""
        found = self.found
        if not (compared := [each for each in parts if each]):
            why = found.warnings[-1] if found.warnings else "No signature was found."
            raise SigAtlasError(f"nothing could be compared. {why.rstrip('.')}")
        found.tables |= stacked(compared)
        tests = found.tables["associations.tsv"] = ranked(found.tables["associations.tsv"])
        by_name = tests.partition_by("comparison", as_dict=True)
        for (name,), own in by_name.items():
            moved = [len(called(own, sign)) for sign in (1, -1)]
            if kind == "study-regions" and not min(moved) and max(moved) >= max(4, len(own) / 2):
                found.warnings.append(
                    f"Most signatures move together in {name}, as they would if fewer mutations "
                    "could be called in one part. Give the callable regions as the assay option."
                )
        lines = [sentence(own, *words(name)) for (name,), own in by_name.items()]
        found.answer = " ".join(lines[:_MOST_COMPARISONS_NAMED])
        if rest := len(lines[_MOST_COMPARISONS_NAMED:]):
            found.answer += f" The table has {rest:,} more."
        if len(tests.filter(pl.col("p_paper").is_null(), pl.col("q") < FDR)):
            found.notes.append(
                f"A signature in under {strata.FEWEST_RANKED} samples or pools is tested on its "
                "counts alone, so the result speaks of those tumours and no others."
            )
        found.facts |= {
            "signatures": {"set": strata.signatures().info.id},
            "mutations": int(self.cohort.catalogues[SBS96.id].totals.sum()),
            "genome": self.mutations.genome.name,
        }
        if more := len(found.warnings[_MOST_WARNINGS:]):
            found.warnings[_MOST_WARNINGS:] = [f"There are {more:,} more such warnings."]
        summary = summarise(kind, self.job, self.cohort)
        return written(found, summary, cohort_files(self.job, self.cohort))
