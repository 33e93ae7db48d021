"""Files that say something of each stretch of a genome: a signal, or a strand."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from sigatlas.errors import InputError
from sigatlas.files import InputFile
from sigatlas.kernels import Floats
from sigatlas.names import loose
from sigatlas.reading.bed import Regions, as_regions, read_intervals, unmerged
from sigatlas.reading.detecting import find_roles
from sigatlas.reading.numbers import as_numbers, is_missing
from sigatlas.reading.streams import line_blocks
from sigatlas.reading.table import Table

_BIG = (b"\x26\xfc\x8f\x88", b"\xeb\xf2\x89\x87")
_FORWARD, _REVERSE = ["+", "right"], ["-", "\N{MINUS SIGN}", "left"]
_GTF = ["contig", "source", "feature", "start", "end", "score", "strand", "frame", "attributes"]
_GTF_ROLES = {"chrom": 0, "feature": 2, "pos": 3, "end": 4, "strand": 6, "attributes": 8}
_WHOLE_GENES = "^(.*gene|transcript|mrna)$"
_SIGNAL = "signal(value)? (data)?value score rt (replication)?tim(e|ing)"


@dataclass(frozen=True)
class Track:
    regions: Regions
    """These may touch."""
    values: Floats


def _check_is_text(file: InputFile) -> None:
    with file.open() as stream:
        if stream.read(4) in _BIG:
            tools = "bigWigToBedGraph or bigBedToBed"
            raise InputError(file.name, f"this is a bigWig or bigBed. Convert it with {tools}")


def _further(table: pl.DataFrame, at: int) -> pl.Series:
    """The column that is `at` places after a BED's third."""
    return table["rest"].list.get(at, null_on_oob=True).str.strip_chars().fill_null("")


def _signal_column(file: InputFile, top: str, table: pl.DataFrame) -> int:
    numeric = [
        at
        for at in range(8)
        if 2 * as_numbers(_further(table[:1_000], at)).count() > len(table[:1_000])
    ]
    numeric = numeric or [0] * bool(as_numbers(_further(table, 0)).is_finite().any())
    for line in top.splitlines()[: table["line"][0] - 1]:
        keys = [loose(cell) for cell in re.split(r"[\t;,]|(?<=\S) +", line)[3:]]
        if (at := find_roles({"": _SIGNAL}, keys).get("")) in numeric:
            return at
    if len(numeric) > 1:
        problem = "several of its columns hold numbers. Keep one, or head it 'signal'"
        raise InputError(file.name, problem)
    if not numeric:
        raise InputError(file.name, "a track needs a number after each contig, start and end")
    return numeric[0]


def read_track(file: InputFile) -> Track:
    """A bedGraph, or a BED with a score. An interval with no value is left out."""
    _check_is_text(file)
    top = next(line_blocks(file), b"")[:10_000].decode(errors="replace")
    if "Step chrom=" in top:
        raise InputError(file.name, "this is a wiggle file. Convert it to bedGraph")
    table = read_intervals(file, with_rest=True)
    cells = _further(table, _signal_column(file, top, table))
    values = as_numbers(cells)
    faulty = values.is_null() & ~is_missing(cells)
    for line, cell in zip(table["line"].filter(faulty), cells.filter(faulty), strict=True):
        raise InputError(file.name, f"the signal must be a number, not {cell[:40]!r}", line=line)
    table = table.with_columns(value=values).filter(values.is_finite())
    regions, order = unmerged(file.name, table)
    overlaps = (regions.start[1:] < regions.end[:-1]) & (np.diff(regions.contig) == 0)
    if overlaps.any():
        problem = "this interval overlaps another, so the signal there is not clear"
        raise InputError(file.name, problem, line=table["line"][int(order[1:][overlaps][0])])
    return Track(regions, table["value"].to_numpy()[order])


def read_strands(file: InputFile) -> tuple[Regions, Regions]:
    """What a GTF, a GFF3 or a BED has on the forward strand, and on the reverse."""
    _check_is_text(file)
    table = _genes(file)
    if table is None:
        table = read_intervals(file, with_rest=True)
        columns = [_further(table, at).str.to_lowercase() for at in (2, 0, 1, 3)]
        wanted = (["left", "right"], _FORWARD + _REVERSE)
        strand = next((c for words in wanted for c in columns if c.is_in(words).any()), None)
        if strand is None:
            problem = "it has no strand column. A BED needs + and -, or right and left"
            raise InputError(file.name, f"{problem}, in its sixth or fourth column")
        table = table.with_columns(strand=strand)
        odd = table.filter(~strand.is_in([*_FORWARD, *_REVERSE, "", ".", "*", "na"]))
        for line, cell in odd.select("line", "strand").iter_rows():
            raise InputError(file.name, f"{cell[:40]!r} is no strand", line=line)
    forward, reverse = (table.filter(pl.col("strand").is_in(each)) for each in (_FORWARD, _REVERSE))
    return as_regions(file.name, forward), as_regions(file.name, reverse)


def _above_sequences(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """A GFF3 may end with its genome."""
    for block in blocks:
        above, mark, _ = block.partition(b"##FASTA")
        yield above
        if mark:
            return


def _genes(file: InputFile) -> pl.DataFrame | None:
    """The transcribed stretches of a GTF or a GFF3. None means that it is neither."""
    blocks = line_blocks(file)
    first = next(blocks, b"")
    lines = first[:200_000].split(b"\n")
    for skipped, line in enumerate(lines):  # noqa: B007
        if len(cells := line.split(b"\t")) >= len(_GTF) and cells[3].isdigit():
            break
    else:
        return None
    if cells[2].isdigit() or not cells[4].isdigit():
        return None
    start = sum(len(line) + 1 for line in lines[:skipped])
    table = Table(file.name, "\t", _GTF, _GTF_ROLES, skipped, is_exact=False)
    whole, exons = [], []
    for rows in table.read(_above_sequences(chain([first[start:]], blocks))):
        block = rows.cells.select(
            "strand",
            "attributes",
            contig="chrom",
            feature=pl.col("feature").str.to_lowercase(),
            start=rows.positions("pos").astype(np.int64) - 1,
            end=rows.positions("end").astype(np.int64),
        )
        if len(genes := block.filter(pl.col("feature").str.contains(_WHOLE_GENES))):
            whole.append(genes.drop("attributes"))
        elif not whole:  # UCSC's tables give only exons, whose transcript spans them all.
            name = pl.col("attributes").str.extract(r"(?:transcript_id |Parent=)([^;]+)")
            exons.append(block.filter(feature="exon").with_columns(attributes=name))
    if whole:
        return pl.concat(whole)
    named = pl.concat(exons).drop_nulls("attributes")
    if named.is_empty():
        raise InputError(file.name, "it has no gene, transcript or exon with a transcript_id")
    by_transcript = named.group_by("contig", "strand", "attributes")
    return by_transcript.agg(pl.col("start").min(), pl.col("end").max())
