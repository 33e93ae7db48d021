"""Simulated inputs for each study, in which one signature has an effect of a given size.

With a `fold` of 1 nothing has an effect, and every trap that the study must avoid is still there.
The examples, the tests and the benchmarks all use these.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from sigatlas.files import InputFile
from sigatlas.kernels import Floats
from sigatlas.studies import simulating
from sigatlas.studies.simulating import TILE, TILES, as_file, cohort_file, sample_names

MIX = {"SBS1": 0.1, "SBS5": 0.4, "SBS2": 0.1, "SBS13": 0.1, "SBS18": 0.15, "SBS17b": 0.15}
WINDOW = 5 * TILE

_TYPES = ("Breast", "Lung", "Colorectal", "Stomach", "Ovary", "Bladder")
_GENES = 1_000


@dataclass
class Scenario:
    signature: str = "SBS13"
    fold: float = 3
    samples: int = 12
    mutations: float = 1_500
    """In the median tumour."""
    seed: int = 1

    def __post_init__(self) -> None:
        self.rng = np.random.default_rng(self.seed)

    def _amounts(self, spread: float = 0.4) -> dict[str, float]:
        """One tumour's. Both its load and its mix vary."""
        load = self.mutations * self.rng.lognormal(0, spread)
        return {name: load * share * self.rng.lognormal(0, 0.4) for name, share in MIX.items()}

    def _tumour(self, place: Floats, shared: float | Floats = 1) -> pl.DataFrame:
        """The signature acts `fold` times as much where `place` is 1."""
        rates = {name: amount * shared for name, amount in self._amounts().items()}
        rates[self.signature] = rates[self.signature] * self.fold**place
        return simulating.substitutions(rates, self.rng)

    def _cohort(self, place: Floats, shared: float | Floats = 1) -> InputFile:
        return cohort_file([self._tumour(place, shared) for _ in range(self.samples)])

    def regions(self) -> list[InputFile]:
        """The regions are rich in CpG."""
        is_rich = simulating.rich_tiles()
        bed = as_file("islands.bed", simulating.tiles().filter(is_rich), "regions")
        return [self._cohort(is_rich.astype(float)), bed]

    def _timing(self, role: str) -> tuple[Floats, InputFile]:
        """From 0 for late to 1 for early. CpG-rich tiles are earlier."""
        wave = np.sin(np.arange(TILES) / 9) + simulating.rich_tiles()
        early = np.argsort(np.argsort(wave)) / (TILES - 1)
        return early, as_file("timing.bedgraph", simulating.tiles(pl.Series("x", 80 * early)), role)

    def track(self) -> list[InputFile]:
        early, track = self._timing("track")
        return [self._cohort(1 - early), track]

    def peaks(self) -> list[InputFile]:
        """Regions that replicate early, where every signature is weaker."""
        early, track = self._timing("replication")
        has_peak = self.rng.random(TILES) < 0.6 * early**2
        bed = as_file("peaks.bed", simulating.tiles().filter(has_peak), "regions")
        return [self._cohort(has_peak.astype(float), 1.5 - early), bed, track]

    def strand(self) -> list[InputFile]:
        """The effect is on the lagging strand's template. Genes lie on either strand at random."""
        moves_right = np.arange(TILES) // 15 % 2 == 0
        strands = {
            "genes": self.rng.choice(["+", "-", "."], TILES),
            "forks": np.where(moves_right, "+", "-"),
        }
        # A gene's two halves have opposite forks, so that no effect leaks from one to the other.
        strands["genes"] = strands["genes"][np.arange(TILES) // 30 * 30 + np.arange(TILES) % 15]
        files = [
            as_file(f"{role}.bed", simulating.tiles(pl.Series("x", strand)), role)
            for role, strand in strands.items()
        ]
        return [self._cohort(np.array([moves_right, ~moves_right], float)), *files]

    def clonality(self) -> list[InputFile]:
        """A third of the mutations are subclonal. On chromosome 3, which has four copies, clonal
        ones have so few reads that they would pass for subclonal."""
        tumours, purities = [], self.rng.uniform(0.5, 0.9, self.samples).round(2)
        for purity in purities:
            early = self._amounts()
            late = {n: x / 2 * (self.fold if n == self.signature else 1) for n, x in early.items()}
            parts = []
            for rates, cells in ((early, 1), (late, 0.35)):
                table = simulating.substitutions(rates, self.rng)
                copies = 2 + 2 * purity * (table["chrom"] == "chr3").to_numpy()
                depth = self.rng.poisson(80, len(table))
                reads = np.maximum(self.rng.binomial(depth, cells * purity / copies), 1)
                parts.append(table.with_columns(t_depth=depth, t_alt_count=reads))
            tumours.append(pl.concat(parts))
        names = sample_names(self.samples)
        rows = [
            (name, chromosome, 1, simulating.LENGTH, copies, copies)
            for name in names
            for chromosome, copies in zip(simulating.CHROMOSOMES, (1, 1, 2), strict=True)
        ]
        segments = pl.DataFrame(
            rows, ["sample", "chr", "start", "end", "nMajor", "nMinor"], orient="row"
        )
        sheet = as_file(
            "purities.tsv", pl.DataFrame({"sample": names, "purity": purities}), "samples"
        )
        return [cohort_file(tumours), as_file("segments.tsv", segments), sheet]

    def windows(self) -> list[InputFile]:
        """Some windows draw both indels and SBS17b in every tumour, and a tumour with many
        substitutions has many indels. The effect is near 1 bp deletions alone."""
        size = WINDOW // TILE
        fragile, tumours = self.rng.lognormal(0, 0.5, TILES // size), []
        for _ in range(self.samples):
            amounts = self._amounts()
            rate = 0.2 * fragile * sum(amounts.values()) / self.mutations
            short, long = self.rng.poisson(rate, (2, len(rate))) > 0
            rates = {name: np.full(TILES, amount) for name, amount in amounts.items()}
            rates["SBS17b"] *= np.repeat(fragile, size)
            rates[self.signature] *= np.repeat(self.fold**short, size)
            events = [
                simulating.deletions(np.flatnonzero(has) * size + at, length, self.rng)
                for at, (has, length) in enumerate(((short, 1), (long, 8)), 1)
            ]
            tumours.append(pl.concat([simulating.substitutions(rates, self.rng), *events]))
        return [cohort_file(tumours)]

    def rainfall(self) -> list[InputFile]:
        """Each tumour has `fold` less one foci of APOBEC."""
        tumours = []
        for _ in range(self.samples):
            foci = np.zeros(TILES)
            foci[self.rng.choice(TILES, round(self.fold) - 1, replace=False)] = 20 * TILES
            rates = {n: x + foci * (n in ("SBS2", "SBS13")) for n, x in self._amounts().items()}
            tumours.append(simulating.substitutions(rates, self.rng))
        return [cohort_file(tumours)]

    def _activities(self, trait: Floats, by_type: Floats | None = None) -> tuple[InputFile, Floats]:
        """The signature is `fold` times as active at two more of `trait`. With the loads."""
        table = pl.DataFrame([self._amounts(spread=0.8) for _ in trait])
        table = table.with_columns(pl.col(self.signature) * self.fold ** (trait / 2))
        values = table.to_numpy() * (1 if by_type is None else by_type)
        named = pl.DataFrame(values, list(MIX)).insert_column(
            0, pl.Series("sample", sample_names(len(trait)))
        )
        return as_file("exposures.tsv", named), values.sum(axis=1)

    def _confounded(self) -> tuple[InputFile, pl.DataFrame, Floats]:
        """Cancer type and purity each move both the trait and every activity."""
        n = self.samples
        kind, own, purity = (
            self.rng.integers(len(_TYPES), size=n),
            self.rng.normal(size=n),
            self.rng.uniform(0.3, 1, n),
        )
        level = np.linspace(-1, 1, len(_TYPES))[kind]
        activities = self._activities(own, (2**level * purity)[:, None])[0]
        sheet = {"sample": sample_names(n), "cancer_type": np.array(_TYPES)[kind], "purity": purity}
        return activities, pl.DataFrame(sheet), own + 1.5 * level + 3 * purity

    def trait(self) -> list[InputFile]:
        activities, sheet, trait = self._confounded()
        return [activities, as_file("samples.tsv", sheet.with_columns(score=trait), "samples")]

    def _matrix(self, logs: Floats, first: str) -> InputFile:
        """Samples differ in depth, which quantile normalisation removes."""
        logs = logs + self.rng.normal(3, 1, (len(logs), 1)) + self.rng.normal(0, 0.1, self.samples)
        genes = pl.Series("gene", [first, *(f"GENE{at}" for at in range(1, len(logs)))])
        table = pl.DataFrame(np.exp(logs), sample_names(self.samples), orient="row")
        return as_file("expression.tsv", table.insert_column(0, genes), "expression")

    def hypoxia(self) -> list[InputFile]:
        activities, sheet, trait = self._confounded()
        logs = 0.3 * trait + self.rng.normal(size=(121, self.samples))
        sets = "".join(
            f"SET_{name}\tsimulated\t"
            + "\t".join(f"GENE{at}" for at in range(first, first + 40))
            + "\n"
            for name, first in zip("ABC", (1, 41, 81), strict=True)
        )
        gmt = replace(InputFile.of("simulated.sets.gmt", sets.encode()), role="gene_sets")
        return [
            activities,
            self._matrix(logs, "GENE0"),
            gmt,
            as_file("samples.tsv", sheet, "samples"),
        ]

    def expression(self) -> list[InputFile]:
        """Every gene follows the load of mutations a little, POLQ as much as any."""
        own = self.rng.normal(size=self.samples)
        activities, loads = self._activities(own)
        logs = self.rng.normal(size=(_GENES, self.samples))
        logs[0] = own
        logs += self.rng.normal(0, 0.15, (_GENES, 1)) * (np.log(loads) - np.log(loads).mean())
        return [activities, self._matrix(0.5 * logs, "POLQ")]

    def drivers(self) -> list[InputFile]:
        """The paper's simulation (Extended Data Fig. 17): genes are hit in proportion to a tumour's
        load, and ten of them 10 to 130 times as often. DRIVER alone has an effect."""
        has_driver = self.rng.random(self.samples) < 0.25
        activities, loads = self._activities(2 * has_driver.astype(float))
        rates = 0.005 * 2 / self.rng.gamma(3, 1, 18_000)
        rates[:10] *= np.linspace(10, 130, 10)
        hits = self.rng.poisson(rates[:, None] * 1.3 * loads / loads.mean()) > 0
        gene, sample = np.nonzero(np.vstack([has_driver, hits[hits.mean(axis=1) >= 0.05]]))
        genes = [f"PASSENGER{at}" if at else "DRIVER" for at in gene.tolist()]
        table = pl.DataFrame(
            {"sample": np.array(sample_names(self.samples))[sample], "gene": genes}
        )
        return [activities, as_file("drivers.tsv", table, "drivers")]


def inputs(name: str, **settings: Any) -> list[InputFile]:
    make: Callable[[], list[InputFile]] = getattr(Scenario(**settings), name)
    return make()
