"""Detection limits, the fit test and the search of a residual."""

import numpy as np
import pytest

from sigatlas.analysis.trust import Suspects
from sigatlas.fitting.bootstrap import fit_bootstrap
from sigatlas.fitting.detection import VERDICTS, detection_limits
from sigatlas.fitting.goodness import fit_p_values, tolerance
from sigatlas.fitting.sparse import fit_sparse
from sigatlas.reference.bundled import Bundled
from sigatlas.signatures import load_set
from sigatlas.signet.refitter import fit_signet
from tests.support.scoring import COSMIC, catalogue, noisy

BASE = np.array([{"SBS1": 0.15, "SBS5": 0.65, "SBS18": 0.2}.get(n, 0) for n in COSMIC.names])
METHODS = {
    "sparse": lambda counts: fit_sparse(catalogue(counts), COSMIC),
    "signet": lambda counts: fit_signet(catalogue(counts)),
    "bootstrap": lambda counts: fit_bootstrap(catalogue(counts), COSMIC),
}


def test_with_many_mutations_a_limit_is_a_multiple_of_the_regressions_standard_error():
    total, rivals = 10**7, np.flatnonzero(BASE).tolist()
    model = total * BASE @ COSMIC.profiles
    found = detection_limits(
        COSMIC.profiles, model[None].round(), model[None], BASE[None] > 0, np.array([2e-4])
    )[0]
    model += 1e-3 * total / 96
    scaled = COSMIC.profiles / np.sqrt(model + 2e-4 * model**2)
    for j in map(COSMIC.index, ("SBS3", "SBS5", "SBS18", "SBS40")):
        rows = scaled[[j, *(each for each in rivals if each != j)]]
        error = np.linalg.inv(rows @ rows.T)[0, 0] ** 0.5
        assert found[j] == pytest.approx(6.5 * error / total, rel=0.05)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("mutations", [500, 20_000])
def test_a_signature_at_its_limit_is_found(method, mutations):
    fit = METHODS[method](noisy(BASE[None], COSMIC.profiles, mutations))
    added = np.flatnonzero((BASE == 0) & (fit.limits[0] < 0.95))
    shares = fit.limits[0, added, None]
    spiked = (1 - shares) * BASE + shares * np.eye(72)[added]
    found = METHODS[method](noisy(spiked, COSMIC.profiles, mutations)).exposures
    assert (found[np.arange(len(added)), added] > 0).mean() > 0.85


def test_few_mutations_cannot_show_that_a_signature_is_absent():
    fit = METHODS["sparse"](noisy(np.tile(BASE, (2, 1)), COSMIC.profiles, [40, 50_000]))
    words = {
        name: [VERDICTS[v] for v in fit.verdicts[:, COSMIC.index(name)]] for name in COSMIC.names
    }
    assert words["SBS3"] == words["SBS7a"] == ["cannot_tell", "absent"]
    assert words["SBS18"][1] == "present"
    assert fit.limits[1, COSMIC.index("SBS3")] > fit.limits[1, COSMIC.index("SBS13")]


@pytest.mark.parametrize("mutations", [30, 300, 30_000])
def test_the_fit_test_keeps_its_level_at_the_noise_that_it_allows(mutations):
    rng, allowed = np.random.default_rng(0), tolerance("sbs96", 96)
    model = np.tile(mutations * BASE @ COSMIC.profiles, (5_000, 1))
    counts = rng.poisson(model * rng.gamma(1 / allowed, allowed, model.shape))
    p_values = fit_p_values(counts, model, allowed)
    assert 0.002 < (p_values < 0.01).mean() < 0.025
    assert (fit_p_values(rng.poisson(model), model, allowed) < 0.01).mean() < 0.012


@pytest.mark.parametrize(("set_id", "name"), [("cosmic-3.6", "SBS60"), ("mutagens-2019", "ENU")])
def test_a_process_that_the_set_lacks_fails_the_test_and_is_named(set_id, name):
    own, other = COSMIC.subset(["SBS1", "SBS5", "SBS18"]), load_set(Bundled(), set_id)
    name = next(each for each in other.names if each.startswith(name))
    profiles = np.vstack([own.profiles, other.profiles[other.index(name)]])
    counts = noisy(np.array([[0.1, 0.3, 0.1, 0.5], [0.2, 0.6, 0.2, 0]]), profiles, 20_000)
    fit = fit_sparse(catalogue(counts), own)
    suspects = Suspects(Bundled(), fit, None)
    best = next(suspects.of(0))
    assert (fit.fits_poorly.tolist(), list(suspects.of(1))) == ([True, False], [])
    assert (best.set, best.signature, best.fit_p > 0.5) == (set_id, name, True)
    assert best.mutations == pytest.approx(10_000, rel=0.1)


def test_a_signature_that_is_surely_under_the_threshold_is_not_absent():
    own = COSMIC.subset(["SBS2", "SBS5", "SBS13"])
    fit = fit_bootstrap(catalogue(noisy(np.array([[0.02, 0.98, 0]]), own.profiles, 50_000)), own)
    assert fit.exposures[0, 0] == 0 < fit.lower[0, 0]
    assert [VERDICTS[each] for each in fit.verdicts[0]] == ["cannot_tell", "present", "absent"]
