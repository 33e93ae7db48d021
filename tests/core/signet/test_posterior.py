import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.signet.posterior import CALL, CUTOFF, LEVELS, TRACE, summarise


def posteriors(seed, n=4, k=7):
    rng = np.random.default_rng(seed)
    chances = np.clip(rng.uniform(-0.3, 1.4, (n, k)), 0, 1)
    centres = np.sqrt(rng.dirichlet(np.full(k, 0.7), n) * 1.3)[..., None]
    spreads = rng.uniform(0.01, 0.2, (n, k, 1)) * np.sort(rng.normal(size=(n, k, len(LEVELS))))
    return chances.astype(np.float32), np.clip(centres + spreads, TRACE**0.5, 1).astype(np.float32)


def draws(chances, roots):
    """The slow, obvious twin: (signatures, draws) evenly spaced draws of one sample's weights."""
    levels = (np.arange(20_000) + 0.5) / 20_000
    return np.array(
        [
            np.interp((levels - 1 + p) / max(p, 1e-9), LEVELS, knots, left=0) ** 2
            for p, knots in zip(chances, roots, strict=True)
        ]
    )


@given(st.integers(0, 10_000), st.floats(0.001, 50))
def test_a_summary_agrees_with_draws_from_its_distribution(seed, price):
    chances, roots = posteriors(seed)
    found = summarise(chances, roots, np.full(4, price))
    for row in range(4):
        drawn = draws(chances[row], roots[row])
        weights, lower, upper, presence = (each[row] for each in found)
        assert presence == pytest.approx((drawn > CUTOFF).mean(axis=1), abs=0.001)
        assert np.array_equal(weights > 0, presence > CALL)
        assert weights.sum() <= 1 + 1e-9
        assert ((lower <= weights) & (weights <= upper) & (lower >= 0) & (upper <= 1)).all()
        assert (drawn < lower[:, None] - 1e-6).mean(axis=1).max() <= 0.061
        assert (drawn > upper[:, None] + 1e-6).mean(axis=1).max() <= 0.061


def test_certain_signatures_sit_at_one_quantile_and_sum_to_one():
    roots = np.sqrt([[0.1 + 0.2 * LEVELS, 0.3 + 0.6 * LEVELS]]).astype(np.float32)
    weights = summarise(np.ones((1, 2), np.float32), roots, np.ones(1)).weights[0]
    assert weights == pytest.approx([0.1 + 0.2 * 0.75, 0.3 + 0.6 * 0.75], abs=0.002)


def test_a_dearer_miss_widens_every_interval():
    cheap, dear = (summarise(*posteriors(1, 50), np.full(50, price)) for price in (0.01, 10))
    assert (dear.lower <= cheap.lower).all()
    assert (dear.upper >= cheap.upper).all()
    assert (dear.upper - dear.lower).mean() > 1.2 * (cheap.upper - cheap.lower).mean()
