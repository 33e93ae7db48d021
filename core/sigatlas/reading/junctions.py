"""How a rearrangement joins its two breakpoints, and the names that callers give that."""

from enum import IntEnum

from sigatlas.names import loose

SHORTEST = 1_000
"""A rearrangement on one chromosome has a channel from this size."""


class Sides(IntEnum):
    """The first four are standard strands, for the breakpoints in the order that a record has
    them: + where the joined sequence lies to the left. The rest hold in either order."""

    plus_plus = 0
    plus_minus = 1
    minus_plus = 2
    minus_minus = 3
    deletion = 4
    duplication = 5
    inversion = 6
    unknown = 7
    """Across chromosomes this is a translocation, and on one it has no class."""
    none = 8
    """Not a join of two breakpoints, such as an insertion."""


_NAMES = {
    Sides.deletion: "del deletion deletionlike",
    Sides.duplication: "dup duplication duplicationlike tandemduplication tandemdup duptandem "
    "tds td tdup",
    Sides.plus_plus: "h2hinv inv3 headtoheadinversion",
    Sides.minus_minus: "t2tinv inv5 tailtotailinversion",
    Sides.inversion: "inv inversion foldback foldbackinversion",
    Sides.unknown: "bnd breakend tra trans transloc translocation ctx itx interchromosomal",
    Sides.none: "ins insertion cnv loh sgl inf single dupint idup cpx complex rpl str",
}
_SIDES = {name: sides for sides, names in _NAMES.items() for name in names.split()}

UNKNOWN_CLASS = (
    "{} is no class of rearrangement. Use deletion, tandem-duplication, inversion or translocation"
)


def class_named(name: str) -> Sides | None:
    """What a class's name says. A subtype, as in `DEL:ME`, may follow it."""
    return _SIDES.get(loose(name), _SIDES.get(loose(name.partition(":")[0])))
