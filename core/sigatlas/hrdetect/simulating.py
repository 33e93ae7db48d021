"""Simulated tumours, with and without homologous recombination, for the example and the tests.

The amounts are round figures for breast genomes. They show the method at work, and are no
evidence of its accuracy.
"""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from sigatlas.catalogue import Catalogue
from sigatlas.channels import ID83, SBS96, SV32, MutationClass
from sigatlas.files import InputFile
from sigatlas.fitting.choosing import ORGAN_SET
from sigatlas.hrdetect.signatures import STAND_IN_SET
from sigatlas.kernels import Ints
from sigatlas.reference.builds import EXOME_BASES, build_named
from sigatlas.reference.bundled import Bundled
from sigatlas.signatures import SignatureSet, load_set
from sigatlas.tables import frame_tsv

_INDELS = {"ID1": 90, "ID2": 50, "ID5": 50, "ID9": 30, "ID8": 10}
_REARRANGEMENTS = {"SV2": 25, "SV4": 15, "SV6": 10, "SV1": 5}


@dataclass(frozen=True)
class Simulated:
    name: str
    organ: str | None
    counts: dict[MutationClass, Ints]
    segments: pl.DataFrame
    loh: int


class Simulator:
    def __init__(self, seed: int) -> None:
        self.rng, source = np.random.default_rng(seed), Bundled()
        self.by_organ, self.reference = (load_set(source, s) for s in (ORGAN_SET, "refsig-2020"))
        self.indels, self.rearrangements = (
            load_set(source, STAND_IN_SET, c.id) for c in (ID83, SV32)
        )

    def _draw(self, signatures: SignatureSet, amounts: dict[str, float]) -> Ints:
        """Each amount varies by about a quarter."""
        rows = signatures.profiles[[signatures.index(name) for name in amounts]]
        scales = self.rng.lognormal(0, 0.25, len(amounts))
        return np.asarray(self.rng.poisson(np.array(list(amounts.values())) * scales @ rows))

    def tumour(self, name: str, organ: str | None, deficiency: float) -> Simulated:
        """A `deficiency` of 0 is proficient, and 1 is a typical tumour without BRCA1 or BRCA2."""
        own = self.by_organ.of_organ(organ or "Breast")
        usual = [
            each.name
            for each in own.members
            if not {"RefSig3", "RefSigMMR1", "RefSigMMR2"} & set(each.conversion or ())
        ]
        shares = 4_000 * self.rng.dirichlet(np.ones(len(usual)))
        substitutions = self._draw(own, dict(zip(usual, shares, strict=True)))
        substitutions += self._draw(self.reference, {"RefSig3": 3_500 * deficiency})
        scars = {"SV3": self.rng.choice([10, 100]) * deficiency, "SV5": 50 * deficiency}
        counts = {
            SBS96: substitutions,
            ID83: self._draw(self.indels, {**_INDELS, "ID6": 250 * deficiency}),
            SV32: self._draw(self.rearrangements, _REARRANGEMENTS | scars),
        }
        loh = min(self.rng.poisson(4 + 14 * deficiency), len(EXOME_BASES))
        return Simulated(name, organ, counts, self._segments(name, loh), loh)

    def _segments(self, name: str, loh: int) -> pl.DataFrame:
        """Three on each autosome, of which `loh` have a long loss in the middle."""
        build, rows = build_named("GRCh37"), []
        assert build
        lost = self.rng.permutation(len(EXOME_BASES)) < loh
        for chromosome, is_lost in zip(EXOME_BASES, lost.tolist(), strict=True):
            length = build.lengths[chromosome]
            start = int(self.rng.integers(1_000_000, length // 2))
            end = start + int(self.rng.integers(16_000_000, length // 2 - 1_000_000))
            for first, last, minor in (
                (1, start, 1),
                (start + 1, end, 1 - is_lost),
                (end + 1, length, 1),
            ):
                rows.append((name, chromosome, first, last, int(self.rng.integers(1, 4)), minor))
        columns = ["sample", "chr", "startpos", "endpos", "nMajor", "nMinor"]
        return pl.DataFrame(rows, columns, orient="row")


def as_files(tumours: list[Simulated]) -> list[InputFile]:
    """Three catalogues, and a table of segments."""
    names = [each.name for each in tumours]
    texts: dict[str, bytes] = {
        each.id: Catalogue(each, names, np.array([t.counts[each] for t in tumours])).to_tsv()
        for each in (SBS96, ID83, SV32)
    }
    texts["segments"] = frame_tsv(pl.concat(each.segments for each in tumours))
    return [InputFile.of(f"simulated.{name}.tsv", text) for name, text in texts.items()]


def example_files() -> list[InputFile]:
    simulator = Simulator(seed=1)
    levels = {
        "Breast": [1, 1, 0.9, 0.35, 0.2, 0.1, 0, 0, 0, 0, 0, 0],
        "Ovary": [1, 1, 0.7, 0.3, 0, 0],
        "Pancreas": [1, 0.15, 0, 0, 0, 0],
    }
    tumours = [
        simulator.tumour(f"Simulated_{organ}_{number}", organ, level)
        for organ, each in levels.items()
        for number, level in enumerate(each, 1)
    ]
    sheet = "sample\torgan\n" + "".join(f"{each.name}\t{each.organ}\n" for each in tumours)
    return [*as_files(tumours), replace(InputFile.of("organs.tsv", sheet.encode()), role="samples")]
