"""Extraction: its speed beside SigProfilerExtractor's, and the Signal paper's results again."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.published import ROOT, SHARED
from benchmarks.timing import one_core, shown
from sigatlas.atlas.similarity import similarities
from sigatlas.extraction.cohorts import compare_cohorts, joined
from sigatlas.extraction.solver import Factoriser
from sigatlas.fitting.kl import divergence
from sigatlas.reference.bundled import Bundled, organ_in
from sigatlas.signatures import Signature, load_set
from tests.support import extraction as support
from tests.support.server import sigatlas

PEER = "SigProfilerExtractor==1.4.1"
ORGANS = ("Breast", "CNS", "Esophagus", "Kidney", "Liver", "Ovary", "Pancreas", "Prostate")

_WITHIN = 1.001
_OUR_RUNS, _PEER_RUNS = 100, 4


def _peer_python(folder):
    if python := os.environ.get("SIGPROFILEREXTRACTOR_PYTHON"):
        return python
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    install = [folder / "bin/python", "-m", "pip", "install", "-q"]
    subprocess.run([*install, "--constraint", ROOT / "constraints.txt", "torch"], check=True)
    subprocess.run([*install, PEER], check=True)
    return folder / "bin/python"


def _our_runs(counts, rank):
    """Each run's KL divergence, in double precision, and its CPU time to convergence."""
    Factoriser(counts[:2] * 1.0, 1).run(np.random.default_rng(0))
    for seed in range(_OUR_RUNS):
        start = time.process_time()
        run = Factoriser(counts * 1.0, rank).run(np.random.default_rng(seed))
        seconds = time.process_time() - start
        yield divergence(counts, run.exposures @ run.signatures).sum(), seconds


def _peer_runs(python, folder, counts, rank):
    np.save(path := folder / "counts.npy", counts)
    for seed in range(_PEER_RUNS):
        command = [python, Path(__file__).with_name("extraction_child.py"), path, rank, seed]
        done = subprocess.run(list(map(str, command)), check=True, stdout=subprocess.PIPE)
        yield json.loads(done.stdout.splitlines()[-1])


def speed(bench):
    """All runs' CPU time, over the number that come within 0.1% of the best KL divergence."""
    yield [
        "Cohort, rank", "Best known KL", "Our best", "Ours", "Runs that arrive", "Peer",
        "Runs that arrive", "Ratio", "Peer, stopped on arrival", "Ratio",
    ]  # fmt: skip
    python = _peer_python(bench.folder / "sigprofilerextractor")
    cohorts = {
        f"Simulated, {len(counts)} samples": (counts, *facts)
        for name, facts in support.BEST_KNOWN.items()
        for counts in [support.nmf_simulation(SHARED, name).counts]
    }
    cohorts["ICGC breast, 741"] = support.real_cohort(SHARED, "ICGC", "Breast").counts, 11, None
    for name, (counts, rank, published) in cohorts.items():
        with one_core():
            losses, seconds = np.array(list(_our_runs(counts, rank))).T
            traces = list(_peer_runs(python, bench.folder, counts, rank))
        best = published or min(losses.min(), *(trace[-1][0] for trace in traces))
        goal = _WITHIN * best
        hits = (losses <= goal).sum()
        ours = seconds.sum() / hits
        arrived = sum(trace[-1][0] <= goal for trace in traces)
        whole = sum(trace[-1][1] for trace in traces)
        # No user could stop there, as it takes knowing the best.
        stopped = sum(next((t for kl, t in trace if kl <= goal), trace[-1][1]) for trace in traces)
        over, each = "" if arrived else "over ", np.array([whole, stopped]) / max(arrived, 1)
        times = [(over + shown(time), f"{over}{time / ours:,.0f}×") for time in each]
        yield [
            f"{name}, {rank}", f"{best:,.2f}", f"{losses.min():,.2f}", shown(ours),
            f"{hits} of {_OUR_RUNS}", times[0][0], f"{arrived} of {_PEER_RUNS}", times[0][1],
            *times[1],
        ]  # fmt: skip


