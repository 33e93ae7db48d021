"""The data that ships in `seed_data/`: signatures, organs and trinucleotide counts."""

import csv
import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from sigatlas.channels import SBS96, ClassId
from sigatlas.errors import OptionError, listed
from sigatlas.files import InputFile
from sigatlas.kernels import Floats
from sigatlas.names import loose, split
from sigatlas.paths import SEED_DATA
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.signatures import SetInfo, Signature, SignatureSet

_ADJECTIVES = {
    "ovarian": "ovary", "pancreatic": "pancreas", "cervical": "cervix", "gastric": "stomach",
    "uterine": "uterus", "endometrial": "uterus", "esophageal": "esophagus", "colon": "colorectal",
}  # fmt: skip


def _rows(name: str) -> list[dict[str, str]]:
    with (SEED_DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


class Bundled:
    """The `SignatureSource` that needs no database."""

    def sets(self) -> list[SetInfo]:
        return [SetInfo(**each) for each in json.loads((SEED_DATA / "sets.json").read_bytes())]

    def load(self, info: SetInfo, type_id: ClassId) -> SignatureSet:
        found = read_signatures(InputFile.at(SEED_DATA / f"signatures/{info.id}.{type_id}.tsv"))
        if not info.reference_set:
            return replace(found, info=info)
        shares: dict[str, dict[str, float]] = {name: {} for name in found.names}
        for row in _rows(f"signatures/{info.id}.{type_id}.conversion.tsv"):
            shares[row["signature"]][row["reference"]] = float(row["share"])
        members = [Signature(name, organ_in(name), shares[name]) for name in found.names]
        return replace(found, info=info, members=members)


@dataclass(frozen=True)
class Organ:
    name: str
    """Signal's name of 2020."""
    title: str
    signal_2022: str | None
    pcawg: list[str]
    tcga: list[str]


@cache
def organs() -> list[Organ]:
    return [
        Organ(r["name"], r["title"], r["signal_2022"] or None, split(r["pcawg"]), split(r["tcga"]))
        for r in _rows("organs.tsv")
    ]


def organ_in(name: str) -> str | None:
    """As in `Breast_A`, `Bone_SoftTissue_A` and `GEL-Breast_common_SBS3`."""
    if marked := re.match(r"(?:\w+-)?(.+?)_(?:common|rare)_", name):
        return marked[1]
    known = (
        each.name for each in organs() if name.casefold().startswith(f"{each.name}_".casefold())
    )
    return next(known, name.rpartition("_")[0] or None)


def find_organ(name: str) -> Organ:
    """An organ by any of its names, such as `breast`, `Breast-AdenoCA` or `BRCA`."""
    key = re.sub("(cancer|carcinoma|tumou?r)$", "", loose(name))
    for organ in organs():
        if _ADJECTIVES.get(key, key) in map(
            loose, [organ.name, organ.title, *organ.pcawg, *organ.tcga]
        ):
            return organ
    known = ", ".join(organ.name for organ in organs())
    raise OptionError(f"there is no organ {listed([name])}. The organs are {known}")


def known_organs(cells: dict[str, str]) -> tuple[dict[str, str], list[str]]:
    """Each sample's organ, and the words that name none."""
    known = {}
    for word in set(cells.values()):
        with suppress(OptionError):
            known[word] = find_organ(word).name
    organs = {sample: known[word] for sample, word in cells.items() if word in known}
    return organs, sorted(set(cells.values()) - known.keys())


@cache
def abundances(build: str, assay: str) -> Floats:
    """For each SBS96 channel, how often its trinucleotide occurs in a `genome` or an `exome`."""
    counts = {row["context"]: float(row[f"{build}.{assay}"]) for row in _rows("abundances.tsv")}
    return np.array([counts[label[0] + label[2] + label[6]] for label in SBS96.labels])
