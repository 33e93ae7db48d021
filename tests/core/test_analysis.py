import hashlib
import json

import numpy as np
import plotly.graph_objects as go
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.analysis import chunking
from sigatlas.analysis.kinds import CATALOGUE
from sigatlas.analysis.methods.bootstrap import BootstrapDetail
from sigatlas.catalogue import Catalogue
from sigatlas.channels import CLASSES, SBS96
from sigatlas.errors import SigAtlasError
from sigatlas.figures import cohort, profiles, replicates, sample
from sigatlas.fitting.bootstrap import fit_bootstrap
from sigatlas.fitting.groups import compare_groups
from sigatlas.names import distinct
from sigatlas.options import FitOptions
from tests.support import simulated
from tests.support.simulated import file, record, table, vcf

TUMOUR = vcf([record(position) for position in range(20, 2_000, 10)])
COHORT = simulated.catalogue_text(simulated.tumours(12))


def test_the_tables_agree_with_each_other(run):
    files = run(file(COHORT), organ="Breast")
    exposures, counts = table(files["exposures.tsv"]), table(files["catalogue.sbs96.tsv"])[:, 1:]
    assert exposures.columns == ["sample", *simulated.signatures().names, "unassigned"]
    assert exposures[:, 1:].sum_horizontal().to_numpy() == pytest.approx(3_000, rel=0.01)
    model = table(files["signatures.tsv"])[:, 1:].to_numpy() @ exposures[:, 1:-1].to_numpy().T
    residuals = table(files["residuals.tsv"])[:, 1:].to_numpy()
    assert residuals == pytest.approx(counts.to_numpy() - model, abs=1e-3)
    errors = table(files["diagnostics.tsv"])["normalised_error"].to_numpy()
    assert errors == pytest.approx(np.abs(residuals).sum(axis=0) / 3_000, abs=1e-5)
    assert table(files["reference_exposures.tsv"])["RefSig3"].equals(exposures["Breast_K"])
    summary = json.loads(files["result.json"])
    assert summary["inputs"][0]["sha256"] == hashlib.sha256(COHORT.encode()).hexdigest()
    assert (summary["options"]["seed"], summary["mutations"]) == (1, 36_000)


def test_a_mixed_signature_is_shared_between_its_references(run):
    files = run(file(COHORT), organ="Biliary", subset="Biliary_C")
    converted = table(files["reference_exposures.tsv"])
    assert converted.columns == ["sample", "RefSig2", "RefSig13", "unassigned"]
    assert converted.row(0)[1:] == pytest.approx((2_400, 600, 0), abs=150)


@pytest.mark.parametrize("method", ["bootstrap", "signet"])
def test_chunks_change_no_byte(run, monkeypatch, method):
    files = [file(COHORT, "a.tsv"), file(TUMOUR, "b.vcf"), file(TUMOUR, "c.vcf")]
    whole = run(*files, genome="toy", method=method)
    monkeypatch.setattr(f"sigatlas.analysis.methods.{method}.per_second", lambda *_: 3)
    monkeypatch.setattr(chunking, "_CHUNK_COST", 1)
    assert run(*files, genome="toy", method=method) == whole


def test_one_bad_file_is_named_and_the_rest_run(run):
    bad = file(TUMOUR.replace("\t30\t", "\tx\t"), "bad.vcf")
    files = run(file(TUMOUR, "P1.T1.vcf"), bad, file(vcf([]), "P1.T2.vcf"), genome="toy")
    warnings = json.loads(files["result.json"])["warnings"]
    assert warnings[0] == "1 of 3 files were refused and left out."
    assert warnings[1].startswith("bad.vcf, line 4")
    assert table(files["diagnostics.tsv"])[:, :2].rows() == [("P1.T1", "ok"), ("P1.T2", "empty")]
    assert ("bad.vcf", None, "refused", None, None, None) in table(files["receipt.tsv"]).rows()
    with pytest.raises(SigAtlasError, match=r"bad\.vcf, line 4"):
        run(bad, genome="toy")


def test_variants_off_a_partial_genome_are_pointed_out(run):
    beyond = "".join(record(at, "C", ref="A") + "\n" for at in range(5_000, 5_100, 10))
    files = run(file(TUMOUR + beyond, "a.vcf"), file(TUMOUR, "b.vcf"), genome="toy", kind=CATALOGUE)
    (warning,) = json.loads(files["result.json"])["warnings"]
    assert warning.startswith("Over 1% of the variants in a.vcf lie outside")


