import json
import socket
import subprocess
import sys

import pytest

from tests.support import simulated
from tests.support.server import sigatlas
from tests.support.simulated import record, table, vcf


@pytest.fixture
def run(new_settings, mirror, tmp_path):
    settings = new_settings(mirror=mirror)
    (tmp_path / "toy.fa").write_text(simulated.fasta())
    (tmp_path / "T.vcf").write_text(vcf([record(position) for position in range(20, 2_000, 10)]))
    (tmp_path / "cohort.tsv").write_text(simulated.catalogue_text(simulated.tumours(3)))
    (tmp_path / "own.tsv").write_bytes(simulated.signatures().to_tsv())

    def run(line):
        return sigatlas(settings, *line.split(), cwd=tmp_path)

    run.home = settings["home"]
    return run


def test_a_genome_by_name_or_by_file_and_no_database(run, tmp_path):
    assert run("genome add toy toy.fa").stdout == "Added toy: 5,400 bases\n"
    done = run("fit T.vcf --genome toy --organ Breast --method bootstrap --out a")
    assert done.stdout.startswith(
        "198 mutations in 1 sample, fitted with 11 signatures of signal-2020"
    )
    assert (
        run("fit T.vcf --genome toy.fa --signatures own.tsv --method bootstrap --out b").returncode
        == 0
    )
    by_name, by_file = (table(tmp_path / out / "exposures.tsv") for out in "ab")
    assert by_file.row(0) == pytest.approx(by_name.row(0), abs=0.01)
    assert not list(run.home.glob("*.db"))
    assert run.home.stat().st_mode & 0o077 == 0


def test_install_list_and_detect(run, tmp_path):
    assert run("genome install hg19").returncode == 0
    assert "GRCh37          installed" in run("genome list").stdout
    assert run("catalogue T.vcf --out out").returncode == 0
    assert (
        json.loads((tmp_path / "out/result.json").read_text())["inputs"][0]["genome"]["name"]
        == "GRCh37"
    )


def test_a_rerun_leaves_no_stale_result_and_overwrites_no_input(run, tmp_path):
    out = tmp_path / "out"
    run("fit cohort.tsv --organ Breast --out out")
    (out / "notes.txt").write_text("mine")
    assert (out / "reference_exposures.tsv").exists()
    assert run("fit out/catalogue.sbs96.tsv --out out").returncode == 0
    assert not (out / "reference_exposures.tsv").exists()
    assert (out / "notes.txt").exists()
    before = (out / "signatures.tsv").read_bytes()
    refused = run("fit cohort.tsv --signatures out/signatures.tsv --subset SBS1 --out out")
    assert "would overwrite" in refused.stderr
    assert (out / "signatures.tsv").read_bytes() == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit missing.vcf --out o", "missing.vcf: no such file"),
        ("fit T.vcf --out o --genome mm10", "sigatlas genome add GRCm38 FILE"),
        ("fit cohort.tsv --out o --bootstraps 0", "bootstraps: "),
        ("fit cohort.tsv --out T.vcf", "must be a folder"),
        ("web --port 0", "Run: sigatlas migrate"),
    ],
)
def test_an_error_is_one_line(run, tmp_path, line, message):
    failed = run(line)
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert message in failed.stderr
    assert not (tmp_path / "o").exists()


def test_a_taken_port_is_one_line(run):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        failed = run(f"serve --port {taken.getsockname()[1]}")
    assert failed.stderr.startswith("error: cannot listen on 127.0.0.1")


def test_help_imports_nothing_heavy():
    heavy = {"numpy", "polars", "sqlalchemy", "fastapi"}
    code = f"import sys, sigatlas_app.cli; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
