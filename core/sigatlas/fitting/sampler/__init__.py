"""Draws from the posterior of one sample's set of signatures and their exposures.

The model is in docs/sparse.md. The sampler is reversible-jump MCMC (Green 1995).
"""

from typing import NamedTuple

import numpy as np

from sigatlas.fitting.detection import RIVAL
from sigatlas.fitting.kl import solve
from sigatlas.fitting.resampling import stream
from sigatlas.fitting.sampler.moves import walk
from sigatlas.fitting.sampler.state import MOST, NOISE, Chain, Prior
from sigatlas.fitting.sampler.tuning import tune
from sigatlas.kernels import Floats, Ints

__all__ = ["Draws", "Prior", "draw"]

_ROUNDS = 5  # of the burn-in, which is a quarter as long as the rest
_LANES = 32  # Channels are padded to whole vector registers.
_BACKGROUND = 1e-4  # A share that is spread evenly, so that no channel is impossible.
# Part of a real bias looks like signatures, and so is not in the residual that it is sized by.
# The bias is taken as so many times larger, and an unlikely signature pays so many nats more.
_CAUTION, _PENALTY = 1.5, 3.0
# The kernels use single floats. Beside the least noise, more mutations would tell no more.
_MOST_MUTATIONS = 1e6
# Set on the training donors, so that nine in ten signatures are found at their detection limit.
_MARGIN = 1.3


class Draws(NamedTuple):
    exposures: Floats
    """(draws, signatures). Each row sums to the mutations in channels that a signature reaches."""
    noise: float
    """How far channels stray from the profiles, as a coefficient of variation."""
    bias: float
    """The size of the systematic departure, where 1 is usual in real tumours."""
    findable: Floats
    """(signatures,) about the exposure from which each would be found, if counts were normal."""


def _padded(values: Floats, channels: Ints, kind: type = np.float32) -> Floats:
    out: Floats = np.zeros((*values.shape[:-1], -(-len(channels) // _LANES) * _LANES), kind)
    out[..., : len(channels)] = values[..., channels]
    return out


def _chain(profiles: Floats, y: Floats, start: Floats, prior: Prior, patterns: int) -> Chain:
    (k, width), total = profiles.shape, float(y.sum())
    background = np.full((1, width), _BACKGROUND * total / width, np.float32)
    w = np.vstack([profiles * (profiles > 1e-12), background])  # Denormal numbers are slow.
    present = np.argsort(-start, kind="stable")[: min(np.count_nonzero(start), MOST)]
    active, place = np.zeros(MOST + 1, np.int64), np.full(k, -1)
    x, moved, shift, mode = np.zeros((4, MOST + 1))
    active[: len(present)], place[present] = present, np.arange(len(present))
    x[: len(present)] = start[present]
    model, proposed, residual, r = np.zeros((4, width), np.float32)
    expected = total * np.minimum(np.exp(prior.size), 0.5)
    return Chain(
        w, y.astype(np.float32), active, place, np.zeros(k, np.int64),
        np.zeros((2, len(prior.empty))), x, moved, shift, model, proposed, residual, r,
        np.zeros(width), np.zeros((patterns, width), np.float32), np.zeros((k, k)), np.zeros(k),
        mode, np.zeros((MOST + 1, MOST + 1)), 0.5 * expected, expected, np.zeros((k + 1, k)),
        np.repeat([[0.1], [1.0], [0.0]], k, axis=1),
    )  # fmt: skip


def _errors(chain: Chain, recent: Floats) -> Floats:
    """Each exposure's standard error by the stand-in, beside the others that the draws have."""
    rivals = np.flatnonzero((recent > 0).mean(axis=0) > RIVAL)
    inverse, overlaps = np.linalg.inv(chain.gram[rivals][:, rivals]), chain.gram[rivals]
    precisions = chain.gram.diagonal() - (overlaps * (inverse @ overlaps)).sum(axis=0)
    precisions[rivals] = 1 / inverse.diagonal()
    return np.asarray((precisions - chain.usual**-2).clip(1e-100) ** -0.5)


def draw(
    counts: Ints, profiles: Floats, prior: Prior, patterns: Floats, *, draws: int, seed: int
) -> Draws:
    """`patterns` (a multiple of 4, channels) are the ways in which real spectra depart from their
    mixes, in logarithms. The random stream depends on the seed and the counts alone."""
    channels, k = np.flatnonzero(profiles.any(axis=0)), len(profiles)
    total = int(counts[channels].sum())
    if not total:
        return Draws(np.zeros((draws, k)), np.nan, np.nan, np.zeros(k))
    y = counts.astype(np.float64) * min(1.0, _MOST_MUTATIONS / total)
    recent = solve(profiles, y[None]).exposures
    recent[recent < 1e-9] = 0
    chain = _chain(
        _padded(profiles, channels), _padded(y, channels), recent[0], prior, len(patterns)
    )
    patterns = _padded(patterns, channels, np.float64)
    first, level, apart = int(stream(counts, seed)[0] >> 33), len(NOISE) // 2, 12 + min(k, 150) // 8
    bias = 1.0 if len(patterns) else 0.0
    unlikely = (1 - prior.overall) ** 2 / ((1 - prior.overall) ** 2 + prior.overall**2)
    wary = prior._replace(odds=prior.odds * np.exp(-_PENALTY * unlikely)[:, None])
    for turn in range(_ROUNDS + 1):
        # Caution waits until the bias is settled, or it would make its own evidence.
        is_settled = turn >= _ROUNDS - 1
        caution = _CAUTION if is_settled else 1.0
        bias = tune(chain, recent, patterns, level, bias, 1 < turn < _ROUNDS, caution)
        recent = np.zeros((draws if turn == _ROUNDS else -(-draws // (4 * _ROUNDS)), k))
        used, odds = len(patterns) if bias else 0, wary if bias and is_settled else prior
        level, squares = walk(chain, odds, used, level, apart, first + turn, recent)
    # In standard errors: enough to overcome the prior, and more for power.
    evidence = -np.log(prior.overall) + (_PENALTY * unlikely if bias else 0)
    findable = (
        _errors(chain, recent) * (np.sqrt(2 * evidence + 4) + 1.7) * _MARGIN * total / y.sum()
    )
    return Draws(recent * (total / recent.sum(axis=1, keepdims=True)), squares**0.5, bias, findable)
