"""Tell a table's format, separator and columns from its first lines."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

from sigatlas.errors import InputError, listed
from sigatlas.names import loose, tidy
from sigatlas.reading.formats import BEDPE, CHROMOSOME, FORMATS, HEADERLESS, Format
from sigatlas.reading.grid import SEPARATORS
from sigatlas.reading.junctions import class_named
from sigatlas.reading.table import Table

_TOP_LINES = 60
_MOST_COLUMNS = 5_000
_LINE = re.compile(rb"[^\n]*\n?")
_MAY_BE_HEADER = re.compile("chr|seqnames|contig", re.I)
_CHROMOSOME = re.compile(r"(chr)?(\d{1,2}|X|Y|MT?)", re.I)
_NUMBER = r"\d[\d.,' ]*(e\+0\d)?"
_CELLS = {
    role: re.compile(pattern, re.I)
    for roles, pattern in {
        "pos end row": _NUMBER,
        "mate_pos mate_end": rf"{_NUMBER}|-1|\.",
        "ref": r"[ACGTN]+|-",
        "alt": r"[ACGTN,]+|[-*.]",
        "strand mate_strand": r"[-+.]",
        "normal normal_minor total minor": r"\d{1,3}([.,]\d+)?|NA",
    }.items()
    for role in roles.split()
}
_IS_ID = re.compile(r"\.|(rs|COS[MV])\d+.*", re.I)
# First columns that are known not to hold samples.
_ANNOTATION = re.compile(
    r"|id|name|.*(gene|symbol|type|class|effect|consequence|key|rs|sv|mutation|variant)s?(id|name)?"
)


@dataclass(frozen=True)
class Detected:
    format: Format
    table: Table
    blocks: Iterator[bytes]
    """The text below the header."""
    evidence: list[str]


@dataclass(frozen=True)
class _Line:
    number: int
    start: int
    end: int
    text: str

    def cells(self, separator: str) -> list[str]:
        if separator == "\t":
            return [cell.strip() for cell in self.text.replace('"', "").split("\t")]
        with suppress(csv.Error):
            reader = csv.reader([self.text.strip()], delimiter=separator, skipinitialspace=True)
            return [cell.strip() for cell in next(reader)]
        return []


def _top(block: bytes) -> list[_Line]:
    """The first lines that hold anything. Of a run of comments, only the last can be a header."""
    lines: list[_Line] = []
    for number, match in enumerate(islice(_LINE.finditer(block), 20_000), 1):
        if text := match[0].decode(errors="replace").rstrip("\r\n"):
            if not text.strip('\t ,;|"'):
                continue
            if lines and lines[-1].text[0] == text[0] == "#" and "start" not in lines[-1].text:
                lines.pop()
            lines.append(_Line(number, match.start(), match.end(), text))
            if len(lines) == _TOP_LINES:
                break
    return lines


def find_roles(patterns: dict[str, str], keys: list[str]) -> dict[str, int]:
    """The column of each role that has one. `keys` are the headings, as `loose` writes them."""
    found = {}
    for role, choices in patterns.items():
        for pattern in map(re.compile, choices.split()):
            if places := [at for at, key in enumerate(keys) if pattern.fullmatch(key)]:
                found[role] = places[0]
                break
    return found


@lru_cache(maxsize=32)
def _format_of(keys: tuple[str, ...]) -> tuple[Format, dict[str, int]] | None:
    for each in FORMATS:
        if len(roles := find_roles(each.needs, list(keys))) == len(each.needs):
            return each, roles | find_roles(each.may_have, list(keys))
    return None


def _headers(top: list[_Line]) -> Iterator[tuple[int, str, list[str]]]:
    for index, line in enumerate(top):
        if _MAY_BE_HEADER.search(line.text):
            for separator in SEPARATORS:
                if 2 <= line.text.count(separator) < _MOST_COLUMNS:
                    yield index, separator, line.cells(separator)


def detect_table(file: str, first: bytes, rest: Iterator[bytes]) -> Detected | None:
    top = _top(first)
    for index, separator, headings in _headers(top):
        if any(map(str.isdigit, headings[:8])):
            continue
        if found := _format_of(tuple(map(loose, headings))):
            header, body = top[index], [line.cells(separator) for line in top[index + 1 :][:20]]
            table = _headed(file, found[0], separator, headings, dict(found[1]), header, body)
            evidence = _describe(found[0].title, table)
            return Detected(found[0], table, chain([first[header.end :]], rest), evidence)
    for separator in SEPARATORS:
        if found_bare := _headerless(file, top, separator):
            each, title, table, start = found_bare
            evidence = _describe(f"{title}, with no header", table)
            return Detected(each, table, chain([first[start:]], rest), evidence)
    return None


def _describe(title: str, table: Table) -> list[str]:
    lines = [f"Format: {title}, separated by {SEPARATORS[table.separator]}"]
    if "sample" in table.columns:
        return [*lines, f"Samples: from {table.heading('sample')}"]
    return [*lines, "Samples: no column names any, so the file is one sample"]


def _headed(
    file: str,
    found: Format,
    separator: str,
    headings: list[str],
    roles: dict[str, int],
    header: _Line,
    body: list[list[str]],
) -> Table:
    keys = [loose(heading) for heading in headings]
    for role in (roles.keys() & {"sample"}) | found.needs.keys():
        if keys.count(keys[roles[role]]) > 1:
            problem = f"two columns are headed {listed([headings[roles[role]]])}. Remove one"
            raise InputError(file, problem, line=header.number)
    # R leaves out the heading of its row names.
    is_short = all(len(cells) == len(headings) + 1 for cells in body)
    if body and is_short and any(cells[-1] for cells in body):
        chromosomes = (_CHROMOSOME.fullmatch(cells[roles["chrom"] + 1]) for cells in body)
        if any(chromosomes) and len({cells[0] for cells in body}) == len(body):
            headings, roles = ["", *headings], {role: at + 1 for role, at in roles.items()}
    is_unknown = 0 not in roles.values() and not _ANNOTATION.fullmatch(loose(headings[0]))
    is_text = any(re.match(r"[^#]*[^\W\d]", cells[0]) for cells in body if cells[1:])
    if "sample" not in roles and is_unknown and is_text:
        problem = f"the first column, {listed(headings[:1])}, may name samples"
        advice = "Head it 'sample' if it does, and remove it if not"
        raise InputError(file, f"{problem}. {advice}", line=header.number)
    return Table(file, separator, [tidy(each) for each in headings], roles, header.number)


def _follows(cells: list[str], roles: list[str]) -> bool:
    is_open = roles[-1] == "..."
    if len(cells) < len(roles) - is_open or (not is_open and any(cells[len(roles) :])):
        return False
    pairs = zip(roles, cells, strict=False)
    return all(_CELLS[role].fullmatch(cell) for role, cell in pairs if role in _CELLS)


def _headerless(
    file: str, top: list[_Line], separator: str
) -> tuple[Format, str, Table, int] | None:
    lines = [line for line in top if line.text[0] != "#"]
    if not lines or not 3 <= lines[-1].text.count(separator) < 200:
        return None
    rows = [line.cells(separator) for line in lines]
    # Titles have no cell that is a number, and fewer cells than a header would.
    titles = [sum(map(bool, row)) < 4 and not any(map(str.isdigit, row[1:])) for row in rows]
    start = titles.index(False) if False in titles else len(rows)
    rows, fitting = rows[start:], []
    for each, title, layout in HEADERLESS:
        roles = layout.split()
        matching = [row for row in rows if _follows(row, roles)]
        if 2 * len(matching) > len(rows) and any(map(str.isdigit, chain(*rows[:1]))):
            usual = sum(bool(_CHROMOSOME.fullmatch(row[roles.index("chrom")])) for row in matching)
            fitting.append((usual, each, title, roles, matching))
    if not fitting:
        return None
    fitting.sort(key=lambda each: -each[0])
    (usual, each, title, roles, rows), first = fitting[0], lines[start]
    if len(fitting) > 1 and fitting[1][0] == usual:
        problem = f"it may be {title} or {fitting[1][2]}. Add a header row"
        raise InputError(file, problem, line=first.number)
    if not usual and each.holds != "variants":
        return None
    known = each.needs.keys() | each.may_have.keys()
    columns = {role: at for at, role in enumerate(roles) if role in known}
    width = min(map(len, rows))
    if each is BEDPE:
        places = (*range(10, width), 6)
        named = [at for at in places if None not in {class_named(row[at]) for row in rows}]
        columns |= {"class": named[0]} if named else {}
    elif columns.get("sample") == 2 and not _holds_samples(file, rows):
        del columns["sample"]
    headings = [f"column {at + 1}" for at in range(width)]
    table = Table(file, separator, headings, columns, first.number - 1, roles[-1] != "...")
    return each, title, table, first.start


def _holds_samples(file: str, rows: list[list[str]]) -> bool:
    """Where SigProfiler has the sample, a VCF has an id, and ANNOVAR the last position."""

    def is_end(row: list[str]) -> bool:
        return row[1].isdigit() and row[2].isdigit() and 0 <= int(row[2]) - int(row[1]) < 1_000

    if all(_IS_ID.fullmatch(row[2]) for row in rows) or all(map(is_end, rows)):
        return False
    if len(rows) > 20 and len({row[2] for row in rows}) == len(rows):
        problem = "its third column may hold samples or the variants' ids. Add a header row"
        raise InputError(file, f"{problem}, with 'sample' or 'id' over that column")
    return True


def near_miss(first: bytes) -> str | None:
    """What a table lacks, if it has a chromosome column and is of no known format."""
    for _, _, headings in _headers(_top(first)):
        keys = [loose(heading) for heading in headings]
        if find_roles({"chrom": f"{CHROMOSOME} {BEDPE.needs['chrom']}"}, keys):
            return (
                f"its columns, {listed(headings)}, are of no known format. Variants need chrom, "
                "pos, ref and alt; rearrangements chrom1, start1, chrom2 and start2; and segments "
                "chrom, start, end, major and minor"
            )
    return None
