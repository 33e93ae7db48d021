"""One sample's fit: the panels of the Signal paper's Fig. 5a–g and 5i."""

import numpy as np

from sigatlas.analysis.detail import SampleDetail
from sigatlas.figures import style
from sigatlas.figures.profiles import profile
from sigatlas.figures.style import Figure, axis, colour, figure, name_axis, plain

_MOST_SIGNATURES = 24
_MOST_POINTS = 1_000


def leading(detail: SampleDetail) -> list[int]:
    """The signatures to draw: all of a small set, or those that reach highest in a large one."""
    fit, row = detail.fit, detail.row
    order = np.lexsort((-fit.upper[row], fit.exposures[row] == 0))
    if len(order) > _MOST_SIGNATURES:
        order = order[fit.upper[row, order] > 0][:_MOST_SIGNATURES]
    return sorted(order.tolist())


def _names(detail: SampleDetail, columns: list[int]) -> list[str]:
    names = detail.fit.signatures.names
    return [names[j] for j in columns]


def exposures(detail: SampleDetail) -> Figure:
    """What was assigned, largest first, with 95% intervals."""
    fit, row = detail.fit, detail.row
    kept = [j for j in np.argsort(-fit.exposures[row]).tolist() if fit.exposures[row, j] > 0]
    names = _names(detail, kept)
    values = fit.exposures[row, kept]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [*values.tolist(), float(fit.unassigned[row])],
        "marker": {"color": [*map(colour, names), style.UNASSIGNED]},
        "error_x": {
            "array": (fit.upper[row, kept] - values).tolist(),
            "arrayminus": (values - fit.lower[row, kept]).tolist(),
            "color": style.INK,
            "thickness": 1.2,
        },
        "hovertemplate": "%{x:,.0f} mutations<extra></extra>",
    }
    labels = name_axis([*names, "Unassigned"], autorange="reversed", ticklabelstandoff=6)
    return figure([bars], height=90 + 34 * len(names), xaxis=axis("Mutations"), yaxis=labels)


def spectra(detail: SampleDetail) -> tuple[Figure, Figure, Figure]:
    """The catalogue, the model, and what the model leaves."""
    fit, row = detail.fit, detail.row
    counts, model = fit.catalogue.counts[row], fit.model[row]
    top, mutation_class = float(max(counts.max(), model.max())), fit.catalogue.type
    return (
        profile(mutation_class, counts, top=top),
        profile(mutation_class, model.round(1), top=top),
        profile(mutation_class, (counts - model).round(1)),
    )


def distributions(detail: SampleDetail) -> Figure:
    """Boxes of the replicates, with whiskers to 1.5 IQR, the estimates and the threshold."""
    columns = leading(detail)
    names = _names(detail, columns)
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
    threshold = {
        "type": "scatter",
        "mode": "lines",
        "name": f"Threshold ({detail.options.threshold:g}%)",
        "x": [-0.5, len(columns) - 0.5],
        "y": [level, level],
        "line": {"color": "#2f9e44", "dash": "dash", "width": 1.5},
    }
    traces = [*boxes, threshold, estimates]
    layout = {"xaxis": name_axis(names), "yaxis": axis("Mutations"), **style.LEGEND_ABOVE}
    return figure(traces, height=360, **layout)


def correlations(detail: SampleDetail) -> Figure:
    columns = leading(detail)
    names = _names(detail, columns)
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


def trade_offs(detail: SampleDetail) -> list[tuple[str, Figure]]:
    """Up to two pairs, titled, that exchange the most mutations from replicate to replicate."""
    replicates = detail.replicates
    spread = replicates.std(axis=0)
    covariance = np.triu(np.nan_to_num(detail.correlations) * np.outer(spread, spread), 1)
    panels = []
    for pair in np.argsort(covariance, axis=None)[:2].tolist():
        a, b = divmod(pair, len(spread))
        if covariance[a, b] >= 0:
            break
        first, second = _names(detail, [a, b])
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


def conversion(detail: SampleDetail) -> Figure | None:
    """The flow of mutations through the matrix Q, to reference signatures."""
    references, shares = detail.fit.signatures.conversion()
    flows = detail.fit.exposures[detail.row][:, None] * shares
    sources, targets = np.nonzero(flows)
    if not len(sources):
        return None
    names = detail.fit.signatures.names
    labels = [*names, *references]
    sankey = {
        "type": "sankey",
        "arrangement": "fixed",
        "valueformat": ",.0f",
        "valuesuffix": " mutations",
        "textfont": {"shadow": "none"},
        "node": {
            "label": [plain(label) for label in labels],
            "color": [colour(label) for label in labels],
            "line": {"width": 0},
            "pad": 14,
            "thickness": 16,
        },
        "link": {
            "source": sources.tolist(),
            "target": (targets + len(names)).tolist(),
            "value": flows[sources, targets].tolist(),
            "color": "#e4e7eb",
        },
    }
    return figure([sankey], height=120 + 36 * len(sources), margin=dict.fromkeys("lrtb", 12))
