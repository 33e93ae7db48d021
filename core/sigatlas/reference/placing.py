"""Find the genome that a file's variants were called on, and refuse one that does not fit."""

from dataclasses import dataclass

import numpy as np

from sigatlas.channels import ID83, SBS96, UNKNOWN_BASE
from sigatlas.errors import InputError
from sigatlas.files import Progress
from sigatlas.kernels import Bools, Bytes, Ints
from sigatlas.options import CatalogueOptions, HrdetectOptions
from sigatlas.reading.alleles import Kind
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.variants import Variants
from sigatlas.reference import builds
from sigatlas.reference.genomes import Genome, Genomes

# On the wrong build three REF alleles in four differ. On the right one next to none do.
_MOST_MISMATCHED = 0.05
_MOST_OUTSIDE = 0.2
_CONVINCING = 20


@dataclass(frozen=True)
class _Trial:
    """Variants set against one genome. Arrays have a row for each variant."""

    genome: Genome
    context: Bytes
    unplaced: Bools
    outside: Bools
    mismatched: Bools
    agreeing: int
    judged: int
    """How many variants the verdict rests on."""

    @property
    def lost(self) -> int:
        return int(np.count_nonzero(self.outside | self.unplaced))

    @property
    def fault(self) -> str | None:
        """Why this cannot be the genome, if so."""
        wrong = np.count_nonzero(self.mismatched)
        checked = wrong + self.agreeing
        if wrong > max(_MOST_MISMATCHED * checked, 1) or 4 * wrong > checked:
            return f"REF differs from {self.genome.name} at {wrong:,} of {checked:,} variants"
        is_all_lost = self.outside.any() and self.lost == self.judged
        if self.lost > max(_MOST_OUTSIDE * self.judged, 3) or is_all_lost:
            return f"{self.lost:,} of {self.judged:,} variants lie outside {self.genome.name}"
        return None


def sequences_of(contigs: list[str], genome: Genome) -> Ints:
    """Each contig's index in the genome, or -1."""
    return np.array([genome.contigs.get(builds.contig_key(n), -1) for n in contigs], np.int32)


def _small(variants: Variants) -> Bools:
    return np.asarray(variants.remaining & (variants.kind <= Kind.indel.value))


def _compare(variants: Variants, context: Bytes) -> tuple[Bools, Bools]:
    """Whether REF could be checked against `context`, and whether it differs."""
    checked = differs = np.zeros(len(context), bool)
    for column in (0, 1):
        stated, found = variants.stated[:, column], context[:, column]
        known = (stated != UNKNOWN_BASE) & (found != UNKNOWN_BASE)
        checked, differs = checked | known, differs | (known & (stated != found))
    longer = np.flatnonzero((variants.ref_size > 1) & (variants.kind <= Kind.indel.value))
    second, found = variants.letters[variants.start[longer] + 1], context[longer, 2]
    differs[longer] |= (second != found) & (found != UNKNOWN_BASE)
    return checked, differs


def _try(variants: Variants, genome: Genome) -> _Trial:
    # Copies of one build differ in their scaffolds, so only its chromosomes count.
    chromosome = np.array([builds.is_chromosome(builds.contig_key(n)) for n in variants.contigs])
    index = sequences_of(variants.contigs, genome)
    scaffold = ~chromosome & (bool(genome.entry.build) | (index < 0))
    sequence = np.where(scaffold, -1, index).astype(np.int32)[variants.contig]
    context = genome.sequence.windows(sequence, variants.position, flank=1)

    judged = _small(variants)
    unplaced = judged & scaffold[variants.contig]
    known = context[:, 1] != UNKNOWN_BASE
    known |= (variants.ref_size == 0) & (context[:, 0] != UNKNOWN_BASE)
    checked, differs = _compare(variants, context)
    return _Trial(
        genome, context, unplaced, judged & ~known & ~unplaced, judged & known & differs,
        agreeing=int(np.count_nonzero(judged & checked & ~differs)),
        judged=int(np.count_nonzero(judged)),
    )  # fmt: skip


def _needs_genome(variants: Variants, options: CatalogueOptions) -> bool:
    """Doublets have no context, and a file may give its substitutions' own."""
    lone = variants.of_kind(Kind.substitution) & (variants.ref_size == 1)
    only = options.type
    has_own = False
    if (given := lone & (variants.context[:, 1] != UNKNOWN_BASE)).any():
        agreeing = np.count_nonzero(given & ~_compare(variants, variants.context)[1])
        has_own = bool(agreeing >= (1 - _MOST_MISMATCHED) * np.count_nonzero(lone))
    if not has_own:
        variants.context = np.full((len(lone), 3), UNKNOWN_BASE, np.uint8)
    if only in (None, SBS96.id) and lone.any() and not has_own:
        return True
    is_wanted = only == ID83.id or (only is None and not has_own)
    is_wanted |= isinstance(options, HrdetectOptions)
    return is_wanted and bool(variants.of_kind(Kind.indel).any())


