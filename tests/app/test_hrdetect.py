import pytest

from sigatlas.figures.hrdetect import shown
from tests.support.server import result_files, sigatlas
from tests.support.simulated import table

API = "/api/v1"
FEATURES = (
    "sample,del.mh.prop,SNV3,SV3,SV5,hrd,SNV8,del.mh,del.rep,del.none\n"
    "<b>high</b>,0.6,3000,100,30,20,0,,,\nlow,0.1,0,0,0,2,0,,,\nlacking,0.6,,,,,,,,\nfew,,,,,,,1,2,3\n"
)


def test_the_example_has_a_cohort_page_and_each_tumours_evidence(client, work):
    path = client.post(f"{API}/examples/hrdetect").headers["Location"]
    work()
    state = client.get(path).json()
    first = table(result_files(client, state)["hrdetect.tsv"]).row(0, named=True)
    report = client.get(f"{path}/samples/{first['sample']}").json()
    assert (report["score"], len(report["draws"])) == (pytest.approx(first["score"]), 1_000)
    assert report["exposures"]["sbs96"]["Breast_K"] == pytest.approx(first["SNV3"])
    assert client.get(f"{path}/samples/nobody").status_code == 404
    for query, figures in {
        "": ["scores", "rules", "features"],
        f"?sample={first['sample']}": ["distribution", "contributions", "deletions", "segments"],
    }.items():
        page = client.get(f"/analyses/{state['id']}{query}").text
        assert [name for name in figures if f'data-name="{name}"' not in page] == []
        assert "not for diagnosis</span>" in page


def test_features_alone_give_the_same_files_over_rest_and_from_the_shell(
    client, work, new_settings, tmp_path
):
    upload = {"features": ("f.csv", FEATURES)}
    path = client.post(f"{API}/analyses", files=upload, data={"kind": "hrdetect"}).headers[
        "Location"
    ]
    work()
    state = client.get(path).json()
    (tmp_path / "f.csv").write_text(FEATURES)
    done = sigatlas(new_settings(), "hrdetect", "--features", "f.csv", "--out", "o", cwd=tmp_path)
    assert done.stdout.startswith("1 of 4 samples scored over 0.7 (1 incomplete, 2 ok, 1 refused)")
    assert result_files(client, state) == {
        f.name: f.read_bytes() for f in (tmp_path / "o").iterdir()
    }

    for sample, words in {
        "": "2 could not be given one",
        "<b>high</b>": "Given, and held fixed",
        "low": "Neither published rule",
        "lacking": "no single score",
        "few": "It has 6 deletions",
    }.items():
        page = client.get(f"/analyses/{state['id']}", params={"sample": sample}).text
        assert (words in page, "<b>high" in page) == (True, False), sample
    assert client.get(f"{path}/samples/lacking").json()["features"][1]["value"] is None


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"assay": "exome"}, "whole genomes"),
        ({"type": "sv32"}, "unknown option"),
        ({"features": "/etc/hosts"}, "not a file"),
    ],
)
def test_bad_options_are_refused_at_once(submit, fields, message):
    response = submit(kind="hrdetect", **fields)
    assert (response.status_code, message in response.json()["detail"]) == (422, True)


def test_both_forms_and_how_scores_are_rounded(client):
    assert "4. Copy number" in client.get("/hrdetect").text
    assert "Drop files" in client.get("/hrdetect?cohort=true").text
    scores = (1e-7, 0.0042, 0.31, 0.7031, 0.99999)
    assert list(map(shown, scores)) == ["<0.0001", "0.0042", "0.31", "0.7031", ">0.9999"]
