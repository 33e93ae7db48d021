"""The atlas over REST and from the shell, with no packs."""

import numpy as np
import pytest
import sqlalchemy as sa

from sigatlas.atlas.library import Atlas
from sigatlas.channels import CLASSES, SBS96
from sigatlas.reading.matrix_values import read_signatures
from tests.support import simulated
from tests.support.server import sigatlas
from tests.support.simulated import table, tsv


@pytest.fixture
def get(client):
    def get(route, status=200, **query):
        response = client.get(f"/api/v1/{route}", params=query)
        assert response.status_code == status, response.text
        return table(response.content) if query.get("format") else response.json()

    return get


def test_an_organ_signature_answers_to_its_converted_name(get):
    entry = get("signatures/signal-2020/biliary_13_2")
    assert (entry["name"], entry["alias"]) == ("Biliary_C", "Biliary_2_13")
    assert [cause["title"] for cause in entry["causes"]] == ["APOBEC enzymes"]
    (published,) = (each for each in entry["alternatives"] if each["published"])
    assert published["shares"] == pytest.approx(entry["conversion"], abs=0.01)
    assert "Colorectal_A, Colorectal_B" in get("signatures/signal-2020/Colorectal_1", 404)["detail"]


def test_a_reference_signature_is_the_mean_of_its_members(get):
    entry = get("signatures/refsig-2020/RefSig3")
    members = [
        get(f"signatures/signal-2020/{each['name']}")["profile"] for each in entry["members"]
    ]
    assert len(members) == 8  # as in the paper's Fig. 2h
    assert np.mean(members, axis=0) == pytest.approx(entry["profile"], abs=1e-6)
    assert np.std(members, axis=0, ddof=1) / 8**0.5 == pytest.approx(entry["standard_error"])
    assert next(each["name"] for each in entry["nearest"] if each["set"] == "cosmic-3.6") == "SBS3"
    assert {"BRCA1", "BRCA2"} < {each["gene"] for each in entry["drivers"]}
    assert len(set(get("tree")["groups"])) == 41


def test_a_cosmic_signature_across_versions(get):
    versions = {(e["set"], e["name"]) for e in get("signatures/cosmic-3.6/SBS22a")["versions"]}
    assert {
        ("cosmic-3.4", "SBS22a"),
        ("cosmic-3.1", "SBS22"),
        ("cosmic-2", "Signature_22"),
    } < versions
    assert not {name for _, name in versions} & {"SBS22b", "SBS2"}
    assert get("signatures/cosmic-3.6/SBS39")["causes"] == []


def test_each_recorded_cause_names_a_signature_and_each_mutagen_a_family(store, get):
    atlas = Atlas(store.signatures)
    known = {
        name for each in CLASSES for own in atlas.sets(each, superseded=True) for name in own.names
    }
    named = " ".join(atlas.table("causes")["signatures"]).split()
    assert len(named) == len(set(named))
    assert [name for name in named if name not in known and not name.startswith("RefSigR")] == []
    mutagens = get("experiments", format="tsv").filter(set="mutagens-2019")
    assert (len(mutagens), "Gene knockouts" in mutagens["family"]) == (54, False)
    assert ("0.39 µM", True) in mutagens.filter(compound="BaP")["dose", "s9"].rows()


def test_the_network_and_the_fit_behind_an_edge(get):
    shown = get("network", min_weight=0.65)
    assert (len(shown["nodes"]), len(shown["edges"])) == (156, 866)
    assert (len(get("network")["nodes"]), len(get("network", format="tsv"))) == (192, 1_939)
    fit = get("network/fit", target="Biliary_C", organ="breast")  # the paper's Fig. 2j
    assert ([part["name"] for part in fit["parts"]], round(fit["cosine"], 2)) == (
        ["Breast_B", "Breast_C"],
        0.98,
    )
    assert sum(fit["model"]) == pytest.approx(1, abs=1e-3)
    get("network/fit", 404, target="Biliary_C", organ="Biliary")
    get("network", 422, min_weight=2)
    assert "signal pack" in get("network", 404, type="sv32")["detail"]


@pytest.mark.parametrize(
    ("query", "found", "absent"),
    [
        ("sbs 3", "SBS3", "SBS30"),
        ("Tobacc", "SBS4", "SBS1"),
        ("ovary hrd", "Ovary_G", "Breast_K"),
        ("SBS7", "SBS7c", "SBS1"),
        ("Signature 3", "Signature_3", "Skin_H"),
        ("lung cancer", "Lung_A", "Skin_H"),
        ("aging", "SBS5", "SBS4"),
        ("OV", "Ovary", "SBS1"),
        ("brca2", "RefSig8", "RefSig2"),
        ("MYC", "RefSig3", "SBS3"),
        ("benzo[a]pyrene", "BaP (2 uM) + S9", "Control"),
    ],
)
def test_search(get, query, found, absent):
    names = [each["name"] for each in get("search", q=query)["items"]]
    assert (found in names, absent in names) == (True, False)


def test_comparing(get):
    keys = ["cosmic-3.6/SBS3", "refsig-2020/refsig 3"]
    cosine = get("compare", signature=keys)["cosines"][0][1]
    whole = get("similarity", rows="refsig-2020", columns="cosmic-3.6", format="tsv")
    assert whole.filter(signature="RefSig3")["SBS3"][0] == pytest.approx(cosine, abs=1e-4)
    get("compare", 422, signature=keys * 7)
    get("compare", 422, signature="SBS3")


