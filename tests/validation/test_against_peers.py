"""Real inputs, against what MutationalPatterns and signature.tools.lib return for them."""

import numpy as np
import pytest

from sigatlas.cataloguing import read_catalogue
from sigatlas.files import InputFile
from sigatlas.fitting.bootstrap import fit_bootstrap
from sigatlas.fitting.kl import divergence
from sigatlas.options import CatalogueOptions, FitOptions
from sigatlas.reference.examples import EXAMPLE_CATALOGUE
from tests.support import simulated
from tests.support.server import result_files, result_of, sigatlas
from tests.support.simulated import table


def catalogue_at(path):
    return read_catalogue(InputFile.at(path), CatalogueOptions(), None)[0]


@pytest.fixture(scope="module")
def breast21(shared):
    catalogue = catalogue_at(shared / "expected/breast21_catalogues.tsv")
    assert (catalogue.counts == catalogue_at(EXAMPLE_CATALOGUE).counts).all()
    return catalogue


@pytest.fixture
def expected(shared):
    return lambda name: table(shared / f"expected/breast21_{name}.tsv")


def test_chrx_over_rest_and_from_the_shell(shared, server, tmp_path):
    fasta = shared / "data/chrx/GRCh37_chrX_1-70Mb.fa.gz"
    assert sigatlas(server.settings, "genome", "add", "chrx", fasta).returncode == 0
    paths = sorted(shared.glob("data/chrx/*.vcf"))
    uploads = [("files", (path.name, path.read_bytes())) for path in paths]
    response = server.client.post("/api/v1/analyses", files=uploads, data={"genome": "chrx"})
    files = result_files(server.client, result_of(server.client, response))
    assert files["catalogue.sbs96.tsv"] == (shared / "expected/chrx_sbs96.tsv").read_bytes()
    assert table(files["exposures.tsv"])["SBS2"][0] > 500

    sigatlas(server.settings, "fit", *paths, "--genome", "chrx", "--out", tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files

    example = result_of(server.client, server.client.post("/api/v1/examples/vcf"))
    on_windows = table(result_files(server.client, example)["catalogue.sbs96.tsv"])
    assert on_windows[:, 1].equals(table(files["catalogue.sbs96.tsv"])["PD13604a"])


def test_the_breast_optimum(breast21, expected):
    result = fit_bootstrap(breast21, simulated.signatures())
    assert (
        np.abs(result.unfiltered - expected("breastv1_kld_unfiltered")[:, 1:-1].to_numpy()).max()
        < 0.05
    )
    assert result.unfiltered_cosine == pytest.approx(
        expected("breastv1_kld_objective")["cosine"].to_numpy()
    )


def test_the_cosmic_optimum_is_no_higher(breast21, expected):
    result = fit_bootstrap(breast21, simulated.signatures("cosmic-3.2"))
    ours = divergence(breast21.counts, result.reconstruct(result.unfiltered))
    assert (ours <= expected("cosmic32_kld_objective")["kld"].to_numpy() + 1e-7).all()


def test_the_bootstrap_calls_and_medians(breast21, expected):
    result = fit_bootstrap(breast21, simulated.signatures(), FitOptions(bootstraps=1000))
    theirs = expected("breastv1_boot1000_exposures")[:, 1:-1].to_numpy()
    assert np.count_nonzero((result.exposures > 0) == (theirs > 0)) >= 227
    assert (
        np.abs(result.p_values - expected("breastv1_boot1000_pvalues")[:, 1:].to_numpy()).max()
        < 0.08
    )
    spread = expected("breastv1_boot1000_quantiles")
    assert (
        np.abs(result.median.ravel() - spread["median"].to_numpy())
        <= 0.25 * spread["sd"].to_numpy() + 0.05
    ).all()


def test_real_tumours_are_seldom_flagged_as_germline(shared):
    statuses = catalogue_at(
        shared / "data/cohorts/catalogues_SBS96_GEL_ICGC_Hartwig.tsv.gz"
    ).statuses()
    assert len(statuses) == 18_640
    assert statuses.count("possibly_germline") < 0.001 * len(statuses)
