"""HRDetect beside signature.tools.lib 2.5.2, and on real tumours. `-s` prints the figures."""

import numpy as np
import polars as pl
import pytest

from sigatlas.analysis import local
from sigatlas.analysis.kinds import HRDETECT
from sigatlas.analysis.steps import Job
from sigatlas.cataloguing import read_catalogue
from sigatlas.classifying.deletions import DELETION_CLASSES, deletion_class, deletions_in
from sigatlas.files import InputFile
from sigatlas.hrdetect.model import NAMES
from sigatlas.hrdetect.scoring import assess
from sigatlas.hrdetect.signatures import choose_panels
from sigatlas.hrdetect.simulating import Simulator
from sigatlas.hrdetect.tumour import Tumour, refusals
from sigatlas.options import CatalogueOptions
from sigatlas.reference.bundled import Bundled, organs
from sigatlas.reference.pack_sets import WithPacks
from sigatlas.reference.packs import Packs, find_pack
from tests.support.simulated import file, table
from tests.support.tumours import as_tumour

ORGANS = [None, *(organ.name for organ in organs())]


def signatures_of(genomes):
    return WithPacks.of(Bundled(), Packs(genomes.store))


@pytest.fixture(scope="module")
def stores(shared, new_genomes):
    """Without the packs, and with them."""
    found = new_genomes(), new_genomes(shared / "mirror")
    for name in ("signal", "pcawg"):
        Packs(found[1].store, found[1].mirror).install(find_pack(name))
    return found


@pytest.fixture(scope="module")
def run(stores):
    def run(paths, features=None, pack=False, **options):
        inputs = [InputFile.at(path) for path in paths]
        if features is not None:
            inputs.append(file(features.write_csv(), "f.csv", "features"))
            options["features"] = "f.csv"
        job = Job(
            HRDETECT.options.parse(options), inputs, stores[pack], signatures_of(stores[pack])
        )
        return {n: table(t) for n, t in local.run(HRDETECT, job).items() if n.endswith(".tsv")}

    return run


@pytest.fixture(scope="module")
def davies(shared):
    def read(name):
        path = shared / f"data/hrdetect/davies2017_a560_{name}.tsv"
        return pl.read_csv(path, separator="\t", infer_schema=False).with_columns(y=name == "hrd")

    return pl.concat([read("hrd"), read("hrr")])


def test_davies_labelled_genomes(run, davies):
    scores, y = run([], davies)["hrdetect.tsv"], davies["y"].to_numpy()
    score, by_interval = scores["score"].to_numpy(), scores["call_interval"].to_numpy()
    auroc = (score[y, None] > score[~y]).mean()
    print(auroc, by_interval[y].sum(), by_interval[~y].sum())
    assert (y.sum(), len(y), auroc >= 0.999) == (77, 311, True)
    assert ((score[y] > 0.7).sum(), (score[~y] > 0.7).sum()) == (76, 1)
    assert (scores["q05"] <= scores["score"]).all()
    assert (scores["score"] <= scores["q95"]).all()


def test_scores_and_contributions_equal_the_librarys(run, shared):
    expected = table(shared / "expected/hrdetect_scores.tsv")
    found = run([], expected)
    assert found["hrdetect.tsv"]["score"].to_list() == pytest.approx(
        expected["Probability"].to_list()
    )
    terms = expected[[f"contrib_{name}" for name in NAMES]].to_numpy()
    assert found["contributions.tsv"][NAMES].to_numpy() == pytest.approx(terms)


def test_deletion_classes_equal_the_librarys(shared):
    rows = table(shared / "expected/deletion_classes_synthetic.tsv")
    pairs = rows["change", "slice3"].iter_rows()
    found = [DELETION_CLASSES[deletion_class(a.encode(), b.encode())] for a, b in pairs]
    assert found == [name.lower().removesuffix("-mediated") for name in rows["classification"]]


def test_loh_indices_equal_the_librarys(run, shared):
    names = [f"hrdetect/test_hrdetect_{n}.cna.txt" for n in (1, 2)]
    names += ["copy_number/ascat_test.csv", "copy_number/test.cnvs.txt"]
    found = run([shared / "data" / name for name in names])["hrdetect.tsv"]
    assert found["hrd"].to_list() == table(shared / "expected/hrd_loh.tsv")["hrd_loh"].to_list()


