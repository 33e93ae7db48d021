"""One tumour's HRDetect score, and the evidence for it."""

from typing import Any

import numpy as np
import polars as pl

from sigatlas.figures import style
from sigatlas.figures.style import Figure, axis, figure, name_axis, plain
from sigatlas.hrdetect import model
from sigatlas.hrdetect.scoring import Assessment
from sigatlas.hrdetect.tally import AUTOSOMES
from sigatlas.kernels import Floats

_TICKS = [1e-9, 1e-7, 1e-5, 1e-4, 0.001, 0.01, 0.1, 0.5, 0.9, 0.99, 0.999, 0.9999, 0.999999]


def shown(score: float | None) -> str:
    """No rounding makes it 0 or 1, or takes it across a call."""
    if score is None or np.isnan(score):
        return "–"
    if not 0.0001 <= score <= 0.9999:
        return "<0.0001" if score < 0.5 else ">0.9999"
    near = min(abs(score - edge) for edge in (0, model.INTERVAL_CALL, model.SCORE_CALL, 1))
    return f"{score:.{2 if near > 0.01 else 4}f}"


def _log_odds(scores: Floats | list[float]) -> Floats:
    inside = np.clip(scores, 1e-15, 1 - 1e-15)
    return np.asarray(np.log(inside / (1 - inside)))


def distribution(found: Assessment) -> Figure:
    """The draws of Fig. 7b. The axis is of log odds, so that scores near 0 and 1 can be seen."""
    heights, edges = np.histogram(_log_odds(found.draws), bins=30)
    low, high, own, call = _log_odds([*found.quantiles[::2], found.score, model.SCORE_CALL])
    top = 1.1 * int(heights.max())

    def mark(x: list[float], y: list[float], name: str, **look: Any) -> dict[str, Any]:
        return {"type": "scatter", "mode": "lines", "x": x, "y": y, "name": name, "line": look}

    traces = [
        {
            "type": "bar", "name": "Draws", "x": ((edges[1:] + edges[:-1]) / 2).round(3).tolist(),
            "y": heights.tolist(), "marker": {"color": "#9cc7d4"}, "hoverinfo": "y",
        },
        mark([own] * 2, [0, top], "Score", color=style.INK, width=2.5),
        mark([low, high], [top] * 2, "5–95%", color=style.ACCENT, width=5),
        mark([call] * 2, [0, top], f"Call ({model.SCORE_CALL})", color=style.ALERT, dash="dash"),
    ]  # fmt: skip
    x = axis(
        "HRDetect score",
        tickvals=_log_odds(_TICKS).tolist(),
        ticktext=[f"{tick:g}" for tick in _TICKS],
        range=[min(edges[0], -2.5) - 0.5, max(edges[-1], 2.5) + 0.5],
        zeroline=False,
    )
    return figure(traces, height=280, bargap=0, xaxis=x, yaxis=axis("Draws"), **style.LEGEND_ABOVE)


def contributions(found: Assessment) -> Figure:
    terms = model.contributions(found.features)
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": [None if np.isnan(term) else round(term, 3) for term in terms.tolist()],
        "marker": {"color": [style.ALERT if term > 0 else style.ACCENT for term in terms]},
        "hovertemplate": "%{x:+.2f}<extra></extra>",
    }
    names = name_axis(model.NAMES, range=[len(terms) - 0.5, -0.5], ticklabelstandoff=6)
    return figure([bars], height=280, xaxis=axis("Added to the log odds"), yaxis=names)


def deletions(counts: list[int]) -> Figure:
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": counts,
        "marker": {"color": ["#62409b", "#fc8a6a", style.UNASSIGNED]},
        "hovertemplate": "%{x:,} deletions<extra></extra>",
    }
    names = name_axis(
        ["Microhomology", "Repeat", "Neither"], autorange="reversed", ticklabelstandoff=6
    )
    return figure([bars], height=170, xaxis=axis("Deletions"), yaxis=names)


def segments(table: pl.DataFrame) -> Figure:
    """One tumour's rows of `with_loh`, along the genome."""
    order = {name: at for at, name in enumerate([*AUTOSOMES, "X", "Y"])}
    ends = dict(table.group_by("chromosome").agg(pl.col("end").max()).iter_rows())
    names = sorted(ends, key=lambda name: (order.get(name, len(order)), name))
    edges = np.cumsum([0, *(ends[name] for name in names)]) / 1e6
    origin = pl.col("chromosome").replace_strict(names, edges[:-1])
    table = table.with_columns(
        left=origin + pl.col("start") / 1e6, right=origin + pl.col("end") / 1e6
    )
    traces = []
    is_loh, is_counted = pl.col("is_loh"), pl.col("is_counted")
    for name, rows, shade, width in (
        ("Other segments", ~is_loh, "#b8c1cb", 4),
        ("LOH, short or of a whole chromosome", is_loh & ~is_counted, "#f2a65a", 5),
        ("LOH that counts", is_counted, style.ALERT, 8),
    ):
        own = table.filter(rows).select("left", "right", copies=pl.col("major") + pl.col("minor"))
        traces.append(
            {
                "type": "scatter", "mode": "lines", "name": name, "hoverinfo": "skip",
                "x": [x for a, b, _ in own.iter_rows() for x in (round(a, 2), round(b, 2), None)],
                "y": [y for n in own["copies"].clip(0, 8) for y in (n, n, None)],
                "line": {"color": shade, "width": width},
            }
        )  # fmt: skip
    x = axis(
        "Chromosome", tickvals=((edges[1:] + edges[:-1]) / 2).tolist(),
        ticktext=list(map(plain, names)),
        showgrid=False, zeroline=False, range=[0, edges[-1]], tickangle=0, tickfont={"size": 10},
        minor={"tickvals": edges.tolist(), "showgrid": True, "gridcolor": "#dfe3e8"},
    )  # fmt: skip
    y = axis("Copies, up to 8", range=[-0.4, 8.4], dtick=2, showgrid=False)
    return figure(traces, height=280, xaxis=x, yaxis=y, **style.LEGEND_ABOVE)
