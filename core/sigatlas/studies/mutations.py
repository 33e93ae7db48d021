"""A cohort's mutations on one genome, as the studies along the genome take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from sigatlas.channels import SBS96
from sigatlas.classifying.kataegis import foci
from sigatlas.files import Progress, no_progress
from sigatlas.kernels import Floats, Ints
from sigatlas.reading.alleles import Kind
from sigatlas.reference.genomes import Genome
from sigatlas.reference.zones import NOWHERE, POSITION_BITS, Zones, loci
from sigatlas.studies.strata import Strata
from sigatlas.tables import encode

CHANNELS = len(SBS96.labels)
DESERT = 30
"""How many mutations a stretch must expect, for none at all to mean that it was not called."""


def sequences(chromosomes: pl.Series, genome: Genome) -> Ints:
    codes, keys = encode(chromosomes)
    return np.array([genome.contigs.get(key, NOWHERE) for key in keys], np.int64)[codes]


def _deserts(territory: Zones, places: Ints) -> Zones:
    """Stretches so long that they must have had mutations, if any could be called there."""
    if not len(places):
        return Zones.plain(places, places)
    before = np.append(0, np.cumsum(territory.sizes))
    row = np.searchsorted(territory.start, places, "right") - 1
    along = np.concatenate([[0], before[row] + places - territory.start[row], before[-1:]])
    gaps = np.flatnonzero(np.diff(along) > max(DESERT * before[-1] / len(places), 1))
    ends = np.concatenate([territory.start[:1] - 1, places, territory.end[-1:]])
    return Zones.plain(ends[gaps] + 1, ends[gaps + 1])


@dataclass(frozen=True)
class Mutations:
    genome: Genome
    territory: Zones
    """Where a mutation could have been called."""
    units: list[str]
    organs: list[str | None]
    substitutions: pl.DataFrame
    """Those in the territory, sorted by `locus`. `sample` is a place in `units`."""
    others: pl.DataFrame
    """Indels and rearrangements, with a `locus` and a `mate_locus`."""
    progress: Progress = no_progress

    @classmethod
    def of(
        cls,
        table: pl.DataFrame,
        genome: Genome,
        units: list[str],
        organs: list[str | None],
        *,
        assay: Zones | None = None,
        progress: Progress = no_progress,
    ) -> Self:
        """`table` is as `Variants.to_loci` gives it.

        A chromosome with no mutation in any sample may not have been called, and many samples have
        no Y, so neither is part of the territory. Nor is a long stretch with none.
        """

        def placed(rows: pl.DataFrame, prefix: str = "") -> Ints:
            sequence = sequences(rows[f"{prefix}chromosome"], genome)
            return loci(sequence, rows[f"{prefix}position"].to_numpy() - 1)

        is_single = pl.col("kind") == Kind.substitution.value
        singles, others = table.filter(is_single), table.filter(pl.col("kind") >= Kind.indel.value)
        others = others.with_columns(locus=placed(others), mate_locus=placed(others, "mate_"))
        singles = singles.select(
            "sample", "channel", "on_pyrimidine", "vaf", "depth", locus=placed(singles)
        ).sort("locus", "sample", "channel")
        called = (singles["locus"] // (1 << POSITION_BITS)).unique().sort().to_numpy()
        called = called[(called >= 0) & (called != genome.contigs.get("Y", NOWHERE))]
        whole = Zones.plain(loci(called, called * 0), loci(called, genome.sequence.lengths[called]))
        territory = Zones.known(genome).within(whole)
        territory = territory.within(assay) if assay else territory
        singles = singles.filter(territory.at(singles["locus"].to_numpy()) >= 0)
        territory = territory.without(_deserts(territory, singles["locus"].to_numpy()))
        order = np.argsort(singles["sample"].to_numpy(), kind="stable")
        sample, locus = (singles[name].to_numpy()[order] for name in ("sample", "locus"))
        focus = np.empty(len(order), np.int32)
        focus[order] = foci(sample, locus >> POSITION_BITS, locus % (1 << POSITION_BITS) + 1)
        singles = singles.with_columns(focus=focus)
        return cls(genome, territory, units, organs, singles, others, progress)

    def pooled(self, groups: Sequence[str | None]) -> Self:
        """Each unit joins its group, or is left out. A pool of several organs has none."""
        organs: dict[str, set[str | None]] = {}
        for group, organ in zip(groups, self.organs, strict=True):
            if group:
                organs.setdefault(group, set()).add(organ)
        places = {group: at for at, group in enumerate(sorted(organs))}
        codes = np.array([places.get(group or "", NOWHERE) for group in groups])
        table = self.substitutions.with_columns(sample=codes[self.column("sample")])
        return replace(
            self,
            units=list(places),
            organs=[next(iter(organs[g])) if len(organs[g]) == 1 else None for g in places],
            substitutions=table.filter(pl.col("sample") >= 0),
        )

    def column(self, name: str) -> Ints:
        return self.substitutions[name].to_numpy()

    @cached_property
    def sites(self) -> Floats:
        """(channels,), of the territory."""
        return np.asarray(self.sites_of(self.territory)[0])

    def sites_of(self, zones: Zones) -> Floats:
        return zones.sites(self.genome, self.progress)

    def count(self, part: Ints, parts: int) -> Ints:
        """(units, parts, channels), given each substitution's part, which may be `NOWHERE`."""
        cell = (self.column("sample").astype(np.int64) * parts + part) * CHANNELS
        cell = (cell + self.column("channel"))[part >= 0]
        size = len(self.units) * parts * CHANNELS
        return np.bincount(cell, minlength=size).reshape(len(self.units), parts, CHANNELS)

    def count_in(self, zones: Zones) -> Ints:
        return self.count(zones.at(self.column("locus")), zones.labels)

    def strata(self, name: str, parts: list[str], counts: Ints, sites: Floats) -> Strata:
        sites = np.broadcast_to(sites, counts.shape)
        return Strata(name, self.units, self.organs, parts, counts, sites, self._foci)

    @cached_property
    def _foci(self) -> list[Ints]:
        inside = self.substitutions.filter(pl.col("focus") >= 0)
        _, first, focus = np.unique(inside["focus"], return_index=True, return_inverse=True)
        counts = np.zeros((len(first), CHANNELS), np.int64)
        np.add.at(counts, (focus, inside["channel"].to_numpy()), 1)
        owner = inside["sample"].to_numpy()[first]
        return [counts[owner == unit] for unit in range(len(self.units))]
