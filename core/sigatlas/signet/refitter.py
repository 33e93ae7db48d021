"""SigNet's Refitter, ErrorFinder and Detector (Serrano et al. 2023, Methods)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sigatlas.catalogue import Catalogue
from sigatlas.files import Progress, no_progress
from sigatlas.fitting.bootstrap import fit_replicates
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.kl import divergence, solve
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet
from sigatlas.signet.networks import Network, load_network
from sigatlas.signet.posterior import CUTOFF, Summary, summarise

FAMILIAR = 0.5
"""A sample whose familiarity is under this is unfamiliar."""

# The 99th percentile of chi-square with 95 degrees of freedom.
_MOST_DEVIANCE = 130
# On simulated random mixes, replicates alone hold 91% of the true weights. This makes it 95%.
_WIDENING = 1.15
_BLOCK = 2_048


@dataclass(frozen=True)
class SignetFit(Fit):
    """What is unassigned is the paper's unknown: the sum of the weights up to 0.01."""

    presence: Floats
    """The probability that a signature made over 1% of the mutations. NaN with no mutations."""
    familiarity: Floats
    """(samples,) from 0 to 1: the expected share of the mutations that come from a mix of
    signatures like a training tumour's. NaN with no mutations."""
    by_likelihood: Bools
    """(samples,) whether the likelihood fit took the network's place."""

    @property
    def chances(self) -> Floats:
        return self.presence

    def _limits(self, rows: slice, rivals: Bools) -> Floats:
        """The network doubts a small share of a rare signature, however many the mutations."""
        return 1.2 * super()._limits(rows, rivals) + 0.06

    @cached_property
    def is_unfamiliar(self) -> Bools:
        return self.familiarity < FAMILIAR


def fit_signet(
    catalogue: Catalogue,
    options: FitOptions = FitOptions(),  # noqa: B008 (it is frozen)
    *,
    factors: Floats | None = None,
    organs: Sequence[str | None] | None = None,
    network: Network | None = None,
    progress: Progress = no_progress,
) -> SignetFit:
    """Refit each sample with the network's own signatures, which by default are COSMIC v3.1's.

    `factors` (channels,) is each channel's sites in what was sequenced, over those in the whole
    genome, on any scale. Of `options` it uses `organ`, unless `organs` gives each sample's, and for
    a likelihood fit `bootstraps` and `seed`. With few mutations the answer leans on what the
    training tumours were like.
    """
    network = network or load_network("refitter")
    signatures = network.signatures.rescaled(factors)
    signatures.check_class(catalogue.type)
    counts, totals = catalogue.counts, catalogue.totals
    n, organs = len(counts), organs or [options.organ] * len(counts)
    shares, familiarity = run_refitter(network, counts, factors, organs, progress)

    presence = shares[-1]
    presence[totals == 0] = familiarity[totals == 0] = np.nan
    by_likelihood = (familiarity < FAMILIAR) & (totals >= network.facts["likelihood_from"])
    for row in np.flatnonzero(by_likelihood):
        progress(row / n, "Fitting unfamiliar samples by likelihood")
        by_likelihood[row] = _is_exact_mix(counts[row], signatures)
        if by_likelihood[row]:
            shares[:, row] = fit_likelihood(counts[row], signatures, options)
    exposures, lower, upper = shares[:3] * totals[:, None]
    return SignetFit(
        catalogue, signatures, exposures, lower, upper, presence, familiarity, by_likelihood
    )


def run_refitter(
    network: Network,
    counts: Ints,
    factors: Floats | None,
    organs: Sequence[str | None],
    progress: Progress = no_progress,
) -> tuple[Floats, Floats]:
    """The network's own answer: the fields of a `Summary`, stacked, and the familiarities.

    `factors` may have a row for each sample.
    """
    n, codes = len(counts), {organ: network.organ_code(organ) for organ in set(organs)}
    factors = np.ones(counts.shape[1]) if factors is None else factors
    factors = np.broadcast_to(factors / factors.max(axis=-1, keepdims=True), counts.shape)
    sizes = np.log10(np.maximum(counts.sum(axis=1), 1))
    prices = np.exp(np.interp(sizes, *network.facts["log_prices"]))
    shares = np.zeros((len(Summary._fields), n, len(network.signatures.members)))
    familiarity = np.zeros(n)
    for start in range(0, n, _BLOCK):
        progress(start / n, "Fitting signatures")
        rows = slice(start, start + _BLOCK)
        organ = np.array([codes[each] for each in organs[rows]])
        chances, roots, familiarity[rows] = network.run(
            counts=counts[rows], factors=factors[rows], organ=organ
        )
        shares[:, rows] = summarise(chances, roots, prices[rows])
    return shares, familiarity


def _is_exact_mix(counts: Ints, signatures: SignatureSet) -> bool:
    """Whether sampling noise explains all that the best mix leaves. Where it does not, a
    likelihood fit spends spurious signatures on the rest, and the network does better."""
    model = solve(signatures.profiles, counts[None]).exposures[0] @ signatures.profiles
    return bool(2 * divergence(counts, model) < _MOST_DEVIANCE)


def fit_likelihood(counts: Ints, signatures: SignatureSet, options: FitOptions) -> Summary:
    """One sample's KL optimum, with intervals and probabilities from its bootstrap replicates."""
    shares = fit_replicates(counts, signatures, options).exposures / max(counts.sum(), 1)
    best, replicates = shares[0], shares[1:]
    # Absent signatures cannot fall under 0, so they draw mutations away from the present ones.
    # Replicates repeat that shift, and the truth lies as far on its other side.
    low, high = np.quantile(replicates, [0.025, 0.975], axis=0)
    reach = _WIDENING * np.maximum(np.abs(high - best), np.abs(best - low))
    return Summary(
        np.where(best > CUTOFF, best, 0),
        np.where(best > CUTOFF, np.maximum(best - reach, 0), 0),
        np.minimum(best + reach, 1),
        (replicates > CUTOFF).mean(axis=0),
    )
