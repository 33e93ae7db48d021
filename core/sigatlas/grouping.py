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
    "segment|subclone|call|variant|result|vcf|bedpe|catalogue)s?|somatic|copy_?number|sbs(?:96)?|"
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
    return _AFFIXES.sub("", stem(name))


def _folders(file: str) -> list[str]:
    return [core for folder in file.split("/")[:-1] if (core := _core(folder))]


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
    return len(held) == len(set(held)) and len(names) <= 1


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
                    overlapping.extend(receipts[each.pieces[0][0]].name for each in group)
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
    holders = defaultdict(list)
    for sample in samples:
        for sort in {sort for file, at in sample.pieces for sort in receipts[file].holds[at]}:
            holders[sort].append(sample.name)
    for sort, names in holders.items():
        if len(names) > 1:
            raise OptionError(
                f"{listed(names)} each hold {sort}, so they may be different tumours. To count "
                "several such files as one tumour, give a sample sheet"
            )
    lead = max(samples, key=lambda each: (each.is_named, bool(each.label)))
    pieces = sorted(piece for sample in samples for piece in sample.pieces)
    return Sample(lead.label or lead.name, pieces, lead.label, lead.is_named)


def _tell_apart(samples: list[Sample], receipts: list[FileReceipt]) -> list[str]:
    """By their folders where those differ, and else by numbers, which are returned."""
    uses = Counter(sample.name for sample in samples)
    for sample in (each for each in samples if uses[each.name] > 1 and not each.is_named):
        if folders := _folders(receipts[sample.pieces[0][0]].name):
            sample.name = f"{folders[-1]}/{sample.name}"
    renamed = []
    for sample, name in zip(samples, distinct(each.name for each in samples), strict=True):
        renamed += [name] * (name != sample.name)
        sample.name = name
    return renamed
