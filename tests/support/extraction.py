"""Cohorts with known signatures, and the extraction as a user's script would run it."""

import io
import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from sigatlas.analysis import local
from sigatlas.analysis.kinds import EXTRACT
from sigatlas.analysis.steps import Job
from sigatlas.atlas.similarity import similarities
from sigatlas.catalogue import Catalogue
from sigatlas.channels import CLASSES, SBS96
from sigatlas.files import InputFile
from sigatlas.reading.matrix_values import read_counts, read_signatures
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.genomes import Genomes
from sigatlas.signatures import load_set
from sigatlas.storage import FileStore

FOUR = ("SBS1", "SBS4", "SBS13", "SBS17b")


def known(names=FOUR, type_id="sbs96"):
    return load_set(Bundled(), "cosmic-3.6", type_id).subset(list(names))


def catalogue_of(counts, type_id="sbs96", prefix="S"):
    return Catalogue(CLASSES[type_id], [f"{prefix}{n}" for n in range(len(counts))], counts)


def simulate(names=FOUR, samples=24, mutations=3_000, type_id="sbs96", seed=0):
    """A catalogue with Poisson noise, and the exposures behind it."""
    rng = np.random.default_rng(seed)
    exposures = rng.dirichlet([0.4] * len(names), samples) * mutations
    exposures *= rng.uniform(0.5, 1.5, (samples, 1))
    return catalogue_of(rng.poisson(exposures @ known(names, type_id).profiles), type_id), exposures


def job_for(catalogue, *files, **options):
    folder = Path(tempfile.gettempdir()) / "sigatlas-no-genomes"  # A catalogue needs none.
    genomes = Genomes(FileStore(str(folder), cache=folder), str(folder))
    inputs = [InputFile.of("cohort.tsv", catalogue.to_tsv()), *files]
    options = EXTRACT.options.parse({"type": catalogue.type.id, **options})
    return Job(options, inputs, genomes, Bundled())


class Extracted:
    def __init__(self, files):
        self.files, self.summary = files, json.loads(files["result.json"])

    def signatures(self, name="signatures.tsv"):
        return read_signatures(InputFile.of(name, self.files[name]))

    def table(self, name):
        return pl.read_csv(io.BytesIO(self.files[name]), separator="\t")


def extract(catalogue, *files, **options):
    return Extracted(local.run(EXTRACT, job_for(catalogue, *files, **options)))


def recovered(truth, found):
    """Each true signature's cosine to its own found one, or 0 if there are too few."""
    cosines, out = similarities(truth, found), np.zeros(len(truth))
    rows, columns = linear_sum_assignment(cosines, maximize=True)
    out[rows] = cosines[rows, columns]
    return out


def paper_simulations(shared):
    """The paper's ten signatures, and its catalogues. The sheet of the fifth is empty."""
    import openpyxl

    book = openpyxl.load_workbook(shared / "data/benchmarks/signal_paper_simulations.xlsx")

    def matrix(sheet):
        rows = {label: values for label, *values in list(book[sheet].values)[1:]}
        return np.array([rows[label] for label in SBS96.labels]).T

    catalogues = [catalogue_of(matrix(f"SimulatedCatalogue{n}")) for n in range(1, 5)]
    return matrix("Signatures"), catalogues


@cache
def _cohorts(shared):
    path = shared / "data/cohorts/catalogues_SBS96_GEL_ICGC_Hartwig.tsv.gz"
    return pl.read_csv(path, separator="\t")


def real_cohort(shared, cohort, organ):
    rows = _cohorts(shared).filter(cohort=cohort, organ=organ)
    return Catalogue(SBS96, rows["sample"].to_list(), rows.select(SBS96.labels).to_numpy())


BEST_KNOWN = {"nmf_sim30_k10": (10, 929.61), "nmf_sim500_k12": (12, 20920.77)}
"""Each simulated cohort's rank, and the lowest KL divergence that other tools found."""


def nmf_simulation(shared, name):
    return read_counts(InputFile.at(shared / f"expected/{name}_catalogues.tsv"))
