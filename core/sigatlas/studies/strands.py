"""Strata by the strand that a substitution's pyrimidine lies on."""

import numpy as np
import polars as pl
from scipy.stats import binomtest

from sigatlas.channels import SBS96
from sigatlas.errors import InputError
from sigatlas.reading.bed import Regions
from sigatlas.reference.territory import NO_SITES
from sigatlas.reference.zones import NOWHERE, Zones
from sigatlas.studies.contrasts import SPREAD, across_units
from sigatlas.studies.mutations import Mutations
from sigatlas.studies.strata import Strata, labelled, log_ratio

PARTS = {
    "transcription": ["transcribed strand", "untranscribed strand"],
    "replication": ["leading template", "lagging template"],
}
"""The second is the strand that a file's + or - names: a gene's own, or the one that runs from 5'
to 3' as the fork moves."""

_TYPES = np.array([label[2:5] for label in SBS96.labels])


def by_strand(name: str, strands: tuple[Regions, Regions], mutations: Mutations) -> Strata:
    """What a file gives to both strands is left out."""
    forward, reverse = (
        mutations.territory.within(Zones.of(each, mutations.genome)) for each in strands
    )
    forward, reverse = forward.without(reverse), reverse.without(forward)
    if not len(forward.start) + len(reverse.start):
        problem = "it gives one strand to nothing on the chromosomes that have mutations"
        raise InputError(strands[0].file, f"{problem}. Is it for {mutations.genome.name}?")
    along, against = (
        each.stranded_sites(mutations.genome, mutations.progress)[:, 0]
        for each in (forward, reverse)
    )
    locus, is_forward = mutations.column("locus"), mutations.column("on_pyrimidine")
    part = np.select(
        [forward.at(locus) >= 0, reverse.at(locus) >= 0], [is_forward * 1, 1 - is_forward], NOWHERE
    )
    return mutations.strata(name, PARTS[name], mutations.count(part, 2), along[::-1] + against)


def by_type(strata: Strata) -> pl.DataFrame:
    """A binomial test of each substitution type, against the strands' own trinucleotides."""
    types, at = np.unique(_TYPES, return_inverse=True)
    member = np.eye(len(types))[at]
    pooled = strata.counts.sum(axis=1)
    chance = strata.sites[:, 1] / np.maximum(strata.sites.sum(axis=1), NO_SITES)
    totals, second, expected = (x @ member for x in (pooled, strata.counts[:, 1], pooled * chance))
    weights = 1 / (4 / np.maximum(totals, 1e-9) + SPREAD**2)
    among = across_units(weights * (second - expected) / np.maximum(totals, 1), weights)
    totals, second, expected = (each.sum(axis=0) for each in (totals, second, expected))
    # A focus of kataegis lies on one strand, so its mutations tell no more than one does.
    in_foci = np.concatenate(strata.foci) @ member
    repeats = 1 + (in_foci**2 - in_foci).sum(axis=0) / np.maximum(totals, 1)
    p = [
        binomtest(round(k / times), max(round(n / times), 1), min(mean / n, 1)).pvalue
        if n
        else np.nan
        for k, n, mean, times in zip(second, totals, expected, repeats, strict=True)
    ]
    columns = {
        "type": types,
        "effect": log_ratio(second * (totals - expected), (totals - second) * expected),
        "p": np.maximum(p, among),
        "first": (totals - second).astype(np.int64),
        "second": second.astype(np.int64),
        "expected_second": expected,
    }
    return labelled(strata.name, columns)
