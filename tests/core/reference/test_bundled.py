import pytest

from sigatlas.fitting.diagnostics import cosine
from sigatlas.reference.bundled import Bundled, organs
from sigatlas.signatures import load_set


def test_signals_sets_are_whole():
    specific, reference = (load_set(Bundled(), name) for name in ("signal-2020", "refsig-2020"))
    assert (len(specific.members), len(reference.members)) == (192, 41)
    assert {member.organ for member in specific.members} == {organ.name for organ in organs()}
    assert len(organs()) == 21


def test_the_conversion_matrix_rebuilds_the_organ_signatures():
    specific, reference = (load_set(Bundled(), name) for name in ("signal-2020", "refsig-2020"))
    names, shares = specific.conversion()
    assert shares.sum(axis=1) == pytest.approx(1)
    rebuilt = shares @ reference.profiles[[reference.names.index(name) for name in names]]
    assert cosine(specific.profiles, rebuilt).mean() > 0.9
    # The paper's example, in Fig. 5i.
    biliary = specific.members[specific.index("Biliary_C")].conversion
    assert biliary == pytest.approx({"RefSig2": 0.8, "RefSig13": 0.2}, abs=0.05)


def test_every_cosmic_version_is_there():
    sizes = {
        info.id: [len(Bundled().load(info, type_id).members) for type_id in info.types]
        for info in Bundled().sets()[2:]
    }
    assert sizes == {
        "mutagens-2019": [54, 8],
        "cosmic-3.6": [101, 22, 25, 12], "cosmic-3.5": [97, 22, 25, 12],
        "cosmic-3.4": [86, 20, 23, 10],
        "cosmic-3.3": [79, 11, 18], "cosmic-3.2": [78, 11, 18], "cosmic-3.1": [72, 11, 18],
        "cosmic-3": [67, 11, 17], "cosmic-2": [30],
    }  # fmt: skip
