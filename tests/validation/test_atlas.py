"""The atlas's methods beside the Signal paper's results, and its shipped tables beside its code."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from seed_data.summarise import statistics
from sigatlas.analysis import local
from sigatlas.analysis.kinds import FIT
from sigatlas.analysis.steps import Job
from sigatlas.atlas.entries import signature_entry
from sigatlas.atlas.library import Atlas
from sigatlas.atlas.similarity import similarities
from sigatlas.errors import OptionError
from sigatlas.files import InputFile
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.pack_sets import WithPacks
from sigatlas.reference.packs import Packs, known_packs
from tests.support.simulated import table


@pytest.fixture(scope="module")
def atlas(shared, new_genomes):
    packs = Packs(new_genomes().store, str(shared / "mirror"))
    for pack in known_packs():
        packs.install(pack)
    return Atlas(WithPacks.of(Bundled(), packs))


def test_the_shipped_tables_are_what_the_script_makes(atlas, shared):
    names = "catalogues_SBS96_GEL_ICGC_Hartwig.tsv.gz", "S7_RefSigR_exposures_PCAWG.tsv"
    for name, made in statistics(
        atlas.source, *(shared / "data/cohorts" / n for n in names)
    ).items():
        shipped = atlas.table(name)
        keys = shipped.select(pl.col(pl.String)).columns
        keys = [key for key in keys if key != "organs"]
        if name == "alternatives":  # The lower ranks can tie, to the last digits of a processor.
            made, shipped = (each.filter("chosen") for each in (made, shipped))
        both = (
            each.select(*keys, pl.col(pl.Int64, pl.Float64)).sort(keys) for each in (made, shipped)
        )
        assert_frame_equal(*both, rel_tol=0.01)


@pytest.mark.parametrize(
    ("type_id", "published", "within"),
    [("sbs96", (1_925, 861, 157), 0.015), ("sv32", (1_146, 676, 106), 0.05)],
)
def test_the_networks(atlas, type_id, published, within):
    edges = atlas.table("network").filter(type=type_id)
    heavy = edges.filter(pl.col("weight") >= 0.65)
    found = len(edges), len(heavy), len({*heavy["source"], *heavy["target"]})
    assert found == pytest.approx(published, rel=within)


def test_the_tree_gives_the_reference_signatures(atlas):
    means = [each.mean for each in atlas.tree("sbs96").cut(41)]
    cosines = similarities(atlas.set("refsig-2020", "sbs96").profiles, means)
    assert (cosines.max(axis=1) >= 0.99).sum() >= 31
    for type_id in ("sbs96", "sv32"):
        own, reference = (
            atlas.set(name, type_id).profiles for name in ("signal-2020", "refsig-2020")
        )
        groups = atlas.groups(type_id).values()
        assert sorted(row for rows in groups for row in rows) == list(range(len(own)))
        assert (
            similarities(reference, [own[rows].mean(axis=0) for rows in groups]).diagonal().min()
            > 0.997
        )


@pytest.mark.parametrize(("type_id", "chosen"), [("sbs96", 140), ("sv32", 87)])
def test_each_published_conversion_is_among_the_top_three(atlas, type_id, chosen):
    mixes = atlas.table("alternatives").filter(type=type_id)
    mixes = mixes.group_by("signature", "size", "rank", "chosen").agg(pl.col("reference").sort())
    ranked = {(name, *parts): is_chosen for name, _, _, is_chosen, parts in mixes.iter_rows()}
    members = atlas.set("signal-2020", type_id).members
    assert sum(ranked[each.name, *sorted(each.conversion)] for each in members) == chosen


def test_the_papers_associations(atlas):
    found = atlas.table("associations").filter("significant", "enriched")["gene", "signature"]
    expected = {
        "BRCA1": "R3 3 8", "BRCA2": "R5 R9 3 8", "CCNE1": "R1 17", "TP53": "R1 R3 17 18",
        "MYC": "3", "ARID1A": "3",
    }  # fmt: skip
    assert {(gene, f"RefSig{n}") for gene, each in expected.items() for n in each.split()} < set(
        found.rows()
    )


def test_the_causes_of_2022_go_by_name_and_likeness(atlas):
    def titles(set_id, name):
        return [cause.title for cause in signature_entry(atlas, set_id, name, "sbs96").causes]

    assert titles("signal-2022-gel", "GEL-Myeloid_common_SBS18") == ["Oxidative damage"]
    assert (titles("refsig-2022", "SBS4"), titles("refsig-2022", "SBS99")) == (
        ["Tobacco smoke"],
        [],
    )


def test_the_packs_sets_can_be_fitted(atlas, shared, genomes):
    def fitted(**options):
        inputs = [InputFile.at(shared / "data/hrdetect/test_hrdetect_2.sv.bedpe")]
        job = Job(FIT.options.parse({"type": "sv32", **options}), inputs, genomes, atlas.source)
        return local.run(FIT, job)

    assert table(fitted(organ="Breast")["reference_exposures.tsv"])["RefSigR5"][0] > 300
    assert "SV5" in table(fitted(organ="Thyroid")["exposures.tsv"]).columns
    with pytest.raises(OptionError, match="no SV32 signatures for Thyroid"):
        fitted(organ="Thyroid", signatures="signal-2020")
    sizes = {each.info.id: len(each.members) for each in atlas.sets("sbs96")}
    assert (sizes["refsig-2022"], sizes["signal-2022-gel"], sizes["knockouts-2021"]) == (
        120,
        315,
        9,
    )
