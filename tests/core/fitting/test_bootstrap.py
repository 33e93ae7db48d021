import numpy as np
import pytest
from scipy import stats

from sigatlas.catalogue import Catalogue
from sigatlas.channels import SBS96
from sigatlas.fitting import diagnostics
from sigatlas.fitting.bootstrap import fit_bootstrap, fit_replicates
from sigatlas.options import FitOptions
from tests.support import simulated

BREAST = simulated.signatures()


def fit(counts, **options):
    catalogue = Catalogue(SBS96, [f"S{row}" for row in range(len(counts))], np.array(counts))
    return fit_bootstrap(catalogue, BREAST, FitOptions(**options))


@pytest.mark.parametrize("options", [{}, {"bootstraps": 37, "threshold": 2, "p_value": 0.2}])
def test_summaries_follow_the_papers_rule(options):
    counts, chosen = simulated.tumours(8), FitOptions(**options)
    result = fit(counts, **options)
    for row, sample in enumerate(counts):
        replicates = fit_replicates(sample, BREAST, chosen).exposures[1:]
        p = (replicates <= chosen.threshold / 100 * sample.sum()).mean(axis=0)
        expected = np.where(p > chosen.p_value, 0, np.median(replicates, axis=0))
        assert result.p_values[row] == pytest.approx(p)
        assert result.exposures[row] == pytest.approx(expected)
        assert result.lower[row] == pytest.approx(np.quantile(replicates, 0.025, axis=0))
        assert result.upper[row] == pytest.approx(np.quantile(replicates, 0.975, axis=0))
        assert result.unassigned[row] == pytest.approx(max(sample.sum() - expected.sum(), 0))
        for name, a, b, r in result.correlated.rows():
            if name == f"S{row}":
                columns = replicates[:, [BREAST.index(a), BREAST.index(b)]]
                assert r == pytest.approx(np.corrcoef(columns.T)[0, 1])
    assert len(result.correlated) > 8


def test_a_p_value_of_exactly_the_limit_survives():
    result = fit(simulated.tumours(100))
    assert (result.p_values == 0.05).any()
    assert result.exposures[result.p_values == 0.05].all()
    assert not result.exposures[result.p_values > 0.05].any()


def test_a_sample_is_fitted_alike_alone_and_in_any_cohort():
    counts = simulated.tumours(6)
    whole, reversed_, alone = fit(counts), fit(counts[::-1]), fit(counts[2:3])
    assert (whole.upper == reversed_.upper[::-1]).all()
    assert (whole.model[2] == alone.model[0]).all()
    assert (whole.upper != fit(counts, seed=2).upper).any()


def test_simulated_exposures_are_recovered_and_covered():
    rng = np.random.default_rng(5)
    truth = np.zeros((300, 11))
    for row in truth:
        row[rng.choice(11, 4, replace=False)] = 5_000 * (0.15 + 0.4 * rng.dirichlet(np.ones(4)))
    result = fit(rng.multinomial(5_000, truth @ BREAST.profiles / 5_000))
    present = truth > 0
    assert (result.exposures[present] > 0).mean() > 0.99
    assert (result.exposures[~present] > 0).mean() < 0.005
    # The optimum lends a little to absent signatures, so intervals cover less than they state.
    assert 0.87 < ((result.lower <= truth) & (truth <= result.upper))[present].mean() < 0.97


def test_an_empty_sample_keeps_its_row():
    result = fit([np.zeros(96, int), *simulated.tumours(1)])
    assert not result.exposures[0].any()
    assert result.unassigned[0] == 0
    assert np.isnan(result.cosine[0])
    assert result.cosine[1] > 0.9


def test_outliers_are_tested_against_all_the_other_samples():
    errors = np.append(np.random.default_rng(0).normal(0.2, 0.02, 20), [0.4, np.nan])
    found = diagnostics.outlier_p_values(errors)
    for row in range(21):
        others = np.delete(errors[:21], row)
        assert found[row] == pytest.approx(
            stats.norm.sf(errors[row], others.mean(), others.std(ddof=1))
        )
    assert np.flatnonzero(found < 0.01).tolist() == [20]
    assert np.isnan(found[21])
    assert np.isnan(diagnostics.outlier_p_values(errors[:3])).all()


def test_a_process_that_the_set_lacks_makes_an_outlier():
    cosmic = simulated.signatures("cosmic-3.2")
    strange = np.random.default_rng(0).multinomial(3_000, cosmic.profiles[cosmic.index("SBS22")])
    result = fit([*simulated.tumours(20), strange])
    assert np.flatnonzero(result.outlier_p_values < 0.01).tolist() == [20]
