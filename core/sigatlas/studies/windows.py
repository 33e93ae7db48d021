"""Signatures in windows with and without an indel or a rearrangement (Serrano et al. 2023, Methods
and Fig. 5b).

A window that has an event in one tumour is compared with the same window in another, so whatever
makes that place mutable in all tumours cancels.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import special

from sigatlas.channels import SV32
from sigatlas.kernels import Bools, Floats, Ints, Singles
from sigatlas.reading.alleles import Kind
from sigatlas.reference.zones import POSITION_BITS, Zones, loci
from sigatlas.studies import strata
from sigatlas.studies.contrasts import SPREAD, Evidence, combine, measures
from sigatlas.studies.mutations import CHANNELS, Mutations

PARTS = ["without", "with"]
BOOTSTRAPS = 100
MOST_UNFAMILIAR = 0.1
"""Of a cancer type's replicates."""
LONG_DELETION = 5

_IS_INDEL = pl.col("kind") == Kind.indel.value
_DELETIONS = [at for at, label in enumerate(SV32.labels) if "_del_" in label]
EVENTS = {
    "1 bp indels": _IS_INDEL & (pl.col("growth").abs() == 1),
    "long deletions": _IS_INDEL & (pl.col("growth") <= -LONG_DELETION),
    # A large deletion would take away the bases that the window could have mutated.
    "rearrangements": ~_IS_INDEL & ~pl.col("channel").is_in(_DELETIONS),
}


class _Pair(NamedTuple):
    """One cancer type's result for one signature."""

    group: str
    signature: int
    samples: int
    mutations: Ints
    scaled: Floats
    variance: float
    is_unfamiliar: bool


def match(has_event: Bools, rng: np.random.Generator) -> Bools:
    """(samples, windows): in each window, as many samples without an event as with one."""
    with_event = has_event.sum(axis=0)
    pairs = np.minimum(with_event, len(has_event) - with_event)
    usable = np.flatnonzero(pairs)
    order = np.argsort(has_event[:, usable] + rng.random((len(has_event), len(usable))), axis=0)
    place = np.arange(len(has_event))[:, None]
    chosen = np.zeros(has_event.shape, bool)
    chosen[order, usable] = np.minimum(place, len(has_event) - 1 - place) < pairs[usable]
    return chosen