def simulations(bench):
    """The paper's setting, as the command that a user would type."""
    yield [
        "Simulated catalogue", "Seconds", "CPU seconds", "Suggested rank", "Over 0.9",
        "Lowest cosine", "With means",
    ]  # fmt: skip
    truth, catalogues = support.paper_simulations(SHARED)
    support.extract(catalogues[0], ranks="2", runs=1, bootstraps=2)  # compiles
    for number, catalogue in enumerate(catalogues, 1):
        path = bench.save("simulated.tsv", catalogue.to_tsv())
        out, start = bench.folder / "extracted", np.array(os.times())
        sigatlas(bench.settings, "extract", path, "--out", out, "--ranks", "8-12", check=True)
        _, _, user, system, seconds = os.times() - start
        found = support.Extracted({each.name: each.read_bytes() for each in out.iterdir()})
        cosines = support.recovered(truth, found.signatures("signatures.rank10.tsv").profiles)
        means = support.extract(catalogue, rank=10, consensus="mean").signatures().profiles
        yield [
            str(number), f"{seconds:.0f}", f"{user + system:.0f}",
            str(found.summary["suggested_rank"]), f"{(cosines > 0.9).sum()} of 10",
            f"{cosines.min():.3f}", f"{support.recovered(truth, means).min():.3f}",
        ]  # fmt: skip


def breast(bench):
    published = load_set(Bundled(), "signal-2020").of_organ("Breast")
    found = support.extract(support.real_cohort(SHARED, "ICGC", "Breast"), ranks="10-15")
    yield ["ICGC breast, rank", "Silhouette", "Published at cosine 0.95", "The others"]
    for row in found.table("ranks.tsv").iter_rows(named=True):
        profiles = found.signatures(f"signatures.rank{row['rank']}.tsv").profiles
        cosines = support.recovered(published.profiles, profiles)
        nearest = similarities(published.profiles, profiles).max(axis=1)
        missed = zip(published.names, np.where(cosines > 0, cosines, nearest), cosines, strict=True)
        yield [
            f"{row['rank']}{' (suggested)' * row['suggested']}", f"{row['silhouette']:.2f}",
            f"{(cosines >= 0.95).sum()} of {len(cosines)}",
            ", ".join(f"{name} {cosine:.3f}" for name, cosine, own in missed if own < 0.95),
        ]  # fmt: skip


def _of_organ(found, rank):
    signatures = found.signatures(f"signatures.rank{rank}.tsv")
    return replace(signatures, members=[Signature(n, organ_in(n)) for n in signatures.names])


def organs(bench):
    """Fig. 4: Hartwig's signatures at the suggested rank and around it, against ICGC's."""
    setting = {"ranks": "2-15", "bootstraps": 10, "runs": 10}
    icgc, hartwig = (
        {
            organ: support.extract(
                support.real_cohort(SHARED, cohort, organ), organ=organ, **setting
            )
            for organ in ORGANS
        }
        for cohort in ("ICGC", "Hartwig")
    )
    reference = joined([_of_organ(each, each.summary["rank"]) for each in icgc.values()])
    yield [
        "Organ", "ICGC's rank", "Hartwig's rank", "Matches in its own organ", "p", "Best organ",
        "Its own is best, within two ranks",
    ]  # fmt: skip
    for organ, found in hartwig.items():
        rank = found.summary["rank"]
        around = {
            each: compare_cohorts(_of_organ(found, each), reference)
            for each in range(max(rank - 2, 2), min(rank + 2, 15) + 1)
        }
        (own,), best = around[rank].shared, min(around[rank].tests, key=lambda test: test.p)
        alike = sum(len(each.alike) for each in around.values())
        yield [
            organ, str(own.reference_signatures), str(rank), str(own.matches), f"{own.p:.2g}",
            best.reference_organ, f"{alike} of {len(around)}",
        ]  # fmt: skip
