"""Deletion classes, the HRD-LOH index, and tables of features."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.cataloguing import count, read_file
from sigatlas.classifying.deletions import DELETION_CLASSES, deletion_class, deletions_in
from sigatlas.errors import InputError
from sigatlas.hrdetect.loh import with_loh
from sigatlas.hrdetect.tally import DELETIONS
from sigatlas.options import HrdetectOptions
from sigatlas.reading.features import Given, read_features
from tests.support import simulated
from tests.support.simulated import SEQUENCES, file, record, vcf
from tests.support.tumours import plain_deletion_class

CHR1, MB = SEQUENCES["chr1"], 1_000_000


@given(st.text("AC", min_size=1, max_size=12), st.text("AC", min_size=37, max_size=37))
def test_deletion_classes_agree_with_the_plain_rules(deleted, after):
    after = after[: len(deleted) + 25]
    found = DELETION_CLASSES[deletion_class(deleted.encode(), after.encode())]
    assert found == plain_deletion_class(deleted, after)


@given(st.lists(st.tuples(st.integers(100, 2_500), st.integers(1, 80)), min_size=1, max_size=20))
def test_a_files_deletions_are_classed_once_and_leftmost(genomes, sites):
    lines, leftmost = [], set()
    for at, size in sites:
        lines.append(record(at, CHR1[at - 1], ref=CHR1[at - 1 : at + size]))
        while CHR1[at - 1] == CHR1[at + size - 1]:
            at -= 1
        leftmost.add((at, size))
    lines += [record(50, CHR1[49] + "ACG"), record(60), lines[0]]
    reading = read_file(file(vcf(lines)), HrdetectOptions(genome="toy"), genomes)
    count([reading], HrdetectOptions())
    classes = [
        plain_deletion_class(CHR1[at : at + n], CHR1[at + n : at + 2 * n + 25])
        for at, n in leftmost
    ]
    found, from_channels = reading.tally[0, DELETIONS], deletions_in(reading.counts["id83"])[0]
    assert found.tolist() == [classes.count(name) for name in DELETION_CLASSES]
    assert (from_channels.sum(), from_channels[0] >= found[0]) == (len(leftmost), True)


@pytest.mark.parametrize(
    ("rows", "index"),
    [
        ([(0, 15 * MB + 1, 1, 0), (20 * MB, 30 * MB, 1, 1)], 1),
        ([(1, 15 * MB + 1, 1, 0), (20 * MB, 30 * MB, 1, 1)], 0),
        ([(0, 20 * MB, 0, 0), (20 * MB, 30 * MB, 1, 1)], 0),
        ([(0, 20 * MB, 2, 0), (20 * MB, 30 * MB, 0, 0)], 0),
        ([(0, 20 * MB, 2, 0), (20 * MB + 1, 40 * MB, 2, 0), (41 * MB, 50 * MB, 1, 1)], 2),
        ([(0, 10 * MB, 2, 0), (10 * MB + 1, 20 * MB, 2, 0), (41 * MB, 50 * MB, 1, 1)], 0),
        ([(0, 10 * MB, 2.1, 0.1), (10 * MB + 1, 20 * MB, 1.9, 0), (41 * MB, 50 * MB, 1, 0.9)], 1),
        ([(0, 20 * MB, 2.1, 0.6), (41 * MB, 50 * MB, 1, 0.9)], 0),
        ([(n * MB + 1, n * MB + MB, 1, n // 20) for n in range(30)], 1),
    ],
    ids=[
        "long",
        "15 Mb",
        "no copies",
        "whole",
        "two",
        "unmerged",
        "fractions",
        "subclonal",
        "bins",
    ],
)
def test_the_loh_index(rows, index):
    columns = {"start": int, "end": int, "major": float, "minor": float}
    table = pl.DataFrame(rows[::-1], columns, orient="row", strict=False)
    found = with_loh(table.with_columns(sample=0, chromosome=pl.lit("1")))
    assert found["is_counted"].sum() == index


CLEAN = "sample\tdel.mh.prop\tSNV3\thrd\nA\t0.5\t3418.25\t7\nB\tNA\t0\t\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "Our features\n\n" + CLEAN.replace("sample", "Sample ID").replace("\n", "\r\n"),
        "sample;Del MH prop;e.3;HRD-LOH\nA;0,5;3418,25;7\nB;;0;NA\n",
        '"del.mh.prop" "SNV3" "hrd"\n"A" 0.5 3418.25 7\n"B" NA 0 NA\n',
        '"","del.mh.prop","SNV3","hrd","age"\n"A",50%,3418.25,7,40\n"B",NA,0,NA,50\n',
        simulated.workbook(features=CLEAN),
    ],
    ids=range(6),
)
def test_features_as_users_save_them(content):
    assert read_features(file(content)).samples == {
        "A": Given({"del.mh.prop": 0.5, "SNV3": 3418.25, "hrd": 7}),
        "B": Given({"SNV3": 0}),
    }


COUNTS = "sample,del.mh.count,del.rep.count,del.none.count,del.mh.prop\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("0.5", "50"), "line 2: del.mh.prop is 50: it must be from 0 to 1"),
        (CLEAN.replace("\t7", "\t-0.4"), "not standardised"),
        (CLEAN.replace("\t7", "\tinf"), "from 0 to 100"),
        (CLEAN.replace("\t7", "\tmany"), "a number or NA"),
        (CLEAN.replace("3418.25", "3,418"), "thousands or a fraction"),
        ("sample;del.mh.prop;SNV3\nA;0,5;3.418\n", "thousands or a fraction"),
        (CLEAN.replace("\nB", "\nA"), "line 3: A has a second row"),
        (CLEAN.replace("hrd", "SBS3"), "two columns give SNV3"),
        ("sample\tage\nA\t4\n", "any of del.mh.prop"),
        ("sample\tSV3\n", "no rows"),
        ("sample,del.mh,del.rep\nA,1,2\n", "all three"),
        ("sample,SNV3,SV3\nA,0.55,0.4\n", "look like shares"),
        ("sample,SV3\nA,0.4\n", "look like shares"),
        ("sample,hrd\nA,0.9\n", "whole number"),
        ("sample,LOH,TAI,LST,HRD\nA,8,20,20,48\n", "may be their sum"),
        (CLEAN + "Total\t0.5\t3418.25\t7\n", "is no sample"),
        (COUNTS + "A,1,,3,\n", "all three"),
        (COUNTS + "A,10,20,10,0.5\n", "disagrees"),
        (COUNTS + "A,0.25,0.5,0.25,\n", "whole number"),
    ],
)
def test_features_that_could_mislead_are_refused(content, message):
    with pytest.raises(InputError, match=message):
        read_features(file(content))


def test_counts_of_deletions_take_the_place_of_their_share():
    assert read_features(file(COUNTS + "A,10,20,10,0.25\n")).samples["A"] == Given({}, [10, 20, 10])
    assert deletions_in(np.ones(83, int)).tolist() == [11, 30, 6]
