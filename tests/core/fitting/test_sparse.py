from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sigatlas.channels import CLASSES
from sigatlas.fitting.priors import Priors
from sigatlas.fitting.sampler import draw
from sigatlas.fitting.sparse import fit_sparse
from sigatlas.options import FitOptions
from sigatlas.reference.bundled import Bundled
from sigatlas.signatures import SetInfo, Signature, SignatureSet, load_set
from tests.support import scoring
from tests.support.scoring import COSMIC, catalogue, noisy

FEW = COSMIC.subset(["SBS1", "SBS2", "SBS3", "SBS5", "SBS13", "SBS40"])


def mix(signatures=COSMIC, **shares):
    return np.array([[shares.get(name, 0) for name in signatures.names]])


def set_chances(prior):
    """Every set, and its prior probability, by adding its members one at a time."""
    sets, chances = np.array(list(product((False, True), repeat=len(prior.size)))), []
    for present in sets:
        kinds, groups = np.exp(prior.empty), set()
        for j in np.flatnonzero(present):
            kinds = kinds * prior.odds[int(prior.group[j] in groups), j]
            groups.add(prior.group[j])
        chances.append(kinds.sum())
    return sets, np.array(chances) / sum(chances)


@pytest.mark.parametrize("seed", range(3))
def test_the_chain_agrees_with_weighing_draws_from_the_prior(seed):
    """With 25 mutations overdispersion is slight, so the twin's likelihood is multinomial."""
    prior = Priors.of(FEW).for_sample("Breast" if seed else None, np.ones(6, bool))
    counts = noisy(mix(FEW, SBS1=0.1, SBS2=0.1, SBS3=0.5, SBS5=0.3), FEW.profiles, 25, seed=seed)[0]
    rng, (sets, chances) = np.random.default_rng(0), set_chances(prior)
    present = sets[1:][rng.choice(63, 400_000, p=chances[1:] / chances[1:].sum())]
    weights = scoring.shares(
        present * rng.lognormal(prior.size, prior.precision**-0.5, present.shape)
    )
    logs = np.log(weights @ FEW.profiles[:, counts > 0] + 1e-6) @ counts[counts > 0]
    odds = np.exp(logs - logs.max())

    found = draw(counts, FEW.profiles, prior, np.zeros((0, 96)), draws=20_000, seed=1).exposures
    assert (found > 0).mean(axis=0) == pytest.approx(np.average(present, 0, odds), abs=0.035)
    assert found.mean(axis=0) / 25 == pytest.approx(np.average(weights, 0, odds), abs=0.015)


def test_groups_keep_each_signatures_prevalence_and_bring_them_together():
    shares = np.array([0.9, 0.3, 0.2, 0.9, 0.25, 0.4])
    priors = Priors(np.zeros(6), np.ones(6), np.array([0, 1, 2, 3, 1, 5]), {"Lung": (9, shares)})
    sets, chances = set_chances(priors.for_sample("Lung", np.ones(6, bool)))
    assert chances @ sets == pytest.approx(shares, abs=0.015)
    assert chances @ (sets[:, 1] & sets[:, 4]) > 0.2


@pytest.mark.parametrize("type_id", ["sbs96", "dbs78", "id83", "sv32"])
def test_probabilities_and_intervals_are_calibrated(type_id):
    signatures = load_set(Bundled(), "cosmic-3.4", type_id)
    priors = Priors.flat(len(signatures.members))
    truth = scoring.from_prior(priors, None, 300)
    counts = noisy(truth, signatures.profiles, np.geomspace(50, 5_000, 300).astype(int))
    fit = fit_sparse(catalogue(counts, signatures.type), signatures, priors=priors)
    gaps, sizes = scoring.calibration_gaps(fit.presence, truth > 0)
    assert np.average(np.abs(gaps), weights=sizes) < 0.035
    assert scoring.coverage(fit, truth, fit.exposures > 0) == pytest.approx(0.95, abs=0.03)
    assert (truth[fit.verdicts == 0] > 0).mean() > 0.98


@pytest.mark.parametrize("size", [None, 15])
def test_a_mix_is_recovered_from_all_of_cosmic_with_its_noise(size):
    truth = mix(SBS1=0.1, SBS5=0.35, SBS4=0.3, SBS17b=0.1, SBS88=0.15).repeat(10, axis=0)
    fit = fit_sparse(catalogue(noisy(truth, COSMIC.profiles, 50_000, size)), COSMIC)
    assert scoring.f1(fit.weights, truth) > 0.95
    assert scoring.error(fit.weights, truth) < (0.07 if size else 0.012)
    assert np.median(fit.noise) == pytest.approx(size**-0.5 if size else 0.01, abs=0.04)
    assert fit.unassigned_share < 0.01


