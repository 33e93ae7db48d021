from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.cataloguing import count, read_file
from sigatlas.channels import CLASSES
from sigatlas.options import CatalogueOptions
from tests.support import simulated, twins
from tests.support.simulated import channels, outcomes, record, vcf
from tests.support.twins import Change

SEQUENCES = {
    "chr1": "AAAAAAACACACACACGTTTGCAGCAGCAGTTAGGCTAGGCTAGATCCCCGATATATCG" + simulated.bases(9, 60),
    "chr2": "GC" + "T" * 300 + "GCATG" + "CAGGT" * 60 + simulated.bases(8, 3_000) + "NNTTTGCA",
}


@pytest.fixture(scope="module")
def repeats(new_genomes):
    found = new_genomes()
    found.add("toy", simulated.file(simulated.fasta(SEQUENCES), "toy.fa"))
    return found


@st.composite
def changes(draw):
    sequence, sample = SEQUENCES["chr1"], draw(st.sampled_from(["A1", "B2"]))
    sort, size = draw(st.sampled_from("SDIC")), draw(st.integers(1, 7))
    start = draw(st.integers(sort == "S", 70))
    if sort == "S":
        alt = sorted(set("ACGT") - {sequence[start]})[start % 3]
        return Change(sample, "chr1", start, sequence[start], alt)
    own = sequence[start : start + size]
    if sort == "D":
        return Change(sample, "chr1", start, own, "")
    return Change(sample, "chr1", start, "", own if sort == "C" else simulated.bases(start, size))


def counted(text, genomes, name="A1.txt"):
    options = CatalogueOptions(genome="toy", tumour="A1,B2")
    reading = read_file(simulated.file(text, name), options, genomes)
    count([reading], CatalogueOptions())
    samples = reading.receipt.samples
    return +Counter(
        {
            (sample, label): int(n)
            for class_id, counts in reading.counts.items()
            for sample, row in zip(samples, counts, strict=True)
            for label, n in zip(CLASSES[class_id].labels, row, strict=True)
        }
    )


@given(st.lists(changes(), min_size=1, max_size=30))
def test_every_format_gives_the_plain_count(repeats, found):
    expected = twins.plain_counts(found, SEQUENCES)
    for write in twins.WRITERS:
        name = f"{found[0].sample}.txt"
        assert counted(write(found, SEQUENCES), repeats, name) == expected, write.__name__


@pytest.fixture(scope="module")
def reverse(new_genomes):
    sequences = {
        name: text.translate(simulated.COMPLEMENT)[::-1] for name, text in SEQUENCES.items()
    }
    found = new_genomes()
    found.add("toy", simulated.file(simulated.fasta(sequences), "toy.fa"))
    return sequences, found


@given(st.lists(changes(), min_size=1, max_size=30))
def test_the_other_strand_gives_the_same_catalogues(reverse, found):
    def turned(text):
        return text.translate(simulated.COMPLEMENT)[::-1]

    length = len(SEQUENCES["chr1"])
    mirrored = [
        Change(sample, chrom, length - start - len(ref), turned(ref), turned(alt))
        for sample, chrom, start, ref, alt in found
    ]
    text = twins.as_maf(mirrored, reverse[0])
    assert counted(text, reverse[1]) == twins.plain_counts(found, SEQUENCES)


@pytest.mark.parametrize(
    ("start", "ref", "alt", "expected"),
    [
        (0, "A", "", "1:Del:T:5"),
        (16, "G", "", "1:Del:C:0"),
        (18, "", "T", "1:Ins:T:3"),
        (12, "AC", "", "2:Del:R:4"),
        (24, "CAG", "", "3:Del:R:2"),
        (36, "TAGGC", "", "5:Del:R:1"),
        (31, "TAGGCTAGGC", "", "5:Del:M:3"),
        (16, "GTTT", "", "4:Del:M:1"),
        (16, "", "GTA", "3:Ins:R:0"),
    ],
)
def test_cosmics_indel_classes(repeats, start, ref, alt, expected):
    text = twins.as_vcf([Change("A1", "chr1", start, ref, alt)], SEQUENCES)
    assert counted(text, repeats) == {("A1", expected): 1}


