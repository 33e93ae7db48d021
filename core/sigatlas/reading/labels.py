"""Channel labels, as other tools spell them."""

import re
from functools import cache

from sigatlas.channels import DBS78, ID83, SBS96, SV32, MutationClass

_PUNCTUATION = re.compile(r"[^A-Z0-9]+")
_LOOKS_LIKE_A_LABEL = re.compile(r"[ACGTN]\]?>[ACGTN]|:(DEL|INS):|CLUSTERED_", re.IGNORECASE)
_COMPLEMENT = str.maketrans("ACGT", "TGCA")


def _key(label: str) -> str:
    # R turns every mark into a dot, and puts an X before a leading digit.
    return _PUNCTUATION.sub(".", label.upper()).strip(".").removeprefix("X")


def _both_strands(ref: str, alt: str) -> list[tuple[str, str]]:
    return [(ref, alt), (ref.translate(_COMPLEMENT)[::-1], alt.translate(_COMPLEMENT)[::-1])]


def _substitution(label: str) -> list[str]:
    left, ref, alt, right = tuple(label[::2])
    context = left + ref + right
    spellings = [context + alt, f"{ref}{alt} {left}.{right}"]
    for before, after in _both_strands(context, left + alt + right):
        change = f"{before[1]}>{after[1]}"
        spellings += [
            f"{before[0]}[{change}]{before[2]}",
            f"{before}>{after}",
            f"{before}>{after[1]}",
            f"{change} {before}",
            f"{before} {change}",
        ]
    return spellings


def _doublet(label: str) -> list[str]:
    return [label.replace(">", ""), *(f"{a}>{b}" for a, b in _both_strands(*label.split(">")))]


def _indel(label: str) -> list[str]:
    """Also PCAWG's and ICAMS's, and MutationalPatterns', which counts a deleted copy."""
    length, event, sort, size = label.split(":")
    subtype = {"R": "repeats", "M": "MH"}.get(sort, sort)
    return [label, f"{event} {subtype} {length} {size}", _indel_in_words(label)]


def _indel_in_words(label: str) -> str:
    length, event, sort, size = label.split(":")
    word = {"Del": "deletion", "Ins": "insertion"}[event]
    number = int(size) + (event == "Del" and sort != "M")
    what = sort if length == "1" else f"{length}+bp" if length == "5" else f"{length}bp"
    return f"{what}_{word}{'_with_microhomology' * (sort == 'M')}_{number}{'+' * (size == '5')}"


def labels_for(tool: str, mutation_class: MutationClass) -> dict[str, int]:
    """The labels that another tool needs, in its order, and the channel of each."""
    found = {label: at for at, label in enumerate(mutation_class.labels)}
    if tool == "sigprofiler" and mutation_class is SBS96:
        return dict(sorted(found.items()))
    if tool == "mutationalpatterns" and mutation_class is DBS78:
        return {label.replace(">", "_"): at for label, at in found.items()}
    if tool == "mutationalpatterns" and mutation_class is ID83:
        return {_indel_in_words(label): at for label, at in found.items()}
    return found


def _rearrangement(label: str) -> list[str]:
    sizes = {label, label.replace("1Mb-10Mb", "1-10Mb")}
    return [each.replace("non-", non) for each in sizes for non in ("non-", "non", "un")]


@cache
def _channels() -> dict[str, dict[str, int]]:
    known: dict[str, dict[str, int]] = {}
    spellers = (_substitution, _doublet, _indel, _rearrangement)
    for mutation_class, spell in zip((SBS96, DBS78, ID83, SV32), spellers, strict=True):
        for index, label in enumerate(mutation_class.labels):
            for spelling in spell(label):
                known.setdefault(_key(spelling), {})[mutation_class.id] = index
    return known


def channel_of(label: str) -> dict[str, int]:
    """The index that a label names in each class: `ACCA` has one in two.

    A label in several cells is given joined by spaces.
    """
    return _channels().get(_key(label), {}) if len(label) < 50 else {}


def looks_like_label(text: str) -> bool:
    """Whether a heading was meant as a channel, so that ignoring it would lose mutations."""
    return bool(_LOOKS_LIKE_A_LABEL.search(text))
