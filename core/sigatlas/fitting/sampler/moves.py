"""The moves of the chain.

A move takes one signature out, puts one in, or both, and the others shift so that the spectrum
changes least. The shift and the new exposure come from a Gaussian stand-in for the likelihood.
The exact likelihood then accepts or refuses the move, so a poor stand-in costs only time.
"""

import math

import numpy as np

from sigatlas.fitting.sampler.state import MOST, NOISE, NOISE_PRIOR, Chain, Prior
from sigatlas.kernels import Floats, Ints, Singles, inlined, kernel, subroutine

_BIRTH, _DEATH, _SWAP = 0.35, 0.2, 0.3  # The other moves redraw an exposure.
_SHAPE = 0.7  # of the gamma distribution that stands in for an exposure's prior
_f = np.float32


@inlined
def _log(value: np.float32) -> np.float32:
    """Unlike the library's, this vectorises. It is within 1e-7."""
    bits = _f(value).view(np.int32)
    power = np.int32(np.int32(bits - np.int32(0x3F3504F3)) >> np.int32(23))
    rest = np.int32(bits - np.int32(power << np.int32(23))).view(np.float32)
    z = (rest - _f(1)) / (rest + _f(1))
    q = z * z
    series = _f(2) + q * (_f(2 / 3) + q * (_f(0.4) + q * _f(2 / 7)))
    return _f(_f(power) * _f(math.log(2)) + z * series)


@inlined
def _spectrum(w: Singles, active: Ints, x: Floats, n: int, out: Singles) -> None:
    for i in range(out.size):
        out[i] = w[len(w) - 1, i]
    for a in range(n):
        j, weight = active[a], _f(x[a])
        for i in range(out.size):
            out[i] += weight * w[j, i]


@inlined
def _gain(y: Singles, r: Singles, old: Singles, new: Singles) -> float:
    """The rise in the log likelihood."""
    total = _f(0)
    for i in range(y.size):
        spread = (new[i] + r[i]) / (old[i] + r[i])
        total += y[i] * _log(new[i] / (old[i] * spread)) - r[i] * _log(spread)
    return float(total)


@inlined
def _standardise(c: Chain, model: Singles) -> None:
    """Close to the deviance residuals and never much larger, with no logarithm."""
    y, r, residual = c.y, c.r, c.residual
    for i in range(y.size):
        between = _f(1 / 3) * y[i] + _f(2 / 3) * model[i]
        residual[i] = (y[i] - model[i]) / np.sqrt(between + between * between / r[i])


