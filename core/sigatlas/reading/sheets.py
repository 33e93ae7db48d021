"""Sample sheets: each file's sample, and each sample's organ and groups."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, product

from sigatlas import limits
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile
from sigatlas.names import distinct, loose, relative, stem, tidy
from sigatlas.reading.archives import NAMED_AS_ARCHIVE
from sigatlas.reading.detecting import find_roles
from sigatlas.reading.formats import SAMPLE
from sigatlas.reading.grid import SEPARATORS, Row, decode, rows
from sigatlas.reading.numbers import is_blank
from sigatlas.reading.streams import line_blocks
from sigatlas.tables import unescaped

ORGAN = "organs? organsystem tissues? (cancer|tumou?r)types?"
"""Headings, as `formats` writes them."""

_FILE = re.compile(r"(.*file|vcf|path)s?(name|path)?s?")
_GZ = re.compile(r"\.b?gz$", re.I)
_SEARCH_ROWS = 60
_MOST_COLUMNS = 500


@dataclass(frozen=True)
class Sheet:
    name: str
    samples: list[str]
    files: dict[str, str]
    """Each file's sample."""
    facts: dict[str, dict[str, str]]
    """By heading, and then by sample."""

    @cached_property
    def _by_base(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for entry in self.files:
            found[_parts(entry)[-1]].append(entry)
        return found

    def entry(self, file: str) -> str | None:
        """The key of `files` that names this one. Either may leave out folders, or `.gz`."""
        parts = _parts(file)
        unpacked = [part for part in parts[:-1] if not NAMED_AS_ARCHIVE.search(part)] + parts[-1:]

        def shared(entry: str) -> int:
            own = _parts(entry)
            sizes = ((min(len(own), len(each)), each) for each in (parts, unpacked))
            return max(size * (own[-size:] == each[-size:]) for size, each in sizes)

        sizes = {entry: shared(entry) for entry in self._by_base.get(parts[-1], ())}
        best = [entry for entry, size in sizes.items() if size and size == max(sizes.values())]
        if len(best) > 1 and file not in best:
            problem = f"{self.name} may mean it by {listed(best)}"
            raise InputError(file, f"{problem}. Give the files in their folders, or rename them")
        return file if file in best else next(iter(best), None)


def _parts(path: str) -> list[str]:
    return _GZ.sub("", path).casefold().split("/")


@dataclass(frozen=True)
class SampleTable:
    """Rows of text that each name a sample."""

    header: list[str]
    place: int
    """Of the samples' column."""
    body: list[Row]

    @cached_property
    def lines(self) -> list[int]:
        return [line for line, _ in self.body]

    @cached_property
    def samples(self) -> list[str]:
        return [unescaped(tidy(name)) for name in self.column(self.place)]

    def column(self, at: int) -> list[str]:
        return [cells[at].strip() if at < len(cells) else "" for _, cells in self.body]


def _find_table(file: InputFile, wanted: dict[str, str], sample: str) -> SampleTable | None:
    text = decode(file, line_blocks(file))
    # A header may start with a #, but so do the lines above cBioPortal's.
    for may_be_comment, least, separator in product((False, True), (2, 1), SEPARATORS):
        for index, (_, cells) in enumerate(islice(rows(file, text, separator), _SEARCH_ROWS)):
            keys = [loose(cell) for cell in cells[:_MOST_COLUMNS]]
            # A title such as "Sample sheet" is no header.
            is_wide = sum(map(bool, keys)) >= least and (separator != " " or "sheet" not in keys)
            is_wide &= may_be_comment or not cells[0].startswith("#")
            if not is_wide or not find_roles(wanted or {"sample": sample}, keys):
                continue
            body = list(islice(rows(file, text, separator), index + 1, index + 2 + limits.SAMPLES))
            if body and all(len(row) == len(cells) + 1 and row[-1] for _, row in body):
                cells, keys = ["", *cells], ["", *keys]  # with R's row names
            place = find_roles({"sample": sample}, keys).get("sample", None if keys[0] else 0)
            if place is not None:
                return SampleTable(cells, place, body)
    return None


def read_sample_table(
    file: InputFile, lack: str, wanted: dict[str, str], heading: str = SAMPLE
) -> SampleTable:
    """Where the header must have one of the `wanted` roles, row names may stand for samples."""
    if not (table := _find_table(file, wanted, heading)):
        raise InputError(file.name, lack)
    if len(table.header) > _MOST_COLUMNS:
        raise InputError(file.name, f"it has over {_MOST_COLUMNS} columns, the limit")
    if len(table.body) > limits.SAMPLES:
        raise InputError(file.name, f"it has over {limits.SAMPLES:,} rows, the limit")
    for (line, cells), sample in zip(table.body, table.samples, strict=True):
        if any(map(str.strip, cells[len(table.header) :])):
            raise InputError(file.name, "this row has more cells than the header", line=line)
        if not sample:
            raise InputError(file.name, "this row has no sample", line=line)
    return table


def read_sheet(file: InputFile) -> Sheet:
    """A sample may have several rows, or several columns of files."""
    table = read_sample_table(file, "a sample sheet needs a column headed 'sample'", {})
    header, samples = table.header, table.samples
    files: dict[str, str] = {}
    facts: dict[str, dict[str, str]] = {}
    for at, heading in enumerate(distinct(tidy(each) for each in header)):
        if at == table.place or not header[at].strip():
            continue
        filled = [
            row
            for row in zip(table.lines, samples, table.column(at), strict=True)
            if not is_blank(row[2])
        ]
        has_extensions = filled and all(not row[2].endswith(stem(row[2])) for row in filled)
        is_files = bool(has_extensions or _FILE.fullmatch(loose(heading).replace("profile", "")))
        known = files if is_files else facts.setdefault(heading, {})
        for line, sample, cell in filled:
            pairs = [(sample, tidy(cell))]
            if is_files:
                pairs = [(relative(name.strip()), sample) for name in cell.split(" | ")]
            for key, value in pairs:
                if known.setdefault(key, value) == value:
                    continue
                if not is_files and not organ_heading([heading]):  # as with each file's caller
                    known[key] = " | ".join(dict.fromkeys([*known[key].split(" | ")[:20], value]))
                else:
                    what = "sample" if is_files else heading
                    problem = f"the {what} of {key} is given as both {known[key]} and {value}"
                    raise InputError(file.name, problem, line=line)
    return Sheet(file.name, list(dict.fromkeys(samples)), files, facts)


def organ_heading(headings: list[str]) -> str | None:
    found = find_roles({"organ": ORGAN}, [loose(heading) for heading in headings])
    return headings[found["organ"]] if found else None
