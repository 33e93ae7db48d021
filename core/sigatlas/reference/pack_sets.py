"""The signature sets that packs add to the bundled ones."""

from dataclasses import dataclass, field, replace

import numpy as np

from sigatlas.channels import SBS96, ClassId
from sigatlas.files import InputFile
from sigatlas.reading.grid import rows
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reference.bundled import organ_in
from sigatlas.reference.packs import Packs, find_pack
from sigatlas.signatures import SetInfo, Signature, SignatureSet, SignatureSource

KNOCKOUTS = "knockouts-2021"
REFERENCE_2022 = "refsig-2022"

_SIGNAL = find_pack("signal")
_OF_2022 = {
    "types": ["sbs96", "dbs78"],
    "citation": "Degasperi et al. 2022, Science 376:abl9283",
    "terms": _SIGNAL.licence,
    "genome": "GRCh37",
}
COHORTS = {f"signal-2022-{name.lower()}": name for name in ("GEL", "ICGC", "Hartwig")}
VERSIONS = {"sbs96": ("SBS", "v2.03"), "dbs78": ("DBS", "v1.01")}
_REARRANGEMENTS = {
    "signal-2020": "2019_01_10_all_PCAWG_sigs_rearr.tsv",
    "refsig-2020": "RefSigv1_Rearr.tsv",
}


def _own_sets(pack: str) -> list[SetInfo]:
    if pack == "knockouts":
        about = find_pack(pack)
        return [
            SetInfo(
                KNOCKOUTS,
                "Gene knockouts (2021)",
                ["sbs96"],
                about.citation,
                about.licence,
                "GRCh37",
            )
        ]
    if pack != _SIGNAL.name:
        return []
    titles = {set_id: f"Signal organ-specific (2022, {name})" for set_id, name in COHORTS.items()}
    return [
        SetInfo(REFERENCE_2022, "Signal reference (2022)", **_OF_2022),  # type: ignore[arg-type]
        *(SetInfo(*each, **_OF_2022, reference_set=REFERENCE_2022) for each in titles.items()),  # type: ignore[arg-type]
    ]


def pack_of(set_id: str, type_id: str) -> str | None:
    """The pack that these signatures come from, if any."""
    if set_id in _REARRANGEMENTS and type_id == "sv32":
        return _SIGNAL.name
    owners = (p for p in (_SIGNAL.name, "knockouts") if set_id in [i.id for i in _own_sets(p)])
    return next(owners, None)


@dataclass(eq=False)
class WithPacks:
    """A `SignatureSource` with the sets of the packs that were installed when it was made."""

    base: SignatureSource
    packs: Packs
    installed: frozenset[str]
    _loaded: dict[tuple[str, str], SignatureSet] = field(default_factory=dict)

    @classmethod
    def of(cls, base: SignatureSource, packs: Packs) -> "WithPacks":
        return cls(base, packs, packs.installed())

    def sets(self) -> list[SetInfo]:
        found = [
            replace(info, types=[*info.types, "sv32"])
            if pack_of(info.id, "sv32") in self.installed
            else info
            for info in self.base.sets()
        ]
        return found + [
            info for pack in sorted(self.installed, reverse=True) for info in _own_sets(pack)
        ]

    def load(self, info: SetInfo, type_id: ClassId) -> SignatureSet:
        if (key := (info.id, type_id)) not in self._loaded:
            if pack := pack_of(*key):
                own = replace(info, terms=find_pack(pack).licence)
                self._loaded[key] = _read(own, type_id, self.packs.files(pack))
            else:
                self._loaded[key] = replace(self.base.load(info, type_id), info=info)
        return self._loaded[key]


def _read(info: SetInfo, type_id: ClassId, files: dict[str, InputFile]) -> SignatureSet:
    if info.id == KNOCKOUTS:
        tables = map(read_signatures, files.values())
        profiles = np.array([each.profiles[each.index("KO_exposure")] for each in tables])
        return SignatureSet(info, SBS96, [Signature(n.partition("_")[0]) for n in files], profiles)
    if type_id == "sv32":
        name, matrix = _REARRANGEMENTS[info.id], "2019_01_10_ConversionMatrix_rearr.tsv"
    else:
        sort, version = VERSIONS[type_id]
        start = f"OrganSpecificSigs_{COHORTS[info.id]}" if info.reference_set else "RefSig"
        name, matrix = (
            f"{start}_{sort}_{version}.tsv",
            f"RefSig_{sort}_conversionMatrix_{version}.tsv",
        )
    found = replace(read_signatures(files[name]), info=info)
    if not info.reference_set:
        return found
    with files[matrix].open() as stream:
        header, *body = (cells for _, cells in rows(files[matrix], stream.read().decode(), "\t"))
    shares = {
        row: {key: float(cell) for key, cell in zip(header, cells, strict=True) if float(cell)}
        for row, *cells in body
    }
    # A name of 2020 has its conversion after it, as in "Breast_G (RefSig R3)".
    members = [Signature(n.split()[0], organ_in(n), shares[n]) for n in found.names]
    return replace(found, members=members)
