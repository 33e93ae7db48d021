"""The reading stage, which every analysis of files starts with."""

import re
from collections import Counter, defaultdict

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from sigatlas import limits
from sigatlas.analysis import chunking
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.catalogue import Catalogue
from sigatlas.cataloguing import Reading, count, read_file
from sigatlas.channels import CLASSES
from sigatlas.errors import GenomeError, InputError, OptionError, SigAtlasError, listed
from sigatlas.files import InputFile, Progress
from sigatlas.options import CatalogueOptions, HrdetectOptions
from sigatlas.reading.archives import WHOLE, Part, members
from sigatlas.reading.bed import read_bed
from sigatlas.reading.receipt import FileReceipt
from sigatlas.reading.sheets import Sheet, read_sheet
from sigatlas.tables import to_parquet

RECEIPTS = TypeAdapter(list[FileReceipt])

_INDEX = re.compile(r"\.(tbi|csi|idx|md5|md5sum|sha256)$", re.I)


def sheet_of(job: Job[CatalogueOptions]) -> Sheet | None:
    file = job.required_file("samples")
    return read_sheet(file) if file else None


def stored_name(class_id: str, options: CatalogueOptions) -> str:
    """Of a chunk's counts, which have a row for each sample of each file that has the class."""
    return "catalogue.parquet" if class_id == options.type else f"catalogue.{class_id}.parquet"


def stored_classes(options: CatalogueOptions) -> list[str]:
    return [name for name in CLASSES if options.type in (None, name)]


def check_samples(samples: int) -> None:
    if samples > limits.SAMPLES:
        raise SigAtlasError(f"there are more samples than the limit of {limits.SAMPLES:,}")


def check_files(files: int) -> None:
    if files > limits.FILES:
        raise OptionError(f"{files:,} files are more than the limit of {limits.FILES:,}")


def check(job: Job[CatalogueOptions]) -> Plan:
    files = job.files()
    if not files:
        raise OptionError("give at least one file of variants, or a catalogue")
    check_files(len(files))
    if job.options.genome:
        job.genomes.check_known(job.options.genome)
    return chunking.plan(files, sheet_of(job))


def read(job: Job[CatalogueOptions], chunk: int) -> Output:
    batch = _Batch(job)
    files = job.files()
    places, part = chunking.chunks(files, batch.sheet)[chunk]
    for index, place in enumerate(places):
        batch.add(files[place], part, _part(job.progress, index / len(places), 1 / len(places)))
    for reading in batch.readings if part != WHOLE else ():
        reading.receipt.archive = places[0]
    return Output(_stored(batch.finish(), job.options))


def sound_chunks(parts: list[list[FileReceipt]]) -> list[int]:
    """A fault in one part of an archive refuses it whole, so its other parts are dropped."""
    faults: dict[int, int] = {}
    for chunk, receipts in enumerate(parts):
        if receipts and receipts[0].archive is not None and receipts[0].refuses_archive:
            faults.setdefault(receipts[0].archive, chunk)
    return [
        chunk
        for chunk, receipts in enumerate(parts)
        if receipts
        and (receipts[0].archive is None or faults.get(receipts[0].archive, chunk) == chunk)
    ]


def _part(progress: Progress, start: float, width: float) -> Progress:
    return lambda share, words: progress(start + width * share, words)


def _refusal(name: str, error: InputError) -> Reading:
    return Reading(FileReceipt(name, error=str(error)))


