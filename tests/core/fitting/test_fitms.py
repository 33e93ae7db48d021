import numpy as np
import pytest

from sigatlas.fitting.bootstrap import fit_bootstrap, gini
from sigatlas.fitting.diagnostics import cosine
from sigatlas.fitting.fitms import fit_fitms
from sigatlas.fitting.kl import solve
from sigatlas.options import FitOptions
from tests.support.scoring import COSMIC, catalogue, noisy

COMMON = np.isin(COSMIC.names, ["SBS1", "SBS2", "SBS5", "SBS13"])


def plain_choice(counts):
    def model(chosen):
        return solve(COSMIC.profiles[chosen], counts[None]).exposures[0] @ COSMIC.profiles[chosen]

    models = {name: model(COMMON | (np.array(COSMIC.names) == name)) for name in COSMIC.names}
    most = 0.85 * np.abs(counts - model(COMMON)).mean()
    passing = [name for name, each in models.items() if np.abs(counts - each).mean() <= most]
    return ", ".join(sorted(passing, key=lambda name: -cosine(counts, models[name]))) or None


def test_the_candidates_are_those_of_fitting_every_rare_signature():
    rng = np.random.default_rng(0)
    added = rng.choice(np.flatnonzero(~COMMON), 12)
    weights = COMMON / 4 + np.linspace(0, 0.4, 12)[:, None] * np.eye(72)[added]
    counts = np.vstack([noisy(weights, COSMIC.profiles, 3_000), np.zeros(96, int)])
    common = np.tile(COMMON, (13, 1))
    fit = fit_fitms(catalogue(counts), COSMIC, common, ~common)
    assert fit.choices["candidates"].to_list() == [*map(plain_choice, counts[:12]), None]
    assert fit.choices["rare"][0, 11].to_list() == [None, COSMIC.names[added[11]]]
    assert fit.exposures[11, added[11]] == pytest.approx(3_000 * 0.4 / 1.4, rel=0.25)
    assert ((fit.unfiltered > 0) & ~common).sum(axis=1).max() == 1


def test_the_gini_threshold_keeps_a_small_peaked_signature_and_drops_a_flat_one():
    own = COSMIC.subset(["SBS2", "SBS3", "SBS7a"])
    pairs = np.abs(own.profiles[:, None] - own.profiles[:, :, None]).sum(axis=(1, 2))
    assert gini(own.profiles) == pytest.approx(pairs / (2 * 96))
    counts = catalogue(noisy(np.array([[0.03, 0.06, 0.91]]), own.profiles, 200_000))
    fixed, scaled = (fit_bootstrap(counts, own, FitOptions(gini=each)) for each in (False, True))
    assert (fixed.exposures > 0).tolist() == [[False, True, True]]
    assert (scaled.exposures > 0).tolist() == [[True, False, True]]
