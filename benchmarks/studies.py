"""The studies: power and false discoveries in simulation, two of them on real data, and speed."""

import os
import time

import numpy as np
import polars as pl

from benchmarks.published import SHARED
from benchmarks.simulated import LENGTHS
from benchmarks.timing import beside, median_seconds, shown
from sigatlas.studies import scenarios
from sigatlas.studies.findings import q_values
from sigatlas.studies.options import FDR
from sigatlas_app.settings import Settings
from tests.support import studies
from tests.support.server import sigatlas

RUNS = int(os.environ.get("RUNS", "60"))
FIRST_SEED = int(os.environ.get("FIRST_SEED", "10000"))
PLANTED = tuple(scenarios.MIX)
MANY = {"samples": 300}
# A title, the study, its scenario, the scenario's settings, the study's options, and where the
# effect is.
CASES = [
    ("Regions", "regions", "regions", {}, {}, {}),
    ("Regions, 200 tumours", "regions", "regions", {"samples": 200, "mutations": 500}, {}, {}),
    ("Regions, one tumour", "regions", "regions", {"samples": 1}, {}, {}),
    ("Regions, pooled", "regions", "regions", {}, {"group": "all"}, {}),
    ("Regions, for replication time", "regions", "peaks", {}, {}, {}),
    ("Track", "track", "track", {}, {}, {}),
    ("Strand", "strand", "strand", {}, {}, {"comparison": "replication"}),
    ("Clonality", "clonality", "clonality", {}, {}, {}),
    ("Windows", "windows", "windows", {}, {}, {"comparison": "1 bp indels"}),
    ("Trait", "trait", "trait", MANY, {}, {}),
    ("Hypoxia", "hypoxia", "hypoxia", MANY, {}, {}),
    ("Expression", "expression", "expression", MANY, {}, {}),
    ("Drivers", "drivers", "drivers", MANY, {}, {"gene": "DRIVER"}),
]


def _genomes(bench):
    return Settings(**bench.settings).genomes()


def _alone(tests):
    """The q-values of the paper's test with nothing beside it."""
    name = next(each for each in ("p_paper", "p_fisher") if each in tests.columns)
    return q_values(tests[name].cast(float).to_numpy())


def _trial(genomes, case, fold, run):
    """Whether the effect was found, the share of calls that are false by our test and by the
    paper's alone, and whether any other signature was called the other way."""
    _, name, scenario, settings, options, where = case
    planted = PLANTED[run % len(PLANTED)]
    files = scenarios.inputs(
        scenario, signature=planted, fold=fold, seed=FIRST_SEED + run, **settings
    )
    tests = studies.study(name, files, genomes, **options).table()
    rise = pl.col("effect") * (-1 if name == "track" else 1) > 0
    is_true = pl.all_horizontal(
        rise, *(pl.col(k) == v for k, v in {"signature": planted, **where}.items())
    )
    tests = tests.with_columns(is_true=is_true & (fold > 1), alone=_alone(tests), falls=~rise)
    ours, theirs = (tests.filter(pl.col(q) < FDR) for q in ("q", "alone"))
    false = [(~each["is_true"]).sum() / max(len(each), 1) for each in (ours, theirs)]
    return ours["is_true"].any(), *false, ours["falls"].any()


def simulated(bench):
    genomes = studies.with_simulated_genome(_genomes(bench))
    yield [
        "Study", "No effect: any call", "The paper's test alone", "Twofold: found", "FDR",
        "The paper's test alone", "A fall in another",
    ]  # fmt: skip
    for case in CASES:
        runs = RUNS * (10 if case[1] == "trait" else 1)  # These are quick, and near their limit.
        null, planted = (
            np.mean([_trial(genomes, case, fold, run) for run in range(runs)], axis=0)
            for fold in (1, 2)
        )
        cells = [f"{share:.0%}" for share in (*null[1:3], *planted)]
        if case[3].get("samples") == 1 or case[4].get("group") or case[1] == "hypoxia":
            # The paper has no test of one unit, and its consensus is ours.
            cells[1] = cells[4] = "–"
        yield [case[0], *cells]


