"""Simulated genomes, VCFs and catalogues, and slow, obvious twins of the readers."""

import io
import re
import struct
import tarfile
import zipfile
from collections import Counter
from itertools import groupby

import numpy as np
import openpyxl
import polars as pl

from sigatlas.channels import SBS96
from sigatlas.files import InputFile
from sigatlas.reference.bundled import Bundled
from sigatlas.signatures import load_set

COMPLEMENT = str.maketrans("ACGT", "TGCA")
COLUMNS = "#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO"


def bases(seed, length):
    return "".join(np.random.default_rng(seed).choice(list("ACGT"), length))


SEQUENCES = {
    "chr1": "ACGTACGTAC" + bases(1, 2_990),
    "chr2": bases(2, 500) + "N" * 20 + bases(3, 480),
    "chrX": bases(4, 1_000),
    "chrM": bases(5, 200),
    "chrUn_1": bases(6, 200),
}


def fasta(sequences=SEQUENCES):
    return "".join(f">{name} simulated\n{letters}\n" for name, letters in sequences.items())


def file(content, name="sample.vcf", role="files"):
    data = content.encode() if isinstance(content, str) else content
    return InputFile(name, len(data), lambda: io.BytesIO(data), role)


def record(
    position, alt=None, *calls, chrom="chr1", ref=None, filter="PASS", info=".", on=SEQUENCES
):
    """A VCF line. By default REF is the genome's base, and ALT the next in the alphabet."""
    ref = ref or on[chrom if chrom in on else f"chr{chrom}"][position - 1]
    alt = alt or "CGTA"["ACGT".index(ref)]
    return "\t".join([chrom, str(position), ".", ref, alt, ".", filter, info, *calls])


def vcf(records, *samples, meta=()):
    columns = "\t".join([COLUMNS, "FORMAT", *samples] if samples else [COLUMNS])
    return "\n".join(["##fileformat=VCFv4.2", *meta, columns, *records]) + "\n"


def label(sequence, position, alt):
    context = sequence[position - 2 : position + 1]
    if context[1] in "AG":
        context, alt = context.translate(COMPLEMENT)[::-1], alt.translate(COMPLEMENT)
    return f"{context[0]}[{context[1]}>{alt}]{context[2]}"


def plain_sbs96(substitutions):
    """Channels of a collection of (chromosome, position, alt), counted the obvious way."""
    found = Counter()
    for chrom, position, alt in set(substitutions):
        sites = {(c, p) for c, p, _ in substitutions}
        context = SEQUENCES[chrom][max(position - 2, 0) : position + 1]
        is_alone = not {(chrom, position - 1), (chrom, position + 1)} & sites
        if is_alone and len(context) == 3 and "N" not in context:
            found[label(SEQUENCES[chrom], position, alt)] += 1
    return [found[name] for name in SBS96.labels]


def write_build(path, length, start):
    """A 2bit file with the chromosome 1 of a standard build, simulated: `start`, and then N."""
    codes = [
        sum("TCAG".index(b) << 6 - 2 * i for i, b in enumerate(start[at : at + 4]))
        for at in range(0, len(start), 4)
    ]
    header = struct.pack("<IIIIB4sI", 0x1A412743, 0, 1, 0, 4, b"chr1", 25)
    sequence = struct.pack("<6I", length, 1, len(start), length - len(start), 0, 0)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as out:
        out.write(header + sequence + bytes(codes))
        out.truncate(len(header + sequence) + (length + 3) // 4)
    return path


def signatures(set_id="signal-2020", organ="Breast"):
    found = load_set(Bundled(), set_id)
    return found.of_organ(organ) if found.organ_specific else found


def catalogue_text(counts, names=None):
    names = names or [f"S{index}" for index in range(len(counts))]
    rows = [["MutationType", *names], *zip(SBS96.labels, *counts, strict=True)]
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def tumours(n, seed=0, mutations=3_000):
    rng, profiles = np.random.default_rng(seed), signatures().profiles
    return rng.multinomial(mutations, rng.dirichlet(np.full(len(profiles), 0.4), n) @ profiles)


def table(content):
    return pl.read_csv(content, separator="\t", infer_schema_length=None)


def adds_up(receipt):
    """Whether each sample's records sum to the file's."""
    by_sample = groupby(receipt.tallies, key=lambda tally: tally[0])
    sums = [sum(tally[2] for tally in tallies) for _, tallies in by_sample]
    return sums == [receipt.records] * len(receipt.samples)


def outcomes(receipt):
    """Records by outcome, over all the file's samples."""
    found = Counter()
    for _, outcome, records, _ in receipt.tallies:
        found[outcome] += records
    return dict(+found)


def channels(catalogue, row=0):
    return {catalogue.type.labels[c]: int(n) for c, n in enumerate(catalogue.counts[row]) if n}


def tsv(rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


def workbook(**sheets):
    """From tab-separated text for each sheet. Numbers are stored as numbers."""
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            cells = line.split("\t")
            sheet.append([float(c) if re.fullmatch(r"\d+(\.\d+)?", c) else c for c in cells])
    book.save(out)
    return out.getvalue()


def zipped(files):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def tarred(files, compression=""):
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode=f"w:{compression}") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = file(content).size
            archive.addfile(entry, file(content).open())
    return out.getvalue()
