"""From an analysis's files and its table of features to what HRDetect knows of each tumour."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from sigatlas.analysis.cohort import Cohort, stored_rows
from sigatlas.analysis.steps import Job
from sigatlas.channels import ID83, SBS96, SV32
from sigatlas.errors import OptionError, listed
from sigatlas.grouping import Sample
from sigatlas.hrdetect.loh import with_loh
from sigatlas.hrdetect.tally import AUTOSOMES, DELETIONS, ELSEWHERE, PLACES, UNKNOWN_SEGMENTS
from sigatlas.hrdetect.tumour import Tumour
from sigatlas.options import HrdetectOptions
from sigatlas.reading.features import FeatureTable, Given, read_features
from sigatlas.reading.receipt import FileReceipt
from sigatlas.reference.builds import build_named
from sigatlas.reference.bundled import find_organ, known_organs

_PARTIAL_BASES = 1_000_000_000
"""A third of the human genome."""
_LEAST_COVERED = 2 * _PARTIAL_BASES
_FEW_SEGMENTS = 2
_NOT_HUMAN = "HRDetect was made for human tumours"


def features_of(job: Job[HrdetectOptions]) -> FeatureTable | None:
    file = job.required_file("features")
    return read_features(file) if file else None


def segments_of(job: Job[HrdetectOptions], cohort: Cohort) -> pl.DataFrame | None:
    """With `sample` as a place among the cohort's samples."""
    found = stored_rows(job, cohort, "segments.parquet")
    return None if found is None else with_loh(found)


def gather_tumours(
    job: Job[HrdetectOptions], cohort: Cohort, table: FeatureTable | None
) -> tuple[list[Tumour], list[str]]:
    """The tumours, and warnings about how the table of features met them."""
    tumours = {sample.name: Tumour(sample.name) for sample in cohort.samples}
    ordered = list(tumours.values())
    for name, counts in _rows(cohort, SBS96.id):
        tumours[name].substitutions = counts if any(counts) else None
    for name, counts in _rows(cohort, SV32.id):
        tumours[name].rearrangements = counts
    if (tallies := stored_rows(job, cohort, "hrdetect.parquet")) is not None:
        sums = np.zeros((len(ordered), tallies["counts"].to_numpy().shape[1]), np.int64)
        np.add.at(sums, tallies["sample"].to_numpy(), tallies["counts"].to_numpy())
        with_indels = {name for name, counts in _rows(cohort, ID83.id) if any(counts)}
        for tumour, sample, tally in zip(ordered, cohort.samples, sums.tolist(), strict=True):
            tumour.deletions = tally[DELETIONS] if tumour.name in with_indels else None
            if unknown_segments := tally[UNKNOWN_SEGMENTS]:
                tumour.has_all_segments = unknown_segments <= _FEW_SEGMENTS
                tumour.notes.append(
                    f"Long segments with no copy number were left out: {unknown_segments}."
                )
            _judge_genomes(tumour, [cohort.receipts[file] for file, _ in sample.pieces], tally)
    if (segments := segments_of(job, cohort)) is not None:
        _add_segments(ordered, segments)
    if sheet := cohort.sheet:
        for receipt in (each for each in cohort.receipts if each.error):
            if owner := tumours.get(sheet.files.get(sheet.entry(receipt.name) or "", "")):
                owner.faults.append(f"Its file {receipt.name} could not be read.")
    if cohort.build and cohort.build.species != "human":
        for tumour in ordered:
            tumour.faults = [f"It is on {cohort.build.name}. {_NOT_HUMAN}."]

    warnings, organs = [], cohort.own_organs
    if table:
        rows = table.samples
        if job.options.one_tumour and cohort.samples:
            rows = _own_row(rows, cohort.samples[0])
        elif tumours and not rows.keys() & tumours.keys():
            warnings.append(
                f"The table of features names none of the samples, such as {listed(list(tumours))}."
            )
        for name, given in rows.items():
            tumour = tumours.setdefault(name, Tumour(name))
            tumour.given, tumour.deletions = given.features, given.deletions or tumour.deletions
            tumour.has_given_deletions = bool(given.deletions)
        own, unknown = known_organs({name: each.organ for name, each in rows.items() if each.organ})
        warnings += [f"These organs are not known, and were not used: {listed(unknown)}."] * bool(
            unknown
        )
        organs = organs | own
    option = find_organ(job.options.organ).name if job.options.organ else None
    for name, tumour in tumours.items():
        tumour.organ = cohort.sheet_organs.get(name) or option or organs.get(name)
    return list(tumours.values()), warnings


def _rows(cohort: Cohort, class_id: str) -> Iterable[tuple[str, list[int]]]:
    found = cohort.catalogues.get(class_id)
    return zip(found.samples, found.counts.tolist(), strict=True) if found else ()


def _judge_genomes(tumour: Tumour, receipts: list[FileReceipt], tally: list[int]) -> None:
    own = [each.genome for each in receipts if each.genome and not build_named(each.build or "")]
    if not own:
        tumour.by_autosome = tally[PLACES][: len(AUTOSOMES)]
    elif own[0].bases >= _PARTIAL_BASES or 2 * tally[ELSEWHERE] > sum(tally[PLACES]):
        tumour.faults.append(f"{own[0].name} is no human build that is known. {_NOT_HUMAN}.")
    else:
        tumour.notes.append(
            f"{own[0].name} holds only {own[0].bases:,} bases, so its substitutions may be part of "
            "the tumour's, and its score too low."
        )


def _add_segments(tumours: list[Tumour], segments: pl.DataFrame) -> None:
    start, end = pl.col("start").cast(pl.Int64), pl.col("end").cast(pl.Int64)
    reached = end.cum_max().shift().over("sample", "chromosome")
    summary = (
        segments.with_columns(new=end - pl.max_horizontal(start, reached))
        .group_by("sample")
        .agg(
            pl.col("is_counted").sum(),
            listed=(end - start).sum(),
            covered=pl.col("new").clip(0).sum(),
            chromosomes=pl.col("chromosome").unique(),
            last=end.max(),
        )
    )
    for sample, count, total, covered, chromosomes, last in summary.iter_rows():
        tumour = tumours[sample]
        tumour.loh = count
        tumour.has_all_segments &= covered >= _LEAST_COVERED
        if total > 1.05 * covered:
            tumour.segment_fault = (
                "Its copy-number segments overlap, as those of several samples or solutions do."
            )
        elif set(AUTOSOMES) - set(chromosomes) == {"20", "21", "22"} and last < 200_000_000:
            tumour.faults.append(f"Its segments have a mouse's chromosomes. {_NOT_HUMAN}.")


def _own_row(rows: dict[str, Given], sample: Sample) -> dict[str, Given]:
    """A lone row of another name will do, unless the files name their sample."""
    if sample.name not in rows and (sample.is_named or len(rows) > 1):
        raise OptionError(
            f"the files are of {sample.name}, and the table of features has {listed(list(rows))}"
        )
    return {sample.name: rows.get(sample.name) or next(iter(rows.values()))}
