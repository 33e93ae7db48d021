import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas import limits
from sigatlas.classifying.clusters import segment
from sigatlas.errors import InputError
from tests.support import twins
from tests.support.simulated import channels, outcomes, tsv, vcf

HEADER = ["chrom1", "start1", "end1", "chrom2", "start2", "end2"]
MATES = ['##INFO=<ID=MATEID,Number=.,Type=String,Description="">']
CLASS = {"+-": "DEL", "-+": "tandem-duplication", "++": "h2hINV", "--": "inversion"}


def bedpe(junctions, *columns):
    """A junction is two chromosomes and positions, and then a cell for each further column."""
    rows = ([a, x - 1, x, b, y - 1, y, *rest] for a, x, b, y, *rest in junctions)
    return tsv([[*HEADER, *columns], *rows])


def sv(chrom, position, alt, info="", *calls, name=".", ref="N"):
    return "\t".join([chrom, str(position), name, ref, alt, ".", "PASS", info or ".", *calls])


def breakend(chrom, position, strands):
    place = f"{chrom}:{position}"
    return {"+-": f"N[{place}[", "-+": f"]{place}]N", "++": f"N]{place}]", "--": f"[{place}[N"}[
        strands
    ]


@st.composite
def junctions(draw):
    place = st.integers(1, 3_000_000) | st.integers(1, 90_000_000)
    ends = [(draw(st.sampled_from("12X")), draw(place)) for _ in range(2)]
    ends = sorted(ends) if ends[0] != ends[1] else [("1", 5), ("2", 5)]
    return *ends[0], *ends[1], draw(st.sampled_from(list(CLASS)))


@given(st.lists(junctions(), min_size=1, max_size=80, unique=True), st.randoms())
def test_every_way_of_writing_junctions_gives_one_catalogue(read, found, random):
    flip = {"+": "-", "-": "+"}
    turned = [
        (b, y, a, x, s[::-1]) if random.random() < 0.5 else (a, x, b, y, s)
        for a, x, b, y, s in found
    ]
    random.shuffle(turned)
    mates = [
        line
        for n, (a, x, b, y, s) in enumerate(found)
        for line in (
            sv(f"chr{a}", x, breakend(f"chr{b}", y, s), f"SVTYPE=BND;MATEID=b{n}", name=f"a{n}"),
            sv(f"chr{b}", y, breakend(f"chr{a}", x + 1, s[::-1]), f"MATEID=a{n}", name=f"b{n}"),
        )
    ]
    strands = "strand1", "strand2"
    named = [(*ends, CLASS[s] if ends[0] == ends[2] else "TRA", *s) for *ends, s in found]
    bare = [[a, x - 1, x, b, y - 1, y, "name", ".", *s] for a, x, b, y, s in turned]
    catalogues = [
        read(bedpe([(*ends, *s) for *ends, s in turned], *strands), strands="standard"),
        read(bedpe([(*ends, s[0], flip[s[1]]) for *ends, s in turned], *strands), strands="brass"),
        read(bedpe(named * 2, "svclass", *strands)),
        read(tsv(bare), strands="standard"),
        read(vcf(random.sample(mates, len(mates)), meta=MATES)),
        read(vcf([sv(a, x, breakend(b, y, s)) for a, x, b, y, s in turned])),
    ]
    assert all(channels(each) == channels(catalogues[0][0]) for each, _ in catalogues)
    assert catalogues[0][0].totals == sum(a != b or y - x >= 1_000 for a, x, b, y, _ in found)
    assert outcomes(catalogues[4][1])["mate"] == len(found)


def test_each_range_of_sizes_includes_its_upper_edge(read):
    sizes = (999, 1_000, 10_000, 10_001, 10**5, 10**6, 10**7, 10**7 + 1)
    rows = [(n + 1, 500, n + 1, 500 + size, "deletion") for n, size in enumerate(sizes)]
    catalogue, receipt = read(bedpe(rows, "svclass"))
    assert catalogue.counts[0, 16:21].tolist() == [2, 2, 1, 1, 1]
    assert outcomes(receipt) == {"counted": 7, "too_short": 1}


def test_a_rearrangement_with_either_end_in_a_cluster_is_clustered(read):
    dense = [(1, 10**6 + 3_000 * n, 1, 10**6 + 3_000 * n + 1_500, "DUP") for n in range(12)]
    sparse = [(2, 10**7 * n, 2, 10**7 * n + 4 * 10**6, "DEL") for n in range(1, 20)]
    catalogue, _ = read(bedpe([*dense, *sparse, (9, 5, 1, 10**6 + 700, "TRA")], "svclass"))
    assert channels(catalogue) == {
        "clustered_tds_1-10Kb": 12, "clustered_trans": 1, "non-clustered_del_1Mb-10Mb": 19,
    }  # fmt: skip


