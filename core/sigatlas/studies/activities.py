"""The two tables that an association starts from: signatures' activities, and samples' traits."""

from dataclasses import dataclass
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
from sigatlas.reading.exposures import read_exposures
from sigatlas.reading.numbers import as_numbers, is_missing
from sigatlas.reading.sheets import SampleTable, organ_heading, read_sample_table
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

_SIGNATURE = r"(?i)^(SBS|DBS|ID|SV|RefSig|Signature)[ _.]?\w{1,4}$"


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

    @cached_property
    def joiner(self) -> Joiner:
        return Joiner(self.samples)


def read_activities(file: InputFile, subset: str | None = None) -> ActivityTable:
    found = read_exposures(file)
    samples, names, values = list(map(unescaped, found.samples)), found.names, found.values
    if len(set(samples) & set(SBS96.labels)) > 1 or values.shape[0] == len(SBS96.labels) > len(
        set(samples)
    ):
        problem = "this is a catalogue. Fit it first, and give the fit's exposures.tsv"
        raise InputError(file.name, problem)
    is_down = pl.Series(samples).str.contains(_SIGNATURE).all()
    if is_down and not pl.Series(names).str.contains(_SIGNATURE).any():
        samples, names, values = names, samples, values.T
    if len(set(samples)) < len(samples):
        repeated = pl.Series(samples).filter(pl.Series(samples).is_duplicated()).unique().sort()
        raise InputError(file.name, f"{listed(repeated.to_list())} is there twice")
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
    organs = None if is_down else found.organs
    return ActivityTable(
        file.name, samples, [names[at] for at in kept], values[:, kept], totals, organs
    )


@dataclass(frozen=True)
class Traits:
    """A table of samples, in the order of some other list of them."""

    file: str
    table: SampleTable
    places: list[int]
    """Each one's row, or -1."""

    @classmethod
    def read(cls, file: InputFile, joiner: Joiner) -> Self:
        table = read_sample_table(file, "it needs a column headed 'sample'", {})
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
        return self.find(option, "group") if option else organ_heading(self.headings)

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
