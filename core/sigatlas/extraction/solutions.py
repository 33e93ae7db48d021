"""One rank's consensus signatures, from the runs that were kept, and how well they agree."""

import numpy as np
import polars as pl
from pydantic import BaseModel, Field

from sigatlas.atlas.similarity import similarities, unit
from sigatlas.extraction import clustering
from sigatlas.extraction.options import ExtractOptions
from sigatlas.files import Progress, no_progress
from sigatlas.kernels import Floats, Ints

ERRORS = ("error", "kl", "rmse", "kl_bootstrap", "rmse_bootstrap", "dispersion")

_MOST_POINTS = 2_000
_COMPONENTS = 3


class Cluster(BaseModel):
    profile: list[float]
    lower: list[float] = Field(description="Each channel's 2.5% quantile among the runs.")
    upper: list[float] = Field(description="Its 97.5% quantile.")
    silhouette: float | None
    share: float = Field(description="Of the cohort's mutations, in the mean run.")
    size: int = Field(description="The signatures in the cluster.")
    is_fixed: bool


class Projection(BaseModel):
    """The first principal components of the runs' signatures, or of an even selection of them."""

    points: list[list[float]]
    clusters: list[int]
    consensus: list[list[float]]
    explained: list[float]


class Solution(BaseModel):
    rank: int
    clusters: list[Cluster]
    """Fixed signatures first, and then from the most mutations to the fewest."""
    closest: tuple[int, int, float] | None
    """The two most alike, unless both are fixed, and their cosine."""
    errors: dict[str, float]
    """Means over the bootstraps, against the catalogue itself unless they say `bootstrap`.
    `dispersion` is the variance about the model, over that of Poisson counts."""
    runs: int
    passed: float
    """The share of all runs that passed the filter."""
    projection: Projection

    @property
    def profiles(self) -> Floats:
        return np.array([each.profile for each in self.clusters])

    @property
    def _judged(self) -> list[tuple[float, int]]:
        """Fixed signatures agree by construction, and would flatter the rest."""
        new = (each for each in self.clusters if not each.is_fixed)
        return [(each.silhouette, each.size) for each in new if each.silhouette is not None]

    @property
    def silhouette(self) -> float | None:
        """The average silhouette width."""
        sizes = sum(size for _, size in self._judged)
        return sum(width * size for width, size in self._judged) / sizes if sizes else None

    @property
    def least_silhouette(self) -> float | None:
        return min((width for width, _ in self._judged), default=None)


def summarise(
    runs: pl.DataFrame, options: ExtractOptions, *, fixed: int = 0, progress: Progress = no_progress
) -> Solution:
    """From one rank's rows of `run_bootstrap`, in which the first `fixed` signatures were held."""
    rank = int(runs["rank"][0])
    solutions = np.stack(list(runs["signatures"])).reshape(len(runs), rank, -1)
    shares = np.stack(list(runs["shares"]))
    found = clustering.cluster(solutions[:, fixed:], options.clustering, progress)
    totals = np.bincount(found.ravel(), shares[:, fixed:].ravel())
    places = fixed + np.argsort(np.argsort(-totals, kind="stable"))
    labels = np.hstack([np.tile(np.arange(fixed), (len(runs), 1)), places[found]]).ravel()

    points = solutions.reshape(len(labels), -1)
    widths, profiles = (
        clustering.silhouettes(points, labels),
        points[clustering.medoids(points, labels)],
    )
    clusters = []
    for label in range(rank):
        own = labels == label
        if options.consensus == "mean" and label >= fixed:
            profiles[label] = points[own].mean(axis=0)
        lower, upper = np.quantile(points[own], [0.025, 0.975], axis=0).round(8).tolist()
        clusters.append(
            Cluster(
                profile=profiles[label].tolist(),
                lower=lower,
                upper=upper,
                silhouette=round(widths[own].mean(), 6) if rank > 1 else None,
                share=shares.ravel()[own].sum() / len(runs),
                size=own.sum(),
                is_fixed=label < fixed,
            )
        )
    # A bootstrap counts once, however many of its runs were kept.
    means = runs.partition_by("bootstrap", maintain_order=True)
    values = np.mean([part.select(*ERRORS, "passed").to_numpy().mean(axis=0) for part in means], 0)
    return Solution(
        rank=rank,
        clusters=clusters,
        closest=_closest(profiles, fixed),
        errors=dict(zip(ERRORS, values[:-1].tolist(), strict=True)),
        runs=len(runs),
        passed=values[-1] / options.runs,
        projection=_project(solutions, labels.reshape(-1, rank), profiles),
    )


def _closest(profiles: Floats, fixed: int) -> tuple[int, int, float] | None:
    cosines = similarities(profiles, profiles)
    pairs = [(a, b, cosines[a, b].round(6)) for b in range(fixed, len(profiles)) for a in range(b)]
    return max(pairs, key=lambda pair: pair[2], default=None)


def _project(solutions: Floats, labels: Ints, profiles: Floats) -> Projection:
    """Of signatures at length 1, so that distances follow the cosines that were clustered."""
    every = -(-labels.size // _MOST_POINTS)
    points = unit(solutions[::every].reshape(-1, profiles.shape[1]))
    centre = points.mean(axis=0)
    variances, axes = np.linalg.eigh((points - centre).T @ (points - centre))
    variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1][:, :_COMPONENTS]
    axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(_COMPONENTS)])
    return Projection(
        points=((points - centre) @ axes).round(4).tolist(),
        clusters=labels[::every].ravel().tolist(),
        consensus=((unit(profiles) - centre) @ axes).round(4).tolist(),
        explained=(variances[:_COMPONENTS] / max(variances.sum(), 1e-12)).round(4).tolist(),
    )
