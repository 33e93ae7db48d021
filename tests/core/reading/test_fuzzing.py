"""Every reader, given a damaged file, reads it or refuses it in words. It never crashes.

`make test ARGS="--hypothesis-profile long -k fuzzing"` searches for longer, from a new seed.
"""

import gzip
import re
from contextlib import suppress
from functools import cache
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sigatlas.analysis import local
from sigatlas.analysis.kinds import CATALOGUE
from sigatlas.analysis.steps import Job
from sigatlas.errors import SigAtlasError
from sigatlas.files import InputFile
from sigatlas.reading.archives import members
from sigatlas.reading.bed import read_bed
from sigatlas.reading.exposures import read_exposures
from sigatlas.reading.expression import read_expression, read_gene_sets
from sigatlas.reading.features import read_features
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reading.priors import read_priors
from sigatlas.reading.sheets import read_sheet
from sigatlas.reading.tracks import read_strands, read_track
from sigatlas.reference.bundled import Bundled
from sigatlas.studies.activities import read_activities
from tests.support import simulated
from tests.support.simulated import SEQUENCES, record, tsv, vcf

CHR1 = SEQUENCES["chr1"]
SITES = [(at, CHR1[at - 1], "CGTA"["ACGT".index(CHR1[at - 1])]) for at in range(20, 80, 10)]
CALLS = vcf(
    [
        *(record(at, None, "GT:AD", "0/0:30,0", "0/1:20,9") for at in (20, 30, 31)),
        record(50, CHR1[49], "GT:AD", "0/0:30,0", "0/1:20,9", ref=CHR1[49:52]),
        record(70, f"{CHR1[69]}AC,{CHR1[69]}T", "GT:AD", "0/0:30,0,0", "1/2:20,9,4"),
    ],
    "NORMAL", "TUMOR", meta=["##contig=<ID=chr1,length=3000>", "##tumor_sample=TUMOR"],
)  # fmt: skip
BREAKENDS = vcf(
    [
        "chr1\t100\ta\tA\tA[chr2:200[\t.\tPASS\tSVTYPE=BND;MATEID=b",
        "chr2\t200\tb\tA\t]chr1:100]A\t.\tPASS\tSVTYPE=BND;MATEID=a",
        "chr1\t300\tc\tA\t<DEL>\t.\tPASS\tSVTYPE=DEL;END=2900;SVLEN=-2600",
    ],
    meta=['##INFO=<ID=MATEID,Number=1,Type=String,Description="Mate">'],
)
MAF = "Tumor_Sample_Barcode Chromosome Start_Position Reference_Allele Tumor_Seq_Allele2 t_depth"
COUNTS = simulated.catalogue_text(simulated.tumours(2))
TEXTS = {
    "vcf": CALLS,
    "breakends": BREAKENDS,
    "maf": tsv([MAF.split(), *(["T", 1, *site, 30] for site in SITES), ["U", 1, 90, "-", "AC", 9]]),
    "headerless": tsv([["chr1", *site] for site in SITES]),
    "bedpe": "chrom1,start1,end1,chrom2,start2,end2,strand1,strand2,svclass,sample\n"
    "1,5,6,2,5,6,+,-,TRA,T\n1,100,101,1,9000,9001,+,+,DEL,T\n",
    "segments": "sample chr startpos endpos nMajor nMinor\nT 1 1 900 2 0\nT 1 901 2000 1 1\n",
    "catalogue": COUNTS,
    "across": tsv(zip(*(line.split("\t") for line in COUNTS.splitlines()), strict=True)),
}
TABLES = {
    "sheet": ("sample,file,organ\nT,a.vcf,Breast\nT,b.vcf,Breast\nU,c.vcf,\n", read_sheet),
    "bed": ("track name=x\nchr1\t10\t500\tx\nchr2\t1e+02\t300\n", read_bed),
    "signatures": (simulated.catalogue_text(simulated.signatures().profiles[:2]), read_signatures),
    "features": ("sample;del.mh.prop;SNV3;hrd\nT;0,6;3000;20\nU;NA;0;2\n", read_features),
    "exposures": ("sample\tSBS1\tSBS5\nT\t100\t900\nU\t0\t45.5\n", read_exposures),
    "activities": ("sample\tSBS1\tSBS5\nT\t100\t900\nU\t0\t45.5\nV\t3\t4\n", read_activities),
    "track": ("chr1\t0\t100\t1.5\nchr1\t100\t200\tNA\nchr2\t0\t50\t-2\n", read_track),
    "strands": ("chr1\t0\t100\ta\t0\t+\nchr1\t90\t200\tb\t0\t-\n", read_strands),
    "gtf": (tsv([1, "x", "exon", 5, 90, ".", s, ".", f"Parent={s}"] for s in "+-"), read_strands),
    "gmt": ("A\tabout\tTP53\tPOLQ\tATM\tADM\tHK2\nB\t\tCA9\n", read_gene_sets),
    "expression": (
        "gene\tT\tU\nPOLQ|1\t1.5\t2\nTP53\tNA\t0\nCA9\t3\t4\n",
        lambda file: read_expression(
            file, lambda ns: [ns.index(n) if n in ns else -1 for n in "TU"]
        ),
    ),
    "priors": (
        "signature,probability\nBreast_A,0.5\nBreast_K,20%\n",
        lambda file: read_priors(file, simulated.signatures()),
    ),
}
ODD_CELLS = [
    "", ".", "-", "NA", "nan", "inf", "-1", "0", "1e999", "1e+09", "2147483647", "9" * 30, "1,5",
    "²", "٣", "é", "\0", '"', "#", "*", "N", "<DEL>", "[", "]chr1:0]", "^a$", "total", "sample",
    "\t", "\n", "\r", ",", ";", " ", ":", "/", "=", "A" * 300,
]  # fmt: skip


