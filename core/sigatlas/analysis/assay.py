"""What a fit's `assay` option says was sequenced."""

import numpy as np

from sigatlas.analysis.cohort import Cohort
from sigatlas.analysis.steps import Job
from sigatlas.channels import SBS96
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.options import ASSAYS, CatalogueOptions, FitOptions
from sigatlas.reading.bed import read_bed
from sigatlas.reference.genomes import Genome
from sigatlas.reference.territory import Territory, measure


def check_assay(job: Job[FitOptions]) -> None:
    has_regions = job.option_file("assay") is not None
    if not has_regions and job.options.assay not in ASSAYS:
        raise OptionError(
            f"assay: {listed([job.options.assay])} is not genome, exome or a BED file"
        )
    if has_regions and job.options.type != SBS96.id:
        raise OptionError(f"a BED file rescales sbs96 signatures only, and not {job.options.type}")


def cohort_genome(job: Job[CatalogueOptions], cohort: Cohort, what: str) -> Genome:
    """The one genome that the variants, and so `what`, lie on."""
    used = sorted({n for r in cohort.receipts if (n := r.genome.name if r.genome else r.build)})
    if len(used) > 1:
        problem = f"{what} can be on one build only, and the variants are on {listed(used)}"
        raise OptionError(f"{problem}. Analyse them apart")
    name = job.options.genome or next(iter(used), None)
    if name is None:
        raise OptionError(f"set the genome option to the build that {what} are on")
    return job.genomes.open(name, progress=job.progress)


def find_assay(job: Job[FitOptions], cohort: Cohort) -> str | Territory:
    file = job.option_file("assay")
    if file is None:
        return job.options.assay
    genome = cohort_genome(job, cohort, f"the regions of {file.name}")
    territory = measure(read_bed(file), genome, progress=job.progress)
    impossible = cohort.catalogue.counts.any(axis=0) & (territory.abundances == 0)
    if impossible.any():
        channels = listed([SBS96.labels[index] for index in np.flatnonzero(impossible)])
        problem = f"its regions have no site for {channels}, and the catalogue has such mutations"
        raise InputError(file.name, f"{problem}. Count only those inside the regions")
    return territory
