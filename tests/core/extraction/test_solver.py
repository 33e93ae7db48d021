"""The solver against Lee and Seung's multiplicative updates, in double precision."""

import numpy as np
import pytest

from sigatlas.extraction.options import ExtractOptions
from sigatlas.extraction.runs import best_runs, bootstrapped
from sigatlas.extraction.solver import Factoriser
from sigatlas.fitting.kl import divergence
from tests.support.extraction import known, recovered, simulate

COUNTS = simulate(samples=19, mutations=800)[0].counts * 1.0


def loss_of(counts, exposures, signatures, objective):
    model = exposures @ signatures
    is_squared = objective == "frobenius"
    return ((counts - model) ** 2).sum() if is_squared else divergence(counts, model).sum()


def twin(counts, h, w, objective, steps, fixed=0):
    """Its loss from exposures `h` and signatures `w`. nsNMF is Pascual-Montano et al. 2006."""
    theta = 0.5 * (objective == "nsnmf")
    smoothing = (1 - theta) * np.eye(len(w)) + theta / len(w)
    h, w = h + 1e-9, np.maximum(np.linalg.solve(smoothing, w), 1e-14)
    for _ in range(steps):
        if objective == "frobenius":
            h = h * (counts @ w.T) / (h @ w @ w.T) + 1e-50
            w[fixed:] *= (h.T @ counts / (h.T @ h @ w))[fixed:]
        else:
            p = smoothing @ w
            h = h * ((counts / (h @ p)) @ p.T) / p.sum(axis=1) + 1e-50
            e = h @ smoothing
            w[fixed:] *= (e.T @ (counts / (e @ w)) / e.sum(axis=0)[:, None])[fixed:]
            w = w / w.sum(axis=1, keepdims=True) if theta else w
        w += 1e-50
    return loss_of(counts, h, smoothing @ w, objective)


def best_of(counts, rank, runs=4, **options):
    factoriser = Factoriser(counts, rank, **options)
    return min(
        (factoriser.run(np.random.default_rng(n)) for n in range(runs)), key=lambda r: r.loss
    )


@pytest.mark.parametrize("objective", ["kl", "frobenius", "nsnmf"])
def test_it_reaches_the_optimum_that_the_twin_creeps_to(objective):
    run, rng = best_of(COUNTS, 4, objective=objective), np.random.default_rng(0)
    exact = loss_of(COUNTS, run.exposures, run.signatures, objective)
    assert run.loss == pytest.approx(exact, rel=1e-5)
    assert run.signatures.sum(axis=1) == pytest.approx(1)
    assert twin(COUNTS, run.exposures, run.signatures, objective, 300) > exact * (1 - 2e-4)
    start = 1 + rng.random((4, 96))
    slow = twin(COUNTS, 200 * rng.random((19, 4)), start / start.sum(), objective, 5_000)
    assert exact == pytest.approx(slow, rel=1e-3)
    assert run.iterations < 500


@pytest.mark.parametrize(
    ("samples", "channels", "rank"), [(1, 32, 1), (16, 32, 6), (17, 83, 7), (43, 78, 13), (7, 5, 2)]
)
@pytest.mark.parametrize("mean", [0.2, 30, 1e6])
def test_any_shape_and_burden_ends_at_a_stationary_point(samples, channels, rank, mean):
    rng = np.random.default_rng(samples)
    counts = rng.poisson(mean * rng.gamma(1, size=(samples, channels))) * 1.0
    counts[:, 0], counts[:, 1] = 0, counts[:, 1] + 1
    run = best_of(counts, rank, runs=1)
    exact = loss_of(counts, run.exposures, run.signatures, "kl")
    slack = 1e-6 * counts.sum()
    assert run.loss == pytest.approx(exact, rel=1e-4, abs=slack)
    assert twin(counts, run.exposures, run.signatures, "kl", 50) > exact * (1 - 1e-3) - slack
    assert run.signatures[:, 0].max() < 1e-7


@pytest.mark.parametrize("objective", ["kl", "frobenius"])
def test_fixed_signatures_stay_and_the_rest_are_found(objective):
    truth = known().profiles
    run = best_of(COUNTS, 4, objective=objective, fixed=truth[:3])
    assert run.signatures[:3] == pytest.approx(truth[:3], rel=1e-12)
    assert recovered(truth[3:], run.signatures[3:]) > 0.99
    polished = twin(COUNTS, run.exposures, run.signatures, objective, 300, fixed=3)
    assert run.loss == pytest.approx(polished, rel=2e-4)


def test_half_of_each_non_smooth_signature_is_the_mean_of_all():
    signatures = best_of(COUNTS, 4, objective="nsnmf").signatures
    assert (signatures / signatures.mean(axis=0)).min() == pytest.approx(0.5, abs=1e-3)


def test_a_hopeless_start_is_dropped_early():
    factoriser = Factoriser(COUNTS, 7)
    whole = factoriser.run(np.random.default_rng(1))
    dropped = factoriser.run(np.random.default_rng(1), cutoff=0.8 * whole.loss)
    assert dropped.iterations < 0.7 * whole.iterations
    assert dropped.loss > whole.loss


@pytest.mark.parametrize(("rtol", "keep"), [(0.1, 10), (1, 3), (0, 5)])
def test_the_filter_keeps_the_first_runs_near_the_best(monkeypatch, rtol, keep):
    made, real = [], Factoriser.run
    monkeypatch.setattr(Factoriser, "run", lambda *given: made.append(real(*given)) or made[-1])
    options = ExtractOptions(runs=30, rtol=rtol, keep=keep)
    kept, passed = best_runs(COUNTS, 7, options, np.random.default_rng(0))
    losses = [run.loss for run in made]
    near = [loss for loss in losses if loss <= min(losses) * (1 + rtol / 100)]
    assert ([run.loss for run in kept], passed, len(made)) == (near[:keep], len(near), 30)
    assert passed < 30


def test_with_no_filter_every_run_is_kept_and_finished():
    options, rng = ExtractOptions(runs=12, no_filter=True), np.random.default_rng(0)
    kept, _ = best_runs(COUNTS, 7, options, np.random.default_rng(0))
    assert [run.loss for run in kept] == [Factoriser(COUNTS, 7).run(rng).loss for _ in range(12)]


def test_bootstraps_keep_each_total_and_vary_as_a_multinomial():
    counts = np.array([[300, 100, 0, 600], [0, 0, 7, 0]])
    copies = np.array([bootstrapped(counts, n, seed=1) for n in range(600)])
    assert (copies.sum(axis=2) == [1_000, 7]).all()
    assert copies[:, 0].var(axis=0) == pytest.approx([210, 90, 0, 240], rel=0.2)
    assert (bootstrapped(counts, 0, seed=2) != copies[0]).any()
    assert len(np.unique(bootstrapped(counts[[0, 0]], 0, seed=1), axis=0)) == 2
