"""The table layer, through every format that stands on it."""

import csv
import gzip
import io
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.cataloguing import count, read_file
from sigatlas.errors import GenomeError, InputError
from sigatlas.options import CatalogueOptions
from sigatlas.reading import streams
from tests.support import simulated, twins
from tests.support.simulated import SEQUENCES, channels, outcomes, record, tsv, vcf

CHR1 = SEQUENCES["chr1"]
CHANGES = [
    twins.Change(
        f"S{at % 3}", "chr1", at, CHR1[at], "" if at % 4 else "CGTA"["ACGT".index(CHR1[at])]
    )
    for at in range(950, 1_200, 7)
]
SPANS = [(1, 1, 5_000, 2, 1), (1, 5_001, 90_000, 3, 0), ("X", 1, 1_200_000, 1, 0)]


def segments(header, row):
    return tsv([*[header.split("|")] * bool(header), *(row(*span) for span in SPANS)])


SEGMENTS = {
    "ASCAT": segments("sample|chr|startpos|endpos|nMajor|nMinor", lambda *span: ("T", *span)),
    "ascatNgs": segments(
        "Chromosome|Start Position|End Position|Normal TCN|Normal BCN|Tumour TCN|Tumour BCN",
        lambda c, s, e, a, b: (c, s, e, 2, 1, a + b, b),
    ),
    "ascatNgs, bare": segments("", lambda c, s, e, a, b: (s, c, s, e, 2, 1, a + b, b)),
    "no normal": segments(
        "seg_no|Chromosome|chromStart|chromEnd|total.copy.number.inTumour|minor.copy.number.inTumour",
        lambda c, s, e, a, b: (s, c, s, e, a + b, a),
    ),
    "Battenberg": segments(
        "chr|startpos|endpos|ntot|nMaj1_A|nMin1_A|nMaj2_A",
        lambda c, s, e, a, b: (c, s, e, 2.5, a, b, "NA"),
    ),
    "PURPLE": segments(
        "chromosome|start|end|copyNumber|minorAlleleCopyNumber|majorAlleleCopyNumber",
        lambda c, s, e, a, b: (f"chr{c}", s, e, 9.5, f"{b}.0000", f"{a}.0000"),
    ),
    "FACETS": segments(
        "chrom|seg|start|end|cf.em|tcn.em|lcn.em",
        lambda c, s, e, a, b: (23 if c == "X" else c, 1, s, e, 0.5, a + b, b),
    ),
    "Sequenza": segments(
        "chromosome|start.pos|end.pos|Bf|CNt|A|B", lambda c, s, e, a, b: (c, s, e, 0.5, a + b, a, b)
    ),
    "PCAWG": segments(
        "chromosome|start|end|total_cn|major_cn|minor_cn|star",
        lambda c, s, e, a, b: (c, s, e, a + b, a, b, 3),
    ),
}
JUNCTIONS = [(1, 5 * 10**n, 0, 1, 9 * 10**n, 0, "x", 1.5, "+", "-+"[n % 2]) for n in range(2, 7)]
BEDPE = "#chrom1 start1 end1 chrom2 start2 end2 name score strand1 strand2"
TABLES = {write.__name__: write(CHANGES, SEQUENCES) for write in twins.WRITERS[1:]} | SEGMENTS
TABLES |= {"BEDPE": tsv([BEDPE.split(), *JUNCTIONS]), "BEDPE, bare": tsv(JUNCTIONS)}


def separated(separator, quoting=csv.QUOTE_MINIMAL, cell=str):
    def resave(text):
        out = io.StringIO()
        rows = ([cell(each) for each in line.split("\t")] for line in text.splitlines())
        csv.writer(out, delimiter=separator, quoting=quoting).writerows(rows)
        return out.getvalue()

    return resave


def decimal_comma(cell):
    return cell.replace(".", ",") if re.fullmatch(r"\d+\.\d+", cell) else cell


