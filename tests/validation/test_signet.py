"""The bundled networks, on the PCAWG tumours that they were never trained on.

The bounds lie a little under the model card's figures, as these draws are fewer.
"""

import numpy as np
import pytest

from sigatlas.signet.generator import generate
from sigatlas.signet.refitter import fit_signet
from sigatlas.signet.training.simulation import random_mixes
from tests.support import scoring
from tests.support.scoring import EXOME, catalogue, drawn, error, f1


@pytest.fixture(scope="module")
def split(shared, tmp_path_factory):
    return scoring.pcawg_split(shared / "mirror", tmp_path_factory.mktemp("packs"))


@pytest.fixture(scope="module")
def truth(split):
    return np.tile(split[1].weights, (4, 1))


def test_no_donor_is_on_both_sides(split):
    trained, held = split
    assert len(held) == 541
    assert not set(trained.donors) & set(held.donors)


@pytest.mark.parametrize(
    ("mutations", "least_f1", "most_error", "widest"),
    [(25, 0.8, 0.275, 0.41), (100, 0.89, 0.16, 0.34), (1_000, 0.975, 0.046, 0.125),
     (10_000, 0.99, 0.02, 0.1)],
)  # fmt: skip
def test_simulated_tumours(truth, mutations, least_f1, most_error, widest):
    fit = fit_signet(catalogue(drawn(truth, mutations)))
    assert f1(fit.weights, truth) > least_f1
    assert error(fit.weights, truth) < most_error
    coverage, width = scoring.intervals(fit.lower / mutations, fit.upper / mutations, truth)
    assert 0.93 < coverage < 0.97
    assert width < widest
    assert fit.is_unfamiliar.mean() <= 0.02

    mixes = random_mixes(np.random.default_rng(0), 300, truth.shape[1])
    others = fit_signet(catalogue(drawn(mixes, mutations)))
    assert scoring.auroc(fit.familiarity, others.familiarity) > 0.95

    in_exome = scoring.in_exome(truth)
    exome = fit_signet(catalogue(drawn(in_exome, mutations, EXOME)), factors=EXOME)
    assert f1(exome.weights, in_exome) > f1(fit.weights, truth) - 0.02


def test_real_catalogues_agree_with_sigprofiler(split):
    held = split[1]
    assert f1(fit_signet(catalogue(held.catalogues)).weights, held.weights) > 0.85


def test_a_signature_that_pcawg_lacks_is_found(split, truth):
    absent = np.flatnonzero(~np.concatenate([part.weights for part in split]).any(axis=0))
    mixes, columns = scoring.spiked(truth, absent)
    found = fit_signet(catalogue(drawn(mixes, 1_000))).weights[np.arange(len(mixes)), columns]
    assert (found > scoring.PRESENT).mean() > 0.95


def test_generated_signatures_come_together_as_real_ones_do(split):
    real = np.concatenate([part.weights for part in split])
    ours, apart = generate(20_000).weights, scoring.independent(split[0].weights, 20_000)
    distance = scoring.correlation_distance
    assert distance(ours, real) < 0.7 * distance(apart, real)
