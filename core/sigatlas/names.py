"""Names as users type them."""

import re
from collections.abc import Iterable

from sigatlas import limits

_EXTENSIONS = re.compile(
    r"(\.(vcf|maf|bedpe|seg|tsv|csv|txt|xlsx|zip|tar|tgz|fa|fasta|fna|2bit))?(\.b?gz)?$", re.I
)


def loose(name: str) -> str:
    """A key under which `RefSig 3`, `refsig_3` and `RefSig3` are one name."""
    return re.sub(r"[\W_]+", "", name).casefold().replace("\N{GREEK SMALL LETTER MU}", "u")


def tidy(name: str) -> str:
    """A name that is safe as one cell of a table: printable, on one line, and of bounded length."""
    if not name.isprintable():
        name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name.strip()[: limits.NAME_LENGTH]


def stem(file_name: str) -> str:
    """A file's name less its folders and known extensions: `a/P1.T1.vcf.gz` gives `P1.T1`."""
    base = file_name.rpartition("/")[2]
    return _EXTENSIONS.sub("", base, count=1) or base


def relative(path: str) -> str:
    """A file's name with its folders, as text. It never leads anywhere on this machine."""
    parts = [part for part in re.split(r"[/\\]", path) if part not in ("", ".", "..")]
    return tidy("/".join(parts)[-limits.NAME_LENGTH :])


def distinct(names: Iterable[str]) -> list[str]:
    """Number the repeats, as `T1`, `T1 (2)`, without taking a name that another has."""
    names = list(names)
    taken = set(names)
    copies: dict[str, int] = {}
    result = []
    for name in names:
        new = name
        while name in copies and new in taken:
            copies[name] += 1
            new = f"{name} ({copies[name]})"
        copies.setdefault(name, 1)
        taken.add(new)
        result.append(new)
    return result


def split(names: str | None) -> list[str]:
    """The names in an option's comma-separated list."""
    return [name.strip() for name in (names or "").split(",") if name.strip()]
