"""A large cohort is reported in parts, and its page is stored. Neither may change what is shown."""

import re

import pytest

from sigatlas.analysis import fitted
from sigatlas.analysis.methods import method_named
from sigatlas_app.store import analyses, results
from tests.support import simulated
from tests.support.server import result_files

COUNTS = simulated.tumours(23)
COUNTS[4], COUNTS[19, :3] = 0, 2_000  # No mutations, and a poor fit.
UPLOAD = ("x.tsv", simulated.catalogue_text(COUNTS))
SHEET = "sample\tgroup\n" + "".join(f"S{row}\t{'ab'[row % 2]}\n" for row in range(23))


def views(client, state):
    def page(query):
        text = client.get(f"/analyses/{state['id']}{query}").raise_for_status().text
        return re.sub(f"{state['id']}|<time.*?</time>", "", text)

    detail = client.get(f"/api/v1/analyses/{state['id']}/samples/S19").json()
    return [*map(page, ("", "?sample=S19", "?sample=S4")), detail]


@pytest.fixture
def as_large(monkeypatch):
    def as_large(method):
        monkeypatch.setattr(fitted, "PART_SAMPLES", 7)
        monkeypatch.setattr(method_named(method), "per_second", lambda *_: 3)

    return as_large


@pytest.mark.parametrize("method", ["sparse", "bootstrap", "signet"])
def test_files_and_pages_are_those_of_the_whole(client, analyse, as_large, method):
    fields = {"method": method, "organ": "Breast", "extra": [("samples", ("s.tsv", SHEET))]}
    whole = analyse(UPLOAD, **fields)
    files, shown = result_files(client, whole), views(client, whole)
    assert len(simulated.table(files["suspects.tsv"]))
    assert shown[-1]["outlier_p"] < 0.01
    as_large(method)
    parts = analyse(UPLOAD, **fields)
    assert result_files(client, parts) == files
    assert views(client, parts) == shown


def test_its_page_reads_no_array_and_a_samples_page_one_chunk(
    store, client, analyse, as_large, monkeypatch
):
    as_large("sparse")
    state, keys, read = analyse(UPLOAD, method="sparse", organ="Breast"), [], store.files.read
    monkeypatch.setattr(store.files, "read", lambda key: keys.append(key) or read(key))
    client.get(f"/analyses/{state['id']}").raise_for_status()
    assert [key.split("/")[-1] for key in keys if ".parquet" in key] == ["overview.parquet"]
    client.get(f"/analyses/{state['id']}?sample=S19").raise_for_status()
    assert len({key for key in keys if key.endswith("/fit.parquet")}) == 1


def test_one_from_before_pages_were_stored_still_opens(store, client, analyse, as_large):
    as_large("sparse")
    state = analyse(UPLOAD, method="sparse", organ="Breast")
    shown, summary = views(client, state), analyses.find(store, state["id"]).results["result.json"]
    store.files.local_copy(summary).with_name("overview.json").unlink()
    results._load.cache_clear()
    assert views(client, state) == shown
