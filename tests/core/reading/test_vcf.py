import gzip

import pysam
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.reading import streams
from tests.support.simulated import COLUMNS, SEQUENCES, channels, outcomes, plain_sbs96, record, vcf

SITES = range(20, 2_000, 10)
PLAIN = vcf([record(position) for position in SITES])


def test_a_substitution_is_named_from_its_pyrimidine(read):
    catalogue, _ = read(vcf([record(2, "T"), record(7, "A"), record(4, "G")]))  # ACGTACGTAC
    assert channels(catalogue) == {"A[C>T]G": 2, "G[T>G]A": 1}


@st.composite
def substitutions(draw):
    chrom = draw(st.sampled_from(["chr1", "chr2", "chrX"]))
    position = draw(st.integers(1, 25) | st.integers(490, 500) | st.integers(990, 1_000))
    return (
        chrom,
        position,
        draw(st.sampled_from(sorted(set("ACGT") - {SEQUENCES[chrom][position - 1]}))),
    )


@given(st.lists(substitutions(), min_size=1, max_size=40), st.randoms())
def test_any_spelling_and_order_gives_the_plain_count(read, variants, random):
    records = []
    for chrom, position, alt in variants:
        sequence = SEQUENCES[chrom]
        start, end = max(position - 1 - random.randint(0, 2), 0), position + random.randint(0, 2)
        ref, alt = (
            sequence[start:end],
            sequence[start : position - 1] + alt + sequence[position:end],
        )
        name = random.choice([chrom, chrom[3:], chrom.upper(), chrom[3:].replace("X", "23")])
        case = random.choice([str.upper, str.lower])
        records.append(record(start + 1, case(alt), chrom=name, ref=case(ref)))
    catalogue, receipt = read(vcf(records))
    assert catalogue.counts[0].tolist() == plain_sbs96(variants)
    assert receipt.tallies[0][3] == catalogue.totals[0]


def test_every_record_has_an_outcome(read):
    ref = SEQUENCES["chr1"]
    wrong = "CGTA"["ACGT".index(ref[2_499])]
    others = [
        record(2, "T"), record(2, "T"),
        record(5, "GT", ref="AC"),
        record(2_100), record(2_101),
        record(2_200), record(2_201), record(2_202),
        record(2_300, ref[2_299] + "TT"), record(2_310, ref[2_309:2_311], ref=ref[2_309:2_312]),
        record(2_400, "*"), record(2_410, "<DEL>"), record(2_415, "A[chr2:5["),
        record(2_420, "."), record(2_430, "N"),
        record(2_500, ref[2_499], ref=wrong),
        record(2_600, filter="weak"), record(2_610, filter="weak;strand"),
        record(2_620, filter="."),
        record(500, chrom="chr2"), record(510, "C", chrom="chr2", ref="A"),
        record(9_999, "C", ref="A"),
        record(5, "C", chrom="MT", ref="A"), record(9, chrom="chrM"),
        record(5, "C", chrom="GL000220.1", ref="A"),
    ]  # fmt: skip
    _, receipt = read(PLAIN + "\n".join(others) + "\n")
    assert outcomes(receipt) == {
        "counted": len(SITES) + 2, "duplicate": 1, "doublet": 3, "multi_base": 3, "indel": 2,
        "symbolic_allele": 3, "no_change": 1, "ambiguous_base": 1, "ref_mismatch": 1,
        "filter:weak": 1, "filter:weak;strand": 1, "unknown_context": 1, "outside_genome": 2,
        "mitochondrial": 2, "unplaced_contig": 1,
    }  # fmt: skip


def test_a_filtered_neighbour_makes_no_doublet_unless_filters_are_kept(read):
    text = vcf([record(50), record(51, filter="weak")])
    assert outcomes(read(text)[1]) == {"counted": 1, "filter:weak": 1}
    assert outcomes(read(text, keep_filters=True)[1]) == {"doublet": 2}


@pytest.mark.parametrize("alts", ["A,T,CAA,*", "A/T,CAA,*"])
def test_several_alts_are_split_and_their_record_counts_once(read, alts):
    catalogue, receipt = read(vcf([record(2, alts)]))
    assert channels(catalogue) == {"A[C>A]G": 1, "A[C>T]G": 1}
    assert receipt.tallies == [
        (0, "counted", 1, 2),
        (0, "indel", 0, 1),
        (0, "symbolic_allele", 0, 1),
    ]


def test_separate_substitutions_in_one_allele_are_split(read):
    joined, apart = vcf([record(2, "TGTAG", ref="CGTAC")]), vcf([record(2, "T"), record(6, "G")])
    assert channels(read(joined)[0]) == channels(read(apart)[0]) == {"A[C>T]G": 1, "A[C>G]G": 1}
    assert outcomes(read(vcf([record(2, "AATCATGA", ref="CGTACGTA")]))[1]) == {"multi_base": 1}


