from itertools import combinations, permutations

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist
from scipy.stats import fisher_exact

from sigatlas.errors import OptionError
from sigatlas.extraction import clustering
from sigatlas.extraction.cohorts import compare_cohorts, tail
from sigatlas.reference.bundled import Bundled
from sigatlas.signatures import load_set


def noisy(seed, runs=9, rank=4, noise=1.5):
    """So noisy that the order in which runs are joined matters."""
    rng = np.random.default_rng(seed)
    centres = rng.gamma(1, size=(rank, 12))
    return np.array(
        [rng.permutation(centres) + noise * rng.gamma(1, size=(rank, 12)) for _ in range(runs)]
    )


def partition(labels):
    return {tuple(np.flatnonzero(labels.ravel() == each)) for each in np.unique(labels)}


def matched_as_in_the_paper(solutions):
    runs, rank, _ = solutions.shape
    matches = []
    for a, b in combinations(range(runs), 2):
        distances = cdist(solutions[a], solutions[b], "cosine")
        tried = (
            (distances[range(rank), order].mean(), order) for order in permutations(range(rank))
        )
        matches.append((*min(tried), a, b))
    labels, groups = np.arange(runs * rank).reshape(runs, rank), np.arange(runs)
    for _, order, a, b in sorted(matches):
        if groups[a] != groups[b]:
            for own, other in enumerate(order):
                labels[labels == labels[b, other]] = labels[a, own]
            groups[groups == groups[b]] = groups[a]
    return labels


@pytest.mark.parametrize("seed", range(12))
def test_matching_joins_runs_as_the_paper_does(seed):
    labels = clustering.cluster(noisy(seed), "matching")
    assert (np.sort(labels) == range(4)).all()
    assert partition(labels) == partition(matched_as_in_the_paper(noisy(seed)))


@pytest.mark.parametrize("seed", range(4))
def test_hierarchical_is_scipys_cut(seed):
    tree = hierarchy.linkage(pdist(noisy(seed).reshape(36, -1), "cosine"), "average")
    expected = hierarchy.fcluster(tree, 4, "maxclust")
    assert partition(clustering.cluster(noisy(seed), "hierarchical")) == partition(expected)


@pytest.mark.parametrize("seed", range(6))
def test_no_swap_improves_pams_medoids(seed):
    points = noisy(seed).reshape(36, -1)
    distances, labels = cdist(points, points, "cosine"), clustering.by_medoids(points, 4)
    chosen = clustering.medoids(points, labels).tolist()

    def cost(rows):
        return distances[rows].min(axis=0).sum()

    swaps = [[*chosen[:at], new, *chosen[at + 1 :]] for at in range(4) for new in range(36)]
    assert min(map(cost, swaps)) > cost(chosen) - 1e-5
    assert distances[np.array(chosen)[labels], range(36)].sum() == pytest.approx(cost(chosen))


@pytest.mark.parametrize("method", ["matching", "hierarchical", "pam"])
def test_identical_signatures_still_fill_every_cluster(method):
    assert set(clustering.cluster(np.ones((3, 2, 5)), method).ravel()) == {0, 1}


def test_silhouettes_and_medoids_follow_their_definitions():
    points = noisy(0).reshape(36, -1)
    labels = np.array([3, *np.arange(35) % 3])
    distances, expected = cdist(points, points, "cosine"), [0.0]
    for at in range(1, 36):
        means = [distances[at, (labels == k) & (np.arange(36) != at)].mean() for k in range(4)]
        within = means.pop(labels[at])
        expected.append((min(means) - within) / max(min(means), within))
    assert clustering.silhouettes(points, labels) == pytest.approx(expected)
    members = [np.flatnonzero(labels == k) for k in range(4)]
    central = [own[distances[np.ix_(own, own)].sum(axis=1).argmin()] for own in members]
    assert clustering.medoids(points, labels).tolist() == central


@pytest.mark.parametrize(("m", "h", "k"), [(0, 9, 11), (4, 9, 11), (7, 7, 15), (3, 12, 3)])
def test_the_organ_test_is_fishers(m, h, k):
    table = [[m, h - m], [k - m, 150 - k - h + m]]
    assert tail(m, h, k, 150) == pytest.approx(fisher_exact(table, "greater").pvalue)


def test_more_matches_than_an_organ_has_signatures_is_not_impossible():
    assert tail(5, 12, 3, 150) == tail(3, 12, 3, 150) > 0


def test_a_cohort_matches_itself_by_organ_and_weak_matches_do_not_count():
    signal = load_set(Bundled(), "signal-2020")
    two = signal.of_organ("Breast", "Skin")
    found = compare_cohorts(two, signal)
    assert (found.alike, len(found.tests)) == (["Breast", "Skin"], 2 * 21)
    assert (found.shared[0].matches, found.shared[0].p) == (11, tail(11, 11, 11, 192))
    others = compare_cohorts(two, signal.of_organ("Myeloid", "Thyroid"))
    strong = sum(each.cosine > 0.85 for each in others.matches)
    assert 0 < sum(each.matches for each in others.tests) == strong < len(two.members)
    with pytest.raises(OptionError, match="two organs or more"):
        compare_cohorts(two, signal.of_organ("Breast"))
    with pytest.raises(OptionError, match="no organ is named"):
        compare_cohorts(two, load_set(Bundled(), "cosmic-2"))
