"""Whole extractions of simulated cohorts."""

from dataclasses import replace

import numpy as np
import pytest

from sigatlas import limits
from sigatlas.analysis import extract as steps
from sigatlas.analysis import local
from sigatlas.analysis.kinds import EXTRACT
from sigatlas.atlas.building import gather
from sigatlas.errors import SigAtlasError
from sigatlas.extraction import design
from sigatlas.extraction.cohorts import compare_cohorts
from sigatlas.extraction.known import likeness
from sigatlas.extraction.options import ExtractOptions, parse_ranks
from sigatlas.files import InputFile
from sigatlas.reference.bundled import Bundled, abundances
from sigatlas.signatures import load_set
from tests.support.extraction import (
    FOUR,
    catalogue_of,
    extract,
    job_for,
    known,
    recovered,
    simulate,
)

QUICK = {"bootstraps": 8, "runs": 4}
COHORT, EXPOSURES = simulate()


@pytest.fixture(scope="module")
def found():
    return extract(COHORT, ranks="1-6", **QUICK)


def test_the_true_rank_is_suggested_with_its_signatures_and_exposures(found):
    ranks = found.table("ranks.tsv")
    assert (found.summary["suggested_rank"], found.summary["warnings"]) == (4, [])
    assert ranks.filter("suggested")["rank"].to_list() == [4]
    assert ranks["kl_bootstrap"].is_sorted(descending=True)
    assert ranks["silhouette"][3] > 0.98 > 0.85 > ranks["silhouette"][4]
    assert ranks["dispersion"][3] == pytest.approx(1, abs=0.25)
    assert "At rank 5" in found.summary["groups"][0]["reason"]
    assert recovered(known().profiles, found.signatures().profiles).min() > 0.99
    assert found.files["signatures.tsv"] == found.files["signatures.rank4.tsv"]

    matches = found.table("matches.tsv").filter(set="cosmic-3.6")
    names = dict(zip(matches["nearest"], matches["signature"], strict=True))
    order = [names[name] for name in known().names]
    for name, error in (("unfiltered.tsv", 0.06), ("exposures.tsv", 0.1)):
        fitted = found.table(name).select(order).to_numpy()
        assert np.abs(fitted - EXPOSURES).sum() < error * EXPOSURES.sum()
    assert found.table("stability.tsv")["share"].is_sorted(descending=True)
    lower, upper = (found.table(f"signatures.{end}.tsv")[:, 1:] for end in ("lower", "upper"))
    assert 0 < (upper - lower).to_numpy().mean() < 0.005


def test_a_rank_is_the_same_whatever_the_other_ranks_steps_and_cores(found, monkeypatch):
    monkeypatch.setattr(design, "_STEP_SECONDS", 0.01)
    monkeypatch.setattr(local, "cores", lambda: 3)
    again = extract(COHORT, ranks="4,5", rank=5, **QUICK)
    assert again.files["signatures.tsv"] == found.files["signatures.rank5.tsv"]
    assert (again.summary["rank"], again.summary["suggested_rank"]) == (5, 4)
    assert "rank 5, as asked, where" in again.summary["notes"][-1]
    other = extract(COHORT, rank=5, seed=2, **QUICK)
    assert other.files["signatures.tsv"] != again.files["signatures.tsv"]


@pytest.mark.parametrize(
    ("ranks", "warning"), [("2-4", "There may be more"), ("7-8", "No rank gave stable")]
)
def test_a_range_that_misses_the_drop_is_warned_of(ranks, warning):
    assert warning in extract(COHORT, ranks=ranks, **QUICK).summary["warnings"][0]


def test_a_mix_of_organs_is_warned_of():
    rows = [f"{name},{('Lung', 'Skin')[at % 2]}\n" for at, name in enumerate(COHORT.samples)]
    sheet = replace(
        InputFile.of("s.csv", "".join(["sample,organ\n", *rows]).encode()), role="samples"
    )
    found = extract(COHORT, sheet, samples="s.csv", rank=4, **QUICK)
    assert "Lung, Skin were extracted together" in found.summary["warnings"][0]


def test_one_process_is_not_split_in_two():
    found = extract(simulate(["SBS5"])[0], ranks="1-3", **QUICK)
    assert found.summary["suggested_rank"] == 1


@pytest.mark.parametrize(
    ("options", "least"),
    [
        ({"objective": "Frobenius"}, 0.9),
        ({"clustering": "hierarchical"}, 0.99),
        ({"clustering": "pam", "no_filter": True}, 0.99),
        ({"consensus": "mean"}, 0.99),
    ],
)
def test_the_papers_alternatives_find_them_too(options, least):
    found = extract(COHORT, rank=4, **QUICK, **options)
    assert least < recovered(known().profiles, found.signatures().profiles).min()


def test_variation_between_tumours_is_not_taken_for_signatures():
    rng = np.random.default_rng(0)
    varied = 10 * EXPOSURES @ known().profiles * rng.gamma(100, 0.01, COHORT.counts.shape)
    found = extract(catalogue_of(rng.poisson(varied)), ranks="4-6", **QUICK)
    ranks = found.table("ranks.tsv")
    assert ranks["dispersion"][0] > 2
    assert (found.summary["rank"], ranks["needed_silhouette"].min() > 0.92) == (4, True)


