"""One file of any format to its catalogues and its receipt."""

from dataclasses import dataclass, field
from itertools import chain

import numpy as np
import polars as pl

from sigatlas.catalogue import Catalogue
from sigatlas.channels import CLASSES, DBS78, ID83, SBS96, SV32
from sigatlas.classifying.deletions import class_deletions
from sigatlas.classifying.indels import align_indels, count_indels
from sigatlas.classifying.rearrangements import count_rearrangements
from sigatlas.classifying.substitutions import count_substitutions, leave_out_kataegis
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.hrdetect.tally import tally_indels, tally_segments, tally_variants
from sigatlas.kernels import Ints
from sigatlas.options import CatalogueOptions, HrdetectOptions
from sigatlas.reading.alleles import Kind
from sigatlas.reading.bed import Regions
from sigatlas.reading.bedpe import read_bedpe
from sigatlas.reading.detecting import detect_table, near_miss
from sigatlas.reading.grid import SEPARATORS
from sigatlas.reading.matrix import Matrix, NoMatrixError, read_matrix
from sigatlas.reading.matrix_values import as_catalogue
from sigatlas.reading.receipt import OF_CLASS, SEGMENTS, FileReceipt, Outcome
from sigatlas.reading.records import LeftOut, Records
from sigatlas.reading.segments import Segments, read_segments
from sigatlas.reading.streams import line_blocks
from sigatlas.reading.variant_tables import read_variant_table
from sigatlas.reading.variants import Variants, join
from sigatlas.reading.vcf import read_vcf
from sigatlas.reading.vcf_header import is_vcf
from sigatlas.reference.genomes import Genomes
from sigatlas.reference.placing import place

_CLASS_IDS = list(CLASSES)


@dataclass
class Reading:
    """What came of one file. Until `count` has run, `variants` stands for most of it."""

    receipt: FileReceipt
    variants: Variants | None = None
    counts: dict[str, Ints] = field(default_factory=dict)
    """By class, as (samples, channels)."""
    segments: pl.DataFrame | None = None
    left_out: LeftOut | None = None
    tally: Ints | None = None
    """For HRDetect, as `hrdetect.tally` has it."""
    mutations: pl.DataFrame | None = None
    """If asked for, each that was counted, with its `channel`, and its `sample` as a place."""
    loci: pl.DataFrame | None = None
    """For a study, as `Variants.to_loci` has them."""


def parse(
    file: InputFile, options: CatalogueOptions, *, progress: Progress = no_progress
) -> Variants | Segments | Matrix:
    """The file's records, with no genome. The format is told from the content, never the name."""
    rest = line_blocks(file, progress=progress)
    first = next(rest, b"")
    if not first or first.isspace():
        raise InputError(file.name, "the file is empty")
    if is_vcf(first):
        return read_vcf(file.name, chain([first], rest), options)
    if found := detect_table(file.name, first, rest):
        if found.format.holds == "segments":
            return read_segments(found)
        reader = read_bedpe if found.format.holds == "rearrangements" else read_variant_table
        return reader(found, options)
    if problem := near_miss(first):
        raise InputError(file.name, problem)
    try:
        return read_matrix(file, chain([first], rest))
    except NoMatrixError:
        raise InputError(
            file.name,
            "this is neither a VCF, a table of variants or segments, which has a chromosome "
            "column, nor a catalogue, which has channel labels such as A[C>A]A. If it is a sample "
            "sheet, give it as the samples option, and HRDetect's features as the features option",
        ) from None


