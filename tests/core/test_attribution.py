import gzip
from collections import Counter

import numpy as np
import polars as pl
import pysam
import pytest

from tests.support.simulated import SEQUENCES, file, label, record, table, tsv, vcf, zipped

SNVS = [record(position) for position in range(20, 2_900, 7)]
OPTIONS = {"genome": "toy", "per_mutation": True}


def mutations(files):
    return table(gzip.decompress(files["mutations.tsv.gz"]))


def records(files, name, folder):
    (folder / name).write_bytes(files[name])
    pysam.tabix_index(str(folder / name), preset="vcf")
    return list(pysam.VariantFile(folder / name))


@pytest.mark.parametrize("method", ["sparse", "signet", "bootstrap"])
def test_probabilities_follow_from_the_exposures_and_the_channel(run, method):
    files = run(file(vcf(SNVS)), method=method, **OPTIONS)
    found, exposures = mutations(files), table(files["exposures.tsv"]).row(0, named=True)
    wanted = [label(SEQUENCES["chr1"], *each) for each in found["position", "alt"].iter_rows()]
    assert (found["channel"].to_list(), len(found)) == (wanted, len(SNVS))
    names = found.columns[9:-1]
    assert names == [name for name in list(exposures)[1:-1] if exposures[name]]
    profiles = found["channel",].join(
        table(files["signatures.tsv"]),
        left_on="channel",
        right_on="MutationType",
        maintain_order="left",
    )
    parts = profiles[names].to_numpy() * [exposures[name] for name in names]
    assigned = 1 - found["unassigned"].to_numpy()[:, None]
    assert found[names].to_numpy() == pytest.approx(
        assigned * parts / parts.sum(axis=1)[:, None], abs=3e-4
    )
    assert found["unassigned"].sum() == pytest.approx(exposures["unassigned"], abs=0.15 * len(SNVS))


def test_the_vcf_keeps_every_record_and_gains_a_field(run, tmp_path):
    calls = [
        record(10, "G,T", "GT", "0/1", "1/2", info="DP=9"),
        record(20, None, "GT", "0/1", "0/0", filter="weak"),
        record(30, None, "GT", "0/0", "0/1"),
    ]
    meta = ["##contig=<ID=chr1>", '##INFO=<ID=DP,Number=1,Type=Integer,Description="">']
    text = vcf(calls, "a;1", "=b", meta=meta).replace("\n", "\r\n")
    options = OPTIONS | {"tumour": "a;1,=b"}
    files = run(file(zipped({"x/T 1.vcf": text, "notes.txt": "?"}), "all.zip"), **options)
    first, filtered, last = records(files, "annotated.T_1.vcf.gz", tmp_path)
    assert (first.info["DP"], first.samples["=b"]["GT"], dict(filtered.info)) == (9, (1, 2), {})
    entries = [each.split("|") for each in first.info["SIGATLAS"]]
    assert sorted(each[:2] for each in entries) == [["%3Db", "G"], ["%3Db", "T"], ["a%3B1", "G"]]
    chances = dict(each.split(":") for each in last.info["SIGATLAS"][0].split("|")[3].split("&"))
    row = mutations(files).filter(position=30).row(0, named=True)
    assert (row["sample"], float(chances[row["likeliest"]])) == ("'=b", row[row["likeliest"]])

    again = run(file(files["annotated.T_1.vcf.gz"], "T_1.vcf.gz"), **options)
    assert gzip.decompress(again["annotated.T_1.vcf.gz"]) == gzip.decompress(
        files["annotated.T_1.vcf.gz"]
    )


def test_missing_columns_are_added_and_namesakes_stay_apart(run, tmp_path):
    bare = "##contig=<ID=chr1>\n#chrom\tpos\tid\tref\talt\n\n" + "".join(
        "\t".join(line.split("\t")[:5]) + "\n" for line in SNVS[:9]
    )
    files = run(file(bare, "a/T.vcf"), file(vcf(SNVS[9:]), "b/T.vcf"), **OPTIONS)
    found = [
        records(files, name, tmp_path) for name in ("annotated.T.vcf.gz", "annotated.T.2.vcf.gz")
    ]
    assert [sum("SIGATLAS" in each.info for each in part) for part in found] == [9, len(SNVS) - 9]


@pytest.mark.parametrize("type_id", ["dbs78", "id83", "sv32"])
def test_every_class_lists_the_mutations_of_its_catalogue(run, type_id):
    chr1, rng = SEQUENCES["chr1"], np.random.default_rng(0)
    swap = str.maketrans("ACGT", "CGTA")
    calls = [
        record(at, chr1[at - 1 : at + 1].translate(swap), ref=chr1[at - 1 : at + 1])
        for at in range(50, 900, 20)
    ]
    calls += [
        record(at, chr1[at - 1], ref=chr1[at - 1 : at + at % 4]) for at in range(1_001, 2_000, 30)
    ]
    junctions = [["1", at, "1", at + size, "DEL"] for at, size in rng.integers(500, 10**7, (30, 2))]
    bedpe = tsv([["chrom1", "start1", "chrom2", "start2", "svclass"], *junctions])
    files = run(
        file(vcf(calls + SNVS[-9:]), "T.vcf"), file(bedpe, "T.bedpe"), type=type_id, **OPTIONS
    )
    counts = table(files[f"catalogue.{type_id}.tsv"]).filter(pl.nth(1) > 0)
    assert Counter(mutations(files)["channel"]) == dict(counts.iter_rows()) != {}
    assert ("annotated.T.vcf.gz" in files) == (type_id != "sv32")
