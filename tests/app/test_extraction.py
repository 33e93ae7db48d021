import re

import pytest
import sqlalchemy as sa
from alembic import command

from sigatlas import limits
from sigatlas.analysis import extract as steps
from sigatlas.analysis.kinds import CATALOGUE, EXTRACT
from sigatlas.extraction import design
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, analyses, leases, private_sets, setup
from sigatlas_app.store.models import Step
from sigatlas_worker.running import run_step
from tests.support.extraction import catalogue_of, extract, job_for, known, simulate
from tests.support.server import result_files, sigatlas
from tests.support.simulated import table

API = "/api/v1"
COHORT, _ = simulate(samples=12)
COHORT.samples[0] = "<b>first</b>"
FILE = ("cohort.tsv", COHORT.to_tsv())
QUICK = {"ranks": "3-5", "bootstraps": "5", "runs": "3"}


@pytest.fixture
def state(analyse):
    return analyse(FILE, kind="extract", **QUICK)


def save(client, state, **fields):
    return client.post(f"{API}/analyses/{state['id']}/signature-set", data=fields)


def test_rest_and_the_shell_give_the_same_files(client, state, new_settings, tmp_path):
    (tmp_path / FILE[0]).write_bytes(FILE[1])
    flags = [each for name, value in QUICK.items() for each in (f"--{name}", value)]
    done = sigatlas(new_settings(), "extract", FILE[0], "--out", "o", *flags, cwd=tmp_path)
    assert "note: Rank 4 is the highest" in done.stderr
    written = {each.name: each.read_bytes() for each in (tmp_path / "o").iterdir()}
    assert result_files(client, state) == written


def test_another_rank_is_shown_and_served_as_if_it_had_been_asked_for(client, state):
    path, page = f"{API}/analyses/{state['id']}/extraction", f"/analyses/{state['id']}"
    asked = extract(COHORT, rank=3, **QUICK).files
    for name in ("signatures.tsv", "exposures.tsv", "upper.tsv", "matches.tsv"):
        assert client.get(f"{path}/{name}?rank=3").content == asked[name]
    assert [len(client.get(path + q).json()["signatures"]) for q in ("", "?rank=5")] == [4, 5]

    text = client.get(page).text
    signatures = [f"signature-{n}" for n in range(1, 5)]
    figures = ["silhouettes", "errors", "solutions", *signatures, "exposures"]
    assert re.findall('data-name="(.*?)"', text) == figures
    assert ("This is the suggested rank" in text, "<b>first" in text) == (True, False)
    text = client.get(f"{page}?rank=3").text
    assert "You chose rank 3" in text
    assert "extraction/exposures.tsv?rank=3" in text
    text = client.get(page, params={"rank": 3, "sample": COHORT.samples[0]}).text
    exposure = table(asked["exposures.tsv"])["New_A"][0]
    assert (f">{exposure:,.0f}<" in text, "<b>first" in text) == (True, False)

    for address, status in {
        f"{path}?rank=9": 422,
        f"{path}?hypermutated_rank=1": 422,
        f"{path}/receipt.tsv": 404,
        f"{page}?rank=x": 422,
        f"{page}?sample=nobody": 404,
    }.items():
        assert client.get(address).status_code == status, address


def test_the_page_of_every_other_sort_of_extraction(client, analyse):
    counts = simulate(["ID1", "ID6", "ID8"], 9, 300, "id83")[0].counts
    counts[0], counts[1] = 0, 200 * counts[1]
    file = ("indels.tsv", catalogue_of(counts, "id83").to_tsv())
    for fields, words in [
        ({"ranks": "1", "objective": "nsnmf"}, "1 signature was extracted"),
        ({"fixed": "ID1", "ranks": "2-3"}, "beside 1 held fixed"),
        ({"hypermutated": "auto", "no_filter": "true"}, "How many in the hypermutated"),
    ]:
        state = analyse(file, kind="extract", type="id83", **(QUICK | fields))
        assert words in client.get(f"/analyses/{state['id']}").text
        assert "This sample has no" in client.get(f"/analyses/{state['id']}?sample=S0").text


