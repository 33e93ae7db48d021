"""The `catalogue` analysis, whose reading stage the other kinds start with."""

import json
from collections import Counter
from dataclasses import dataclass
from importlib.metadata import version
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from sigatlas import limits
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.catalogue import FEW_MUTATIONS, Catalogue
from sigatlas.cataloguing import read_catalogue
from sigatlas.channels import CLASSES
from sigatlas.errors import GenomeError, InputError, OptionError, SigAtlasError, listed
from sigatlas.files import DATA, InputFile
from sigatlas.kernels import Ints
from sigatlas.names import distinct, split
from sigatlas.options import CatalogueOptions, Options
from sigatlas.reading.bed import read_bed
from sigatlas.reading.receipt import FileReceipt, Outcome, receipt_table
from sigatlas.reference.builds import Build, build_named
from sigatlas.tables import frame_tsv, from_parquet, to_parquet

RECEIPTS = TypeAdapter(list[FileReceipt])

# Opening a file costs about as much as reading this many bytes.
_FILE_COST = 400_000
_CHUNK_COST = 48_000_000
_SMALL_COST = 16_000_000

STATUS_WARNINGS = {
    "empty": "No mutations were counted",
    "few_mutations": f"Under {FEW_MUTATIONS} mutations, too few to tell signatures apart well",
    "possibly_germline": "The spectrum looks like germline variants. Check that the calls were "
    "made against a matched normal",
}
_LOSSES = (
    (
        (Outcome.outside_genome, Outcome.ref_mismatch),
        0.01,
        "lie outside the genome or differ from it, and were left out",
    ),
    (
        (Outcome.outside_regions,),
        0.5,
        "lie outside the BED file's regions, and were left out. If that was not meant, check that "
        "both are on one build",
    ),
)


def _chunks(files: list[InputFile]) -> list[list[InputFile]]:
    chunks: list[list[InputFile]] = []
    cost = _CHUNK_COST
    for file in files:
        if cost + file.size >= _CHUNK_COST:
            chunks.append([])
            cost = 0
        chunks[-1].append(file)
        cost += file.size + _FILE_COST
    return chunks


def check(job: Job[CatalogueOptions]) -> Plan:
    files = job.files()
    if not files:
        raise OptionError("give at least one VCF or catalogue file")
    if len(files) > limits.FILES:
        raise OptionError(f"{len(files):,} files are more than the limit of {limits.FILES:,}")
    if job.options.genome:
        job.genomes.check_known(job.options.genome)
    cost = sum(file.size + _FILE_COST for file in files)
    return Plan(len(_chunks(files)), large=cost > _SMALL_COST)


def read(job: Job[CatalogueOptions], chunk: int) -> Output:
    files = _chunks(job.files())[chunk]
    mutation_class = CLASSES[job.options.type]
    counts: list[Ints] = [np.zeros((0, len(mutation_class.labels)), np.int64)]
    samples, receipts = [], []
    regions = read_bed(bed) if (bed := job.option_file("assay")) else None
    for index, file in enumerate(files):

        def progress(share: float, message: str, index: int = index) -> None:
            job.progress((index + share) / len(files), message)

        try:
            catalogue, receipt = read_catalogue(
                file, job.options, job.genomes, regions=regions, progress=progress
            )
            samples += catalogue.samples
            counts.append(catalogue.counts)
        except InputError as error:
            receipt = FileReceipt(file.name, error=str(error))
        except GenomeError as error:
            raise GenomeError(f"{file.name}: {error}") from None
        receipt.sha256 = file.digest()
        receipts.append(receipt)
        _check_size(len(samples))
    table = Catalogue(mutation_class, samples, np.concatenate(counts)).to_frame()
    parts = {"catalogue.parquet": to_parquet(table), "receipts.json": RECEIPTS.dump_json(receipts)}
    return Output(parts)


def _check_size(samples: int) -> None:
    if samples > limits.SAMPLES:
        raise SigAtlasError(f"there are more samples than the limit of {limits.SAMPLES:,}")


@dataclass(frozen=True)
class Cohort:
    """Everything that the reading stage found."""

    catalogue: Catalogue
    receipts: list[FileReceipt]
    build: Build | None
    warnings: list[str]


