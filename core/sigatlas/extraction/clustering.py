"""Group the signatures of many runs, by cosine distance. Solutions are (runs, rank, channels)."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from sigatlas.atlas.clustering import Tree
from sigatlas.atlas.similarity import unit
from sigatlas.extraction.options import Clustering
from sigatlas.files import Progress, no_progress
from sigatlas.kernels import Floats, Ints, Singles, kernel

_WORDS = "Clustering"
_BLOCK = 500


def cluster(solutions: Floats, method: Clustering, progress: Progress = no_progress) -> Ints:
    """(runs, rank): each signature's cluster, from 0 to rank - 1. No cluster is empty."""
    runs, rank, channels = solutions.shape
    if method == "matching" or rank == 1:
        return by_matching(solutions, progress)
    points = solutions.reshape(-1, channels)
    labels = by_linkage(points, rank) if method == "hierarchical" else by_medoids(points, rank)
    return labels.reshape(runs, rank)


def by_matching(solutions: Floats, progress: Progress = no_progress) -> Ints:
    """The paper's clustering with matching, in which each cluster has one signature of each run.

    It joins runs from the closest match up, which makes a minimum spanning tree. Prim's algorithm
    finds the same tree, and a cheap bound spares it nearly all of the assignment problems.
    """
    runs, rank, channels = solutions.shape
    points = unit(solutions)
    labels = np.tile(np.arange(rank), (runs, 1))
    closest, is_joined, newest = np.full(runs, -np.inf), np.zeros(runs, bool), 0
    for done in range(runs - 1):
        progress(done / runs, _WORDS)
        is_joined[newest] = True
        cosines = (points[newest] @ points.reshape(-1, channels).T).reshape(rank, runs, rank)
        for run in np.flatnonzero(~is_joined & (cosines.max(axis=0).sum(axis=1) > closest)):
            own, other = linear_sum_assignment(cosines[:, run], maximize=True)
            if (score := cosines[own, run, other].sum()) > closest[run]:
                closest[run], labels[run, other] = score, labels[newest, own]
        newest = int(np.where(is_joined, -np.inf, closest).argmax())
    return labels


def _distances(points: Floats) -> Singles:
    directions, out = unit(points), np.empty((len(points),) * 2, np.float32)
    for start in range(0, len(points), _BLOCK):
        cosines = directions[start : start + _BLOCK] @ directions.T
        out[start : start + _BLOCK] = np.maximum(1 - cosines, 0)
    np.fill_diagonal(out, 0)
    return out


def by_linkage(points: Floats, groups: int) -> Ints:
    """Hierarchical clustering with average linkage."""
    condensed = np.concatenate([row[at + 1 :] for at, row in enumerate(_distances(points))])
    labels = np.zeros(len(points), np.intp)
    for label, group in enumerate(Tree(points, condensed).cut(groups)):
        labels[group.rows] = label
    return labels


def by_medoids(points: Floats, groups: int) -> Ints:
    """Partitioning around medoids (Kaufman and Rousseeuw 1990)."""
    distances = _distances(points)
    chosen = _pam(distances, groups)
    labels: Ints = distances[chosen].argmin(axis=0)
    labels[chosen] = range(groups)
    return labels


@kernel
def _pam(distances: Singles, groups: int) -> Ints:
    """Build greedily, and then swap until no swap helps.

    One pass over a candidate's row prices its swap with every medoid (Schubert and Rousseeuw 2021).
    """
    size = len(distances)
    chosen, owner, is_medoid = np.zeros(groups, np.intp), np.zeros(size, np.intp), np.zeros(size)
    nearest, second, costs = np.full(size, 2.0), np.zeros(size), np.zeros(groups)
    for group in range(groups):
        least = np.inf
        for point in range(size):
            total = 0.0
            for i in range(size):
                total += min(distances[point, i], nearest[i])
            if total < least and not is_medoid[point]:
                least, chosen[group] = total, point
        is_medoid[chosen[group]] = 1
        for i in range(size):
            nearest[i] = min(nearest[i], distances[chosen[group], i])
    point = tried = 0
    while tried < size:
        for i in range(0 if tried else size):
            nearest[i] = second[i] = 2.0
            for group in range(groups):
                distance = distances[chosen[group], i]
                if distance < nearest[i]:
                    second[i], nearest[i], owner[i] = nearest[i], distance, group
                elif distance < second[i]:
                    second[i] = distance
        change, cheapest = 0.0, 0
        for i in range(size):
            closer = min(distances[point, i], nearest[i])
            change += closer - nearest[i]
            costs[owner[i]] += min(distances[point, i], second[i]) - closer
        for group in range(groups):
            cheapest = group if costs[group] < costs[cheapest] else cheapest
        tried += 1
        if change + costs[cheapest] < -1e-6 and not is_medoid[point]:
            is_medoid[chosen[cheapest]], is_medoid[point] = 0, 1
            chosen[cheapest], tried = point, 0
        for group in range(groups):
            costs[group] = 0.0
        point = (point + 1) % size
    return chosen


def _summed_distances(points: Floats, labels: Ints) -> Floats:
    """(points, clusters). Cosines are linear, so this needs no table of all the distances."""
    directions = unit(points)
    sums = np.array([directions[labels == each].sum(axis=0) for each in range(labels.max() + 1)])
    return np.asarray(np.maximum(np.bincount(labels) - np.einsum("pc,kc->pk", directions, sums), 0))


def medoids(points: Floats, labels: Ints) -> Ints:
    """For each cluster, the point with the least distance to the rest. The first wins a tie."""
    summed = _summed_distances(points, labels).round(10)
    is_member = labels[:, None] == np.arange(summed.shape[1])
    return np.asarray(np.where(is_member, summed, np.inf).argmin(axis=0))


def silhouettes(points: Floats, labels: Ints) -> Floats:
    """Rousseeuw's width of each point: 0 for one that is alone, and NaN with a single cluster."""
    summed, sizes, rows = _summed_distances(points, labels), np.bincount(labels), range(len(labels))
    if len(sizes) == 1:
        return np.full(len(labels), np.nan)
    within = summed[rows, labels] / np.maximum(sizes[labels] - 1, 1)
    summed[rows, labels] = np.inf
    between = (summed / sizes).min(axis=1)
    widths = (between - within) / np.maximum(np.maximum(within, between), 1e-12)
    return np.where(sizes[labels] > 1, widths, 0.0)
