"""Find the genome that a file's variants were called on, and refuse one that does not fit."""

from dataclasses import dataclass

import numpy as np

from sigatlas.channels import UNKNOWN_BASE
from sigatlas.errors import InputError
from sigatlas.files import Progress
from sigatlas.kernels import Bools, Bytes, Ints
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.variants import Variants
from sigatlas.reference import builds
from sigatlas.reference.genomes import Genome, Genomes

# On the wrong build three REF alleles in four differ. On the right one next to none do.
_MOST_MISMATCHED = 0.05
_MOST_OUTSIDE = 0.2
_CONVINCING = 20


@dataclass(frozen=True)
class Placement:
    """Variants set against one genome. Arrays have a row for each variant."""

    genome: Genome
    sequence: Ints
    """Index of the genome's sequence, or -1."""
    context: Bytes
    """(variants, 3) base codes around the anchor."""
    unplaced: Bools
    outside: Bools
    mismatched: Bools
    agreeing: int
    judged: int
    """How many variants the verdict rests on."""

    @property
    def fault(self) -> str | None:
        """Why this cannot be the genome, if so."""
        wrong = np.count_nonzero(self.mismatched)
        checked = wrong + self.agreeing
        if wrong > max(_MOST_MISMATCHED * checked, 1) or 4 * wrong > checked:
            return f"REF differs from {self.genome.name} at {wrong:,} of {checked:,} variants"
        lost = np.count_nonzero(self.outside | self.unplaced)
        if lost > max(_MOST_OUTSIDE * self.judged, 3) or (self.outside.any() and not checked):
            return f"{lost:,} of {self.judged:,} variants lie outside {self.genome.name}"
        return None


def _place(variants: Variants, genome: Genome) -> Placement:
    keys = [builds.contig_key(name) for name in variants.contigs]
    # Copies of one build differ in their scaffolds, so only its chromosomes count.
    chromosome = np.array([builds.is_chromosome(key) for key in keys])
    index = np.array([genome.contigs.get(key, -1) for key in keys], np.int32)
    scaffold = ~chromosome & (bool(genome.entry.build) | (index < 0))
    sequence = np.where(scaffold, -1, index).astype(np.int32)[variants.contig]
    context = genome.sequence.windows(sequence, variants.position, flank=1)

    judged = variants.remaining
    unplaced = judged & scaffold[variants.contig]
    known = context[:, 1] != UNKNOWN_BASE
    anchor = np.array([change.anchor for change in variants.changes], np.uint8)[variants.change]
    checked = judged & known & (anchor != UNKNOWN_BASE)
    mismatched = checked & (anchor != context[:, 1])
    return Placement(
        genome, sequence, context, unplaced, judged & ~known & ~unplaced, mismatched,
        agreeing=int(np.count_nonzero(checked & ~mismatched)),
        judged=int(np.count_nonzero(judged)),
    )  # fmt: skip


def place(
    variants: Variants, genomes: Genomes, requested: str | None, *, progress: Progress
) -> Placement | None:
    """Choose and check the genome, and leave out the variants that it cannot place.

    None means that there was nothing to place, so no genome was needed.
    """
    # hg19's chrM is not GRCh37's MT, and no signature here describes mitochondria.
    mitochondrial = [builds.contig_key(name) == builds.MITOCHONDRION for name in variants.contigs]
    variants.leave_out(np.array(mitochondrial, bool)[variants.contig], Outcome.mitochondrial)
    if not variants.remaining.any():
        return None
    search = _Search(variants, genomes, progress)
    placement, source = search.confirm(requested) if requested else search.detect()
    checked = placement.agreeing + np.count_nonzero(placement.mismatched)
    variants.evidence.append(
        f"Genome: {placement.genome.name} ({source}); "
        f"REF agrees at {placement.agreeing:,} of {checked:,} variants"
    )
    variants.leave_out(placement.unplaced, Outcome.unplaced_contig)
    variants.leave_out(placement.outside, Outcome.outside_genome)
    variants.leave_out(placement.mismatched, Outcome.ref_mismatch)
    return placement


class _Search:
    def __init__(self, variants: Variants, genomes: Genomes, progress: Progress) -> None:
        self.variants, self.genomes, self.progress = variants, genomes, progress
        self.by_lengths = builds.build_with_lengths(variants.contig_lengths)
        self.by_name = builds.build_mentioned(variants.reference_text)
        self._placed: dict[str, Placement] = {}

    def _on(self, name: str) -> Placement:
        genome = self.genomes.open(name, progress=self.progress)
        if genome.name not in self._placed:
            self._placed[genome.name] = _place(self.variants, genome)
        return self._placed[genome.name]

    def _installed(self) -> list[Placement]:
        """The variants on each installed standard build, best first."""
        names = [build.name for build in builds.BUILDS if self.genomes.find(build.name)]
        return sorted(map(self._on, names), key=lambda each: (bool(each.fault), -each.agreeing))

    def _refuse(self, placement: Placement) -> InputError:
        fitting = [each.genome.name for each in self._installed() if not each.fault]
        stated = self.by_lengths or self.by_name
        if fitting:
            advice = f"The file fits {fitting[0]}"
        elif stated and not self.genomes.find(stated.name):
            advice = f"Its header points to {stated.name}"
        else:
            advice = "Set the genome option to the build that it was called on"
        rows = placement.mismatched if placement.mismatched.any() else placement.outside
        line = int(self.variants.line[rows].min()) if rows.any() else None
        return InputError(
            self.variants.file, f"wrong genome: {placement.fault}. {advice}", line=line
        )

    def confirm(self, requested: str) -> tuple[Placement, str]:
        build = builds.build_named(requested)
        if build and self.by_lengths and build != self.by_lengths:
            raise InputError(
                self.variants.file,
                f"wrong genome: {build.name} was asked for, but the contig lengths in the header "
                f"are those of {self.by_lengths.name}",
            )
        placement = self._on(requested)
        if placement.fault:
            raise self._refuse(placement)
        return placement, "as asked"

    def detect(self) -> tuple[Placement, str]:
        if self.by_lengths:
            return self.confirm(self.by_lengths.name)[0], "from the header's contig lengths"
        tried = self._installed()
        # A stale name in the header is no reason to download, if an installed build clearly fits.
        is_settled = tried and not tried[0].fault and tried[0].agreeing >= _CONVINCING
        if self.by_name and not is_settled:
            named = self._on(self.by_name.name)
            if not named.fault:
                return named, "named in the header"
            tried.append(named)
        if tried and tried[0].fault:
            raise self._refuse(tried[0])
        tied = len(tried) > 1 and not tried[1].fault and tried[1].agreeing == tried[0].agreeing
        if not tried or (tied and tried[0].agreeing):
            why = "it fits more than one" if tried else "none is installed to check it against"
            raise InputError(
                self.variants.file,
                f"its header does not say which genome build it is on, and {why}. "
                f"Set the genome option to one of {self.genomes.choices()}",
            )
        return tried[0], "from its REF alleles"
