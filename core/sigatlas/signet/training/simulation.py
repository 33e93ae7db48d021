"""Fresh labelled samples for every training step, varied from the training tumours.

The variation is what keeps a network from learning its few thousand tumours by heart.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sigatlas.channels import SBS96
from sigatlas.fitting.experience import come_together
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.reference.bundled import abundances
from sigatlas.reference.territory import NO_SITES
from sigatlas.reference.tumours import Tumours

_TRINUCLEOTIDES, _CONTEXT = np.unique(
    [label[0] + label[2] + label[6] for label in SBS96.labels], return_inverse=True
)
_FIRST_CHANNEL = np.unique(_CONTEXT, return_index=True)[1]
_SUBSTITUTION = np.arange(len(SBS96.labels)) // 16
_GC = np.array([each.count("C") + each.count("G") for each in _TRINUCLEOTIDES])
_CPG = np.array(["CG" in each for each in _TRINUCLEOTIDES])


@dataclass(frozen=True)
class Recipe:
    """A jitter or a noise is the spread of a logarithm. The rest are shares of the samples."""

    jitter: float = 0.6
    joint_jitter: float = 0.8
    """For signatures that come together, such as SBS2 and SBS13."""
    gain: float = 0.15
    """Another tumour's other signatures are added."""
    loss: float = 0.05
    """Those that another tumour lacks are taken away."""
    dropout: float = 0.008
    """This is for each signature."""
    takeover: float = 0.06
    """One process swamps the rest, as in a hypermutated tumour."""
    shallow: float = 0.1
    """How much of the variation above applies at 50 mutations or fewer."""
    spike: float = 0.05
    """Any one signature is added, so that those which no tumour has stay detectable."""
    random: tuple[float, float] = (0.02, 0.07)
    """With few mutations and with many, a random mix takes the tumour's place. One in five of
    these is two such mixes together."""
    foreign: float = 0.005
    """A process that is no signature at all is added. Only the Detector learns from these."""
    real: float = 0.18
    """The spectrum departs from the mix as that tumour's real catalogue does."""
    real_noise: float = 0.3
    whole: float = 0.2
    """Of the real ones: about as many mutations as the tumour has."""
    overdispersed: float = 0.08
    exome: float = 0.2
    regions: float = 0.25
    organ: float = 0.35


class Batch(NamedTuple):
    counts: Floats
    factors: Floats
    organ: Ints
    weights: Floats
    familiarity: Floats
    labelled: Bools
    """Whether `weights` explain the sample."""


def _shares(values: Floats) -> Floats:
    return np.asarray(values / values.sum(axis=1, keepdims=True))


def _by_depth(depths: Floats, few: float, many: float) -> Floats:
    """`few` up to 50 mutations, and `many` from 2,000."""
    return np.asarray(np.interp(np.log10(depths), [1.7, 3.3], [few, many]))


def random_mixes(rng: np.random.Generator, n: int, signatures: int) -> Floats:
    """The paper's unfamiliar samples: from 1 to 10 signatures, with uniform random weights."""
    ranks = rng.permuted(np.broadcast_to(np.arange(signatures), (n, signatures)), axis=1)
    return _shares((ranks < rng.integers(1, 11, (n, 1))) * (1 - rng.random((n, signatures))))


