"""Strata by whether a mutation is in all of a tumour's cells (Serrano et al. 2023, Methods)."""

from dataclasses import replace

import numpy as np
import polars as pl
from scipy.stats import binom

from sigatlas.kernels import Floats, Ints
from sigatlas.reference.zones import NOWHERE, Zones, loci
from sigatlas.studies.mutations import CHANNELS, Mutations, sequences
from sigatlas.studies.strata import Strata

NAME = "clonality"
PARTS = ["clonal", "subclonal"]
CLOCKS = (("SBS1",), ("SBS5", "SBS40"))
COPIES_WITHIN = 0.2
"""How near to two a segment's total copy number must be."""


def diploid(segments: pl.DataFrame, mutations: Mutations) -> Zones:
    """One sample's stretches with two copies, of which no other segment says otherwise."""

    def covered(rows: pl.DataFrame) -> Zones:
        sequence = sequences(rows["chromosome"], mutations.genome)
        start = loci(sequence, np.maximum(rows["start"].to_numpy() - 1, 0))[sequence >= 0]
        end = loci(sequence, rows["end"].to_numpy())[sequence >= 0]
        start, end = np.sort(start), np.sort(end)
        start[1:] = np.maximum(start[1:], end[:-1])
        return Zones.plain(start[end > start], end[end > start])

    is_two = (pl.col("major") + pl.col("minor") - 2).abs() <= COPIES_WITHIN
    return covered(segments.filter(is_two)).without(covered(segments.filter(~is_two)))


def autosomes(mutations: Mutations) -> Zones:
    genome = mutations.genome
    sexual = [genome.contigs.get(name) for name in "XY"]
    own = np.array([at for at in range(len(genome.sequence.names)) if at not in sexual], np.int64)
    return Zones.plain(loci(own, own * 0), loci(own, genome.sequence.lengths[own]))


def is_subclonal(vaf: Floats, depth: Floats, purity: Floats, p_value: float) -> Ints:
    """1 where too few reads have the variant, 0 where not, and `NOWHERE` where that is unknown."""
    is_known = (depth > 0) & np.isfinite(vaf * purity)
    part = np.full(len(vaf), NOWHERE)
    vaf, depth = vaf[is_known].astype(float), np.rint(depth[is_known]).astype(np.int64)
    part[is_known] = binom.cdf(np.rint(vaf * depth), depth, purity[is_known] / 2) < p_value
    return part


def _sites(mutations: Mutations, zones: list[Zones]) -> Floats:
    """Each unit's, from one pass over the pieces between all their ends."""
    edges = np.unique(np.concatenate([edge for each in zones for edge in (each.start, each.end)]))
    if not len(edges):
        return np.zeros((len(zones), CHANNELS))
    pieces = Zones(edges[:-1], edges[1:], np.arange(len(edges) - 1), len(edges) - 1)
    before = np.zeros((len(edges), CHANNELS))
    np.cumsum(mutations.sites_of(pieces.within(mutations.territory)), axis=0, out=before[1:])
    ends = ((np.searchsorted(edges, z.start), np.searchsorted(edges, z.end)) for z in zones)
    return np.array([(before[end] - before[start]).sum(axis=0) for start, end in ends])


def by_clonality(
    mutations: Mutations, purities: Floats, zones: list[Zones], p_value: float
) -> Strata:
    """`purities` and the diploid `zones` are by unit.

    Neither part has a length of time, so each is given sites in proportion to its mutations. That
    compares weights, as the paper does. The test on the counts is against each clock-like
    signature, so that one signature's rise is not taken for the others' fall.
    """
    sample, locus = mutations.column("sample"), mutations.column("locus")
    table = mutations.substitutions
    part = is_subclonal(
        table["vaf"].to_numpy(), table["depth"].to_numpy(), purities[sample], p_value
    )
    order = np.argsort(sample, kind="stable")
    bounds = np.searchsorted(sample[order], np.arange(1, len(zones)))
    for rows, own in zip(np.split(order, bounds), zones, strict=True):
        part[rows[own.at(locus[rows]) < 0]] = NOWHERE
    counts = mutations.count(part, 2)
    totals = counts.sum(axis=2, keepdims=True)
    shares = totals / np.maximum(totals.sum(axis=1, keepdims=True), 1)
    sites = _sites(mutations, zones)[:, None] * shares
    return replace(mutations.strata(NAME, PARTS, counts, sites), gauges=CLOCKS)
