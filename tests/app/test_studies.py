import shlex
import subprocess

import pytest

from sigatlas.analysis.kinds import STUDY_KINDS
from sigatlas.reference.examples import SIMULATED_GENOME
from sigatlas.studies.scenarios import inputs
from tests.support.server import SIGATLAS, environment, result_files, result_of, sigatlas

API = "/api/v1"


def parts(files):
    return [(file.role, (file.name, file.open().read())) for file in files]


@pytest.mark.parametrize("name", STUDY_KINDS)
def test_each_example_has_a_form_a_figure_and_a_table(client, work, name):
    assert f"/studies/{name}" in client.get("/studies").text
    assert f"examples/study-{name}" in client.get(f"/studies/{name}").text
    response = client.post(f"{API}/examples/study-{name}")
    work()
    state = result_of(client, response)
    assert set(STUDY_KINDS[name].study.results) <= result_files(client, state).keys()
    answer = client.get(f"{API}/analyses/{state['id']}/files/result.json").json()["answer"]
    assert not answer.startswith(("None", "There is no"))
    page = client.get(f"/analyses/{state['id']}").text
    assert all(part in page for part in ('class="plot"', 'id="tests"', 'id="rerun"', "simulated"))


def test_several_files_of_regions_are_kept_by_a_rerun(client, work):
    files = [*parts(inputs("regions", samples=2)), ("regions", ("<b>two.bed", b"chr1 0 900000"))]
    fields = {"kind": "study-regions", "genome": SIMULATED_GENOME}
    first = client.post(f"{API}/analyses", files=files, data=fields)
    again = client.post(f"{API}/analyses/{first.json()['id']}/rerun", data={"group": "all"})
    work()
    state = result_of(client, again)
    assert result_files(client, state)["strata.tsv"].count(b"\tall\t") == 4
    page = client.get(f"/analyses/{state['id']}", params={"comparison": "<b>two"})
    assert page.status_code == 200
    assert "<b>two" not in page.text
    assert client.get(f"/analyses/{state['id']}?comparison=three").status_code == 404
    refused = client.post(f"{API}/analyses", files=files, data=fields | {"regions": "x"})
    assert "either one file or a name" in refused.json()["detail"]


def test_only_the_owner_sees_where_mutations_lie(client, visitor, work):
    response = client.post(f"{API}/examples/study-rainfall")
    work()
    state, other = result_of(client, response), visitor()
    start = result_files(client, state)["kataegis.tsv"].splitlines()[1].split(b"\t")[3]
    page = f"/analyses/{state['id']}?sample=Simulated_1"
    assert f"{int(start):,}" in client.get(page).text
    assert f"{int(start):,}" not in other.get(page).text
    assert "Simulated_1" in other.get(page).text
    for name in ("kataegis.tsv", "rainfall.tsv.gz"):
        assert other.get(f"{API}/analyses/{state['id']}/files/{name}").status_code in (401, 403)


@pytest.mark.parametrize("name", ["regions", "trait"])
def test_the_printed_command_gives_the_server_s_tables_and_replays(
    client, work, new_settings, tmp_path, name
):
    settings = new_settings()
    command = shlex.split(
        sigatlas(settings, "study", "example", name, "--out", tmp_path / "a b").stdout
    )
    run = subprocess.run([*SIGATLAS, *command[1:]], env=environment(settings), capture_output=True)
    assert run.stdout.startswith(b"SBS13 is higher"), run.stderr
    response = client.post(f"{API}/examples/study-{name}")
    work()
    results = tmp_path / "a b/results"
    served = result_files(client, result_of(client, response))
    assert (results / "associations.tsv").read_bytes() == served["associations.tsv"]
    genome = ["--genome", tmp_path / "a b/simulated.2bit"] * (name == "regions")
    replay = sigatlas(
        settings, "replay", results, tmp_path / "a b", "--out", tmp_path / "c", *genome
    )
    assert "are the same" in replay.stdout, replay.stderr
