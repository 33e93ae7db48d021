"""Archives, the grouping of files into samples, and sample sheets."""

import gzip
import json

import numpy as np
import pytest

from sigatlas import limits
from sigatlas.analysis import chunking
from sigatlas.analysis.kinds import CATALOGUE
from sigatlas.errors import SigAtlasError
from tests.support import simulated
from tests.support.simulated import SEQUENCES, file, record, table, tarred, tsv, vcf, zipped

CHR1 = SEQUENCES["chr1"]
SNVS = vcf([record(position) for position in range(20, 420, 10)])
INDELS = vcf([record(at, CHR1[at - 1], ref=CHR1[at - 1 : at + 1]) for at in range(500, 800, 30)])
SVS = "chrom1\tstart1\tend1\tchrom2\tstart2\tend2\tsvclass\n1\t5\t6\t2\t5\t6\tTRA\n"
SEGMENTS = "chr\tstartpos\tendpos\tnMajor\tnMinor\n1\t1\t900\t2\t0\n"


@pytest.fixture
def counted(run):
    def counted(files, sheet=None, **options):
        pairs = files.items() if isinstance(files, dict) else files
        inputs = [file(content, name) for name, content in pairs]
        if sheet:
            inputs.append(file(sheet, "sheet.csv", "samples"))
            options["samples"] = "sheet.csv"
        return run(*inputs, kind=CATALOGUE, genome="toy", **options)

    return counted


def totals(files, class_id="sbs96"):
    return table(files[f"catalogue.{class_id}.tsv"])[:, 1:].sum().row(0, named=True)


def samples(files):
    return table(files["samples.tsv"])["sample"].cast(str).to_list()


def warnings(files):
    return " ".join(json.loads(files["result.json"])["warnings"])


@pytest.mark.parametrize(
    "pack",
    [zipped, tarred, *(lambda files, how=how: tarred(files, how) for how in ("gz", "bz2", "xz"))],
)
def test_an_archive_of_mixed_formats(counted, pack):
    inside = {
        "run/P1.vcf.gz": gzip.compress(SNVS.encode()),
        "run/P1.vcf.gz.tbi": b"\0",
        "run/._P1.vcf.gz": b"\0",
        "__MACOSX/run/x": b"\0",
        "../../bad.vcf": SNVS.replace("\t30\t", "\tx\t"),
        "more.zip": zipped({"P2.bedpe": SVS}),
        "book.xlsx": simulated.workbook(counts=simulated.catalogue_text(simulated.tumours(1))),
    }
    files = counted({"upload": pack(inside)})
    assert (totals(files), totals(files, "sv32")) == ({"P1": 40, "S0": 3_000}, {"P2": 1})
    assert "upload/bad.vcf, line 4: POS" in warnings(files)
    assert table(files["receipt.tsv"])["outcome"].to_list() == [
        "counted",
        "skipped",
        "refused",
        "counted",
        "counted",
    ]


@pytest.mark.parametrize(
    "cut",
    [
        zipped({"a.vcf": SNVS, "b.vcf": SNVS})[:-30],
        tarred({"a.vcf": SNVS, "b.vcf": SNVS}, "gz")[:-6],
        tarred({"a.vcf": SNVS, "b.vcf": SNVS})[: 512 * (2 + len(SNVS) // 512)],
        tarred({"a.vcf": SNVS, "b.vcf": SNVS})[:3_000],
        simulated.workbook(a=SVS)[:-200],
    ],
    ids=["zip", "gzip's end", "between files", "in a file", "xlsx"],
)
def test_a_cut_archive_is_refused_whole(counted, cut):
    files = counted({"cut": cut, "other.vcf": SNVS})
    assert samples(files) == ["other"]
    assert "cut: the compressed file is incomplete" in warnings(files)


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("FILE_BYTES", zipped({"a": "A" * 9_000}), "more than the limit"),
        ("FILES", tarred({f"{n}.bedpe": SVS for n in range(50)}), "more than the limit of 30"),
        ("WORKBOOK_CELLS", simulated.workbook(a=SVS * 3), "a sheet spans over"),
    ],
    ids=range(3),
)
def test_limits(counted, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 30)
    with pytest.raises(SigAtlasError, match=message):
        counted({"x": content})


MANY = {f"run/T{n}.vcf": vcf([record(at) for at in range(20, 40 + 10 * n, 10)]) for n in range(25)}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.zip", zipped(MANY | {"run/bad.vcf": "?", ".hidden": "?"})),
        ("x.tar", tarred(MANY)),
        ("x.tar.gz", tarred(MANY | {"inner.zip": zipped({"P.bedpe": SVS})}, "gz")),
        ("one.tgz", tarred({"T.vcf": SNVS}, "gz")),
        ("no-archive.zip", SNVS),
        ("workbook.zip", simulated.workbook(a=SVS)),
        ("empty.zip", zipped({".hidden": "?"})),
        ("cut.tar", tarred(MANY)[:20_000]),
        ("cut.zip", zipped(MANY)[:-30]),
        ("inner-cut.zip", zipped(MANY | {"inner.zip": zipped({"P.bedpe": SVS})[:-30]})),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_an_archive_in_parts_gives_the_same_bytes(counted, monkeypatch, name, content):
    given = {"first.vcf": INDELS, name: content, "last.vcf": SNVS.replace("PASS", "low", 3)}
    whole = counted(given)
    monkeypatch.setattr(chunking, "_CHUNK_COST", 1)
    assert len(chunking.chunks([file(content, name)], None)) >= 4
    assert counted(given) == whole


