import gzip

import numpy as np
import polars as pl
import pytest

from sigatlas.analysis.kinds import CATALOGUE, FIT
from sigatlas.classifying.kataegis import foci
from sigatlas.errors import SigAtlasError
from sigatlas.files import InputFile
from sigatlas.reference.examples import EXAMPLE_CATALOGUE, SIMULATED_GENOME
from sigatlas.studies.scenarios import inputs
from tests.support.studies import analyse


def found_in(positions, contigs=0, samples=0):
    return foci(*np.broadcast_arrays(samples, contigs, np.array(positions))).tolist()


def test_a_focus_is_six_substitutions_a_kilobase_apart():
    run = 10**8 + 1_000 * np.arange(6)
    assert found_in([5, *run, 2 * 10**8]) == [-1, *[0] * 6, -1]
    assert found_in([*run, *(run + 10**6)]) == [0] * 6 + [1] * 6
    assert max(found_in(run[:5])) == max(found_in(run + np.arange(6))) == -1
    halves = np.arange(6) // 3
    assert max(found_in(run, contigs=halves)) == max(found_in(run, samples=halves)) == -1


@pytest.mark.parametrize("mutations", [3_000, 100_000, 2_000_000])
def test_a_dense_genome_has_no_focus_by_chance_and_keeps_a_true_one(mutations):
    rng = np.random.default_rng(mutations)
    rates = np.repeat(rng.uniform(0.6, 1.4, 300), 10)
    positions = rng.choice(3_000, mutations, p=rates / rates.sum()) * 10**6 + rng.integers(
        10**6, size=mutations
    )
    assert max(found_in(np.sort(positions))) == -1
    assert max(found_in(np.sort([*positions, *(10**9 + 10 * np.arange(12))]))) == 0


def test_rainfall_lists_the_planted_foci(study):
    result = study("rainfall", inputs("rainfall", samples=23, mutations=300, fold=2))
    found = result.table("kataegis_by_sample")["foci"]
    assert (len(found), found.min()) == (23, 1)
    assert len(result.table("kataegis").filter(pl.col("mutations") > 10)) == 23
    assert result.table("kataegis")["apobec_share"].mean() > 0.75
    points = pl.read_csv(
        gzip.decompress(result.files["rainfall.tsv.gz"]), separator="\t", infer_schema_length=None
    )
    assert len(points) == result.summary["mutations"]
    assert points["distance"].equals(
        points.select(pl.col("position").diff().over("sample", "chromosome")).to_series()
    )
    assert points["focus"].count() == result.table("kataegis")["mutations"].sum()
    assert "no kataegis" in study("rainfall", inputs("rainfall", fold=1)).summary["answer"]


def test_a_fit_can_leave_kataegis_out(study, simulated_genomes):
    files = inputs("rainfall", samples=2, mutations=400, fold=6)
    options = {"genome": SIMULATED_GENOME, "method": "signet"}
    whole, without = (
        analyse(FIT, files, simulated_genomes, skip_kataegis=x, **options) for x in (False, True)
    )
    lost = without.table("receipt").filter(outcome="kataegis")["records"]
    assert (
        lost.to_list() == study("rainfall", files).table("kataegis_by_sample")["in_foci"].to_list()
    )
    assert whole.summary["mutations"] - without.summary["mutations"] == lost.sum()
    assert (without.table("exposures")["SBS13"] < 0.6 * whole.table("exposures")["SBS13"]).all()
    with pytest.raises(SigAtlasError, match="kataegis needs each mutation's position"):
        analyse(CATALOGUE, [InputFile.at(EXAMPLE_CATALOGUE)], simulated_genomes, skip_kataegis=True)