@given(
    st.lists(st.sampled_from([1, 2, 50, 900, 10**6]), min_size=11, max_size=70), st.integers(0, 7)
)
def test_the_segments_are_the_best_possible(distances, power):
    values, penalty = np.array(distances, float), 10.0**power - 1
    edges = segment(values, penalty)
    assert (edges[0], edges[-1], np.diff(edges).min() >= 10) == (0, len(values), True)
    best = twins.least_cost(values, penalty)
    assert twins.segment_cost(values, edges, penalty) == pytest.approx(best, rel=1e-9, abs=0.1)


def test_callers_ways_of_writing_a_record(read):
    records = [
        sv("1", 1_000, "<DEL>", "SVTYPE=DEL;END=6000;CIEND=-5,5"),
        sv("2", 1_000, "<DUP:TANDEM>", "SVLEN=50000"),
        sv("3", 1_000, "<INV>", "SVTYPE=INV;CHR2=3;END=501000;CT=3to3"),
        sv("3", 1_000, "<INV>", "SVTYPE=INV;CHR2=3;END=501000;CT=5to5"),
        sv("4", 1_000, "<TRA>", "SVTYPE=TRA;CHR2=5;END=1200"),
        sv("6", 1_000, "<BND>", "SVTYPE=BND;END=1001;CHR2=6;POS2=3001000;CT=3to5"),
        sv("7", 1_000, "A", "SVTYPE=DEL", ref="A" + "C" * 2_000),
        sv("7", 9_000, "A", "SVTYPE=DEL;END=9060", ref="A" + "C" * 60),
        sv("8", 1_000, "<INS>", "SVTYPE=INS;END=1000"),
        sv("8", 2_000, "NACGT.", "SVTYPE=BND"),
        sv("8", 3_000, "N[GL000220.1:500[", "SVTYPE=BND"),
        sv("8", 4_000, "N[chrM:500[", "SVTYPE=BND"),
    ]
    catalogue, receipt = read(vcf(records, meta=MATES), genome=None)
    assert channels(catalogue) == {
        "non-clustered_del_1-10Kb": 2, "non-clustered_tds_10-100Kb": 1, "non-clustered_trans": 1,
        "non-clustered_inv_100Kb-1Mb": 2, "non-clustered_del_1Mb-10Mb": 1,
    }  # fmt: skip
    lost = {"too_short": 1, "no_class": 2, "unplaced_contig": 1, "mitochondrial": 1}
    assert outcomes(receipt) == {"counted": 7, **lost}


@pytest.mark.parametrize(
    ("keys", "absent", "present"),
    [
        ("PR:SR", "30,0:25,0", "20,14:20,12"),
        ("GT:VF:BVF:REF:REFPAIR", ".:0:1:30:20", ".:25:2:30:20"),
        ("GT:DR:DV:RR:RV", "0/0:30:0:20:0", "0/1:20:9:20:6"),
        ("GT:AD:DP:LO", "0/0:0:50:0", "1/1:30:25:80"),
    ],
    ids=["Manta", "GRIDSS", "Delly", "SvABA"],
)
def test_the_normal_is_found_and_its_rearrangements_are_left_out(read, keys, absent, present):
    calls = [(absent, present)] * 20 + [(present, present)]
    records = [sv(str(n), 500, "<DEL>", "END=9000", keys, *pair) for n, pair in enumerate(calls, 1)]
    _, receipt = read(vcf(records, "ZR", "ZQ", meta=MATES))
    assert outcomes(receipt) == {"counted": 20, "in_normal": 1}


def test_samples_are_never_merged(read):
    rows = [(1, 500, 1, 5_000, "DEL", sample) for sample in ("b", "a", "b")]
    catalogue, receipt = read(bedpe(rows, "svclass", "sample"))
    assert (catalogue.samples, catalogue.totals.tolist()) == (["b", "a"], [1, 1])
    assert outcomes(receipt) == {"counted": 2, "duplicate": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            bedpe([(1, 5, 1, 5_000, "+", "-")], "strand1", "strand2"),
            r"standard if .* \+ - .* brass if",
        ),
        (
            bedpe([(1, 5, 1, 5_000, "DEL"), (1, 5, 1, 7_000, "loss")], "svclass"),
            "line 3: 'loss' is no",
        ),
        (bedpe([(1, 5, 1, 5_000)]), "neither an svclass nor strands"),
        (bedpe([(1, 5, 1, 5_000, "F", "R")], "strand1", "strand2"), "not 'F'"),
        (vcf([sv("1", 5, "<GAIN>", "END=9000")]), "line 3: 'GAIN' is no class"),
        (bedpe([(1, 5, 2, n, "TRA") for n in range(1, 9)], "svclass"), "over 7 rearrangements"),
    ],
    ids=range(6),
)
def test_what_cannot_be_classed_is_refused(read, monkeypatch, text, message):
    monkeypatch.setattr(limits, "REARRANGEMENTS", 7)
    with pytest.raises(InputError, match=message):
        read(text)
