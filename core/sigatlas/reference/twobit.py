"""UCSC's 2bit format (https://genome.ucsc.edu/FAQ/FAQformat.html#format7).

Bases are packed four to a byte, first base highest, with T, C, A, G as 0 to 3. An N is stored as
T, and listed in its sequence's N blocks.
"""

import mmap
import os
import shutil
import struct
import tempfile
import weakref
from collections.abc import Iterable
from itertools import repeat
from pathlib import Path
from typing import BinaryIO

import numpy as np

from sigatlas.channels import UNKNOWN_BASE
from sigatlas.kernels import Bytes, Ints, kernel, subroutine

_MAGIC = 0x1A412743
MAGIC_BYTES = (_MAGIC.to_bytes(4, "little"), _MAGIC.to_bytes(4, "big"))

_SECTION_BYTES = 96 << 20
# One read costs about as much as mapping this many bytes.
_BYTES_PER_READ = 30_000
_LONG = 256

_UNPACKED = np.array([3, 1, 0, 2], np.uint8)
_PACKED = np.full(256, UNKNOWN_BASE, np.uint8)
_PACKED[list(b"TCAGtcag")] = [0, 1, 2, 3] * 2


class TwoBit:
    """A 2bit file, read in place. Raises ValueError if it is not a whole one."""

    def __init__(self, path: Path) -> None:
        self._file = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self._file)
        data = mmap.mmap(self._file, 0, access=mmap.ACCESS_READ)
        self._map, self._data = data, np.frombuffer(data, np.uint8)
        try:
            self._read_index(data)
        except struct.error:
            raise ValueError("the index is incomplete") from None
        data.madvise(mmap.MADV_DONTNEED)

    def _read_index(self, data: mmap.mmap) -> None:
        order = "<>"[MAGIC_BYTES.index(data[:4])]
        version, count = struct.unpack_from(f"{order}II", data, 4)
        offset_format = order + ("Q" if version == 1 else "I")
        self.names: list[str] = []
        lengths, starts, gaps, at = [], [], [np.zeros((2, 0), np.int64)], 16
        for _ in range(count):
            (size,) = struct.unpack_from("B", data, at)
            self.names.append(data[at + 1 : at + 1 + size].decode())
            (record,) = struct.unpack_from(offset_format, data, at + 1 + size)
            at += 1 + size + struct.calcsize(offset_format)
            length, blocks = struct.unpack_from(f"{order}II", data, record)
            gap = np.frombuffer(data, f"{order}u4", 2 * blocks, record + 8).astype(np.int64)
            gaps.append(np.stack([gap[:blocks], gap[:blocks] + gap[blocks:]]))
            (masks,) = struct.unpack_from(f"{order}I", data, record + 8 + 8 * blocks)
            starts.append(record + 16 + 8 * (blocks + masks))
            lengths.append(length)
            if starts[-1] + (length + 3) // 4 > len(data):
                raise ValueError(f"the sequence {self.names[-1]} is incomplete")
        self.lengths = np.array(lengths, np.int64)
        self._starts = np.array(starts, np.int64)
        self._gaps = np.concatenate(gaps, axis=1)
        self._first_gap = np.cumsum([gap.shape[1] for gap in gaps])

    def windows(self, sequence: Ints, position: Ints, *, flank: int) -> Bytes:
        """(sites, 2 * flank + 1) base codes around 1-based positions.

        N, anything off a sequence's ends, and a sequence of -1 give `UNKNOWN_BASE`.
        """
        sequence = sequence.astype(np.int32, copy=False)
        position = position.astype(np.uint32, copy=False)
        out = np.full((len(position), 2 * flank + 1), UNKNOWN_BASE, np.uint8)
        offsets = self._starts[sequence] + (np.maximum(position, flank + 1) - flank - 1) // 4

        def fill(data: Bytes, offsets: Ints, first: int, size: int) -> None:
            layout = (self.lengths, self._gaps, self._first_gap)
            _fill_windows(data, offsets, first, first + size, *layout, sequence, position, out)

        # Mapped pages count as this process's memory, and one tumour touches nearly all of them.
        # So few sites are read one by one, and many from one mapped section at a time.
        if len(offsets) * _BYTES_PER_READ < len(self._data):
            width = min(flank // 2 + 2, len(self._data))
            starts = np.minimum(offsets, len(self._data) - width)
            parts = map(os.pread, repeat(self._file), repeat(width), starts.tolist())
            packed = np.frombuffer(b"".join(parts), np.uint8)
            fill(packed, np.arange(len(starts)) * width + offsets - starts, 0, len(packed))
            return out
        for first in range(0, len(self._data), _SECTION_BYTES):
            fill(self._data, offsets, first, _SECTION_BYTES)
            self._map.madvise(mmap.MADV_DONTNEED, first, _SECTION_BYTES)
        return out

    def runs(self) -> tuple[Ints, Ints, Ints]:
        """The sequence, start and end of each stretch between Ns. Some may be empty."""
        gaps = np.diff(self._first_gap)
        sequence = np.repeat(np.arange(len(gaps)), gaps + 1)
        start = np.insert(self._gaps[1], self._first_gap[:-1], 0)
        return sequence, start, np.insert(self._gaps[0], self._first_gap[1:], self.lengths)

    def count(self, sequence: int, start: Ints, end: Ints, label: Ints, counts: Ints) -> None:
        """Add the trinucleotide around each base of some intervals to `counts[label]`, which is
        (4, 4, 4). They must lie strictly inside `runs`, and are quickest sorted by label."""
        _count(self._data[self._starts[sequence] :], start, end, label, counts)
        self._map.madvise(mmap.MADV_DONTNEED)


@kernel
def _count(data: Bytes, start: Ints, end: Ints, label: Ints, counts: Ints) -> None:
    """A long interval is read a byte at a time, as a word of its four bases and one each side."""
    words, has_words = np.zeros(4**6, np.int64), False
    for row in range(len(start)):
        own = counts[label[row]]
        low = high = end[row]
        if end[row] - start[row] >= _LONG:
            low, high, has_words = (start[row] + 3) // 4 * 4, end[row] // 4 * 4, True
            part = data[low // 4 - 1 : high // 4 + 1]
            word = np.int64(part[0]) << 8 | np.int64(part[1])
            for byte in part[2:]:
                word = (word << 8 | np.int64(byte)) & 0x3FFFF
                words[np.uint32(word >> 6)] += 1
        for first, last in ((start[row], low), (high, end[row])):
            for at in range(first, last):
                own[_base(data, at - 1), _base(data, at), _base(data, at + 1)] += 1
        if has_words and (row + 1 == len(start) or label[row + 1] != label[row]):
            for each in range(len(words)):
                for shift in range(0, 8, 2):
                    left, middle = (
                        _UNPACKED[each >> shift + 4 & 3],
                        _UNPACKED[each >> shift + 2 & 3],
                    )
                    own[left, middle, _UNPACKED[each >> shift & 3]] += words[each]
            words[:], has_words = 0, False


@subroutine
def _base(data: Bytes, at: int) -> int:
    return int(_UNPACKED[data[at // 4] >> 6 - 2 * (at % 4) & 3])


@kernel
def _fill_windows(
    data: Bytes,
    offsets: Ints,
    low: int,
    high: int,
    lengths: Ints,
    gaps: Ints,
    first_gap: Ints,
    sequence: Ints,
    position: Ints,
    out: Bytes,
) -> None:
    """`offsets` is where each window starts in `data`. Fill those from `low` to under `high`."""
    flank = out.shape[1] // 2
    for site in range(position.size):
        s = sequence[site]
        if s < 0 or not low <= offsets[site] < high:
            continue
        left = int(position[site]) - 1 - flank
        gap, end = first_gap[s], first_gap[s + 1]
        origin, above = offsets[site] - max(left, 0) // 4, end
        while gap < above:  # to the first gap that ends beyond `left`
            middle = (gap + above) // 2
            if gaps[1, middle] <= left:
                gap = middle + 1
            else:
                above = middle
        for at in range(max(left, 0), min(left + 2 * flank + 1, lengths[s])):
            while gap < end and gaps[1, gap] <= at:
                gap += 1
            if gap == end or at < gaps[0, gap]:
                out[site, at - left] = _base(data, 4 * origin + at)


@kernel
def _pack(letters: Bytes) -> tuple[Bytes, Ints]:
    """The packed bases, and the positions at which runs of N start and end, in turn."""
    packed = np.zeros((letters.size + 3) // 4, np.uint8)
    edges = [0][:0]
    in_gap = False
    for at in range(letters.size):
        code = _PACKED[letters[at]]
        if (code == UNKNOWN_BASE) != in_gap:
            in_gap = not in_gap
            edges.append(at)
        packed[at // 4] |= (code & 3) << 6 - 2 * (at % 4)
    if in_gap:
        edges.append(letters.size)
    return packed, np.array(edges)


def write_twobit(sequences: Iterable[tuple[str, bytes | bytearray]], out: BinaryIO) -> None:
    """Write named sequences. Letters other than ACGT become N, and letter case is not kept."""
    index = []
    with tempfile.TemporaryFile() as body:
        for name, letters in sequences:
            packed, edges = _pack(np.frombuffer(letters, np.uint8))
            index.append((name.encode(), body.tell()))
            gaps = [len(edges) // 2], edges[::2], edges[1::2] - edges[::2]
            body.write(np.concatenate([[len(letters)], *gaps, [0, 0]]).astype("<u4").tobytes())
            body.write(packed.tobytes())
        names = sum(1 + len(name) for name, _ in index)
        is_long = 16 + names + 4 * len(index) + body.tell() >= 2**32
        offset = struct.Struct("<Q" if is_long else "<I")
        out.write(struct.pack("<IIII", _MAGIC, is_long, len(index), 0))
        for raw, at in index:
            out.write(bytes([len(raw)]) + raw)
            out.write(offset.pack(16 + names + offset.size * len(index) + at))
        body.seek(0)
        shutil.copyfileobj(body, out, 1 << 20)
