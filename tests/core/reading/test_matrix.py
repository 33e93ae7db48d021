import csv
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.catalogue import Catalogue
from sigatlas.channels import CLASSES, SBS96
from sigatlas.errors import InputError
from sigatlas.names import tidy
from sigatlas.reading import labels
from sigatlas.reading.matrix_values import read_signatures
from tests.support import simulated

COUNTS = simulated.tumours(3, mutations=20_000)
CLEAN = simulated.catalogue_text(COUNTS)
FIRST = f"A[C>A]A\t{COUNTS[0, 0]}\t"

SPELLINGS = [
    "{0}[{1}>{2}]{3}", "{0}{1}{3}>{0}{2}{3}", "{0}.{1}.{2}.{3}", "{0}{1}{3}{2}",
    "{1}>{2}:{0}{1}{3}", "{1}>{2}\t{0}{1}{3}", "{0}{1}{3}\t{1}>{2}",
]  # fmt: skip


@given(st.sampled_from(SPELLINGS), st.sampled_from("\t,; "), st.booleans(), st.randoms())
def test_any_spelling_order_separator_and_orientation(read, spelling, separator, across, random):
    case = random.choice([str.upper, str.lower])
    rows = [
        [*case(spelling.format(*label[::2])).split("\t"), *column]
        for label, column in zip(SBS96.labels, COUNTS.T, strict=True)
    ]
    random.shuffle(rows)
    rows.insert(0, [*["Type", "Context"][: len(rows[0]) - 3], "S0", "S1", "S2"])
    if across and "\t" not in spelling:
        rows = list(zip(*rows, strict=True))
    text = io.StringIO()
    text.write(
        random.choice(["", "\ufeff", "Counts for the study\n\n", "# made, today, by, a, b, c\n"])
    )
    quoting = random.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    ending = random.choice(["\n", "\r\n", "\r", "\n\n"])
    csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=ending).writerows(rows)
    catalogue, _ = read(text.getvalue())
    assert catalogue.samples == ["S0", "S1", "S2"]
    assert (catalogue.counts == COUNTS).all()


def numbered(text):
    lines = text.splitlines()
    return "\n".join(f"{row or ''}\t{line}" for row, line in enumerate(lines))


def formatted(style):
    return simulated.catalogue_text([[style(value) for value in row] for row in COUNTS])


RESAVINGS = {
    "R's short header": CLEAN.removeprefix("MutationType\t"),
    "row numbers": numbered(CLEAN),
    "named row numbers": "Unnamed: 0" + numbered(CLEAN),
    "a sorted table's index": "\n".join(
        f"{7 * row % 97 or ''}\t{line}" for row, line in enumerate(CLEAN.splitlines())
    ),
    "totals on top": CLEAN.replace("\n", "\nTotal\t20000\t20001\t20002\n", 1),
    "groups below": CLEAN.replace("\n", "\nTissue\tLung\tSkin\tLiver\n", 1),
    "groups above": "Tissue\tLung\tSkin\tLiver\n" + CLEAN,
    "R's short header, padded": CLEAN.removeprefix("MutationType\t").replace("\n", "\t\n", 1),
    "R's row numbers": numbered(CLEAN).removeprefix("\t"),
    "empty columns": CLEAN.replace("\n", "\t\t\n"),
    "units row": CLEAN.replace("\n", "\n-\tn\tn\tn\n", 1),
    "a text column": CLEAN.replace("\n", "\tnote\n"),
    "total row": CLEAN + "Total\t20000\t20000\t20000\n",
    "total column": simulated.catalogue_text(
        [*COUNTS, COUNTS.sum(axis=0)], ["S0", "S1", "S2", "Total"]
    ),
    "decimal points": formatted("{:.3f}".format),
    "decimal commas": formatted("{},0".format).replace("\t", ";"),
    "thousands": formatted("{:,}".format),
    "exponents": formatted("{:e}".format),
}


@pytest.mark.parametrize("text", RESAVINGS.values(), ids=RESAVINGS)
def test_a_resaved_catalogue_reads_the_same(read, text):
    catalogue, _ = read(text)
    assert catalogue.samples == ["S0", "S1", "S2"]
    assert (catalogue.counts == COUNTS).all()