def test_prevalence_adds_up_over_cohorts(get):
    rows = get("prevalence", organ="BRCA", signature="RefSig3", format="tsv")
    assert rows.filter(cohort="All")["with_signature"][0] * 2 == rows["with_signature"].sum()
    assert len([e for e in get("organs/breast")["signatures"] if e["set"] == "signal-2020"]) == 11
    assert get("drivers", gene="brca1", signature="RefSig R3")["total"] == 1
    assert get("drivers", signature="r3", type="sv32")["total"] == 2
    assert get("prevalence", set="signal-2020", signature="Biliary_2_13")["total"] == 4
    get("drivers", 422, signature="SBS3")
    get("prevalence", 422, set="nonsense")


def test_the_nearest_signatures_of_a_pasted_or_uploaded_spectrum(client):
    counts = (900 * simulated.signatures("cosmic-3.6").subset(["SBS7a"]).profiles[0]).astype(int)
    text = tsv([["type", "<i>"], *sorted(zip(SBS96.labels, counts, strict=True))])
    pasted = client.post("/api/v1/nearest", data={"text": text}).json()
    assert pasted == client.post("/api/v1/nearest", files={"spectrum": ("x", text)}).json()
    assert pasted["items"][0]["signatures"][0]["name"] == "SBS7a"
    bare = client.post("/api/v1/nearest", data={"text": text.partition("\n")[2]}).json()
    assert bare["items"][0]["profile"] == pasted["items"][0]["profile"]
    assert "&lt;i&gt; is most like" in client.post("/explore/match", data={"text": text}).text
    for bad, words in (
        (" ".join(map(str, counts)), "channel"),
        ("", "channel"),
        (text * 100, "over 60 kB"),
    ):
        response = client.post("/api/v1/nearest", files={"spectrum": ("x", bad)})
        assert (response.status_code, words in response.json()["detail"]) == (422, True)
    assert client.post("/explore/match", data={"text": "?"}).status_code == 422


def test_a_set_in_each_tools_order(client):
    path = "/api/v1/signature-sets/refsig-2020.tsv"
    ours, theirs = (client.get(path + query).content for query in ("", "?tool=sigprofiler"))
    assert table(theirs)["MutationType"].to_list() == sorted(SBS96.labels)
    assert (
        read_signatures(simulated.file(theirs)).to_tsv()
        == read_signatures(simulated.file(ours)).to_tsv()
    )


@pytest.mark.parametrize(
    ("type_id", "last"), [("dbs78", "TT_GG"), ("id83", "5+bp_deletion_with_microhomology_5+")]
)
def test_a_set_in_mutationalpatterns_labels(client, type_id, last):
    path = f"/api/v1/signature-sets/cosmic-3.6.tsv?type={type_id}"
    ours, theirs = (client.get(path + query).content for query in ("", "&tool=mutationalpatterns"))
    assert table(theirs)["MutationType"][-1] == last
    assert len({read_signatures(simulated.file(each)).to_tsv() for each in (ours, theirs)}) == 1


def test_a_name_with_a_comma_can_be_in_a_subset():
    found = simulated.signatures("mutagens-2019").subset(["1", "8-DNP (8 uM)", "BaP (2 µM) + S9"])
    assert found.names == ["BaP (2 uM) + S9", "1,8-DNP (8 uM)"]


def test_a_warm_page_asks_the_database_nothing(store, client):
    paths = [
        "/explore",
        "/explore/organs/Lung",
        "/signatures/refsig-2020/RefSig4",
        "/explore/search?q=uv",
    ]
    queries = []

    def note(connection, cursor, statement, *rest):
        queries.append(statement)

    assert [client.get(path).status_code for path in paths] == [200] * 4
    sa.event.listen(store.database.engine, "before_cursor_execute", note)
    for path in [*paths, "/explore/organs/Skin", "/signatures/refsig-2020/RefSig7"]:
        client.get(path)
    sa.event.remove(store.database.engine, "before_cursor_execute", note)
    assert queries == []


def test_an_atlas_of_ones_own_from_the_shell(new_settings, tmp_path, get):
    def run(line, name):
        done = sigatlas(new_settings(), "atlas", *line.split(), "--out", "o", cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return table(tmp_path / "o" / name)

    for organ in ("Breast", "Biliary"):
        (tmp_path / f"{organ}.tsv").write_bytes(simulated.signatures(organ=organ).to_tsv())
    edges = run("network Breast.tsv Biliary.tsv", "network.tsv")["source", "target"].rows()
    served = get("network", format="tsv")["source", "target"].rows()
    assert set(edges) == {e for e in served if all(n.startswith(("Breast", "Biliary")) for n in e)}
    assert run("reference signal-2020 --groups 41", "groups.tsv")["reference"].n_unique() == 41
    converted = run("convert Breast.tsv --reference o/reference.tsv", "conversion.tsv")
    assert converted[:, 1:].sum_horizontal().to_list() == pytest.approx([1] * 11, abs=1e-5)

    rows = [[f"T{n}", "Lung", 2_000 * (n < 15), 1_500 * (n % 2), 9] for n in range(41)]
    (tmp_path / "e.tsv").write_text(tsv([["sample", "organ", "A", "B", "unassigned"], *rows]))
    genes = [[f"T{n}", "G" if n < 14 else ""] for n in range(40)]
    (tmp_path / "d.tsv").write_text(tsv([["Tumor_Sample_Barcode", "Hugo_Symbol"], *genes]))
    found = run("drivers e.tsv --drivers d.tsv", "associations.tsv")
    assert found["signature", "tumours", "significant"].rows() == [
        ("A", 40, True),
        ("B", 40, False),
    ]
