"""Labelled stretches of one genome, and their trinucleotides.

A locus is one number for a base: its sequence's index, and then its position counted from 0.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sigatlas.channels import BASES, SBS96
from sigatlas.errors import InputError
from sigatlas.files import Progress, no_progress
from sigatlas.kernels import Floats, Ints
from sigatlas.reading.bed import Regions
from sigatlas.reference.builds import MITOCHONDRION, is_chromosome
from sigatlas.reference.genomes import Genome

NOWHERE = -1
POSITION_BITS = 40

_CONTEXTS = np.array([[BASES.index(label[at]) for at in (0, 2, 6)] for label in SBS96.labels]).T


def loci(sequence: Ints, position: Ints) -> Ints:
    return (sequence.astype(np.int64) << POSITION_BITS) + position


def counts_on(key: str, genome: Genome) -> bool:
    """Whether a mutation on this contig would be counted."""
    return is_chromosome(key) or (key != MITOCHONDRION and not genome.entry.build)


@dataclass(frozen=True)
class Zones:
    """Sorted intervals of loci that do not overlap. An end is not included."""

    start: Ints
    end: Ints
    label: Ints
    labels: int = 1
    """Each label is under this."""

    @classmethod
    def plain(cls, start: Ints, end: Ints) -> Self:
        return cls(start, end, np.zeros(len(start), np.int64))

    @classmethod
    def known(cls, genome: Genome) -> Self:
        """The bases whose trinucleotide has no N."""
        sequence, start, end = genome.sequence.runs()
        is_long = end - start > 2
        return cls.plain(loci(sequence, start + 1)[is_long], loci(sequence, end - 1)[is_long])

    @classmethod
    def of(cls, regions: Regions, genome: Genome, label: Ints | None = None) -> Self:
        """Those of a file's intervals that lie on the genome's chromosomes."""
        places = [
            genome.contigs.get(k, -1) if counts_on(k, genome) else -1 for k in regions.contigs
        ]
        sequence = np.array(places, np.int64)[regions.contig]
        # A track's last bin may be as wide as its others.
        last = regions.end if label is None else regions.start + 1
        overhang = (sequence >= 0) & (last > genome.sequence.lengths[sequence])
        if genome.entry.build and overhang.any():
            at = int(overhang.argmax())
            raise InputError(
                regions.file,
                f"a region ends at {regions.end[at]:,}, past the end of chromosome "
                f"{regions.contigs[regions.contig[at]]} of {genome.name}. Is it for another build?",
            )
        rows = np.flatnonzero(sequence >= 0)
        rows = rows[np.argsort(sequence[rows], kind="stable")]
        start, end = (loci(sequence, edge)[rows] for edge in (regions.start, regions.end))
        if label is None:
            return cls.plain(start, end)
        return cls(start, end, label[rows], int(label.max()) + 1)

    @property
    def sizes(self) -> Ints:
        return self.end - self.start

    def at(self, places: Ints) -> Ints:
        """The label at each locus, or `NOWHERE`."""
        if not len(self.start):
            return np.full(len(places), NOWHERE)
        row = np.searchsorted(self.start, places, "right") - 1
        return np.where((row >= 0) & (places < self.end[row]), self.label[row], NOWHERE)

    def relabelled(self, label: Ints, labels: int) -> Self:
        """Without those that are now `NOWHERE`, and with neighbours of one label joined."""
        start, end, label = (each[label != NOWHERE] for each in (self.start, self.end, label))
        is_first = np.ones(len(start), bool)
        is_first[1:] = (start[1:] > end[:-1]) | (label[1:] != label[:-1])
        return type(self)(start[is_first], end[np.roll(is_first, -1)], label[is_first], labels)

    def _pieces(self, other: "Zones") -> tuple[Self, Ints, Ints]:
        edges = np.concatenate([self.start, self.end, other.start, other.end])
        edges.sort(kind="stable")
        is_long = edges[1:] > edges[:-1]
        pieces = self.plain(edges[:-1][is_long], edges[1:][is_long])
        return pieces, self.at(pieces.start), other.at(pieces.start)

    def within(self, other: "Zones") -> Self:
        """What both cover. A label is this one's times `other.labels`, plus the other's."""
        pieces, own, theirs = self._pieces(other)
        label = np.where((own >= 0) & (theirs >= 0), own * other.labels + theirs, NOWHERE)
        return pieces.relabelled(label, self.labels * other.labels)

    def without(self, other: "Zones") -> Self:
        pieces, own, theirs = self._pieces(other)
        return pieces.relabelled(np.where(theirs >= 0, NOWHERE, own), self.labels)

    def stranded_sites(self, genome: Genome, progress: Progress = no_progress) -> Floats:
        """(2, labels, channels): how often a channel's trinucleotide lies on the forward strand,
        and on the reverse. The zones must be within the `known` ones."""
        sequence, start = np.divmod(self.start, 1 << POSITION_BITS)
        counts = np.zeros((self.labels, 4, 4, 4), np.int64)
        bounds = np.append(np.flatnonzero(np.diff(sequence, prepend=-1)), len(start))
        sizes = self.sizes
        for first, last in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
            progress(first / len(start), "Counting trinucleotides")
            rows = first + np.argsort(self.label[first:last], kind="stable")
            ends = start[rows] + sizes[rows]
            genome.sequence.count(int(sequence[first]), start[rows], ends, self.label[rows], counts)
        left, middle, right = _CONTEXTS
        strands = [counts[:, left, middle, right], counts[:, 3 - right, 3 - middle, 3 - left]]
        return np.array(strands, float)

    def sites(self, genome: Genome, progress: Progress = no_progress) -> Floats:
        """(labels, channels), on either strand."""
        return np.asarray(self.stranded_sites(genome, progress).sum(axis=0))
