"""Channel labels, as other tools spell them."""

import re
from functools import cache

from sigatlas.channels import CLASSES, SBS96, MutationClass

_PUNCTUATION = re.compile(r"[^A-Z0-9]+")
_LOOKS_LIKE_A_LABEL = re.compile(r"[ACGTN]\]?>[ACGTN]|:(DEL|INS):|CLUSTERED_", re.IGNORECASE)


def _key(label: str) -> str:
    # R turns every mark into a dot, and puts an X before a leading digit.
    return _PUNCTUATION.sub(".", label.upper()).strip(".").removeprefix("X")


@cache
def _channels() -> dict[str, tuple[MutationClass, int]]:
    known: dict[str, tuple[MutationClass, int]] = {}
    for mutation_class in CLASSES.values():
        for index, label in enumerate(mutation_class.labels):
            spellings = [label]
            if mutation_class is SBS96:
                left, ref, alt, right = tuple(label[::2])
                context, change = left + ref + right, f"{ref}>{alt}"
                spellings += [
                    f"{context}>{left}{alt}{right}",
                    f"{change} {context}",
                    f"{context} {change}",
                    f"{context}>{alt}",
                    context + alt,
                ]
            known |= {_key(spelling): (mutation_class, index) for spelling in spellings}
    return known


def channel_of(label: str) -> tuple[MutationClass, int] | None:
    """The class and index that a label names. A label in two cells is given joined by a space."""
    return _channels().get(_key(label)) if len(label) < 40 else None


def looks_like_label(text: str) -> bool:
    """Whether a heading was meant as a channel, so that ignoring it would lose mutations."""
    return bool(_LOOKS_LIKE_A_LABEL.search(text))
