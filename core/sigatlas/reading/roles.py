"""Which of a VCF's sample columns are tumours, and which are normals."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass

from sigatlas.errors import InputError, listed
from sigatlas.kernels import Ints
from sigatlas.reading.vcf_header import Header

_TUMOUR = re.compile(r"tumou?r|(^|[_.\-\d])T\d*($|[_.-])|^TCGA-\w\w-\w{4}-0\d", re.I)
_NORMAL = re.compile(r"normal|germline|^TCGA-\w\w-\w{4}-1\d", re.I)
# These mark a normal only beside a column that is marked as a tumour.
_PAIRED_NORMAL = re.compile(r"blood|control|(^|[_.\-\d])N\d*($|[_.-])", re.I)
_FEW = 9
_ASK = "Name the normal with the normal option or, if there is none, list every column in tumour"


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
    total: int
    """How many any column carries."""

    def could_be_normal(self, column: int, *, share: float = 0.1) -> bool:
        """A matched normal has next to nothing that its tumour lacks."""
        noise = min(_FEW, 0.02 * self.total)
        return bool(self.private[column] <= max(share * self.carried[column], noise))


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
    tumours, chosen_normals = among(columns, tumour), among(columns, normal)
    if tumour and not tumours:
        raise InputError(file, f"it has no column {listed(tumour)}. It has {listed(columns)}")
    if normal and not chosen_normals and len(columns) > 1:
        raise InputError(file, f"it has no column {listed(normal)}. It has {listed(columns)}")
    if tumours & chosen_normals:
        raise InputError(file, "a column was named as both tumour and normal")

    stated_tumours = among(columns, header.named["tumour"])
    stated = among(columns, header.named["normal"]) - tumours - chosen_normals
    named = set() if normal else _normals_by_name(columns) - tumours - stated_tumours - stated
    # A label is questioned if the calls speak against it, and a mere name sooner than the header.
    for column in sorted(stated | named) if len(columns) > 1 else ():
        calls, share = carriers(), 0.5 if column in stated else 0.1
        if calls.private[column] > _FEW and not calls.could_be_normal(column, share=share):
            raise InputError(
                file,
                f"{columns[column]} is labelled like a normal, but {calls.private[column]:,} "
                f"variants are its alone. It may be a tumour, or the columns may be swapped. "
                + _ASK,
            )
    sources = {"the options": chosen_normals, "the header": stated, "the column names": named}
    labelled = chosen_normals | stated | named
    # A mark that every column has, such as a patient's id of T12, tells nothing.
    marked = {index for index, name in enumerate(columns) if _TUMOUR.search(name)}
    known = tumours or stated_tumours | (marked if len(marked) < len(columns) else set())
    unlabelled = set(range(len(columns))) - known - labelled
    if not labelled and len(columns) > 1:
        sources["the calls"] = _normals_by_calls(file, columns, carriers(), unlabelled)
    elif known and unlabelled and not (tumour or normal):
        _question(file, columns, carriers(), unlabelled, least=_FEW + 1)
    normals: set[int] = set().union(*sources.values())
    tumours = tumours or set(range(len(columns))) - normals
    if not tumours:
        raise InputError(file, f"it has no tumour, only the normal {listed(columns)}. {_ASK}")

    evidence = f"Tumour: {listed([columns[index] for index in sorted(tumours)])}"
    if normals:
        source = " and ".join(name for name, found in sources.items() if found)
        evidence += f"; normal: {listed([columns[i] for i in sorted(normals)])} (from {source})"
    return Roles(sorted(tumours), sorted(normals), evidence)


def among(columns: list[str], names: Collection[str]) -> set[int]:
    """The columns with these names. Letter case matters only where it tells columns apart."""
    exact = set(columns) & set(names)
    folded = {name.casefold() for name in names if name not in exact}
    return {i for i, column in enumerate(columns) if column in exact or column.casefold() in folded}


def _normals_by_name(columns: list[str]) -> set[int]:
    paired = any(_TUMOUR.search(column) for column in columns)

    def is_normal(column: str) -> bool:
        if _NORMAL.search(column):
            return not re.search("tumou?r", column, re.I)
        return paired and bool(_PAIRED_NORMAL.search(column)) and not _TUMOUR.search(column)

    normals = {index for index, column in enumerate(columns) if is_normal(column)}
    return normals if len(normals) < len(columns) else set()


def _normals_by_calls(
    file: str, columns: list[str], calls: Carriers, unlabelled: set[int]
) -> set[int]:
    """Where nothing is labelled as a normal."""
    suspects = sorted(filter(calls.could_be_normal, unlabelled))
    is_pair = len(columns) == 2
    if len(unlabelled) == 1:
        # Beside several tumours, a column with nothing at all is one more, with no mutations.
        return {each for each in suspects if is_pair or calls.carried[each]}
    nearly_empty = [each for each in suspects if calls.carried[each] <= 0.1 * calls.total]
    if is_pair and nearly_empty:
        return {nearly_empty[-1]}
    _question(file, columns, calls, unlabelled, least=0 if is_pair else _FEW + 1)
    return set()


def _question(
    file: str, columns: list[str], calls: Carriers, unlabelled: set[int], *, least: int
) -> None:
    """Refuse if a column that carries at `least` so many variants may be a normal."""
    for each in sorted(unlabelled):
        if calls.carried[each] >= least and calls.could_be_normal(each):
            raise InputError(
                file,
                f"{columns[each]} has next to no variants of its own, and nothing says whether it "
                f"is a normal. {_ASK}",
            )