def test_a_saved_set_fits_later_tumours_and_outlives_its_analysis(client, state, analyse, work):
    signatures = client.get(f"{API}/analyses/{state['id']}/files/signatures.rank3.tsv").content
    saved = save(client, state, rank="3", name="<i>Mine</i>/1").json()
    assert save(client, state, name=saved["title"]).json()["title"] == "<i>Mine</i>/1 (2)"
    client.delete(f"{API}/analyses/{state['id']}")
    assert client.get(f"{API}/signature-sets/{saved['id']}.tsv").content == signatures
    assert saved in client.get(f"{API}/signature-sets").json()["items"]
    for page in ("/extract/sets", "/extract", f"/analyse?signatures={saved['id']}"):
        text = client.get(page).text
        assert ("&lt;i&gt;Mine" in text, "<i>Mine" in text) == (True, False)
    assert f'value="{saved["id"]}" selected' in text

    fit = analyse(FILE, signatures=saved["id"], method="bootstrap")
    exposures = result_files(client, fit)["exposures.tsv"]
    assert table(exposures).columns == ["sample", "New_A", "New_B", "New_C", "unassigned"]
    assert client.delete(f"{API}/signature-sets/{saved['id']}").status_code == 204
    assert client.get(f"{API}/signature-sets/{saved['id']}.tsv").status_code == 404
    again = client.post(f"{API}/analyses/{fit['id']}/rerun").headers["Location"]
    work()
    assert result_files(client, client.get(again).json())["exposures.tsv"] == exposures


def test_no_other_workspace_can_see_use_save_or_delete_a_set(client, visitor, state, submit):
    set_id = save(client, state, name="Secret").json()["id"]
    stranger, other = visitor(), visitor()
    submit(client=other)
    for each, refusal, missing in ((stranger, 401, 401), (other, 403, 404)):
        for path in (f"{API}/signature-sets", f"{API}/signatures", "/extract/sets", "/analyse"):
            assert set_id not in each.get(path).text
        assert each.get(f"{API}/signature-sets/{set_id}.tsv").status_code == 404
        assert each.get(f"{API}/signatures?set={set_id}").status_code == 422
        query = f"cohort={set_id}&reference=signal-2020"
        assert "no signature set" in each.get(f"{API}/cohort-comparison?{query}").text
        assert "no signature set" in submit(client=each, signatures=set_id).json()["detail"]
        assert save(each, state).status_code == refusal
        assert "Save as" not in each.get(f"/analyses/{state['id']}").text
        assert each.delete(f"{API}/signature-sets/{set_id}").status_code == missing
    assert client.get(f"{API}/signatures?set={set_id}").json()["total"] == 4
    assert client.delete(f"{API}/signature-sets/cosmic-2").status_code == 404


def test_what_cannot_be_saved(client, state, submit, monkeypatch):
    assert "ranks tried were 3, 4, 5" in save(client, state, rank="9").json()["detail"]
    assert save(client, submit(FILE).json()).status_code == 404
    assert save(client, submit(FILE, kind="extract").json()).status_code == 409
    monkeypatch.setattr(limits, "PRIVATE_SETS", 1)
    assert [save(client, state).status_code for _ in range(2)] == [201, 422]


