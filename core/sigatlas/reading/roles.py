"""Which of a VCF's sample columns are tumours, and which are normals."""

import re
from collections.abc import Callable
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

    def among(names: list[str] | set[str]) -> list[int]:
        exact = [index for index, column in enumerate(columns) if column in names]
        folded = {name.casefold() for name in names}
        return exact or [i for i, column in enumerate(columns) if column.casefold() in folded]

    tumours, normals = among(tumour), among(normal)
    for asked, found in ((tumour, tumours), (normal, normals)):
        if asked and not found and len(columns) > 1:
            raise InputError(file, f"it has no column {listed(asked)}. It has {listed(columns)}")
    if set(tumours) & set(normals):
        raise InputError(file, "a column was named as both tumour and normal")

    stated_tumours = among(header.named("tumour") | {"TUMOR", "TUMOUR"})
    stated_normals = among(header.named("normal") | {"NORMAL"})
    chosen = bool(tumours or normals)
    source = "the options" if chosen else "the header"
    if not chosen and not stated_normals and len(columns) > 1:
        normals = [index for index in _normals_by_name(columns) if index not in stated_tumours]
        source = "the column names" if normals else source
    normals = normals or [index for index in stated_normals if index not in tumours]
    if tumours and not normals:
        normals = [index for index in _normals_by_name(columns) if index not in tumours]
    others = [index for index in range(len(columns)) if index not in normals]
    tumours = tumours or [index for index in stated_tumours if index in others]
    if len(columns) == 2 and len(tumours) == 1 and not normals:
        normals = [index for index in others if index not in tumours + stated_tumours]
    if not tumours and not normals and len(columns) > 1:
        normals, source = _normals_by_calls(file, columns, carriers()), "their genotypes and depths"
    # A header may name only the first of a patient's tumours.
    if not tumour and not (tumours and columns[tumours[0]].upper() in ("TUMOR", "TUMOUR")):
        tumours = [index for index in range(len(columns)) if index not in normals]
    tumours = tumours or others
    if not tumours:
        raise InputError(file, f"it has no tumour, only the normal {listed(columns)}. {_ASK}")

    if not chosen and len(normals) == 1 and len(tumours) == 1:
        _check_not_swapped(file, columns, carriers(), tumours[0], normals[0])
    evidence = f"Tumour: {listed([columns[index] for index in tumours])}"
    if normals:
        evidence += f"; normal: {listed([columns[index] for index in normals])}"
    return Roles(tumours, normals, evidence + (f" (from {source})" if len(columns) > 1 else ""))


def _normals_by_name(columns: list[str]) -> list[int]:
    paired = any(_TUMOUR.search(column) for column in columns)

    def is_normal(column: str) -> bool:
        if _NORMAL.search(column):
            return not re.search("tumou?r", column, re.I)
        return paired and bool(_PAIRED_NORMAL.search(column)) and not _TUMOUR.search(column)

    normals = [index for index, column in enumerate(columns) if is_normal(column)]
    return normals if len(normals) < len(columns) else []


def _normals_by_calls(file: str, columns: list[str], calls: Carriers) -> list[int]:
    """The normal of a somatic VCF carries little, and next to nothing of its own."""
    least = int(np.argmin(calls.carried))
    lacks_private = calls.private[least] <= 0.1 * calls.carried[least]
    if len(columns) == 2 and lacks_private and calls.carried[least] <= 0.1 * calls.by_any:
        return [least]
    if calls.by_all > 0.5 * calls.by_any or (len(columns) == 2 and lacks_private):
        raise InputError(
            file,
            f"{listed(columns)} share many variants, and nothing says whether one is a normal. "
            f"{_ASK}. If there is no normal, name them all as tumours",
        )
    return []


def _check_not_swapped(
    file: str, columns: list[str], calls: Carriers, tumour: int, normal: int
) -> None:
    if calls.private[normal] > max(0.8 * calls.by_any, 9):
        raise InputError(
            file,
            f"{columns[normal]} is labelled as the normal, but it carries the variants and "
            f"{columns[tumour]} does not. The columns look swapped. {_ASK}",
        )
