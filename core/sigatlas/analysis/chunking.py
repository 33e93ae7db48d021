"""How an analysis's files are shared among the steps that read them."""

import re
from collections import Counter, defaultdict
from typing import NamedTuple

from sigatlas.analysis.steps import Plan
from sigatlas.files import InputFile
from sigatlas.reading.archives import NAMED_AS_ARCHIVE, WHOLE, Part
from sigatlas.reading.sheets import Sheet

# Opening a file costs about as much as reading this many bytes.
_FILE_COST = 200_000
_CHUNK_COST = 48_000_000
_SMALL_COST = 16_000_000
_ARCHIVE_FACTOR = 40
# To find its part of a tar, a step passes over all that comes before.
_MOST_PARTS = {re.compile(r"\.zip$", re.I): 16, re.compile(r"\.(tar|tgz|tar\.gz)$", re.I): 4}


class Chunk(NamedTuple):
    places: list[int]
    """Of its files, among the analysis's."""
    part: Part = WHOLE
    """A large archive is read in parts, each a chunk of its own."""


def _cost(file: InputFile) -> int:
    return file.size * (_ARCHIVE_FACTOR if NAMED_AS_ARCHIVE.search(file.name) else 1) + _FILE_COST


def _parts(file: InputFile) -> int:
    most = next((n for name, n in _MOST_PARTS.items() if name.search(file.name)), 1)
    return min(most, _cost(file) // _CHUNK_COST)


def chunks(files: list[InputFile], sheet: Sheet | None) -> list[Chunk]:
    """The files that a sheet gives to one sample stay together, so that none is counted twice."""
    bundles: dict[str | int, list[int]] = defaultdict(list)
    for index, file in enumerate(files):
        entry = sheet.entry(file.name) if sheet else None
        bundles[sheet.files[entry] if sheet and entry else index].append(index)
    if sheet and any(isinstance(key, int) for key in bundles):  # Those may be archives.
        sizes = Counter(sheet.files.values())
        if any(size > max(len(bundles.get(sample, ())), 1) for sample, size in sizes.items()):
            return [Chunk(list(range(len(files))))]
    found: list[Chunk] = []
    cost = _CHUNK_COST
    for key, bundle in bundles.items():
        more = sum(_cost(files[index]) for index in bundle)
        if isinstance(key, int) and (parts := _parts(files[key])) > 1:
            found += [Chunk(bundle, Part(index, parts)) for index in range(parts)]
        elif cost + more > _CHUNK_COST:
            found.append(Chunk(bundle))
            cost = 0
        else:
            found[-1].places.extend(bundle)
        cost += more
    return found or [Chunk([])]


def plan(files: list[InputFile], sheet: Sheet | None) -> Plan:
    found = chunks(files, sheet)
    crowded = sum(len(each.places) > 50 or each.part != WHOLE for each in found)
    return Plan(len(found), large=sum(map(_cost, files)) > _SMALL_COST, holds_gil=crowded >= 4)
