"""Which columns are tumours, and what each carries."""

import pytest

from sigatlas.errors import InputError
from tests.support.simulated import SEQUENCES, record, vcf

HAS, LACKS = "0/1:20,10", "0/0:30,0"


def calls(columns, *groups, keys="GT:AD", meta=()):
    """Each group is a number of records, and their cells."""
    rows = [cells for count, *cells in groups for _ in range(count)]
    records = [record(20 + 5 * index, None, keys, *cells) for index, cells in enumerate(rows)]
    return vcf(records, *columns, meta=meta)


def totals(result):
    return dict(zip(result[0].samples, result[0].totals.tolist(), strict=True))


@pytest.mark.parametrize("swap", [False, True])
@pytest.mark.parametrize(
    ("tumour", "normal", "meta"),
    [
        ("TUMOR", "NORMAL", ()),
        ("TUMOUR", "NORMAL", ()),
        ("a", "b", ("##tumor_sample=a", "##normal_sample=b")),
        ("a", "b", ("##tumor_sample=a",)),
        ("a", "b", ("##PEDIGREE=<Derived=a,Original=b>",)),
        ("P1_T", "P1_N", ()),
        ("x.tumor.bam", "x.normal.bam", ()),
        ("TCGA-AB-2802-01A", "TCGA-AB-2802-10A", ()),
    ],
)
def test_the_normal_and_what_it_carries_are_never_counted(read, tumour, normal, meta, swap):
    order = slice(None, None, -1 if swap else 1)
    groups = [(12, *(HAS, LACKS)[order]), (30, HAS, HAS)]
    result = read(calls([tumour, normal][order], *groups, meta=meta), "P1.vcf")
    assert totals(result) == {"P1": 12}
    assert result[1].tallies[1] == (0, "in_normal", 30, 30)


@pytest.mark.parametrize("swap", [False, True])
def test_a_normal_with_no_telling_name_is_known_by_its_calls(read, swap):
    order = slice(None, None, -1 if swap else 1)
    result = read(calls(["PD1a", "PD1b"][order], (40, *(HAS, LACKS)[order]), (2, HAS, HAS)))
    assert totals(result) == {"sample": 40}
    assert "normal: PD1b (from the calls" in result[1].evidence[1]


def test_a_patients_id_does_not_make_the_normal_a_tumour(read):
    text = calls(["T12_BL", "T12_primary"], (40, LACKS, HAS))
    assert totals(read(text)) == {"sample": 40}


def test_columns_that_share_most_variants_need_an_option(read):
    text = calls(["a", "b"], (10, HAS, LACKS), (30, HAS, HAS))
    with pytest.raises(InputError, match="nothing says whether it is a normal"):
        read(text)
    assert totals(read(text, tumour="a")) == totals(read(text, normal="B")) == {"sample": 10}
    assert totals(read(text, tumour="a,b")) == {"a": 40, "b": 30}
    with pytest.raises(InputError, match=r"no column c\. It has a, b"):
        read(text, tumour="c")


@pytest.mark.parametrize("columns", [("TUMOR", "NORMAL"), ("P1_T", "P1_N")])
def test_a_normal_with_variants_of_its_own_is_questioned(read, columns):
    text = calls(columns, (20, LACKS, HAS), (5, HAS, LACKS))
    with pytest.raises(InputError, match="20 variants are its alone"):
        read(text)
    assert totals(read(text, tumour=columns[1], normal=columns[0])) == {"sample": 20}


def test_a_normal_alone_is_refused(read):
    with pytest.raises(InputError, match="no tumour"):
        read(calls(["NORMAL"], (3, HAS)))


def test_many_samples_split_by_genotype(read):
    groups = [
        (5, HAS, LACKS, "./.", "."),
        (7, LACKS, "1|1:0,30", "./.", "./."),
        (2, HAS, HAS, "1", "."),
    ]
    result = read(calls("abcd", *groups))
    assert totals(result) == {"a": 7, "b": 9, "c": 2, "d": 0}
    assert totals(read(calls("abcd", *groups), tumour="b")) == {"b": 9}


def test_samples_split_by_depth_where_the_genotype_says_nothing(read):
    meta = ("##tumor_sample=a", "##tumor_sample=b", "##normal_sample=n")
    groups = [
        (4, HAS, "0/1:30,0", LACKS),
        (1, HAS, "0/1:200,1", LACKS),
        (3, HAS, HAS, LACKS),
        (4, HAS, HAS, "0/0:15,15"),
    ]
    assert totals(read(calls("abn", *groups, meta=meta))) == {"a": 8, "b": 3}
    groups = [(5, "20,9", "30,1"), (6, "30,0", "9,9")]
    assert totals(read(calls("ab", *groups, keys="AD"))) == {"a": 5, "b": 6}


def test_neighbours_in_different_samples_are_no_doublet_and_no_duplicate(read):
    records = [record(50, None, "GT", "0/1", "0/0"), record(51, None, "GT", "0/0", "0/1")]
    assert totals(read(vcf([*records, record(90, None, "GT", "0/1", "0/1")], "a", "b"))) == {
        "a": 2,
        "b": 2,
    }


def test_each_alt_goes_to_the_sample_that_carries_it(read):
    catalogue, _ = read(vcf([record(2, "A,T", "GT", "0/2", "0/1")], "a", "b"))
    assert [catalogue.type.labels[row.argmax()] for row in catalogue.counts] == [
        "A[C>T]G",
        "A[C>A]G",
    ]
    assert catalogue.totals.tolist() == [1, 1]


