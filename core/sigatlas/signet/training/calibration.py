"""Settle, on fresh simulated samples, how wide intervals are and when the likelihood fit leads."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch

from sigatlas.fitting.kl import solve
from sigatlas.kernels import Floats, Singles
from sigatlas.signet.posterior import CUTOFF, summarise
from sigatlas.signet.refitter import FAMILIAR
from sigatlas.signet.training.network import Refitter
from sigatlas.signet.training.simulation import Batch, Recipe, Simulator

COVERAGE = 0.95

_LOG_MUTATIONS = np.arange(0, 6.25, 0.5)
_SAMPLES = 6_000
_CLEARLY = 0.9
_NEVER = 10**18


def _outputs(network: Refitter, batch: Batch) -> list[Singles]:
    counts, factors = (torch.tensor(values).float() for values in (batch.counts, batch.factors))
    with torch.no_grad():
        return [each.numpy() for each in network(counts, factors, torch.tensor(batch.organ))]


def _log_price(network: Refitter, batch: Batch) -> float:
    """The lowest price of a miss at which the intervals hold `COVERAGE` of the present weights."""
    chances, roots, _ = _outputs(network, batch)
    truth, present = (
        batch.weights,
        (batch.weights > CUTOFF) & batch.counts.any(axis=1, keepdims=True),
    )
    low, high = -6.0, 4.0
    for _ in range(10):
        middle = (low + high) / 2
        found = summarise(chances, roots, np.full(len(truth), np.exp(middle)))
        if ((found.lower <= truth) & (truth <= found.upper))[present].mean() < COVERAGE:
            low = middle
        else:
            high = middle
    return high


def _errors(network: Refitter, batch: Batch, profiles: Floats) -> dict[str, float]:
    """The network's and the likelihood fit's mean error, where the Detector objects."""
    chances, roots, familiarity = _outputs(network, batch)
    rows = np.flatnonzero(familiarity < FAMILIAR)
    if not len(rows):
        return {"network": 0.0, "likelihood": 0.0}
    ours = summarise(chances, roots, np.ones(len(chances))).weights[rows]
    best = np.array([solve(profiles, c[None]).exposures[0] / c.sum() for c in batch.counts[rows]])
    return {
        name: round(float(np.abs(weights - batch.weights[rows]).sum(axis=1).mean() / 2), 4)
        for name, weights in (("network", ours), ("likelihood", best * (best > CUTOFF)))
    }


def calibrate(network: Refitter, simulator: Simulator, recipe: Recipe) -> dict[str, Any]:
    """The facts that `fit_signet` reads, and the errors behind them."""
    plain = replace(
        recipe, spike=0, foreign=0, real=0, overdispersed=0, exome=0, regions=0, organ=0
    )
    tumours, mixes = replace(plain, random=(0, 0)), replace(plain, random=(1, 1))
    rough = replace(mixes, overdispersed=1)
    prices, errors, likelihood_from = [], [], _NEVER
    for mutations in np.rint(10**_LOG_MUTATIONS).astype(int).tolist():
        prices.append(_log_price(network, simulator.batch(_SAMPLES, tumours, mutations)))
        if mutations < 100:
            continue
        batches = [simulator.batch(_SAMPLES // 4, each, mutations) for each in (mixes, rough)]
        exact, overdispersed = (_errors(network, each, simulator.profiles) for each in batches)
        errors.append({"mutations": mutations, "exact": exact, "overdispersed": overdispersed})
        is_better = exact["likelihood"] < _CLEARLY * exact["network"]
        likelihood_from = min(likelihood_from, mutations) if is_better else _NEVER
    return {
        "log_prices": [_LOG_MUTATIONS.tolist(), prices],
        "likelihood_from": likelihood_from,
        "unfamiliar_errors": errors,
    }
