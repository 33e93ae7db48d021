"""BEDPE to the variant table. Its starts are counted from 0, and its ends are not used."""

import numpy as np

from sigatlas.channels import SV32
from sigatlas.kernels import Bools, Bytes
from sigatlas.names import stem
from sigatlas.options import CatalogueOptions
from sigatlas.reading.alleles import Kind
from sigatlas.reading.detecting import Detected
from sigatlas.reading.junctions import UNKNOWN_CLASS, Sides, class_named
from sigatlas.reading.table import Rows
from sigatlas.reading.variants import Builder, Variants
from sigatlas.reference.builds import contig_key
from sigatlas.tables import encode

_BLANK = ("", ".", "NA")
_STRANDS = {"+": 0, "1": 0, "+1": 0, "-": 1, "-1": 1} | dict.fromkeys(_BLANK, 2)
_ASK = (
    "strands alone cannot show the class, as there are two conventions. Set the strands option to "
    "standard if a deletion is + - (PCAWG, most callers), or to brass if it is + + (BRASS, Signal)"
)


def read_bedpe(found: Detected, options: CatalogueOptions) -> Variants:
    file = found.table.file
    builder = Builder(file, keep_filters=options.keep_filters)
    samples: dict[str, int] = {}
    for rows in found.table.read(found.blocks):
        columns = builder.sites(rows)
        mate = rows.codes("mate_chrom", builder.contigs)
        # A single breakend has a dot for its other chromosome.
        is_pair = np.array([name != "." for name in builder.contigs])[mate]
        keys = np.unique([contig_key(name) for name in builder.contigs], return_inverse=True)[1]
        sides = _sides(rows, keys[mate] == keys[columns["contig"]], options.strands)
        is_usable = is_pair & (sides != Sides.none)
        columns |= {
            "position": columns["position"] + 1,
            "mate_contig": mate,
            "mate_position": rows.positions("mate_pos", where=is_pair) + 1,
            "sides": sides,
            "kind": np.where(is_usable, Kind.rearrangement, Kind.no_class).astype(np.uint8),
        }
        builder.add(
            columns | ({"sample": rows.codes("sample", samples)} if "sample" in rows else {})
        )
    source = f"{options.strands or 'no'} strands"
    if "class" in found.table.columns:
        source = found.table.heading("class")
    return builder.finish(
        builder.take(),
        format=found.format.id,
        classes=[SV32.id],
        samples=list(samples) or [stem(file)],
        names_samples=bool(samples),
        evidence=[*found.evidence, f"Classes: from {source}"],
    )


def _strand(rows: Rows, role: str) -> Bytes:
    """0 for +, 1 for -, and 2 for none."""
    if role not in rows:
        return np.full(len(rows), 2, np.uint8)
    codes, texts = encode(rows[role])
    found = np.array([_STRANDS.get(text.upper().lstrip("'"), 3) for text in texts], np.uint8)[codes]
    rows.require(found < 3, "a strand is + or -, and not {}", role)
    return found


def _sides(rows: Rows, on_one: Bools, convention: str | None) -> Bytes:
    """A named class wins over strands, which then only tell one junction from another."""
    named = np.full(len(rows), Sides.unknown, np.uint8)
    if "class" in rows:
        codes, texts = encode(rows["class"])
        found = [Sides.unknown if t.upper() in _BLANK else class_named(t) for t in texts]
        rows.require(np.array([each is not None for each in found])[codes], UNKNOWN_CLASS, "class")
        named = np.array(found, np.uint8)[codes]
    first, second = _strand(rows, "strand"), _strand(rows, "mate_strand")
    has_strands = (first < 2) & (second < 2)
    is_open = on_one & (named == Sides.unknown)
    rows.require(~is_open | ~has_strands | bool(convention), _ASK)
    if "class" not in rows:
        rows.require(~is_open | has_strands, "this row has neither an svclass nor strands")
    strands = 2 * first + (second ^ (convention == "brass"))
    # In either convention, the first strand tells an inversion's two junctions apart.
    named = np.where(has_strands & (named == Sides.inversion), 3 * first, named)
    return np.where(has_strands & (named == Sides.unknown), strands, named).astype(np.uint8)
