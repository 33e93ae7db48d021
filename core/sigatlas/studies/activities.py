"""The two tables that an association starts from: signatures' activities, and samples' traits."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from sigatlas.channels import SBS96
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.files import InputFile
from sigatlas.kernels import Floats
from sigatlas.names import loose, split, tidy
from sigatlas.reading.detecting import find_roles
from sigatlas.reading.exposures import Exposures, read_exposures
from sigatlas.reading.formats import SAMPLE
from sigatlas.reading.numbers import as_numbers, is_missing
from sigatlas.reading.sheets import ORGAN, SampleTable, read_sample_table
from sigatlas.studies.joining import Joiner
from sigatlas.studies.options import NONE
from sigatlas.tables import unescaped

COVARIATES = {
    "purity": "(tumou?r)?purity cpe (tumou?r)?cellularity aberrantcellfraction",
    "age": "(donor|patient)?age(at(initialpathologic)?diagnosis|years)? diagnosisage",
    "sex": "(donor|patient|reported)?(sex|gender)",
    "coverage": "(mean|average|avg|median)?(tumou?r)?(sequencing)?(coverage|depth)",
}
"""The paper's, with patterns for their headings."""

_SIGNATURE = re.compile(r"(?i:(SBS|DBS|ID|SV|RefSig|Sig(nature)?)[ _.]?)[\dA-Z]\w{0,5}|\w+_[A-Z]")
_FACT = re.compile(
    r".*(tmb|burden|load|mutations?|muts?|snvs?|total|rmse|error|cosine|similarity|ploidy|batch).*"
    r"|n|id"
)
_CANCER_TYPE = (
    f"{ORGAN} cancertype(acronym|detailed|abbreviation) (dcc)?project(id|code)? histology.* "
    "primary(site|disease|tumou?rlocation) disease(type)? cancer type study(id)? cohort group"
)
_SAMPLE = f"{SAMPLE} .*barcode .*submitterid id name"


def is_fact(heading: str) -> bool:
    """Whether a column of numbers is by its heading a covariate, a load or a fit's diagnostic."""
    return bool(_FACT.fullmatch(loose(heading)) or find_roles(COVARIATES, [loose(heading)]))


@dataclass(frozen=True)
class ActivityTable:
    file: str
    samples: list[str]
    names: list[str]
    values: Floats
    """(samples, signatures), in mutations."""
    totals: Floats
    """Each sample's, over all the table's signatures."""
    organs: list[str] | None = None
    ignored: list[str] = field(default_factory=list)
    """Its columns of numbers that are no signatures."""

    @cached_property
    def joiner(self) -> Joiner:
        return Joiner(self.samples)


def _labelled(file: InputFile, found: Exposures) -> tuple[list[str], list[str], Floats]:
    """The samples, the columns of numbers and their values, whichever way round they lie."""
    samples, names, values = found.samples, found.names, found.values
    if found.first_column:
        heading, samples = found.first_column
        if _SIGNATURE.fullmatch(heading):
            raise InputError(file.name, "it names no samples. Add a column headed 'sample'")
        names, values = [n for n in names if n != heading], values[:, np.array(names) != heading]
    is_catalogue = len(samples) == len(SBS96.labels) > len(set(samples))
    if is_catalogue or len(set(samples) & set(SBS96.labels)) > 1:
        problem = "this is a catalogue. Fit it first, and give the fit's exposures.tsv"
        raise InputError(file.name, problem)
    if all(map(_SIGNATURE.fullmatch, samples)) and not any(map(_SIGNATURE.fullmatch, names)):
        samples, names, values = names, samples, values.T
    if as_numbers(pl.Series(names, dtype=pl.String)).count():
        raise InputError(file.name, "the row above its numbers must be the header, and is not")
    if not all(samples):
        raise InputError(file.name, "a row has no sample")
    if repeated := sorted(name for name, times in Counter(samples).items() if times > 1):
        raise InputError(file.name, f"{listed(repeated)} is there twice")
    return list(map(unescaped, samples)), names, values


