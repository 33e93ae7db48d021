import numpy as np
import pytest

from sigatlas.catalogue import Catalogue
from sigatlas.channels import ID83
from sigatlas_app.store import analyses
from tests.support import simulated

HOSTILE = "</script><img src=x>"


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/", "21 breast cancer genomes"),
        ("/analyse", "Installed genomes: example-chrx"),
        ("/signatures", "192 signatures"),
        ("/signatures?set=signal-2020&organ=Lung&type=id83", "10 signatures"),
        ("/signatures?set=cosmic-3.4&organ=Lung&type=sv32", "10 signatures of rearrangements"),
        ("/signatures/refsig-2020/RefSig3", "Breast_K"),
        ("/signatures/cosmic-3.6/DBS1?type=dbs78", "CC&gt;TT"),
        ("/signatures/cosmic-3.6/SBS0", "has no signature SBS0"),
        ("/nothing", "There is no page"),
    ],
)
def test_pages_show_their_content(visitor, path, words):
    response = visitor(Accept="text/html").get(path)
    assert response.headers["content-type"].startswith("text/html")
    assert words in response.text


@pytest.mark.parametrize(
    "options", [{"organ": "Breast"}, {}, {"subset": "SBS5"}, {"kind": "catalogue"}]
)
def test_every_sort_of_sample_has_a_page_and_names_stay_text(client, analyse, options):
    counts = [*simulated.tumours(9), np.zeros(96, int), *simulated.tumours(1, mutations=3)]
    names = [HOSTILE, *map(str, range(8)), "empty", "few"]
    state = analyse(
        ("x.tsv", simulated.catalogue_text(counts, names)),
        ("bad.vcf", "?"),
        name=HOSTILE,
        **options,
    )

    def page(**query):
        response = client.get(f"/analyses/{state['id']}", params=query)
        assert response.status_code == 200
        assert "<img src=x" not in response.text
        return response.text

    assert "1 of 2 files were refused" in page()
    assert "3,000 single-base substitutions" in page(sample=HOSTILE)
    assert "No mutations were counted" in page(sample="empty")
    assert "Under 100 mutations" in page(sample="few")
    assert client.get(f"/analyses/{state['id']}?sample=nobody").status_code == 404


def test_a_cohort_of_empty_samples_has_a_page(client, analyse):
    state = analyse(("x.tsv", simulated.catalogue_text(np.zeros((2, 96), int))))
    assert "is clearly present in any" in client.get(f"/analyses/{state['id']}").text


def test_a_large_cohort_is_paged(client, analyse):
    state = analyse(("x.tsv", simulated.catalogue_text(simulated.tumours(230))), organ="Breast")
    last = client.get(f"/analyses/{state['id']}?page=3").text
    assert 'href="?sample=S229"' in last
    assert "Page 3 of 3" in last


def test_another_class_is_fitted_and_drawn(client, analyse):
    text = Catalogue(ID83, ["a"], np.full((1, 83), 9)).to_tsv()
    state = analyse(("x.tsv", text), type="ID83")
    assert "747 small insertions and deletions" in client.get(f"/analyses/{state['id']}").text


def test_waiting_failed_and_cancelled(client, submit, analyse):
    waiting = submit().json()["id"]
    assert "Waiting for a worker" in client.get(f"/analyses/{waiting}").text
    client.post(f"/api/v1/analyses/{waiting}/cancel")
    assert "was cancelled" in client.get(f"/analyses/{waiting}").text
    failed = analyse(("x.vcf", "?"))["id"]
    assert "x.vcf: this is neither a VCF" in client.get(f"/analyses/{failed}").text


def test_signatures_that_explain_nothing_have_a_page(client, analyse):
    only = np.eye(96, dtype=int)
    own = ("signatures", ("own.tsv", simulated.catalogue_text(only[:1])))
    state = analyse(("x.tsv", simulated.catalogue_text(2_000 * only[1:2])), extra=[own])
    assert "The fit is poor" in client.get(f"/analyses/{state['id']}").text


def test_an_analysis_deleted_in_mid_request_is_not_found(client, analyse, store, monkeypatch):
    state, inputs = analyse(), analyses.inputs

    def deleting(store, analysis):
        analyses.remove(store, analysis)
        return inputs(store, analysis)

    monkeypatch.setattr(analyses, "inputs", deleting)
    assert client.get(f"/analyses/{state['id']}").status_code == 404
