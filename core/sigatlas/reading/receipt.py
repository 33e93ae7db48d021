"""The receipt: what became of every record of every file."""

from dataclasses import dataclass, field
from enum import IntEnum, auto

import polars as pl

from sigatlas.reference.builds import Installed

REFUSED = "refused"
SKIPPED = "skipped"
FILTER_PREFIX = "filter:"
SEGMENTS = "segments"
"""Copy number, which stands beside the mutation classes where a file's contents are listed."""


class Outcome(IntEnum):
    """Codes from `len(Outcome)` up are filters."""

    counted = 0
    substitution = auto()
    doublet = auto()
    indel = auto()
    rearrangement = auto()
    segment = auto()
    not_in_sample = auto()
    not_somatic = auto()
    in_normal = auto()
    no_change = auto()
    symbolic_allele = auto()
    ambiguous_base = auto()
    complex_indel = auto()
    long_indel = auto()
    no_class = auto()
    no_copy_number = auto()
    mitochondrial = auto()
    unplaced_contig = auto()
    outside_genome = auto()
    ref_mismatch = auto()
    duplicate = auto()
    mate = auto()
    too_short = auto()
    multi_base = auto()
    no_genome = auto()
    unknown_context = auto()
    outside_regions = auto()
    kataegis = auto()


OF_CLASS = {
    "sbs96": Outcome.substitution,
    "dbs78": Outcome.doublet,
    "id83": Outcome.indel,
    "sv32": Outcome.rearrangement,
    SEGMENTS: Outcome.segment,
}
"""The outcome of a sound record that is not of its file's lead class."""

_MEANINGS = {
    Outcome.counted: "Counted",
    Outcome.substitution: "A single-base substitution",
    Outcome.doublet: "Part of a doublet substitution",
    Outcome.indel: "An insertion or deletion",
    Outcome.rearrangement: "A rearrangement",
    Outcome.segment: "A copy-number segment",
    Outcome.not_in_sample: "Not carried by this sample",
    Outcome.not_somatic: "Called germline, LOH or unknown by the caller",
    Outcome.in_normal: "Also carried by the normal",
    Outcome.no_change: "No ALT allele, or the same as REF",
    Outcome.symbolic_allele: "A structural, symbolic or overlapping (*) allele",
    Outcome.ambiguous_base: "An allele with N or another ambiguous base",
    Outcome.complex_indel: "Bases replaced by another number of bases",
    Outcome.long_indel: "An allele of 50,000 bases or more",
    Outcome.no_class: "A single breakend, an insertion or another event with no channel",
    Outcome.no_copy_number: "Its copy number is missing",
    Outcome.mitochondrial: "Mitochondrial",
    Outcome.unplaced_contig: "On an unplaced or alternative contig",
    Outcome.outside_genome: "Where the genome has no sequence",
    Outcome.ref_mismatch: "REF differs from the genome",
    Outcome.duplicate: "A repeat of an earlier record",
    Outcome.mate: "The other end of an earlier record",
    Outcome.too_short: "A rearrangement of under 1 kb",
    Outcome.multi_base: "Part of a substitution of three or more bases",
    Outcome.no_genome: "It needs the genome, and none that fits is installed",
    Outcome.unknown_context: "Next to an unknown base",
    Outcome.outside_regions: "Outside the regions of the assay's BED file",
    Outcome.kataegis: "Part of kataegis, which was to be left out",
}


def meaning(outcome: str) -> str:
    if outcome.startswith(FILTER_PREFIX):
        return f"Failed FILTER: {outcome.removeprefix(FILTER_PREFIX)}"
    return _MEANINGS[Outcome[outcome]]


Tally = tuple[int, str, int, int]
"""A sample's index in its file, an outcome, its records, and its variants (ALT alleles)."""


@dataclass
class FileReceipt:
    name: str
    format: str | None = None
    records: int = 0
    samples: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    """What was detected, and from what."""
    tallies: list[Tally] = field(default_factory=list)
    genome: Installed | None = None
    columns: list[str] = field(default_factory=list)
    """A VCF's sample columns, normals included."""
    sha256: str = ""
    error: str | None = None
    """Why the file was refused."""
    build: str | None = None
    """The standard build, which a file may state without any genome being opened."""
    classes: list[str] | None = None
    """Those that it was counted into, with its lead class first. None in a receipt of 0.1.0."""
    holds: list[list[str]] = field(default_factory=list)
    """For each sample, the sorts of mutation that the file has for it."""
    names_samples: bool = False
    """Whether its content gave the samples' names. Otherwise its own name did."""
    sheet_entry: str | None = None
    """The sample sheet's name for it, if that gave its sample."""
    facts: dict[str, list[str]] = field(default_factory=dict)
    """A catalogue's other columns, by heading."""
    archive: int | None = None
    """For one that was read in parts, its place among the analysis's files."""
    refuses_archive: bool = False

    def counted_in(self, outcome: str) -> str | None:
        """The class that records with this outcome were counted into, if any."""
        if outcome == Outcome.counted.name:
            return next(iter(self.classes or []), None)
        return next((each for each in self.classes or [] if OF_CLASS[each].name == outcome), None)

    def share_lost(self, *outcomes: Outcome) -> float:
        """Of the variants that might have counted, those that had one of `outcomes`."""
        names = {outcome.name for outcome in outcomes}
        lost = sum(tally[3] for tally in self.tallies if tally[1] in names)
        counted = sum(tally[3] for tally in self.tallies if tally[1] == Outcome.counted.name)
        return lost / max(lost + counted, 1)


def receipt_table(receipts: list[FileReceipt]) -> pl.DataFrame:
    """File × sample × outcome."""
    rows: list[tuple[str, str | None, str, int | None, int | None, str | None]] = []
    for receipt in receipts:
        name, samples = receipt.name, receipt.samples
        if receipt.error or not receipt.format:
            rows.append((name, None, REFUSED if receipt.error else SKIPPED, None, None, None))
        into = {each: receipt.counted_in(each) for each in {t[1] for t in receipt.tallies}}
        rows += [(name, samples[each[0]], *each[1:], into[each[1]]) for each in receipt.tallies]
    schema = dict.fromkeys(("file", "sample", "outcome"), pl.String)
    counts = dict.fromkeys(("records", "variants"), pl.Int64)
    return pl.DataFrame(rows, schema={**schema, **counts, "counted_in": pl.String}, orient="row")
