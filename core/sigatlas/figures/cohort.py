"""A cohort's fit: each sample's exposures, and the outliers of the Signal paper's Fig. 5h.

Points carry their sample's name as `customdata`, so that a page can link them.
"""

import numpy as np

from sigatlas.figures import style
from sigatlas.figures.style import Figure, axis, colour, figure, name_axis, plain
from sigatlas.fitting.diagnostics import OUTLIER_P_VALUE
from sigatlas.fitting.fit import Fit

MOST_BARS = 150
MOST_POINTS = 2_000
_MOST_LABELS = 60


def exposures(fit: Fit, *, linked: bool = True) -> Figure:
    """Shares of mutations, for the samples that have the most."""
    totals = fit.catalogue.totals
    rows = np.argsort(-totals, kind="stable")[:MOST_BARS]
    samples = [fit.catalogue.samples[row] for row in rows]
    values = np.column_stack([fit.exposures, fit.unassigned])[rows]
    names = [*fit.signatures.names, "Unassigned"]
    colours = [*map(colour, fit.signatures.names), style.UNASSIGNED]
    bars = [
        {
            "type": "bar",
            "name": plain(name),
            "y": (100 * column / np.maximum(totals[rows], 1)).round(2).tolist(),
            "marker": {"color": shade},
            "customdata": samples if linked else None,
            "hovertext": [
                plain(f"{sample}: {count:,.0f} from {name}")
                for sample, count in zip(samples, column, strict=True)
            ],
            "hovertemplate": "%{hovertext} (%{y:.0f}%)<extra></extra>",
        }
        for name, shade, column in zip(names, colours, values.T, strict=True)
        if column.any()
    ]
    return figure(
        bars,
        height=420,
        barmode="stack",
        bargap=0.12,
        showlegend=True,
        xaxis=name_axis(samples, tickangle=-90, showticklabels=len(rows) <= _MOST_LABELS),
        yaxis=axis("Share of mutations (%)", range=[0, 100]),
    )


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
