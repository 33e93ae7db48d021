import json

import numpy as np
import pytest

from sigatlas.analysis import fit
from sigatlas.errors import SigAtlasError
from tests.support import simulated
from tests.support.simulated import file, table


def cohort(*mutations):
    counts = [simulated.tumours(1, seed, each)[0] for seed, each in enumerate(mutations)]
    return file(simulated.catalogue_text(counts), "cohort.tsv")


@pytest.mark.parametrize(
    ("mutations", "options", "method", "set_id"),
    [
        ((50, 200, 90_000), {}, "signet", "cosmic-3.1"),
        ((0, 0, 5_000), {}, "sparse", "cosmic-3.6"),
        ((200,), {"organ": "Breast", "assay": "exome"}, "signet", "cosmic-3.1"),
        ((5_000,), {"organ": "Breast"}, "sparse", "signal-2020"),
        ((200,), {"signatures": "COSMIC-3.1"}, "signet", "cosmic-3.1"),
        ((200,), {"signatures": "cosmic-3.4"}, "sparse", "cosmic-3.4"),
        ((200,), {"subset": "SBS1,SBS5"}, "sparse", "cosmic-3.6"),
        ((200,), {"genome": "mm10"}, "sparse", "cosmic-3.6"),
        ((200,), {"priors": "Flat"}, "sparse", "cosmic-3.6"),
        ((200,), {"threshold": 2, "organ": "Breast"}, "bootstrap", "signal-2020"),
    ],
)
def test_which_method_leads(run, mutations, options, method, set_id):
    summary = json.loads(run(cohort(*mutations), **options)["result.json"])
    assert (summary["method"], summary["signatures"]["set"]) == (method, set_id)


def test_each_methods_exposures_are_those_that_it_gives_alone(run, monkeypatch):
    samples, options = cohort(300, 0, 800), {"assay": "exome", "organ": "Lung"}
    files = run(samples, **options)
    for method in ("signet", "sparse", "bootstrap"):
        alone = run(samples, method=method, signatures="cosmic-3.1", **options)
        name = "exposures.tsv" if method == "signet" else f"exposures.{method}.tsv"
        assert files[name] == alone["exposures.tsv"]
        assert "exposures.sparse.tsv" not in alone
    assert set(table(files["sets.tsv"])["sample"]) == {"S0", "S2"}
    assert set(table(files["verdicts.tsv"]).row(1)) == {"S1", "cannot_tell"}
    monkeypatch.setattr(fit, "MOST_COMPARED", 2)
    assert "exposures.sparse.tsv" not in run(samples, **options)


def test_a_file_of_priors_and_options_that_clash(run):
    priors = file("signature,probability\nBreast_K,0\nBreast_E,0.9\nLung_A,1\n", "p.csv", "priors")
    files = run(cohort(5_000), priors, priors="p.csv", organ="Breast")
    assert table(files["exposures.tsv"])["Breast_K"][0] == 0
    assert table(files["verdicts.tsv"])["Breast_K"][0] is None
    notes = " ".join(json.loads(files["result.json"])["notes"])
    assert "do not name Breast_A" in notes
    assert "priors of Lung_A were not used" in notes
    for options, words in [
        ({"priors": "missing.csv"}, "neither flat nor a file"),
        ({"priors": "flat", "method": "bootstrap"}, "priors is for the sparse method"),
        ({"method": "fitms"}, "data install signal"),
        ({"method": "fitms", "signatures": "cosmic-2"}, "chooses by organ"),
        ({"per_mutation": True}, "a catalogue holds only counts"),
    ]:
        with pytest.raises(SigAtlasError, match=words):
            run(cohort(500), **options)


def test_chunks_change_nothing(run, monkeypatch):
    samples = cohort(*np.linspace(1_000, 9_000, 7).astype(int))
    whole = run(samples, organ="Breast")
    monkeypatch.setattr(fit, "chunk_size", lambda *_: 2)
    assert run(samples, organ="Breast") == whole


def test_a_small_share_of_an_organs_signature_is_reported_and_is_not_called_present(run):
    shares = np.array([0.02, 0.3, 0.3, 0, 0.38, *[0] * 6])
    counts = np.rint(100_000 * shares @ simulated.signatures().profiles).astype(int)
    files = run(file(simulated.catalogue_text([counts, np.eye(96, dtype=int)[40]])), organ="Breast")
    assert table(files["weights.tsv"])["Breast_A"][0] == pytest.approx(0.02, abs=0.005)
    verdicts = table(files["verdicts.tsv"])
    assert verdicts.row(0)[1:5] == ("cannot_tell", "present", "present", "absent")
    assert "present" not in verdicts.row(1)