@dataclass(frozen=True)
class Windows:
    mutations: Mutations
    width: int
    groups: list[str | None]
    """Each sample's cancer type."""
    seed: int

    @cached_property
    def zones(self) -> Zones:
        territory = self.mutations.territory
        used = np.unique(territory.start >> POSITION_BITS)
        lengths = self.mutations.genome.sequence.lengths
        start = np.concatenate([loci(at, np.arange(0, lengths[at], self.width)) for at in used])
        tiles = Zones(start, start + self.width, np.arange(len(start)), len(start))
        return tiles.within(territory)

    @cached_property
    def _sites(self) -> Floats:
        return self.mutations.sites_of(self.zones)

    @cached_property
    def _samples(self) -> list[tuple[Ints, Ints]]:
        """The window and the channel of each sample's substitutions."""
        sample = self.mutations.column("sample")
        order = np.argsort(sample, kind="stable")
        bounds = np.searchsorted(sample[order], np.arange(1, len(self.groups)))
        columns = self.zones.at(self.mutations.column("locus")), self.mutations.column("channel")
        return list(zip(*(np.split(each[order], bounds) for each in columns), strict=True))

    @cached_property
    def _whole(self) -> tuple[Ints, strata.Refit]:
        counts = np.array([np.bincount(own, minlength=CHANNELS) for _, own in self._samples])
        return counts, strata.refit(counts, self._sites.sum(axis=0), self.mutations.organs)

    @cached_property
    def _exposures(self) -> Floats:
        counts, fit = self._whole
        return np.asarray(fit.weights * counts.sum(axis=1, keepdims=True))

    def has_event(self, event: str) -> Bools:
        """(samples, windows). A rearrangement counts at both its ends."""
        found = np.zeros((len(self.groups), self.zones.labels), bool)
        rows = self.mutations.others.filter(EVENTS[event])
        for table, end in ((rows, "locus"), (rows.filter(~_IS_INDEL), "mate_locus")):
            window = self.zones.at(table[end].to_numpy())
            found[table["sample"].to_numpy()[window >= 0], window[window >= 0]] = True
        return found

    def compare(self, event: str, *, familiar_only: bool) -> dict[str, pl.DataFrame] | None:
        """The result tables, or None if no signature has enough mutations in matched windows."""
        has_event, pairs = self.has_event(event), []
        evidence = np.zeros((3, *self._exposures.shape))
        groups = np.array([group or "" for group in self.groups])
        names = sorted(set(filter(None, self.groups)))
        for done, group in enumerate(names):
            self.mutations.progress(done / len(names), f"Matching windows with {event}")
            # A sample with no such event at all may have had none called.
            rows = np.flatnonzero((groups == group) & has_event.any(axis=1))
            for j in np.flatnonzero((self._exposures[rows] > 0).sum(axis=0) > 1).tolist():
                own = rows[self._exposures[rows, j] > 0]
                pair = self._pair(group, own, j, has_event)
                if pair and not (familiar_only and pair.is_unfamiliar):
                    pairs.append(pair)
                    evidence[:, own, j] = self._evidence(own, j, has_event[own])
        return _tables(event, pairs, Evidence(*evidence)) if pairs else None

    def _pair(self, group: str, rows: Ints, j: int, has_event: Bools) -> _Pair | None:
        # All are thinned to the weakest, so a few that barely have the signature would cost most.
        rows = rows[np.argsort(self._exposures[rows, j], kind="stable")][len(rows) // 4 :]
        exposures, rng = self._exposures[rows, j], np.random.default_rng([self.seed, j])
        chosen = match(has_event[rows], rng)
        counts = np.zeros((2, CHANNELS), np.int64)
        for row, own, share in zip(rows, chosen, exposures.min() / exposures, strict=True):
            window, channel = self._samples[row]
            kept = np.flatnonzero(own[window])
            kept = kept[rng.random(len(kept)) < share]
            np.add.at(counts, (has_event[row, window[kept]] * 1, channel[kept]), 1)
        totals = counts.sum(axis=1)
        if totals.min() < strata.FEWEST_MUTATIONS:
            return None
        replicates = np.concatenate([[counts], rng.poisson(counts, (BOOTSTRAPS, *counts.shape))])
        organs = {self.mutations.organs[row] for row in rows}
        fit = strata.refit(
            strata.downsampled(replicates, self.seed, 1)[:, 0],
            chosen.sum(axis=0) @ self._sites / 2,
            [organs.pop() if len(organs) == 1 else None] * len(replicates),
        )
        # Both parts have the same windows and the same activity, which cancel from the paper's q.
        q = fit.weights[:, :, j] * replicates.sum(axis=2)
        if not q[0].any():
            return None
        mean = q.mean(axis=1, keepdims=True)
        scaled = np.divide(q, mean, out=np.ones(q.shape), where=mean > 0)
        is_unfamiliar = fit.is_unfamiliar[1:].any(axis=1).mean() > MOST_UNFAMILIAR
        return _Pair(
            group, j, len(rows), totals, scaled[0], scaled[1:, 1].var(), bool(is_unfamiliar)
        )

    @cached_property
    def _measures(self) -> Singles:
        """(samples, signatures, channels), to apply to counts."""
        counts, fit = self._whole
        shares = strata.coverage(self._sites.sum(axis=0))
        profiles = strata.signatures().profiles
        found = np.zeros((len(counts), *profiles.shape), np.float32)
        for row in np.flatnonzero(self._exposures.any(axis=1)):
            rates = self._exposures[row] / (profiles @ shares)
            precision = shares / strata.spectrum(rates, counts[row] / shares)
            found[row] = measures(profiles, fit.presence[row] > strata.POSSIBLE, precision) / shares
        return found

    def _evidence(self, rows: Ints, j: int, has_event: Bools) -> Floats:
        """A sample's share of the signature in each window, set against whether it has an event
        there more than the other samples do. It needs no thinning, and no estimate of activity."""
        measure, counts = self._measures[rows, j].astype(float), self._whole[0][rows]
        level = (measure * counts).sum(axis=1)
        noise = (measure**2 * counts).sum(axis=1) / np.where(level > 0, level, np.nan) ** 2
        rate = has_event.mean(axis=1)
        weight = np.nan_to_num(1 / (noise + SPREAD**2 * rate * (1 - rate)))
        found = np.zeros((3, len(rows)))
        if not weight.any():
            return found
        usual = weight @ has_event / weight.sum()
        density = sum(np.bincount(self._samples[row][0], minlength=len(usual)) for row in rows)
        for at in np.flatnonzero(weight):
            window, channel = self._samples[rows[at]]
            excess = has_event[at] - usual
            excess -= np.average(excess, weights=density)
            terms = weight[at] * measure[at, channel] / level[at] * excess[window]
            spread = np.average(excess**2, weights=density)
            found[:, at] = terms.sum(), terms @ terms, weight[at] * spread
        return found


def weighted_test(scaled: Floats, variances: Floats) -> tuple[Floats, float, float]:
    """The inverse-variance means of (cancer types, 2), their standard error, and the p-value."""
    positive = variances[variances > 0]
    weights = 1 / np.maximum(variances, positive.min() if len(positive) else 1 / BOOTSTRAPS)
    means, error = weights @ scaled / weights.sum(), weights.sum() ** -0.5
    t = (means[1] - means[0]) / np.hypot(error, error)
    return means, float(error), float(2 * special.ndtr(-abs(t)))


def _tables(event: str, pairs: list[_Pair], evidence: Evidence) -> dict[str, pl.DataFrame]:
    names, (direction, p_counts) = strata.signatures().names, combine(evidence)
    tests, means = [], []
    for j in sorted({pair.signature for pair in pairs}):
        own = [pair for pair in pairs if pair.signature == j]
        scaled, variances = np.array([e.scaled for e in own]), np.array([e.variance for e in own])
        mean, error, p = weighted_test(scaled, variances)
        effect = strata.log_ratio(mean[1], mean[0])
        both = strata.agreed(effect, np.array(p), direction[j], p_counts[j])
        tests.append((names[j], float(effect), float(both), len(own), p, p_counts[j]))
        means += [(names[j], part, value, error) for part, value in zip(PARTS, mean, strict=True)]
    by_group = [
        (
            each.group, names[each.signature], part, each.samples, int(each.mutations[at]),
            each.scaled[at], each.variance**0.5, each.is_unfamiliar,
        )
        for each in pairs
        for at, part in enumerate(PARTS)
    ]  # fmt: skip
    tables: dict[str, tuple[list[Any], str]] = {
        "associations.tsv": (tests, "signature effect p units p_paper p_counts"),
        "means.tsv": (means, "signature part scaled error"),
        "activities.tsv": (
            by_group,
            "unit signature part samples mutations scaled error unfamiliar",
        ),
    }
    frames = {n: pl.DataFrame(rows, top.split(), orient="row") for n, (rows, top) in tables.items()}
    return {name: strata.labelled(event, each.to_dict()) for name, each in frames.items()}