RESAVINGS = {
    "commas": separated(","),
    "bars": separated("|"),
    "quoted": separated(",", csv.QUOTE_ALL),
    "quoted, with tabs": separated("\t", csv.QUOTE_ALL),
    "as R writes": separated(" ", csv.QUOTE_ALL),
    "semicolons and decimal commas": separated(";", cell=decimal_comma),
    "quoted decimal commas": separated(",", cell=decimal_comma),
    "thousands": separated("\t", cell=lambda c: f"{int(c):,}" if c.isdigit() else c),
    "padded": separated("\t", cell=lambda cell: f"{cell} "),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "upper case": str.upper,
    "lower case": str.lower,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n\t\t\n"),
    "title": lambda text: "Calls on chromosomes, run 7\t\t\n\n" + text,
    "comment": lambda text: text + "# checked\n",
    "trailing tabs": lambda text: text.replace("\n", "\t\t\n"),
    "no last line break": lambda text: text[:-1],
    "gzip": lambda text: gzip.compress(text.encode()),
    "xlsx": lambda text: simulated.workbook(calls=text, empty=""),
}


@pytest.fixture
def result(genomes):
    def result(content):
        options = CatalogueOptions(genome="toy", strands="standard")
        reading = read_file(simulated.file(content, "T.txt"), options, genomes)
        count([reading], CatalogueOptions())
        receipt = reading.receipt
        assert sum(outcomes(receipt).values()) == receipt.records
        found = {name: counts.tolist() for name, counts in reading.counts.items()}
        rows = None if reading.segments is None else reading.segments.drop("sample").rows()
        return [name.upper() for name in receipt.samples], receipt.tallies, found, rows

    return result


@pytest.mark.parametrize("resave", RESAVINGS.values(), ids=RESAVINGS)
def test_a_resaved_table_reads_the_same(result, resave):
    for name, text in TABLES.items():
        assert result(resave(text)) == result(text), name


def test_small_blocks_read_the_same(result, monkeypatch):
    expected = [result(text) for text in TABLES.values()]
    monkeypatch.setattr(streams, "BLOCK_BYTES", 400)
    assert [result(text) for text in TABLES.values()] == expected


@given(
    st.sampled_from(list(TABLES.values())),
    st.lists(
        st.tuples(st.integers(0, 900), st.sampled_from([*'\t\n,; ."#09ACN-\ré', ""])), max_size=5
    ),
    st.sampled_from("\t,"),
)
def test_a_damaged_table_is_read_or_refused_and_never_crashes(result, text, edits, separator):
    letters = list(text.replace("\t", separator))
    for at, letter in edits:
        letters[at % len(letters)] = letter
    try:
        samples, tallies, *_ = result("".join(letters))
    except InputError:
        return
    assert {tally[0] for tally in tallies} == set(range(len(samples)))


@pytest.mark.parametrize("text", SEGMENTS.values(), ids=SEGMENTS)
def test_every_callers_segments(result, text):
    assert result(text)[3] == [(str(chrom), *rest) for chrom, *rest in SPANS]


def test_segments_that_cannot_be_used_are_on_the_receipt(result):
    more = [
        ("T", 2, 1, 9, 2, "NA"),
        ("T", *SPANS[0]),
        ("T", "MT", 1, 9, 1, 0),
        ("T", 3, 1, 9, 1.9, -0.01),
    ]
    _, tallies, _, rows = result(SEGMENTS["ASCAT"] + tsv(more))
    assert {t[1]: t[2] for t in tallies} == {
        "counted": 4,
        "no_copy_number": 1,
        "duplicate": 1,
        "mitochondrial": 1,
    }
    assert rows[-1] == ("3", 1, 9, 1.9, 0)


MAF = TABLES["as_maf"]
PLAIN = "chrom\tpos\tref\talt\n" + tsv(
    c[1:2] + twins.dashed(c)[:1] + twins.dashed(c)[2:] for c in CHANGES
)


def test_columns_are_read_by_name_in_any_order(result):
    rows = [line.split("\t") for line in MAF.splitlines()[1:]]
    numbered = tsv([rows[0], *([n, *row] for n, row in enumerate(rows[1:], 1))])
    assert result(tsv(row[::-1] for row in rows)) == result(numbered) == result(MAF)


def test_joined_mafs_keep_their_samples(result):
    samples, _, counts, _ = result(MAF + re.sub(r"\tS(?=\d)", "\tZ", MAF))
    assert samples == ["S2", "S0", "S1", "Z2", "Z0", "Z1"]
    assert counts["id83"][:3] == counts["id83"][3:] == result(MAF)[2]["id83"]