def place(
    variants: Variants, genomes: Genomes, options: CatalogueOptions, *, progress: Progress
) -> tuple[Genome | None, str | None]:
    """Choose and check the genome, fill in the contexts, and leave out what cannot be placed.

    It gives the genome and the standard build, as far as they are known. A genome that is not
    needed is still used if it is installed, and is never downloaded.
    """
    # hg19's chrM is not GRCh37's MT, and no signature here describes mitochondria.
    mitochondrial = [builds.contig_key(name) == builds.MITOCHONDRION for name in variants.contigs]
    if any(mitochondrial):
        variants.leave_out(np.array(mitochondrial)[variants.contig], Outcome.mitochondrial)
    search = _Search(variants, genomes, progress)
    requested, is_needed = options.genome, _needs_genome(variants, options)
    found: tuple[_Trial, str] | None = None
    if _small(variants).any():
        if requested and (is_needed or genomes.find(requested)):
            found = search.confirm(requested)
        elif not requested:
            found = search.detect() if is_needed else search.at_hand()
    if found is None:
        build = search.stated(requested) if variants.remaining.any() else None
        _without_genome(variants, build)
        return None, build

    trial, source = found
    checked = trial.agreeing + np.count_nonzero(trial.mismatched)
    variants.evidence.append(
        f"Genome: {trial.genome.name} ({source}); "
        f"REF agrees at {trial.agreeing:,} of {checked:,} variants"
    )
    variants.leave_out(trial.unplaced, Outcome.unplaced_contig)
    variants.leave_out(trial.outside, Outcome.outside_genome)
    variants.leave_out(trial.mismatched, Outcome.ref_mismatch)
    variants.context = trial.context
    names, index = trial.genome.sequence.names, sequences_of(variants.contigs, trial.genome)
    own = zip(variants.contigs, index.tolist(), strict=True)
    variants.rename_contigs([builds.contig_key(names[at] if at >= 0 else n) for n, at in own])
    return trial.genome, trial.genome.entry.build


def _without_genome(variants: Variants, build: str | None) -> None:
    variants.rename_contigs([builds.chromosome_key(name) for name in variants.contigs])
    is_placed = np.array([builds.is_chromosome(key) for key in variants.contigs], bool)
    variants.leave_out(~is_placed[variants.contig], Outcome.unplaced_contig)
    has_own = (variants.context[:, 1] != UNKNOWN_BASE).any()
    if has_own:
        variants.leave_out(_compare(variants, variants.context)[1], Outcome.ref_mismatch)
    why = "the file gives each substitution's context" if has_own else "none was needed"
    variants.evidence.append(f"Genome: {build or 'not stated'}; not opened, as {why}")


class _Search:
    def __init__(self, variants: Variants, genomes: Genomes, progress: Progress) -> None:
        self.variants, self.genomes, self.progress = variants, genomes, progress
        self.by_lengths = builds.build_with_lengths(variants.contig_lengths)
        self.by_name = builds.build_mentioned(variants.reference_text)
        self._tried: dict[str, _Trial] = {}

    def _on(self, name: str) -> _Trial:
        genome = self.genomes.open(name, progress=self.progress)
        if genome.name not in self._tried:
            self._tried[genome.name] = _try(self.variants, genome)
        return self._tried[genome.name]

    def _installed(self) -> list[_Trial]:
        """The variants on each installed standard build, best first."""
        names = [build.name for build in builds.BUILDS if self.genomes.find(build.name)]
        return sorted(map(self._on, names), key=lambda each: (bool(each.fault), -each.agreeing))

    def _refuse(self, trial: _Trial) -> InputError:
        fitting = [each.genome.name for each in self._installed() if not each.fault]
        stated = self.by_lengths or self.by_name
        if fitting:
            advice = f"The file fits {fitting[0]}"
        elif stated and not self.genomes.find(stated.name):
            advice = f"Its header points to {stated.name}"
        else:
            advice = "Set the genome option to the build that it was called on"
        rows = trial.mismatched if trial.mismatched.any() else trial.outside
        line = int(self.variants.line[rows].min()) if rows.any() else None
        return InputError(self.variants.file, f"wrong genome: {trial.fault}. {advice}", line=line)

    def _check_header(self, requested: str, stated: builds.Build | None, words: str) -> None:
        build = builds.build_named(requested)
        if build and stated and build != stated:
            problem = f"wrong genome: {build.name} was asked for, but {words} {stated.name}"
            raise InputError(self.variants.file, problem)

    def stated(self, requested: str | None) -> str | None:
        """The build, where no REF is checked, so that the file's word must stand."""
        own = self.by_lengths or self.by_name
        if not requested:
            return own.name if own else None
        self._check_header(requested, own, "the file is on")
        entry, build = self.genomes.find(requested), builds.build_named(requested)
        return entry.build if entry else build.name if build else None

    def confirm(self, requested: str) -> tuple[_Trial, str]:
        words = "the contig lengths in the header are those of"
        self._check_header(requested, self.by_lengths, words)
        trial = self._on(requested)
        if trial.fault:
            raise self._refuse(trial)
        return trial, "as asked"

    def at_hand(self) -> tuple[_Trial, str] | None:
        stated = self.by_lengths or self.by_name
        for trial in self._installed():
            if not trial.fault and stated and stated.name == trial.genome.name:
                return trial, "as the file states"
            if not trial.fault and not self.by_lengths and trial.agreeing >= _CONVINCING:
                return trial, "from its REF alleles"
        return None

    def detect(self) -> tuple[_Trial, str]:
        if self.by_lengths:
            return self.confirm(self.by_lengths.name)[0], "from the header's contig lengths"
        tried = self._installed()
        # A stale name in the header is no reason to download, if an installed build clearly fits.
        is_settled = tried and not tried[0].fault and tried[0].agreeing >= _CONVINCING
        if self.by_name and not is_settled:
            named = self._on(self.by_name.name)
            if not named.fault:
                return named, "named in the file"
            tried.append(named)
        if tried and tried[0].fault:
            raise self._refuse(tried[0])
        why = "none is installed to check it against"
        if tried:
            best = tried[0]
            tied = len(tried) > 1 and not tried[1].fault and tried[1].agreeing == best.agreeing
            if best.lost == best.judged or (best.agreeing and not tied):
                return best, "from its REF alleles"
            why = "it fits more than one" if best.agreeing else "it has no REF base to check"
        raise InputError(
            self.variants.file,
            f"it does not say which genome build it is on, and {why}. "
            f"Set the genome option to one of {self.genomes.choices()}",
        )
