import shutil
import threading
import uuid
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sigatlas.errors import GenomeError, InputError, OptionError
from sigatlas.files import InputFile
from sigatlas.reference.genomes import Genomes
from sigatlas.storage import FileStore
from tests.support import simulated
from tests.support.simulated import record, vcf

ON_37 = [record(position) for position in range(20, 500, 10)]
ON_38 = [
    record(position, on={"chr1": simulated.bases(38, 3_000)}) for position in range(20, 500, 10)
]
LENGTH_37 = "##contig=<ID=chr1,length=249250621>"


@pytest.fixture(scope="module")
def both(new_genomes, mirror):
    genomes = new_genomes(mirror)
    for name in ("hg19", "GRCh38"):
        genomes.install(name)
    return genomes


@pytest.mark.parametrize(
    ("meta", "build", "evidence"),
    [
        ([LENGTH_37], "GRCh37", "contig lengths"),
        (["##reference=hg38.fa"], "GRCh37", "REF alleles"),
        ([], "GRCh37", "REF alleles"),
        ([], "GRCh38", "REF alleles"),
    ],
)
def test_the_build_is_detected(read, both, meta, build, evidence):
    _, receipt = read(vcf(ON_37 if build == "GRCh37" else ON_38, meta=meta), on=both, genome=None)
    assert receipt.genome.name == build
    assert evidence in " ".join(receipt.evidence)


@pytest.mark.parametrize(
    ("text", "genome", "message"),
    [
        (
            vcf(ON_37),
            "GRCh38",
            "REF differs from GRCh38 at .* of 48 variants. The file fits GRCh37",
        ),
        (vcf(ON_38, meta=[LENGTH_37]), None, "The file fits GRCh38"),
        (vcf(ON_37, meta=[LENGTH_37]), "mm10", "contig lengths in the header are those of GRCh37"),
        (vcf(ON_37[:40] + ON_38[40:]), "GRCh37", "REF differs"),
    ],
    ids=["asked", "header", "lengths", "mixed"],
)
def test_a_wrong_build_is_refused_with_the_one_that_fits(read, both, text, genome, message):
    with pytest.raises(InputError, match=message):
        read(text, on=both, genome=genome)


def test_an_added_genome_is_never_chosen_by_itself(read):
    with pytest.raises(InputError, match=r"does not say which genome build.*toy"):
        read(vcf(ON_37), genome=None)


def test_an_added_genome_is_judged_by_ref_alone_and_may_not_miss_much(read):
    assert read(vcf(ON_37, meta=[LENGTH_37]))[0].totals == [48]
    beyond = [record(position, "C", chrom="chr7", ref="A") for position in range(20, 220, 10)]
    with pytest.raises(InputError, match="20 of 68 variants lie outside toy"):
        read(vcf(ON_37 + beyond))


def test_the_first_job_downloads_its_build(read, new_genomes, mirror):
    genomes = new_genomes(mirror)
    assert read(vcf(ON_37, meta=[LENGTH_37]), on=genomes, genome=None)[0].totals == [48]
    assert [entry.name for entry in genomes.installed()] == ["GRCh37"]


def test_a_build_named_in_the_header_downloads_unless_an_installed_one_fits(
    read, new_genomes, mirror
):
    genomes = new_genomes(mirror)
    _, receipt = read(vcf(ON_37, meta=["##reference=/data/hs37d5.fa"]), on=genomes, genome=None)
    assert "GRCh37 (named in the file)" in " ".join(receipt.evidence)
    read(vcf(ON_37, meta=["##reference=hg38.fa"]), on=genomes, genome=None)
    assert [entry.name for entry in genomes.installed()] == ["GRCh37"]


def test_offline_the_error_names_the_command(new_genomes):
    with pytest.raises(GenomeError, match="sigatlas genome add GRCh38 FILE"):
        new_genomes().install("hg38")


def test_a_damaged_download_is_not_installed(new_genomes, mirror, tmp_path):
    shutil.copytree(mirror, tmp_path / "mirror", ignore=shutil.ignore_patterns("hg38"))
    with next(tmp_path.glob("**/hg19.2bit")).open("r+b") as file:
        file.seek(100)
        file.write(b"damage")
    genomes = new_genomes(tmp_path / "mirror")
    with pytest.raises(GenomeError, match="checksum"):
        genomes.install("GRCh37")
    assert genomes.installed() == []
    genomes.mirror = str(mirror)
    assert genomes.install("GRCh37").build == "GRCh37"


@pytest.mark.parametrize("ranges", [True, False])
def test_a_broken_transfer_resumes_and_shows_progress(new_genomes, mirror, both, ranges):
    starts = []

    class Flaky(BaseHTTPRequestHandler):
        def do_GET(self):
            start = int(self.headers.get("Range", "bytes=0-")[6:-1])
            starts.append(start)
            content = (mirror / self.path[1:]).read_bytes()[start * ranges :]
            self.send_response(206 if start and ranges else 200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content[:5_000_000] if len(starts) == 2 else content)

    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        messages = []
        genomes = new_genomes(f"http://127.0.0.1:{server.server_port}")
        entry = genomes.install("GRCh37", progress=lambda share, message: messages.append(message))
        server.shutdown()
    assert entry == both.find("GRCh37")
    assert starts == [0, 0, 5_000_000]
    assert "Downloading GRCh37: 62 of 62 MB" in messages


def test_a_standard_name_needs_that_build(new_genomes, mirror):
    with pytest.raises(InputError, match="this is GRCh37 and not GRCh38"):
        new_genomes().add("hg38", InputFile.at(next(mirror.glob("**/hg19.2bit"))))
    with pytest.raises(InputError, match="a name of your own"):
        new_genomes().add("GRCh37", simulated.file(simulated.fasta()))


@pytest.mark.parametrize("name", ["../x", "a/b", ".hidden", "x" * 65])
def test_a_name_is_never_a_path(genomes, name):
    assert genomes.find(name) is None
    with pytest.raises(OptionError):
        genomes.add(name, simulated.file(simulated.fasta()))


def test_a_remote_store_is_cached_by_each_worker(read, tmp_path):
    url = f"memory://{uuid.uuid4().hex}"
    Genomes(FileStore(url, cache=tmp_path / "a")).add("toy", simulated.file(simulated.fasta()))
    assert read(vcf(ON_37), on=Genomes(FileStore(url, cache=tmp_path / "b")))[0].totals == [48]
    assert len(list(tmp_path.glob("b/genomes/*.2bit"))) == 1
