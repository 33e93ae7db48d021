import pytest

from sigatlas.errors import InputError, OptionError
from sigatlas.fitting.choosing import adapt_signatures, choose_signatures
from sigatlas.options import FitOptions
from sigatlas.reference.builds import build_named
from sigatlas.reference.bundled import Bundled
from tests.support import simulated


def choose(own=None, **options):
    return choose_signatures(Bundled(), FitOptions(**options), own)


@pytest.mark.parametrize(
    ("options", "set_id", "count"),
    [
        ({}, "cosmic-3.6", 101),
        ({"organ": "breast"}, "signal-2020", 11),
        ({"organ": "BRCA"}, "signal-2020", 11),
        ({"organ": "Head and neck"}, "signal-2020", 11),
        ({"signatures": "COSMIC-3.2"}, "cosmic-3.2", 78),
        ({"signatures": "cosmic-2"}, "cosmic-2", 30),
        ({"signatures": "refsig-2020"}, "refsig-2020", 41),
        ({"type": "id83"}, "cosmic-3.6", 25),
    ],
)
def test_the_set_follows_from_the_options(options, set_id, count):
    chosen, notes = choose(**options)
    assert (chosen.info.id, len(chosen.members), notes) == (set_id, count, [])


def test_a_subset_keeps_the_sets_order():
    assert choose(subset="sbs5, SBS1,SBS5")[0].names == ["SBS1", "SBS5"]
    assert choose(organ="Breast", subset="Lung_A,Breast_K")[0].names == ["Breast_K", "Lung_A"]


def test_an_organ_that_the_set_cannot_use_is_noted():
    chosen, notes = choose(organ="Breast", type="dbs78")
    assert chosen.info.id == "cosmic-3.6"
    assert "not divided by organ" in notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"organ": "Spleen"}, "no organ Spleen.*Breast"),
        ({"signatures": "cosmic-9"}, "no signature set cosmic-9.*cosmic-3.6"),
        ({"signatures": "signal-2020"}, "Choose an organ"),
        ({"subset": "SBS40"}, "no signature SBS40. It has SBS40a, SBS40b, SBS40c"),
        ({"subset": ","}, "name the signatures"),
        ({"signatures": "cosmic-2", "type": "id83"}, "no id83 signatures. These do: cosmic-3.6"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(options, message):
    with pytest.raises(OptionError, match=message):
        choose(**options)


def test_own_signatures_must_be_of_the_class_asked_for():
    own = simulated.file(simulated.signatures().to_tsv(), "own.tsv")
    assert choose(own)[0].info.id == "own.tsv"
    with pytest.raises(InputError, match="SBS96"):
        choose(own, type="id83")


def test_signatures_stay_as_published_on_their_own_or_an_unknown_build():
    breast = simulated.signatures()
    for build in (None, build_named("hg19")):
        assert adapt_signatures(breast, build, "genome") == (breast, [])


@pytest.mark.parametrize(
    ("build", "assay", "words", "published"),
    [
        # SBS1 at A[C>T]G, in COSMIC's own v3.4 files for these genomes.
        ("GRCh38", "genome", "GRCh38 genome", 0.3706),
        ("mm10", "genome", "describes human tumours", 0.3825),
        ("GRCh37", "exome", "GRCh37 exome", 0.3156),
        ("", "exome", "GRCh38 exome", 0.3078),
    ],
)
def test_rescaling_gives_what_cosmic_publishes(build, assay, words, published):
    cosmic = simulated.signatures("cosmic-3.4")
    scaled, notes = adapt_signatures(cosmic, build_named(build), assay)
    assert words in " ".join(notes)
    assert scaled.profiles[0, cosmic.type.labels.index("A[C>T]G")] == pytest.approx(
        published, abs=5e-4
    )
