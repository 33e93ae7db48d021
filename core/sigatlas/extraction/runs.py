"""Many runs on one bootstrapped catalogue, and the filter that keeps the best of them."""

import numpy as np
import polars as pl

from sigatlas.extraction.options import ExtractOptions
from sigatlas.extraction.solver import Factoriser, Run
from sigatlas.files import Progress, no_progress
from sigatlas.fitting.kl import divergence
from sigatlas.fitting.resampling import resample
from sigatlas.kernels import Floats, Ints


def seconds_a_bootstrap(samples: int, channels: int, rank: int, runs: int) -> float:
    """A rough guess for one core. It sizes the steps, and must not depend on the machine."""
    return 1e-4 * samples + runs * (3e-4 + 3e-9 * (samples + 60) * channels * (rank + 3) ** 2)


def bootstrapped(counts: Ints, bootstrap: int, seed: int) -> Floats:
    """Each sample redrawn with its own total. Every rank sees the same copies."""
    # With its place in the seed, a sample does not get the same noise as an identical one.
    first = (seed << 40) + (bootstrap << 20)
    return np.array([resample(row, 1, seed=first + at)[1] for at, row in enumerate(counts)])


def best_runs(
    counts: Floats,
    rank: int,
    options: ExtractOptions,
    rng: np.random.Generator,
    *,
    fixed: Floats | None = None,
    progress: Progress = no_progress,
) -> tuple[list[Run], int]:
    """The runs to cluster, and how many passed the filter.

    Starts are independent, so the first few that pass are a random choice among those that do.
    """
    factoriser = Factoriser(counts, rank, options.objective, fixed)
    cutoff, losses = np.inf, []
    held: list[Run] = []
    for done in range(options.runs):
        progress(done / options.runs, "Factorising")
        run = factoriser.run(rng, cutoff)
        losses.append(run.loss)
        if not options.no_filter:
            cutoff = min(cutoff, run.loss * (1 + options.rtol / 100))
        # A run with enough better ones before it can never be chosen, and need not be held.
        if options.no_filter or sum(each.loss <= run.loss for each in held) < options.kept:
            held = [each for each in (*held, run) if each.loss <= cutoff]
    return held[: options.kept], sum(loss <= cutoff for loss in losses)


def run_bootstrap(
    counts: Ints,
    rank: int,
    bootstrap: int,
    options: ExtractOptions,
    *,
    fixed: Floats | None = None,
    progress: Progress = no_progress,
) -> pl.DataFrame:
    """A row for each kept run of counts (samples, channels): its signatures, and its errors.

    It depends on these arguments alone, so not on which worker runs it or on the other ranks.
    """
    redrawn = bootstrapped(counts, bootstrap, options.seed)
    rng = np.random.Generator(np.random.PCG64([options.seed, rank, bootstrap]))
    kept, passed = best_runs(redrawn, rank, options, rng, fixed=fixed, progress=progress)
    samples, channels = counts.shape
    freedom = max((samples - rank + (0 if fixed is None else len(fixed))) * (channels - rank), 1)
    rows = []
    for run in kept:
        model = np.einsum("sk,kc->sc", run.exposures, run.signatures)
        kl_bootstrap = divergence(redrawn, model).sum()
        rows.append(
            {
                "rank": rank,
                "bootstrap": bootstrap,
                "passed": passed,
                "error": np.abs(counts - model).sum() / counts.sum(),
                "kl": divergence(counts, model).sum(),
                "rmse": np.sqrt(np.mean((counts - model) ** 2)),
                "kl_bootstrap": kl_bootstrap,
                "rmse_bootstrap": np.sqrt(np.mean((redrawn - model) ** 2)),
                # Twice the divergence is a chi-square, to which redrawing adds 1 a degree.
                "dispersion": max(2 * kl_bootstrap / freedom - 1, 0.0),
            }
        )
    table = pl.DataFrame(rows).with_columns(
        signatures=np.array([run.signatures.ravel() for run in kept]),
        shares=np.array([run.exposures.sum(axis=0) / counts.sum() for run in kept]),
    )
    # Lists, unlike arrays, let ranks share a table.
    return table.with_columns(pl.col("signatures", "shares").cast(pl.List(pl.Float64)))
