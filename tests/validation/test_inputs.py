"""Real callers' files: every record is accounted for, and the catalogues are other tools'."""

import csv
import gzip
import io
from collections import Counter

import polars as pl
import pysam
import pytest

from sigatlas.analysis import local
from sigatlas.analysis.kinds import CATALOGUE
from sigatlas.analysis.steps import Job
from sigatlas.cataloguing import count, parse, read_file
from sigatlas.files import InputFile
from sigatlas.options import CatalogueOptions
from sigatlas.reading.archives import members
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reading.streams import line_blocks
from sigatlas.reference.bundled import Bundled
from tests.support.simulated import file, outcomes, table

# These hold exposures, signatures or clinical facts.
OTHERS = ("Pancan_muts", "S7_RefSigR", "TCGA_WES_sigProfiler", "BRCA-RS")


@pytest.fixture
def catalogues(new_genomes):
    def catalogues(*paths, genomes=None, **options):
        inputs = [each if isinstance(each, InputFile) else InputFile.at(each) for each in paths]
        job = Job(CatalogueOptions(**options), inputs, genomes or new_genomes(), Bundled())
        return local.run(CATALOGUE, job)

    return catalogues


def lines_of(found):
    lines = b"".join(line_blocks(found)).decode().splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


@pytest.mark.parametrize("folder", ["small_variants", "rearrangements", "copy_number", "cohorts"])
def test_every_file_is_read_and_its_receipt_adds_up(shared, new_genomes, folder):
    paths = [
        p for p in sorted((shared / "data" / folder).iterdir()) if not p.name.startswith(OTHERS)
    ]
    # Doublets are the class that needs no genome.
    options = CatalogueOptions(
        strands="brass", type="dbs78" if folder == "small_variants" else None
    )
    assert len(paths) >= 3
    for found, _ in (each for path in paths for each in members(InputFile.at(path))):
        reading = read_file(found, options, new_genomes())
        count([reading], CatalogueOptions())
        receipt = reading.receipt
        assert sum(outcomes(receipt).values()) == receipt.records > 0, found.name
        if receipt.format != "catalogue":
            has_header = receipt.format != "vcf" and "no header" not in receipt.evidence[0]
            assert receipt.records == len(lines_of(found)) - has_header, found.name
            lost = receipt.records - outcomes(receipt).get("counted", 0)
            assert len(reading.left_out.line) == lost, found.name


def trimmed(position, ref, alt):
    while ref and alt and ref[-1] == alt[-1]:
        ref, alt = ref[:-1], alt[:-1]
    while ref and alt and ref[0] == alt[0]:
        position, ref, alt = position + 1, ref[1:], alt[1:]
    return position, ref or "-", alt or "-"


def is_simple(ref, alt):
    return "-" in (ref, alt) or (len(ref) == len(alt) and all(map(str.__ne__, ref, alt)))


def parsed(path, *columns, **options):
    frame = parse(InputFile.at(path), CatalogueOptions(**options)).to_frame()
    return frame.select(*columns, "chromosome", "position", "ref", "alt").rows()


def test_vcf_records_are_pysams(shared, tmp_path):
    for path in sorted(shared.glob("data/small_variants/*.vcf*")):
        if "headerless" in path.name:
            continue
        lines = b"".join(line_blocks(InputFile.at(path))).decode().splitlines()
        sites = tmp_path / "sites.vcf"
        sites.write_text("".join("\t".join(line.split("\t")[:8]) + "\n" for line in lines))
        with pysam.VariantFile(str(sites)) as records:
            theirs = [
                (record.chrom, *trimmed(record.pos, record.ref, alt))
                for record in records
                if set(record.filter) <= {"PASS"}
                and ("varscan" not in path.name or record.info["SS"] == "2")
                for alt in record.alts
            ]
        simple = [each for each in theirs if is_simple(*each[2:])]
        ours = parsed(path)
        assert [each for each in ours if each in set(simple)] == simple, path.name
        assert len(ours) - len(simple) <= 3 * (len(theirs) - len(simple)), path.name
        assert "varscan" not in path.name or len(ours) == 31


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        *(
            (
                name,
                "Tumor_Sample_Barcode Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2",
            )
            for name in (
                "gdc_exome_with_context.maf",
                "pcawg.3sample.snvs_indel.maf",
                "tcga_laml.maf.gz",
            )
        ),
        (
            "simple_somatic_mutation.open.ESCA-CN.sample.tsv.gz",
            "icgc_sample_id chromosome chromosome_start reference_genome_allele mutated_to_allele",
        ),
    ],
)
def test_table_records_are_a_plain_readings(shared, name, columns):
    path = shared / "data/small_variants" / name
    rows = csv.DictReader(lines_of(InputFile.at(path)), delimiter="\t")
    theirs = [
        (sample, chrom, int(start) + (ref == "-" and "maf" in name), ref, alt)
        for sample, chrom, start, ref, alt in ([row[c] for c in columns.split()] for row in rows)
        if is_simple(ref, alt)
    ]
    assert parsed(path, "sample") == theirs