def test_look_alikes_get_other_sets_and_a_narrower_interval_together():
    counts = noisy(mix(SBS1=0.1, SBS3=0.2, SBS5=0.4, SBS40=0.3), COSMIC.profiles, 300)
    fit = fit_sparse(catalogue(counts), COSMIC)
    assert len(fit.sets) > 1
    assert fit.sets["probability"].is_sorted(descending=True)
    _, names, chance, _, lower, upper = fit.joint.row(0)
    assert {"SBS5", "SBS40"} <= set(names.split(", "))
    assert chance > 0.99
    assert upper - lower < 0.6 * (fit.upper - fit.lower)[0, COSMIC.index("SBS5")]


def test_a_sample_gets_the_same_numbers_in_any_company():
    counts = noisy(mix(SBS1=0.3, SBS5=0.7).repeat(3, axis=0), COSMIC.profiles, 200)
    together, alone = (
        fit_sparse(catalogue(counts), COSMIC),
        fit_sparse(catalogue(counts[2]), COSMIC),
    )
    assert (together.presence[2] == alone.presence[0]).all()
    other = fit_sparse(catalogue(counts[2]), COSMIC, FitOptions(seed=2))
    assert 0 < np.abs(other.presence - alone.presence).max() < 0.2


def test_priors_decide_what_few_mutations_cannot():
    counts = catalogue(noisy(mix(SBS1=0.1, SBS3=0.45, SBS5=0.45), COSMIC.profiles, 30))

    def chance(organ=None, given=None):
        fit = fit_sparse(counts, COSMIC, FitOptions(organ=organ), priors=Priors.of(COSMIC, given))
        return fit.presence[0, COSMIC.index("SBS3")]

    nothing = fit_sparse(counts, COSMIC, eligible=np.zeros((1, 72), bool))
    assert (nothing.unassigned_share, nothing.fits_poorly.shape) == (1, (1,))
    assert chance("Ovary") > 0.8 > 0.3 > chance("Kidney")
    assert (chance(given={"SBS3": 0}), chance(given={"SBS3": 1}) > 0.95) == (0, True)


def test_a_file_of_cosmics_signatures_gets_their_priors_and_a_namesake_does_not():
    own = SignatureSet(SetInfo("a.tsv", "", ["sbs96"]), FEW.type, FEW.members, FEW.profiles)
    assert Priors.of(own).prevalences["Skin"][1] == pytest.approx(
        Priors.of(FEW).prevalences["Skin"][1]
    )
    assert not Priors.of(
        SignatureSet(own.info, own.type, own.members, own.profiles[::-1])
    ).prevalences
    newest = load_set(Bundled(), "cosmic-3.6")
    kidney, lung = (
        dict(zip(newest.names, Priors.of(newest).prevalences[o][1], strict=True))
        for o in ("Kidney", "Lung")
    )
    assert kidney["SBS40a"] == kidney["SBS40b"] > 0.5 > 0.01 > lung["SBS40b"] == lung["SBS113"]


@settings(max_examples=60)
@given(
    st.integers(0, 2**32), st.integers(1, 60), st.sampled_from([0, 1, 3, 500, 10**9]),
    st.sampled_from([0.02, 1]), st.sampled_from(list(CLASSES.values())),
)  # fmt: skip
def test_any_signatures_and_counts_give_a_sound_fit(seed, k, total, evenness, mutations):
    rng, channels = np.random.default_rng(seed), len(mutations.labels)
    profiles = rng.dirichlet(np.full(channels, evenness), k).round(6)
    profiles[-1] = profiles[0]
    members = [Signature(str(j)) for j in range(k)]
    signatures = SignatureSet(SetInfo("a", "", []), mutations, members, scoring.shares(profiles))
    counts = rng.multinomial(total, rng.dirichlet(np.full(channels, evenness)))
    fit = fit_sparse(catalogue(counts, mutations), signatures)
    assert (fit.lower >= 0).all() & (fit.lower <= fit.exposures).all()
    assert (fit.exposures <= fit.upper).all() & (fit.upper <= total * (1 + 1e-9)).all()
    assert fit.exposures.sum() + fit.unassigned[0] == pytest.approx(total)
    assert fit.mean.sum() == pytest.approx(counts[profiles.any(axis=0)].sum())
    assert ((fit.limits > 0) & (fit.limits <= 1)).all()
    assert 0 <= fit.fit_p_values[0] <= 1 if total else np.isnan(fit.fit_p_values[0])