def bgzip(text, folder):
    with pysam.BGZFile(str(folder / "x.gz"), "wb") as out:
        for line in text.splitlines(keepends=True):
            out.write(line.encode())
            out.flush()
    return (folder / "x.gz").read_bytes()


RESAVINGS = {
    "gzip": lambda text: gzip.compress(text.encode()),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank lines": lambda text: text.replace("\n", "\n\n\t\t\n"),
    "no last line break": str.rstrip,
    "lower case": str.lower,
    "title": lambda text: "Calls of run 7\n" + text,
    "comment": lambda text: text + "# checked\n",
    "quoted": lambda text: '"' + text.rstrip().replace("\t", '"\t"').replace("\n", '"\n"') + '"\n',
    "trailing tabs": lambda text: text.replace("\n", "\t\t\n"),
    "latin-1 comment": lambda text: b"##by=M\xfcller\n" + text.encode(),
}


@pytest.mark.parametrize("resave", RESAVINGS.values(), ids=RESAVINGS)
@pytest.mark.parametrize("block", [64, 1 << 20])
def test_a_resaved_file_reads_the_same(read, monkeypatch, resave, block):
    calls = ("GT:AD", "0/0:30,0", "0/1:20,9")
    text = vcf([record(position, None, *calls) for position in SITES[:12]], "NORMAL", "TUMOR")
    expected = read(text)
    monkeypatch.setattr(streams, "BLOCK_BYTES", block)
    catalogue, receipt = read(resave(text))
    assert (catalogue.counts == expected[0].counts).all()
    assert receipt.tallies == expected[1].tallies == [(0, "counted", 12, 12)]


def test_bgzip_is_read_and_refused_when_cut_between_blocks(read, tmp_path):
    whole = bgzip(PLAIN, tmp_path)
    assert read(whole, "x.txt")[0].totals == [len(SITES)]
    cut = whole[: whole.index(whole[:4], len(whole) // 2)]
    assert gzip.decompress(cut)
    with pytest.raises(InputError, match="incomplete"):
        read(cut)


def test_a_file_with_no_records_needs_no_genome(read):
    catalogue, receipt = read(vcf([], "NORMAL", "TUMOR"), "P1.T1.vcf.gz", genome=None)
    assert (catalogue.samples, catalogue.statuses(), receipt.genome) == (["P1.T1"], ["empty"], None)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (gzip.compress(PLAIN.encode())[:-30], "incomplete"),
        (PLAIN.encode("utf-16"), "not UTF-8"),
        (PLAIN[:-6], f"line {len(SITES) + 2}: the file ends in the middle"),
        (PLAIN.replace(COLUMNS + "\n", ""), "no '#CHROM"),
        (PLAIN.replace("\t", " "), "line 2: .*tabs"),
        (PLAIN.replace("\tALT", "\tOTHER"), "ALT is missing"),
        (
            PLAIN.replace("\t30\t", "\t3.0E+1\t"),
            "line 4: POS must be a whole number, not '3.0E\\+1'",
        ),
        (PLAIN + PLAIN, f"line {len(SITES) + 4}: a second header"),
        (PLAIN + "chr1\t7\n", "too few columns"),
        (vcf([record(2, "17")]), "line 3: 'C>17' is not"),
        (vcf([record(2, "T", "GT", "01-Jan")], "T"), "does not hold what FORMAT lists"),
        (
            vcf([record(2, "T", "GT", "0/0", "0/1")] * 3 + [record(9, "T", "GT", "0/0")], "N", "T"),
            "line 6",
        ),
        (PLAIN + "\n" * 900_000, "most lines are empty"),
        (vcf([], *map(str, range(20_001))), "20,000 sample columns"),
        (vcf([record(2, ",".join("T" * 1_001))]), "line 3: over 1,000 ALTs"),
        ("gene\tvalue\nTP53\t1\n", "neither a VCF"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "file",
)
def test_bad_input_names_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("LINE_BYTES", PLAIN + "A" * 9_000, "a line is longer"),
        ("FILE_BYTES", gzip.compress(PLAIN.encode()), "more than the limit"),
        ("LINES", PLAIN, "lines, the limit"),
        ("CALLS", PLAIN, "calls. Split it"),
    ],
    ids=["line", "expanded", "lines", "calls"],
)
def test_limits(read, monkeypatch, limit, content, message):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 1_000)
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match=message):
        read(content)


@given(
    st.lists(
        st.tuples(st.integers(0, 600), st.sampled_from([*'\t\n,:/|."#09ACN<-\r\0é', ""])),
        max_size=6,
    )
)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(read, edits):
    calls = ("GT:AD", "0/0:30,0", "0/1:20,9")
    letters = list(vcf([record(position, None, *calls) for position in SITES[:10]], "A", "B"))
    for at, letter in edits:
        letters[at % len(letters)] = letter
    try:
        catalogue, receipt = read("".join(letters))
    except InputError:
        return
    assert catalogue.totals.sum() == sum(
        each[3] for each in receipt.tallies if each[1] == "counted"
    )