@pytest.mark.parametrize("pack", [False, True])
@pytest.mark.parametrize("organ", ["Breast", None])
def test_two_real_tumours(run, shared, pack, organ):
    folder = shared / "data/hrdetect"
    shares = pl.DataFrame(
        {"sample": ["test_hrdetect_1", "test_hrdetect_2"], "del.mh.prop": [0.2015, 0.6754]}
    )
    common = [folder / "catalogues.tsv", *folder.glob("*.cna.txt")]
    bedpe, vcf = (
        run([*common, *folder.glob(ending)], shares, pack, organ=organ)["hrdetect.tsv"]
        for ending in ("*.bedpe", "*.vcf.gz")
    )
    print(organ, pack, bedpe["score"].to_list())
    assert bedpe.equals(vcf)
    assert (bedpe["score"] < 0.01).to_list() == [True, False]
    assert (bedpe["score"] > 0.99).to_list() == [False, True]


def test_cosmics_rearrangement_signatures_stand_in_for_the_packs(run, shared, davies):
    archive = [shared / "data/rearrangements/560-Breast.bedpe.tar.gz"]
    names = run(archive, strands="brass")["hrdetect.tsv"]["sample"]
    key = pl.DataFrame({"name": names, "Sample": names.str.extract(r"(PD\d+[a-z]\d?)")})
    labelled = davies.join(key, "Sample").drop("SV3", "SV5", "Sample").rename({"name": "sample"})

    def scores(pack, organ):
        found = run(archive, labelled, pack, strands="brass", organ=organ)["hrdetect.tsv"]
        return labelled.join(found, "sample", maintain_order="left")["score"].to_numpy()

    without, with_pack, y = (
        scores(False, "Breast"),
        scores(True, "Breast"),
        labelled["y"].to_numpy(),
    )
    print(y.sum(), np.abs(without - with_pack).max(), ((with_pack > 0.7) != y).sum())
    assert len(labelled) == 25
    assert ((without > 0.7) == (with_pack > 0.7)).all()
    assert np.abs(without - with_pack).max() < 0.15


def test_simulated_tumours_of_every_organ(stores):
    panels, simulator = choose_panels(signatures_of(stores[1]), set(ORGANS)), Simulator(1)
    assert "RefSigR3 and RefSigR5 added" in panels["Bladder"].rearrangements.words
    assert "added" not in panels["Prostate"].rearrangements.words
    assert "Myeloid has none of its own" in panels["Myeloid"].rearrangements.words
    without = choose_panels(Bundled(), set(ORGANS))

    def scores(level):
        """(organs, tumours, with the pack and without)."""
        made = [[as_tumour(simulator.tumour("T", o, level)) for _ in range(20)] for o in ORGANS]
        return np.array(
            [
                [[assess(t, p[t.organ]).score for p in (panels, without)] for t in own]
                for own in made
            ]
        )

    low, high = scores(0), scores(1)
    print(low.max(axis=(0, 1)), high.min(axis=(0, 1)), (high > 0.7).sum(axis=(0, 1)))
    assert (low < 0.1).all()
    assert ((high > 0.7).mean(axis=1) >= 0.95).all()


def catalogue(source, genomes):
    return read_catalogue(source, CatalogueOptions(), genomes)[0]


def test_exomes_are_told_from_genomes_by_their_catalogues(shared, genomes):
    def refused(name):
        counts = catalogue(InputFile.at(shared / "data/cohorts" / name), genomes).counts
        return np.mean([bool(refusals(Tumour("", substitutions=c))) for c in counts.tolist()])

    shares = refused("WES_TCGA.96.csv"), refused("catalogues_SBS96_GEL_ICGC_Hartwig.tsv.gz")
    print(shares)
    assert (shares[0] > 0.97, shares[1] < 0.012) == (True, True)


def test_microsatellite_instability_in_pcawg(shared, stores):
    files = Packs(stores[1].store).files("pcawg")
    with files["pcawg_sample_sheet.v1.4.2016-09-14.tsv"].open() as stream:
        sheet = table(stream.read())
    labels = table(shared / "data/cohorts/Pancan_muts_summary_2610_info_summary.txt")
    labels = labels.join(sheet, left_on="Sample", right_on="aliquot_id")
    status = dict(labels["icgc_specimen_id", "MSI_status"].iter_rows())
    indels, flags = catalogue(files["WGS_PCAWG.indels.csv"], stores[1]), {}
    for name, counts in zip(indels.samples, deletions_in(indels.counts).tolist(), strict=True):
        own = flags.setdefault(status.get(name.rpartition(":")[2]), [])
        own.append(Tumour(name, deletions=counts).has_unstable_repeats)
    found = {label: (sum(each), len(each)) for label, each in flags.items() if label}
    assert found == {"MSI-H": (16, 17), "Non-MSI-H": (4, 2_113)}
