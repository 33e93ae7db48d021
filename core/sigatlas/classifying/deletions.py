"""Deletions to HRDetect's three classes, by the rules that its coefficients were fitted with."""

import numpy as np

from sigatlas.channels import ID83
from sigatlas.kernels import Ints
from sigatlas.reading.alleles import Kind
from sigatlas.reading.variants import Variants
from sigatlas.reference.genomes import Genome
from sigatlas.reference.placing import sequences_of

DELETION_CLASSES = ("microhomology", "repeat", "none")
MICROHOMOLOGY, REPEAT, NONE = range(3)

_FURTHER = 25
"""The bases after a deletion are searched for its own length and this many more."""
_WINDOW_BYTES = 16 << 20


def deletion_class(deleted: bytes, after: bytes) -> int:
    """Of a left-aligned deletion. `after` is the `len(deleted) + 25` bases that follow it."""
    shared = next((at for at, (a, b) in enumerate(zip(deleted, after, strict=False)) if a != b), -1)
    if shared < 0 or _is_broken_repeat(deleted, after, shared):
        return REPEAT
    return MICROHOMOLOGY if shared else NONE


def _is_broken_repeat(deleted: bytes, after: bytes, shared: int) -> bool:
    """Whether it starts with copies of a unit that also stands, in step, in the bases after it."""
    low, high = 1, len(deleted) - 1
    while low < high:  # for the longest prefix that occurs there
        middle = (low + high + 1) // 2
        low, high = (middle, high) if deleted[:middle] in after else (low, middle - 1)
    if low < 2:
        return False
    size = (deleted[:low] * 2).find(deleted[:low], 1)

    def covered(text: bytes) -> int:
        return size * sum(text.startswith(deleted[:size], at) for at in range(0, len(text), size))

    own = covered(deleted)
    return deleted[:own] == deleted[own : 2 * own] and covered(after) >= max(shared, 1)


def class_deletions(variants: Variants, genome: Genome) -> None:
    """Set `deletion_class`, for indels that have been aligned."""
    size, repeat = variants.ref_size, variants.repeat
    classes = np.select([repeat >= size, repeat > 0], [REPEAT, MICROHOMOLOGY], NONE)
    is_open = variants.of_kind(Kind.indel) & (size > 2) & (repeat < size)
    sequences = sequences_of(variants.contigs, genome)
    flanks = 1 << np.ceil(np.log2(2 * size[is_open] + _FURTHER)).astype(int)
    for flank in np.unique(flanks).tolist():
        rows, step = np.flatnonzero(is_open)[flanks == flank], _WINDOW_BYTES // flank
        for part in (rows[at : at + step] for at in range(0, len(rows), step)):
            sites = sequences[variants.contig[part]], variants.position[part]
            texts = map(bytes, genome.sequence.windows(*sites, flank=flank)[:, flank:])
            classes[part] = [
                deletion_class(text[:n], text[n : 2 * n + _FURTHER])
                for text, n in zip(texts, size[part].tolist(), strict=True)
            ]
    variants.deletion_class = classes.astype(np.uint8)


def count_deletions(variants: Variants) -> Ints:
    """(samples, classes), once repeated records have been left out."""
    rows = variants.of_kind(Kind.indel) & (variants.ref_size > 0)
    counts = np.zeros((len(variants.samples), len(DELETION_CLASSES)), np.int64)
    np.add.at(counts, (variants.sample[rows], variants.deletion_class[rows]), 1)
    return counts


def deletions_in(indels: Ints) -> Ints:
    """The same from ID83 counts, which differ only in not knowing broken repeats."""

    def class_of(label: str) -> int | None:
        _, event, sort, size = label.split(":")
        if event == "Ins":
            return None
        return MICROHOMOLOGY if sort == "M" else NONE if size == "0" else REPEAT

    classes = np.array([class_of(label) for label in ID83.labels])
    return np.asarray(indels @ (classes[:, None] == np.arange(len(DELETION_CLASSES))).astype(int))
