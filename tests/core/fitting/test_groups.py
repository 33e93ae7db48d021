from itertools import combinations

import numpy as np
import pytest
from scipy.stats import kruskal

from sigatlas.fitting.fit import Fit
from sigatlas.fitting.groups import compare_groups, kruskal_wallis
from tests.support.scoring import COSMIC, catalogue


def compared(exposures, **columns):
    signatures = COSMIC.subset(COSMIC.names[: exposures.shape[1]])
    fit = Fit.exact(catalogue(np.ones((len(exposures), 96), int)), signatures, exposures)
    facts = {
        k: dict(zip(fit.catalogue.samples, map(str, v), strict=True)) for k, v in columns.items()
    }
    return compare_groups(fit, facts, 1)


def test_few_samples_get_the_exact_p_value():
    values = np.array([9.0, 7, 0, 8, 3, 0, 0, 0, 0, 4, 0])

    def statistic(chosen):
        return kruskal(values[list(chosen)], np.delete(values, chosen)).statistic

    exact = np.mean(
        [statistic(c) >= statistic((0, 1, 2, 3)) - 1e-9 for c in combinations(range(11), 4)]
    )
    found = [kruskal_wallis(values, np.arange(11) // 4 > 0, seed) for seed in range(30)]
    assert np.mean(found) == pytest.approx(exact, rel=0.1)


def test_one_carrier_in_a_small_group_is_no_discovery():
    values, codes = np.eye(200)[0], 1 * (np.arange(200) > 2)
    assert kruskal(values[:3], values[3:]).pvalue < 1e-10
    assert kruskal_wallis(values, codes, 1) == pytest.approx(3 / 200, rel=0.4)


def test_a_rise_in_one_signature_is_found_and_is_no_fall_in_the_others():
    rng, arm = np.random.default_rng(0), np.arange(120) % 2
    exposures = rng.lognormal(6, 0.5, (120, 4))
    exposures[:, 0] *= 1 + 9 * arm
    table = compared(exposures, arm=arm, donor=np.arange(120) // 2, site=["a"] * 120)
    assert set(table["column"]) == {"arm"}
    assert set(table.filter(table["q"] < 0.05)["signature"]) == {"SBS1"}
    assert table["median"][1] == np.median(exposures[1::2, 0])


def test_groups_that_do_not_differ_keep_the_false_discovery_rate():
    rng, alarms = np.random.default_rng(0), []
    for _ in range(10):
        exposures = rng.lognormal(6, 1, (60, 8)) * (rng.random((60, 8)) < np.geomspace(0.03, 1, 8))
        columns = {str(n): rng.permutation(np.repeat([0, 1, 2], [4, 16, 40])) for n in range(20)}
        lowest = compared(exposures, **columns).group_by("column").min()["q"]
        alarms += (lowest < 0.05).to_list()
    assert len(alarms) == 200
    assert np.mean(alarms) < 0.07
