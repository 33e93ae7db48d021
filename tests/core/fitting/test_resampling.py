import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sigatlas.fitting.resampling import resample


@given(
    st.lists(st.integers(0, 10) | st.integers(0, 10**7), min_size=1, max_size=96),
    st.integers(0, 99),
)
def test_replicates_keep_the_total_and_the_empty_channels(counts, seed):
    drawn = resample(np.array(counts), 5, seed=seed)
    assert drawn[0].tolist() == counts
    assert (drawn.sum(axis=1) == sum(counts)).all()
    assert not drawn[:, np.array(counts) == 0].any()


@pytest.mark.parametrize("counts", [[1, 2, 3], [1, 4, 0, 15], [2, 300, 5_000], [7, 900, 4_000_000]])
def test_replicates_are_multinomial(counts):
    counts, n = np.array(counts), 20_000
    drawn, total = resample(counts, n, seed=1)[1:], counts.sum()
    p = counts / total
    for channel in np.flatnonzero(counts):
        binomial = stats.binom(total, p[channel])
        edges = np.unique(binomial.ppf(np.linspace(0.002, 0.998, 30)))
        edges = edges[edges < total]
        observed = np.bincount(np.searchsorted(edges, drawn[:, channel]), minlength=len(edges) + 1)
        expected = n * np.diff([0, *binomial.cdf(edges), 1])
        assert stats.chisquare(observed, expected).pvalue > 1e-3
    covariance = total * (np.diag(p) - np.outer(p, p))
    spread = np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
    assert (np.abs(np.cov(drawn.T) - covariance) <= 0.04 * spread).all()


def test_the_stream_depends_on_the_seed_and_extends_with_more_replicates():
    counts = np.arange(96)
    assert (resample(counts, 50, seed=1)[:11] == resample(counts, 10, seed=1)).all()
    assert (resample(counts, 10, seed=1) != resample(counts, 10, seed=2)).any()