def test_a_tumours_files_are_one_sample(counted):
    files = counted(
        {
            "P1.T1.strelka.somatic_snvs.vcf": SNVS,
            "P1.T1.strelka.somatic_indels.vcf": INDELS,
            "P1.T2.vcf": SNVS,
            "P1.T1.sv.bedpe": SVS,
            "cohort.tsv": "sample\t"
            + SEGMENTS.replace("\n1", "\nP1.T1\t1")
            + "P3\t1\t1\t9\t1\t1\n",
        }
    )
    assert samples(files) == ["P1.T1", "P1.T2", "P3"]
    assert totals(files, "id83") == {"P1.T1": 10, "P1.T2": 0}
    assert totals(files, "sv32") == {"P1.T1": 1}
    assert table(files["segments.tsv"]).row(0) == ("P1.T1", 1, 1, 900, 2, 0)
    assert "P1.T1 is P1.T1.strelka" in json.loads(files["result.json"])["notes"][0]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ([("T1.vcf", SNVS), ("T1.vcf", INDELS)], ["T1", "T1 (2)"]),
        ([("a/T1.vcf", SNVS), ("b/T1.vcf", INDELS)], ["a/T1", "b/T1"]),
        ([("a/T.snv.vcf", SNVS), ("b/T.indel.vcf", INDELS)], ["T.snv", "T.indel"]),
        ([("a/output/snvs.vcf", SNVS), ("b/output/indels.vcf", INDELS)], ["a", "b"]),
        ([("a/x/snvs.vcf", SNVS), ("b/x/indels.vcf", INDELS)], ["a", "b"]),
        ([("T_vs_N.hard-filtered.vcf", SNVS), ("T.copynumber.caveman.csv", SEGMENTS)], ["T"]),
        ([("snv/T1.vcf", SNVS), ("indels/T1.vcf", INDELS)], ["T1"]),
        ([("T1.mutect2.vcf", SNVS), ("T1.strelka.vcf", SNVS)], ["T1.mutect2", "T1.strelka"]),
        ([("T1.snv.vcf", SNVS), ("T2.indel.vcf", INDELS)], ["T1.snv", "T2.indel"]),
        ([("somatic.snvs.vcf", SNVS), ("somatic.indels.vcf", INDELS)], ["somatic"]),
        (
            [
                (f"run/{name}/results/variants/somatic.{sort}.vcf", text)
                for name in ("P1", "P2")
                for sort, text in (("snvs", SNVS), ("indels", INDELS))
            ],
            ["P1", "P2"],
        ),
    ],
)
def test_which_files_are_joined(counted, files, expected):
    assert samples(counted(files)) == expected


@pytest.mark.parametrize("packed", [False, True])
def test_a_sheet_overrides_and_a_variant_in_two_files_counts_once(counted, monkeypatch, packed):
    monkeypatch.setattr(chunking, "_CHUNK_COST", 1)
    more = vcf([record(20), record(31), record(900)])
    given = {"x.snv.vcf": SNVS, "x.indel.vcf": INDELS, "y.vcf.gz": more, "z.vcf": SNVS}
    if packed:
        given = {f"{name}.zip": zipped({name: text}) for name, text in given.items()}
    sheet = "Our samples\nFile;Sample ID;=Arm\n"
    sheet += "x.snv.vcf;A;=1\ndata/y.vcf;A;\nx.indel.vcf;B;b\nw.vcf;C;c\n"
    files = counted(given, sheet)
    assert totals(files) == {"A": 40, "B": 0, "z": 40}
    assert totals(files, "dbs78") == {"A": 1, "B": 0, "z": 0}
    assert table(files["samples.tsv"])["'=Arm"].to_list() == ["'=1", "b", None]
    assert "were not given: w.vcf" in warnings(files)
    assert "does not name: z" in warnings(files)
    name = "y.vcf.gz.zip/y.vcf.gz" if packed else "y.vcf.gz"
    assert table(gzip.decompress(files["left_out.tsv.gz"])).rows() == [(name, "A", 3, "duplicate")]


