"""A table of HRDetect's features, with a row for each sample and any of them in columns."""

import math
import re
from dataclasses import dataclass, field

from sigatlas import limits
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile
from sigatlas.hrdetect.model import FEATURES, LOH, SHARE
from sigatlas.names import loose
from sigatlas.reading.detecting import find_roles
from sigatlas.reading.numbers import is_blank
from sigatlas.reading.sheets import ORGAN, SampleTable, read_sample_table

# Davies et al. head the substitution signatures e.3 and e.8.
_FEATURES = {
    "del.mh.prop": "delmhprop(ortion)?",
    "SNV3": "snv3 sbs3 refsig3 signature3 e3",
    "SV3": "sv3 rs3 refsigr3",
    "SV5": "sv5 rs5",
    "hrd": "hrd hrdloh(index)? hrdindex",
    "SNV8": "snv8 sbs8 refsig8 signature8 e8",
}
_COUNTS = {f"del.{sort}.count": f"del{sort}(count)?" for sort in ("mh", "rep", "none")}
_GROUPED = r"^[1-9]\d{0,2}([,.]\d{3})+$"
_MOST = {each.name: limits.MUTATIONS for each in FEATURES} | {
    FEATURES[at].name: FEATURES[at].most for at in (SHARE, LOH)
}


@dataclass
class Given:
    features: dict[str, float] = field(default_factory=dict)
    deletions: list[int] | None = None
    organ: str = ""


@dataclass(frozen=True)
class FeatureTable:
    samples: dict[str, Given]
    used: list[str]
    ignored: list[str]
    """These two are headings."""


def read_features(file: InputFile) -> FeatureTable:
    patterns = _FEATURES | _COUNTS
    wanted = f"a column headed 'sample', and any of {', '.join(patterns)}"
    table = read_sample_table(file, f"a table of features needs {wanted}", patterns)
    keys = [loose(heading) for heading in table.header]
    places = find_roles(patterns, keys)
    for name in places:
        if sum(bool(find_roles({name: patterns[name]}, [key])) for key in keys) > 1:
            raise InputError(file.name, f"two columns give {name}. Remove one")
    if 0 < len(places.keys() & _COUNTS) < len(_COUNTS):
        raise InputError(file.name, f"deletions need all three of {', '.join(_COUNTS)}")
    has_commas = any("," in cell for at in places.values() for cell in table.column(at))
    columns = {name: _numbers(file, table, name, at, has_commas) for name, at in places.items()}
    _check_meaning(file, table, columns)
    organ = find_roles({"organ": ORGAN}, keys)
    organs = table.column(organ["organ"]) if organ else [""] * len(table.samples)

    found: dict[str, Given] = {}
    for row, (sample, line) in enumerate(zip(table.samples, table.lines, strict=True)):
        if sample in found:
            raise InputError(file.name, f"{listed([sample])} has a second row", line=line)
        values = {name: cells[row] for name, cells in columns.items() if not math.isnan(cells[row])}
        counts = [int(values.pop(name)) for name in _COUNTS if name in values]
        if 0 < len(counts) < len(_COUNTS):
            raise InputError(file.name, "give all three counts of deletions, or none", line=line)
        share = values.pop("del.mh.prop", None) if counts else None
        if share is not None and abs(share * sum(counts) - counts[0]) > 0.0051 * sum(counts):
            raise InputError(file.name, "del.mh.prop disagrees with the counts", line=line)
        found[sample] = Given(values, counts or None, organs[row])
    if not found:
        raise InputError(file.name, "it has no rows below its header")
    used = sorted([*places.values(), *organ.values()])
    rest = [h for at, h in enumerate(table.header) if h.strip() and at not in (*used, table.place)]
    return FeatureTable(found, [table.header[at] for at in used], rest)


def _check_meaning(file: InputFile, table: SampleTable, columns: dict[str, list[float]]) -> None:
    """Other tools' tables have these headings over other quantities."""
    for pair, least in ((("SNV3", "SNV8"), 3), (("SV3", "SV5"), 1)):
        if values := [x for name in pair for x in columns.get(name, ()) if not math.isnan(x)]:
            if 0.001 < max(values) <= least and any(value % 1 for value in values):
                problem = f"{' and '.join(pair)} look like shares or standardised values"
                raise InputError(file.name, f"{problem}. Give them as numbers of mutations")
            break
    keys = {loose(heading) for heading in table.header}
    if "hrd" in keys and keys & {"loh", "lst", "tai", "ntai", "telomericai"}:
        problem = "beside LOH, LST or TAI, HRD may be their sum. Keep the LOH count alone, as hrd"
        raise InputError(file.name, problem)
    if totals := [name for name in table.samples if loose(name) in ("total", "sum", "mean")]:
        raise InputError(file.name, f"the row {totals[0]} is no sample. Remove it")


def _numbers(
    file: InputFile, table: SampleTable, name: str, at: int, has_commas: bool
) -> list[float]:
    values = []
    for line, cell in zip(table.lines, table.column(at), strict=True):
        try:
            values.append(math.nan if is_blank(cell) else _number(cell, name, has_commas))
        except ValueError as error:
            problem = f"{table.header[at]} is {listed([cell])}: {error}"
            raise InputError(file.name, problem, line=line) from None
    return values


def _number(cell: str, name: str, has_commas: bool) -> float:
    most = _MOST.get(name, limits.MUTATIONS)
    if most > 1_000 and (has_commas or name in _COUNTS) and re.search(_GROUPED, cell):
        raise ValueError("that may be thousands or a fraction. Save it with no such mark")
    is_percentage = most == 1 and cell.endswith("%")
    try:
        value = float(cell.replace(",", ".").removesuffix("%" * is_percentage))
    except ValueError:
        raise ValueError("it must be a number or NA") from None
    value /= 100 if is_percentage else 1
    if not 0 <= value <= most:
        raise ValueError(f"it must be from 0 to {most:,}, and not standardised")
    if name in (*_COUNTS, "hrd") and value % 1:
        raise ValueError("it must be a whole number")
    return value
