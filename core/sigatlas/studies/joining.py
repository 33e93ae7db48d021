"""Match the samples of two tables, whose names may be written differently."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from sigatlas.errors import InputError, listed
from sigatlas.names import loose

# https://docs.gdc.cancer.gov/Encyclopedia/pages/TCGA_Barcode/
_BARCODE = re.compile(r"TCGA[-._](\w\w)[-._](\w{4})(?:[-._](\d\d)([A-Z]?)(?![A-Z\d])|$)", re.I)
_FIRST_NORMAL = "10"


def _barcode(name: str) -> tuple[str, str] | None:
    """The patient, and as much as is given of the sample's type and vial."""
    found = _BARCODE.search(name.upper())
    return (found[1] + found[2], (found[3] or "") + (found[4] or "")) if found else None


def _may_be_one(first: str, second: str) -> bool:
    """Two samples of a patient. A bare patient stands for a tumour, and never for a normal."""
    return first[:2] == second[:2] if first and second else max(first, second) < _FIRST_NORMAL


def _key(name: str) -> str:
    """R turns dashes into dots, and puts an X before a leading digit."""
    return re.sub(r"^x(?=\d)", "", re.sub(r"[\W_]", ".", name.strip().casefold()))


class Joiner:
    """Finds each of `samples` among another table's names."""

    def __init__(self, samples: list[str]) -> None:
        self.samples = samples

    @cached_property
    def _forms(self) -> list[tuple[str, str, tuple[str, str] | None]]:
        return [(name, _key(name), _barcode(name)) for name in self.samples]

    def places(self, names: Sequence[str]) -> list[int]:
        """Each sample's place in `names`, or -1.

        A name matches itself, or else the one name that differs from it only in letter case and
        punctuation. A TCGA barcode matches its patient's, unless the two state different samples.
        """
        exact: dict[str, int] = {name: at for at, name in reversed(list(enumerate(names)))}
        taken = set(self.samples)
        alike: dict[str, list[int]] = defaultdict(list)
        patients: dict[str, list[tuple[str, int]]] = defaultdict(list)
        for name, at in exact.items():
            if name not in taken and loose(name):
                alike[_key(name)].append(at)
            if barcode := _barcode(name):
                patients[barcode[0]].append((barcode[1], at))

        def place(name: str, key: str, code: tuple[str, str] | None) -> int:
            if name in exact:
                return exact[name]
            if len(found := alike.get(key, [])) == 1:
                return found[0]
            if not code:
                return -1
            patient, own = code
            fitting = [each for each in patients.get(patient, ()) if _may_be_one(each[0], own)]
            fitting.sort(key=lambda each: (each[0] != own, not each[0], each))
            return next((at for _, at in fitting), -1)

        found = [place(name, key, code) for name, key, code in self._forms]
        # A patient's second sample is no more evidence of the patient's trait.
        claims = sorted(
            (name not in exact, code or ("", ""), row)
            for row, (name, _, code) in enumerate(self._forms)
        )
        first = {found[row]: row for _, _, row in reversed(claims)}
        return [at if first[at] == row else -1 for row, at in enumerate(found)]

    def require(self, file: str, names: Sequence[str]) -> list[int]:
        places = self.places(names)
        if max(places) < 0:
            raise InputError(
                file,
                f"it names none of the samples. It has {listed(list(names), most=3)}, and the "
                f"activities are of {listed(self.samples, most=3)}",
            )
        return places
