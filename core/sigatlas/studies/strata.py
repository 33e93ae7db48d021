"""The engine of the studies that split mutations into parts (Serrano et al. 2023, Methods).

A unit is a sample, or a pool of them. Each part of a unit is refitted at equal depth and on its
own trinucleotides. An activity is in mutations per megabase of average DNA, so that a part's
trinucleotides alone change none.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
from scipy import stats

from sigatlas.files import Progress, no_progress
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.reference.bundled import abundances
from sigatlas.reference.territory import NO_SITES
from sigatlas.signatures import SignatureSet
from sigatlas.signet.networks import load_network
from sigatlas.signet.refitter import FAMILIAR, run_refitter
from sigatlas.studies.contrasts import SPREAD, Evidence, combine, measures
from sigatlas.studies.options import WIDEST_EFFECT

FEWEST_MUTATIONS = 10
"""That a unit's smallest part must expect."""
FEWEST_RANKED = 8
"""Units with a signature, for the paper's test of it."""
DRAWS = 4
"""Of the downsampling, whose fits are averaged."""
POSSIBLE = 0.1
"""From this probability, a signature is one that the others' tests must be blind to."""

_TRACE = 0.005


def signatures() -> SignatureSet:
    return load_network("refitter").signatures


def coverage(sites: Floats) -> Floats:
    """Each channel's sites, as a share of those in the genome that the signatures describe."""
    return np.asarray(np.maximum(sites, NO_SITES) / abundances("GRCh37", "genome"))


def megabases(sites: Floats) -> Floats:
    """(..., signatures): how much average DNA would give a signature as many mutations."""
    whole = abundances("GRCh37", "genome").sum() / 3e6
    return np.asarray(coverage(sites) @ signatures().profiles.T * whole)


@dataclass(frozen=True)
class Refit:
    """Each has the shape of the counts' rows, and the first two then the signatures."""

    weights: Floats
    presence: Floats
    is_unfamiliar: Bools


