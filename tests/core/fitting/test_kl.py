import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.fitting.kl import divergence, solve
from sigatlas.fitting.resampling import resample
from tests.support import simulated

BREAST = simulated.signatures().profiles
COSMIC = simulated.signatures("cosmic-3.6").profiles


def multiplicative(profiles, counts, sweeps):
    """Lee and Seung's updates: slow, and obviously right."""
    exposures = np.full(len(profiles), counts.sum() / len(profiles))
    for _ in range(sweeps):
        exposures *= profiles @ (counts / (exposures @ profiles))
    return exposures


def duality_gaps(profiles, counts, exposures):
    reached = profiles.max(axis=0) > 0
    profiles, counts = profiles[:, reached], counts[:, reached]
    model, totals = exposures @ profiles, counts.sum(axis=1)
    ratio = np.divide(counts, model, out=np.zeros_like(model), where=counts > 0)
    largest = np.where(totals > 0, (ratio @ profiles.T).max(axis=1), 1)
    return exposures.sum(axis=1) - totals + totals * np.log(largest)


def assert_certified(profiles, counts):
    catalogues = resample(counts, 10, seed=0)
    solution = solve(profiles, catalogues, tolerance=1e-5)
    gaps = duality_gaps(profiles, catalogues, solution.exposures)
    assert (solution.exposures >= 0).all()
    assert gaps.max() <= max(1e-5, 1e-11 * counts.sum()) * 1.01
    assert solution.gap == pytest.approx(gaps, abs=1e-13 * counts.sum() + 1e-12)


def test_agrees_with_multiplicative_updates():
    for counts in simulated.tumours(3):
        slow = multiplicative(BREAST, counts, 30_000)
        assert solve(BREAST, counts[None]).exposures[0] == pytest.approx(slow, abs=0.01)


def test_no_higher_than_multiplicative_updates_with_more_signatures_than_channels():
    counts = simulated.tumours(1)[0]
    ours = divergence(counts, solve(COSMIC, counts[None]).exposures[0] @ COSMIC)
    assert ours <= divergence(counts, multiplicative(COSMIC, counts, 5_000) @ COSMIC)


def test_recovers_an_exact_mixture():
    truth = np.array([900.0, 0, 50, 0, 0, 4000, 0, 0, 7, 0, 300])
    assert solve(BREAST, (truth @ BREAST)[None]).exposures[0] == pytest.approx(truth, abs=1e-3)


@pytest.mark.parametrize("mutations", [1, 5, 100, 5_000_000])
@pytest.mark.parametrize("profiles", [BREAST, COSMIC], ids=["breast", "cosmic"])
def test_certifies_at_any_count(profiles, mutations):
    for counts in simulated.tumours(5, mutations=mutations):
        assert_certified(profiles, counts)


@pytest.mark.parametrize("mutations", [5, 5_000, 5_000_000])
@pytest.mark.parametrize("difference", [1e-2, 1e-5, 1e-8, 1e-12, 0])
def test_certifies_with_near_duplicates(difference, mutations):
    noise = np.random.default_rng(0).normal(0, difference, (3, *BREAST.shape))
    profiles = np.concatenate(BREAST * np.exp(noise))
    for counts in simulated.tumours(3, mutations=mutations):
        assert_certified(profiles / profiles.sum(axis=1, keepdims=True), counts)


@given(st.integers(0, 2**32), st.integers(1, 120), st.integers(2, 96), st.floats(0, 8))
def test_certifies_on_arbitrary_signatures_that_fit_badly(seed, k, channels, magnitude):
    rng = np.random.default_rng(seed)
    profiles = rng.dirichlet(np.full(channels, 10 ** rng.uniform(-2, 1)), k)
    counts = rng.multinomial(int(10**magnitude), rng.dirichlet(np.full(channels, 0.3)))
    assert_certified(profiles, counts)


def test_mutations_that_no_signature_reaches_are_not_fitted():
    profiles = np.array([[0.5, 0.5, 0, 0], [0, 0, 1, 0]])
    assert solve(profiles, np.array([[3, 1, 6, 90]])).exposures[0] == pytest.approx([4, 6])


def test_an_empty_catalogue_has_no_exposures():
    assert not solve(BREAST, np.zeros((2, 96))).exposures.any()
