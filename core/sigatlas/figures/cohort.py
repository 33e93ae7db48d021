"""A cohort's fit: its exposures, their groups, and the outliers of the Signal paper's Fig. 5h.

Points carry their sample's name as `customdata`, so that a page can link them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from sigatlas.figures import style
from sigatlas.figures.style import Figure, axis, colour, figure, name_axis, plain
from sigatlas.fitting.diagnostics import OUTLIER_P_VALUE
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Bools, Floats, Ints

MOST_BARS = 150
MOST_POINTS = 2_000
MOST_SIGNATURES = 30
_MOST_LABELS = 60
_LANDMARKS = 600


def _leaves(points: Floats) -> Ints:
    """The order of Ward's tree."""
    from scipy.cluster import hierarchy  # slow to import

    if len(points) < 3:
        return np.arange(len(points))
    return np.asarray(hierarchy.leaves_list(hierarchy.linkage(points, "ward")))


@dataclass(frozen=True)
class Columns:
    """A cohort's samples as columns, with like beside like. In a large cohort a column is the mean
    of several, so a figure's size does not grow with the cohort's."""

    fit: Fit
    linked: bool = True

    @cached_property
    def parts(self) -> list[Ints]:
        """Each column's samples. The tree is of landmarks, and the others follow the nearest."""
        rows = np.flatnonzero(self.fit.catalogue.totals)
        if not len(rows):
            return []
        points = np.sqrt(self.fit.weights[rows][:, self.signatures])
        marks = points[:: -(-len(rows) // _LANDMARKS)]
        marks = marks[_leaves(marks)]
        blocks = np.array_split(points, -(-len(points) // 5_000))
        nearest = [((marks**2).sum(axis=1) - 2 * each @ marks.T).argmin(axis=1) for each in blocks]
        order = rows[np.argsort(np.concatenate(nearest), kind="stable")]
        return np.array_split(order, min(len(order), MOST_BARS))

    @property
    def size(self) -> int:
        """The most samples in a column."""
        return max(map(len, self.parts), default=1)

    @cached_property
    def signatures(self) -> Ints:
        """Those with the largest mean shares, in the set's order."""
        means = self.fit.weights.sum(axis=0)
        top = np.argsort(-means, kind="stable")[:MOST_SIGNATURES]
        return np.sort(top[means[top] > 0])

    @cached_property
    def percents(self) -> Floats:
        """(signatures of the set, columns)."""
        means = [self.fit.weights[part].mean(axis=0) for part in self.parts]
        return np.asarray(100 * np.reshape(means, (-1, len(self.fit.signatures.members))).T)

    @cached_property
    def samples(self) -> list[str]:
        """Each column's middle sample."""
        return [self.fit.catalogue.samples[part[len(part) // 2]] for part in self.parts]

    @cached_property
    def titles(self) -> list[str]:
        others = (f" and {len(part) - 1:,} more" * (len(part) > 1) for part in self.parts)
        return [plain(name + more) for name, more in zip(self.samples, others, strict=True)]

    def axis(self) -> dict[str, Any]:
        return name_axis(
            self.samples, tickangle=-90, ticks="", showticklabels=len(self.parts) <= _MOST_LABELS
        )


def exposures(columns: Columns) -> Figure:
    """Stacked shares of mutations."""
    names, percents = columns.fit.signatures.names, columns.percents
    layers = [(names[j], colour(names[j]), percents[j]) for j in columns.signatures]
    layers += [
        ("Other signatures", style.MUTED, np.delete(percents, columns.signatures, 0).sum(axis=0)),
        ("Unassigned", style.UNASSIGNED, (100 - percents.sum(axis=0)).clip(0).round(2)),
    ]
    bars = [
        {
            "type": "bar",
            "name": plain(name),
            "y": values.round(2).tolist(),
            "marker": {"color": shade},
            "customdata": columns.samples if columns.linked else None,
            "hovertext": columns.titles,
            "hovertemplate": "%{hovertext}: %{y:.0f}% from %{fullData.name}<extra></extra>",
        }
        for name, shade, values in layers
        if values.any()
    ]
    return figure(
        bars,
        height=420,
        barmode="stack",
        bargap=0.12 if columns.size == 1 else 0,
        showlegend=True,
        xaxis=columns.axis(),
        yaxis=axis("Share of mutations (%)", range=[0, 100]),
    )


def heatmap(columns: Columns) -> Figure:
    """Signatures that come together are neighbours."""
    percents = columns.percents[columns.signatures]
    order = _leaves(np.sqrt(percents / percents.sum(axis=1, keepdims=True)))
    names = [columns.fit.signatures.members[j].name for j in columns.signatures[order]]
    cells = {
        "type": "heatmap",
        "z": percents[order].round(1).tolist(),
        "customdata": [columns.samples] * len(names) if columns.linked else None,
        "hovertext": [[f"{plain(name)} in {title}" for title in columns.titles] for name in names],
        "hovertemplate": "%{hovertext}: %{z:.0f}%<extra></extra>",
        "zmin": 0,
        "zmax": 100,
        "colorscale": [[0, "#fff"], [0.05, "#d3ebf2"], [0.3, "#4ba3bd"], [1, "#06303c"]],
        "colorbar": {"thickness": 10, "title": {"text": "%"}, "outlinewidth": 0},
    }
    y = name_axis(names, autorange="reversed")
    return figure([cells], height=150 + 18 * len(names), xaxis=columns.axis(), yaxis=y)


def prevalence(fit: Fit, is_sure: Bools) -> Figure:
    """In what share of the samples each signature is reported, and in how many of those surely."""
    reported = fit.exposures > 0
    sure = (reported & is_sure).sum(axis=0)
    fitted = (fit.catalogue.totals[:, None] > 0) & (True if fit.eligible is None else fit.eligible)
    counts = reported.sum(axis=0)
    samples = np.broadcast_to(fitted, reported.shape).sum(axis=0).clip(1)
    top = [
        j
        for j in np.argsort(-(counts + sure) / samples, kind="stable")[:MOST_SIGNATURES]
        if counts[j]
    ]
    bars = [
        {
            "type": "bar",
            "name": name,
            "y": (100 * part[top] / samples[top]).round(2).tolist(),
            "text": part[top].tolist(),
            "textposition": "none",
            "marker": {"color": shade},
            "hovertemplate": "%{text:,} samples (%{y:.0f}%)<extra></extra>",
        }
        for name, part, shade in (
            ("Present", sure, style.ACCENT),
            ("Reported, and not sure", counts - sure, "#a9d3df"),
        )
    ]
    x = name_axis([fit.signatures.members[j].name for j in top])
    y = axis("Samples (%)", range=[0, 100])
    return figure(bars, height=300, barmode="stack", xaxis=x, yaxis=y, **style.LEGEND_ABOVE)


def overview(columns: Columns, is_sure: Bools) -> dict[str, Any]:
    """A cohort's figures."""
    figures = {"exposures": exposures(columns), "size": columns.size}
    if not len(columns.signatures):
        return figures
    return figures | {"prevalence": prevalence(columns.fit, is_sure), "heatmap": heatmap(columns)}


def groups(table: pl.DataFrame) -> Figure:
    """Mean exposures, from one column's rows of `compare_groups`. The lowest q-values are first."""
    names = table.sort("q", "p")["signature"].unique(maintain_order=True).to_list()[:12]
    shown = table.filter(pl.col("signature").is_in(names)).sort("group", maintain_order=True)
    bars = [
        {
            "type": "bar",
            "name": plain(str(group)),
            "x": [names.index(name) for name in part["signature"]],
            "y": part["mean"].round(1).to_list(),
            "marker": {"color": colour(f"SBS{at + 4}")},
            "hovertemplate": "%{fullData.name}: %{y:,.0f}<extra></extra>",
        }
        for at, ((group,), part) in enumerate(shown.group_by("group", maintain_order=True))
    ]
    y = axis("Mean exposure (mutations)")
    return figure(bars, height=340, showlegend=True, xaxis=name_axis(names), yaxis=y)


def errors(fit: Fit) -> Figure:
    """Normalised errors from the largest down. A large cohort is thinned, evenly by rank."""
    ranked = np.argsort(-fit.error, kind="stable")[: np.count_nonzero(~np.isnan(fit.error))]
    ranks = np.arange(len(ranked))[:: max(1, -(-len(ranked) // MOST_POINTS))]
    is_outlier = fit.is_outlier[ranked[ranks]]
    groups = [
        ("Sample", ranks[~is_outlier], style.MUTED),
        (f"Outlier (p under {OUTLIER_P_VALUE})", ranks[is_outlier], style.ALERT),
    ]
    traces = []
    for name, chosen, shade in groups:
        samples = [fit.catalogue.samples[row] for row in ranked[chosen]]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": (chosen + 1).tolist(),
                "y": fit.error[ranked[chosen]].round(4).tolist(),
                "marker": {"color": shade, "size": 8 if len(ranks) < 200 else 4},
                "customdata": samples,
                "hovertext": [plain(sample) for sample in samples],
                "hovertemplate": "%{hovertext}: %{y:.3f}<extra></extra>",
            }
        )
    x = axis("Samples, by rank", showgrid=False, zeroline=False, tickformat=",d")
    y = axis("Normalised error", rangemode="tozero")
    return figure(traces, height=300, xaxis=x, yaxis=y, **style.LEGEND_ABOVE)
