"""The two studies that have real data at hand."""

import numpy as np
import polars as pl
import pytest

from sigatlas.errors import OptionError
from sigatlas.reference.builds import EXOME_BASES
from tests.support import studies


def test_hypoxia_in_tcga_s_exomes(shared, new_genomes):
    result = studies.tcga_hypoxia(shared / "data", new_genomes())
    assert "hypoxia ~ activity + CPE + (1 | Cancer.type)" in result.summary["notes"][0]
    assert (
        result.table("scores")["Buffa_hypoxia_score_pan_cancer"].count()
        > result.summary["samples"]
        > 6_000
    )
    calls = result.calls()
    assert {"SBS3", "SBS4", "SBS5", "SBS40", "SBS44"} <= calls.keys()
    assert set(calls.values()) == {1}


def test_replication_time_on_chromosome_x(shared, new_genomes):
    result = studies.chrx_timing(shared / "data", new_genomes(), group="all")
    sizes = result.table("strata")
    assert sizes["bases"].to_numpy() == pytest.approx(sizes["bases"].mean(), rel=0.02)
    assert sizes["mutations"][0] > sizes["mutations"][-1]
    assert result.calls()["SBS13"] == 1
    assert result.table().filter(signature="SBS5")["effect"].item() < 0
    assert sizes["bases"].sum() < 64e6, "no variant was called in the pseudoautosomal region"


def test_an_exome_is_not_taken_for_a_genome(new_genomes, mirror):
    shares = np.array(list(EXOME_BASES.values()))
    chromosomes = np.random.default_rng(0).choice(list(EXOME_BASES), 900, p=shares / shares.sum())
    table = pl.DataFrame({"chrom": chromosomes, "pos": 100 + 5 * np.arange(900)}).with_columns(
        ref=pl.lit("C"), alt=pl.lit("T"), context=pl.lit("ACG"), build=pl.lit("GRCh37")
    )
    with pytest.raises(OptionError, match="follow the genes"):
        studies.study("track", [studies.text(table)], new_genomes(mirror), genome=None)
