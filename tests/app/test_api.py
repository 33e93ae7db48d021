import re

import pytest

from sigatlas.analysis import local
from sigatlas.analysis.kinds import EXTRACT, FIT, STUDY_KINDS
from sigatlas.analysis.steps import Job
from sigatlas.reference.bundled import Bundled
from sigatlas_app.store import analyses
from tests.support import simulated
from tests.support.server import result_files
from tests.support.simulated import record, table, vcf

API = "/api/v1"
TUMOUR = vcf([record(position) for position in range(20, 2_000, 10)])
OWN = simulated.catalogue_text(simulated.signatures().profiles[:3], ["x", "y", "z"])


def test_an_upload_is_accepted_and_gives_the_librarys_files(client, submit, work, genomes):
    options = {"genome": "toy", "organ": "Breast", "seed": "7", "keep-filters": "true"}
    response = submit(("T1.vcf", TUMOUR), **options)
    accepted, path = response.json(), response.headers["Location"]
    assert (response.status_code, accepted["status"], accepted["name"]) == (202, "queued", "T1")
    assert client.get(f"{path}?wait=0.05").json()["message"] == "Waiting for a worker"
    assert client.get(f"{path}/files/exposures.tsv").status_code == 409
    work()
    state = client.get(f"{path}?wait=5").json()
    assert (state["status"], state["progress"], state["error"]) == ("done", 1, None)
    job = Job(FIT.options.parse(options), [simulated.file(TUMOUR, "T1.vcf")], genomes, Bundled())
    assert result_files(client, state) == local.run(FIT, job)


def test_a_sample_in_detail(client, analyse):
    text = simulated.catalogue_text(simulated.tumours(2), ["a/b c", "d"])
    state = analyse(("x.tsv", text), organ="Breast", method="bootstrap")
    report = client.get(f"{API}/analyses/{state['id']}/samples/a%2Fb%20c").json()
    expected = table(result_files(client, state)["exposures.tsv"]).row(0)[1:-1]
    assert [each["exposure"] for each in report["exposures"]] == pytest.approx(expected, abs=1e-4)
    assert (len(report["replicates"]), len(report["correlations"])) == (100, 11)
    assert client.get(f"{API}/analyses/{state['id']}/samples/e").status_code == 404


def test_own_signatures_are_kept_for_a_rerun_until_a_set_is_named(client, analyse, work):
    state = analyse(extra=[("signatures", ("own.tsv", OWN))])

    def columns(**fields):
        response = client.post(f"{API}/analyses/{state['id']}/rerun", data=fields)
        work()
        files = result_files(client, client.get(response.headers["Location"]).json())
        return table(files["exposures.tsv"]).columns[1:-1]

    assert columns() == columns(signatures="own.tsv", seed=2) == ["x", "y", "z"]
    assert columns(signatures="cosmic-3.1", subset="SBS1,SBS5") == ["SBS1", "SBS5"]
    assert len(columns(signatures="", organ="Lung")) == 10


def test_a_failed_analysis_keeps_its_upload_for_a_rerun(client, analyse, work):
    failed = analyse(("T.vcf", TUMOUR), genome="mm10", organ="Breast")
    assert failed["status"] == "failed"
    assert "sigatlas genome add GRCm38 FILE" in failed["error"]
    again = client.post(f"{API}/analyses/{failed['id']}/rerun", data={"genome": "toy"})
    work()
    state = client.get(again.headers["Location"]).json()
    assert (state["status"], state["options"]["organ"]) == ("done", "Breast")


def test_list_rename_cancel_and_delete(client, submit, work, store):
    first, second = submit().json(), submit(kind="catalogue", name="Second").json()
    assert "token" in first
    assert "token" not in second
    path = f"{API}/analyses/{first['id']}"
    assert client.patch(path, json={"name": "First"}).json()["name"] == "First"
    assert client.post(f"{path}/cancel").json()["status"] == "cancelled"
    work()
    listing = client.get(f"{API}/analyses").json()
    assert [(each["name"], each["status"]) for each in listing["items"]] == [
        ("Second", "done"),
        ("First", "cancelled"),
    ]
    assert client.get(f"{API}/analyses?limit=1&offset=1").json()["total"] == 2
    for each in (first, second):
        assert client.delete(f"{API}/analyses/{each['id']}").status_code == 204
    assert client.get(path).status_code == 404
    assert store.files.names("analyses") == []


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"organ": "Spleen"}, "no organ Spleen"),
        ({"orgna": "Breast"}, "unknown option orgna"),
        ({"bootstraps": "1000000"}, "bootstraps: .*10000"),
        ({"threshold": "nan"}, "threshold"),
        ({"kind": "magic"}, "no kind magic"),
        ({"seed": ["1", "2"]}, "seed was given twice"),
        ({"genome": "/etc/hostname"}, "no genome /etc/hostname"),
        ({"signatures": "/etc/hostname"}, "no signature set"),
        ({"extra": [("genome", ("g.fa", ">a\nA"))]}, "genome takes no file"),
        ({"extra": [("signatures", ("s.tsv", "nonsense"))]}, "s.tsv: no channel labels"),
    ],
)
def test_bad_options_are_refused_before_anything_is_stored(submit, store, fields, message):
    response = submit(**fields)
    assert response.status_code == 422
    assert re.search(message, response.json()["detail"])
    assert store.files.names("analyses") == []