def test_cohorts_are_compared_from_saved_sets_and_from_files(
    client, analyse, state, new_settings, tmp_path
):
    query, paths = "", {"cohort": [], "reference": []}
    organs = {"Lung": ["SBS4", "SBS2", "SBS17b"], "Skin": ["SBS7a", "SBS7c", "SBS38"]}
    for seed, side in enumerate(paths):
        for organ, names in organs.items():
            file = ("c.tsv", simulate(names, 12, seed=seed)[0].to_tsv())
            own = analyse(file, kind="extract", organ=organ, **(QUICK | {"ranks": "3"}))
            query += f"&{side}={save(client, own).json()['id']}"
            (path := tmp_path / side / organ / "signatures.tsv").parent.mkdir(parents=True)
            path.write_bytes(result_files(client, own)["signatures.tsv"])
            paths[side] += [path] if side == "cohort" else ["--reference", path]
    tests = client.get(f"{API}/cohort-comparison?{query}").json()["tests"]
    assert [(each["matches"], each["p"]) for each in tests] == [
        (3, 0.05),
        (0, 1),
        (0, 1),
        (3, 0.05),
    ]
    assert "2 of 2 organs" in client.get(f"/extract/compare?{query}").text
    given = [*paths["cohort"], *paths["reference"], "--out", tmp_path / "o"]
    assert "2 of 2 organs" in sigatlas(new_settings(), "atlas", "compare", *given).stdout
    served = client.get(f"{API}/cohort-comparison/organs.tsv?{query}").content
    assert served == (tmp_path / "o/organs.tsv").read_bytes()
    page = client.get(f"/extract/compare?{query}&cohort={save(client, state).json()['id']}")
    assert (page.status_code, "No organ is named" in page.text) == (422, True)


def test_a_crash_loses_one_step_and_a_cancel_stops_the_rest(
    client, store, submit, work, state, monkeypatch
):
    ran, real = [], steps.factorise
    monkeypatch.setattr(design, "_STEP_SECONDS", 0.01)
    monkeypatch.setattr(steps, "factorise", lambda job, n: ran.append(n) or real(job, n))

    def start():
        """It stops with two steps of the factorising done, and gives the next."""
        path = submit(FILE, kind="extract", **QUICK).headers["Location"]
        ran.clear()
        while True:
            with store.database.read() as session:
                step = session.scalar(sa.select(sa.func.min(Step.id)).filter_by(status="queued"))
            if len(ran) == 2:
                return path, step
            run_step(store, step)

    path, step = start()
    assert 0.1 < client.get(path).json()["progress"] < 0.7
    leases.claim(store, step)  # by a worker that then dies
    with store.database.write() as session:
        session.execute(sa.update(Step).filter_by(id=step).values(due=0))
    leases.sweep(store)
    work()
    assert sorted(ran) == list(range(len(ran)))
    assert result_files(client, client.get(path).json()) == result_files(client, state)

    path, _ = start()
    assert client.post(f"{path}/cancel").json()["status"] == "cancelled"
    work()
    assert len(ran) == 2


def test_a_database_from_before_private_sets_keeps_its_analyses(new_settings):
    store, job = Store(Settings(**new_settings())), job_for(COHORT)
    setup.migrate(store)
    with store.database.write() as session:
        for later in ("TABLE private_sets", "TABLE workers", "INDEX ix_analyses_finished"):
            session.execute(sa.text(f"DROP {later}"))
        config = setup.alembic_config()
        config.attributes["connection"] = session.connection()
        command.stamp(config, "0002")
    before, _ = analyses.submit(store, None, CATALOGUE, CATALOGUE.options(), job.inputs)
    setup.migrate(store)
    run_step(store, 1)
    assert analyses.find(store, before.id).status == "done"
    saved = private_sets.save(store, before.workspace_id, "Mine", known())
    assert private_sets.of_workspace(store, before.workspace_id) == [saved]
    store.close()


def test_every_option_and_file_is_documented(pytestconfig):
    options = EXTRACT.options.model_fields.keys() - CATALOGUE.options.model_fields.keys()
    names = [f"--{name.replace('_', '-')}" for name in options]
    names += [
        name.replace("*", "<N>") for name in EXTRACT.results.keys() - CATALOGUE.results.keys()
    ]
    text = (pytestconfig.rootpath / "docs/extraction.md").read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


def test_a_fit_takes_neither_an_extractions_bootstraps_nor_its_folder(
    client, state, new_settings, tmp_path
):
    rerun = client.post(f"{API}/analyses/{state['id']}/rerun", data={"kind": "fit"})
    assert rerun.json()["options"]["bootstraps"] == 100
    for name, content in result_files(client, state).items():
        (tmp_path / name).write_bytes(content)
    refused = sigatlas(new_settings(), "fit", tmp_path / "catalogue.sbs96.tsv", "--out", tmp_path)
    assert "holds an extraction" in refused.stderr
