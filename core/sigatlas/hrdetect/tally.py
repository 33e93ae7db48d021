"""What HRDetect keeps of a file's small variants, beside their catalogues."""

import numpy as np

from sigatlas.classifying.deletions import DELETION_CLASSES, count_deletions, deletions_in
from sigatlas.kernels import Ints
from sigatlas.reading.alleles import Kind
from sigatlas.reading.variants import Variants
from sigatlas.reference.builds import EXOME_BASES, chromosome_key

AUTOSOMES = list(EXOME_BASES)
_CHROMOSOMES = {name: at for at, name in enumerate([*AUTOSOMES, "X", "Y"])}

# The columns: deletions by class, and then variants by chromosome, with all other contigs last.
DELETIONS = slice(0, len(DELETION_CLASSES))
PLACES = slice(len(DELETION_CLASSES), None)
ELSEWHERE = -1


def tally_variants(variants: Variants) -> Ints:
    """(samples, columns), of variants that have been counted."""
    places = np.zeros((len(variants.samples), len(_CHROMOSOMES) + 1), np.int64)
    columns = [_CHROMOSOMES.get(chromosome_key(name), ELSEWHERE) for name in variants.contigs]
    rows = variants.remaining & (variants.kind <= Kind.indel.value)
    np.add.at(places, (variants.sample[rows], np.array(columns, int)[variants.contig[rows]]), 1)
    return np.hstack([count_deletions(variants), places])


def tally_indels(indels: Ints) -> Ints:
    """The same of an ID83 catalogue, which has no places."""
    return np.pad(deletions_in(indels), ((0, 0), (0, len(_CHROMOSOMES) + 1)))
