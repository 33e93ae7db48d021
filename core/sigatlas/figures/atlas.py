"""The atlas's figures. A trace with the `meta` of `link` has its points' pages as `customdata`."""

from typing import Any

import numpy as np

from sigatlas.atlas.clustering import Tree
from sigatlas.atlas.shapes import Prevalence, Similar, signature_path
from sigatlas.figures import style
from sigatlas.figures.style import Figure, axis, colour, figure, name_axis, plain

_BURDEN = [[0, "#cfe5ec"], [0.35, "#5ba4bb"], [0.65, "#5b4b9a"], [1, "#b3183b"]]


def natural(name: str) -> tuple[bool, str, int, str]:
    """A key that sorts RefSig2 before RefSig13, and both before RefSigMMR1."""
    start = name.rstrip("abcd").rstrip("0123456789")
    digits = name[len(start) :].rstrip("abcd")
    return start not in ("RefSig", "RefSigR"), start, int(digits or 0), name


def overview(rows: list[Prevalence]) -> Figure:
    """Signature by organ. A dot's area is the share of tumours, and its colour their burden."""
    organs = dict(sorted({each.organ: each.tumours for each in rows}.items()))
    signatures = sorted({each.signature for each in rows}, key=natural)
    x, y = ({name: at for at, name in enumerate(each)} for each in (organs, signatures))
    burden = np.log10([max(each.median_mutations, 1) for each in rows])
    ticks = list(range(int(burden.min()), int(burden.max()) + 2))
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": [x[each.organ] for each in rows],
        "y": [y[each.signature] for each in rows],
        "marker": {
            "size": [round(max(21 * each.share**0.5, 3), 1) for each in rows],
            "color": burden.round(2).tolist(),
            "colorscale": _BURDEN,
            "opacity": 1,
            "colorbar": {
                "title": {"text": "Median<br>mutations"}, "thickness": 12, "len": 260,
                "lenmode": "pixels", "tickvals": ticks, "ticktext": [f"{10**n:,}" for n in ticks],
            },
        },
        "hovertext": [
            f"{each.signature} in {each.organ}: {each.with_signature:,} of {each.tumours:,} "
            f"tumours ({each.share:.0%}), with a median of {each.median_mutations:,} mutations"
            for each in rows
        ],
        "hoverinfo": "text",
        "meta": "link",
        "customdata": [signature_path(each.set, each.signature, each.type) for each in rows],
    }  # fmt: skip
    top = name_axis([f"{name} ({n:,})" for name, n in organs.items()], side="top", tickangle=-50)
    side = name_axis(signatures, range=[len(signatures) - 0.4, -0.7], showgrid=True)
    return figure([dots], height=140 + 23 * len(signatures), xaxis=top, yaxis=side)


def prevalence(rows: list[Prevalence], labels: list[str], paths: list[str]) -> Figure:
    """A bar for each row, from the commonest."""
    order = sorted(range(len(rows)), key=lambda at: -rows[at].share)
    bars = {
        "type": "bar",
        "y": [round(100 * rows[at].share, 1) for at in order],
        "marker": {"color": [colour(rows[at].signature) for at in order]},
        "hovertext": [
            f"{labels[at]}: {rows[at].with_signature:,} of {rows[at].tumours:,} tumours, with a "
            f"median of {rows[at].median_mutations:,} mutations"
            for at in order
        ],
        "hoverinfo": "text",
        "meta": "link",
        "customdata": [paths[at] for at in order],
    }
    names = name_axis([labels[at] for at in order], range=[-0.6, max(len(rows), 8) - 0.4])
    return figure([bars], height=280, xaxis=names, yaxis=axis("Tumours (%)", range=[0, 100]))


def spread(members: list[Similar]) -> Figure:
    dots = {
        "type": "box",
        "x": [round(each.cosine, 4) for each in members],
        "boxpoints": "all",
        "pointpos": 0,
        "jitter": 0.6,
        "hoveron": "points",
        "text": [each.name for each in members],
        "hovertemplate": "%{text}: %{x:.3f}<extra></extra>",
        "marker": {"color": style.ACCENT},
        "line": {"color": style.MUTED, "width": 1},
        "fillcolor": "#edf0f3",
    }
    return figure([dots], height=150, xaxis=axis("Cosine similarity"), yaxis={"visible": False})


def dendrogram(tree: Tree, labels: list[str], colours: list[str], paths: list[str]) -> Figure:
    order = tree.clades[-1]
    places = [(0.0, float(order.index(row))) for row in range(len(order))]
    xs: list[float | None] = []
    ys: list[float | None] = []
    for left, right, distance in tree.merges:
        (x0, y0), (x1, y1), x = places[left], places[right], round(distance, 4)
        xs += [x0, x, x, x1, None]
        ys += [y0, y0, y1, y1, None]
        places.append((x, round((y0 + y1) / 2, 2)))
    line = {"color": style.MUTED, "width": 1}
    traces: list[dict[str, Any]] = [
        {"type": "scatter", "mode": "lines", "x": xs, "y": ys, "line": line, "hoverinfo": "skip"},
        {
            "type": "scatter", "mode": "markers", "x": [0] * len(order), "meta": "link",
            "y": list(range(len(order))), "customdata": [paths[row] for row in order],
            "marker": {"color": [colours[row] for row in order], "size": 10},
            "hovertext": [labels[row] for row in order], "hoverinfo": "text",
        },
    ]  # fmt: skip
    names = name_axis([""] * len(order), range=[len(order) - 0.3, -0.7], tickfont={"size": 11})
    names["ticktext"] = [plain(labels[row]) for row in order]
    distances = axis("Cosine distance", side="top", zeroline=False)
    return figure(traces, height=70 + 15 * len(order), xaxis=distances, yaxis=names)


def heatmap(rows: list[str], columns: list[str], cosines: list[list[float]]) -> Figure:
    cells = {
        "type": "heatmap",
        "z": cosines,
        "x": list(map(plain, columns)),
        "y": list(map(plain, rows)),
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[0, "#ffffff"], [0.6, "#e3eef2"], [0.85, "#5ba4bb"], [1, "#08306b"]],
        "colorbar": {"thickness": 12, "len": 220, "lenmode": "pixels", "y": 1, "yanchor": "top"},
        "hovertemplate": "%{y} and %{x}: %{z:.3f}<extra></extra>",
    }
    small: dict[str, Any] = {"type": "category", "tickfont": {"size": 8}, "ticks": ""}
    x = axis(side="top", tickangle=-90, dtick=1 + len(columns) // 110, **small)
    return figure(
        [cells],
        height=200 + 13 * len(rows),
        xaxis=x,
        yaxis=axis(autorange="reversed", dtick=1, **small),
    )