class Simulator:
    def __init__(self, tumours: Tumours, seed: int) -> None:
        self.tumours, self.rng = tumours, np.random.default_rng(seed)
        self.profiles = tumours.signatures.profiles
        # A donor counts once, however many specimens it has.
        _, donor, specimens = np.unique(tumours.donors, return_inverse=True, return_counts=True)
        self.odds = 1 / specimens[donor] / len(specimens)
        self.by_organ = np.argsort(tumours.organ_codes, kind="stable")
        self.organ_start = np.append(0, np.cumsum(np.bincount(tumours.organ_codes)))
        together = come_together(tumours.weights > 0)
        self.together = together / np.sqrt(together.sum(axis=0))
        self.residuals = np.zeros((len(tumours), len(SBS96.labels)))
        if tumours.catalogues is not None:
            model = tumours.weights @ self.profiles * tumours.totals[:, None]
            self.residuals = np.log((tumours.catalogues + 1) / (model + 1))

    def _some(self, n: int, share: float | Floats) -> Bools:
        return self.rng.random((n, 1)) < share

    def _any_tumours(self, n: int) -> Ints:
        return self.rng.choice(len(self.odds), n, p=self.odds)

    def _varied(self, rows: Ints, depths: Floats, recipe: Recipe) -> Floats:
        """Many mutations can tell a tumour from its nearest neighbour, so those vary the most."""
        rng, n = self.rng, len(rows)
        own, codes = self.tumours.weights[rows], self.tumours.organ_codes[rows]
        alike = self.by_organ[rng.integers(self.organ_start[codes], self.organ_start[codes + 1])]
        other = self.tumours.weights[np.where(rng.random(n) < 0.25, self._any_tumours(n), alike)]
        breadth = _by_depth(depths, recipe.shallow, 1)
        alone, jointly = rng.standard_normal((2, *own.shape), np.float32)
        jitter = recipe.jitter * alone + recipe.joint_jitter * jointly @ self.together
        weights = _shares(own * np.exp(jitter * breadth * rng.random((n, 1))))
        weights += self._some(n, recipe.gain * breadth) * (own == 0) * other * rng.random((n, 1))
        lost = self._some(n, recipe.loss * breadth) & (other == 0)
        lost |= rng.random(own.shape, np.float32) < recipe.dropout * breadth
        weights = _shares(weights * np.where(lost, 1e-6, 1))
        rows = np.flatnonzero(self._some(n, recipe.takeover * breadth))
        leads = weights[rows] * rng.random((len(rows), weights.shape[1]))
        leading = self.together[leads.argmax(axis=1)] > 0
        weights[rows] *= np.where(leading, 1, 10 ** rng.uniform(-3, -0.5, (len(rows), 1)))
        return _shares(weights)

    def _bias(self, n: int) -> Floats:
        """The logarithm of a distortion by channel, by trinucleotide and by substitution."""
        normal = self.rng.standard_normal((n, 96 + 32 + 6), np.float32)
        shared = normal[:, 96 + _CONTEXT] + normal[:, 128 + _SUBSTITUTION]
        return np.asarray(self.rng.random((n, 1)) * (normal[:, :96] + 0.5 * shared))

    def _factors(self, n: int, recipe: Recipe) -> Floats:
        """Genomes, exomes, and regions of 200 bases to 20 Mb with any GC and CpG content."""
        rng = self.rng
        genome, exome = (abundances("GRCh37", a)[_FIRST_CHANNEL] for a in ("genome", "exome"))
        kind, factors = rng.random(n), np.ones((n, len(genome)))
        exomes, regions = kind < recipe.exome, kind > 1 - recipe.regions
        factors[exomes] = exome / genome * rng.lognormal(0, 0.02, factors[exomes].shape)
        shape = (np.count_nonzero(regions), 1)
        tilt = rng.normal(0, 0.35, shape) * _GC + rng.normal(0.2, 0.5, shape) * _CPG
        tilt += rng.normal(0, 0.35, tilt.shape) * rng.random(shape)
        content = _shares(np.where(rng.random(shape) < 0.5, exome, genome) * np.exp(tilt))
        sites = rng.poisson(content * 10 ** rng.uniform(2.3, 7.3, shape))
        factors[regions] = np.maximum(sites, NO_SITES) / genome
        return np.asarray(factors / factors.max(axis=1, keepdims=True))[:, _CONTEXT]

    def _depths(self, n: int) -> Floats:
        """From 1 to a million mutations, and mostly from 10 to 25,000."""
        return np.asarray(
            10 ** np.interp(self.rng.random((n, 1)), [0, 0.04, 0.92, 1], [0, 1, 4.4, 6])
        )

    def batch(self, n: int, recipe: Recipe, mutations: float | None = None) -> Batch:
        rng, k = self.rng, len(self.profiles)
        rows, others = self._any_tumours(n), self._any_tumours(n)
        kind, factors = rng.random((n, 1)), self._factors(n, recipe)
        real, rough = kind < recipe.real, kind > 1 - recipe.overdispersed
        whole = real & self._some(n, recipe.whole) & (factors.min(axis=1, keepdims=True) == 1)
        burdens = self.tumours.totals[rows, None] * rng.lognormal(0, 0.4, (n, 1))
        depths = np.where(whole, burdens, self._depths(n))
        if mutations:
            depths[:] = mutations

        weights = self._varied(rows, depths, recipe)
        kind = rng.random((n, 1))
        random = kind > 1 - _by_depth(depths, *recipe.random)
        spiked = kind < recipe.spike + recipe.foreign
        foreign = kind[:, 0] < recipe.foreign
        first, second = (random_mixes(rng, int(random.sum()), k) for _ in range(2))
        weights[random[:, 0]] = _shares(first + second * self._some(len(second), 0.2))

        bias = self._bias(n)
        own = self.residuals[rows] * rng.uniform(0.6, 1.2, (n, 1)) + recipe.real_noise * bias
        borrowed = self.residuals[others] * np.maximum(rng.uniform(-1, 1, (n, 1)), 0) + 0.25 * bias
        spectra = _shares(weights @ self.profiles * np.exp(real * own + rough * borrowed))

        share = spiked * (0.01 + 0.7 * rng.random((n, 1)) ** 1.5)
        share[foreign] = rng.uniform(0.1, 1, share[foreign].shape)
        spike = rng.integers(k, size=n)
        added = self.profiles[spike]
        added[foreign] = rng.permuted(added[foreign], axis=1)
        spectra = (1 - share) * spectra + share * added * np.exp((real | rough) * 0.15 * bias)
        weights *= 1 - share
        weights[np.arange(n), spike] += share[:, 0]

        codes = self.tumours.organ_codes[np.where(rng.random(n) < 0.03, others, rows)]
        return Batch(
            # Given their total, Poisson counts are multinomial.
            rng.poisson(_shares(spectra * factors) * depths).astype(np.float64),
            factors,
            codes * (rng.random(n) < recipe.organ),
            _shares(weights * (factors @ self.profiles.T)),
            ((1 - share) * ~random)[:, 0],
            ~foreign,
        )