def test_a_mafs_own_context_and_depths(shared, catalogues):
    path = shared / "data/small_variants/gdc_exome_with_context.maf"
    maf = pl.read_csv(path, separator="\t", comment_prefix="#", infer_schema_length=None)
    ours = parse(InputFile.at(path), CatalogueOptions()).to_frame()
    same = maf[ours["line"] - 9]
    assert ours["depth"].to_list() == same["t_depth"].to_list()
    assert ours["vaf"].to_list() == pytest.approx((same["t_alt_count"] / same["t_depth"]).to_list())
    snps, start = maf.filter(Variant_Type="SNP"), pl.col("Start_Position")
    snps = snps.filter(~(start + 1).is_in(start.implode()), ~(start - 1).is_in(start.implode()))
    at_cpg = snps.filter(
        (pl.col("CONTEXT").str.slice(5, 2) + pl.col("Tumor_Seq_Allele2") == "CGT")
        | (pl.col("CONTEXT").str.slice(4, 2) + pl.col("Tumor_Seq_Allele2") == "CGA")
    )
    counts = table(catalogues(path)["catalogue.sbs96.tsv"])
    assert counts[:, 1].sum() == len(snps)
    assert counts.filter(pl.col("MutationType").str.ends_with("[C>T]G"))[:, 1].sum() == len(at_cpg)


def test_doublets_and_indels_on_chrx(shared, catalogues, new_genomes):
    genomes = new_genomes()
    genomes.add("chrx", InputFile.at(shared / "data/chrx/GRCh37_chrX_1-70Mb.fa.gz"))
    paths = sorted(shared.glob("data/chrx/*.vcf"))
    files = catalogues(*paths, genomes=genomes, genome="chrx")
    for name in ("sbs96", "dbs78"):
        assert files[f"catalogue.{name}.tsv"] == (shared / f"expected/chrx_{name}.tsv").read_bytes()

    # MutationalPatterns takes an insertion for a repeat of the substitution at the same position.
    expected = (shared / "expected/chrx_id83.tsv").read_bytes()
    assert (
        table(files["catalogue.id83.tsv"])[:, 1:] != table(expected)[:, 1:]
    ).to_numpy().sum() == 1
    texts = {path.name: path.read_text().splitlines(keepends=True) for path in paths}
    both = [line for line in texts["PD23564a.vcf"] if "\t21618076\t" in line]
    assert [line.split("\t")[3:5] for line in both] == [["C", "A"], ["C", "CTA"]]
    texts["PD23564a.vcf"].remove(both[1])
    inputs = [file("".join(lines), name) for name, lines in texts.items()]
    assert catalogues(*inputs, genomes=genomes, genome="chrx")["catalogue.id83.tsv"] == expected


def test_the_100_genomes_rearrangements(shared, catalogues):
    folder = shared / "data/rearrangements"
    parts = [
        table(catalogues(folder / f"{name}.bedpe.tar.gz", strands=strands)["catalogue.sv32.tsv"])
        for name, strands in (("560-Breast", "brass"), ("PCAWG", "standard"))
    ]
    expected = table(shared / "expected/rearr_catalogues_100_genomes.tsv")
    assert parts[0].hstack(parts[1][:, 1:]).rename({"MutationType": "channel"}).equals(expected)


@pytest.mark.parametrize(
    ("path", "column"),
    [
        *(
            (f"hrdetect/test_hrdetect_{n}.sv.{end}", f"test_hrdetect_{n}")
            for n in "12"
            for end in ("bedpe", "vcf.gz")
        ),
        ("rearrangements/test.bedpe", "test_bedpe"),
    ],
)
def test_a_tumours_sv_vcf_and_its_bedpe(shared, catalogues, path, column):
    ours = table(catalogues(shared / "data" / path, strands="brass")["catalogue.sv32.tsv"])
    assert ours[:, 1].to_list() == table(shared / "expected/rearr_catalogues.tsv")[column].to_list()


def test_the_simulated_clusters_and_the_lines_left_out(shared, catalogues):
    path = shared / "expected/rearr_synthetic20_rows.tsv"
    rows, files = pl.read_csv(path, separator="\t", null_values="NA"), catalogues(path)
    ours = (
        table(files["catalogue.sv32.tsv"]).unpivot(index="MutationType").filter(pl.col("value") > 0)
    )
    theirs = Counter(rows.drop_nulls("channel").select("channel", "sample").rows())
    assert {(channel, sample): n for channel, sample, n in ours.rows()} == theirs
    lost = table(io.BytesIO(gzip.decompress(files["left_out.tsv.gz"])))
    assert lost["line"].to_list() == (rows["channel"].is_null().arg_true() + 2).to_list()


def test_published_tables_in_their_own_spellings(shared, catalogues):
    for name, class_id in (("indels", "id83"), ("dinucs", "dbs78")):
        (path,) = shared.glob(f"mirror/**/WGS_PCAWG.{name}.csv")
        ours, theirs = (
            table(catalogues(path)[f"catalogue.{class_id}.tsv"]),
            pl.read_csv(path, infer_schema_length=None),
        )
        assert ours[:, -2_780:].equals(theirs[:, -2_780:])  # Their rows are in COSMIC's order.
    found = read_signatures(InputFile.at(shared / "data/rearrangements/BRCA-RS.xlsx"))
    assert (found.type.id, len(found.names)) == ("sv32", 6)
    assert found.type.labels[found.profiles[2].argmax()] == "non-clustered_tds_1-10Kb"
