"""Small files that expand without end. A process of their own reads them, under a cap."""

import bz2
import gzip
import io
import json
import lzma
import os
import resource
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
import zlib
from functools import cache
from pathlib import Path

from sigatlas.analysis import local
from sigatlas.analysis.kinds import FIT, HRDETECT
from sigatlas.analysis.steps import Job
from sigatlas.errors import SigAtlasError
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.genomes import Genomes
from sigatlas.storage import FileStore
from tests.support import simulated

MB, GB = 1 << 20, 1 << 30
MEMORY, DISK = 3 * GB // 2, GB
"""What the reading process may allocate, and write to one scratch file."""

_HEADER = simulated.vcf([simulated.record(20)]).encode()
_COUNTS = simulated.catalogue_text(simulated.tumours(1))
_PIECE = 8 * MB


def _deflate(content):
    packer = zlib.compressobj(wbits=-15)
    return packer.compress(content) + packer.flush(zlib.Z_FULL_FLUSH)


@cache
def _piece(unit, compress):
    return compress(unit * max(1, _PIECE // len(unit)))


def repeated(unit, size, start=b"", compress=gzip.compress):
    """These formats may be joined end to end, so only one piece has to be compressed."""
    return compress(start) + _piece(unit, compress) * (size // _PIECE)


def zip_with(name, packed, size, others=(), method=zipfile.ZIP_DEFLATED):
    """A zip with one member that is already compressed, and that claims this `size`."""
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for other, content in dict(others).items():
            if other != name:
                archive.writestr(other, content)
        archive.writestr(name, packed)
        archive.filelist[-1].compress_type, archive.filelist[-1].file_size = method, size
    return out.getvalue()


def _deflated(unit, size, start=b""):
    return repeated(unit, size, start, _deflate) + b"\x03\x00"


def _tar(size, kind=tarfile.REGTYPE, compress=gzip.compress):
    entry = tarfile.TarInfo("x.vcf")
    entry.size, entry.type = size, kind
    return repeated(b"A", size, entry.tobuf(tarfile.GNU_FORMAT), compress)


@cache
def _book():
    with zipfile.ZipFile(io.BytesIO(simulated.workbook(a="sample\tx\nS0\t1"))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def _sheet(rows, strings=b"<si><t>a</t></si>"):
    return simulated.zipped(
        _book()
        | {
            "xl/worksheets/sheet1.xml": b"<worksheet><sheetData>%s</sheetData></worksheet>" % rows,
            "xl/sharedStrings.xml": b"<sst>%s</sst>" % strings,
        }
    )


def _long_text(claimed):
    packed = _deflated(b"A", 4 * GB, b"<sst><si><t>")
    return zip_with("xl/sharedStrings.xml", packed, claimed, _book())


def _directory():
    """A zip whose list of members is itself the bomb."""
    whole = simulated.zipped({"a": ""})
    start, end = whole.index(b"PK\x01\x02"), whole.index(b"PK\x05\x06")
    entries = whole[start:end] * 5_000_000
    last = whole[end : end + 12] + len(entries).to_bytes(4, "little") + whole[end + 16 :]
    return simulated.zipped({"inner.zip": whole[:start] + entries + last})


_CELL = b'<row><c t="s"><v>0</v></c></row>'
_FAR = b'<row><c r="A1"><v>1</v></c><c r="XFD1000000"><v>1</v></c></row>'
_COMMENT = b"#" * 65_535 + b"\n"

BOMBS = {
    "gzip, an endless line": lambda: repeated(b"A", 16 * GB),
    "gzip, an endless record": lambda: repeated(b"A", 16 * GB, _HEADER),
    "gzip, an endless header": lambda: repeated(_COMMENT, 16 * GB, b"##fileformat=VCFv4.2\n"),
    "gzip, endless comments": lambda: repeated(_COMMENT, 16 * GB, _HEADER),
    "gzip, endless blank lines": lambda: repeated(b"\n", 16 * GB, b"x\n"),
    "gzip, endless records": lambda: repeated(b"chr1\t20\t.\tA\tC\t.\tPASS\t.\n", 16 * GB, _HEADER),
    "gzip, rows of endless cells": lambda: repeated(b"ab\t" * (2 * MB) + b"\n", 240 * MB),
    "gzip, endless short rows": lambda: repeated(b"ab\t" * 400 + b"\n", 240 * MB, b"sample\tx\n"),
    "text, an endless header row": lambda: _COUNTS.replace("\n", "\tS" * MB + "\n", 1),
    "text, endless contigs on a line": lambda: simulated.vcf(
        ["1\t?\t.\tA\tC"], meta=["##contig=<" * MB]
    ),
    "text, endless spaces after CHROM": lambda: "##fileformat=VCF\n#CHROM" + " " * 8 * MB,
    "zip": lambda: zip_with("x.vcf", _deflated(b"A", 16 * GB), 16 * GB),
    "zip, of bzip2": lambda: zip_with(
        "x.vcf", _piece(b"A", bz2.compress), 1_000, method=zipfile.ZIP_BZIP2
    ),
    "zip, of gzips": lambda: simulated.zipped(
        {f"{n}.vcf.gz": repeated(_COMMENT, 200 * MB, _HEADER) for n in range(200)}
    ),
    "zip, an endless directory": _directory,
    "tar.gz": lambda: _tar(16 * GB),
    "tar.xz": lambda: _tar(16 * GB, compress=lzma.compress),
    "tar.bz2": lambda: _tar(16 * GB, compress=bz2.compress),
    "tar.gz, an endless name": lambda: _tar(4 * GB, tarfile.GNUTYPE_LONGNAME),
    "tar.gz, an endless header": lambda: _tar(4 * GB, tarfile.XHDTYPE),
    "xlsx": lambda: _long_text(4 * GB),
    "xlsx, that understates its size": lambda: _long_text(1_000),
    "xlsx, a far cell": lambda: _sheet(_FAR),
    "xlsx, one text in every cell": lambda: _sheet(
        _CELL * 200_000, b"<si><t>%s</t></si>" % (b"A" * 32_000)
    ),
}
# The web server itself reads the options' tables, before it accepts a job.
_OPTIONS = ["samples", "signatures", "assay", "priors", "features"]
CASES = [
    *((name, "files") for name in BOMBS),
    *(("gzip, endless short rows", role) for role in _OPTIONS),
    ("gzip, rows of endless cells", "samples"),
    ("xlsx, a far cell", "samples"),
]
"""Each is a bomb, and the role that it is given in."""


def refusal(content, role, genomes):
    inputs, options = [simulated.file(content, "bomb", role)], {"genome": "toy"}
    if role != "files":
        inputs.append(simulated.file(_COUNTS, "x.tsv"))
        options[role] = "bomb"
    kind = HRDETECT if role == "features" else FIT
    try:
        local.run(kind, Job(kind.options.parse(options), inputs, genomes, Bundled()))
    except SigAtlasError as error:
        return str(error)
    return None


def under_cap(cases):
    """For each, its `error`, `size` and `seconds`, and the peak memory so far in `kb`."""
    threads = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    command = [sys.executable, "-m", __name__, json.dumps(cases)]
    options = {"cwd": Path(__file__).parents[2], "env": os.environ | threads, "timeout": 300}
    return map(json.loads, subprocess.check_output(command, **options).splitlines())


def main(cases):
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_FSIZE, (DISK, DISK))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with tempfile.TemporaryDirectory() as folder:
        genomes = Genomes(FileStore(folder, cache=Path(folder)), folder)
        genomes.add("toy", simulated.file(simulated.fasta(), "toy.fa"))
        for name, role in cases:
            content, start = BOMBS[name](), time.perf_counter()
            found = {"error": refusal(content, role, genomes)}
            peak = max(resource.getrusage(who).ru_maxrss for who in (0, resource.RUSAGE_CHILDREN))
            found |= {"size": len(content), "seconds": time.perf_counter() - start, "kb": peak}
            print(json.dumps(found), flush=True)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