def read_cohort(job: Job[CatalogueOptions]) -> Cohort:
    parts = job.load("read", "receipts.json")
    receipts = [receipt for part in parts for receipt in RECEIPTS.validate_json(part)]
    errors = [receipt.error for receipt in receipts if receipt.error]
    if len(errors) == len(receipts):
        others = f" (none of the {len(errors):,} files could be read)" if len(errors) > 1 else ""
        raise SigAtlasError(errors[0] + others)
    warnings = []
    if errors:
        warnings.append(f"{len(errors):,} of {len(receipts):,} files were refused and left out.")
        warnings += errors[:5]
    seen = {column.casefold() for receipt in receipts for column in receipt.columns}
    asked = split(job.options.tumour) + split(job.options.normal)
    if seen and (unseen := [name for name in asked if name.casefold() not in seen]):
        if not errors:
            raise OptionError(f"no file has the column {listed(unseen)}. Check its spelling")
        warnings.append(f"No file that was read has the column {listed(unseen)}.")

    for outcomes, most, words in _LOSSES:
        if names := [each.name for each in receipts if each.share_lost(*outcomes) > most]:
            warnings.append(f"Over {most:.0%} of the variants in {listed(names)} {words}.")

    table = from_parquet(job.load("read", "catalogue.parquet"))
    _check_size(len(table))
    given = table["sample"].to_list()
    names = distinct(given)
    if renamed := [new for old, new in zip(given, names, strict=True) if old != new]:
        warnings.append(f"Samples that share a name were kept apart, as {listed(renamed)}.")
    remaining = iter(names)
    for receipt in receipts:
        receipt.samples = list(islice(remaining, len(receipt.samples)))
    table = table.with_columns(sample=pl.Series(names))
    catalogue = Catalogue.from_frame(CLASSES[job.options.type], table)

    statuses = catalogue.statuses()
    for status, words in STATUS_WARNINGS.items():
        if flagged := [name for name, each in zip(names, statuses, strict=True) if each == status]:
            warnings.append(f"{words}: {listed(flagged)}.")
    builds = _builds(job, receipts)
    if len({build.species for build in builds}) > 1:
        found = listed([build.name for build in builds])
        raise SigAtlasError(f"these files are of different species ({found}). Analyse them apart")
    if len(builds) > 1:
        warnings.append(f"The files are on different builds: {listed([b.name for b in builds])}.")
    return Cohort(catalogue, receipts, builds[0] if builds else None, warnings)


def _builds(job: Job[CatalogueOptions], receipts: list[FileReceipt]) -> list[Build]:
    """The standard builds that the samples are on, commonest first."""
    names = Counter(receipt.genome.build for receipt in receipts if receipt.genome)
    if not names and (asked := job.options.genome):
        entry = job.genomes.find(asked)
        names[entry.build if entry else asked] = 1
    ranked = sorted(names, key=lambda name: (-names[name], name or ""))
    return [build for name in ranked if name and (build := build_named(name))]


def run_record(kind: str, job: Job[Options], catalogue: Catalogue) -> dict[str, Any]:
    """The start of `result.json`. It holds no time or path, so a rerun gives the same bytes."""
    return {
        "kind": kind,
        "warnings": [],
        "notes": [],
        "samples": len(catalogue.samples),
        "mutations": int(catalogue.totals.sum()),
        "options": job.options.model_dump(),
        "versions": {name: version(name) for name in ("sigatlas", "numpy", "numba", "polars")},
        "option_files": {
            file.role: {"name": file.name, "sha256": file.digest()}
            for file in job.inputs
            if file.role != DATA
        },
    }


def summarise(kind: str, job: Job[CatalogueOptions], cohort: Cohort) -> dict[str, Any]:
    hidden = {"__all__": {"tallies", "samples", "columns"}}
    inputs = RECEIPTS.dump_python(cohort.receipts, mode="json", exclude=hidden)
    return run_record(kind, job, cohort.catalogue) | {"warnings": cohort.warnings, "inputs": inputs}


def results(files: dict[str, bytes], summary: dict[str, Any]) -> Output:
    """The last step's output: the tables, and `result.json` with their names."""
    text = json.dumps(summary | {"files": sorted(files)}, indent=2, ensure_ascii=False)
    return Output(files | {"result.json": f"{text}\n".encode()})


def cohort_files(cohort: Cohort) -> dict[str, bytes]:
    return {
        f"catalogue.{cohort.catalogue.type.id}.tsv": cohort.catalogue.to_tsv(),
        "receipt.tsv": frame_tsv(receipt_table(cohort.receipts)),
    }


def report(job: Job[CatalogueOptions], chunk: int) -> Output:
    cohort = read_cohort(job)
    return results(cohort_files(cohort), summarise("catalogue", job, cohort))