@pytest.mark.parametrize("third", [lambda at: ".", lambda at: f"rs{at}", lambda at: at])
def test_a_third_column_of_ids_or_ends_is_no_sample(result, third):
    rows = [line.split("\t") for line in PLAIN.splitlines()[1:]]
    assert result(tsv([c, at, third(at), *rest] for c, at, *rest in rows)) == result(PLAIN)


def test_a_mafs_filter_and_status(read):
    rows = [["PASS", "Somatic"], ["", ""], ["oxog", "Somatic"], ["PASS", "Germline"], [".", "LOH"]]
    header = ["Chromosome", "Start_Position", "Reference_Allele", "Tumor_Seq_Allele2"]
    body = [["1", 1 + 4 * (n % 2), "A", "CGT"[n // 2], *row] for n, row in enumerate(rows)]
    _, receipt = read(tsv([[*header, "FILTER", "Mutation_Status"], *body]), type="dbs78")
    assert outcomes(receipt) == {"substitution": 2, "filter:oxog": 1, "not_somatic": 2}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (MAF[:-9], f"line {len(CHANGES) + 2}: the file ends in the middle"),
        (MAF.replace("\t951\t", "\t9.5E+02\t", 1), "line 3: Start_Position must be a whole"),
        (MAF.replace("\tS2\t", "\t\t", 1), "line 3: Tumor_Sample_Barcode is empty"),
        (MAF.replace("Unknown", "a\tb", 1), "line 3: this row has more cells"),
        (MAF.replace("Hugo_Symbol", "CHROMOSOME"), "two columns are headed"),
        (MAF.replace("Reference_Allele", "Was"), "no known format. Variants need chrom"),
        (MAF.replace("Tumor_Sample_Barcode", "x").replace("Hugo_Symbol", "PD"),
         "PD, may name samples"),
        (MAF.replace("Hugo_Symbol", "NCBI_Build")
         .replace("Unknown", "37", 3).replace("Unknown", "hg38"),
         "different builds"),
        (PLAIN + PLAIN, f"line {len(CHANGES) + 2}: a second header"),
        (PLAIN.replace("\t", ",").replace("chr1", '"chr1', 1), "a quote is left open"),
        ("1\t2\t3\tA\tC\n", "Signal's five columns or SigProfiler's"),
        (tsv(["1", 100 + n, f"id{n}", "A", "C"] for n in range(30)),
         "samples or the variants' ids"),
        (SEGMENTS["ASCAT"].replace("\t3\t", "\tthree\t"), "line 3: nMajor must be a number or NA"),
        (SEGMENTS["ASCAT"].replace("90000", "9"), "line 3: this segment ends before"),
    ],
    ids=lambda value: value if len(value) < 60 and "\t" not in value else "file",
)  # fmt: skip
def test_a_bad_table_names_its_cause(result, text, message):
    with pytest.raises(InputError, match=message):
        result(text)


def with_context(flank, shift=0):
    rows = [line.split("\t") for line in MAF.splitlines()[1:]]
    contexts = (
        CHR1[c.start - flank + shift : c.start + flank + 1 + shift].lower() for c in CHANGES
    )
    body = ([*row, "GRCh38", context] for row, context in zip(rows[1:], contexts, strict=True))
    return tsv([[*rows[0], "NCBI_Build", "ref_context"], *body])


def test_a_file_with_its_own_context_needs_no_genome(read, new_genomes):
    expected, none = read(MAF)[0], new_genomes()
    catalogue, receipt = read(with_context(10), on=none, genome=None)
    assert (catalogue.counts == expected.counts).all()
    assert (receipt.build, receipt.classes) == ("GRCh38", ["sbs96", "dbs78"])
    assert outcomes(receipt) == {"counted": 9, "no_genome": 27}

    lines = [record(at, info=f"TNC={CHR1[at - 2 : at + 1]}") for at in range(20, 200, 9)]
    assert channels(read(vcf(lines), on=none, genome=None)[0]) == channels(read(vcf(lines))[0])
    with pytest.raises(InputError, match="GRCh37 was asked for, but the file is on GRCh38"):
        read(with_context(5), on=none, genome="hg19")


@pytest.mark.parametrize(("shift", "options"), [(1, {}), (0, {"type": "id83"})])
def test_indels_and_a_context_that_is_off_centre_need_the_genome(read, new_genomes, shift, options):
    with pytest.raises(GenomeError, match="GRCh38 is not installed"):
        read(with_context(5, shift), on=new_genomes(), genome=None, **options)
