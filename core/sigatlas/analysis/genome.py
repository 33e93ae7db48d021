"""The `genome` job, by which a server's operator installs a genome from the web."""

import json
from dataclasses import asdict

from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.errors import OptionError
from sigatlas.options import GenomeOptions
from sigatlas.reference.builds import build_named
from sigatlas.reference.genomes import check_name


def check(job: Job[GenomeOptions]) -> Plan:
    check_name(job.options.genome)
    if len(job.files()) > 1 or not (job.files() or build_named(job.options.genome)):
        raise OptionError("give one FASTA or 2bit file, or the name of a standard build")
    return Plan(large=True)


def install(job: Job[GenomeOptions], chunk: int) -> Output:
    if files := job.files():
        entry = job.genomes.add(job.options.genome, files[0], progress=job.progress)
    else:
        entry = job.genomes.install(job.options.genome, progress=job.progress)
    return Output({"result.json": json.dumps(asdict(entry), indent=2).encode()})
