"""The mutation classes: their channels, in the order of every array, file and figure.

Labels are COSMIC's. A substitution is named from the strand that holds its pyrimidine.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Literal

BASES = "ACGT"
"""A base's code is its index here. Its complement is 3 minus that."""
UNKNOWN_BASE = 4

ClassId = Literal["sbs96", "dbs78", "id83", "sv32"]


@dataclass(frozen=True)
class Group:
    """Channels that share a colour and a heading in the conventional plot."""

    title: str
    colour: str
    labels: tuple[str, ...]
    ticks: tuple[str, ...]


@dataclass(frozen=True)
class MutationClass:
    id: ClassId
    description: str
    groups: tuple[Group, ...]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(label for group in self.groups for label in group.labels)

    def __repr__(self) -> str:
        return self.id.upper()


def _substitutions() -> tuple[Group, ...]:
    colours = {
        "C>A": "#03bcee", "C>G": "#010101", "C>T": "#e32926",
        "T>A": "#b5b3b4", "T>C": "#a1ce63", "T>G": "#ebb6b4",
    }  # fmt: skip
    flanks = list(product(BASES, BASES))
    return tuple(
        Group(
            change,
            colour,
            tuple(f"{left}[{change}]{right}" for left, right in flanks),
            tuple(f"{left}{change[0]}{right}" for left, right in flanks),
        )
        for change, colour in colours.items()
    )


def _doublets() -> tuple[Group, ...]:
    colours = {
        "AC": "#03bdef", "AT": "#0366cc", "CC": "#a2cf63", "CG": "#016601", "CT": "#ff9999",
        "GC": "#e42926", "TA": "#ffb266", "TC": "#ff8001", "TG": "#cc99ff", "TT": "#4c0199",
    }  # fmt: skip
    # A palindrome reads the same on both strands, so six of its nine changes are distinct.
    palindromes = {
        "AT": "CA CC CG GA GC TA", "CG": "AT GC GT TA TC TT",
        "GC": "AA AG AT CA CG TA", "TA": "AT CG CT GC GG GT",
    }  # fmt: skip
    groups = []
    for ref, colour in colours.items():
        both_changed = [a + b for a, b in product(BASES, BASES) if a != ref[0] and b != ref[1]]
        alts = tuple(palindromes[ref].split() if ref in palindromes else both_changed)
        groups.append(Group(f"{ref}>", colour, tuple(f"{ref}>{alt}" for alt in alts), alts))
    return tuple(groups)


def _indels() -> tuple[Group, ...]:
    colours = {
        "1:Del:C": "#fdbe6f", "1:Del:T": "#ff8002", "1:Ins:C": "#b0dd8b", "1:Ins:T": "#36a12e",
        "2:Del:R": "#fdcab5", "3:Del:R": "#fc8a6a", "4:Del:R": "#f14432", "5:Del:R": "#bc191a",
        "2:Ins:R": "#d0e1f2", "3:Ins:R": "#94c4df", "4:Ins:R": "#4a98c9", "5:Ins:R": "#1764ab",
        "2:Del:M": "#e2e2ef", "3:Del:M": "#b6b6d8", "4:Del:M": "#8683bd", "5:Del:M": "#62409b",
    }  # fmt: skip
    groups = []
    for prefix, colour in colours.items():
        length, event, context = prefix.split(":")
        sizes = range(1, int(length) + (length == "5")) if context == "M" else range(6)
        # COSMIC's plots count the deleted copy among a deletion's repeats. Its labels do not.
        shift = event == "Del" and context != "M"
        ticks = tuple(f"{size + shift}{'+' * (size == 5)}" for size in sizes)
        what = context if length == "1" else length + "+" * (length == "5")
        title = f"M{what}" if context == "M" else f"{event} {what}"
        groups.append(Group(title, colour, tuple(f"{prefix}:{size}" for size in sizes), ticks))
    return tuple(groups)


def _rearrangements() -> tuple[Group, ...]:
    colours = {"del": "#e31a1c", "tds": "#33a02c", "inv": "#1f78b4", "trans": "#984ea3"}
    sizes = ("1-10Kb", "10-100Kb", "100Kb-1Mb", "1Mb-10Mb", ">10Mb")
    groups = []
    for place, (event, colour) in product(("clustered", "non-clustered"), colours.items()):
        prefix = f"{place}_{event}"
        if event == "trans":
            groups.append(Group("tr", colour, (prefix,), ("",)))
        else:
            labels = tuple(f"{prefix}_{size}" for size in sizes)
            groups.append(Group(f"{place} {event}", colour, labels, sizes))
    return tuple(groups)


SBS96 = MutationClass("sbs96", "single-base substitutions", _substitutions())
DBS78 = MutationClass("dbs78", "doublet substitutions", _doublets())
ID83 = MutationClass("id83", "small insertions and deletions", _indels())
SV32 = MutationClass("sv32", "rearrangements", _rearrangements())
CLASSES: dict[str, MutationClass] = {each.id: each for each in (SBS96, DBS78, ID83, SV32)}
SMALL_CLASSES: list[str] = [SBS96.id, DBS78.id, ID83.id]
