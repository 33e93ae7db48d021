"""Insertions and deletions to the channels of ID83, by COSMIC's definition.

An indel in a repeat can be written at several places. It is moved to the leftmost, and classed by
how far the genome then repeats it: whole copies are repeats, and part of one is microhomology.
"""

import numpy as np

from sigatlas.channels import ID83
from sigatlas.kernels import Bytes, Ints, kernel
from sigatlas.reading.alleles import Kind
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.variants import Variants
from sigatlas.reference.genomes import Genome
from sigatlas.reference.placing import sequences_of

# The last holds six copies of the longest indel. Few need more than the first.
_FLANKS = (20, 160, 1_280, 10_240, 81_920, 327_680)
_FAR = 5_000
_WINDOW_BYTES = 64 << 20
_ALIGNED, _AT_THE_EDGE, _MISMATCH, _AT_A_GAP = range(4)
_MOST = 5


def _channels() -> Ints:
    """The channel for [is an insertion, C, T, R or M, length, repeats or microhomology]."""
    table = np.full((2, 4, _MOST + 1, _MOST + 1), -1, np.int8)
    for channel, label in enumerate(ID83.labels):
        length, event, sort, size = label.split(":")
        table[int(event == "Ins"), "CTRM".index(sort), int(length), int(size)] = channel
    return table


_CHANNELS = _channels()


def align_indels(variants: Variants, genome: Genome | None) -> None:
    """Left-align the remaining indels, check their deleted bases, and measure their `repeat`."""
    rows = np.flatnonzero(variants.of_kind(Kind.indel))
    if genome is None or not len(rows):
        variants.outcome[rows] = Outcome.no_genome
        return
    sequence = sequences_of(variants.contigs, genome)[variants.contig[rows]]
    position, start, deleted = (
        a[rows] for a in (variants.position, variants.start, variants.ref_size)
    )
    size = deleted + variants.alt_size[rows]
    own_start = np.cumsum(size, dtype=np.int64) - size
    letters = np.zeros(int(own_start[-1] + size[-1]), np.uint8)
    found = np.zeros((len(rows), 3), np.int32)
    todo = np.arange(len(rows))
    for flank in _FLANKS:
        step = _WINDOW_BYTES // (2 * flank)
        for part in (todo[at : at + step] for at in range(0, len(todo), step)):
            windows = genome.sequence.windows(sequence[part], position[part], flank=flank)
            _align(
                part, windows, position, genome.sequence.lengths[sequence], start, size, deleted,
                variants.letters, own_start, letters, found,
            )  # fmt: skip
        # A very long repeat is not followed to its end, once the class is certain.
        is_open = found[todo, 2] < np.maximum(_MOST * size[todo], _FAR)
        todo = todo[(found[todo, 0] == _AT_THE_EDGE) & is_open]
    status, left, repeat = found.T
    variants.outcome[rows[status == _MISMATCH]] = Outcome.ref_mismatch
    variants.outcome[rows[(status == _AT_A_GAP) & (repeat < _MOST * size)]] = (
        Outcome.unknown_context
    )
    variants.position[rows] = position - left
    variants.start[rows] = own_start + len(variants.letters)
    variants.letters = np.concatenate([variants.letters, letters])
    variants.repeat = np.zeros(len(variants.line), np.int32)
    variants.repeat[rows] = repeat


@kernel
def _align(
    part: Ints, windows: Bytes, position: Ints, length: Ints, start: Ints, size: Ints,
    deleted: Ints, letters: Bytes, out_start: Ints, out_letters: Bytes, found: Ints,
) -> None:  # fmt: skip
    """`found` gets a status, the shift to the left, and the repeat's whole extent."""
    width = windows.shape[1]
    middle = width // 2
    for site in range(len(part)):
        row, window = part[site], windows[site]
        unit, n = letters[start[row] :], size[row]
        left = right = 0
        while left < middle and window[middle - 1 - left] == unit[(n - 1 - left) % n]:
            left += 1
        while middle + right < width and window[middle + right] == unit[right % n]:
            right += 1
        if left == middle or middle + right == width:
            status = _AT_THE_EDGE
        elif right < deleted[row] and window[middle + right] < 4:
            status = _MISMATCH
        elif (window[middle - 1 - left] > 3 and position[row] - left > 1) or (
            window[middle + right] > 3 and position[row] + right <= length[row]
        ):
            status = _AT_A_GAP
        else:
            status = _ALIGNED if right >= deleted[row] else _MISMATCH
        found[row, 0], found[row, 1], found[row, 2] = status, left, left + right - deleted[row]
        for at in range(n):
            out_letters[out_start[row] + at] = unit[(at - left) % n]


@kernel
def _fingerprints(letters: Bytes, start: Ints, deleted: Ints, inserted: Ints) -> Ints:
    """Tells apart the indels at one place. Only insertions of over 30 bases could share one."""
    out = -deleted.astype(np.int64)
    for row in range(len(start)):
        for at in range(start[row], start[row] + inserted[row]):
            out[row] = (out[row] * 5 + letters[at] + 1) & (2**63 - 1)
    return out


def count_indels(variants: Variants) -> Ints:
    """(samples, channels), from indels that have been aligned."""
    shape = len(variants.samples), len(ID83.labels)
    rows = np.flatnonzero(variants.of_kind(Kind.indel))
    if not len(rows):
        return np.zeros(shape, np.int64)
    locus = variants.locus(rows)
    sizes = variants.ref_size[rows], variants.alt_size[rows]
    prints = _fingerprints(variants.letters, variants.start[rows], *sizes)
    order = np.lexsort((prints, locus))
    locus, prints, rows = locus[order], prints[order], rows[order]
    is_repeat = np.append(False, (locus[1:] == locus[:-1]) & (prints[1:] == prints[:-1]))
    variants.outcome[rows[is_repeat]] = Outcome.duplicate
    rows = rows[~is_repeat]

    inserted, repeat = variants.alt_size[rows] > 0, variants.repeat[rows]
    size, base = (
        variants.ref_size[rows] + variants.alt_size[rows],
        variants.letters[variants.start[rows]],
    )
    is_homology = ~inserted & (repeat > 0) & (repeat < size)
    sort = np.where(size == 1, base % 3 == 0, 2 + is_homology)
    extent = np.where(is_homology, repeat, repeat // size)
    channel = _CHANNELS[
        inserted.astype(int), sort, np.minimum(size, _MOST), np.minimum(extent, _MOST)
    ]
    variants.channel[rows] = channel
    cells = variants.sample[rows] * np.int64(shape[1]) + channel
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
