"""The sparse fit on a published benchmark, and FitMS against signature.tools.lib."""

import io
import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from sigatlas.analysis import local
from sigatlas.analysis.kinds import FIT
from sigatlas.analysis.steps import Job
from sigatlas.files import InputFile
from sigatlas.fitting.bootstrap import thresholds
from sigatlas.options import FitOptions
from sigatlas.paths import SEED_DATA
from sigatlas.reference.packs import find_pack
from sigatlas_app.settings import Settings
from tests.support import crawling, jiang, simulated
from tests.support.server import Server, environment, result_of
from tests.support.simulated import table


@pytest.fixture(scope="module")
def values(shared, new_settings):
    values = new_settings(mirror=str(shared / "mirror"))
    for name in ("signal", "pcawg"):
        Settings(**values).packs().install(find_pack(name))
    return values


def fitms(values, path, **options):
    settings, options = Settings(**values), FitOptions(method="fitms", **options)
    return local.run(
        FIT, Job(options, [InputFile.at(path)], settings.genomes(), settings.signatures())
    )


def test_the_score_on_jiang_et_al(shared):
    assert jiang.score(shared, jiang.with_prevalences).sum() >= 2.82


@pytest.mark.parametrize("name", ["breast21", "breast21spiked"])
def test_fitms_picks_the_librarys_rare_signatures(shared, values, name):
    files = fitms(values, shared / f"expected/{name}_catalogues.tsv", organ="Breast")
    ours, theirs = (
        table(files["diagnostics.tsv"]),
        table(shared / f"expected/{name}_fitms_noboot_choice.tsv"),
    )
    assert ours["rare"].fill_null("NA").to_list() == theirs["rare_choice"].to_list()
    for own, other in zip(ours["candidates"], theirs["candidates"], strict=True):
        assert set((own or "").split(", ")) == set((other or "").split(","))
    assert ours["common_error"].to_numpy() == pytest.approx(
        theirs["common_only_mad"].to_numpy(), abs=2e-3
    )
    exposures = table(shared / f"expected/{name}_fitms_noboot_exposures.tsv")[:, 1:-1]
    found = table(files["unfiltered.tsv"])[exposures.columns].to_numpy()
    kept = found * (found > 0.05 * ours["mutations"].to_numpy()[:, None])
    assert kept == pytest.approx(exposures.to_numpy(), abs=0.1)


def test_gini_thresholds(shared):
    expected = table(shared / "expected/breast_v1_gini.tsv")["threshold_percent"].to_numpy()
    found = thresholds(simulated.signatures(), FitOptions(gini=True))
    assert found == pytest.approx(expected / 100, abs=1e-7)


@pytest.mark.parametrize(("type_id", "name"), [("sbs96", "96"), ("dbs78", "dinucs")])
def test_fitms_takes_every_organ_and_its_page_links_to_each_signatures_own_set(
    shared, values, tmp_path, type_id, name
):
    (path,) = shared.glob(f"mirror/**/WGS_PCAWG.{name}.csv")
    whole = pl.read_csv(path)
    chosen = {column.split("::")[0]: column for column in whole.columns[2:]}
    text, rows = io.BytesIO(), [(sample, organ) for organ, sample in chosen.items()]
    whole.select(*whole.columns[:2], *chosen.values()).write_csv(text)
    files = {
        "files": ("a.csv", text.getvalue()),
        "samples": ("s.tsv", simulated.tsv([("sample", "organ"), *rows])),
    }
    with Server(values, tmp_path / "log") as server:
        fields = {"method": "fitms", "type": type_id}
        state = result_of(
            server.client, server.client.post("/api/v1/analyses", files=files, data=fields)
        )
        if type_id == "dbs78":
            assert "no dbs78 signatures for Cervix, Myeloid" in state["error"]
            kept = [row for row in rows if row[1] == "Breast-AdenoCA"]
            files["samples"] = ("s.tsv", simulated.tsv([("sample", "organ"), *kept]))
            fields["organ"] = "Lung"
            state = result_of(
                server.client, server.client.post("/api/v1/analyses", files=files, data=fields)
            )
        assert state["status"] == "done", state
        page = server.client.get(
            f"/analyses/{state['id']}", params={"sample": chosen["Breast-AdenoCA"]}
        )
        links = {link for link in crawling.links("/", page.text) if link.startswith("/signatures/")}
        assert any("signal-2022-gel/GEL-Breast" in link for link in links)
        assert {server.client.get(link).status_code for link in sorted(links)[::4]} == {200}


def test_the_priors_are_what_their_script_learns(values, tmp_path):
    line = [sys.executable, SEED_DATA / "learn_priors.py", tmp_path]
    subprocess.run(line, env=environment(values), check=True)
    for path in (SEED_DATA / "priors").iterdir():
        shipped, made = (
            json.loads(path.read_bytes()),
            json.loads((tmp_path / path.name).read_bytes()),
        )
        for key in ("patterns", "sizes", "spreads"):
            assert np.array(made.pop(key)) == pytest.approx(np.array(shipped.pop(key)), abs=2e-3)
        assert made == shipped
