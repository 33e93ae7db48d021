"""What the reading stage found, merged: samples, their catalogues, and what to warn of."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
import polars as pl

from sigatlas.analysis.cautions import file_warnings, status_warnings
from sigatlas.analysis.reading import (
    RECEIPTS,
    check_files,
    check_samples,
    sheet_of,
    sound_chunks,
    stored_classes,
    stored_name,
)
from sigatlas.analysis.steps import Job
from sigatlas.catalogue import Catalogue
from sigatlas.cataloguing import lacking
from sigatlas.channels import CLASSES, SBS96
from sigatlas.errors import OptionError, SigAtlasError, listed
from sigatlas.grouping import Grouping, Sample, clashing, group
from sigatlas.options import CatalogueOptions, HrdetectOptions
from sigatlas.reading.receipt import FileReceipt
from sigatlas.reading.sheets import Sheet, organ_heading
from sigatlas.reference.builds import Build, build_named
from sigatlas.reference.bundled import known_organs
from sigatlas.tables import from_parquet


@dataclass(frozen=True)
class Cohort:
    catalogues: dict[str, Catalogue]
    """By class. Each has the samples with a file that can hold that class."""
    samples: list[Sample]
    receipts: list[FileReceipt]
    chunks: dict[int, int]
    """The steps of the stage that the receipts come from, and how many each wrote."""
    build: Build | None
    sheet: Sheet | None
    facts: dict[str, dict[str, str]]
    """What the sample sheet and catalogues' text columns say, by heading and then by sample."""
    sheet_organs: dict[str, str]
    own_organs: dict[str, str]
    """By sample: from the sheet, and from a catalogue's column."""
    warnings: list[str]
    notes: list[str]

    @cached_property
    def catalogue(self) -> Catalogue:
        """The lead class: the first that has any mutation."""
        none = Catalogue(SBS96, [], np.zeros((0, len(SBS96.labels)), np.int64))
        return max(self.catalogues.values(), key=lambda each: each.totals.any(), default=none)

    def facts_of(self, sample: str) -> dict[str, str]:
        return {key: cells[sample] for key, cells in self.facts.items() if cells.get(sample)}

    def files_of(self, sample: Sample) -> list[str]:
        return [self.receipts[file].name for file, _ in sample.pieces]


def read_cohort(job: Job[CatalogueOptions]) -> Cohort:
    parts = [RECEIPTS.validate_json(part) for part in job.load("read", "receipts.json")]
    chunks = {chunk: len(parts[chunk]) for chunk in sound_chunks(parts)}
    receipts = [receipt for chunk in chunks for receipt in parts[chunk]]
    check_files(len(receipts))
    check_samples(sum(len(receipt.samples) for receipt in receipts))
    warnings = file_warnings(receipts, job.options) if receipts else []
    hrdetect = job.options if isinstance(job.options, HrdetectOptions) else None
    sheet, grouping = sheet_of(job), group(receipts, as_one=bool(hrdetect and hrdetect.one_tumour))
    for sample in grouping.samples:
        for file, at in sample.pieces:
            receipts[file].samples[at] = sample.name
    catalogues = {
        name: found
        for name in stored_classes(job.options)
        if (found := _catalogue(job, chunks, name, grouping.samples, receipts)).samples
    }
    if job.options.type and not catalogues:
        read = [receipt for receipt in receipts if receipt.format]
        whose = f"{read[0].name}: it holds" if len(read) == 1 else "the files hold"
        refused = next((f". {each.error}" for each in receipts if each.error), "")
        raise SigAtlasError(f"{whose} {lacking(read, job.options.type)}{refused}")
    builds = _builds(job, receipts)
    if len({build.species for build in builds}) > 1:
        found_builds = listed([build.name for build in builds])
        raise SigAtlasError(
            f"these files are of different species ({found_builds}). Analyse them apart"
        )

    own: dict[str, dict[str, str]] = {}
    for receipt in receipts:
        for heading, cells in receipt.facts.items():
            own.setdefault(heading, {}).update(zip(receipt.samples, cells, strict=True))
    given = sheet.facts if sheet else {}
    sheet_organs, unknown = _organs(given)
    cohort = Cohort(
        catalogues, grouping.samples, receipts, chunks,
        builds[0] if builds else None, sheet, own | given, sheet_organs, _organs(own)[0],
        warnings, [],
    )  # fmt: skip
    warnings += _grouping_warnings(cohort, grouping, job.options)
    warnings += _sheet_warnings(cohort, sheet, unknown) if sheet and receipts else []
    warnings += [] if hrdetect else status_warnings(cohort.catalogue)  # It judges these itself.
    if len(builds) > 1:
        warnings.append(f"The files are on different builds: {listed([b.name for b in builds])}.")
    return cohort


def stored_rows(job: Job[CatalogueOptions], cohort: Cohort, name: str) -> pl.DataFrame | None:
    """A table of the stage's, if it has rows, with `sample` as a place among the cohort's."""
    starts = np.cumsum([0, *(len(receipt.samples) for receipt in cohort.receipts)])
    owner = np.zeros(starts[-1], np.int32)
    for place, sample in enumerate(cohort.samples):
        owner[[starts[file] + at for file, at in sample.pieces]] = place
    tables = [
        table.with_columns(sample=owner[starts[table["file"]] + table["sample"].to_numpy()])
        for table in stored_slices(job, cohort, name)
    ]
    return pl.concat(tables).drop("file") if tables else None


