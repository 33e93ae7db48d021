"""The bundled networks, on simulated tumours."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from sigatlas.errors import InputError
from sigatlas.files import InputFile
from sigatlas.options import FitOptions
from sigatlas.paths import SEED_DATA
from sigatlas.signet.generator import generate
from sigatlas.signet.networks import load_network
from sigatlas.signet.refitter import fit_signet
from sigatlas.signet.training.simulation import random_mixes
from tests.support import scoring, simulated
from tests.support.scoring import COSMIC, EXOME, catalogue, drawn


def mix(**weights):
    return np.array([[weights.get(name, 0.0) for name in COSMIC.names]])


SMOKER = mix(SBS1=0.03, SBS2=0.06, SBS4=0.55, SBS5=0.28, SBS13=0.08)


@pytest.fixture(scope="module")
def mixes():
    return generate(1_500, seed=7).weights


def test_no_mutations_three_and_five_million():
    counts = np.concatenate([drawn(SMOKER, n) for n in (0, 3, 5_000_000)])
    fit = fit_signet(catalogue(counts))
    assert not fit.exposures[0].any()
    assert not fit.upper[0].any()
    assert np.isnan(fit.presence[0]).all()
    assert not fit.is_unfamiliar.any()
    assert fit.exposures[1].sum() + fit.unassigned[1] == pytest.approx(3)
    assert (fit.upper[1] - fit.lower[1])[COSMIC.index("SBS5")] > 0.5 * 3
    assert fit.weights[2] == pytest.approx(SMOKER[0], abs=0.01)


@settings(max_examples=60)
@given(
    arrays(np.int64, (3, 96), elements=st.integers(0, 3) | st.integers(0, 10**7)),
    st.none() | arrays(float, 32, elements=st.floats(1e-5, 1)),
)
def test_any_catalogue_gets_a_sound_answer(counts, sites):
    factors = None if sites is None else np.tile(sites.reshape(2, 1, 16), (1, 3, 1)).ravel()
    fit = fit_signet(catalogue(counts), FitOptions(bootstraps=10), factors=factors)
    totals, some = counts.sum(axis=1, keepdims=True), counts.any(axis=1)
    assert (np.diff([0 * fit.lower, fit.lower, fit.exposures, fit.upper], axis=0) >= 0).all()
    assert (fit.upper <= totals).all()
    assert (fit.weights.sum(axis=1) <= 1 + 1e-6).all()
    for chance in (fit.presence[some], fit.familiarity[some]):
        assert ((chance >= 0) & (chance <= 1)).all()


def test_a_sample_gets_the_same_bits_alone_and_in_any_cohort(mixes):
    counts = drawn(mixes[:600], 300)
    whole = fit_signet(catalogue(counts)).to_frame()
    assert fit_signet(catalogue(counts[::-1])).to_frame().reverse().equals(whole)
    for rows in (slice(5, 6), slice(590, 600), slice(3, 280)):
        assert fit_signet(catalogue(counts[rows])).to_frame().equals(whole[rows])


@pytest.mark.parametrize("mutations", [25, 1_000])
def test_intervals_and_probabilities_mean_what_they_say(mixes, mutations):
    fit = fit_signet(catalogue(drawn(mixes, mutations)))
    coverage, _ = scoring.intervals(fit.lower / mutations, fit.upper / mutations, mixes)
    assert 0.92 < coverage < 0.98
    for low in (0.1, 0.4, 0.7):
        near = (fit.presence > low) & (fit.presence < low + 0.3)
        assert (mixes[near] > 0.01).mean() == pytest.approx(fit.presence[near].mean(), abs=0.1)


def test_an_exome_needs_its_abundances(mixes):
    truth = scoring.in_exome(mixes)
    exomes = catalogue(drawn(truth, 1_000, EXOME))
    told, untold = (fit_signet(exomes, factors=each).weights for each in (EXOME, None))
    assert scoring.error(told, truth) < 0.06 < 0.12 < scoring.error(untold, truth)
    assert fit_signet(exomes, factors=EXOME * 1e-4).weights == pytest.approx(told, abs=1e-3)


def test_a_small_region_that_lacks_some_trinucleotides(mixes):
    factors = EXOME * [label[2] + label[6] != "CG" for label in COSMIC.type.labels] + 1e-7
    truth = scoring.shares(mixes * (COSMIC.profiles @ factors))
    fit = fit_signet(catalogue(drawn(truth, 1_000, factors)), factors=factors)
    assert scoring.error(fit.weights, truth) < 0.08


def test_the_organ_helps_with_few_mutations():
    made = generate(500, organ="Liver", mutations=25)
    told, untold = (
        scoring.error(fit_signet(made.truth.catalogue, options).weights, made.weights)
        for options in (FitOptions(organ="LIHC"), FitOptions())
    )
    assert told < 0.85 * untold


def test_random_mixes_are_unfamiliar_and_exact_deep_ones_fall_back(mixes):
    truth = random_mixes(np.random.default_rng(0), 60, len(COSMIC.names))
    few, many = (fit_signet(catalogue(drawn(truth, n))) for n in (300, 200_000))
    assert few.is_unfamiliar.mean() > 0.8
    assert not few.by_likelihood.any()
    assert many.by_likelihood.mean() > 0.85
    assert scoring.error(many.weights, truth) < 0.015
    assert scoring.intervals(many.lower / 2e5, many.upper / 2e5, truth)[0] > 0.9
    rough = np.random.default_rng(0).negative_binomial(20, 20 / (20 + many.catalogue.counts))
    assert not fit_signet(catalogue(rough)).by_likelihood.any()
    assert fit_signet(catalogue(drawn(mixes, 300))).is_unfamiliar.mean() < 0.02


def test_generated_tumours_are_what_they_are_said_to_be():
    made = generate(3_000, seed=2)
    truth, weights = made.truth, dict(zip(COSMIC.names, made.weights.T, strict=True))
    assert np.array_equal(truth.exposures.sum(axis=1), truth.catalogue.totals)
    assert truth.catalogue.counts.sum(axis=0) == pytest.approx(truth.model.sum(axis=0), rel=0.03)
    assert np.corrcoef(weights["SBS2"], weights["SBS13"])[0, 1] > 0.7
    assert 3.5 < (made.weights > 0).sum(axis=1).mean() < 4.5
    burden = truth.catalogue.totals
    assert np.median(burden[weights["SBS7a"] > 0.2]) > 4 * np.median(burden) > 4 * 3_000
    assert np.array_equal(generate(3_000, seed=2).truth.catalogue.counts, truth.catalogue.counts)
    assert not np.array_equal(generate(3_000, seed=3).weights, made.weights)


def test_the_bundled_files_are_small_and_name_no_path():
    files = list((SEED_DATA / "signet").iterdir())
    assert sum(file.stat().st_size for file in files) < 15e6
    assert not [file for file in files if b"site-packages" in file.read_bytes()]
    for role in ("refitter", "generator"):
        signatures = load_network(role).signatures
        assert (signatures.info, signatures.names) == (COSMIC.info, COSMIC.names)
        assert np.array_equal(signatures.profiles, COSMIC.profiles)


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (simulated.file("sample\tSBS1\n", "x.tsv"), "not a whole ONNX network"),
        (simulated.file("", "x.onnx"), "not a whole ONNX network"),
        (InputFile.at(SEED_DATA / "signet/generator.onnx"), "not a SigNet refitter"),
    ],
)
def test_another_file_is_no_network(file, words):
    with pytest.raises(InputError, match=words):
        load_network("refitter", file)
