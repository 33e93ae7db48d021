"""Strata by a signal along the genome, and by regions with or without a correction for one."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sigatlas.errors import InputError
from sigatlas.kernels import Floats, Ints
from sigatlas.reading.bed import Regions
from sigatlas.reading.tracks import Track
from sigatlas.reference.territory import NO_SITES
from sigatlas.reference.zones import NOWHERE, Zones
from sigatlas.studies.mutations import Mutations
from sigatlas.studies.strata import Activities, Strata

OUTSIDE, INSIDE = "outside", "inside"

_PAPER_BINS = 5
_FINE_BINS = 40
_WIDEST_GAIN = 5


@dataclass(frozen=True)
class Signal:
    """A track within a cohort's territory."""

    file: str
    mutations: Mutations
    zones: Zones
    """A label is a place in `values`."""
    values: Floats

    @classmethod
    def of(cls, track: Track, mutations: Mutations, floor: float | None = None) -> Self:
        regions = track.regions
        zones = Zones.of(regions, mutations.genome, np.arange(len(track.values)))
        if floor is not None:
            label = np.where(track.values[zones.label] > floor, zones.label, NOWHERE)
            zones = zones.relabelled(label, zones.labels)
        zones = zones.within(mutations.territory)
        if len(np.unique(track.values[zones.label])) < 2:
            problem = "it has no two different values on the chromosomes that have mutations"
            doubt = "" if floor is None else f", and above the floor of {floor:g}"
            raise InputError(regions.file, f"{problem}. Is it for {mutations.genome.name}{doubt}?")
        return cls(regions.file, mutations, zones, track.values)

    def binned(self, bins: int, binning: str = "quantiles") -> Zones:
        """From low to high. Equal values share a bin, so there may be fewer."""
        values = self.values[self.zones.label]
        if binning == "quantiles":
            shares = np.arange(1, bins) / bins
            edges = np.quantile(values, shares, weights=self.zones.sizes, method="inverted_cdf")
            edges = np.minimum(edges, values[values < values.max()].max())
        else:
            edges = np.linspace(values.min(), values.max(), bins + 1)[1:-1]
        used, label = np.unique(np.searchsorted(edges, values), return_inverse=True)
        return self.zones.relabelled(label, len(used))

    def means(self, zones: Zones) -> Floats:
        """The mean signal under each label."""
        both = self.zones.within(zones)
        row, label = np.divmod(both.label, zones.labels)
        sums = np.bincount(label, both.sizes * self.values[row], zones.labels)
        return np.asarray(sums / np.maximum(np.bincount(label, both.sizes, zones.labels), 1))

    def strata(self, bins: Zones) -> Strata:
        parts = [f"{at} (mean {mean:.4g})" for at, mean in enumerate(self.means(bins), 1)]
        mutations = self.mutations
        return mutations.strata(
            self.file, parts, mutations.count_in(bins), mutations.sites_of(bins)
        )


def _inside(regions: Regions, mutations: Mutations, territory: Zones) -> Zones:
    found = territory.within(Zones.of(regions, mutations.genome))
    if not len(found.start):
        problem = "none of its regions lies where the samples could have mutations"
        raise InputError(regions.file, f"{problem}. Is it for {mutations.genome.name}?")
    return found


def by_regions(name: str, regions: Regions, mutations: Mutations) -> Strata:
    inside = _inside(regions, mutations, mutations.territory)
    sites = mutations.sites_of(inside)[0]
    counts = mutations.count(inside.at(mutations.column("locus")) + 1, 2)
    return mutations.strata(
        name, [OUTSIDE, INSIDE], counts, np.array([mutations.sites - sites, sites])
    )


@dataclass(frozen=True)
class Correction:
    """For replication time, by which peaks and genes differ from the rest of the genome."""

    signal: Signal
    seed: int

    @cached_property
    def _fine(self) -> tuple[Zones, Ints, Floats]:
        bins, mutations = self.signal.binned(_FINE_BINS), self.signal.mutations
        return bins, mutations.count_in(bins), mutations.sites_of(bins)

    @cached_property
    def _lines(self) -> tuple[float, Floats]:
        """The mean signal, and the paper's line for each unit and signature: its activity's change
        for one more of the signal, as a share of its activity there."""
        bins = self.signal.binned(_PAPER_BINS)
        rates = Activities.of(self.signal.strata(bins), self.seed).rates
        x = self.signal.means(bins)
        centre = np.average(x, weights=np.bincount(bins.label, bins.sizes))
        slope = np.einsum("b,ubj->uj", x - x.mean(), rates) / ((x - x.mean()) ** 2).sum()
        level = rates.mean(axis=1) + slope * (centre - x.mean())
        return float(centre), slope / np.where(level > 0, level, np.inf)

    def by_regions(self, name: str, regions: Regions) -> Strata:
        """Only where the track has a value."""
        mutations, (bins, totals, all_sites) = self.signal.mutations, self._fine
        inside = _inside(regions, mutations, bins)
        sites, counts = mutations.sites_of(inside), mutations.count_in(inside).sum(axis=1)
        pooled, shares = totals.sum(axis=1), sites / np.maximum(all_sites, NO_SITES)
        # A channel's mutations are expected inside as often as its sites are, within each bin.
        overall = sites.sum(axis=0) / np.maximum(all_sites.sum(axis=0), NO_SITES)
        chance = np.where(pooled, (totals * shares).sum(axis=1) / np.maximum(pooled, 1), overall)
        centre, slopes = self._lines
        sides = bins.without(inside), inside
        means = [self.signal.means(Zones.plain(each.start, each.end))[0] for each in sides]
        gains = 1 + slopes[:, None] * (np.array(means) - centre)[:, None]
        strata = mutations.strata(
            name,
            [OUTSIDE, INSIDE],
            np.stack([pooled - counts, counts], axis=1),
            np.array([(all_sites - sites).sum(axis=0), sites.sum(axis=0)]),
        )
        return replace(
            strata,
            chances=np.stack([1 - chance, chance], axis=1),
            gains=np.clip(gains, 1 / _WIDEST_GAIN, _WIDEST_GAIN),
            test="rank-sum",
        )
