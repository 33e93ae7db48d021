"""A fit of the regions in a BED file, by either method."""

import json

import numpy as np
import pytest

from sigatlas.channels import SBS96
from sigatlas.errors import SigAtlasError
from sigatlas.reference.bundled import abundances
from tests.support import simulated
from tests.support.scoring import COSMIC
from tests.support.simulated import file, record, table, vcf

COHORT = file(simulated.catalogue_text(simulated.tumours(2)))


def bed(text):
    return file(text, "Panel.bed", "assay")


@pytest.mark.parametrize(
    "options", [{"method": "signet"}, {"signatures": "cosmic-3.1", "subset": "SBS1,SBS2,SBS4,SBS5"}]
)
def test_the_regions_own_trinucleotides_are_used(run, options):
    """The toy genome is random, and so has five times a real one's CpG sites."""
    sequence = simulated.SEQUENCES["chr1"]
    labels = [
        simulated.label(sequence, at, alt)
        for at in range(101, 2_101)
        for alt in "ACGT".replace(sequence[at - 1], "")
    ]
    sites = np.array([labels.count(label) for label in SBS96.labels])
    scaled = COSMIC.subset(["SBS1", "SBS4", "SBS5"]).rescaled(
        sites / abundances("GRCh37", "genome")
    )
    counts = np.random.default_rng(0).multinomial(20_000, [0.2, 0.45, 0.35] @ scaled.profiles)
    regions = bed("chr1\t100\t2100\n")
    files = run(
        file(simulated.catalogue_text([counts])),
        regions,
        assay="Panel.bed",
        genome="toy",
        **options,
    )
    assert table(files["signatures.tsv"])["SBS4"].to_numpy() == pytest.approx(scaled.profiles[1])
    found = table(files["exposures.tsv"]).select(scaled.names).row(0)
    assert found == pytest.approx([4_000, 9_000, 7_000], abs=600)
    summary = json.loads(files["result.json"])
    assert "Panel.bed (2,000 bases)" in summary["notes"][-1]
    assert summary["option_files"]["assay"]["sha256"] == regions.digest()


def test_variants_outside_the_regions_are_on_the_receipt(run):
    tumour = file(vcf([record(at) for at in (100, 150, 200, 300, 301, 400, 500, 600, 700, 800)]))
    files = run(tumour, bed("1\t100\t200\n1\t210\t300\n"), assay="Panel.bed", genome="toy")
    outcomes = dict(table(files["receipt.tsv"]).select("outcome", "records").rows())
    assert outcomes == {"counted": 2, "doublet": 2, "outside_regions": 6}
    assert "outside the BED file's regions" in json.loads(files["result.json"])["warnings"][0]


@pytest.mark.parametrize(
    ("files", "options", "words"),
    [
        ([], {"assay": "/etc/hostname"}, "is not genome, exome or a BED file"),
        ([bed("chr1\t0\t900\n")], {}, "set the genome option"),
        ([bed("chr1\t0\t900\n")], {"type": "dbs78"}, "sbs96 signatures only"),
        ([bed("chr1\t10\t111\n")], {"genome": "toy"}, "its regions have no site for"),
        ([bed("chr1\t10\n")], {"genome": "toy"}, "Panel.bed, line 1"),
    ],
)
def test_an_assay_that_cannot_be_used(run, files, options, words):
    with pytest.raises(SigAtlasError, match=words):
        run(COHORT, *files, **{"assay": "Panel.bed"} | options)
