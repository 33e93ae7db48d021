"""The `catalogue` analysis, and the result files that every analysis of files has."""

import hashlib
import json
from collections.abc import Iterator
from importlib.metadata import version
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from isal import isal_zlib

from sigatlas.analysis.cohort import Cohort, read_cohort, stored_slices
from sigatlas.analysis.reading import RECEIPTS, check, read
from sigatlas.analysis.steps import Job, Output
from sigatlas.catalogue import Catalogue
from sigatlas.files import DATA
from sigatlas.names import distinct
from sigatlas.options import CatalogueOptions, Options
from sigatlas.reading.receipt import SEGMENTS, receipt_table
from sigatlas.tables import as_cells, frame_tsv, plain_tsv

__all__ = ["check", "cohort_files", "read", "report", "results", "run_record", "summarise"]

_INTERNAL = {
    "tallies",
    "samples",
    "columns",
    "holds",
    "facts",
    "names_samples",
    "archive",
    "refuses_archive",
}


def run_record(kind: str, job: Job[Options], catalogue: Catalogue | None = None) -> dict[str, Any]:
    """The start of `result.json`. It holds no time or path, so a rerun gives the same bytes."""
    others = [file for file in job.inputs if file.role != DATA]
    return {
        "kind": kind,
        "warnings": [],
        "notes": [],
        "samples": len(catalogue.samples) if catalogue else 0,
        "mutations": int(catalogue.totals.sum()) if catalogue else 0,
        "options": job.options.model_dump(),
        "versions": {name: version(name) for name in ("sigatlas", "numpy", "numba", "polars")},
        "option_files": {
            key: {"name": file.name, "sha256": file.digest()}
            for key, file in zip(distinct(each.role for each in others), others, strict=True)
        },
    }


def summarise(kind: str, job: Job[CatalogueOptions], cohort: Cohort) -> dict[str, Any]:
    totals = {name: int(each.totals.sum()) for name, each in cohort.catalogues.items()}
    for receipt in (each for each in cohort.receipts if each.classes == [SEGMENTS]):
        counted = sum(tally[2] for tally in receipt.tallies if receipt.counted_in(tally[1]))
        totals[SEGMENTS] = totals.get(SEGMENTS, 0) + counted
    return run_record(kind, job, cohort.catalogue) | {
        "warnings": cohort.warnings,
        "notes": cohort.notes,
        "samples": len(cohort.catalogue.samples if job.options.type else cohort.samples),
        "counted": totals,
        "inputs": RECEIPTS.dump_python(
            cohort.receipts, mode="json", exclude={"__all__": _INTERNAL}
        ),
    }


def results(files: dict[str, bytes], summary: dict[str, Any]) -> Output:
    """The last step's output: the tables, and `result.json` with their names and hashes."""
    hashes = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    text = json.dumps(
        summary | {"files": list(hashes), "sha256": hashes}, indent=2, ensure_ascii=False
    )
    return Output(files | {"result.json": f"{text}\n".encode()})


def cohort_files(job: Job[CatalogueOptions], cohort: Cohort) -> dict[str, bytes]:
    files = {f"catalogue.{name}.tsv": each.to_tsv() for name, each in cohort.catalogues.items()}
    if any(receipt.classes == [SEGMENTS] for receipt in cohort.receipts):
        segments = (table.drop("file") for table in _named(job, cohort, "segments.parquet"))
        rows = (plain_tsv(table, header=False) for table in segments)
        files["segments.tsv"] = b"".join([b"sample\tchromosome\tstart\tend\tmajor\tminor\n", *rows])
    return files | {
        "samples.tsv": frame_tsv(_samples_table(cohort)),
        "receipt.tsv": frame_tsv(receipt_table(cohort.receipts)),
        "left_out.tsv.gz": _left_out(job, cohort),
    }


def _samples_table(cohort: Cohort) -> pl.DataFrame:
    names = [sample.name for sample in cohort.samples]
    files = [" | ".join(cohort.files_of(sample)) for sample in cohort.samples]
    facts = ([cells.get(name) for name in names] for cells in cohort.facts.values())
    headings = distinct(["sample", "files", *cohort.facts])
    return pl.DataFrame([names, files, *facts], dict.fromkeys(headings, pl.String), orient="col")


def _named(job: Job[CatalogueOptions], cohort: Cohort, name: str) -> Iterator[pl.DataFrame]:
    """A stored table in slices, with the names of its files and samples as cells of a TSV."""
    files = as_cells([receipt.name for receipt in cohort.receipts])
    # Each file's samples follow a blank, which is its sample -1.
    samples = as_cells([name for receipt in cohort.receipts for name in ("", *receipt.samples)])
    starts = np.cumsum([1, *(len(receipt.samples) + 1 for receipt in cohort.receipts)])
    for table in stored_slices(job, cohort, name):
        file = table["file"].to_numpy()
        sample = samples.gather(starts[file] + table["sample"].to_numpy()).replace("", None)
        yield table.with_columns(file=files.gather(file), sample=sample)


def _left_out(job: Job[CatalogueOptions], cohort: Cohort) -> bytes:
    """Packed as it is written, as unfiltered calls can leave out millions of records."""
    texts = (plain_tsv(table, header=False) for table in _named(job, cohort, "left_out.parquet"))
    parts = chain([b"file\tsample\tline\toutcome\n"], texts)
    packer = isal_zlib.compressobj(1, wbits=31)
    return b"".join(map(packer.compress, parts)) + packer.flush()


def report(job: Job[CatalogueOptions], chunk: int) -> Output:
    cohort = read_cohort(job)
    return results(cohort_files(job, cohort), summarise("catalogue", job, cohort))
