"""The studies across tumours, on simulated activities."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM
from statsmodels.regression.mixed_linear_model import MixedLM

from sigatlas.errors import SigAtlasError
from sigatlas.files import InputFile
from sigatlas.reading.expression import Expression
from sigatlas.reference.examples import EXAMPLE_CATALOGUE
from sigatlas.studies.drivers import hits
from sigatlas.studies.expression import quantile_normalise, set_scores
from sigatlas.studies.findings import q_values
from sigatlas.studies.joining import Joiner
from sigatlas.studies.mixed import MixedModel
from sigatlas.studies.scenarios import MIX, inputs
from sigatlas.studies.traits import consensus
from tests.support.studies import frame, text


@pytest.mark.parametrize("name", ["trait", "hypoxia", "expression"])
def test_one_signature_rises_and_no_other_falls(study, name):
    result = study(name, inputs(name, samples=400, fold=5))
    assert result.calls() == {"SBS13": 1}
    assert result.table().columns[:4] == ["signature", "effect", "p", "q"]


@pytest.mark.parametrize("name", ["trait", "hypoxia", "expression"])
def test_with_no_effect_little_is_called(study, name):
    results = [study(name, inputs(name, samples=80, fold=1, seed=seed)) for seed in range(12)]
    assert sum(bool(each.calls()) for each in results) <= 2


def test_cancer_type_and_purity_would_each_make_false_findings(study):
    files = inputs("trait", samples=1_500, fold=1)
    assert study("trait", files).calls() == {}
    assert len(study("trait", files, group="none").calls()) == len(MIX)
    assert len(study("trait", files, covariates="none").calls()) == len(MIX)


@pytest.mark.filterwarnings("ignore::statsmodels.tools.sm_exceptions.ConvergenceWarning")
@pytest.mark.parametrize("spread", [0.3, 3])
def test_the_model_is_statsmodels_mixed_one(spread):
    rng = np.random.default_rng(1)
    group = np.repeat(np.arange(9), 5 + 6 * np.arange(9))
    covariates, activity = rng.normal(50, 9, (len(group), 2)), rng.lognormal(group / 4 + 3)
    trait = spread * rng.normal(size=9)[group] + covariates[:, 0] / 9 + activity / 2_000
    trait += rng.normal(size=len(group))
    design = np.column_stack([np.ones(len(group)), covariates, activity])
    null, full = (
        MixedLM(trait, x, group).fit(reml=False, method="powell") for x in (design[:, :-1], design)
    )
    repeated = np.column_stack([covariates, 2 * covariates[:, 0], np.ones(len(group))])
    ours = MixedModel(trait, repeated, group).test(activity[:, None], seed=1)
    assert ours.effect[0] == pytest.approx(full.fe_params[-1], rel=1e-3)
    assert ours.error[0] == pytest.approx(full.bse_fe[-1], rel=0.03)
    assert ours.p_paper[0] == pytest.approx(stats.chi2.sf(2 * (full.llf - null.llf), 1), rel=1e-2)


def test_a_skewed_trait_and_hypermutators_make_no_findings():
    rng = np.random.default_rng(0)
    model = MixedModel(rng.lognormal(0, 1.5, 200), np.zeros((200, 0)), np.arange(200) % 4)
    tests = model.test(rng.lognormal(0, 3, (200, 400)), seed=1)
    assert (q_values(tests.p_paper) < 0.05).sum() > 0
    assert (q_values(tests.p) < 0.05).sum() == 0


def test_a_consensus_needs_two_scores_in_one_direction():
    scores = {
        "both": [(1, 0.01), (2, 0.03), (-1, 0.001)],
        "one": [(1, 0.001), (1, 0.2), (1, 0.6)],
        "opposed": [(1, 0.01), (-1, 0.01)],
        "split": [(1, 0.01), (1, 0.01), (-1, 0.02), (-1, 0.02)],
        "falls": [(1, 0.5), (1, 0.7), (-3, 0.04), (-1, 0.001)],
        "untested": [(None, None), (None, None)],
    }
    rows = [(name, effect, q, q) for name, own in scores.items() for effect, q in own]
    found = consensus(pl.DataFrame(rows, ["signature", "effect", "p", "q"], orient="row"))
    assert dict(found["signature", "q"].rows()) == {
        "both": 0.03, "falls": 0.04, "one": 0.2, "opposed": 1, "split": 1, "untested": None,
    }  # fmt: skip
    assert found["effect"][:2].to_list() == [2, -3]


def test_scores_are_by_the_rule_of_one_and_minus_one(study):
    activities, matrix, sets, sheet = inputs("hypoxia", samples=41)
    result = study("hypoxia", [activities, matrix, sets, sheet])
    values = frame(matrix)[1:41].drop("gene").to_numpy()
    expected = np.where(values > np.median(values, axis=1, keepdims=True), 1, -1).sum(axis=0)
    assert result.table("scores")["SET_A"].to_list() == expected.tolist()
    given = study("hypoxia", [activities, text(result.table("scores"), "scores"), sheet])
    assert given.files["associations.tsv"] == result.files["associations.tsv"]


def test_quantile_normalisation_shares_out_ties():
    values = np.array([[5, 4, 3], [2, 1, 4], [3, 4, 6], [4, 2, 8]], np.float32)
    quantile_normalise(values)
    expected = [[17 / 3, 31 / 6, 2], [2, 2, 3], [3, 31 / 6, 14 / 3], [14 / 3, 3, 17 / 3]]
    assert values == pytest.approx(np.array(expected))


def test_a_gene_is_set_among_all_others(study):
    activities, matrix = inputs("expression", samples=60)
    values = frame(matrix).drop("gene").to_numpy().astype(np.float32)
    quantile_normalise(values)
    r = np.corrcoef(frame(activities)["SBS13"], values)[0, 1:]
    row = study("expression", [activities, matrix], gene="polq").table().filter(signature="SBS13")
    assert row["effect", "p_paper"].row(0) == pytest.approx((r[0], (r[1:] > r[0]).mean()), abs=1e-5)


@pytest.mark.parametrize("seed", [1, 2])
def test_the_guard_on_the_paper_s_simulation_of_mutable_genes(study, seed):
    null = study("drivers", inputs("drivers", samples=130, fold=1, seed=seed))
    assert (q_values(null.table()["p_fisher"].to_numpy()) < 0.05).sum() >= 5
    assert null.calls("gene") == {}
    planted = study("drivers", inputs("drivers", samples=130, fold=6, seed=seed))
    assert planted.calls("gene") == {("SBS13", "DRIVER"): 1}


@pytest.mark.parametrize(
    ("sample", "names", "place"),
    [
        ("PD-1a", ["PD.1A", "PD-1a"], 1),
        ("PD-1a", ["x", "pd.1A"], 1),
        ("2021-4", ["X2021.4"], 0),
        ("P1-11", ["P11-1", "P111"], -1),
        ("P-1", ["P.1", "P_1"], -1),
        ("AML::TCGA-AB-2802-03B-01W-0728-08", ["TCGA.AB.2803", "TCGA.AB.2802"], 1),
        ("TCGA-AB-2802-01B-01W", ["TCGA-AB-2802", "TCGA-AB-2802-01A", "TCGA-AB-2802-01B"], 2),
        ("TCGA-AB-2802-01A", ["TCGA-AB-2802-11A", "TCGA-AB-2802-06A"], -1),
        ("TCGA-AB-2802", ["TCGA-AB-2802-11A", "TCGA-AB-2802-06A", "TCGA-AB-2802-01A"], 2),
        ("TCGA-AB-2802", ["TCGA-AB-2802-11A"], -1),
        ("TCGA-AB-2802", ["TCGA-AB-2802-Normal", "TCGA-AB-2802_T"], -1),
    ],
)
def test_samples_are_joined_only_where_that_is_clear(sample, names, place):
    assert Joiner([sample]).places(names) == [place]


def test_a_patient_counts_once():
    assert Joiner(["TCGA-AB-2802-06A", "TCGA-AB-2802-01A"]).places(["TCGA-AB-2802"]) == [-1, 0]


@pytest.mark.parametrize("heading", ["", "ID", "case"])
def test_numbers_as_names_and_facts_beside_the_signatures(study, heading):
    files = inputs("trait", samples=100, fold=5)
    number = pl.col("sample").str.strip_prefix("Simulated_")
    table, sheet = (frame(file).with_columns(number) for file in files)
    table = table.reverse().rename({"sample": heading}).with_columns(TMB=7.5, age=60)
    sheet = sheet.rename({"cancer_type": "project_id"})
    found = study("trait", [text(table), text(sheet, "samples")])
    assert found.table()["p_paper"].equals(study("trait", files).table()["p_paper"])
    assert found.summary["warnings"][0].endswith("TMB, age.")


def test_a_column_that_may_be_the_cancer_type_is_named(study):
    activities, sheet = inputs("trait", samples=60)
    result = study(
        "trait", [activities, text(frame(sheet).rename({"cancer_type": "ward"}), "samples")]
    )
    assert "If it is ward" in result.summary["warnings"][0]


def test_loads_are_no_scores_and_covariates_come_from_both_tables(study):
    activities, sheet = inputs("trait", samples=60)
    table = frame(sheet).select(
        "sample", "purity", A="score", B=-pl.col("score"), TMB="score", lot=1
    )
    files = [text(table, "scores"), text(frame(sheet).select("sample", "cancer_type"), "samples")]
    result = study("hypoxia", [activities, *files])
    assert result.table("scores").columns == ["sample", "A", "B"]
    assert "activity + purity + (1 | cancer_type)" in result.summary["notes"][0]


def test_raw_counts_are_scaled_to_one_depth():
    rng = np.random.default_rng(0)
    depths = rng.lognormal(0, 1, 100)
    counts = rng.poisson(rng.lognormal(5, 0.3, (300, 100)) * depths).astype(np.float32)
    matrix = Expression("m", [f"G{at}" for at in range(300)], np.arange(100), counts)
    scores, warnings = set_scores(matrix, {"set": matrix.genes[:30]}, 100)
    assert abs(stats.spearmanr(scores["set"], depths).statistic) < 0.3
    assert "raw counts" in warnings[0]


def test_the_model_of_hits_is_statsmodels_and_survives_hypermutators():
    rng = np.random.default_rng(0)
    load = rng.normal(size=300)
    is_hit = rng.poisson(0.1 * np.exp(load)) > 0
    columns = np.column_stack([np.ones(300), load, load**2])
    theirs = GLM(is_hit * 1.0, columns, families.Binomial(families.links.CLogLog())).fit()
    deviance, slopes = hits(is_hit, columns, np.zeros(3))
    assert [deviance, *slopes] == pytest.approx([theirs.deviance, *theirs.params], abs=0.01)
    extreme = np.vstack([columns, [[1, 9, 81]] * 10])
    assert hits(np.append(is_hit, [True] * 10), extreme, np.zeros(3))[0] < deviance + 5


def test_a_driver_that_is_the_load_s_own_cause_is_named(study):
    table = frame(inputs("trait", samples=200)[0]).with_columns(SBS10a=1e6 * (pl.row_index() < 12))
    drivers = text(table[:12].select("sample", gene=pl.lit("POLE")), "drivers")
    assert (
        "cannot be told from it: POLE with SBS10a"
        in study("drivers", [text(table), drivers]).summary["answer"]
    )


def test_tables_as_users_save_them_give_the_same_result(study):
    activities, sheet = inputs("trait", samples=60)
    sheet = frame(sheet).with_columns(Sex=pl.Series(["M", "F"] * 30))
    clean = study("trait", [activities, text(sheet, "samples")])
    assert "activity + purity + Sex + (1 | cancer_type)" in clean.summary["notes"][0]
    messy = sheet.reverse().with_columns(
        pl.col("sample").str.to_uppercase(), Sex=pl.Series(["female", "Male", "f", "M"] * 15)
    )
    messy = "Our cohort\n\n" + messy.write_csv(
        separator=";", decimal_comma=True, line_terminator="\r\n"
    )
    across = frame(activities).transpose(include_header=True, header_name="", column_names="sample")
    found = study("trait", [text(across), text(messy, "samples")], trait="SCORE")
    assert found.table().drop("p", "q").equals(clean.table().drop("p", "q"))


def test_samples_that_lack_a_covariate_are_counted(study):
    activities, sheet = inputs("trait", samples=60)
    ages = pl.Series(["[Not Available]"] * 20 + [str(age) for age in range(40)])
    result = study("trait", [activities, text(frame(sheet).with_columns(age=ages), "samples")])
    assert result.summary["samples"] == 40
    assert result.summary["warnings"] == ["Samples that the model left out: 20 lack age."]


def test_what_cannot_be_studied_says_why(study):
    activities, sheet = inputs("trait", samples=30)
    table, traits = frame(activities), frame(sheet)
    shares = table.with_columns(pl.col(*MIX) / pl.sum_horizontal(*MIX))
    worded = traits.with_columns(score=pl.Series(["high", *["1"] * 29]))
    for files, options, words in (
        ([text(shares), sheet], {}, "these are shares"),
        ([text(shares.with_columns(pl.col(*MIX) * 100)), sheet], {}, "these are shares"),
        ([text(shares.with_columns(n_mutations=900)), sheet], {}, "these are shares"),
        ([text(table.drop("sample")), sheet], {}, "it names no samples"),
        ([InputFile.at(EXAMPLE_CATALOGUE), sheet], {}, "this is a catalogue"),
        ([text(pl.concat([table, table[:1]])), sheet], {}, "Simulated_1 is there twice"),
        ([text(table[:9]), sheet], {}, "9 samples have activities"),
        ([activities], {}, "as the samples option"),
        ([activities, activities, sheet], {}, "one table of activities"),
        ([activities, sheet], {"trait": "stage"}, "has no column stage"),
        ([activities, sheet], {"subset": "SBS99"}, "has no SBS99"),
        ([activities, sheet], {"group": "purity"}, "most samples are alone"),
        ([activities, sheet], {"covariates": "score"}, "both the trait and"),
        ([activities, text("sample,score\nA,1\n", "samples")], {}, "names none of the samples"),
        ([activities, text(worded, "samples")], {}, "line 2: score must be a number"),
        ([activities, text(traits.with_columns(score=1), "samples")], {}, "same in every sample"),
    ):
        with pytest.raises(SigAtlasError, match=words):
            study("trait", files, **options)
