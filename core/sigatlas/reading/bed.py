"""BED files: a contig, a start counted from 0, and an end that is not included."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.files import InputFile
from sigatlas.kernels import Bools, Ints
from sigatlas.reading.grid import decode
from sigatlas.reading.streams import line_blocks
from sigatlas.reference.builds import contig_key
from sigatlas.tables import encode

# R writes 100000 as 1e+05, exactly. A spreadsheet's 1.23E+08 has lost digits, and is refused.
_POSITION = r"[0-9]{1,10}(?:\.0+)?|[0-9](?:\.[0-9]+)?e\+0[0-9]"
_SEPARATORS = {"\t": r" *\t[ \t]*", ";": " *; *", ",": " *, *", " ": r"[ \t]+"}
_IS_DATA = r"(?i)^((chr)?(\d{1,2}|[xy])[\t,;]|chr\d|[^\s,;]+[\s,;:]+-?\d)"
_IGNORED = r"^(#|track\b|browser\b|[\s,;]*$)"
_MOST_TITLES = 10
_CONTIG_BITS = 40


@dataclass(frozen=True)
class Regions:
    """Sorted intervals. Those of `as_regions` neither overlap nor touch."""

    file: str
    contigs: list[str]
    """Each as its `contig_key`."""
    contig: Ints
    start: Ints
    end: Ints

    @cached_property
    def _edges(self) -> Ints:
        return (np.column_stack([self.start, self.end]) + _offset(self.contig)[:, None]).ravel()

    def contain(self, contigs: list[str], contig: Ints, position: Ints) -> Bools:
        """For each 1-based `position` on `contigs[contig]`, whether a region covers it."""
        known = {key: index for index, key in enumerate(self.contigs)}
        ours = np.array([known.get(contig_key(name), -1) for name in contigs], np.int64)
        return np.asarray(np.searchsorted(self._edges, _offset(ours[contig]) + position) % 2 == 1)


def _offset(contig: Ints) -> Ints:
    """Lays the contigs out along one axis."""
    return contig.astype(np.int64) << _CONTIG_BITS


def read_intervals(file: InputFile, *, with_rest: bool = False) -> pl.DataFrame:
    """Each `line`'s `contig`, `start` and `end`, and if asked the `rest` of its cells."""
    text = decode(file, line_blocks(file))
    if text.startswith("@"):
        raise InputError(file.name, "this is an interval list, counted from 1. Convert it to BED")
    if max(text.count("\n"), text.count("\r")) > limits.BED_LINES:
        raise InputError(file.name, f"it has over {limits.BED_LINES:,} lines, the limit")
    line = pl.col("text").str.replace_all('"', "", literal=True).str.strip_chars()
    table = pl.DataFrame({"text": text.splitlines()}, {"text": pl.String})
    table = table.select(line).with_row_index("line", 1).filter(~line.str.contains(_IGNORED))
    is_title = (line.str.contains(_IS_DATA).cum_sum() == 0) & (pl.row_index() < _MOST_TITLES)
    table = table.filter(~is_title)
    # One separator serves a whole file, so that 1,234,567 between tabs is never three cells.
    mark = re.search(r"\t|[;,]| (?![ \t;,])", "".join(table["text"].head(1)))
    gap = _SEPARATORS[mark[0] if mark else "\t"]
    pattern = rf"^(?<contig>[^\s,;]+){gap}(?<start>{_POSITION}){gap}(?<end>{_POSITION})"
    # An empty cell keeps its place, or the next would pass for it.
    last_gap = gap.replace(r"\t[ \t]*", r"\t")
    pattern += f"(?:{last_gap}(?<rest>.*)|$)" if with_rest else f"(?:{gap}|$)"
    table = table.with_columns(cells=pl.col("text").str.extract_groups(pattern)).unnest("cells")
    table = table.with_columns(pl.col("start", "end").cast(pl.Float64).cast(pl.Int64))
    for faulty, problem in (
        (pl.col("start").is_null(), "a BED line starts with a contig, a start and an end"),
        (pl.col("end") < pl.col("start"), "this region ends before it starts"),
    ):
        for number, found in table.filter(faulty).select("line", "text").head(1).iter_rows():
            raise InputError(file.name, f"{problem}: {found[:60]!r}", line=number)
    if with_rest:
        rest = pl.col("rest").fill_null("").str.replace_all(last_gap, "\t").str.split("\t")
        table = table.with_columns(rest)
    table = table.filter(pl.col("end") > pl.col("start"))
    if table.is_empty():
        raise InputError(file.name, "it holds no regions. A BED line is a contig, start and end")
    return table


def unmerged(file: str, table: pl.DataFrame) -> tuple[Regions, Ints]:
    """A table's intervals in order, and the row that each came from."""
    codes, names = encode(table["contig"])
    keys, merged = np.unique([contig_key(name) for name in names], return_inverse=True)
    contig, start, end = merged[codes], table["start"].to_numpy(), table["end"].to_numpy()
    order = np.argsort(_offset(contig) + start, kind="stable")
    return Regions(file, keys.tolist(), contig[order], start[order], end[order]), order


def as_regions(file: str, table: pl.DataFrame) -> Regions:
    """The bases that any of a table's intervals covers."""
    found = unmerged(file, table)[0]
    reach = np.maximum.accumulate(_offset(found.contig) + found.end)
    is_first = np.ones(len(reach), bool)
    is_first[1:] = (_offset(found.contig) + found.start)[1:] > reach[:-1]
    contig = found.contig[is_first]
    end = reach[np.roll(is_first, -1)] - _offset(contig)
    return Regions(file, found.contigs, contig, found.start[is_first], end)


def read_bed(file: InputFile) -> Regions:
    """Columns after the third are ignored."""
    return as_regions(file.name, read_intervals(file))
