"""From callers' files to `hrdetect.tsv`. All tumours here are simulated."""

import json

import numpy as np
import pytest

from sigatlas.analysis import chunking, hrdetect, local
from sigatlas.analysis.kinds import HRDETECT
from sigatlas.analysis.steps import Job
from sigatlas.errors import SigAtlasError
from sigatlas.hrdetect.model import NAMES
from sigatlas.hrdetect.scoring import assess
from sigatlas.hrdetect.signatures import choose_panels
from sigatlas.hrdetect.simulating import Simulator, as_files, example_files
from sigatlas.reference.builds import EXOME_BASES, build_named
from sigatlas.reference.bundled import Bundled
from tests.support import simulated, tumours
from tests.support.simulated import file, table, tsv, vcf

SIMULATED = Simulator(3).tumour("T", "Ovary", 0.6)
RAW, TUMOUR = tumours.raw_files(SIMULATED)
BEDPE_HEADER = RAW["junctions.bedpe"].partition("\n")[0] + "\n"


@pytest.fixture(scope="module")
def genomes(new_genomes):
    found = new_genomes()
    found.add("whole", tumours.genome())
    found.add("part", file(simulated.fasta(tumours.CHROMOSOMES)))
    found.add("worm", file(simulated.fasta({f"I{n}": t for n, t in tumours.CHROMOSOMES.items()})))
    return found


@pytest.fixture
def run(genomes):
    def run(files, features=None, **options):
        inputs = [file(t, n) for n, t in files.items()] if isinstance(files, dict) else files
        if features:
            inputs, options["features"] = [*inputs, file(features, "f.tsv", "features")], "f.tsv"
        return local.run(HRDETECT, Job(HRDETECT.options.parse(options), inputs, genomes, Bundled()))

    return run


@pytest.fixture
def one(run):
    def one(files, features=None, **options):
        options = {"genome": "whole", "organ": "Ovary", "one_tumour": True} | options
        (row,) = table(run(files, features, **options)["hrdetect.tsv"]).to_dicts()
        return row

    return one


def test_four_raw_files_give_the_tumours_features(one, genomes):
    expected = assess(TUMOUR, choose_panels(Bundled(), {"Ovary"})["Ovary"])
    row = one(RAW)
    assert [row[name] for name in NAMES] == pytest.approx(expected.features)
    assert [row["score"], row["q05"]] == pytest.approx([expected.score, expected.quantiles[0]])
    assert (row["sample"], row["status"], row["note"]) == ("T", "ok", None)
    assert (row["hrd"], row["del.mh.count"]) == (SIMULATED.loh, TUMOUR.deletions[0])

    snvs, indels, *others = RAW
    together = RAW[snvs] + RAW[indels].split("INFO\n")[1]
    assert one({"both.vcf": together} | {name: RAW[name] for name in others}) == row
    renamed = {
        f"T.{ending}": RAW[n]
        for ending, n in zip(["snv.vcf", "indel.vcf", "bedpe", "cn.txt"], RAW, strict=True)
    }
    assert one(renamed, one_tumour=False) == row


@pytest.mark.parametrize(
    ("name", "missing"),
    list(zip(RAW, [["SNV3", "SNV8"], ["del.mh.prop"], ["SV3", "SV5"], ["hrd"]], strict=True)),
)
def test_a_missing_file_is_never_a_zero(one, name, missing):
    row = one({key: text for key, text in RAW.items() if key != name})
    assert [key for key in NAMES if row[key] is None] == missing
    assert (row["status"], row["score"], row["call_score"]) == ("incomplete", None, None)
    assert row["score_min"] < one(RAW)["score"] < row["score_max"]
    assert one(RAW | {name: "?"})["score_min"] == row["score_min"]


def test_given_features_win_and_are_named(one):
    row = one(RAW, "sample\tSV3\thrd\nT\t0\t3\n")
    assert (row["SV3"], row["hrd"], row["given"], row["held_fixed"]) == (0, 3, "SV3,hrd", "SV3")
    assert row["SV5"] == one(RAW)["SV5"]


def exome():
    weights = {name: 2e6 * bases / tumours.LENGTHS[name] for name, bases in EXOME_BASES.items()}
    counts = np.array(TUMOUR.substitutions) // 3
    return vcf(tumours.substitutions(counts, np.random.default_rng(0), weights))