def test_one_sample_cut_from_a_cohort_counts_only_its_own(read):
    assert totals(read(calls("a", (4, HAS), (3, LACKS), (2, "./."), (1, "0/0:29,1")))) == {
        "sample": 4
    }
    assert totals(read(calls("a", (4, "./.")))) == {"sample": 4}


def test_strelka_has_depths_by_base_and_annotations_after_the_samples(read):
    def depths(position, alt_reads):
        ref = SEQUENCES["chr1"][position - 1]
        reads = {ref: 20, "CGTA"["ACGT".index(ref)]: alt_reads}
        return ":".join(["40", *(f"{reads.get(base, 0)},9" for base in "ACGT")])

    keys = "DP:AU:CU:GU:TU"
    records = [
        record(at, None, keys, depths(at, normal), depths(at, tumour), "10", "TP53")
        for at, normal, tumour in [(20, 0, 9), (30, 1, 2), (40, 18, 18), (50, 0, 0)]
    ]
    catalogue, receipt = read(vcf(records, "NORMAL", "TUMOR", "cDNA", "Gene"))
    assert catalogue.samples == ["sample"]
    assert [each[1:3] for each in receipt.tallies] == [
        ("counted", 2),
        ("not_in_sample", 1),
        ("in_normal", 1),
    ]
    assert "cDNA, Gene" in " ".join(receipt.evidence)


def test_varscan_counts_only_somatic_calls(read):
    cells = ("GT:RD:AD", "0/0:30:0", "0/1:20:10")
    records = [
        record(20 + 9 * status, None, *cells, info=f"DP=9;SS={status}") for status in (1, 2, 3)
    ]
    _, receipt = read(vcf(records, "NORMAL", "TUMOR", meta=["##source=VarScan2"]))
    assert [each[1:3] for each in receipt.tallies] == [("counted", 1), ("not_somatic", 2)]


def test_merged_pairs_lose_every_normal(read):
    groups = [(20, LACKS, HAS, ".", "."), (15, ".", ".", LACKS, HAS), (30, ".", ".", HAS, HAS)]
    text = calls(["NORMAL", "TUMOR", "2:NORMAL", "2:TUMOR"], *groups)
    assert totals(read(text)) == {"TUMOR": 20, "2:TUMOR": 15}
    with pytest.raises(InputError, match="P2_B has next to no variants of its own"):
        read(calls(["P1_N", "P1_T", "P2_B", "P2_T"], *groups))


def test_the_column_left_beside_known_tumours_is_their_normal(read):
    groups = [(40, HAS, HAS, HAS), (20, LACKS, HAS, LACKS), (12, LACKS, LACKS, HAS)]
    assert totals(read(calls(["P1_BL", "P1_T1", "P1_T2"], *groups))) == {"P1_T1": 20, "P1_T2": 12}
    assert totals(read(calls("nab", *groups), tumour="a,b")) == {"a": 20, "b": 12}
    for columns in ("nab", ["PBMC", "TUMOR", "RELAPSE"]):
        with pytest.raises(InputError, match=f"{columns[0]} has next to no variants of its own"):
            read(calls(columns, *groups))


def test_a_second_tumour_is_not_taken_for_the_normal(read):
    groups = [(60, HAS, HAS), (20, HAS, LACKS), (20, LACKS, HAS)]
    assert totals(read(calls(["Tumor", "Relapse"], *groups))) == {"Tumor": 80, "Relapse": 80}
    assert totals(read(calls("ab", *groups), tumour="a")) == {"a": 80}
    with pytest.raises(InputError, match="P1_N1 is labelled like a normal"):
        read(calls(["P1_T", "P1_N1"], *groups))


@pytest.mark.parametrize(
    "cells", [("X:123", "1:5"), (".", "TP53"), ("0.35", "0.2"), (".", "."), ("1", "0")]
)
@pytest.mark.parametrize(
    ("keys", "normal", "tumour"), [("GT:AD", LACKS, HAS), ("DP:AD:FT", "30:30,0:.", "30:28,2:.")]
)
def test_annotations_of_any_look_are_not_samples(read, cells, keys, normal, tumour):
    groups = [(60, normal, tumour, cells[0]), (5, normal, tumour, cells[1])]
    assert totals(read(calls(["NORMAL", "TUMOR", "Extra"], *groups, keys=keys))) == {"sample": 65}


def test_haploid_calls_with_no_trailing_fields_are_samples(read):
    assert totals(read(calls(["TUMOR", "NORMAL"], (60, "1:0,9", "0"), (20, "1:0,9", "1")))) == {
        "sample": 60
    }
    groups = [(60, "1:0,9", "0", "0"), (5, "0", "1:0,9", "0"), (4, "0", "0", "1")]
    assert totals(read(calls("abc", *groups))) == {"a": 60, "b": 5, "c": 4}


@pytest.mark.parametrize(
    ("keys", "has", "lacks"),
    [
        ("GT:RD:AD", "0/1:20:20,10", "0/0:30:30,0"),
        ("DP:AF", "30:0.5", "30:0"),
        ("RO:AO", "9:9", "30:0"),
        ("TAR:TIR", "9,9:9,9", "30,30:0,0"),
    ],
)
def test_other_spellings_of_depth(read, keys, has, lacks):
    text = calls(["TUMOR", "NORMAL"], (7, has, lacks), (3, has, has), keys=keys)
    assert totals(read(text)) == {"sample": 7}