class _Batch:
    def __init__(self, job: Job[CatalogueOptions]) -> None:
        self.job, self.sheet = job, sheet_of(job)
        self.regions = read_bed(bed) if (bed := job.option_file("assay")) else None
        self.sizes = Counter(self.sheet.files.values() if self.sheet else ())
        self.readings: list[Reading] = []
        self.samples = self.waiting = 0

    def add(self, upload: InputFile, part: Part, progress: Progress) -> None:
        before = len(self.readings)
        try:
            for file, done in members(upload, part):
                self.readings.append(self._read(file, _part(progress, done, file is upload)))
                self.samples += len(self.readings[-1].receipt.samples)
                check_samples(self.samples)
                check_files(len(self.readings))
        except InputError as error:
            self.readings[before:] = [_refusal(upload.name, error)]
            self.readings[-1].receipt.sha256 = upload.digest()
            self.readings[-1].receipt.refuses_archive = True

    def _read(self, file: InputFile, progress: Progress) -> Reading:
        if _INDEX.search(file.name):
            return Reading(FileReceipt(file.name))
        try:
            reading = read_file(file, self.job.options, self.job.genomes, progress=progress)
            if self._assign(reading.receipt) < 2:
                self._count([reading])
        except InputError as error:
            reading = _refusal(file.name, error)
        except GenomeError as error:
            raise GenomeError(f"{file.name}: {error}") from None
        self.waiting += len(reading.variants.line) if reading.variants else 0
        if self.waiting > limits.CALLS:
            raise SigAtlasError(
                f"the files that the sample sheet joins hold over {limits.CALLS:,} variants, the "
                "limit. Give them unpacked, or in several analyses"
            )
        reading.receipt.sha256 = file.digest()
        return reading

    def _count(self, readings: list[Reading]) -> None:
        count(readings, self.job.options, self.regions)

    def _assign(self, receipt: FileReceipt) -> int:
        """Name the file's sample as the sheet does, and say how many files that sample has."""
        if not self.sheet or not (entry := self.sheet.entry(receipt.name)):
            return 0
        sample = self.sheet.files[entry]
        if len(receipt.samples) > 1:
            problem = (
                f"it holds {listed(receipt.samples)}, and {self.sheet.name} gives it to {sample}"
            )
            raise InputError(receipt.name, f"{problem}. Leave its file cell empty there")
        receipt.samples, receipt.sheet_entry = [sample], entry
        return self.sizes[sample]

    def finish(self) -> list[Reading]:
        together = defaultdict(list)
        for reading in self.readings:
            if reading.variants:
                together[reading.receipt.samples[0]].append(reading)
        for sample, readings in together.items():
            if len(builds := sorted({r.receipt.build for r in readings if r.receipt.build})) > 1:
                raise OptionError(
                    f"the files of {sample} are on different builds: {listed(builds)}"
                )
            self._count(readings)
        return self.readings


def _stored(readings: list[Reading], options: CatalogueOptions) -> dict[str, bytes]:
    parts = {"receipts.json": RECEIPTS.dump_json([each.receipt for each in readings])}
    for name in stored_classes(options):
        holders = [each for each in readings if name in each.counts]
        samples = [sample for each in holders for sample in each.receipt.samples]
        none = np.zeros((0, len(CLASSES[name].labels)), np.int64)
        counts = np.concatenate([none, *(each.counts[name] for each in holders)])
        table = Catalogue(CLASSES[name], samples, counts).to_frame()
        parts[stored_name(name, options)] = to_parquet(table)
    if options.type is None:
        parts["segments.parquet"] = _by_file([each.segments for each in readings])
    if options.keeps_loci:
        parts["loci.parquet"] = _by_file([each.loci for each in readings])
    if options.attributed:
        parts["mutations.parquet"] = _by_file([each.mutations for each in readings])
    if isinstance(options, HrdetectOptions):
        parts["hrdetect.parquet"] = to_parquet(_tallies(readings))
    return parts | {"left_out.parquet": to_parquet(_left_out(readings))}


def _by_file(tables: list[pl.DataFrame | None]) -> bytes:
    frames = [
        table.with_columns(file=pl.lit(file, pl.Int32))
        for file, table in enumerate(tables)
        if table is not None
    ]
    return to_parquet(pl.concat(frames) if frames else pl.DataFrame())


def _tallies(readings: list[Reading]) -> pl.DataFrame:
    found = {file: each.tally for file, each in enumerate(readings) if each.tally is not None}
    if not found:
        return pl.DataFrame()
    places = [(file, sample) for file, tally in found.items() for sample in range(len(tally))]
    table = pl.DataFrame(places, ["file", "sample"], orient="row")
    return table.with_columns(counts=np.concatenate(list(found.values())))


def _left_out(readings: list[Reading]) -> pl.DataFrame:
    labels: dict[str, int] = {}
    columns = [np.zeros((4, 0), np.int32)]
    for file, reading in enumerate(readings):
        if (lost := reading.left_out) and len(lost.line):
            codes = np.array([labels.setdefault(each, len(labels)) for each in lost.labels])
            arrays = [np.full(len(lost.line), file), lost.sample, lost.line, codes[lost.outcome]]
            columns.append(np.stack(arrays, dtype=np.int32))
    files, sample, line, outcome = np.concatenate(columns, axis=1)
    words = pl.Series(list(labels), dtype=pl.Enum(list(labels))).gather(outcome)
    return pl.DataFrame({"file": files, "sample": sample, "line": line, "outcome": words})
