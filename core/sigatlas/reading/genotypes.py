"""Whether a VCF sample carries an allele, from its genotype and its allele depths."""

import re
from collections.abc import Callable
from enum import IntFlag

import polars as pl


class Support(IntFlag):
    """How much it takes to carry an allele depends on the column's role."""

    ALONE = 1
    """For a file's only tumour: the caller wrote the record, and nothing speaks against it."""
    AMONG = 2
    """For one tumour of several: something speaks for it."""
    INHERITED = 4
    """For a normal: it is called there, or has the reads of a germline variant."""


_ENOUGH_READS = 3
_SOMATIC_FRACTION = 0.02
# A heterozygous site read 30 times falls under this once in a hundred. A lower share is left to
# the caller, as it may be tumour in the normal.
_GERMLINE_FRACTION = 0.3

_NOTHING = "./|:,"
_GENOTYPE = re.compile(r"[\d.]+([/|][\d.]+)*")

_Field = Callable[[str], pl.Expr]
_Depths = tuple[pl.Expr, pl.Expr]


def _entry(text: pl.Expr, index: int | pl.Expr = 0) -> pl.Expr:
    return text.str.split(",").list.get(index, null_on_oob=True).cast(pl.Int32, strict=False)


def _standard(field: _Field) -> _Depths:
    depths = field("AD").str.split(",").cast(pl.List(pl.Int32), strict=False)
    return depths.list.get(0), depths.list.get(pl.col("allele"), null_on_oob=True)


def _apart(ref: str, alt: str) -> Callable[[_Field], _Depths]:
    return lambda field: (_entry(field(ref)), _entry(field(alt), pl.col("allele") - 1))


def _by_base(field: _Field) -> _Depths:
    def reads(allele: str) -> pl.Expr:
        cells = [pl.when(pl.col(allele) == base).then(field(f"{base}U")) for base in "ACGT"]
        return _entry(pl.coalesce(cells))

    return reads("ref"), reads("alt")


def _varscan_or_standard(field: _Field) -> _Depths:
    """VarScan's AD is the ALT depth alone. VarDict has an RD too, beside a standard AD."""
    listed = field("AD").str.contains(",", literal=True) & field("RD").str.contains(",")
    pairs = zip(_standard(field), _apart("RD", "AD")(field), strict=True)
    ref, alt = (pl.when(listed).then(standard).otherwise(apart) for standard, apart in pairs)
    return ref, alt


# The first entry whose FORMAT keys are all present gives the reads for REF and for ALT.
_DEPTHS: list[tuple[set[str], Callable[[_Field], _Depths]]] = [
    ({"RD", "AD"}, _varscan_or_standard),
    ({"AD"}, _standard),
    ({"AU", "CU", "GU", "TU"}, _by_base),  # Strelka's substitutions
    ({"TAR", "TIR"}, _apart("TAR", "TIR")),  # Strelka's indels
    ({"RO", "AO"}, _apart("RO", "AO")),  # FreeBayes
]


def layout_of(format_keys: str) -> tuple[tuple[str, int], ...]:
    """Where the keys that matter stand. FORMATs with the same layout are read together."""
    keys = format_keys.upper().split(":")
    needed = next((needs for needs, _ in _DEPTHS if needs <= set(keys)), set()) | {"GT"}
    return tuple((key, index) for index, key in enumerate(keys) if key in needed)


def is_blank(cell: pl.Expr) -> pl.Expr:
    return cell.str.strip_chars_start(_NOTHING) == ""


def support(calls: pl.LazyFrame, layout: tuple[tuple[str, int], ...]) -> pl.LazyFrame:
    """Add `support` to rows of a sample's `cell`, an `allele`'s number, and its `ref` and `alt`."""
    where = dict(layout)
    parts = pl.col("cell").str.split_exact(":", max(where.values(), default=0))
    calls = calls.with_columns(parts=parts)

    def field(key: str) -> pl.Expr:
        return pl.col("parts").struct[where[key]]

    unknown = pl.lit(None, pl.Int32)
    depths = next((read for needs, read in _DEPTHS if needs <= where.keys()), None)
    ref_reads, reads = depths(field) if depths else (unknown, unknown)
    has_it = pl.lit(None, pl.Boolean)
    if "GT" in where:
        alleles = field("GT").str.replace_all("|", "/", literal=True).str.split("/")
        listed = alleles.list.contains(pl.col("allele").cast(pl.String))
        has_it = pl.when(~is_blank(field("GT"))).then(listed)
    calls = calls.with_columns(has_it=has_it, reads=reads, depth=ref_reads + reads)

    has_it, reads, depth = pl.col("has_it"), pl.col("reads"), pl.col("depth")

    def seen(fraction: float) -> pl.Expr:
        return ((reads >= _ENOUGH_READS) & (reads >= fraction * depth)).fill_null(False)

    # Mutect2 writes 0/1 for every tumour of a patient, even those with no read of the allele.
    called = has_it.fill_null(False) & ~((reads == 0) & (depth > 0)).fill_null(False)
    uncalled = has_it.is_null() & ~is_blank(pl.col("cell"))
    tests = {
        Support.ALONE: called | seen(_SOMATIC_FRACTION) | (uncalled & reads.ne_missing(0)),
        Support.AMONG: called | (uncalled & (seen(_SOMATIC_FRACTION) | reads.is_null())),
        Support.INHERITED: called | seen(_GERMLINE_FRACTION),
    }
    bits = pl.sum_horizontal(test.cast(pl.UInt8) * flag.value for flag, test in tests.items())
    return calls.with_columns(support=bits.cast(pl.UInt8))


def looks_like_sample(formats: list[str], cells: list[str | None]) -> bool:
    """Whether a column follows FORMAT. Annotations that were added after the samples do not."""

    def follows(keys: str, cell: str | None) -> bool:
        if not cell:
            return False
        first, colon, _ = cell.partition(":")
        if not cell.strip(_NOTHING):
            return True
        if keys.upper().startswith("GT"):
            whole = bool(colon) or ":" not in keys or not first.isdigit()
            return whole and bool(_GENOTYPE.fullmatch(first))
        return bool(colon) or ":" not in keys

    return sum(map(follows, formats, cells)) >= 0.5 * len(cells)
