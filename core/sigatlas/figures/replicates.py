"""One sample's bootstrap replicates: their spread and correlations (Signal paper, Fig. 5)."""

import numpy as np

from sigatlas.analysis.methods.bootstrap import BootstrapDetail
from sigatlas.figures import style
from sigatlas.figures.style import Figure, axis, colour, figure, name_axis, plain

_MOST_SIGNATURES = 24
_MOST_POINTS = 1_000


def leading(detail: BootstrapDetail) -> list[int]:
    """The signatures to draw: all of a small set, or those that reach highest in a large one."""
    fit, row = detail.fit, detail.row
    order = np.lexsort((-fit.upper[row], fit.exposures[row] == 0))
    if len(order) > _MOST_SIGNATURES:
        order = order[fit.upper[row, order] > 0][:_MOST_SIGNATURES]
    return sorted(order.tolist())


def distributions(detail: BootstrapDetail) -> Figure:
    """Boxes of the replicates, with whiskers to 1.5 IQR, the estimates and the threshold."""
    columns = leading(detail)
    names = detail.names(columns)
    boxes = [
        {
            "type": "box",
            "x0": index,
            "y": detail.replicates[:, j].round(1).tolist(),
            "name": plain(name),
            "marker": {"color": colour(name), "size": 3},
            "line": {"width": 1.4},
            "width": 0.6,
            "showlegend": False,
        }
        for index, (j, name) in enumerate(zip(columns, names, strict=True))
    ]
    estimates = {
        "type": "scatter",
        "mode": "markers",
        "name": "Estimate",
        "y": detail.fit.exposures[detail.row, columns].round(1).tolist(),
        "marker": {"symbol": "circle-open", "size": 11, "color": style.ALERT, "line": {"width": 2}},
        "hovertemplate": "Estimate: %{y:,.0f}<extra></extra>",
    }
    level = detail.report.mutations * detail.options.threshold / 100
    threshold = style.level(level, len(columns), f"Threshold ({detail.options.threshold:g}%)")
    if detail.options.gini:
        levels = [detail.report.mutations * detail.fit.thresholds[j] for j in columns]
        edges = [at + side for at in range(len(columns)) for side in (-0.5, 0.5)]
        heights = [height for height in levels for _ in range(2)]
        threshold |= {"name": "Threshold (Gini-scaled)", "x": edges, "y": heights}
    traces = [*boxes, threshold, estimates]
    layout = {"xaxis": name_axis(names), "yaxis": axis("Mutations"), **style.LEGEND_ABOVE}
    return figure(traces, height=360, **layout)


def correlations(detail: BootstrapDetail) -> Figure:
    columns = leading(detail)
    names = detail.names(columns)
    r = detail.report.correlations
    heatmap = {
        "type": "heatmap",
        "z": [[r[a][b] for b in columns] for a in columns],
        "hovertext": [[plain(f"{a} and {b}") for b in names] for a in names],
        "hovertemplate": "%{hovertext}: r = %{z:.2f}<extra></extra>",
        "hoverongaps": False,
        "zmin": -1,
        "zmax": 1,
        "colorscale": [[0, style.ALERT], [0.5, "#f7f7f7"], [1, "#2166ac"]],
        "colorbar": {"thickness": 10, "title": {"text": "r"}, "outlinewidth": 0},
        "xgap": 1,
        "ygap": 1,
    }
    x, y = name_axis(names, tickangle=-90), name_axis(names, autorange="reversed")
    return figure([heatmap], height=500, xaxis=x, yaxis=y)


def trade_offs(detail: BootstrapDetail) -> list[tuple[str, Figure]]:
    """Up to two pairs, titled, that exchange the most mutations from replicate to replicate."""
    replicates = detail.replicates
    spread = replicates.std(axis=0)
    covariance = np.triu(np.nan_to_num(detail.correlations) * np.outer(spread, spread), 1)
    panels = []
    for pair in np.argsort(covariance, axis=None)[:2].tolist():
        a, b = divmod(pair, len(spread))
        if covariance[a, b] >= 0:
            break
        first, second = detail.names([a, b])
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": replicates[:_MOST_POINTS, a].round(1).tolist(),
            "y": replicates[:_MOST_POINTS, b].round(1).tolist(),
            "marker": {"color": style.ACCENT, "size": 5, "opacity": 0.6},
            "hovertemplate": "%{x:,.0f}, %{y:,.0f}<extra></extra>",
        }
        title = f"{first} against {second}, r = {detail.correlations[a, b]:.2f}"
        scatter = figure([points], height=215, xaxis=axis(plain(first)), yaxis=axis(plain(second)))
        panels.append((title, scatter))
    return panels