@pytest.mark.parametrize(
    ("type_id", "names"),
    [
        ("dbs78", ["DBS1", "DBS2", "DBS7"]),
        ("id83", ["ID1", "ID6", "ID8"]),
        ("sv32", ["SV1", "SV2", "SV5"]),
    ],
)
def test_every_class(type_id, names):
    cohort, _ = simulate(names, 30, 400, type_id)
    shares = cohort.counts[:3] / cohort.counts[:3].sum(axis=1, keepdims=True)
    cohort.counts[:3] = np.random.default_rng(0).multinomial([0, 19, 20], shares)
    found = extract(cohort, ranks="2-5", **QUICK)
    assert recovered(known(names, type_id).profiles, found.signatures().profiles).min() > 0.97
    group = found.summary["groups"][0]
    assert (group["rank"], group["samples"]) == (3, 28 if type_id == "sv32" else 29)
    assert len(found.table("exposures.tsv")) == 30


@pytest.mark.parametrize("options", [{"ranks": "4-6"}, {"rank": 4, "clustering": "pam"}])
def test_fixed_signatures_keep_their_names_and_the_new_one_is_found(options):
    found = extract(COHORT, fixed="sbs4,SBS1,SBS13", organ="lung", **options, **QUICK)
    signatures = found.signatures()
    assert signatures.names == ["SBS1", "SBS4", "SBS13", "Lung_A"]
    assert signatures.profiles[:3] == pytest.approx(known(FOUR[:3]).profiles)
    assert recovered(known(FOUR[3:]).profiles, signatures.profiles[3:]) > 0.99


def test_where_the_fixed_ones_explain_all_nothing_new_is_called_stable():
    found = extract(COHORT, fixed=",".join(FOUR), ranks="5-6", **QUICK)
    assert "No rank gave stable" in found.summary["warnings"][0]


def test_a_file_can_be_held_whole_and_its_names_are_not_taken():
    text = known(FOUR[:2]).to_tsv().replace(b"SBS1", b"New_A").replace(b"SBS4", b"=4")
    own = replace(InputFile.of("mine.tsv", text), role="signatures")
    found = extract(COHORT, own, signatures="mine.tsv", fixed="all", rank=4, **QUICK)
    assert found.files["signatures.tsv"].startswith(b"MutationType\tNew_A\t'=4\tNew_B\tNew_C\n")


@pytest.mark.parametrize("threshold", ["auto", "50,000"])
def test_hypermutated_samples_are_extracted_apart_and_repeats_dropped(threshold):
    shares = np.linspace([0, 1], [1, 0], 5)
    high = np.random.default_rng(0).poisson(3e5 * shares @ known(["SBS10a", "SBS13"]).profiles)
    cohort = catalogue_of(np.vstack([COHORT.counts, high]))
    found = extract(cohort, hypermutated=threshold, ranks="3-5", hypermutated_rank=2, **QUICK)
    groups = [(each["name"], each["samples"], each["rank"]) for each in found.summary["groups"]]
    assert groups == [("main", 24, 4), ("hypermutated", 5, 2)]
    assert recovered(known([*FOUR, "SBS10a"]).profiles, found.signatures().profiles).min() > 0.97
    assert len(found.signatures().names) == 5
    assert "left out as a repeat" in found.summary["notes"][-1]
    unsplit = design.design(cohort, ExtractOptions(), 0)
    assert "option hypermutated" in unsplit.warnings[0]


def test_an_exomes_signatures_are_matched_as_such_and_given_for_genomes():
    factors = abundances("GRCh38", "exome") / abundances("GRCh37", "genome")
    counts = np.random.default_rng(0).poisson(EXPOSURES @ known().rescaled(factors).profiles)
    found = extract(catalogue_of(counts), assay="exome", rank=4, **QUICK)
    assert found.table("matches.tsv").filter(set="cosmic-3.6")["cosine"].min() > 0.99
    observed, rescaled = (
        recovered(known().profiles, found.signatures(name).profiles).min()
        for name in ("signatures.tsv", "signatures.genome.tsv")
    )
    assert observed + 0.01 < rescaled > 0.98


def test_a_blend_is_named_by_its_parts():
    parts = known(["SBS2", "SBS13"])
    blends = replace(parts, profiles=np.array([[0.7, 0.3], [0, 1]]) @ parts.profiles)
    mixed, pure = likeness(blends, load_set(Bundled(), "cosmic-3.6"))
    assert (mixed.nearest, mixed.words, mixed.mix_cosine) == ("SBS2", "0.70 SBS2 + 0.30 SBS13", 1)
    assert (pure.words, pure.cosine) == ("SBS13", 1)