def test_a_sheet_with_a_column_for_each_sort_of_file(counted):
    sheet = simulated.workbook(a=tsv([["sample", "snv", "sv"], [7, "a.vcf", "b.bedpe"]]))
    files = counted({"a.vcf": SNVS, "b.bedpe": SVS}, sheet)
    assert (totals(files), totals(files, "sv32")) == ({"7": 40}, {"7": 1})
    assert (
        counted({"a.vcf": SNVS, "b.bedpe": SVS}, files["samples.tsv"])["samples.tsv"]
        == files["samples.tsv"]
    )


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("name,organ\na,Breast\n", "needs a column headed 'sample'"),
        ("sample,file\nA,a/T.vcf\nB,a/T.vcf\n", "line 3: the sample of a/T.vcf is given as both"),
        ("sample,organ\nA,Lung\nA,Breast\n", "line 3: the organ of A is given as both"),
        ("sample,file\nA,T.vcf\n", "several files have that name"),
        ("sample,organ\nZ,Lung\n", "names none of the files or samples"),
        ("sample,file\n,a/T.vcf\n", "line 2: this row has no sample"),
    ],
)
def test_a_bad_sheet_names_its_cause(counted, sheet, message):
    with pytest.raises(SigAtlasError, match=message):
        counted({"a/T.vcf": SNVS, "b/T.vcf": SNVS}, sheet)


def test_every_record_that_is_left_out_has_its_line(counted):
    calls = (
        ["0/0", "0/1", "0/0"],
        ["0/0", "0/0", "0/1"],
        ["0/0", "0/0", "0/0"],
        ["0/1", "0/1", "0/1"],
    )
    lines = [record(20 + 10 * n, None, "GT", *each) for n, each in enumerate(calls)]
    lines += ["", "# note", record(90, None, "GT", *calls[1], filter="weak")]
    files = counted({"v.vcf": vcf(lines, "NORMAL", "A", "B")})
    assert table(gzip.decompress(files["left_out.tsv.gz"]))[:, 1:].rows() == [
        ("A", 6, "in_normal"), ("B", 6, "in_normal"), ("B", 9, "filter:weak"),
        (None, 5, "not_in_sample"),
    ]  # fmt: skip


@pytest.mark.parametrize("class_id", ["id83", "sv32"])
def test_each_class_is_fitted_from_its_own_files(run, class_id):
    given = {"T.snv.vcf": SNVS, "T.indel.vcf": INDELS, "T.bedpe": SVS, "U.tsv": SEGMENTS}
    files = run(*(file(text, name) for name, text in given.items()), genome="toy", type=class_id)
    assert table(files["exposures.tsv"])["sample"].to_list() == ["T"]
    assert "for U." in warnings(files)
    counted = table(files["receipt.tsv"]).filter(outcome="counted")
    assert counted["records"].sum() == totals(files, class_id)["T"]


def test_a_fit_of_the_wrong_class_names_the_option(run):
    with pytest.raises(
        SigAtlasError, match=r"it holds rearrangements.*Set the type option to sv32"
    ):
        run(file(SVS, "T.bedpe"))


@pytest.mark.parametrize("method", ["bootstrap", "signet"])
def test_each_sample_is_fitted_with_its_own_organ(run, method):
    counts = simulated.tumours(3, mutations=150)
    cohort = file(simulated.catalogue_text(counts), "cohort.tsv")
    sheet = file("sample,tissue\nS0,BRCA\nS2,lung\n", "sheet.csv", "samples")
    together = table(
        run(cohort, sheet, samples="sheet.csv", organ="Skin", method=method)["exposures.tsv"]
    )
    for row, organ in enumerate(("Breast", "Skin", "Lung")):
        alone = table(run(cohort, organ=organ, method=method)["exposures.tsv"])
        assert together.select(alone.columns).row(row)[1:] == pytest.approx(
            alone.row(row)[1:], abs=1e-3
        )
        assert sum(together.row(row)[1:]) == pytest.approx(sum(alone.row(row)[1:]), abs=1e-2)


def test_a_catalogues_text_columns_are_a_sample_sheet(run):
    rows = np.column_stack([["a", "b"], ["Breast", "Lung"], simulated.tumours(2)])
    cohort = file(tsv([["sample", "organ", *simulated.SBS96.labels], *rows]), "cohort.tsv")
    files = run(cohort, signatures="signal-2020")
    assert table(files["samples.tsv"])["organ"].to_list() == ["Breast", "Lung"]
    found = table(files["exposures.tsv"]).select("^Lung.*$").sum_horizontal()
    assert found.to_list() == pytest.approx([0, 3_000], rel=0.05)
    assert "choose signal-2020" in json.loads(run(cohort)["result.json"])["notes"][0]


def test_two_callers_of_a_rearrangement_count_it_once(counted):
    near = SVS.replace("1\t5\t6\t2\t5", "1\t65\t66\t2\t9")
    others = near + "1\t5\t6\t2\t900\t901\tTRA\n1\t7\t8\t2\t901\t902\tTRA\n"
    sheet = "#Sample\tFile\tBy\n#STRING\tSTRING\t1\nsample\tfile\tcaller\nT\ta\tx\nT\tb\ty\n"
    files = counted({"a": SVS, "b": others}, sheet)
    assert totals(files, "sv32") == {"T": 3}
    assert table(files["samples.tsv"])["caller"].to_list() == ["x | y"]


def test_a_catalogue_is_not_added_to_variants_of_its_class(counted):
    given = {"a.vcf": SNVS, "b.tsv": simulated.catalogue_text(simulated.tumours(1))}
    with pytest.raises(SigAtlasError, match="could count mutations twice"):
        counted(given, "sample,file\nT,a.vcf\nT,b.tsv\n")
