"""The trinucleotide content of the regions that were sequenced."""

from dataclasses import dataclass

import numpy as np

from sigatlas.channels import BASES, SBS96, UNKNOWN_BASE
from sigatlas.errors import InputError
from sigatlas.files import Progress, no_progress
from sigatlas.kernels import Bytes, Floats, Ints, kernel
from sigatlas.reading.bed import Regions
from sigatlas.reference.builds import MITOCHONDRION, is_chromosome
from sigatlas.reference.genomes import Genome

NO_SITES = 0.01
"""Stands in for a count of 0, so that every signature can still be scaled to sum to 1."""

_FLANK = 64
_TILE = 2 * _FLANK - 1
_TILES_AT_ONCE = 1 << 18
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
    index = np.array([genome.contigs.get(key, -1) for key in regions.contigs])
    counted = [
        is_chromosome(key) or (key != MITOCHONDRION and not genome.entry.build)
        for key in regions.contigs
    ]
    wanted = np.array(counted)[regions.contig]
    sequence, start, end = index[regions.contig], regions.start, regions.end
    overhang = wanted & (sequence >= 0) & (end > genome.sequence.lengths[sequence])
    if genome.entry.build and overhang.any():
        at = int(overhang.argmax())
        raise InputError(
            regions.file,
            f"a region ends at {end[at]:,}, past the end of chromosome "
            f"{regions.contigs[regions.contig[at]]} of {genome.name}. Is it for another build?",
        )
    total = int((end - start)[wanted].sum())
    placed = wanted & (sequence >= 0)
    sequence, start = sequence[placed], start[placed]
    end = np.clip(genome.sequence.lengths[sequence], start, end[placed])

    counts = np.zeros((UNKNOWN_BASE + 1,) * 3, np.int64)
    first_tile = np.append(0, np.cumsum(-((start - end) // _TILE)))
    for first in range(0, first_tile[-1], _TILES_AT_ONCE):
        progress(first / first_tile[-1], f"Counting the trinucleotides of {regions.file}")
        tile = np.arange(first, min(first + _TILES_AT_ONCE, first_tile[-1]))
        row = np.searchsorted(first_tile, tile, "right") - 1
        left = start[row] + (tile - first_tile[row]) * _TILE
        bases = genome.sequence.windows(sequence[row], left + _FLANK, flank=_FLANK)
        _count(bases, np.minimum(end[row] - left, _TILE), counts)

    known = counts[:UNKNOWN_BASE, :UNKNOWN_BASE, :UNKNOWN_BASE]
    both_strands = known + known[::-1, ::-1, ::-1].T
    contexts = [tuple(map(BASES.index, label[0] + label[2] + label[6])) for label in SBS96.labels]
    found = Territory(regions.file, np.array([both_strands[each] for each in contexts], float))
    if found.bases < (1 - _MOST_UNKNOWN) * total:
        problem = f"{genome.name} has sequence for only {found.bases:,} of its {total:,} bases"
        raise InputError(regions.file, f"{problem}. Is it for another genome?")
    if found.bases < _FEWEST_BASES:
        problem = f"it covers {found.bases} bases of {genome.name}'s chromosomes"
        raise InputError(regions.file, f"{problem}, and a fit needs {_FEWEST_BASES}")
    return found


@kernel
def _count(bases: Bytes, widths: Ints, counts: Ints) -> None:
    """Each row of `bases` holds `widths` bases to count, and a neighbour on either side."""
    for row in range(len(widths)):
        for at in range(widths[row]):
            counts[bases[row, at], bases[row, at + 1], bases[row, at + 2]] += 1
