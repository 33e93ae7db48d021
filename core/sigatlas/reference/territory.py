"""The trinucleotide content of the regions that were sequenced."""

from dataclasses import dataclass

import numpy as np

from sigatlas.errors import InputError
from sigatlas.files import Progress, no_progress
from sigatlas.kernels import Floats, Ints
from sigatlas.reading.bed import Regions
from sigatlas.reference.builds import EXOME_BASES, build_named
from sigatlas.reference.genomes import Genome
from sigatlas.reference.zones import Zones, counts_on

NO_SITES = 0.01
"""Stands in for a count of 0, so that every signature can still be scaled to sum to 1."""

_MOST_UNKNOWN = 0.2
_FEWEST_BASES = 100


@dataclass(frozen=True)
class Territory:
    name: str
    abundances: Floats
    """For each SBS96 channel, how often its trinucleotide occurs, on either strand."""

    @property
    def bases(self) -> int:
        return int(self.abundances.sum()) // 3


def measure(regions: Regions, genome: Genome, *, progress: Progress = no_progress) -> Territory:
    """Count the trinucleotide around each base of `regions` at which a mutation would count."""
    zones = Zones.of(regions, genome).within(Zones.known(genome))
    found = Territory(regions.file, zones.sites(genome, progress)[0])
    wanted = np.array([counts_on(key, genome) for key in regions.contigs])[regions.contig]
    total = int((regions.end - regions.start)[wanted].sum())
    if found.bases < (1 - _MOST_UNKNOWN) * total:
        problem = f"{genome.name} has sequence for only {found.bases:,} of its {total:,} bases"
        raise InputError(regions.file, f"{problem}. Is it for another genome?")
    if found.bases < _FEWEST_BASES:
        problem = f"it covers {found.bases} bases of {genome.name}'s chromosomes"
        raise InputError(regions.file, f"{problem}, and a fit needs {_FEWEST_BASES}")
    return found


def follows_genes(by_autosome: Ints) -> bool:
    """Whether a human tumour's variants are an exome's, as genes are denser on some chromosomes."""
    human = build_named("GRCh37")
    assert human
    exome = np.array(list(EXOME_BASES.values()))
    genome = np.array([human.lengths[name] for name in EXOME_BASES])
    log_ratio = by_autosome @ np.log((exome / exome.sum()) / (genome / genome.sum()))
    return bool(log_ratio > np.log(1_000))