def test_a_fit_that_a_large_set_leaves_mostly_unassigned_says_so(run):
    def warnings(**options):
        return json.loads(run(file(COHORT), method="bootstrap", **options)["result.json"])[
            "warnings"
        ]

    assert "look-alike" in warnings()[0]
    assert warnings(organ="Breast") == []


def test_a_column_option_that_no_file_has_is_an_error(run):
    text = vcf([record(20, None, "GT", "0/1", "0/0", "0/0")], "T1", "B1", "B2")
    with pytest.raises(SigAtlasError, match="no file has the column B22"):
        run(file(text), genome="toy", normal="B1,B22")


def test_a_set_that_lacks_the_tumours_process_is_pointed_out(run):
    cosmic = simulated.signatures("cosmic-3.2")
    counts = [np.rint(3_000 * cosmic.profiles[cosmic.index("SBS22")]), *simulated.tumours(1)]
    files = run(file(simulated.catalogue_text(counts)), organ="Breast")
    assert table(files["diagnostics.tsv"])["poor_fit"].to_list() == [True, False]
    assert json.loads(files["result.json"])["warnings"][0].endswith("lack a process: S0.")


def test_a_clash_of_names_never_merges_samples(run):
    files = run(file(TUMOUR, "a.vcf"), file(TUMOUR, "a.vcf.gz"), kind=CATALOGUE, genome="toy")
    assert table(files["catalogue.sbs96.tsv"])[:, 1:].sum().to_dicts() == [{"a": 198, "a (2)": 198}]
    assert table(files["receipt.tsv"])["sample"].to_list() == ["a", "a (2)"]


@given(st.lists(st.sampled_from(["a", "a (2)", "a (3)", "a (2) (2)", "b"])))
def test_distinct_names_keep_each_first_use(names):
    result = distinct(names)
    assert len(set(result)) == len(names)
    assert all(result[names.index(name)] == name for name in names)


def test_a_catalogue_on_another_build_rescales_without_a_download(run):
    files = run(file(COHORT), genome="mm39", organ="Liver")
    notes = " ".join(json.loads(files["result.json"])["notes"])
    assert "describes human tumours" in notes
    assert "GRCm38 genome, which stands in for GRCm39's" in notes
    assert files["signatures.tsv"] != run(file(COHORT), organ="Liver")["signatures.tsv"]


def test_a_germline_spectrum_is_flagged():
    germline = np.repeat([0.08, 0.085, 0.35, 0.07, 0.335, 0.08], 16) / 16
    counts = [np.rint(50_000 * germline).astype(int), *simulated.tumours(1), np.ones(96, int)]
    statuses = Catalogue(SBS96, ["a", "b", "c"], np.array(counts)).statuses()
    assert statuses == ["possibly_germline", "ok", "few_mutations"]


def test_figures_are_valid_plotly_and_keep_names_as_text():
    names = ["<b>bold</b>", *map(str, range(9))]
    result = fit_bootstrap(Catalogue(SBS96, names, simulated.tumours(10)), simulated.signatures())
    detail = BootstrapDetail(result, FitOptions(), 0)
    assert np.median(detail.replicates, axis=0) == pytest.approx(result.median[0])
    figures = [
        sample.exposures(result, 0),
        replicates.distributions(detail),
        replicates.correlations(detail),
        sample.conversion(detail),
        *sample.spectra(result, 0),
        sample.presence(detail, [0, 1], 1 - result.p_values[0], 0.45),
        *(figure for _, figure in replicates.trade_offs(detail)),
        *(profiles.profile(each, np.ones(len(each.labels))) for each in CLASSES.values()),
        cohort.errors(result),
        cohort.prevalence(result, result.verdicts == 0),
        cohort.groups(compare_groups(result, {"a": dict(zip(names, "xy" * 5, strict=True))}, 1)),
        cohort.heatmap(cohort.Columns(result)),
        cohort.exposures(cohort.Columns(result)),
    ]
    drawn = [go.Figure(figure) for figure in figures]
    assert sum(drawn[0].data[0].x) == pytest.approx(3_000, rel=0.01)
    assert "&lt;b&gt;bold&lt;/b&gt;" in drawn[-1].layout.xaxis.ticktext
    assert not any("<b>" in text for trace in drawn[-1].data for text in trace.hovertext)
