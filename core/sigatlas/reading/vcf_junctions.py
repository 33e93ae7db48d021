"""A VCF's structural records: breakends, symbolic alleles, and deletions that are spelled out."""

import numpy as np
import polars as pl

from sigatlas.kernels import Ints
from sigatlas.reading.alleles import Alleles, Kind
from sigatlas.reading.junctions import SHORTEST, UNKNOWN_CLASS, Sides, class_named
from sigatlas.reading.table import Rows
from sigatlas.reading.variants import Builder, Columns
from sigatlas.tables import encode

# VCF specification, section 5.4: t[p[, t]p], ]p]t and [p[t.
_BREAKEND = r"^(?<bases>[^\[\]]*)(?<bracket>[\[\]])(?<chrom>.+):(?<pos>\d+)[\[\]]"
# Delly's CT, and Manta's flags.
_ENDS = {
    "CT=3TO3": Sides.plus_plus, "CT=3TO5": Sides.plus_minus, "CT=5TO3": Sides.minus_plus,
    "CT=5TO5": Sides.minus_minus, "INV3": Sides.plus_plus, "INV5": Sides.minus_minus,
}  # fmt: skip


def _info(key: str) -> pl.Expr:
    return pl.col("info").str.extract(f"(?i)(?:^|;)(?:{key})=([^;,]+)")


def _whole(text: pl.Expr) -> pl.Expr:
    return text.cast(pl.Int64, strict=False)


class Junctions:
    """Turns a block's variants into rearrangements where they are, and pairs mates at the end."""

    def __init__(self, builder: Builder, *, all_typed: bool) -> None:
        """With `all_typed`, any record with an SVTYPE is one, however short it is."""
        self._builder, self._all_typed = builder, all_typed
        self._links: list[pl.DataFrame] = []

    def add(self, rows: Rows, alleles: Alleles, columns: Columns) -> None:
        alt = pl.col("alt").str.split(",").list.get(pl.col("number") - 1, null_on_oob=True)
        ends = pl.col("info").str.extract(r"(?i)(?:^|;)(CT=[35]to[35]|INV[35])(?:;|$)")
        table = (
            rows.cells[alleles.record]
            .lazy()
            .with_columns(number=pl.Series(alleles.number))
            .with_columns(alt=alt.str.strip_chars())
            .select(
                "id", "alt",
                own=pl.col("chrom"),
                breakend=pl.col("alt").str.extract_groups(_BREAKEND),
                symbol=pl.col("alt").str.extract("^<(.+)>$"),
                type=_info("SVTYPE"),
                mate=_info("MATEID|PARID"),
                other=_info("CHR2"),
                end=_whole(pl.coalesce(_info("POS2"), _info("END"))),
                size=_whole(_info("SVLEN")).abs(),
                ends=ends.str.to_uppercase().replace_strict(
                    {name: sides.value for name, sides in _ENDS.items()}, default=None
                ),
            )
            .unnest("breakend")
            .with_columns(
                name=pl.coalesce("type", "symbol"), mate_chrom=pl.coalesce("chrom", "other", "own")
            )
            .collect(engine="in-memory")
        )  # fmt: skip
        found = Rows(rows.table, columns["line"], table)
        kind, position = columns["kind"], columns["position"] - alleles.shift
        is_typed, is_breakend = (table[n].is_not_null().to_numpy() for n in ("type", "bracket"))
        is_symbolic = (kind == Kind.symbolic_allele) & ~table["alt"].is_in(
            ["*", "<*>", "<NON_REF>"]
        ).to_numpy()
        is_one = is_symbolic | (is_typed & (self._all_typed | (alleles.ref_size >= SHORTEST)))

        codes, names = encode(table["name"])
        named = [class_named(name) if name else Sides.none for name in names]
        is_known = np.array([each is not None for each in named])[codes]
        found.require(~is_one | is_breakend | is_known, UNKNOWN_CLASS, "name")
        sides = np.array([Sides.none if each is None else each for each in named])[codes]
        stated = table["ends"].fill_null(Sides.unknown).to_numpy()
        is_open = (sides == Sides.inversion) | (sides == Sides.unknown)
        sides = np.where(is_open & (stated != Sides.unknown), stated, sides)
        brackets = 2 * (table["bases"] == "").cast(pl.Int8) + (table["bracket"] == "[")
        sides = np.where(is_breakend, brackets.fill_null(0).to_numpy(), sides)

        size = table["size"].fill_null(0).to_numpy()
        size = np.where(size, size, np.abs(alleles.ref_size - alleles.alt_size))
        end = (
            table["pos"]
            .cast(pl.Int64, strict=False)
            .fill_null(table["end"])
            .fill_null(0)
            .to_numpy()
        )
        end = np.where(end, end, np.where(size, position + size, 0))
        is_single = table["alt"].str.contains(r"^\.|\.$").fill_null(False).to_numpy()
        is_joined = (sides != Sides.none) & (end > 0) & (end < 2**31) & ~is_single
        kind[is_one] = np.where(is_joined, Kind.rearrangement, Kind.no_class)[is_one]
        columns["position"] = np.where(is_one, position, columns["position"])
        columns["mate_contig"] = found.codes("mate_chrom", self._builder.contigs)
        columns["mate_position"] = np.where(is_joined, end, 0).astype(np.int32)
        columns["sides"] = sides.astype(np.uint8)
        links = table.select("id", "mate").with_row_index("row", self._builder.rows)
        self._links.append(links.filter(is_breakend))

    def pair(self, columns: Columns) -> None:
        """Give each breakend its mate's own position, which its ALT may miss by a base or two."""
        if not self._links:
            return
        links = pl.concat(self._links).filter(pl.col("id").is_unique())
        pairs = links.join(links, left_on=["id", "mate"], right_on=["mate", "id"])
        row: Ints = pairs["row"].to_numpy()
        mate: Ints = pairs["row_right"].to_numpy()
        agree = columns["mate_contig"][row] == columns["contig"][mate]
        columns["mate_position"][row[agree]] = columns["position"][mate[agree]]
