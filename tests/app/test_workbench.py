import io
import json
import re
import zipfile

import pytest

from tests.support import simulated
from tests.support.server import result_files, sigatlas
from tests.support.simulated import record, table, vcf

API = "/api/v1/analyses"
NAMES = ["</script><b>", "=1+1", 'a"b', *map(str, range(5))]
COHORT = ("cohort.tsv", simulated.catalogue_text(simulated.tumours(8), NAMES))
SHEET = simulated.tsv([["sample", "<i>arm"], *zip(NAMES, ["=a", "007"] * 4, strict=True)])
TUMOUR = vcf([record(position) for position in range(20, 2_000, 10)])


def test_only_the_owner_gets_variants_positions(client, visitor, analyse):
    state = analyse(("T.vcf", TUMOUR), genome="toy", per_mutation="true")
    path, private = f"{API}/{state['id']}", {"mutations.tsv.gz", "annotated.T.vcf.gz"}
    stranger = visitor()
    assert {stranger.get(f"{path}/files/{name}").status_code for name in private} == {401}
    stranger.post("/api/v1/examples/breast21")
    assert {stranger.get(f"{path}/files/{name}").status_code for name in private} == {403}
    assert "mutations.tsv.gz" not in stranger.get(f"/analyses/{state['id']}").text

    own, shared = (
        zipfile.ZipFile(io.BytesIO(c.get(f"{path}/export.zip").content)) for c in (client, stranger)
    )
    assert {name: own.read(name) for name in state["files"]} == result_files(client, state)
    assert set(own.namelist()) - set(shared.namelist()) == private
    assert shared.read("report.html") == client.get(f"{path}/report.html").content


@pytest.mark.parametrize("method", ["sparse", "signet", "bootstrap"])
def test_the_report_has_methods_groups_and_citations_and_keeps_names_as_text(
    client, analyse, method
):
    state = analyse(COHORT, extra=[("samples", ("s.tsv", SHEET))], method=method, name="<u>x")
    response = client.get(f"{API}/{state['id']}/report.html")
    assert response.headers["Content-Disposition"].startswith("attachment")
    body = response.text[: response.text.index("<footer")]
    assert not re.search("<[biu]>|src=|<link", body)
    for words in (
        "<h2>=1+1</h2>",
        "a&#34;b",
        "<td>007</td>",
        "<td>=a</td>",
        "Alexandrov",
        "seed = 1",
    ):
        assert words in body
    first = table(result_files(client, state)["exposures.tsv"]).row(0)[1:-1]
    assert f">{max(first):,.0f}</td>" in body
    page = client.get(f"/analyses/{state['id']}", params={"group": "<i>arm"}).text
    assert "groups of <strong>&lt;i&gt;arm</strong>" in page
    assert client.get(f"/analyses/{state['id']}?group=x").status_code == 404


def test_a_sample_has_the_other_methods_beside_it(client, analyse):
    state = analyse(COHORT, signatures="cosmic-3.1")
    files, report = result_files(client, state), client.get(f"{API}/{state['id']}/samples/0").json()
    assert list(report["trust"]["methods"]) == ["sparse", "signet", "bootstrap"]
    for method in ("signet", "bootstrap"):
        stored = table(files[f"exposures.{method}.tsv"])[3, 1:-1].row(0, named=True)
        kept = {name: value for name, value in stored.items() if value}
        assert report["trust"]["methods"][method] == pytest.approx(kept, abs=1e-4)
    assert [each["verdict"] for each in report["exposures"]] == list(
        table(files["verdicts.tsv"]).row(3)[1:]
    )
    page = client.get(f"/analyses/{state['id']}?sample=0").text
    assert page.count('<tr class="differs">') == len(report["trust"]["disagreements"]) > 0
    assert re.search(r"under \d+% could be missed here", page)


def test_a_cohorts_page_does_not_grow_with_it(client, analyse):
    def size(samples):
        text = simulated.catalogue_text(simulated.tumours(samples, mutations=100))
        return len(client.get(f"/analyses/{analyse(('x.tsv', text))['id']}").text)

    assert size(4_000) < 1.3 * size(1_000) < 1_500_000


def test_the_list_is_the_workspaces_own(client, visitor, analyse, submit):
    analyse(name="<b>first")
    submit(name="second")
    page = client.get("/analyses").text
    assert re.findall(r'">([^<]*)</a></td>', page) == ["second", "&lt;b&gt;first"]
    assert (page.count("<button>Cancel"), page.count(">Run again<")) == (1, 1)
    assert "none here yet" in visitor().get("/analyses").text


def test_result_json_and_the_inputs_replay_to_the_same_numbers(
    client, analyse, new_settings, tmp_path
):
    priors = "signature,probability\nSBS1,1\nSBS5,1\n"
    extra = [("samples", ("s.tsv", SHEET)), ("priors", ("p.csv", priors))]
    files = result_files(client, analyse(COHORT, extra=extra, seed=7, subset="SBS1,SBS3,SBS5"))
    given = {"result.json": files["result.json"].decode(), "s.tsv": SHEET, "renamed.csv": priors}
    for name, text in (*given.items(), COHORT):
        (tmp_path / name).write_text(text)

    def run(line):
        return sigatlas(new_settings(), *line.split(), cwd=tmp_path)

    replay = "replay result.json s.tsv renamed.csv cohort.tsv --out again"
    assert f"All {len(files) - 1} files are the same" in run(replay).stdout
    assert run("report again").returncode == 0
    assert "SBS3" in (tmp_path / "again/report.html").read_text()
    assert "p.csv, is missing" in run(replay.replace("renamed.csv", "")).stderr

    summary = json.loads(files["result.json"])
    (tmp_path / "result.json").write_text(
        json.dumps(summary | {"options": summary["options"] | {"seed": 8}})
    )
    assert re.search("exposures.tsv.* differ from", run(replay).stderr)
    assert not (tmp_path / "again/report.html").exists()
    (tmp_path / "cohort.tsv").write_text(COHORT[1] + "\n")
    assert "cohort.tsv is missing or has changed" in run(replay).stderr
    assert "not the result.json" in run("report s.tsv").stderr


def test_replay_finds_its_inputs_in_any_order_and_notices_edited_results(new_settings, tmp_path):
    texts = {n: simulated.catalogue_text(simulated.tumours(1, ord(n)), [n]) for n in "abcd"}
    (folder := tmp_path / "in").mkdir()
    for name in "ab":
        (folder / f"{name}.tsv").write_text(texts[name])
    for name in "cd":
        (folder / f"{name}.zip").write_bytes(simulated.zipped({"x/calls.tsv": texts[name]}))

    def run(line):
        return sigatlas(new_settings(), *line.split(), cwd=tmp_path)

    run("fit in/d.zip in/b.tsv in/c.zip in/a.tsv --method signet --out in/first")
    (folder / "a.tsv").rename(folder / "renamed.tsv")
    assert "files are the same" in run("replay in/first in --out again").stdout
    (folder / "first/exposures.tsv").write_text("sample\n")
    assert "exposures.tsv changed after" in run("replay in/first in --out again").stderr
