"""An extraction's figures: the Signal paper's Fig. 1b-c, Extended Data Fig. 1d-f and Fig. 4."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from sigatlas.channels import MutationClass
from sigatlas.extraction.cohorts import CohortComparison
from sigatlas.extraction.solutions import Cluster, Solution
from sigatlas.figures import style
from sigatlas.figures.profiles import profile
from sigatlas.figures.style import Figure, axis, colour, figure, name_axis, plain

_Lines = dict[str, tuple[Sequence[float | None], str, str]]
"""By name: a value for each rank, a colour and a dash."""


def _by_rank(
    solutions: list[Solution], shown: int, links: list[str], lines: _Lines, y: dict[str, Any]
) -> Figure:
    ranks = [each.rank for each in solutions]
    traces = [
        {
            "type": "scatter", "mode": "lines+markers", "name": name, "x": ranks,
            "y": [value and round(value, 4) for value in values],
            "line": {"color": shade, "dash": dash, "width": 2}, "marker": {"size": 7},
            "meta": "link", "customdata": links,
            "hovertemplate": f"Rank %{{x}}: %{{y:,.3~f}}<extra>{name}</extra>",
        }
        for name, (values, shade, dash) in lines.items()
    ]  # fmt: skip
    band = {
        "type": "rect", "x0": shown - 0.3, "x1": shown + 0.3, "yref": "paper", "y0": 0, "y1": 1,
        "fillcolor": "#e3eef2", "line": {"width": 0}, "layer": "below",
    }  # fmt: skip
    span = [ranks[0] - 0.5, ranks[-1] + 0.5]
    x = axis("Rank", dtick=1 + len(ranks) // 20, range=span, showgrid=False, zeroline=False)
    return figure(traces, height=300, xaxis=x, yaxis=y, shapes=[band], **style.LEGEND_ABOVE)


def silhouettes(solutions: list[Solution], shown: int, links: list[str]) -> Figure:
    """A point leads to its rank's link."""
    lines: _Lines = {
        "Average width": ([each.silhouette for each in solutions], style.ACCENT, "solid"),
        "Lowest": ([each.least_silhouette for each in solutions], style.ACCENT, "dot"),
        "Closest pair": ([s.closest and s.closest[2] for s in solutions], "#d9730d", "dash"),
    }
    return _by_rank(solutions, shown, links, lines, axis("Silhouette width, or cosine"))


def errors(solutions: list[Solution], shown: int, links: list[str]) -> Figure:
    lines: _Lines = {
        "From the catalogue": ([each.errors["kl"] for each in solutions], style.ACCENT, "solid"),
        "From its bootstraps": ([s.errors["kl_bootstrap"] for s in solutions], style.MUTED, "dash"),
    }
    # The first few ranks would flatten the rest.
    values = [max(each.errors["kl"], 1e-9) for each in solutions]
    scale = {"type": "log", "dtick": "D2"} if max(values) > 8 * min(values) else {}
    return _by_rank(solutions, shown, links, lines, axis("KL divergence", tickformat=",", **scale))


def projection(solution: Solution, names: list[str]) -> Figure:
    """The first component against the second, and against the third."""
    found, traces = solution.projection, []
    points, clusters = np.array(found.points), np.array(found.clusters)
    consensus, labels = np.array(found.consensus), names[: solution.rank]
    for component, panel in ((1, {}), (2, {"xaxis": "x2", "yaxis": "y2"})):
        traces += [
            {
                "type": "scatter", "mode": "markers", "name": plain(name), "hoverinfo": "name",
                "x": points[clusters == at, 0].tolist(),
                "y": points[clusters == at, component].tolist(),
                "marker": {"color": colour(name), "size": 5, "opacity": 0.45}, **panel,
            }
            for at, name in enumerate(labels)
        ]  # fmt: skip
        if solution.closest:
            ends = consensus[list(solution.closest[:2])]
            traces.append(
                {
                    "type": "scatter", "mode": "lines", "hoverinfo": "skip", **panel,
                    "x": ends[:, 0].tolist(), "y": ends[:, component].tolist(),
                    "line": {"color": style.INK, "width": 1},
                }
            )  # fmt: skip
        outline = {"color": style.INK, "width": 1}
        traces.append(
            {
                "type": "scatter", "mode": "markers+text", "hoverinfo": "text", **panel,
                "x": consensus[:, 0].tolist(), "y": consensus[:, component].tolist(),
                "text": [plain(name.rpartition("_")[2] or name) for name in labels],
                "hovertext": list(map(plain, labels)), "textposition": "top center",
                "marker": {
                    "symbol": "triangle-up", "size": 11, "color": list(map(colour, labels)),
                    "line": outline,
                },
            }
        )  # fmt: skip
    first, second, third = (f"PC{n} ({share:.0%})" for n, share in enumerate(found.explained, 1))
    return figure(
        traces,
        height=380,
        xaxis=axis(first, domain=[0, 0.46], zeroline=False),
        yaxis=axis(second, zeroline=False),
        xaxis2=axis(first, domain=[0.54, 1], anchor="y2", zeroline=False),
        yaxis2=axis(third, anchor="x2", zeroline=False),
    )


def spread(mutation_class: MutationClass, cluster: Cluster) -> Figure:
    """A signature, with whiskers over the central 95% of its cluster."""
    own, lower, upper = 100 * np.array([cluster.profile, cluster.lower, cluster.upper])
    found = profile(mutation_class, own, unit="Share (%)", errors=np.maximum(upper - own, 0))
    below = np.maximum(own - lower, 0).round(4).tolist()
    found["data"][0]["error_y"] |= {"arrayminus": below, "visible": not cluster.is_fixed}
    return found


def organ_matches(found: CohortComparison) -> Figure:
    organs = list(dict.fromkeys(each.organ for each in found.tests))
    others = list(dict.fromkeys(each.reference_organ for each in found.tests))
    grid = [found.tests[at :: len(others)] for at in range(len(others))]
    strengths = [[round(abs(math.log10(max(t.p, 1e-300))), 2) for t in row] for row in grid]
    cells = {
        "type": "heatmap",
        "z": strengths,
        "zmin": 0,
        "zmax": max(3, *map(max, strengths)),
        "xgap": 1,
        "ygap": 1,
        "colorscale": [[0, "#f6f8fa"], [0.5, "#5ba4bb"], [1, "#08306b"]],
        "colorbar": {"title": {"text": "−log10 p"}, "thickness": 12},
        "text": [["*" * each.significant for each in row] for row in grid],
        "texttemplate": "%{text}",
        "textfont": {"size": 16},
        "hoverinfo": "text",
        "hovertext": [
            [
                plain(
                    f"{t.matches} of {t.organ}'s {t.signatures} match one of "
                    f"{t.reference_organ}'s {t.reference_signatures}: p = {t.p:.2g}"
                )
                for t in row
            ]
            for row in grid
        ],
    }
    x = name_axis(organs, "Cohort", tickangle=-45, ticks="")
    y = name_axis(others, "Reference", autorange="reversed", ticks="")
    return figure([cells], height=max(160 + 22 * len(others), 280), xaxis=x, yaxis=y)