def test_text_beside_the_channels_is_not_counted(read):
    rows = [["organ", "Sample ID", "age", *SBS96.labels], ["Lung", "007", 61, *COUNTS[0]]]
    catalogue, receipt = read("\n".join(",".join(map(str, row)) for row in rows))
    assert (catalogue.samples, catalogue.totals) == (["007"], [20_000])
    assert "organ, age" in receipt.evidence[1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace(FIRST, "A[C>A]A\t-1\t"), r"line 2: S0 has '-1' for A\[C>A\]A: .*negative"),
        (CLEAN.replace(FIRST, "A[C>A]A\tNA\t"), "line 2: S0 has 'NA'"),
        (CLEAN.replace(FIRST, "A[C>A]A\t\t"), "S0 has an empty cell"),
        (CLEAN.replace(FIRST, "A[C>A]A\t1.000\t"), "a fraction or a count in thousands"),
        (CLEAN.replace(FIRST, "A[C>A]A\t2e9\t"), "S0 has over 1,000,000,000"),
        (CLEAN.replace(FIRST, FIRST + "1\t"), "line 2: this row has 5 cells"),
        (simulated.catalogue_text(COUNTS / 20_000), "Proportions"),
        (CLEAN.replace("A[C>A]A", "A[C>N]A"), r"line 2: 'A\[C>N\]A' is not a channel"),
        (CLEAN.replace("A[C>A]A", "A[G>A]A"), "appears twice"),
        (CLEAN.replace("A[C>A]C", "A[C>A]A"), "line 3: .* appears twice"),
        (CLEAN[: CLEAN.index("T[T>G]T")], r"missing: T\[T>G\]T"),
        (CLEAN.replace("\n", "\nUnknown\t5\t6\t7\n", 1), "line 2: 'Unknown' is not a channel"),
        (CLEAN.replace("S2", ""), "column 4 has numbers and no name"),
        (CLEAN.partition("\n")[2], "no names"),
        (CLEAN.replace("S1", ""), "column 3 has numbers and no name"),
        (CLEAN.replace("S1", "Zoë").encode("cp1252"), "line 1: .*UTF-8"),
    ],
    ids=range(16),
)
def test_a_bad_catalogue_is_refused_by_name(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


NAMES = st.text(st.sampled_from("ab7 =+-@'\",;<&é#"), min_size=1, max_size=8).map(tidy)


@given(
    st.sampled_from(list(CLASSES.values())),
    st.lists(NAMES.filter(lambda n: n[:1] not in "'"), min_size=1, max_size=4),
)
def test_what_we_write_reads_back_and_runs_no_formula(read, mutation_class, names):
    counts = np.random.default_rng(0).integers(0, 50, (len(names), len(mutation_class.labels)))
    text = Catalogue(mutation_class, names, counts).to_tsv()
    header = next(csv.reader(io.StringIO(text.decode()), delimiter="\t"))
    assert not any(cell[0] in "=+-@" for cell in header)
    catalogue, _ = read(text, type=mutation_class.id)
    assert catalogue.samples == names
    assert (catalogue.counts == counts).all()


def test_another_class_names_the_option(read):
    text = Catalogue(CLASSES["dbs78"], ["a"], np.ones((1, 78), int)).to_tsv()
    with pytest.raises(InputError, match="Set the type option to dbs78"):
        read(text, type="sbs96")


def test_signatures_are_scaled_to_sum_to_one():
    profiles = simulated.signatures().profiles[:2]
    text = simulated.catalogue_text(100 * profiles).replace("\t", ";").replace(".", ",")
    assert read_signatures(simulated.file(text)).profiles == pytest.approx(profiles)


@pytest.mark.parametrize(
    ("values", "names", "message"),
    [
        (COUNTS[:2], ["a", "a"], "a is repeated"),
        (COUNTS[:1], ["unassigned"], "reserved"),
        ([COUNTS[0], 2 * COUNTS[0]], ["a", "b"], "a and b are identical"),
        ([0 * COUNTS[0]], ["a"], "a is zero"),
    ],
)
def test_signatures_that_cannot_be_fitted_are_refused(values, names, message):
    with pytest.raises(InputError, match=message):
        read_signatures(simulated.file(simulated.catalogue_text(values, names)))


@pytest.mark.parametrize(("separator", "mark"), [(";", "."), ("\t", ",")])
def test_three_decimals_are_not_thousands(read, separator, mark):
    text = simulated.catalogue_text([[f"12{mark}000"] * 96]).replace("\t", separator)
    assert read(text)[0].totals == [12 * 96]


@pytest.mark.parametrize("headings", [["", "patient_id"], ["tissue", "ID"], ["Unnamed: 0", "code"]])
def test_numeric_names_beside_an_index_or_text(read, headings):
    first = ["Lung", "Skin"] if "tissue" in headings else [0, 1]
    rows = [[*headings, *SBS96.labels], [first[0], 501, *COUNTS[0]], [first[1], 502, *COUNTS[1]]]
    assert read("\n".join(",".join(map(str, row)) for row in rows))[0].samples == ["501", "502"]


def test_the_sum_of_signatures_is_not_one_of_them():
    profiles = simulated.signatures().profiles[:2]
    text = simulated.catalogue_text([*profiles, profiles.sum(axis=0)], ["a", "b", "Row Total"])
    assert read_signatures(simulated.file(text)).names == ["a", "b"]


@pytest.mark.parametrize("first", ["1", "X"])
def test_a_first_sample_that_is_named_like_an_index_is_kept(read, first):
    rows = [[first, "2", "3", "Type"], *zip(*COUNTS, SBS96.labels, strict=True)]
    catalogue, _ = read("\n".join(",".join(map(str, row)) for row in rows))
    assert catalogue.samples == [first, "2", "3"]
    assert (catalogue.counts == COUNTS).all()


@pytest.mark.parametrize(
    ("class_id", "label", "spellings"),
    [
        ("sbs96", "A[C>T]G", ["C[G>A]T", "ACG>ATG", "CT A.G", "A_C_T_G"]),
        ("dbs78", "TT>GC", ["AA>GC", "TT_GC", "TTGC"]),
        ("id83", "1:Del:T:5", ["DEL_T_1_5+", "DEL:T:1:5+", "T_deletion_6+"]),
        ("id83", "5:Del:M:2", ["DEL MH 5+ 2", "5+bp_deletion_with_microhomology_2"]),
        ("id83", "3:Ins:R:0", ["INS_repeats_3_0", "3bp_insertion_0", "X3.Ins.R.0"]),
        ("sv32", "non-clustered_inv_1Mb-10Mb", ["nonclustered:inv:1-10Mb"]),
    ],
)
def test_other_tools_spellings(read, class_id, label, spellings):
    found = CLASSES[class_id]
    counts = np.arange(len(found.labels))[None]
    text = Catalogue(found, ["a"], counts).to_tsv().decode()
    for spelling in spellings:
        assert (read(text.replace(label, spelling))[0].counts == counts).all(), spelling


def test_no_spelling_names_two_channels():
    spellers = (labels._substitution, labels._doublet, labels._indel, labels._rearrangement)
    for found, spell in zip(CLASSES.values(), spellers, strict=True):
        for index, label in enumerate(found.labels):
            assert {labels.channel_of(each)[found.id] for each in spell(label)} == {index}


def test_a_workbook_holds_a_catalogue_or_signatures(read):
    assert (read(simulated.workbook(counts="Title\n\n" + CLEAN))[0].counts == COUNTS).all()
    book = simulated.file(simulated.workbook(about="Our signatures", values=CLEAN), "x.xlsx")
    assert read_signatures(book).profiles == pytest.approx(COUNTS / COUNTS.sum(axis=1)[:, None])
    with pytest.raises(InputError, match=r"both x.xlsx/a and x.xlsx/b have channels"):
        read_signatures(simulated.file(simulated.workbook(a=CLEAN, b=CLEAN), "x.xlsx"))
