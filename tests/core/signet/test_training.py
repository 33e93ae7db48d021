import json
from importlib.util import find_spec

import numpy as np
import pytest

from sigatlas.errors import InputError
from sigatlas.reference.tumours import read_tumours
from sigatlas.signet.training.simulation import Recipe, Simulator
from sigatlas.tables import matrix_tsv
from tests.support import scoring, simulated
from tests.support.server import sigatlas
from tests.support.simulated import file, table

OWN = simulated.signatures().subset(["Breast_B", "Breast_C", "Breast_D", "Breast_G", "Breast_K"])


def exposures(n, seed=0):
    """Simulated tumours, in which the last signature never occurs."""
    rng = np.random.default_rng(seed)
    present = rng.random((n, 5)) < [1, 0.5, 0.5, 0.3, 0]
    return np.rint(present * rng.lognormal(7, 0.7, (n, 5)))


def text(values):
    return matrix_tsv("sample", [f"S{row}" for row in range(len(values))], OWN.names, values)


def test_simulated_counts_follow_their_labels():
    simulator = Simulator(read_tumours(file(text(exposures(50))), OWN), seed=0)
    batch = simulator.batch(400, Recipe(real=0, overdispersed=0, foreign=0, spike=0.3), 1e8)
    for counts, factors, weights in zip(batch.counts, batch.factors, batch.weights, strict=True):
        expected = weights @ OWN.rescaled(factors).profiles
        assert counts / counts.sum() == pytest.approx(expected, abs=3e-4)
    assert 0.03 < (batch.weights[:, -1] > 0.01).mean() < 0.15
    assert (batch.factors.min(axis=1) < 1e-3).any()


@pytest.mark.parametrize(
    ("values", "catalogues", "words"),
    [
        (exposures(19), None, "19 samples"),
        (scoring.shares(exposures(30)), None, "shares"),
        (exposures(30), simulated.catalogue_text(simulated.tumours(29)), "lacks S29"),
    ],
)
def test_tumours_that_cannot_be_learned_from(values, catalogues, words):
    with pytest.raises(InputError, match=words):
        read_tumours(file(text(values)), OWN, catalogues and file(catalogues))


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is needed: run make install-train")
def test_train_on_your_own_exposures_then_fit_and_generate(new_settings, tmp_path):
    def run(line):
        done = sigatlas(new_settings(), *line.split(), cwd=tmp_path, timeout=1_200)
        assert done.returncode == 0, done.stderr

    truth = scoring.shares(exposures(200, seed=1))
    counts = np.random.default_rng(0).multinomial(2_000, truth @ OWN.profiles)
    (tmp_path / "own.tsv").write_bytes(OWN.to_tsv())
    (tmp_path / "exposures.tsv").write_bytes(text(exposures(300)))
    (tmp_path / "new.tsv").write_text(simulated.catalogue_text(counts))
    run("signet train --exposures exposures.tsv --signatures own.tsv --steps 200 --out net")
    assert json.loads((tmp_path / "net/training.json").read_text())["tumours"] == 300

    run("fit new.tsv --method signet --model net/refitter.onnx --organ Breast --out fit")
    weights, lower, upper = (
        table(tmp_path / f"fit/{name}.tsv").select(OWN.names).to_numpy()
        for name in ("weights", "lower", "upper")
    )
    assert scoring.f1(weights, truth) > 0.95
    assert scoring.error(weights, truth) < 0.04
    assert scoring.intervals(lower / 2_000, upper / 2_000, truth)[0] > 0.9
    assert "organ changed nothing" in (tmp_path / "fit/result.json").read_text()

    run("signet generate --model net/generator.onnx --count 500 --out made")
    present = table(tmp_path / "made/weights.tsv").select(OWN.names).to_numpy() > 0
    assert present.mean(axis=0) == pytest.approx([1, 0.5, 0.5, 0.3, 0], abs=0.12)
