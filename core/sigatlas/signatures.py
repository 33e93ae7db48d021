"""Sets of signatures. A signature is a probability distribution over one class's channels."""

import json
from dataclasses import asdict, dataclass, replace
from typing import Protocol, Self

import numpy as np

from sigatlas.channels import CLASSES, ClassId, MutationClass
from sigatlas.errors import OptionError, listed
from sigatlas.kernels import Floats
from sigatlas.names import loose
from sigatlas.tables import matrix_tsv


@dataclass(frozen=True)
class SetInfo:
    id: str
    title: str
    types: list[ClassId]
    citation: str = ""
    terms: str = ""
    genome: str | None = None
    """The build whose trinucleotide content the substitution signatures reflect."""
    reference_set: str | None = None
    """The set that this one's exposures convert to."""


@dataclass(frozen=True)
class Signature:
    name: str
    organ: str | None = None
    conversion: dict[str, float] | None = None
    """Its row of the paper's matrix Q: the share that goes to each reference signature."""
    set_id: str | None = None
    """In a set that was put together from others, the one that it is from."""

    @property
    def alias(self) -> str | None:
        """The paper's name for it by its conversion, such as `Biliary_2_13`."""
        shares = self.conversion or {}
        if not shares or not all(name.startswith("RefSig") for name in shares):
            return None
        ranked = sorted(shares, key=lambda name: -shares[name])
        return "_".join([self.organ or "", *(name.removeprefix("RefSig") for name in ranked)])


@dataclass(frozen=True)
class SignatureSet:
    info: SetInfo
    type: MutationClass
    members: list[Signature]
    profiles: Floats
    """(signatures, channels). Rows sum to 1."""

    @property
    def names(self) -> list[str]:
        return [member.name for member in self.members]

    @property
    def organ_specific(self) -> bool:
        return any(member.organ for member in self.members)

    @property
    def has_background(self) -> bool:
        """Whether they are an organ's from Signal, each of which holds some of the others."""
        return self.organ_specific and bool(self.info.citation)

    def set_of(self, name: str) -> str:
        return self.members[self.index(name)].set_id or self.info.id

    def check_class(self, mutations: MutationClass) -> None:
        if mutations is not self.type:
            raise ValueError(f"{self.type} signatures cannot fit a {mutations} catalogue")

    def index(self, name: str) -> int:
        """A signature's row. Letter case and punctuation matter only where they tell two apart."""
        if name in self.names:
            return self.names.index(name)
        rows = [row for row, known in enumerate(self.names) if loose(known) == loose(name)]
        if not rows:
            words = sorted(name.casefold().split("_"))
            aliases = (sorted((each.alias or "?").casefold().split("_")) for each in self.members)
            rows = [row for row, alias in enumerate(aliases) if alias == words]
        if rows[1:]:
            names = listed([self.names[row] for row in rows])
            raise OptionError(f"in {self.info.id}, {listed([name])} may be {names}. Name one")
        if not rows:
            near = [known for known in self.names if loose(known).startswith(loose(name))]
            raise OptionError(
                f"{self.info.id} has no signature {listed([name])}. "
                f"It has {listed(near or self.names)}"
            )
        return rows[0]

    def _take(self, rows: list[int]) -> Self:
        members = [self.members[row] for row in rows]
        return replace(self, members=members, profiles=self.profiles[rows])

    def subset(self, names: list[str]) -> Self:
        """The named signatures, in the set's own order."""
        names = list(names)
        for at in range(len(names) - 1, 0, -1):  # A list by commas cuts `1,8-DNP` in two.
            if (whole := f"{names[at - 1]},{names[at]}") in self.names:
                names[at - 1 : at + 1] = [whole]
        return self._take(sorted({self.index(name) for name in names}))

    def of_organ(self, *organs: str) -> Self:
        return self._take([row for row, each in enumerate(self.members) if each.organ in organs])

    def rescaled(self, factors: Floats | None) -> Self:
        """The same processes where each channel has `factors` times as many sites to act on."""
        if factors is None:
            return self
        profiles = self.profiles * factors
        return replace(self, profiles=profiles / profiles.sum(axis=1, keepdims=True))

    def conversion(self) -> tuple[list[str], Floats]:
        """The reference signatures that these map to, and Q as (signatures, those)."""
        rows = [member.conversion or {} for member in self.members]
        names = sorted({name for row in rows for name in row}, key=lambda name: (len(name), name))
        return names, np.array([[row.get(name, 0.0) for name in names] for row in rows])

    def to_tsv(self) -> bytes:
        return matrix_tsv("MutationType", self.type.labels, self.names, self.profiles.T)

    def to_json(self) -> bytes:
        members = [asdict(member) for member in self.members]
        fields = [asdict(self.info), self.type.id, members, self.profiles.tolist()]
        return json.dumps(fields).encode()

    @classmethod
    def from_json(cls, text: bytes | str) -> Self:
        info, type_id, members, profiles = json.loads(text)
        members = [Signature(**member) for member in members]
        return cls(SetInfo(**info), CLASSES[type_id], members, np.array(profiles))


class SignatureSource(Protocol):
    """Where published sets come from: the bundled files, or a server's database."""

    def sets(self) -> list[SetInfo]:
        """Every set, with COSMIC's from the newest to the oldest."""

    def load(self, info: SetInfo, type_id: ClassId) -> SignatureSet:
        """One of `sets()`, for one of its types."""


def find_set(source: SignatureSource, set_id: str) -> SetInfo:
    sets = source.sets()
    for info in sets:
        if info.id == set_id.strip().lower():
            return info
    known = ", ".join(info.id for info in sets)
    raise OptionError(
        f"there is no signature set {listed([set_id])}. The sets are {known}, and packs add more"
    )


def newest_cosmic(source: SignatureSource, type_id: ClassId) -> str:
    """The id of the latest release that has this class."""
    return next(i.id for i in source.sets() if i.id.startswith("cosmic") and type_id in i.types)


def load_set(source: SignatureSource, set_id: str, type_id: ClassId = "sbs96") -> SignatureSet:
    info = find_set(source, set_id)
    if type_id not in info.types:
        others = [other.id for other in source.sets() if type_id in other.types]
        hint = ". The signal pack gives it some" * (type_id == "sv32" and info.id.endswith("2020"))
        raise OptionError(
            f"{info.id} has no {type_id} signatures. These do: {', '.join(others)}{hint}"
        )
    return source.load(info, type_id)