def read_file(
    file: InputFile,
    options: CatalogueOptions,
    genomes: Genomes,
    *,
    progress: Progress = no_progress,
) -> Reading:
    """Variants are placed on their genome and normalised, and are left for `count`."""
    found = parse(file, options, progress=progress)
    if isinstance(found, Matrix):
        return _from_matrix(found, options)
    if isinstance(found, Segments):
        return _from_segments(found, options)
    receipt = _receipt(found, _wanted(found.classes, options))
    genome, receipt.build = place(found, genomes, options, progress=progress)
    receipt.genome, receipt.columns = genome.entry if genome else None, found.columns
    present = np.zeros((len(found.samples), len(Kind)), bool)
    present[found.sample[found.remaining], found.kind[found.remaining]] = True
    present[:, Kind.doublet] = present[:, Kind.substitution]
    receipt.holds = [
        [name for name, yes in zip(_CLASS_IDS, row, strict=False) if yes]
        for row in present.tolist()
    ]
    if ID83.id in (receipt.classes or ()):
        align_indels(found, genome)
        if genome and isinstance(options, HrdetectOptions):
            class_deletions(found, genome)
        if genome is None and present[:, Kind.indel].any():  # Zeros would pass for a catalogue.
            receipt.classes = [name for name in receipt.classes or () if name != ID83.id]
    vaf = found.vaf[:: len(found.vaf) // 1_000 + 1]
    if len(vaf := np.sort(vaf[vaf >= 0])):
        receipt.evidence.append(f"VAF: a median of about {vaf[len(vaf) // 2]:.2f}")
    return Reading(receipt, found)


def count(
    readings: list[Reading], options: CatalogueOptions, regions: Regions | None = None
) -> None:
    """Count one file's variants, or several files of one sample together, into the first."""
    parts = [each.variants for each in readings if each.variants]
    readings = [each for each in readings if each.variants]
    if not parts:
        return
    whole = parts[0] if len(parts) == 1 else join(parts)
    classes = {name for each in readings for name in each.receipt.classes or ()}
    singles, doublets = count_substitutions(whole, singles=SBS96.id in classes, regions=regions)
    if options.skip_kataegis:
        leave_out_kataegis(whole, singles)
    counts: dict[str, Ints] = {SBS96.id: singles, DBS78.id: doublets}
    for name, counter in ((ID83.id, count_indels), (SV32.id, count_rearrangements)):
        counts |= {name: counter(whole)} if name in classes else {}
    readings[0].tally = tally_variants(whole) if isinstance(options, HrdetectOptions) else None
    if options.keeps_loci:
        readings[0].loci = whole.to_loci([Kind(_CLASS_IDS.index(name)) for name in classes])
    start = 0
    for reading, part in zip(readings, parts, strict=True):
        rows, own = slice(start, start + len(part.line)), reading.receipt.classes or []
        others = [Outcome.counted if [n] == own[:1] else OF_CLASS[n] for n in _CLASS_IDS]
        outcome = np.array(others + [0] * len(Kind), np.int32)[whole.kind[rows]]
        part.outcome = np.where(whole.outcome[rows], whole.outcome[rows], outcome)
        _account(reading, part)
        if (keep := options.attributed) in own:
            is_kept = whole.remaining[rows] & (whole.kind[rows] == _CLASS_IDS.index(keep))
            kept = np.flatnonzero(is_kept)
            table = part.to_frame(kept).drop("vaf", "depth")
            reading.mutations = table.with_columns(
                sample=part.sample[kept].astype(np.int32), channel=whole.channel[rows][kept]
            )
        reading.counts = {key: counts[key] for key in own}
        counts |= {key: np.zeros(counts[key].shape, np.int64) for key in own}
        reading.variants, start = None, rows.stop


def read_catalogue(
    file: InputFile,
    options: CatalogueOptions,
    genomes: Genomes,
    *,
    regions: Regions | None = None,
    progress: Progress = no_progress,
) -> tuple[Catalogue, FileReceipt]:
    """The catalogue of the class that the options name, or else of the first that the file holds.

    With `regions`, substitutions outside them are left out.
    """
    reading = read_file(file, options, genomes, progress=progress)
    count([reading], options, regions)
    if not reading.counts:
        raise InputError(file.name, f"it holds {lacking([reading.receipt], options.type)}")
    name, counts = next(iter(reading.counts.items()))
    return Catalogue(CLASSES[name], reading.receipt.samples, counts), reading.receipt


def lacking(receipts: list[FileReceipt], wanted: str | None) -> str:
    """For a message: what files hold in place of the wanted class, and what to do."""
    outcomes = {tally[1] for receipt in receipts for tally in receipt.tallies if tally[3]}
    held = [name for name in CLASSES if OF_CLASS[name].name in outcomes]
    if held:
        what = f"{CLASSES[held[0]].description} ({CLASSES[held[0]]} channels)"
        return f"{what}. Set the type option to {held[0]}"
    if any(receipt.format == SEGMENTS for receipt in receipts):
        return "copy-number segments, which are no mutation class"
    return f"nothing of {wanted}"


def _wanted(classes: list[str], options: CatalogueOptions) -> list[str]:
    return [name for name in classes if options.type in (None, name)]


def _receipt(found: Records, classes: list[str]) -> FileReceipt:
    return FileReceipt(
        found.file, found.format, found.records, found.samples, found.evidence,
        classes=classes, names_samples=found.names_samples,
    )  # fmt: skip


def _account(reading: Reading, found: Records) -> None:
    counted = [Outcome.counted, *(OF_CLASS[name] for name in reading.receipt.classes or ())]
    reading.receipt.tallies, reading.left_out = found.account(counted)


def _from_segments(found: Segments, options: CatalogueOptions) -> Reading:
    reading = Reading(_receipt(found, _wanted([SEGMENTS], options)))
    reading.receipt.holds = [[SEGMENTS]] * len(found.samples)
    if reading.receipt.classes:
        reading.segments = found.to_frame()
        reading.tally = tally_segments(found) if isinstance(options, HrdetectOptions) else None
    else:
        found.leave_out(found.remaining, Outcome.segment)
    _account(reading, found)
    return reading


def _from_matrix(matrix: Matrix, options: CatalogueOptions) -> Reading:
    catalogue, name = as_catalogue(matrix), matrix.type.id
    if options.keeps_loci or (options.skip_kataegis and name == SBS96.id):
        need = "this study needs" if options.keeps_loci else "finding kataegis needs"
        problem = f"a catalogue holds only counts, and {need} each mutation's position"
        raise InputError(matrix.grid.file, f"{problem}. Give the VCF or MAF")
    layout = f"{matrix.type} {matrix.layout}, separated by {SEPARATORS[matrix.separator]}"
    evidence = [f"Format: a catalogue of {layout}"]
    if matrix.ignored:
        evidence.append(f"Not channels or samples: {listed(matrix.ignored)}")
    facts = matrix.facts
    if len(catalogue.samples) < len(matrix.names):
        evidence.append("The total of all samples was left out")
        kept = np.isin(matrix.names, catalogue.samples).tolist()
        facts = {k: [c for c, yes in zip(v, kept, strict=True) if yes] for k, v in facts.items()}
    classes, totals = _wanted([name], options), catalogue.totals.tolist()
    outcome = Outcome.counted if classes else OF_CLASS[name]
    receipt = FileReceipt(
        matrix.grid.file, "catalogue", sum(totals), catalogue.samples, evidence,
        [(row, outcome.name, total, total) for row, total in enumerate(totals)],
        classes=classes, holds=[[name]] * len(totals), names_samples=True, facts=facts,
    )  # fmt: skip
    is_tallied = name == ID83.id and isinstance(options, HrdetectOptions)
    tally = tally_indels(catalogue.counts) if is_tallied else None
    return Reading(receipt, counts=dict.fromkeys(classes, catalogue.counts), tally=tally)
