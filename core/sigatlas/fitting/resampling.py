"""Bootstrap replicates of a catalogue: exact multinomial draws, many times NumPy's speed.

Independent Poisson counts are multinomial given their sum. So each channel is drawn from a
Poisson table that all replicates share, with means that sum to a little under the total. A draw
that overshoots is thrown away, and the mutations still missing are added one at a time.

The generator is SplitMix64 (Steele, Lea and Flood 2014), so a seed means the same replicates
under every NumPy version.
"""

import hashlib
import math

import numpy as np

from sigatlas.kernels import Floats, Ints, kernel, subroutine

# Under the total by this many standard deviations, about one draw in fifteen overshoots.
_MARGIN = 1.5
# Tables reach this many standard deviations each way. The mass beyond is under 1e-15.
_REACH = 8.0


def resample(counts: Ints, replicates: int, *, seed: int) -> Floats:
    """(1 + replicates, channels): `counts` itself, then redraws with the same total.

    The random stream depends on the seed and the counts alone, never on a sample's name or its
    place in a cohort. Asking for more replicates extends the same series.
    """
    counts = np.ascontiguousarray(counts, dtype="<i8")
    return _draw(counts, replicates, stream(counts, seed))


def stream(counts: Ints, seed: int) -> Ints:
    """The 64 bits that start a sample's random numbers."""
    text = b"%d:" % seed + np.ascontiguousarray(counts, dtype="<i8").tobytes()
    return np.frombuffer(hashlib.blake2b(text, digest_size=8).digest(), dtype="<u8").copy()


@subroutine
def _uniform(state: Ints) -> float:
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    z = state[0]
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    z ^= z >> np.uint64(31)
    return float(np.int64(z >> np.uint64(11))) * 2.0**-53


@subroutine
def _index(table: Floats, guide: Ints, start: int, size: int) -> None:
    """Turn the weights at `table[start:start + size]` into a distribution that `_pick` inverts."""
    total = 0.0
    for i in range(start, start + size):
        total += table[i]
        table[i] = total
    filled, scale = 0, size / total
    for i in range(start, start + size):
        table[i] = table[i] * scale if table[i] < total else size
        while filled < table[i] and filled < size:
            guide[start + filled] = i
            filled += 1


@subroutine
def _pick(table: Floats, guide: Ints, start: int, size: int, state: Ints) -> int:
    u = _uniform(state) * size
    i = guide[start + int(u)]
    i += table[i] <= u
    while table[i] <= u:
        i += 1
    return int(i) - start


@kernel
def _draw(counts: Ints, replicates: int, state: Ints) -> Floats:
    channels = counts.size
    total = 0
    out = np.zeros((replicates + 1, channels))
    for c in range(channels):
        total += counts[c]
        out[0, c] = counts[c]
    # Few mutations are quicker to place one at a time.
    share = 1.0 - _MARGIN / math.sqrt(total) if total > 2 * channels else 0.0

    # Table 0 picks a channel. Table c + 1 picks channel c's count, from `lowest[c]` upwards.
    lowest = np.zeros(channels, np.int64)
    starts = np.zeros(channels + 2, np.int64)
    starts[1] = channels
    for c in range(channels):
        mean = share * counts[c]
        reach = _REACH * math.sqrt(mean)
        lowest[c] = max(int(mean - reach), 0)
        size = int(mean + reach) + 12 - lowest[c] if mean > 0.0 else 0
        starts[c + 2] = starts[c + 1] + size
    if total == 0:
        return out
    table = np.empty(starts[-1])
    guide = np.empty(starts[-1], np.int64)
    for c in range(channels):
        table[c] = counts[c]
    _index(table, guide, 0, channels)
    for c in range(channels):
        start, size = starts[c + 1], starts[c + 2] - starts[c + 1]
        mean, weight = share * counts[c], 1.0
        for i in range(size):
            table[start + i] = weight
            weight *= mean / (lowest[c] + i + 1)
        if size:
            _index(table, guide, start, size)

    for row in range(1, replicates + 1):
        drawn = total + 1 if share else 0
        while drawn > total:
            drawn = 0
            for c in range(channels):
                start, size = starts[c + 1], starts[c + 2] - starts[c + 1]
                if size:
                    count = lowest[c] + _pick(table, guide, start, size, state)
                    out[row, c] = count
                    drawn += count
        for _ in range(total - drawn):
            out[row, _pick(table, guide, 0, channels, state)] += 1.0
    return out
