"""SigNet's Generator (Serrano et al. 2023, Methods): simulated tumours with known exposures."""

from dataclasses import dataclass

import numpy as np

from sigatlas.catalogue import Catalogue
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Floats
from sigatlas.signet.networks import Network, load_network


@dataclass(frozen=True)
class Simulated:
    truth: Fit
    """The catalogues, and how many mutations were drawn from each signature."""
    weights: Floats
    """(samples, signatures): the shares that they were drawn with."""
    organs: list[str | None]


def generate(
    count: int,
    *,
    organ: str | None = None,
    mutations: int | None = None,
    factors: Floats | None = None,
    seed: int = 1,
    network: Network | None = None,
) -> Simulated:
    """Decode weights, choose each tumour's number of mutations, and draw them.

    Without an organ, organs come as often as in training. `factors` (channels,) is each channel's
    sites in what is sequenced over those in the genome. It scales a chosen number of mutations
    too, but not one that `mutations` fixes.
    """
    network = network or load_network("generator")
    facts, genome, rng = network.facts, network.signatures, np.random.default_rng(seed)
    codes = rng.choice(len(facts["organ_shares"]), count, p=facts["organ_shares"])
    if network.organ_code(organ):
        codes[:] = network.organ_code(organ)
    shape = (count, len(genome.members))
    decoded, ranges = network.run(
        latent=rng.standard_normal((count, facts["latent"])),
        uniform=rng.random(shape),
        normal=rng.standard_normal(shape),
        organ=codes,
    )
    weights = decoded * (1.0 if factors is None else genome.profiles @ factors)
    weights = weights.astype(np.float64)
    yields = weights.sum(axis=1)
    weights /= yields[:, None]

    edges = np.array(facts["log_mutations"])
    chosen = (ranges.cumsum(axis=1)[:, :-1] < rng.random((count, 1))).sum(axis=1)
    totals = np.ceil(yields * 10 ** rng.uniform(edges[chosen], edges[chosen + 1]))
    exposures = rng.multinomial(
        totals.astype(np.int64) if mutations is None else mutations, weights
    )
    signatures = genome.rescaled(factors)
    counts = np.zeros((count, len(genome.type.labels)), np.int64)
    for column, profile in zip(exposures.T, signatures.profiles, strict=True):
        rows = np.flatnonzero(column)
        counts[rows] += rng.multinomial(column[rows], profile)

    names = [f"simulated_{number + 1}" for number in range(count)]
    truth = Fit.exact(Catalogue(genome.type, names, counts), signatures, exposures.astype(float))
    organs = [None, *network.organs]
    return Simulated(truth, weights, [organs[code] for code in codes])
