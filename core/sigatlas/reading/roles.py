"""Which of a VCF's sample columns are tumours, and which are normals."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from sigatlas.errors import InputError, listed
from sigatlas.kernels import Ints
from sigatlas.reading.vcf_header import Header

_TUMOUR = re.compile(r"tumou?r|(^|[_.\-\d])T\d*($|[_.-])|^TCGA-\w\w-\w{4}-0\d", re.I)
_NORMAL = re.compile(r"normal|germline|^TCGA-\w\w-\w{4}-1\d", re.I)
# These mark a normal only beside a column that is marked as a tumour.
_PAIRED_NORMAL = re.compile(r"blood|control|(^|[_.\-\d])N\d*($|[_.-])", re.I)
_ASK = "Name the tumour with the tumour option, or the normal with the normal option"


@dataclass(frozen=True)
class Roles:
    tumours: list[int]
    normals: list[int]
    evidence: str


@dataclass(frozen=True)
class Carriers:
    """How the passing variants are shared between the columns."""

    carried: Ints
    """For each column, how many it carries."""
    private: Ints
    """For each column, how many no other carries."""
    by_all: int
    by_any: int


def assign_roles(
    file: str,
    header: Header,
    columns: list[str],
    carriers: Callable[[], Carriers],
    *,
    tumour: list[str],
    normal: list[str],
) -> Roles:
    """Options decide first, then the header, then the columns' names, and last their calls."""
    everyone = set(range(len(columns)))
    tumours, normals = _among(columns, tumour), _among(columns, normal)
    for asked, found in ((tumour, tumours), (normal, normals)):
        if asked and not found and len(columns) > 1:
            raise InputError(file, f"it has no column {listed(asked)}. It has {listed(columns)}")
    if tumours & normals:
        raise InputError(file, "a column was named as both tumour and normal")
    chosen = bool(tumours or normals)

    stated = _among(columns, header.named("tumour") | {"TUMOR", "TUMOUR"})
    known = tumours or stated
    is_pair = len(columns) == 2 and len(known) == 1 and len(stated) < 2
    sources = {
        "the options": normals,
        "the header": _among(columns, header.named("normal") | {"NORMAL"}) - tumours,
        "the column names": _normals_by_name(columns) - tumours - stated,
        "the tumour's name": everyone - known if is_pair else set(),
    }
    source = next((name for name, found in sources.items() if found), "the header")
    normals = sources[source]
    if not (known or normals) and len(columns) > 1:
        normals, source = _normals_by_calls(file, columns, carriers()), "their genotypes and depths"
    tumours = tumours or everyone - normals
    if not tumours:
        raise InputError(file, f"it has no tumour, only the normal {listed(columns)}. {_ASK}")
    for index in () if chosen else sorted(normals):
        _check_normal(file, columns[index], carriers(), index)

    evidence = f"Tumour: {listed([columns[index] for index in sorted(tumours)])}"
    if normals:
        evidence += f"; normal: {listed([columns[index] for index in sorted(normals)])}"
    if len(columns) > 1:
        evidence += f" (from {'the options' if chosen else source})"
    return Roles(sorted(tumours), sorted(normals), evidence)


def _among(columns: list[str], names: Collection[str]) -> set[int]:
    """The columns with these names. Letter case matters only where it tells columns apart."""
    folded = {name.casefold() for name in names}
    exact = {index for index, column in enumerate(columns) if column in names}
    return exact or {index for index, column in enumerate(columns) if column.casefold() in folded}


def _normals_by_name(columns: list[str]) -> set[int]:
    paired = any(_TUMOUR.search(column) for column in columns)

    def is_normal(column: str) -> bool:
        if _NORMAL.search(column):
            return not re.search("tumou?r", column, re.I)
        return paired and bool(_PAIRED_NORMAL.search(column)) and not _TUMOUR.search(column)

    normals = {index for index, column in enumerate(columns) if is_normal(column)}
    return normals if len(normals) < len(columns) else set()


def _normals_by_calls(file: str, columns: list[str], calls: Carriers) -> set[int]:
    """The normal of a somatic VCF carries little, and next to nothing of its own."""
    least = int(np.argmin(calls.carried))
    lacks_private = calls.private[least] <= 0.1 * calls.carried[least]
    if len(columns) == 2 and lacks_private and calls.carried[least] <= 0.1 * calls.by_any:
        return {least}
    if calls.by_all > 0.5 * calls.by_any or (len(columns) == 2 and lacks_private):
        raise InputError(
            file,
            f"{listed(columns)} share many variants, and nothing says whether one is a normal. "
            f"{_ASK}. If there is no normal, name them all as tumours",
        )
    return set()


def _check_normal(file: str, name: str, calls: Carriers, index: int) -> None:
    """A matched normal has next to nothing that its tumour lacks."""
    private = calls.private[index]
    if private > max(0.5 * calls.carried[index], 0.05 * calls.by_any, 9):
        raise InputError(
            file,
            f"{name} is labelled like a normal, but {private:,} variants are its alone. It may be "
            f"a sample in its own right, or the columns may be swapped. {_ASK}",
        )
