"""The tumours that SigNet and the sparse fit learn from: PCAWG's, or a user's."""

import hashlib
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from sigatlas.channels import ClassId
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.files import InputFile
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.reading.exposures import read_exposures
from sigatlas.reading.matrix_values import read_counts
from sigatlas.reference.bundled import find_organ
from sigatlas.reference.packs import Packs
from sigatlas.signatures import SignatureSet

FEWEST_TUMOURS = 20
FEWEST_OF_AN_ORGAN = 5
PCAWG_FILES: dict[ClassId, tuple[str, str]] = {
    "sbs96": ("PCAWG_sigProfiler_SBS_signatures_in_samples.csv", "WGS_PCAWG.96.csv"),
    "dbs78": ("PCAWG_sigProfiler_DBS_signatures_in_samples.csv", "WGS_PCAWG.dinucs.csv"),
    "id83": ("PCAWG_SigProfiler_ID_signatures_in_samples.csv", "WGS_PCAWG.indels.csv"),
}
"""Each class's exposures and catalogues."""


@dataclass(frozen=True)
class Tumours:
    source: str
    signatures: SignatureSet
    samples: list[str]
    donors: list[str]
    organs: list[str | None]
    exposures: Floats
    """(samples, signatures), as in a whole genome."""
    catalogues: Ints | None
    """(samples, channels): the real mutations, if they are known."""

    def __len__(self) -> int:
        return len(self.samples)

    def take(self, wanted: Bools) -> Self:
        rows = np.flatnonzero(wanted)
        return replace(
            self,
            samples=[self.samples[row] for row in rows],
            donors=[self.donors[row] for row in rows],
            organs=[self.organs[row] for row in rows],
            exposures=self.exposures[rows],
            catalogues=None if self.catalogues is None else self.catalogues[rows],
        )

    @cached_property
    def weights(self) -> Floats:
        return np.asarray(self.exposures / self.exposures.sum(axis=1, keepdims=True))

    @cached_property
    def totals(self) -> Floats:
        """Each tumour's mutations."""
        counts = self.exposures if self.catalogues is None else self.catalogues
        return np.asarray(counts.sum(axis=1), np.float64)

    @cached_property
    def known_organs(self) -> list[str]:
        """Those with enough tumours to learn from."""
        sizes = Counter(filter(None, self.organs))
        return sorted(organ for organ, size in sizes.items() if size >= FEWEST_OF_AN_ORGAN)

    @cached_property
    def organ_codes(self) -> Ints:
        """As `Network.organ_code` gives them."""
        codes: dict[str | None, int] = {o: code for code, o in enumerate(self.known_organs, 1)}
        return np.array([codes.get(organ, 0) for organ in self.organs])


def _organ(name: str) -> str | None:
    with suppress(OptionError):
        return find_organ(name).name
    return None


def read_tumours(
    exposures: InputFile, signatures: SignatureSet, catalogues: InputFile | None = None
) -> Tumours:
    """Samples with no exposure at all are left out. An organ that we do not know is no organ."""
    table = read_exposures(exposures, signatures)
    counts = None
    if catalogues:
        found = read_counts(catalogues)
        if found.type is not signatures.type:
            problem = f"it holds {found.type} channels, and not {signatures.type.id}"
            raise InputError(catalogues.name, problem)
        # PCAWG and SigProfiler write a sample as `type::name`.
        rows = {name.rpartition("::")[2]: row for row, name in enumerate(found.samples)}
        rows |= {name: row for row, name in enumerate(found.samples)}
        if missing := [name for name in table.samples if name not in rows]:
            raise InputError(catalogues.name, f"it lacks {listed(missing)} of {exposures.name}")
        counts = found.counts[[rows[name] for name in table.samples]]
    organs = {name: _organ(name) for name in set(table.organs or [])}
    tumours = Tumours(
        exposures.name,
        signatures,
        table.samples,
        table.donors or table.samples,
        [organs.get(name) for name in table.organs or [""] * len(table.samples)],
        table.values,
        counts,
    )
    tumours = tumours.take((table.values.sum(axis=1) > 0) & (tumours.totals > 0))
    if len(tumours) < FEWEST_TUMOURS:
        problem = f"it has {len(tumours)} samples with exposures, and {FEWEST_TUMOURS} are needed"
        raise InputError(exposures.name, problem)
    if signatures.type.id == "sbs96" and np.median(tumours.totals) < 101:
        raise InputError(
            exposures.name,
            "most samples sum to 100 or less, so these are shares or too few mutations. Give "
            "whole genomes' exposures in mutations, or their catalogues too",
        )
    return tumours


def pcawg(packs: Packs, signatures: SignatureSet) -> tuple[Tumours, Tumours]:
    """The tumours to train on, and the fifth that is held out. No donor is in both."""
    files = packs.files("pcawg")
    exposures, catalogues = PCAWG_FILES[signatures.type.id]
    tumours = read_tumours(files[exposures], signatures, files[catalogues])
    with files["pcawg_sample_sheet.v1.4.2016-09-14.tsv"].open() as stream:
        sheet = pl.read_csv(stream.read(), separator="\t", infer_schema=False)
    donor_of = dict(sheet.select("icgc_specimen_id", "icgc_donor_id").iter_rows())
    donors = [donor_of.get(name, name) for name in tumours.samples]
    tumours = replace(tumours, source="the pcawg pack", donors=donors)
    held_out = np.array([fifth(name) == 0 for name in tumours.samples])
    return tumours.take(~np.isin(donors, np.array(donors)[held_out])), tumours.take(held_out)


def fifth(sample: str) -> int:
    """Which of five fixed parts of a cohort a sample is in."""
    return int(hashlib.sha256(sample.encode()).hexdigest(), 16) % 5