@pytest.mark.parametrize(
    ("method", "path", "arguments", "status"),
    [
        ("GET", "/nothing", {}, 404),
        ("PUT", "/analyses", {}, 405),
        ("GET", "/analyses/" + "0" * 32, {}, 404),
        ("GET", "/analyses/%00", {}, 404),
        ("GET", "/analyses/x?wait=-1", {}, 422),
        ("GET", "/analyses", {}, 401),
        ("POST", "/analyses", {}, 422),
        ("POST", "/analyses", {"data": {"files": "a.vcf"}}, 422),
        ("POST", "/analyses", {"json": {"organ": "Breast"}}, 415),
        (
            "POST",
            "/analyses",
            {"content": b"x", "headers": {"Content-Type": "multipart/form-data; boundary=b"}},
            400,
        ),
        ("POST", "/analyses", {"files": {"files": ("big", b"x" * (3 << 20))}}, 413),
        ("POST", "/examples/nothing", {}, 404),
        ("GET", "/signatures/cosmic-2/SBS99", {}, 404),
        ("GET", "/signatures?type=sbs6", {}, 422),
        ("GET", "/signature-sets/cosmic-2.tsv?organ=Breast", {}, 422),
    ],
)
def test_every_error_is_a_problem_document(client, method, path, arguments, status):
    response = client.request(method, API + path, **arguments)
    assert response.status_code == response.json()["status"] == status
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json().keys() == {"type", "title", "status", "detail"}


def test_a_body_of_unstated_length_is_limited_too(client):
    assert client.post(f"{API}/analyses", content=iter([b"x" * (1 << 20)])).status_code == 413


def test_an_upload_that_lacks_its_end_is_refused(client):
    files = [("files", (name, TUMOUR)) for name in ("a.vcf", "b.vcf")]
    request = client.build_request("POST", f"{API}/analyses", files=files)
    headers = {"Content-Type": request.headers["Content-Type"]}
    assert (
        client.post(request.url, content=request.read()[:-200], headers=headers).status_code == 400
    )


def test_a_workspace_has_a_limit_on_waiting_analyses(submit, monkeypatch):
    monkeypatch.setattr(analyses, "MAX_ACTIVE", 2)
    assert [submit().status_code for _ in range(3)] == [202, 202, 429]


def test_a_file_name_stays_a_name(client, analyse):
    state = analyse(("../../=é x.vcf", TUMOUR), genome="toy")
    assert table(result_files(client, state)["receipt.tsv"]).row(0)[:2] == ("'=é x.vcf", "'=é x")
    upload = client.get(f"{API}/analyses/{state['id']}/inputs/0")
    assert upload.text == TUMOUR
    assert upload.headers["content-disposition"] == "attachment; filename*=UTF-8''%3D%C3%A9%20x.vcf"


@pytest.mark.parametrize(("example", "mutations"), [("vcf", 2_787), ("breast21", 183_916)])
def test_the_examples_run_offline(client, work, example, mutations):
    response = client.post(f"{API}/examples/{example}")
    work()
    files = result_files(client, client.get(response.headers["Location"]).json())
    assert table(files["diagnostics.tsv"])["mutations"].sum() == mutations


def test_signatures_are_served_from_the_database(client):
    def total(path):
        body = client.get(API + path).json()
        assert len(body["items"]) == body["total"]
        return body["total"]

    assert total("/signature-sets") == 11
    assert total("/organs") == 21
    assert total("/signatures?set=signal-2020") == 192
    assert total("/signatures?set=&organ=breast&type=") == 11
    assert total("/signatures?set=cosmic-3.4&type=sv32") == 10
    breast = simulated.signatures()
    found = client.get(f"{API}/signatures/signal-2020/Breast_K").json()
    assert (found["profile"], found["conversion"]) == (breast.profiles[-1].tolist(), {"RefSig3": 1})
    assert (
        client.get(f"{API}/signature-sets/signal-2020.tsv?type=&organ=Breast").content
        == breast.to_tsv()
    )


def test_the_schema_has_every_option(client):
    body = client.get("/openapi.json").json()["paths"][f"{API}/analyses"]["post"]["requestBody"]
    properties = body["content"]["multipart/form-data"]["schema"]["properties"]
    others = {"count", "mutations", "pack", "features", "one_tumour"}
    for kind in (EXTRACT, *STUDY_KINDS.values()):
        others |= kind.options.model_fields.keys() - FIT.options.model_fields.keys()
    assert properties.keys() == {"files", "kind", "name", *FIT.options.model_fields, *others}
    assert not any("default" in properties[name] for name in others)
    assert properties["bootstraps"]["default"] == 100
