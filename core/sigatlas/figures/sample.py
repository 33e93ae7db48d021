"""One sample's fit: its exposures, its spectra and their conversion (Signal paper, Fig. 5)."""

import numpy as np

from sigatlas.analysis.detail import SampleDetail
from sigatlas.figures import style
from sigatlas.figures.profiles import profile
from sigatlas.figures.style import Figure, axis, colour, figure, name_axis, plain
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Floats


def exposures(fit: Fit, row: int) -> Figure:
    """What was assigned, largest first, with 95% intervals."""
    kept = [j for j in np.argsort(-fit.exposures[row]).tolist() if fit.exposures[row, j] > 0]
    names = [fit.signatures.members[j].name for j in kept]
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


def spectra(fit: Fit, row: int) -> tuple[Figure, Figure, Figure]:
    """The catalogue, the model, and what the model leaves."""
    counts, model = fit.catalogue.counts[row], fit.model[row]
    top, mutation_class = float(max(counts.max(), model.max())), fit.catalogue.type
    return (
        profile(mutation_class, counts, top=top),
        profile(mutation_class, model.round(1), top=top),
        profile(mutation_class, (counts - model).round(1)),
    )


def presence(detail: SampleDetail, columns: list[int], chances: Floats, call: float) -> Figure:
    """Each signature's probability, and the level from which it is reported."""
    names = detail.names(columns)
    bars = {
        "type": "bar",
        "y": (100 * chances[columns]).round(1).tolist(),
        "width": 0.6,
        "marker": {"color": list(map(colour, names))},
        "hovertemplate": "%{y:.0f}%<extra></extra>",
        "showlegend": False,
    }
    line = style.level(100 * call, len(names), f"Likely from {call:.0%}")
    y = axis("Probability (%)", range=[0, 100])
    return figure([bars, line], height=280, xaxis=name_axis(names), yaxis=y, **style.LEGEND_ABOVE)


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
