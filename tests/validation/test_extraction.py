"""Extraction against other tools' optima and the Signal paper, with fewer runs than it made."""

import numpy as np
import pytest

from sigatlas.extraction.solver import Factoriser
from sigatlas.fitting.kl import divergence
from sigatlas.reference.bundled import Bundled
from sigatlas.signatures import load_set
from tests.support import extraction as support


@pytest.mark.parametrize("name", support.BEST_KNOWN)
def test_most_runs_come_within_the_filter_of_the_best_known_divergence(shared, name):
    counts, (rank, best) = support.nmf_simulation(shared, name).counts, support.BEST_KNOWN[name]
    factoriser = Factoriser(counts * 1.0, rank)
    runs = [factoriser.run(np.random.default_rng(seed)) for seed in range(20)]
    losses = [divergence(counts, run.exposures @ run.signatures).sum() for run in runs]
    assert np.median(losses) <= 1.001 * best


@pytest.mark.parametrize("number", range(4))
def test_the_papers_ten_signatures_come_back_at_the_suggested_rank(shared, number):
    truth, catalogues = support.paper_simulations(shared)
    found = support.extract(catalogues[number], ranks="9-12", runs=4)
    assert found.summary["suggested_rank"] == 10
    assert support.recovered(truth, found.signatures().profiles).min() > 0.9


def test_the_published_breast_signatures_come_back(shared):
    published = load_set(Bundled(), "signal-2020").of_organ("Breast")
    cohort = support.real_cohort(shared, "ICGC", "Breast")
    found = support.extract(cohort, rank=11, bootstraps=10, runs=8)
    assert (len(cohort.samples), len(published.members)) == (741, 11)
    assert support.recovered(published.profiles, found.signatures().profiles).min() >= 0.95