def stored_slices(job: Job[CatalogueOptions], cohort: Cohort, name: str) -> Iterator[pl.DataFrame]:
    """The same in slices, with `file` as a place among the receipts, and `sample` in that file."""
    parts, befores = job.load("read", name), accumulate([0, *cohort.chunks.values()])
    for chunk, before in zip(cohort.chunks, befores, strict=False):
        for table in pl.read_parquet(parts[chunk]).iter_slices(500_000):
            yield table.with_columns(pl.col("file") + before)


def _catalogue(
    job: Job[CatalogueOptions],
    chunks: dict[int, int],
    name: str,
    samples: list[Sample],
    receipts: list[FileReceipt],
) -> Catalogue:
    """The sum of each sample's files."""
    place = {sample.name: row for row, sample in enumerate(samples)}
    holders = (each for each in receipts if each.classes is None or name in each.classes)
    owner = np.array([place[sample] for each in holders for sample in each.samples], np.intp)
    present, rows = np.unique(owner, return_inverse=True)
    counts = np.zeros((len(present), len(CLASSES[name].labels)), np.int64)
    if len(owner):
        parts = job.load("read", stored_name(name, job.options))
        stored = from_parquet(parts[chunk] for chunk in chunks)["counts"].to_numpy()
        order = np.argsort(rows, kind="stable")
        counts = np.add.reduceat(stored[order], np.searchsorted(rows[order], range(len(present))))
    return Catalogue(CLASSES[name], [samples[row].name for row in present.tolist()], counts)


def _grouping_warnings(cohort: Cohort, grouping: Grouping, options: CatalogueOptions) -> list[str]:
    warnings = []
    if joined := grouping.proposed:
        example = f"{joined[0].name} is {listed(cohort.files_of(joined[0]))}"
        more = f", and samples.tsv has {len(joined) - 1:,} more such samples" * (len(joined) > 1)
        cohort.notes.append(
            f"Files were joined into one sample by their names: {example}{more}. "
            "A sample sheet overrides that."
        )
    if grouping.overlapping:
        warnings.append(
            f"{listed(grouping.overlapping)} have alike names and hold the same sort of mutation, "
            "so no files of that name were joined. Leave one out, or give a sample sheet."
        )
    if grouping.renamed:
        warnings.append(
            f"Samples that share a name were kept apart, as {listed(grouping.renamed)}."
        )
    if options.type and len(cohort.catalogue.samples) < len(cohort.samples):
        present = set(cohort.catalogue.samples)
        absent = [sample.name for sample in cohort.samples if sample.name not in present]
        warnings.append(f"No file holds {cohort.catalogue.type.description} for {listed(absent)}.")
    return warnings


def _sheet_warnings(cohort: Cohort, sheet: Sheet, unknown_organs: list[str]) -> list[str]:
    uses = Counter(receipt.sheet_entry for receipt in cohort.receipts if receipt.sheet_entry)
    if repeated := [entry for entry, times in uses.items() if times > 1]:
        raise OptionError(
            f"{sheet.name} names {listed(repeated)}, and several files have that name. Give the "
            "files in their folders and name those in the sheet, or rename them"
        )
    names, known = [sample.name for sample in cohort.samples], set(sheet.samples)
    if not known:
        raise OptionError(f"{sheet.name} has no rows below its header")
    if not known.intersection(names):
        raise OptionError(
            f"{sheet.name} names none of the files or samples. It has "
            f"{listed(list(sheet.files) or sheet.samples)}, and the samples are {listed(names)}"
        )
    refused = {sheet.entry(receipt.name) for receipt in cohort.receipts if receipt.error}
    given = uses.keys() | refused
    for sample in (each for each in cohort.samples if each.pieces[1:]):
        files = [cohort.receipts[file] for file, _ in sample.pieces]
        if any(files[at].format == "catalogue" for at in clashing(sample.pieces, cohort.receipts)):
            raise OptionError(
                f"{sheet.name} gives {sample.name} a catalogue and another file of its class, "
                f"which could count mutations twice: {listed(cohort.files_of(sample))}"
            )
    lists = {
        "names files that were not given": [file for file in sheet.files if file not in given],
        "names samples that no file has": sorted(known.difference(names, sheet.files.values())),
        "does not name": [name for name in names if name not in known],
        "has organs that are not known, and were not used": unknown_organs,
    }
    return [f"{sheet.name} {words}: {listed(found)}." for words, found in lists.items() if found]


def _organs(facts: dict[str, dict[str, str]]) -> tuple[dict[str, str], list[str]]:
    return known_organs(facts.get(organ_heading(list(facts)) or "", {}))


def _builds(job: Job[CatalogueOptions], receipts: list[FileReceipt]) -> list[Build]:
    """The standard builds that the samples are on, commonest first."""
    names = Counter(
        each.genome.build if each.genome else each.build
        for each in receipts
        if each.genome or each.build
    )
    if not names and (asked := job.options.genome):
        entry = job.genomes.find(asked)
        names[entry.build if entry else asked] = 1
    ranked = sorted(names, key=lambda name: (-names[name], name or ""))
    return [build for name in ranked if name and (build := build_named(name))]
