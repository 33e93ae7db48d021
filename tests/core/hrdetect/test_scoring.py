"""The score, its interval, and what is refused. All tumours here are simulated."""

from dataclasses import replace

import numpy as np
import pytest

from sigatlas.catalogue import Catalogue
from sigatlas.channels import SBS96
from sigatlas.fitting.bootstrap import fit_bootstrap, fit_replicates, sparse_replicates
from sigatlas.hrdetect import model
from sigatlas.hrdetect.scoring import assess
from sigatlas.hrdetect.signatures import choose_panels
from sigatlas.hrdetect.simulating import Simulator
from sigatlas.hrdetect.tumour import Tumour
from sigatlas.options import FitOptions, HrdetectOptions
from sigatlas.reference.builds import EXOME_BASES
from sigatlas.reference.bundled import Bundled, abundances, organs
from tests.support import simulated
from tests.support.tumours import LENGTHS, as_tumour

ORGANS = [None, *(organ.name for organ in organs())]


@pytest.fixture(scope="module")
def panels(genomes):
    return choose_panels(Bundled(), set(ORGANS))


@pytest.fixture(scope="module")
def deficient():
    return as_tumour(Simulator(0).tumour("T", "Breast", 1))


def test_every_organ_tells_deficient_from_proficient(panels):
    simulator = Simulator(1)
    for organ in ORGANS:
        low, high = (
            assess(as_tumour(simulator.tumour("T", organ, level)), panels[organ])
            for level in (0, 1)
        )
        assert (low.score < 0.1, high.score > 0.7, high.features[1] > 500) == (True,) * 3, organ


def test_a_missing_signature_is_added_and_named(panels):
    assert panels["Breast"].substitutions.signatures.names == simulated.signatures().names
    assert panels["Colorectal"].substitutions.signatures.names[-1] == "RefSig3"
    assert "RefSig3 added" in panels["Colorectal"].substitutions.words
    assert "cosmic-3.4" in panels["Breast"].rearrangements.words


@pytest.mark.parametrize("options", [FitOptions(), FitOptions(bootstraps=37, p_value=0.2)])
def test_the_score_and_its_draws_share_the_fits_rule(options):
    signatures, counts = simulated.signatures(), simulated.tumours(60)
    fit = fit_bootstrap(Catalogue(SBS96, ["T"] * 60, counts), signatures, options)
    for own, exposures in zip(counts, fit.exposures, strict=True):
        replicates = fit_replicates(own, signatures, options).exposures[1:]
        sparse = sparse_replicates(replicates, own.sum(), options)
        assert sparse[0] == pytest.approx(exposures)
        kept = (sparse[1:] > 0).mean(axis=0)
        assert (kept[exposures > 0] >= 0.5).all()
        assert (kept[exposures == 0] <= 0.5).all()


def test_a_borderline_score_lies_inside_its_interval(panels):
    simulator = Simulator(2)
    tumours = [as_tumour(simulator.tumour("T", "Breast", x)) for x in np.linspace(0.05, 0.5, 100)]
    found = [assess(each, panels["Breast"]) for each in tumours]
    assert all(each.quantiles[0] <= each.score <= each.quantiles[2] for each in found)
    assert sum(each.quantiles[0] < 0.5 < each.quantiles[2] for each in found) > 10


def test_draws_follow_their_distributions():
    fixed = {"SNV3": 900, "SNV8": 0, "SV3": 4, "SV5": 9}
    found = assess(Tumour("T", deletions=[30, 50, 20], loh=12, given=fixed))
    rng, features = np.random.default_rng(0), np.tile(found.features, (10**5, 1))
    features[:, 0], features[:, 4] = rng.binomial(100, 0.3, 10**5) / 100, rng.poisson(12, 10**5)
    assert found.quantiles == pytest.approx(
        np.quantile(model.score(features), [0.05, 0.5, 0.95]), abs=0.04
    )
    assert found.held_fixed == ["SNV3", "SV3", "SV5", "SNV8"]


def test_only_the_seed_and_the_numbers_set_the_draws(panels, deficient):
    draws = assess(deficient, panels["Breast"]).draws
    assert (assess(replace(deficient, name="U"), panels["Breast"]).draws == draws).all()
    assert (assess(deficient, panels["Breast"], HrdetectOptions(seed=2)).draws != draws).any()


def test_a_turning_point_gives_the_call():
    features = np.array([0.3, 500, 1, 5, 10, 0])
    points = model.turning_points(features)
    assert np.isnan(points).tolist() == [False] * 5 + [True]
    for at in range(5):
        assert model.score(np.where(np.arange(6) == at, points, features)) == pytest.approx(0.7)


@pytest.mark.parametrize(
    ("lost", "words"),
    [
        ({"substitutions": None}, "SNV3, SNV8"),
        ({"rearrangements": None}, "give its rearrangements"),
        ({"deletions": None}, "give its indels"),
        ({"loh": None}, "give its copy-number segments"),
        ({"has_all_segments": False}, "leave out much of the genome"),
    ],
)
def test_a_missing_feature_gives_a_range_that_holds_the_score(panels, deficient, lost, words):
    whole, found = (
        assess(each, panels["Breast"]) for each in (deficient, replace(deficient, **lost))
    )
    assert (found.status, np.isnan(found.score), len(found.draws)) == ("incomplete", True, 0)
    assert found.bounds[0] <= whole.score < found.bounds[1]
    assert words in " ".join(found.notes)


def test_what_the_model_was_not_made_for_is_refused(panels, deficient):
    rng, counts = np.random.default_rng(0), np.array(deficient.substitutions)
    exome = counts * abundances("GRCh37", "exome") / abundances("GRCh37", "genome")
    germline = np.repeat([8, 8, 36, 6, 35, 7], 16) * 10

    def spread(sizes):
        return rng.multinomial(1_000, np.array([*sizes.values()]) / sum(sizes.values())).tolist()

    assert assess(replace(deficient, by_autosome=spread(LENGTHS)), panels["Breast"]).status == "ok"
    for words, change in {
        "as an exome or a panel would": {"substitutions": (counts // 20).tolist()},
        "an exome's mix": {"substitutions": rng.multinomial(3_000, exome / exome.sum()).tolist()},
        "follow the genes": {"by_autosome": spread(EXOME_BASES)},
        "only 1 of the 22": {"by_autosome": [5_000] + [0] * 21},
        "germline": {"substitutions": germline.tolist()},
        "as germline calls are": {"rearrangements": [0] * 16 + [900] + [20] * 15},
        "19 deletions": {"deletions": [10, 5, 4]},
        "0 deletions": {"deletions": [0, 0, 0]},
        "none that is usable": {"rearrangements": [0] * 32},
    }.items():
        found = assess(replace(deficient, **change), panels["Breast"])
        assert (found.status, words in found.notes[0]) == ("refused", True), words
    stated = replace(deficient, rearrangements=[0] * 32, given={"SV3": 0, "SV5": 0})
    assert assess(stated, panels["Breast"]).status == "ok"


def test_microsatellite_instability_is_flagged(panels, deficient):
    assert (
        assess(replace(deficient, deletions=[400, 20_000, 300]), panels["Breast"]).status == "msi"
    )
    unstable = np.array(deficient.substitutions) + 40_000 * simulated.signatures().profiles[0]
    by_share = replace(
        deficient,
        substitutions=unstable.astype(int).tolist(),
        deletions=None,
        given={"del.mh.prop": 0.02},
    )
    assert assess(by_share, panels["Breast"]).status == "msi"
