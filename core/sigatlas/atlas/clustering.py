"""Reference signatures, by average linkage on cosine distance (Degasperi et al. 2020, Methods)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from sigatlas.atlas.similarity import similarities
from sigatlas.errors import OptionError
from sigatlas.kernels import Floats


@dataclass(frozen=True)
class Group:
    rows: list[int]
    mean: Floats
    standard_error: Floats
    """By channel. It is NaN for a group of one."""

    @classmethod
    def of(cls, profiles: Floats, rows: list[int]) -> "Group":
        own = profiles[rows]
        spread = own.std(axis=0, ddof=1) if rows[1:] else np.full(own.shape[1], np.nan)
        return cls(rows, own.mean(axis=0), spread / np.sqrt(len(rows)))


@dataclass(frozen=True)
class Tree:
    profiles: Floats
    """(signatures, channels)."""
    distances: Floats | None = None
    """Condensed, in place of the cosine distances."""

    @cached_property
    def merges(self) -> list[tuple[int, int, float]]:
        """Two nodes and their distance. Nodes count the signatures, and then these merges."""
        if len(self.profiles) < 2:
            return []
        distances = pdist(self.profiles, "cosine") if self.distances is None else self.distances
        linkage = hierarchy.linkage(np.maximum(distances, 0), "average")
        return [(int(a), int(b), distance) for a, b, distance, _ in linkage.tolist()]

    @cached_property
    def clades(self) -> list[list[int]]:
        """The signatures under each node, in the order that they are drawn."""
        found = [[row] for row in range(len(self.profiles))]
        for left, right, _ in self.merges:
            found.append(found[left] + found[right])
        return found

    @cached_property
    def _heights(self) -> Floats:
        """For each pair of signatures, the distance at which they join."""
        heights = np.zeros((len(self.profiles),) * 2)
        for left, right, distance in self.merges:
            heights[np.ix_(self.clades[left], self.clades[right])] = distance
        return heights + heights.T

    def pruned(self, rows: list[int]) -> "Tree":
        """These signatures alone, joined as they are in this tree."""
        return Tree(self.profiles[rows], squareform(self._heights[np.ix_(rows, rows)]))

    def cut(self, groups: int) -> list[Group]:
        """The largest first."""
        size = len(self.profiles)
        if not 1 <= groups <= size:
            raise OptionError(f"groups: {size} signatures can make from 1 to {size} groups")
        joined = {node for merge in self.merges[: size - groups] for node in merge[:2]}
        tops = [
            rows for node, rows in enumerate(self.clades[: 2 * size - groups]) if node not in joined
        ]
        return [Group.of(self.profiles, rows) for rows in sorted(tops, key=len, reverse=True)]

    def clades_like(self, references: Floats) -> list[list[int]]:
        """For each reference, the clade whose mean is nearest, less any other's inside it.

        This recovers a cut that was made by hand.
        """
        means = np.array([self.profiles[rows].mean(axis=0) for rows in self.clades])
        found = [self.clades[node] for node in similarities(references, means).argmax(axis=1)]
        owner = {row: rows for rows in sorted(found, key=len, reverse=True) for row in rows}
        return [[row for row in rows if owner[row] == rows] for rows in found]
