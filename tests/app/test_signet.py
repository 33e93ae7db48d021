"""SigNet and packs over REST, on pages and from the shell."""

import json
import subprocess
import sys

import numpy as np
import pytest

from sigatlas.paths import SEED_DATA
from sigatlas_app.store.models import Analysis
from tests.support import simulated
from tests.support.scoring import COSMIC
from tests.support.server import environment, result_files, sigatlas
from tests.support.simulated import record, table, vcf

API = "/api/v1/analyses"
NAMES = ["smoker", "<i>odd</i>", "none"]
_SPECTRA = [
    [0.03, 0.6, 0.37] @ COSMIC.subset(["SBS1", "SBS4", "SBS5"]).profiles,
    COSMIC.subset(["SBS24", "SBS48", "SBS87"]).profiles.mean(axis=0),
]
_COUNTS = np.random.default_rng(0).multinomial([400, 100_000, 0], [*_SPECTRA, _SPECTRA[0]])
COHORT = ("cohort.tsv", simulated.catalogue_text(_COUNTS, NAMES))


def test_rest_pages_and_the_shell_agree(analyse, client, new_settings, tmp_path):
    state = analyse(COHORT, method="SigNet", organ="Lung")
    files = result_files(client, state)
    (tmp_path / "cohort.tsv").write_text(COHORT[1])
    line = "fit cohort.tsv --method signet --organ Lung --out out"
    assert sigatlas(new_settings(), *line.split(), cwd=tmp_path).returncode == 0
    assert {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()} == files

    exposures, summary = table(files["exposures.tsv"]), json.loads(files["result.json"])
    assert exposures.columns == ["sample", *COSMIC.names, "unassigned"]
    assert exposures[:, 1:].sum_horizontal().to_list() == pytest.approx([400, 100_000, 0], abs=0.01)
    assert exposures["SBS4"][0] == pytest.approx(240, abs=50)
    assert table(files["presence.tsv"])["SBS4"].round(2).to_list() == [1, 0, None]
    flags = table(files["diagnostics.tsv"]).select("unfamiliar", "by_likelihood").rows()
    assert flags == [(False, False), (True, True), (False, False)]
    assert summary["warnings"][-1].endswith(": <i>odd</i>.")
    assert summary["signatures"]["set"] == "cosmic-3.1"

    reports = [client.get(f"{API}/{state['id']}/samples/{name}").json() for name in NAMES]
    found = [each["exposures"][COSMIC.index("SBS4")] for each in reports]
    assert [each["exposure"] for each in found] == pytest.approx(exposures["SBS4"], abs=1e-4)
    assert (found[2]["presence"], reports[2]["familiarity"]) == (None, None)
    cohort, smoker, odd, none = (
        client.get(f"/analyses/{state['id']}", params={"sample": name}).text
        for name in ("", *NAMES)
    )
    assert ">unfamiliar<" in cohort
    assert "This sample is like the tumours" in smoker
    assert "likelihood fit to do better" in odd
    assert "<i>odd" not in cohort + odd
    assert "nothing to fit" in none


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"signatures": "cosmic-3.4"}, "sigatlas signet train"),
        ({"subset": "SBS1"}, "and no others"),
        ({"type": "dbs78"}, "and no others"),
        ({"organ": "Spleen"}, "there is no organ"),
        ({"model": str(SEED_DATA / "signet/refitter.onnx")}, "is not a file"),
        ({"model": "x", "method": "bootstrap"}, "model is for the signet method"),
    ],
)
def test_options_that_signet_cannot_follow(submit, fields, words):
    response = submit(**{"method": "signet"} | fields)
    assert response.status_code == 422
    assert words in response.json()["detail"]


def test_only_the_operator_uploads_a_network(app, client, submit, work):
    network = [("model", ("mine.onnx", (SEED_DATA / "signet/generator.onnx").read_bytes()))]
    fields = {"kind": "generate"}
    assert client.post(API, data=fields, files=network).status_code == 403
    assert submit(extra=network, method="signet").status_code == 403
    client.headers["X-Operator-Token"] = app.state.access.operator_token
    place = client.post(API, data=fields, files=network).headers["Location"]
    work()
    assert client.get(f"{place}/files/result.json").json()["network"]["name"] == "mine.onnx"


def test_a_bed_is_uploaded_and_kept_for_a_rerun(analyse, client, work):
    tumour = ("T.vcf", vcf([record(position) for position in range(20, 2_000, 10)]))
    state = analyse(tumour, extra=[("assay", ("My.bed", "chr1\t0\t1500\n"))], genome="toy")
    assert '<option value="My.bed" selected>' in client.get(f"/analyses/{state['id']}").text
    for fields, mutations in (({"method": "signet"}, 149), ({"assay": "Exome"}, 198)):
        place = client.post(f"{API}/{state['id']}/rerun", data=fields).headers["Location"]
        work()
        assert client.get(f"{place}/files/result.json").json()["mutations"] == mutations


def test_generate_over_rest_and_from_the_shell(client, work, new_settings, tmp_path):
    fields = {"count": 40, "organ": "Skin", "mutations": 500, "assay": "exome", "seed": 3}
    place = client.post(API, data={"kind": "generate", **fields}).headers["Location"]
    work()
    files = result_files(client, client.get(place).json())
    flags = [f"--{name}={value}" for name, value in fields.items()]
    assert sigatlas(new_settings(), "signet", "generate", *flags, "--out", tmp_path).returncode == 0
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == files
    assert set(table(files["samples.tsv"]).select("organ", "mutations").rows()) == {("Skin", 500)}
    assert table(files["catalogue.sbs96.tsv"]).columns[1:] == [
        f"simulated_{n + 1}" for n in range(40)
    ]
    assert (table(files["exposures.tsv"])["SBS7a"] > 0).mean() > 0.6
    assert "40 simulated exomes" in client.get(place.removeprefix("/api/v1")).text
    assert client.get(f"{place}/samples/simulated_1").status_code == 404
    assert client.post(API, data={"kind": "generate", "count": 10**6}).status_code == 422
    assert client.post(API, data={"kind": "generate"}, files={"files": COHORT}).status_code == 422


def test_a_fit_stored_before_there_were_networks_still_opens(analyse, client, store):
    state = analyse(organ="Breast", method="bootstrap")
    newer = ("model", "priors", "gini", "per_mutation")
    with store.database.write() as session:
        analysis = session.get(Analysis, state["id"])
        analysis.options = {k: v for k, v in analysis.options.items() if k not in newer}
    for name in ("factors.json", "lead.txt", "others.json"):
        for path in store.settings.home.rglob(name):
            path.unlink()
    assert "bootstrap replicates" in client.get(f"/analyses/{state['id']}?sample=S1").text


def test_a_fit_loads_no_torch_and_sets_up_no_telemetry(new_settings, tmp_path):
    """With its telemetry on, ONNX Runtime writes a device id into the user's cache."""
    (tmp_path / "cohort.tsv").write_text(COHORT[1])
    home = tmp_path / "user"
    home.mkdir()
    variables = environment(new_settings()) | {"HOME": str(home), "XDG_CACHE_HOME": str(home)}
    variables.pop("ORT_DISABLE_TELEMETRY", None)
    code = "import sys; sys.modules['torch'] = None; from sigatlas_app.cli import main; main()"
    line = ["fit", "cohort.tsv", "--method", "signet", "--out", "out"]
    subprocess.run([sys.executable, "-c", code, *line], cwd=tmp_path, env=variables, check=True)
    assert list(home.rglob("*")) == []