def hypoxia(bench):
    data, genomes, start = SHARED / "data", _genomes(bench), time.perf_counter()
    result = studies.tcga_hypoxia(data, genomes)
    seconds = time.perf_counter() - start
    logs = studies.tcga_hypoxia(data, genomes, scale="log")
    rows, on_logs = (
        {r["signature"]: r for r in e.table().rows(named=True)} for e in (result, logs)
    )

    def verdict(row):
        if row["q"] is None:
            return "not tested"
        word = "no" if row["q"] >= FDR else "rises" if row["effect"] > 0 else "falls"
        return f"{word} ({row['scores_higher']} up, {row['scores_lower']} down; q {row['q']:.1g})"

    yield [
        f"Signature ({result.summary['samples']:,} exomes, {shown(seconds)})",
        "Paper",
        "Here",
        "On logs",
    ]
    for name in dict.fromkeys([*studies.PAPER_RISES, *result.calls()]):
        paper = "rises" if name in studies.PAPER_RISES else "not named"
        yield [name, paper, verdict(rows[name]), verdict(on_logs[name])]


def replication(bench):
    yield ["Fitted", "Signature", "Units", "log2(early / late)", "q"]
    for words, options in (("Each tumour", {}), ("Pooled", {"group": "all"})):
        result = studies.chrx_timing(SHARED / "data", _genomes(bench), **options)
        for row in result.table().head(5 if options else 3).rows(named=True):
            yield [
                words,
                row["signature"],
                str(row["units"]),
                f"{row['effect']:.2f}",
                f"{row['q']:.2g}",
            ]


def _mixed_models(bench):
    """One signature's pair of models by statsmodels' MixedLM, and by ours."""
    from statsmodels.regression.mixed_linear_model import MixedLM

    from sigatlas.studies.mixed import MixedModel

    rng = np.random.default_rng(0)
    group, columns = rng.integers(30, size=6_000), rng.normal(size=(6_000, 66))
    trait = rng.normal(size=30)[group] + rng.normal(size=len(group))
    model = MixedModel(trait, columns[:, :1], group)
    ours = median_seconds(lambda: model.test(np.abs(columns[:, 1:]), 1), 3)
    design = np.column_stack([np.ones(len(group)), columns[:, :2]])
    one = median_seconds(lambda: MixedLM(trait, design, group).fit(reml=False), 3)
    return [
        "65 mixed models of 6,000 samples, beside statsmodels' MixedLM",
        *beside(ours, 66 * one),
    ]


def speed(bench):
    rng, vcf = np.random.default_rng(0), bench.vcf(1_000_000)
    lengths = np.array(list(LENGTHS.values()))
    chromosome = rng.choice(len(lengths), 100_000, p=lengths / lengths.sum())
    start = rng.integers(lengths[chromosome] - 10_000)
    ends = start + rng.integers(200, 5_000, len(start))
    table = pl.DataFrame({"c": np.array(list(LENGTHS))[chromosome], "s": start, "e": ends})
    bed = bench.save("regions.bed", table.write_csv(separator="\t", include_header=False).encode())
    yield ["Job", "SigAtlas", "Peer", "Ratio"]
    for words, flags in (
        ("100,000 regions", ["regions", "--regions", bed]),
        ("the same, for replication time", ["regions", "--regions", bed, "--replication", "mcf7"]),
        ("replication time", ["track"]),
        ("rainfall", ["rainfall"]),
    ):

        def run(flags=flags):
            done = sigatlas(bench.settings, "study", *flags, vcf, "--out", bench.folder / "study")
            assert done.returncode == 0, done.stderr

        yield [
            f"A million mutations on the command line: {words}",
            *beside(median_seconds(run, 3), None),
        ]
    yield _mixed_models(bench)
