"""A cohort's HRDetect scores, as in Figs 7c, 7d and 8a of the Signal paper.

Each takes the table of `hrdetect.tables.scores`, and gives None if it has nothing to show.
"""

import numpy as np
import polars as pl

from sigatlas.figures import style
from sigatlas.figures.cohort import MOST_POINTS
from sigatlas.figures.hrdetect import shown
from sigatlas.figures.style import Figure, axis, figure, name_axis, organ_colour, plain
from sigatlas.hrdetect import model
from sigatlas.hrdetect.tables import RULES, calls_by_organ

_MOST_LABELS = 60
_RULE_COLOURS = (style.INK, style.MUTED, "#4e79a7", "#f28e2b")


def _by_rank(table: pl.DataFrame) -> pl.DataFrame:
    """Those with a score, from the highest. A large cohort is thinned, evenly by rank."""
    scored = table.drop_nulls("score").sort("score", descending=True, maintain_order=True)
    return scored.gather_every(max(1, -(-len(scored) // MOST_POINTS)))


def _samples_axis(samples: list[str]) -> dict[str, object]:
    is_labelled = len(samples) <= _MOST_LABELS
    title, names = ("", samples) if is_labelled else ("Tumours, by score", [])
    return name_axis(names, title, tickangle=-90, range=[-0.6, len(samples) - 0.4])


def ranked(table: pl.DataFrame) -> Figure | None:
    if not len(table := _by_rank(table)):
        return None
    samples, size = table["sample"].to_list(), 7 if len(table) < 200 else 3
    columns = {name: table[name].round(5).to_list() for name in ("score", "q05", "q50", "q95")}
    labels = [
        plain(f"{name}: {shown(own)} ({shown(low)} to {shown(high)})")
        for name, own, low, high in table["sample", "score", "q05", "q95"].iter_rows()
    ]
    traces = [
        {
            "type": "bar", "name": "5–95%", "base": columns["q05"], "hoverinfo": "skip",
            "y": (table["q95"] - table["q05"]).round(5).to_list(),
            "marker": {"color": style.UNASSIGNED},
        },
        {
            "type": "scatter", "mode": "markers", "name": "Median", "y": columns["q50"],
            "marker": {"color": style.ALERT, "size": size}, "hoverinfo": "skip",
        },
        {
            "type": "scatter", "mode": "markers", "name": "Score", "y": columns["score"],
            "marker": {"color": style.INK, "size": size}, "customdata": samples,
            "hovertext": labels, "hoverinfo": "text",
        },
        style.level(model.SCORE_CALL, len(samples), f"Call ({model.SCORE_CALL})"),
    ]  # fmt: skip
    y = axis("HRDetect score", range=[-0.04, 1.04])
    gap = 0.3 if len(table) < 200 else 0
    return figure(
        traces, height=440, bargap=gap, xaxis=_samples_axis(samples), yaxis=y, **style.LEGEND_ABOVE
    )


def rules(table: pl.DataFrame) -> Figure | None:
    if not len(calls := calls_by_organ(table)):
        return None
    bars = [
        {
            "type": "bar",
            "name": words,
            "y": (100 * calls[rule] / calls["tumours"]).round(1).to_list(),
            "marker": {"color": shade},
            "hovertext": [f"{n:,} of {all_:,}" for n, all_ in calls[rule, "tumours"].iter_rows()],
            "hovertemplate": f"%{{hovertext}}<extra>{words}</extra>",
        }
        for (rule, words), shade in zip(RULES.items(), _RULE_COLOURS, strict=True)
    ]
    names = [f"{organ} ({n:,})" for organ, n in calls["organ", "tumours"].iter_rows()]
    y = axis("Tumours called deficient (%)", range=[0, 100])
    return figure(bars, height=360, xaxis=name_axis(names), yaxis=y, **style.LEGEND_ABOVE)


def heatmap(table: pl.DataFrame) -> Figure | None:
    """The tumours that are rich in RefSig3, with each feature in the model's standard units."""
    if not len(table := _by_rank(table.filter(pl.col("SNV3") >= model.RICH_IN_SNV3))):
        return None
    samples, features = table["sample"].to_list(), table[model.NAMES].to_numpy()
    cells = {
        "type": "heatmap",
        "z": model.standardised(features).T.round(2).tolist(),
        "zmin": -3,
        "zmax": 3,
        "colorscale": [[0, "#2166ac"], [0.5, "#f7f7f7"], [1, "#b2182b"]],
        "colorbar": {"title": {"text": "SDs"}, "thickness": 12},
        "customdata": [samples] * len(model.NAMES),
        "hovertext": [[plain(name) for name in samples]] * len(model.NAMES),
        "hovertemplate": "%{hovertext}: %{z:+.2f}<extra></extra>",
    }
    organs = table["organ"].fill_null("Unknown").to_list()
    calls = np.where(table["call_score"].to_numpy(), style.INK, style.UNASSIGNED).tolist()
    notes = [
        (calls, [shown(score) for score in table["score"]]),
        ([organ_colour(organ) for organ in organs], organs),
    ]
    strips = [
        {
            "type": "bar", "y": [0.8] * len(samples), "base": len(model.NAMES) + row - 0.4,
            "marker": {"color": shades}, "hovertext": list(map(plain, words)), "hoverinfo": "text",
        }
        for row, (shades, words) in enumerate(notes)
    ]  # fmt: skip
    names = [*model.NAMES, f"Score over {model.SCORE_CALL}", "Organ"]
    y = name_axis(names, range=[len(names) - 0.5, -0.5], ticklabelstandoff=6)
    return figure(
        [cells, *strips],
        height=440,
        barmode="overlay",
        bargap=0,
        xaxis=_samples_axis(samples),
        yaxis=y,
    )