def test_a_command_resumes_without_redoing_finished_steps(found, tmp_path, monkeypatch):
    monkeypatch.setattr(design, "_STEP_SECONDS", 0.05)
    monkeypatch.setattr(steps, "_SMALL_SECONDS", 0)
    monkeypatch.setattr(local, "cores", lambda: 1)
    ran, real, broken = [], steps.factorise, [True]

    def factorise(job, chunk):
        if broken and chunk >= 3:
            raise MemoryError
        ran.append(chunk)
        return real(job, chunk)

    monkeypatch.setattr(steps, "factorise", factorise)
    job = job_for(COHORT, ranks="1-6", **QUICK)
    with pytest.raises(MemoryError):
        local.run(EXTRACT, job, resume_in=tmp_path)
    (cut,) = tmp_path.glob(".*/1.zip")
    cut.write_bytes(cut.read_bytes()[:-200])
    broken.clear()
    local.run(EXTRACT, job_for(COHORT, ranks="2", **QUICK), resume_in=tmp_path)
    assert ran[:4] == [0, 1, 2, 0], "other options start afresh"
    ran.clear()
    assert local.run(EXTRACT, job, resume_in=tmp_path) == found.files
    assert ran[:3] == [1, 3, 4]
    assert list(tmp_path.iterdir()) == []


def test_ranks_as_users_write_them():
    assert parse_ranks("8-10") == parse_ranks(" 8 – 9, 10,9") == parse_ranks("8:10") == [8, 9, 10]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ranks": "12-8"}, "must rise"),
        ({"ranks": "0-3"}, "must rise"),
        ({"ranks": "2-999999"}, "50 at most"),
        ({"ranks": "many"}, "not a range"),
        ({"ranks": "2-4", "rank": 5}, "not one of the ranks"),
        ({"ranks": "30-35"}, "24 samples can give no more"),
        ({"ranks": "33", "type": "sv32"}, "32 channels"),
        ({"ranks": "2-4", "fixed": "SBS1,SBS5"}, "start from 3"),
        ({"fixed": "all"}, "at most 49"),
        ({"fixed": "SBS999"}, "no signature SBS999"),
        ({"fixed": ","}, "name the signatures"),
        ({"fixed": "SBS1", "objective": "nsnmf"}, "cannot hold any fixed"),
        ({"no_filter": True, "runs": 100, "clustering": "pam"}, "limit for pam is 15,000"),
        ({"ranks": "1-24", "runs": 10_000, "bootstraps": 250}, "hours of one core"),
        ({"hypermutated": "-5"}, "not auto"),
        ({"hypermutated": "10"}, "under two samples"),
        ({"hypermutated_rank": 2}, "which samples are hypermutated"),
        ({"min_mutations": 10**6}, "needs a cohort"),
        ({"organ": "Gizzard"}, "Gizzard"),
    ],
)
def test_what_cannot_be_done_is_refused(options, message):
    with pytest.raises(SigAtlasError, match=message):
        extract(COHORT, **options)


def test_a_small_cohort_loses_its_high_ranks_and_a_huge_one_is_refused(monkeypatch):
    found = extract(COHORT[:3], ranks="2-5", **QUICK)
    assert found.table("ranks.tsv")["rank"].to_list() == [2, 3]
    assert "Ranks over 3 were not tried" in found.summary["warnings"][0]
    monkeypatch.setattr(limits, "EXTRACTION_SAMPLES", 23)
    with pytest.raises(SigAtlasError, match="at most 23 samples"):
        extract(COHORT)


def test_a_hypermutated_blend_is_no_repeat_of_its_peaked_part():
    cohort = simulate(["SBS2", "SBS4", "SBS17b"], 20)[0]
    blend = np.array([[0.75, 0.25]] * 2) @ known(["SBS2", "SBS13"]).profiles
    high = np.random.default_rng(0).poisson(3e5 * blend)
    options = {"hypermutated": "200000", "hypermutated_rank": 1, "rank": 3, **QUICK}
    found = extract(catalogue_of(np.vstack([cohort.counts, high])), **options)
    assert found.table("exposures.tsv")["New_H1"][-1] == pytest.approx(3e5, rel=0.03)


def test_where_fixed_signatures_explain_everything_the_lowest_rank_is_reported():
    found = extract(COHORT, fixed=",".join(FOUR), ranks="5-8", **QUICK)
    assert found.summary["rank"] == 5
    assert "may explain all" in found.summary["warnings"][0]


def test_fixed_signatures_are_no_evidence_that_two_cohorts_match(tmp_path):
    options = {"signatures": "signal-2020", "fixed": "Breast_B,Breast_C", "organ": "Breast"}
    reference = load_set(Bundled(), "signal-2020")
    paths = [tmp_path / "signatures.tsv", tmp_path / "signatures.rank3.tsv"]
    paths[0].write_bytes(extract(COHORT, rank=4, **options, **QUICK).files[paths[0].name])
    lung = extract(COHORT, rank=3, fixed="SBS1", organ="Lung", **QUICK)
    paths[1].write_bytes(lung.files[paths[1].name])
    found = compare_cohorts(gather(Bundled(), list(map(str, paths)), "sbs96"), reference)
    names = [each.signature for each in found.matches]
    assert names == ["Breast_A", "Breast_D", "Lung_A", "Lung_B"]