def read_activities(file: InputFile, subset: str | None = None) -> ActivityTable:
    """Where most columns are named like signatures, the others are taken for facts."""
    found = read_exposures(file)
    samples, headings, values = _labelled(file, found)
    names = [name for name in headings if _SIGNATURE.fullmatch(name)]
    if 2 * len(names) < len(headings) and len(names) < 3:
        names = [name for name in headings if not is_fact(name)]
    values = values[:, np.isin(headings, names)]
    totals = values.sum(axis=1)
    if not totals.any():
        raise InputError(file.name, "all its activities are 0")
    if totals.max() <= 1.05 or (totals.max() <= 105 and np.quantile(totals[totals > 0], 0.1) > 80):
        raise InputError(
            file.name,
            "these are shares, in which one signature's rise passes for the others' fall. Give "
            "mutations, as in a fit's exposures.tsv",
        )
    places = {loose(name): at for at, name in enumerate(names)}
    if unknown := [name for name in split(subset) if loose(name) not in places]:
        raise OptionError(f"subset: {file.name} has no {listed(unknown)}. It has {listed(names)}")
    kept = sorted({places[loose(name)] for name in split(subset)} or places.values())
    organs = found.organs if len(found.organs or ()) == len(samples) else None
    own, ignored = [names[at] for at in kept], [name for name in headings if name not in names]
    return ActivityTable(file.name, samples, own, values[:, kept], totals, organs, ignored)


@dataclass(frozen=True)
class Traits:
    """A table of samples, in the order of some other list of them."""

    file: str
    table: SampleTable
    places: list[int]
    """Each one's row, or -1."""

    @classmethod
    def read(cls, file: InputFile, joiner: Joiner) -> Self:
        table = read_sample_table(file, "it needs a column headed 'sample'", {}, _SAMPLE)
        seen: dict[str, list[str]] = {}
        for (line, cells), sample in zip(table.body, table.samples, strict=True):
            if seen.setdefault(sample, cells) != cells:
                problem = f"{sample} has a second row, which differs from its first"
                raise InputError(file.name, problem, line=line)
        return cls(file.name, table, joiner.require(file.name, table.samples))

    @cached_property
    def headings(self) -> list[str]:
        """With a blank over the samples."""
        return [tidy(name) * (at != self.table.place) for at, name in enumerate(self.table.header)]

    def find(self, name: str, option: str) -> str:
        alike = [each for each in self.headings if each and loose(each) == loose(name)]
        found = [each for each in alike if each == name] or alike
        if len(found) != 1:
            known = listed(list(filter(None, self.headings)), most=20)
            words = "several columns" if found else "no column"
            raise OptionError(f"{option}: {self.file} has {words} {listed([name])}. It has {known}")
        return found[0]

    def roles(self, patterns: dict[str, str]) -> dict[str, str]:
        found = find_roles(patterns, [loose(heading) for heading in self.headings])
        return {role: self.headings[at] for role, at in found.items()}

    def group(self, option: str | None) -> str | None:
        if option and option.lower() == NONE:
            return None
        return self.find(option, "group") if option else self.roles({"": _CANCER_TYPE}).get("")

    def groupings(self) -> list[str]:
        """The columns of text that split the samples into a few groups."""
        cells = {name: self.texts(name).drop_nulls() for name in self.headings if name}
        few = [name for name, own in cells.items() if 1 < own.n_unique() <= len(own) // 5]
        return [name for name in few if not (self.is_numeric(name) or is_fact(name))]

    def texts(self, heading: str) -> pl.Series:
        """Null where it is missing."""
        cells = pl.Series([*self.table.column(self.headings.index(heading)), ""], dtype=pl.String)
        cells = cells.gather(self.places)
        return cells.set(is_missing(cells), None)

    def is_numeric(self, heading: str) -> bool:
        cells = self.texts(heading).drop_nulls()
        return 2 * as_numbers(cells).count() > len(cells)

    def numbers(self, heading: str) -> Floats:
        """NaN where it is missing."""
        cells = self.texts(heading)
        values = as_numbers(cells)
        if (faulty := cells.is_not_null() & ~values.is_finite().fill_null(False)).any():
            row = faulty.arg_true()[0]
            problem = f"{heading} must be a number or NA, not {cells[row][:40]!r}"
            raise InputError(self.file, problem, line=self.table.lines[self.places[row]])
        return values.to_numpy()


def codes_of(cells: pl.Series) -> Floats:
    """Each category's number, whatever its letter case. NaN where it is missing."""
    words = cells.str.to_lowercase().replace({"m": "male", "f": "female"})
    return (words.rank("dense") - 1).cast(pl.Float64).to_numpy()


def groups_of(
    activities: ActivityTable, traits: Traits | None, option: str | None
) -> tuple[str, pl.Series] | None:
    """The heading and the cells of the column that gives each sample's cancer type."""
    if traits and (heading := traits.group(option)):
        return heading, traits.texts(heading)
    if option and option.lower() != NONE:
        raise OptionError("group names a column of the table of samples, and none was given")
    if activities.organs and not option:
        cells = pl.Series(activities.organs, dtype=pl.String)
        return f"the organs of {activities.file}", cells.set(is_missing(cells), None)
    return None
