import gzip

import numpy as np
import polars as pl
import pytest

from sigatlas.errors import InputError
from sigatlas.reading.expression import read_expression, read_gene_sets
from sigatlas.reading.numbers import as_numbers
from sigatlas.reading.tracks import read_strands, read_track
from sigatlas.studies.joining import Joiner
from tests.support.simulated import file

TRACK = "chr1\t0\t10\t1.5\nchr1\t10\t20\t-2\nchr2\t5\t9\t3\n"
MATRIX = "gene\tS-1\tS-2\tS-3\nPOLQ\t1.5\t2\t3\nTP53\t4\t5\tNA\n"


def intervals(regions):
    contigs = [regions.contigs[at] for at in regions.contig]
    return list(zip(contigs, regions.start.tolist(), regions.end.tolist(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        TRACK,
        gzip.compress(TRACK.encode()),
        "track type=bedGraph\nchrom\tstart\tend\tsignal\n\n" + TRACK.replace("\n", "\t7\r\n"),
        TRACK.replace("\t", ";").replace(".", ","),
        TRACK.replace("\t", "  "),
        "\n".join(reversed(TRACK.replace("chr", "").splitlines())),
        "seqnames\tstart\tend\twidth\tscore\nchr1\t0\t10\t9\t1.5\nchr1\t10\t20\t9\t-2\n"
        "chr2\t5\t9\t3\t3\n",
        TRACK + "chr2\t9\t12\tNA\nchr2\t12\t15\t\t50\n",
        "chr1\t0\t10\ta\t1.5\nchr1\t10\t20\tb\t-2\nchr2\t5\t9\tc\t3\n",
    ],
)
def test_a_track_however_it_was_saved(content):
    track = read_track(file(content))
    assert intervals(track.regions) == [("1", 0, 10), ("1", 10, 20), ("2", 5, 9)]
    assert track.values.tolist() == [1.5, -2, 3]


@pytest.mark.parametrize(
    ("reader", "content", "words"),
    [
        (read_track, TRACK + "chr1\t15\t30\t1\n", "line 4: this interval overlaps"),
        (read_track, TRACK + "chr3\t15\t30\tlow\n", "line 4: the signal must be a number"),
        (read_track, TRACK.replace("\n", "\t7\n"), "several of its columns hold numbers"),
        (read_gene_sets, "A\tB\tC\nCA9\tADM\tHK2\n", "Give each set a line"),
        (read_track, "chr1\t0\t10\n", "needs a number"),
        (read_track, "fixedStep chrom=chr1 start=1 step=5\n1\n", "wiggle"),
        (read_track, b"\x26\xfc\x8f\x88\0\0", "bigWig"),
        (read_strands, TRACK, "no strand column"),
        (read_strands, "chr1\t0\t5\t+\nchr1\t5\t9\tup\n", "line 2: 'up' is no strand"),
        (read_strands, "1\tx\tCDS\t1\t9\t.\t+\t.\tnone\n", "no gene, transcript or exon"),
        (read_gene_sets, "only\ta title\n", "each a name, a description and genes"),
    ],
)
def test_a_fault_is_named(reader, content, words):
    with pytest.raises(InputError, match=words):
        reader(file(content))


@pytest.mark.parametrize(
    "content",
    [
        "chr1\t10\t90\tA\t0\t+\nchr2\t0\t50\tB\t0\t-\nchr2\t60\t70\tC\t0\t.\n",
        "chr1\t10\t90\tA\t0\t+\t10\t90\t0\t1\t80,\t0,\nchr2\t0\t50\tB\t0\t-\t0\t50\t0\t1\t50,\t0,\n",
        "chr1\t10\t90\tright\t0\t+\nchr2\t0\t50\tleft\t0\t+\n",
        "1\tx\tncRNA_gene\t11\t90\t.\t+\t.\tID=a\n2\tx\tgene\t1\t50\t.\t-\t.\tID=b\n"
        "##FASTA\n>1\nACGT\n",
        "Chr,Start,Stop,Class\nchr1,10,90,Right\nchr2,0,50,left\n",
        '#!genome\n1\tx\tgene\t11\t90\t.\t+\t.\tgene_id "A";\n'
        '1\tx\texon\t11\t20\t.\t+\t.\tgene_id "A";\n'
        '2\tx\tgene\t1\t50\t.\t-\t.\tgene_id "B";\n',
        "##gff-version 3\n1\tx\tchromosome\t1\t999\t.\t.\t.\tID=1\n###\n"
        "1\tx\tmRNA\t11\t90\t.\t+\t.\tID=a\n2\tx\tgene\t1\t50\t.\t-\t.\tID=b\n",
        'chr1\tx\texon\t11\t20\t.\t+\t.\ttranscript_id "A";\nchr2\tx\texon\t1\t50\t.\t-\t.\t'
        'transcript_id "B";\nchr1\tx\texon\t80\t90\t.\t+\t.\ttranscript_id "A";\n',
    ],
)
def test_strands_from_each_format(content):
    forward, reverse = read_strands(file(content))
    assert (intervals(forward), intervals(reverse)) == ([("1", 10, 90)], [("2", 0, 50)])


@pytest.mark.parametrize(
    "content",
    [
        MATRIX,
        "Our RNA\n\n" + MATRIX.replace("\t", ";").replace(".", ",").lower(),
        MATRIX.removeprefix("gene\t").replace("-", "."),
        MATRIX.replace("POLQ", "id\ttpm\ttpm\ttpm\nPOLQ|10721"),
        "#1.2\n2\t4\nName\tDescription\tS-3\tNormal\tS-1\tS-2\n"
        "ENSG00000051341.9\tPOLQ\t3\t9\t1.5\t2\nENSG00000141510.1\tTP53\t\t9\t4\t5\n",
        "Hugo_Symbol,Entrez_Gene_Id,S-1,S-2,S-3\nPOLQ,10721,1.5,2,3\nPOLQ,1,0,0,1\nTP53,7157,4,5,\n",
        "sample,POLQ,TP53\nS-2,2,5\nNormal,9,9\nS-1,1.5,4\nS-3,3,NaN\n",
    ],
)
def test_a_matrix_however_it_was_saved(content):
    matrix = read_expression(file(content), Joiner(["S-1", "S-0", "S-2", "S-3"]).places)
    assert matrix.samples.tolist() == [0, 2, 3]
    values = matrix.values[[matrix.row("POLQ"), matrix.row("tp53")]]
    np.testing.assert_array_equal(values, [[1.5, 2, 3], [4, 5, np.nan]])


def test_a_matrix_s_faults_are_named():
    places = Joiner(["S-1", "S-2", "S-3"]).places
    with pytest.raises(InputError, match="line 3: 'five' is no number"):
        read_expression(file(MATRIX.replace("\t5", "\tfive")), places)
    with pytest.raises(InputError, match="names the samples"):
        read_expression(file(MATRIX.replace("S-", "T")), places)


@pytest.mark.parametrize("description", ["", "na\t", "\t"])
def test_a_gene_set_s_description_is_no_gene(description):
    genes = ["CA9", "ADM", "HK2", "LDHA", "PGK1"]
    assert read_gene_sets(file(f"Buffa\t{description}" + "\t".join(genes))) == {"Buffa": genes}


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["987", "1,234", "2,000,000.5"], [987, 1234, 2000000.5]),
        (["0,987", "1,234", "NA"], [0.987, 1.234, None]),
        (["2", "1,234", "\N{MINUS SIGN}1,5"], [2, 1.234, -1.5]),
    ],
)
def test_commas_are_decimal_or_between_thousands(cells, values):
    assert as_numbers(pl.Series(cells)).to_list() == values
