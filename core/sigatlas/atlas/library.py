"""The atlas's data: the published sets, and its tables of statistics and annotations."""

import re
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import polars as pl
from pydantic import BaseModel

from sigatlas.atlas.clustering import Tree
from sigatlas.atlas.shapes import Treatment
from sigatlas.catalogue import Catalogue
from sigatlas.channels import ClassId
from sigatlas.errors import OptionError
from sigatlas.fitting.choosing import ORGAN_SET
from sigatlas.paths import SEED_DATA
from sigatlas.reading.matrix_values import read_counts
from sigatlas.reference.pack_sets import KNOCKOUTS, WithPacks, pack_of
from sigatlas.signatures import SignatureSet, load_set

REFERENCE_SET = "refsig-2020"
MUTAGENS = "mutagens-2019"

_Row = TypeVar("_Row", bound=BaseModel)
_TREATMENT = re.compile(r"(.+?)(?: \((.+)\)(.*))?")
_PCAWG_CATALOGUES = {"sbs96": "96", "dbs78": "dinucs", "id83": "indels"}


def bundled_table(name: str) -> bytes:
    return (SEED_DATA / f"atlas/{name}.tsv").read_bytes()


class Atlas:
    """It reads each thing once, so make a new one when a pack has been installed."""

    def __init__(
        self, source: WithPacks, read_table: Callable[[str], bytes] = bundled_table
    ) -> None:
        self.source, self.infos = source, source.sets()
        self.table = cache(
            lambda name: pl.read_csv(read_table(name), separator="\t", infer_schema_length=None)
        )
        self.newest_cosmic = next(info.id for info in self.infos if info.id.startswith("cosmic"))
        self.set = cache(self._set)
        self.tree = cache(lambda type_id: Tree(self.set(ORGAN_SET, type_id).profiles))
        self.groups = cache(self._groups)
        self.tumours = cache(self._tumours)
        self.treatment = cache(self._treatment)

    def _set(self, set_id: str, type_id: ClassId) -> SignatureSet:
        if (pack := pack_of(set_id, type_id)) and pack not in self.source.installed:
            raise OptionError(
                f"these signatures need the {pack} pack. Run: sigatlas data install {pack}"
            )
        return load_set(self.source, set_id, type_id)

    def sets(self, type_id: ClassId, *, superseded: bool = False) -> list[SignatureSet]:
        """Those that have this class. Of COSMIC's only the newest, unless `superseded`."""
        return [
            self.set(info.id, type_id)
            for info in self.infos
            if type_id in info.types
            and (superseded or info.id == self.newest_cosmic or not info.id.startswith("cosmic"))
        ]

    def rows(self, name: str, shape: type[_Row], **equal: object) -> list[_Row]:
        """The rows of a table that have these values. None matches any."""
        table = self.table(name)
        tests = [pl.col(key) == value for key, value in equal.items() if value is not None]
        return [shape(**row) for row in (table.filter(tests) if tests else table).to_dicts()]

    def _groups(self, type_id: ClassId) -> dict[str, list[int]]:
        """For each reference signature of 2020, the organ signatures' rows that it averages."""
        reference = self.set(REFERENCE_SET, type_id)
        return dict(
            zip(reference.names, self.tree(type_id).clades_like(reference.profiles), strict=True)
        )

    def _tumours(self, type_id: ClassId) -> Catalogue | None:
        if "pcawg" not in self.source.installed or type_id not in _PCAWG_CATALOGUES:
            return None
        files = self.source.packs.files("pcawg")
        return read_counts(files[f"WGS_PCAWG.{_PCAWG_CATALOGUES[type_id]}.csv"])

    def _treatment(self, set_id: str, name: str) -> Treatment | None:
        match = _TREATMENT.fullmatch(name)
        if set_id not in (MUTAGENS, KNOCKOUTS) or not match:
            return None
        compound, dose, rest = match.groups()
        known = self.table("compounds").filter(compound=compound).to_dicts()
        about = (
            known[0] if known else {"compound": name, "full_name": None, "family": "Gene knockouts"}
        )
        return Treatment(**about, dose=dose and dose.replace("uM", "µM"), s9="S9" in (rest or ""))