@inlined
def _excused(c: Chain, model: Singles, patterns: int) -> float:
    """What integrating the bias out adds to the log likelihood, by Laplace's method."""
    if not patterns:
        return 0.0
    _standardise(c, model)
    total, blind, residual = _f(0), c.blind, c.residual
    for block in range(patterns // 4):
        first = second = third = fourth = _f(0)
        for i in range(residual.size):
            first += blind[4 * block, i] * residual[i]
            second += blind[4 * block + 1, i] * residual[i]
            third += blind[4 * block + 2, i] * residual[i]
            fourth += blind[4 * block + 3, i] * residual[i]
        total += first * first + second * second + third * third + fourth * fourth
    return 0.5 * float(total)


@inlined
def _size_prior(prior: Prior, active: Ints, x: Floats, n: int) -> float:
    """The log density of the exposures, with their common scale integrated out."""
    weight = first = second = jacobian = 0.0
    product = 1.0
    for a in range(n):
        if x[a] > 0.0:
            logarithm, precision = float(_log(_f(x[a]))), prior.precision[active[a]]
            z = logarithm - prior.size[active[a]]
            weight += precision
            first += precision * z
            second += precision * z * z
            jacobian += logarithm
            product *= precision / (2 * math.pi)
    return 0.5 * (math.log(product / weight) - second + first * first / weight) - jacobian


@inlined
def _proposal(c: Chain, j: int, precision: float, pull: float) -> tuple[float, float]:
    """The centre and relative width of an exposure, given the stand-in's terms for it."""
    precision = max(precision - c.usual[j] ** -2, 0.0)
    pull -= 1 / c.usual[j] + _SHAPE / c.expected[j]
    root = math.sqrt(pull * pull + 4 * precision * _SHAPE)
    centre = (root + pull) / (2 * precision + 1e-30) if pull > 0 else 2 * _SHAPE / (root - pull)
    return centre, 0.65 / math.sqrt(precision * centre * centre + _SHAPE)


@inlined
def _density(value: float, centre: float, width: float) -> float:
    """Of a log-logistic distribution."""
    tail = math.exp(-abs(math.log(value / centre)) / width)
    return tail / ((1 + tail) ** 2 * width * value)


@inlined
def _project(c: Chain, n: int, j: int, out: int) -> tuple[float, float]:
    """Set `shift` for newcomer `j` with place `out` gone, and give the stand-in's terms for it."""
    for a in range(n):
        c.shift[a] = 0.0
    for b in range(n):
        overlap = c.gram[j, c.active[b]]
        for a in range(n):
            c.shift[a] += overlap * c.inverse[b, a]
    if out >= 0:
        share = c.shift[out] / c.inverse[out, out]
        for a in range(n):
            c.shift[a] -= share * c.inverse[out, a]
        c.shift[out] = 0.0
    precision, pull = c.gram[j, j], c.linear[j]
    for a in range(n):
        precision -= c.shift[a] * c.gram[j, c.active[a]]
        pull -= c.shift[a] * c.linear[c.active[a]]
    return max(precision, c.usual[j] ** -2), pull


@inlined
def _border(c: Chain, n: int, precision: float, pull: float) -> None:
    """Extend `inverse` and `mode` by the newcomer that `shift` is for."""
    for a in range(n):
        share = c.shift[a] / precision
        for b in range(n):
            c.inverse[a, b] += share * c.shift[b]
        c.inverse[a, n] = c.inverse[n, a] = -share
        c.mode[a] -= share * pull
    c.inverse[n, n], c.mode[n] = 1 / precision, pull / precision


@inlined
def _drop(c: Chain, n: int, out: int) -> None:
    """Take place `out` from `inverse` and `mode`, leaving zeros."""
    for a in range(n):
        if a != out:
            share = c.inverse[out, a] / c.inverse[out, out]
            for b in range(n):
                c.inverse[a, b] -= share * c.inverse[out, b]
            c.mode[a] -= share * c.mode[out]
    for a in range(n):
        c.inverse[out, a] = c.inverse[a, out] = 0.0


@inlined
def _close(c: Chain, last: int, out: int) -> None:
    """Move the last place into the gap at `out`."""
    c.place[c.active[out]] = -1
    if out != last:
        for a in range(last):
            c.inverse[out, a] = c.inverse[a, out] = c.inverse[last, a]
        c.inverse[out, out] = c.inverse[last, last]
        c.active[out], c.x[out], c.mode[out] = c.active[last], c.x[last], c.mode[last]
        c.place[c.active[out]] = out


@inlined
def _pick(picks: Floats, row: int) -> int:
    u, low, size = np.random.random(), 0, picks.shape[1]
    while size > 1:
        half = size // 2
        low += half * (picks[row, low + half - 1] <= u)
        size -= half
    return low


@inlined
def _chance(picks: Floats, row: int, j: int) -> float:
    return float(picks[row, j] - (picks[row, j - 1] if j else 0.0))


@inlined
def _set_odds(c: Chain, prior: Prior, leaving: int, j: int) -> float:
    """How much likelier the prior finds the new set. Leaves the kinds' new weights."""
    total = 0.0
    for kind in range(c.kinds.shape[1]):
        c.kinds[1, kind] = c.kinds[0, kind]
    if leaving >= 0:
        table = int(c.members[prior.group[leaving]] > 1)
        for kind in range(c.kinds.shape[1]):
            c.kinds[1, kind] /= prior.odds[table, leaving, kind]
    if j >= 0:
        is_kin = leaving >= 0 and prior.group[leaving] == prior.group[j]
        table = int(c.members[prior.group[j]] > is_kin)
        for kind in range(c.kinds.shape[1]):
            c.kinds[1, kind] *= prior.odds[table, j, kind]
    for kind in range(c.kinds.shape[1]):
        total += c.kinds[1, kind]
    return total


@inlined
def _adopt_kinds(c: Chain, total: float) -> None:
    for kind in range(c.kinds.shape[1]):
        c.kinds[0, kind] = c.kinds[1, kind] / total


@inlined
def _choose(c: Chain, n: int) -> tuple[int, int, float]:
    """The place to empty and the signature to put in, either of which may be -1, and the chance of
    choosing the way back over that of choosing this move."""
    k, u, out = len(c.place), np.random.random(), int(np.random.random() * n)
    leaving = c.active[out]
    if u < _BIRTH:
        j = _pick(c.picks, k)
        if c.place[j] >= 0:
            return c.place[j], j, 1.0
        return -1, j, (n < MOST) * _DEATH / (n + 1) / (_BIRTH * _chance(c.picks, k, j))
    if u < _BIRTH + _DEATH:
        return out, -1, (n > 1) * _BIRTH * _chance(c.picks, k, leaving) * n / _DEATH
    if u < _BIRTH + _DEATH + _SWAP:
        j = _pick(c.picks, leaving)
        return out, j, _chance(c.picks, j, leaving) / _chance(c.picks, leaving, j)
    return out, leaving, 1.0


@inlined
def _propose(c: Chain, n: int, out: int, j: int) -> tuple[float, float, float]:
    """Set `moved`. It gives the proposals' ratio, and the stand-in's terms for the newcomer."""
    ratio = precision = pull = centre = width = 1.0
    if out >= 0:
        precision = 1 / c.inverse[out, out]
        pull = c.mode[out] * precision
        for a in range(n):
            c.shift[a] = -c.inverse[out, a] * precision
            c.moved[a] += c.x[out] * c.shift[a]
        c.moved[out] = c.shift[out] = 0.0
        centre, width = _proposal(c, c.active[out], precision, pull)
        ratio = _density(c.x[out], centre, width)
    if j >= 0:
        if c.place[j] < 0:
            precision, pull = _project(c, n, j, out)
            centre, width = _proposal(c, j, precision, pull)
        u = 1e-12 + (1 - 2e-12) * np.random.random()
        value = centre * math.exp(width * math.log(u / (1 - u)))
        ratio *= width * value / (u * (1 - u))
        for a in range(n):
            c.moved[a] -= value * c.shift[a]
        c.active[n] = j
        c.moved[n if c.place[j] < 0 else out] = value
    return ratio, precision, pull


@inlined
def _change_set(
    c: Chain, prior: Prior, n: int, out: int, j: int, terms: tuple[float, float]
) -> int:
    if out >= 0:
        _drop(c, n, out)
        c.members[prior.group[c.active[out]]] -= 1
    if j >= 0:
        _border(c, n, terms[0], terms[1])
        c.members[prior.group[j]] += 1
        c.place[j] = n
        n += 1
    if out >= 0:
        n -= 1
        _close(c, n, out)
    return n


@subroutine
def _walk(c: Chain, prior: Prior, n: int, patterns: int, steps: int) -> int:
    density = _size_prior(prior, c.active, c.x, n) + _excused(c, c.model, patterns)
    for _ in range(steps):
        out, j, chances = _choose(c, n)
        if not chances:
            continue
        for a in range(n):
            c.moved[a] = c.x[a]
        ratio = odds = precision = pull = 1.0
        other = c.place[j] if j >= 0 else -1
        if other >= 0 and other != out:  # Both are present, so they share out their sum anew.
            both, u = c.x[out] + c.x[other], np.random.random()
            c.moved[out], c.moved[other], chances = both * u, both * (1 - u), 1.0
        else:
            ratio, precision, pull = _propose(c, n, out, j)
        size, gone, is_possible = n + (j >= 0 > other), out if other < 0 else -1, True
        for a in range(size):
            is_possible &= (1e-20 < c.moved[a] < 1e20) | (a == gone)
        if out < 0:
            c.appeal[1, j] += 1
        if not is_possible:
            continue
        if other < 0:
            odds = _set_odds(c, prior, c.active[out] if out >= 0 else -1, j)
        _spectrum(c.w, c.active, c.moved, size, c.proposed)
        new_density = _size_prior(prior, c.active, c.moved, size)
        new_density += _excused(c, c.proposed, patterns)
        rise = _gain(c.y, c.r, c.model, c.proposed) + new_density - density
        ratio *= odds * math.exp(min(max(rise, -600.0), 600.0))
        if out < 0:
            c.appeal[0, j] += min(ratio, 1.0)
        if np.random.random() < ratio * chances:
            density = new_density
            for i in range(c.model.size):
                c.model[i] = c.proposed[i]
            for a in range(size):
                c.x[a] = c.moved[a]
            if other < 0:
                _adopt_kinds(c, odds)
                n = _change_set(c, prior, n, out, j, (precision, pull))
    return n


@subroutine
def _noise_fit(c: Chain, level: int, patterns: int, constants: Floats) -> float:
    """The log posterior of a level of noise. `constants` caches what no exposure changes."""
    scale = NOISE[level] ** -2
    if constants[level] == 0.0:
        constants[level] = NOISE_PRIOR[level]
        for i in range(c.breadth.size):
            r = scale * c.breadth[i]
            constants[level] += math.lgamma(c.y[i] + r) - math.lgamma(r) + r * math.log(r)
    total = constants[level]
    for i in range(c.breadth.size):
        total -= (c.y[i] + scale * c.breadth[i]) * math.log(c.model[i] + scale * c.breadth[i])
        c.r[i] = scale * c.breadth[i]
    return float(total) + _excused(c, c.model, patterns)


@subroutine
def _renew_noise(c: Chain, level: int, patterns: int, constants: Floats) -> int:
    other = level + (1, -1, 2, -2)[int(4 * np.random.random())]
    if 0 <= other < len(NOISE):
        rise = _noise_fit(c, other, patterns, constants)
        rise -= _noise_fit(c, level, patterns, constants)
        level = other if math.log(1 - np.random.random()) < rise else level
    for i in range(c.breadth.size):
        c.r[i] = c.breadth[i] / NOISE[level] ** 2
    return level


@kernel
def walk(
    c: Chain, prior: Prior, patterns: int, level: int, apart: int, seed: int, out: Floats
) -> tuple[int, float]:
    """Fill `out` (draws, signatures) with exposures that are `apart` moves from each other.

    It gives the last level of noise, and the mean of the noise's square.
    """
    np.random.seed(seed)
    n, constants, squares = 0, np.zeros(len(NOISE)), 0.0
    for kind in range(len(prior.empty)):
        c.kinds[0, kind] = math.exp(prior.empty[kind])
    for j in range(len(c.place)):
        c.members[j] = 0
        n += c.place[j] >= 0
    for a in range(n):
        j = c.active[a]
        _adopt_kinds(c, _set_odds(c, prior, -1, j))
        c.members[prior.group[j]] += 1
        precision, pull = _project(c, a, j, -1)
        _border(c, a, precision, pull)
    _spectrum(c.w, c.active, c.x, n, c.model)
    for at in range(len(out)):
        n = _walk(c, prior, n, patterns, apart)
        if at < 20 or at % 5 == 0:
            level = _renew_noise(c, level, patterns, constants)
        squares += NOISE[level] ** 2
        for a in range(n):
            out[at, c.active[a]] = c.x[a]
    _standardise(c, c.model)
    return level, squares / len(out)