def refit(
    counts: Ints, sites: Floats, organs: list[str | None], progress: Progress = no_progress
) -> Refit:
    """SigNet on `counts` (units, ..., channels), with an organ for each unit."""
    shape, flat = counts.shape[:-1], counts.reshape(-1, counts.shape[-1])
    factors = np.broadcast_to(coverage(sites), counts.shape).reshape(flat.shape)
    each = [organ for organ in organs for _ in range(len(flat) // len(organs))]
    shares, familiarity = run_refitter(load_network("refitter"), flat, factors, each, progress)
    has_any = flat.sum(axis=1) > 0
    weights, presence = ((shares[at] * has_any[:, None]).reshape(*shape, -1) for at in (0, -1))
    return Refit(weights, presence, (has_any & (familiarity < FAMILIAR)).reshape(shape))


def downsampled(counts: Ints, seed: int, draws: int) -> Ints:
    """(units, draws, parts, channels): each unit's parts at the size of its smallest.

    A unit's draws depend on its own counts alone. A part that is all but empty sets no size.
    """
    found = np.repeat(counts[:, None], draws, axis=1)
    for unit, own in zip(found, counts, strict=True):
        rng = np.random.default_rng([seed, *(own @ np.arange(1, own.shape[1] + 1) ** 2).tolist()])
        size = max(own.sum(axis=1).min(), FEWEST_MUTATIONS)
        for part in np.flatnonzero(own.sum(axis=1) > size):
            unit[:, part] = rng.multivariate_hypergeometric(own[part], size, draws)
    return found


@dataclass(frozen=True)
class Strata:
    """Mutations in parts. An effect is of the last part against the first."""

    name: str
    units: list[str]
    organs: list[str | None]
    parts: list[str]
    counts: Ints
    sites: Floats
    """Both are (units, parts, channels)."""
    foci: list[Ints]
    """Each unit's kataegis, as (foci, channels). A focus is one event, in one part."""
    chances: Floats | None = None
    """How each channel's mutations would be shared among the parts if there were no effect. By
    default, as its sites are."""
    gains: Floats | None = None
    """(units, parts, signatures): what a confounder does to the activities."""
    gauges: tuple[tuple[str, ...], ...] = ()
    """For parts that have no size: groups of signatures, beside which the others are one more. A
    signature must move against every group but its own."""
    test: Literal["brunner-munzel", "rank-sum"] = "brunner-munzel"

    @cached_property
    def null_sites(self) -> Floats:
        if self.chances is None:
            return self.sites
        return np.asarray(self.chances * self.sites.sum(axis=1, keepdims=True))

    @property
    def is_testable(self) -> Bools:
        """By what each unit expects. To ask what it has would favour those with an effect."""
        shares = self.null_sites / np.maximum(self.null_sites.sum(axis=1, keepdims=True), NO_SITES)
        expected = (shares * self.counts.sum(axis=1, keepdims=True)).sum(axis=2)
        return np.asarray(expected.min(axis=1) >= FEWEST_MUTATIONS)

    def only(self, kept: Bools) -> Self:
        arrays = {name: getattr(self, name) for name in ("counts", "sites", "chances", "gains")}
        rows = np.flatnonzero(kept).tolist()
        return replace(
            self,
            units=[self.units[row] for row in rows],
            organs=[self.organs[row] for row in rows],
            foci=[self.foci[row] for row in rows],
            **{name: each[kept] for name, each in arrays.items() if each is not None},
        )


@dataclass(frozen=True)
class Activities:
    strata: Strata
    weights: Floats
    """(units, parts, signatures)."""
    is_unfamiliar: Bools
    """(units, parts)."""

    @classmethod
    def of(cls, strata: Strata, seed: int, progress: Progress = no_progress) -> Self:
        equal = downsampled(strata.counts, seed, DRAWS)
        fit = refit(equal, strata.sites[:, None], strata.organs, progress)
        return cls(strata, fit.weights.mean(axis=1), fit.is_unfamiliar.mean(axis=1) > 0.5)

    def only(self, kept: Bools) -> Self:
        return type(self)(self.strata.only(kept), self.weights[kept], self.is_unfamiliar[kept])

    @cached_property
    def mutations(self) -> Floats:
        return np.asarray(self.weights * self.strata.counts.sum(axis=2, keepdims=True))

    @cached_property
    def rates(self) -> Floats:
        gains = self.strata.gains
        return self.mutations / megabases(self.strata.sites) / (1 if gains is None else gains)

    @cached_property
    def is_active(self) -> Bools:
        """(units, signatures). The paper leaves out a unit in none of whose parts it is found."""
        return np.asarray(self.weights.any(axis=1))

    @cached_property
    def scaled(self) -> Floats:
        """Over the unit's mean across its parts, so that units can be compared."""
        return np.asarray(self.rates / np.maximum(self.rates.mean(axis=1, keepdims=True), 1e-300))


def log_ratio(last: Floats, first: Floats) -> Floats:
    ratio = np.maximum(last, 1e-100) / np.maximum(first, 1e-100)
    return np.asarray(np.clip(np.log2(ratio), -WIDEST_EFFECT, WIDEST_EFFECT))


def spectrum(rates: Floats, counts: Floats) -> Floats:
    """A smooth estimate of a unit's `counts`, from its signatures' `rates`. None of it is 0."""
    return np.asarray(0.9 * rates @ signatures().profiles + 0.1 * counts + counts.sum() / 5_000)


def _evidence(found: Activities, fit: Refit, gauge: Bools | None = None) -> Evidence:
    """`fit` is of each unit's pooled mutations. Rates are per mutation of any `gauge`."""
    strata, profiles = found.strata, signatures().profiles
    pooled, shares = strata.counts.sum(axis=1), coverage(strata.null_sites)
    whole = shares.sum(axis=1)
    levels = fit.weights * pooled.sum(axis=1, keepdims=True) / (whole @ profiles.T)
    slope = np.linspace(-1, 1, len(strata.parts))[:, None]
    differences = (slope * strata.counts / shares).sum(axis=1)
    noise = (slope**2 / shares).sum(axis=1) / whole
    is_gauge = np.isin(signatures().names, sum(strata.gauges, ()))
    among = (fit.presence > POSSIBLE) | found.is_active | is_gauge
    evidence = np.zeros((3, *levels.shape))
    for unit, level in enumerate(levels):
        observed = pooled[unit] / whole[unit]
        variance = spectrum(level, observed) * whole[unit] * noise[unit]
        rows = measures(profiles, among[unit], 1 / variance)
        if gauge is not None:
            clock = rows[gauge & among[unit]].sum(axis=0)
            if clock @ observed <= 2 * np.sqrt(clock**2 @ (observed / whole[unit])):
                continue
            rows -= np.outer(rows @ observed / (clock @ observed), clock)
        size = level + _TRACE * observed.sum()
        weight = 1 / (rows**2 @ variance / size**2 + SPREAD**2)
        # The variance is the larger of two estimates, as a rare channel may have no mutation.
        sampling = np.maximum(rows**2 @ (pooled[unit] * noise[unit]), rows**2 @ variance)
        steps = (rows * np.sqrt(noise[unit])).T
        sampling += (
            ((strata.foci[unit] @ steps) ** 2 - strata.foci[unit] @ steps**2).sum(axis=0).clip(0)
        )
        scale = weight / size
        evidence[:, unit] = scale * (rows @ differences[unit]), scale**2 * sampling, weight
    return Evidence(*evidence)


def _on_counts(found: Activities) -> tuple[Floats, Floats]:
    """Each signature's direction and p-value."""
    strata = found.strata
    fit = refit(strata.counts.sum(axis=1), strata.sites.sum(axis=1), strata.organs)
    if strata.gauges:
        groups = [np.isin(signatures().names, each) for each in strata.gauges]
        is_own = np.array([*groups, ~np.any(groups, axis=0)])
        signs, each_p = np.stack([combine(_evidence(found, fit, each)) for each in is_own], axis=1)
        direction = np.trunc(np.mean(signs, axis=0, where=~is_own))
        p = np.max(each_p, axis=0, where=~is_own, initial=0)
    else:
        direction, p = combine(_evidence(found, fit))
    # One that shows in a part alone was picked from all the absent ones, by its noise perhaps.
    is_absent = fit.weights.sum(axis=0) == 0
    return direction, np.minimum(p * np.where(is_absent, is_absent.sum(), 1), 1)


def _paper_test(first: Floats, last: Floats, test: str) -> float:
    if len(first) < FEWEST_RANKED:
        return np.nan
    # Brunner and Munzel's statistic has no variance where the two do not overlap, or all tie.
    overlap = first.min() < last.max() and last.min() < first.max()
    if test == "brunner-munzel" and overlap:
        return float(stats.brunnermunzel(first, last).pvalue)
    return float(np.nan_to_num(stats.mannwhitneyu(first, last).pvalue, nan=1))


def agreed(effect: Floats, p_paper: Floats, direction: Floats, p_counts: Floats) -> Floats:
    """A finding needs both tests, and the same direction in both. `p_paper` may be NaN."""
    return np.where(np.sign(effect) == direction, np.fmax(p_paper, p_counts), 1)


def compare(found: Activities) -> dict[str, pl.DataFrame]:
    """The result tables of one comparison. The tests have no q-values yet."""
    strata, active = found.strata, found.is_active
    shown = np.flatnonzero(active.any(axis=0))
    direction, p_counts = (each[shown] for each in _on_counts(found))
    own = [found.scaled[active[:, j], :, j] for j in shown]
    means = np.array([each.mean(axis=0) for each in own])
    errors = np.array([stats.sem(each) if each[1:].size else each[0] * np.nan for each in own])
    effect = log_ratio(means[:, -1], means[:, 0])
    p_paper = np.array([_paper_test(each[:, 0], each[:, -1], strata.test) for each in own])
    names, units, parts = (
        pl.Series(each, dtype=pl.String)
        for each in (signatures().names, strata.units, strata.parts)
    )
    tests = {
        "signature": names.gather(shown),
        "effect": effect,
        "p": agreed(effect, p_paper, direction, p_counts),
        "units": active[:, shown].sum(axis=0),
        "p_paper": p_paper,
        "p_counts": p_counts,
    }
    at, part = np.divmod(np.arange(means.size), len(parts))
    by_part = {
        "signature": names.gather(shown[at]),
        "part": parts.gather(part),
        "scaled": means.ravel(),
        "error": errors.ravel(),
        "activity": found.rates.mean(axis=0)[part, shown[at]],
        "weight": found.weights.mean(axis=0)[part, shown[at]],
    }
    unit, j, part = np.nonzero(np.repeat(active[:, :, None], len(parts), axis=2))
    by_unit = {
        "unit": units.gather(unit),
        "signature": names.gather(j),
        "part": parts.gather(part),
        "weight": found.weights[unit, part, j],
        "mutations": found.mutations[unit, part, j],
        "activity": found.rates[unit, part, j],
    }
    unit, part = np.divmod(np.arange(len(units) * len(parts)), len(parts))
    sizes = {
        "unit": units.gather(unit),
        "part": parts.gather(part),
        "mutations": strata.counts.sum(axis=2).ravel(),
        "bases": np.rint(strata.sites.sum(axis=2).ravel() / 3).astype(np.int64),
        "unfamiliar": found.is_unfamiliar.ravel(),
    }
    tables = {"associations": tests, "means": by_part, "activities": by_unit, "strata": sizes}
    return {f"{name}.tsv": labelled(strata.name, each) for name, each in tables.items()}


def labelled(comparison: str, columns: Mapping[str, object]) -> pl.DataFrame:
    return pl.DataFrame(columns).select(pl.lit(comparison).alias("comparison"), pl.all())
