"""What the sampler's kernels share."""

from typing import NamedTuple

import numpy as np

from sigatlas.kernels import Floats, Ints, Singles

NOISE = np.array([0.01, 0.03, 0.05, 0.07, 0.1, 0.13, 0.17, 0.22, 0.28, 0.35, 0.45, 0.6])
"""How far a signature's channels may stray from its profile, as coefficients of variation."""
NOISE_PRIOR = np.log([3, 1, 1, 1, 1, 1, 1, 1, 1, 0.5, 0.25, 0.1])
MOST = 40
"""Signatures in one sample."""


class Prior(NamedTuple):
    """A mixture over kinds of tumour. Given the kind, groups of signatures are independent."""

    empty: Floats
    """(kinds,) the log probability of that kind with no signature at all."""
    odds: Floats
    """(2, signatures, kinds) of adding a signature: to none of its group, and to some."""
    group: Ints
    size: Floats
    """(signatures,) the mean of a present exposure's logarithm, up to a common constant."""
    precision: Floats
    """(signatures,) 1 over its variance."""
    overall: Floats
    """(signatures,) the probability of each, over all the kinds."""


class Chain(NamedTuple):
    """`active[:n]` are present. Arrays marked * are in that order."""

    w: Singles  # the profiles, and below them the background's mutations
    y: Singles
    active: Ints
    place: Ints  # of each signature in `active`, or -1
    members: Ints  # how many of each group are present
    kinds: Floats  # (2, kinds): their probabilities, now and after the proposed move
    x: Floats  # * exposures
    moved: Floats  # * the same after the move, with the newcomer last
    shift: Floats  # * what each gives up for one mutation of the newcomer
    model: Singles
    proposed: Singles
    residual: Singles
    r: Singles  # each channel's negative binomial size, which is `breadth` over the noise squared
    breadth: Floats  # the effective number of signatures that make each channel
    blind: Singles  # (patterns, channels): the part of a residual that the bias would explain
    gram: Floats  # the stand-in's precision
    linear: Floats  # and its linear term
    mode: Floats  # * of the stand-in
    inverse: Floats  # ** of `gram`
    usual: Floats  # each signature's exposure when present. The stand-in pulls it there.
    expected: Floats  # the same, by the prior alone
    picks: Floats  # (signatures + 1, signatures): cumulative chances of a swap, and of a birth
    appeal: Floats  # (3, signatures): births' summed odds, their number, and recent presence
