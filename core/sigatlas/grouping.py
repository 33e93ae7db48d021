"""Which files are of one tumour.

A sample sheet decides where it speaks. Otherwise files are joined only if their names agree and
they hold different sorts of mutation, so that nothing can be counted twice.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from sigatlas.errors import OptionError, listed
from sigatlas.names import distinct, stem
from sigatlas.reading.receipt import FileReceipt

# What pipelines add to a sample's name.
_WORD = (
    "(?:somatic)?(?:snv|snp|mnv|sub|mut|mutation|indel|sv|rearr|rearrangement|cn|cna|cnv|seg|"
    "segment|subclone|call|variant|result|output|vcf|bedpe|catalogue)s?|somatic|"
    "out|hard|variant_calling|copy_?number|sbs(?:96)?|"
    "dbs(?:78)?|id83|sv32|filtered|flagged|annot|annotated|ann|pass|passed|final|consensus|"
    "mutect2?|strelka2?|varscan2?|caveman|pindel|sage|purple|dragen|manta|gridss|delly|svaba|brass|"
    "ascat|ascatngs|battenberg|facets|sequenza|cncf"
)
_AFFIXES = re.compile(rf"^(?:(?:{_WORD})(?:[._ -]|$))+|(?:[._ -](?:{_WORD}))+$", re.I)

Piece = tuple[int, int]
"""A file's place among the receipts, and a sample's place in that file."""


@dataclass
class Sample:
    name: str
    pieces: list[Piece]
    label: str
    """The name that other files would know it by."""
    is_named: bool
    """By a file's content or the sheet, and not by a file's name."""


@dataclass(frozen=True)
class Grouping:
    samples: list[Sample]
    proposed: list[Sample]
    """Those that were joined by their names."""
    overlapping: list[str]
    """Files whose names agree, and that hold the same sort of mutation."""
    renamed: list[str]


def _core(name: str) -> str:
    return _AFFIXES.sub("", stem(name)).partition("_vs_")[0]  # as in TUMOUR_vs_NORMAL


def _folders(file: str) -> list[str]:
    return [core for folder in file.split("/")[:-1] if (core := _core(folder))]


def clashing(pieces: list[Piece], receipts: list[FileReceipt]) -> list[int]:
    """The places of those that hold a sort of mutation that another does too."""
    held = [receipts[file].holds[at] if receipts[file].holds else [] for file, at in pieces]
    uses = Counter(sort for sorts in held for sort in sorts)
    return [place for place, sorts in enumerate(held) if any(uses[sort] > 1 for sort in sorts)]


def _can_join(samples: list[Sample], receipts: list[FileReceipt], *, one_folder: bool) -> bool:
    held: list[str] = []
    for sample in samples:
        if not all(receipts[file].holds for file, _ in sample.pieces):
            return False
        own = {sort for file, at in sample.pieces for sort in receipts[file].holds[at]}
        # Two files of one name and format are a clash, unless they lie as snv/T1 and indel/T1.
        files = (receipts[file] for file, _ in sample.pieces)
        own |= {
            f"{f.format} {f.name if one_folder else stem(f.name)}"
            for f in files
            if not f.names_samples
        }
        held += own
    names = {sample.name for sample in samples if sample.is_named}
    # In P1/tumour.vcf and P2/tumour.bedpe, it is the folders that name the tumours.
    places = [_folders(receipts[each.pieces[0][0]].name) for each in samples if not each.is_named]
    deepest = max(places, key=len, default=[])
    is_one_place = all(place == deepest[: len(place)] for place in places)
    return len(held) == len(set(held)) and len(names) <= 1 and is_one_place


def group(receipts: list[FileReceipt], *, as_one: bool = False) -> Grouping:
    """With `as_one`, the user has said that all are of one tumour."""
    samples: list[Sample] = []
    assigned: dict[str, Sample] = {}
    for file, receipt in enumerate(receipts):
        for at, name in enumerate(receipt.samples):
            is_named = receipt.names_samples or bool(receipt.sheet_entry)
            label = name if is_named else _core(receipt.name)
            if not label and (folders := _folders(receipt.name)):
                name = label = folders[-1]
            sample = Sample(name, [], label, is_named)
            if not receipt.sheet_entry or assigned.setdefault(name, sample) is sample:
                samples.append(sample)
            (assigned[name] if receipt.sheet_entry else sample).pieces.append((file, at))
    proposed: dict[int, Sample] = {}
    overlapping: list[str] = []

    def join(key_of: Callable[[Sample], Hashable], *, one_folder: bool) -> None:
        alike = defaultdict(list)
        for sample in samples:
            alike[key_of(sample)].append(sample)
        for key, group in alike.items():
            if key is None or len(group) == 1:
                continue
            if not _can_join(group, receipts, one_folder=one_folder):
                if one_folder and len({each.name for each in group if not each.is_named}) > 1:
                    pieces = [piece for each in group for piece in each.pieces]
                    overlapping.extend(
                        receipts[pieces[at][0]].name for at in clashing(pieces, receipts)
                    )
                continue
            first, lead = group[0], max(group, key=lambda each: each.is_named)
            first.name = first.label = lead.label or re.split("[._ -]", lead.name)[0]
            first.is_named, proposed[id(first)] = lead.is_named, first
            for other in group[1:]:
                first.pieces, other.pieces = sorted(first.pieces + other.pieces), []
        samples[:] = [sample for sample in samples if sample.pieces]

    def by_file_name(sample: Sample) -> Hashable:
        receipt = receipts[sample.pieces[0][0]]
        if receipt.sheet_entry or len(receipt.samples) > 1:
            return None
        return *_folders(receipt.name), _core(receipt.name)

    if as_one and samples:
        return Grouping([_all_as_one(samples, receipts)], [], [], [])
    if len(receipts) > 1:
        join(by_file_name, one_folder=True)
        join(lambda sample: sample.label or None, one_folder=False)
    renamed = _tell_apart(samples, receipts)
    return Grouping(
        samples, [each for each in proposed.values() if each.pieces], overlapping, renamed
    )


def _all_as_one(samples: list[Sample], receipts: list[FileReceipt]) -> Sample:
    pieces = [piece for sample in samples for piece in sample.pieces]
    if samples[1:] and (twice := clashing(pieces, receipts)):
        names = [receipts[pieces[at][0]].name for at in twice]
        raise OptionError(
            f"the samples of {listed(list(dict.fromkeys(names)))} hold the same sort of mutation, "
            "so they may be different tumours. To count them as one, give a sample sheet"
        )
    if len(names := list(dict.fromkeys(each.name for each in samples if each.is_named))) > 1:
        raise OptionError(
            f"the files or the sheet name several samples: {listed(names)}. If they are one "
            "tumour, give all its files one name in a sample sheet"
        )
    lead = max(samples, key=lambda each: (each.is_named, bool(each.label)))
    return Sample(lead.label or lead.name, sorted(pieces), lead.label, lead.is_named)


def _tell_apart(samples: list[Sample], receipts: list[FileReceipt]) -> list[str]:
    """By their folders where those differ, and else by numbers, which are returned."""
    alike = defaultdict(list)
    for sample in samples:
        alike[sample.name].append(sample)
    for name, group in alike.items():
        places = [_folders(receipts[each.pieces[0][0]].name) for each in group]
        common = set(places[0]).intersection(*places)
        for sample, place in zip(group, places, strict=True):
            if not sample.is_named and (own := [each for each in place if each not in common]):
                sample.name = own[-1] if name in place else f"{own[-1]}/{name}"
    renamed = []
    for sample, name in zip(samples, distinct(each.name for each in samples), strict=True):
        renamed += [name] * (name != sample.name)
        sample.name = name
    return renamed
