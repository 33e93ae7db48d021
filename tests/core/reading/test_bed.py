import gzip
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.channels import SBS96
from sigatlas.errors import InputError
from sigatlas.reading.bed import read_bed
from sigatlas.reference import territory
from tests.support.simulated import COMPLEMENT, SEQUENCES, file


def spans(content):
    found = read_bed(file(content, "panel.bed"))
    names = [found.contigs[index] for index in found.contig]
    return list(zip(names, found.start.tolist(), found.end.tolist(), strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "chr1\t100\t200\nchrX\t0\t100000\n",
        "X 0 1e+05\n1   100 150\nchr1 150 200\nchr1 120 130\nchr2 5 5",
        'browser position chr1:1-9\ntrack name="a b"\n#c\nchr1\t100\t200\tA, B\nx\t0\t100000\n',
        '\ufeffMy panel\n\n"chrom","start","end"\r\n"chr1",100,200\r\n,,\r\n"chrX",0,100000\r\n',
        "chr1;100.0;200.0\rchrX;0;100000\r",
        gzip.compress(b"chr1\t100\t200\nchrX\t0\t100000\n"),
    ],
)
def test_one_bed_as_users_save_it(content):
    assert spans(content) == [("1", 100, 200), ("X", 0, 100_000)]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "no regions"),
        ("chrom\tstart\tend\n", "no regions"),
        ("chr1\t1\t5\nchr1\t9\n", "line 2: a BED line"),
        ("chr1\t1\t5\nchr1\t1,234,567\t1,234,999\n", "line 2: a BED line"),
        ("chr1\t1,234,567\t1,234,999\nchr1\t1\t5\n", "line 1: a BED line"),
        ("chr1\t1.23E+08\t1.24E+08\n", "line 1: a BED line"),
        ("chr1\t1 234 567\t1 234 999\n", "line 1: a BED line"),
        ("chr1\tNA\t5\nchr1\t1\t5\n", "line 1: a BED line"),
        ("chr1\t\uff11\t5\n", "line 1: a BED line"),
        ("chr1\t-5\t10\n", "line 1: a BED line"),
        ("chr1:100-200\n", "line 1: a BED line"),
        ("chr1\t100\t.\tA\tC\n", "line 1: a BED line"),
        ("chr1\t200\t100\n", "ends before it starts"),
        ("@HD\tVN:1.0\nchr1\t1\t5\t+\tx\n", "interval list"),
    ],
)
def test_a_doubtful_bed_is_refused(content, words):
    with pytest.raises(InputError, match=words):
        spans(content)


REGIONS = st.lists(
    st.tuples(st.sampled_from(["chr1", "chr2", "chrX"]), st.integers(0, 700), st.integers(0, 300)),
    max_size=8,
)


@given(REGIONS)
def test_regions_hold_the_bases_and_trinucleotides_that_a_plain_count_finds(genomes, regions):
    regions = [("chrX", 600, 400), *regions]
    bed = read_bed(file("".join(f"{c}\t{start}\t{start + n}\n" for c, start, n in regions)))
    covered = {(chrom, at) for chrom, start, n in regions for at in range(start, start + n)}
    names = ["1", "chr2", "X", "chr7"]
    contig, position = np.divmod(np.arange(4 * 1_100), 1_100)
    inside = bed.contain(names, contig, position)
    held = zip(contig[inside], position[inside], strict=True)
    assert {(f"chr{names[c].removeprefix('chr')}", at - 1) for c, at in held} == covered

    contexts = Counter(SEQUENCES[chrom][max(at - 1, 0) : at + 2] for chrom, at in covered)
    sites = [label[0] + label[2] + label[6] for label in SBS96.labels]
    expected = [contexts[each] + contexts[each.translate(COMPLEMENT)[::-1]] for each in sites]
    assert territory.measure(bed, genomes.open("toy")).abundances.tolist() == expected


@pytest.mark.parametrize(
    ("content", "genome", "words"),
    [
        ("chr1\t0\t1000\nchr7\t0\t1000\n", "toy", "only 999 of its 2,000 bases"),
        ("chr1\t0\t9999999999\n", "toy", "another genome"),
        ("chr1\t10\t60\nchrM\t0\t200\n", "toy", "covers 50 bases"),
        ("chr1\t0\t249250621\n", "GRCh38", "past the end of chromosome 1"),
    ],
)
def test_regions_that_do_not_fit_the_genome(genomes, new_genomes, mirror, content, genome, words):
    opened = (genomes if genome == "toy" else new_genomes(mirror)).open(genome)
    with pytest.raises(InputError, match=words):
        territory.measure(read_bed(file(content)), opened)