MOUSE = tsv(
    [["chr", "start", "end", "nMajor", "nMinor"]] + [[n, 1, 10**8, 1, 1] for n in range(1, 20)]
)
WORM = {
    "x.vcf": "".join(
        f"I{line}" if line[0] != "#" else line for line in RAW["caveman_out.vcf"].splitlines(True)
    )
}


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (RAW, {"assay": "exome"}, "whole genomes"),
        (RAW, {"assay": "panel.bed"}, "whole genomes"),
        (RAW, {"genome": "mm10"}, "GRCm38 is mouse"),
        (RAW | {"caveman_out.vcf": exome()}, {}, "follow the genes"),
        (RAW | {"junctions.bedpe": BEDPE_HEADER}, {}, "none that is usable"),
        (RAW | {"junctions.bedpe": BEDPE_HEADER + "1\t5\t1\t90\tDEL\n"}, {}, "none that is usable"),
        (
            RAW | {"run7.pindel.vcf": "\n".join(RAW["run7.pindel.vcf"].split("\n")[:21])},
            {},
            "19 del",
        ),
        (RAW | {"ascat.txt": RAW["ascat.txt"] + "T\t1\t1\t249000000\t1\t0\n"}, {}, "overlap"),
        (RAW | {"ascat.txt": MOUSE}, {}, "a mouse's chromosomes"),
        (RAW | {"more.vcf": RAW["caveman_out.vcf"]}, {}, "may be different tumours"),
        (WORM, {"genome": "worm"}, "no human build"),
        ({}, {}, "or a table of features"),
    ],
    ids=range(12),
)
def test_refusals(one, files, options, message):
    with pytest.raises(SigAtlasError, match=message):
        one(files, **options)


def test_a_mouses_rearrangements_are_refused_by_their_header(one):
    meta = [f"##contig=<ID=1,length={build_named('mm10').lengths['1']}>"]
    text = vcf(["1\t9\t.\tA\t<DEL>\t.\tPASS\tSVTYPE=DEL;END=9000"], meta=meta)
    with pytest.raises(SigAtlasError, match="It is on GRCm38"):
        one({"x.vcf": text}, genome=None)


def test_another_samples_features_are_not_used(one):
    with pytest.raises(SigAtlasError, match="the files are of T, and the table of features has U"):
        one(RAW, "sample,hrd\nU,3\n")
    unnamed = {"junctions.bedpe": RAW["junctions.bedpe"]}
    row = one(unnamed, "sample,hrd,organ\nU,3,Ovarian cancer\n", organ=None)
    assert (row["hrd"], row["organ"]) == (3, "Ovary")


@pytest.mark.parametrize(
    "edit",
    [lambda text: text[:700].rpartition("\n")[0], lambda text: text.replace("\t0\n", "\tNA\n")],
)
def test_segments_that_miss_much_only_bound_the_index(one, edit):
    row = one(RAW | {"ascat.txt": edit(RAW["ascat.txt"])})
    assert (row["status"], row["hrd"] < SIMULATED.loh) == ("incomplete", True)
    assert row["score_min"] < one(RAW)["score"] < row["score_max"]


def test_a_tumour_with_an_unread_file_is_refused(run):
    files = RAW | {"more.vcf": "##source=CNVkit\n" + vcf([])}
    sheet = file("sample,file\n" + "".join(f"T,{name}\n" for name in files), "s.csv", "samples")
    with pytest.raises(SigAtlasError, match=r"Its file more\.vcf could not be read"):
        run([*(file(t, n) for n, t in files.items()), sheet], genome="whole", samples="s.csv")


def test_part_of_a_genome_is_named(one):
    assert "may be part of the tumour's" in one(RAW, genome="part")["note"]


def test_a_cohort_keeps_its_refused_tumour_and_no_chunk_changes_a_byte(run, monkeypatch):
    features = "sample,organ,del.mh,del.rep,del.none\nSimulated_Ovary_1,,1,1,1\nnew,Lung,9,9,9\n"
    files = run(example_files(), features, samples="organs.tsv")
    scores, summary = table(files["hrdetect.tsv"]), json.loads(files["result.json"])
    assert summary["statuses"] == {"incomplete": 1, "ok": 23, "refused": 1}
    assert (scores["organ"][0], scores["organ"][-1]) == ("Breast", "Lung")
    odds = table(files["contributions.tsv"])[0, 1:].sum_horizontal()[0]
    assert 1 / (1 + np.exp(-odds)) == pytest.approx(scores["score"][0])
    by_organ = table(files["calls_by_organ.tsv"])
    assert (by_organ["tumours"].sum(), by_organ["call_score"].sum()) == (
        23,
        (scores["score"] > 0.7).sum(),
    )
    monkeypatch.setattr(chunking, "_CHUNK_COST", 1)
    monkeypatch.setattr(hrdetect, "_REPLICATES_A_SECOND", 700)
    assert run(example_files(), features, samples="organs.tsv") == files


def test_its_own_table_gives_the_same_scores_again(run):
    first = run(as_files([SIMULATED]))["hrdetect.tsv"]
    assert table(run([], first)["hrdetect.tsv"])["score"][0] == pytest.approx(
        table(first)["score"][0]
    )
