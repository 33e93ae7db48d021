"""Running a study in this process, and the real inputs of two of them."""

import io
import json
from dataclasses import replace

import polars as pl

from sigatlas.analysis import local
from sigatlas.analysis.kinds import FIT, STUDY_KINDS
from sigatlas.analysis.steps import Job
from sigatlas.files import DATA, InputFile
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.examples import SIMULATED_GENOME
from sigatlas.studies import scenarios, simulating
from sigatlas.studies.options import FDR

NEEDS = {"windows": {"window": scenarios.WINDOW}, "trait": {"trait": "score"}}
PAPER_RISES = [
    f"SBS{name}"
    for name in "1 3 4 5 6 8 10a 10b 14 15 20 21 26 28 44".split()  # noqa: SIM905
]
"""With hypoxia in the exomes of the SigNet paper's Fig. 3b, as far as its text names them."""


class Result:
    def __init__(self, files):
        self.files, self.summary = files, json.loads(files["result.json"])

    def table(self, name="associations"):
        return pl.read_csv(self.files[f"{name}.tsv"], separator="\t", infer_schema_length=None)

    def calls(self, *keys, q="q"):
        """Each finding's direction, by its signature and any other columns."""
        rows = self.table().filter(pl.col(q).cast(float) < FDR).rows(named=True)
        return {
            (row["signature"], *(row[key] for key in keys)) if keys else row["signature"]: (
                1 if row["effect"] > 0 else -1
            )
            for row in rows
        }


def with_simulated_genome(genomes):
    genomes.add(SIMULATED_GENOME, simulating.genome_file())
    return genomes


def analyse(kind, files, genomes, source=None, **options):
    named = {file.role: file.name for file in reversed(files) if file.role != DATA}
    return Result(
        local.run(
            kind, Job(kind.options.parse(named | options), files, genomes, source or Bundled())
        )
    )


def study(name, files, genomes, **options):
    kind = STUDY_KINDS[name]
    options = ({} if kind.reads_activities else {"genome": SIMULATED_GENOME}) | options
    return analyse(kind, files, genomes, **NEEDS.get(name, {}) | options)


def text(content, role=DATA, name=None):
    if isinstance(content, pl.DataFrame):
        content = content.write_csv(separator="\t")
    return replace(InputFile.of(name or f"{role}.txt", content.encode()), role=role)


def frame(file, **settings):
    return pl.read_csv(io.BytesIO(file.open().read()), separator="\t", **settings)


def tcga_hypoxia(data, genomes, **options):
    """From the catalogue to the table. As in the paper, unfamiliar exomes are left out."""
    catalogue = InputFile.at(data / "cohorts/WES_TCGA.96.csv")
    fit = analyse(FIT, [catalogue], genomes, method="signet", assay="exome", genome="GRCh37")
    familiar = fit.table("exposures").filter(~fit.table("diagnostics")["unfamiliar"])
    scores = pl.read_csv(data / "studies/BhandariHypoxiaScores.txt", separator="\t")
    files = [
        text(familiar),
        text(scores.select("patient_id", "^.*_pan_cancer$"), "scores"),
        InputFile.at(data / "studies/tcga_purity.tsv", role="samples"),
    ]
    return study("hypoxia", files, genomes, **options)


def chrx_timing(data, genomes, **options):
    if not genomes.find("chrx"):
        genomes.add("chrx", InputFile.at(data / "chrx/GRCh37_chrX_1-70Mb.fa.gz"))
    files = [InputFile.at(path) for path in sorted((data / "chrx").glob("*.vcf"))]
    return study("track", files, genomes, genome="chrx", organ="Breast", **options)
