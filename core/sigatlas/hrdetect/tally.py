"""What HRDetect keeps of a file, beside its catalogues and segments."""

import numpy as np

from sigatlas.classifying.deletions import DELETION_CLASSES, count_deletions, deletions_in
from sigatlas.hrdetect.loh import LONGEST_UNCOUNTED
from sigatlas.kernels import Ints
from sigatlas.reading.alleles import Kind
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.segments import Segments
from sigatlas.reading.variants import Variants
from sigatlas.reference.builds import EXOME_BASES, chromosome_key

AUTOSOMES = list(EXOME_BASES)
_CHROMOSOMES = {name: at for at, name in enumerate([*AUTOSOMES, "X", "Y"])}

# The columns: deletions by class, long segments with no copy number, and then variants by
# chromosome, with all other contigs last.
DELETIONS = slice(0, len(DELETION_CLASSES))
UNKNOWN_SEGMENTS = len(DELETION_CLASSES)
PLACES = slice(UNKNOWN_SEGMENTS + 1, None)
ELSEWHERE = -1


def _empty(samples: int) -> Ints:
    return np.zeros((samples, PLACES.start + len(_CHROMOSOMES) + 1), np.int64)


def tally_variants(variants: Variants) -> Ints:
    """(samples, columns), of variants that have been counted."""
    tally = _empty(len(variants.samples))
    tally[:, DELETIONS] = count_deletions(variants)
    columns = np.array(
        [_CHROMOSOMES.get(chromosome_key(n), ELSEWHERE) for n in variants.contigs], int
    )
    rows = variants.remaining & (variants.kind <= Kind.indel.value)
    np.add.at(tally[:, PLACES], (variants.sample[rows], columns[variants.contig[rows]]), 1)
    return tally


def tally_indels(indels: Ints) -> Ints:
    """The same of an ID83 catalogue."""
    tally = _empty(len(indels))
    tally[:, DELETIONS] = deletions_in(indels)
    return tally


def tally_segments(segments: Segments) -> Ints:
    tally, is_long = (
        _empty(len(segments.samples)),
        segments.end - segments.start > LONGEST_UNCOUNTED,
    )
    rows = is_long & (segments.outcome == Outcome.no_copy_number)
    np.add.at(tally[:, UNKNOWN_SEGMENTS], segments.sample[rows], 1)
    return tally