def test_an_indel_is_one_wherever_its_long_repeat_has_it(read, repeats):
    found = [Change("S", "chr2", start, "T", "") for start in (2, 150, 301)]
    found += [Change("S", "chr2", start, "", "CAGGT") for start in (307, 607)]
    found += [Change("S", "chr2", 700, SEQUENCES["chr2"][700:3_000], "")]
    catalogue, receipt = read(twins.as_maf(found, SEQUENCES), on=repeats, type="id83")
    assert outcomes(receipt) == {"counted": 3, "duplicate": 3}
    assert Counter(channels(catalogue)) == {
        k[1]: n for k, n in twins.plain_counts(found, SEQUENCES).items()
    }


def test_the_variant_table_is_left_aligned_and_keeps_vaf_and_depth(repeats):
    found = [Change("S", "chr1", 29, "", "GCA"), Change("S", "chr1", 16, "G", "T")]
    for write in (twins.as_vcf, twins.as_maf):
        file = simulated.file(write(found, SEQUENCES), "S.txt")
        table = read_file(file, CatalogueOptions(genome="toy"), repeats).variants.to_frame()
        rows = table.select("chromosome", "position", "ref", "alt", "depth").rows()
        assert rows == [("1", 21, "-", "GCA", 30), ("1", 17, "G", "T", 30)]
        assert table["vaf"].to_list() == pytest.approx([1 / 3] * 2)


def test_indels_that_have_no_channel(read, repeats):
    sound = [
        Change("S", "chr2", start, SEQUENCES["chr2"][start], "") for start in range(700, 2_000, 50)
    ]
    wrong = SEQUENCES["chr1"][60:65] + "CGTA"["ACGT".index(SEQUENCES["chr1"][65])]
    others = [
        Change("S", "chr1", 60, wrong, ""),
        Change("S", "chr1", 16, "GTT", "AC"),
        Change("S", "chr2", len(SEQUENCES["chr2"]) - 5, "T", ""),
        Change("S", "chr1", 80, "", "ACG" * 20_000),
    ]
    _, receipt = read(twins.as_maf(sound + others, SEQUENCES), on=repeats, type="id83")
    lost = dict.fromkeys(("ref_mismatch", "complex_indel", "unknown_context", "long_indel"), 1)
    assert outcomes(receipt) == {"counted": len(sound), **lost}


@pytest.mark.parametrize(
    ("records", "expected", "fates"),
    [
        ([(5, "AC", "GT")], {"AC>GT": 1}, {"counted": 1}),
        ([(6, "C", "T"), (5, "A", "G")], {"AC>GT": 1}, {"counted": 2}),
        ([(7, "GT", "AC")], {"AC>GT": 1}, {"counted": 1}),
        (
            [(5, "A", "G"), (5, "AC", "GT"), (6, "C", "T")],
            {"AC>GT": 1},
            {"counted": 1, "duplicate": 2},
        ),
        ([(5, "AC", "GT,TT")], {"AC>GT": 1, "AC>TT": 1}, {"counted": 1}),
        ([(4, "TACG", "TGTG")], {"AC>GT": 1}, {"counted": 1}),
        ([(5, "A", "G,T"), (6, "C", "T")], {}, {"multi_base": 2}),
        ([(5, "AC", "GT"), (7, "G", "A")], {}, {"multi_base": 2}),
    ],
)
def test_each_doublet_counts_once(read, records, expected, fates):
    text = vcf([record(position, alt, ref=ref) for position, ref, alt in records])  # ACGTACGTAC
    catalogue, receipt = read(text, type="dbs78")
    assert (channels(catalogue), outcomes(receipt)) == (expected, fates)
    assert not read(text, type="sbs96")[0].totals.any()
