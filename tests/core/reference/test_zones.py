from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sigatlas.channels import SBS96
from sigatlas.reference.zones import Zones, loci
from tests.support import simulated

LETTERS = {
    "chr1": "NN" + simulated.bases(1, 1_500) + "NNNNN" + "AC" + "N" + simulated.bases(2, 900),
    "chr2": simulated.bases(3, 2_001),
}


@pytest.fixture(scope="module")
def genome(new_genomes):
    genomes = new_genomes()
    genomes.add("gapped", simulated.file(simulated.fasta(LETTERS), "gapped.fa"))
    return genomes.open("gapped")


@st.composite
def zones(draw):
    parts = []
    for sequence, letters in enumerate(LETTERS.values()):
        edges = sorted(draw(st.sets(st.integers(0, len(letters)), min_size=2, max_size=8)))
        labels = draw(
            st.lists(st.integers(-1, 2), min_size=len(edges) - 1, max_size=len(edges) - 1)
        )
        edges = loci(np.full(len(edges), sequence), np.array(edges))
        parts.append([edges[:-1], edges[1:], labels])
    start, end, label = np.concatenate(parts, axis=1)
    return Zones(start[label >= 0], end[label >= 0], label[label >= 0], 3)


def by_base(found):
    rows = zip(found.start.tolist(), found.end.tolist(), found.label.tolist(), strict=True)
    return {at: label for start, end, label in rows for at in range(start, end)}


@given(zones(), zones())
def test_overlays_agree_with_sets_of_bases(first, second):
    ours, theirs = by_base(first), by_base(second)
    assert by_base(first.within(second)) == {
        at: 3 * ours[at] + theirs[at] for at in ours.keys() & theirs
    }
    assert by_base(first.without(second)) == {at: ours[at] for at in ours.keys() - theirs}
    assert first.at(np.arange(2_500)).tolist() == [ours.get(at, -1) for at in range(2_500)]


@given(zones())
def test_sites_are_those_of_a_plain_count(genome, found):
    counts, sequences = Counter(), list(LETTERS.values())
    for locus, label in by_base(found).items():
        at = locus % 2**40
        counts[label, sequences[locus >> 40][max(at - 1, 0) : at + 2]] += 1
    forward = [label[0] + label[2] + label[6] for label in SBS96.labels]
    reverse = [each.translate(simulated.COMPLEMENT)[::-1] for each in forward]
    expected = [
        [[counts[label, c] for c in strand] for label in range(3)] for strand in (forward, reverse)
    ]
    assert found.within(Zones.known(genome)).stranded_sites(genome).tolist() == expected