@st.composite
def damaged_text(draw, text):
    """Cells and separators are replaced, repeated, swapped, or cut off."""
    parts = re.split(r"([\t\n,;:= /<>])", text)
    for _ in range(draw(st.integers(1, 4))):
        at, other = (draw(st.integers(0, len(parts) - 1)) for _ in range(2))
        change = draw(st.sampled_from(["odd", "odd", "odd", "copy", "repeat", "drop", "end"]))
        if change in ("odd", "copy"):
            parts[at] = draw(st.sampled_from(ODD_CELLS)) if change == "odd" else parts[other]
        elif change == "repeat":
            parts[at:at] = parts[min(at, other) : max(at, other)]
        else:
            del parts[at + 1 : other if change == "drop" else None]
    return "".join(parts).encode()


@st.composite
def damaged_bytes(draw, content):
    changed = bytearray(content)
    # Headers lie at the two ends.
    places = st.integers(0, len(content) - 1) | st.integers(-min(len(content), 160), 159)
    for at, byte in draw(st.lists(st.tuples(places, st.integers(0, 255)), min_size=1, max_size=3)):
        changed[at % len(content)] = byte
    return bytes(changed[: draw(st.none() | st.integers(0, len(content)))])


@cache
def packed(name):
    files = {"a/x.vcf": CALLS, "y.tsv.gz": gzip.compress(COUNTS.encode(), mtime=0)}
    if name.startswith("tar"):
        return simulated.tarred(files, name[4:])
    return {
        "gzip": files["y.tsv.gz"],
        "zip": simulated.zipped(files),
        "xlsx": simulated.workbook(a=TEXTS["maf"]),
    }[name]


def catalogue(content, genomes):
    options = CATALOGUE.options.parse({"genome": "toy"})
    return local.run(CATALOGUE, Job(options, [simulated.file(content, "x")], genomes, Bundled()))


def fuzz(read, sound, damaged):
    assert read(sound)

    @settings(max_examples=settings().max_examples // 4)
    @given(damaged)
    def reads_or_refuses(content):
        with suppress(SigAtlasError):
            read(content)

    reads_or_refuses()


@pytest.mark.parametrize("name", TEXTS)
def test_files_to_analyse(genomes, name):
    fuzz(lambda content: catalogue(content, genomes), TEXTS[name], damaged_text(TEXTS[name]))


@pytest.mark.parametrize("name", TABLES)
def test_the_files_of_options(name):
    text, read = TABLES[name]
    fuzz(lambda content: read(simulated.file(content, "x")), text, damaged_text(text))


@pytest.mark.parametrize("name", ["gzip", "zip", "tar", "tar.gz", "tar.bz2", "tar.xz", "xlsx"])
def test_compressed_files(genomes, name):
    fuzz(lambda content: catalogue(content, genomes), packed(name), damaged_bytes(packed(name)))


def test_each_byte_of_a_zip_on_the_disk(tmp_path):
    """A file on the disk refuses a bad offset in another way than one in memory."""
    content, path, refused = simulated.zipped({"x.vcf": CALLS}), tmp_path / "x.zip", 0
    for at, byte in product(range(len(content)), (b"\0", b"\xff")):
        path.write_bytes(content[:at] + byte + content[at + 1 :])
        try:
            list(members(InputFile.at(path)))
        except SigAtlasError:
            refused += 1
    assert refused > len(content)


@pytest.mark.parametrize("form", ["fasta", "2bit"])
def test_genomes(new_genomes, form):
    genomes, fasta = new_genomes(), simulated.fasta({"a": "ACGTNNacgt" * 4, "b": "ACG"}).encode()

    def add(content):
        genomes.add("x", simulated.file(content))
        return genomes.open("x")

    twobit = genomes.store.read(f"genomes/{add(fasta).entry.sha256}.2bit")
    sound = fasta if form == "fasta" else twobit
    fuzz(add, sound, damaged_bytes(sound))
