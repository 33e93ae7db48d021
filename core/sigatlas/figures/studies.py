"""The studies' figures, from their result tables. They follow the SigNet paper's."""

from typing import Any

import numpy as np
import polars as pl

from sigatlas.channels import SBS96
from sigatlas.figures.style import (
    ACCENT,
    ALERT,
    INK,
    LEGEND_ABOVE,
    MUTED,
    Figure,
    axis,
    colour,
    figure,
    name_axis,
    plain,
)  # fmt: skip
from sigatlas.studies.options import FDR, WIDEST_EFFECT
from sigatlas.studies.rainfall import chromosome_order

MOST_SIGNATURES = 16
MOST_POINTS = 6_000

_DARK, _LIGHT = np.array([11, 110, 138]), np.array([190, 214, 222])
_TRACE = 0.02


def _stars(q: float | None) -> str:
    return "*" * sum(q < level for level in (FDR, 0.01, 0.001)) if q is not None else ""


def _shades(count: int) -> list[str]:
    return ["rgb({},{},{})".format(*each) for each in np.linspace(_LIGHT, _DARK, count, dtype=int)]


def _starred(names: list[str], q: list[float | None]) -> dict[str, Any]:
    ticks = name_axis(names)
    ticks["ticktext"] = [f"{t}<br>{_stars(x)}" for t, x in zip(ticks["ticktext"], q, strict=True)]
    return ticks


def _bars(parts: dict[str, dict[str, Any]], xaxis: dict[str, Any], title: str) -> Figure:
    traces = [
        {"type": "bar", "name": plain(part), "marker": {"color": shade}, **values}
        for (part, values), shade in zip(parts.items(), _shades(len(parts)), strict=True)
    ]
    hover = {"hovermode": "x unified"}
    return figure(traces, height=360, xaxis=xaxis, yaxis=axis(title), **LEGEND_ABOVE, **hover)


def worth_drawing(tests: pl.DataFrame, means: pl.DataFrame) -> pl.DataFrame:
    """The findings, and then the commonest. A trace of a signature has only noise to show."""
    is_called = pl.col("q") < FDR
    if "weight" in means.columns:
        common = means.filter(pl.col("weight").mean().over("signature") >= _TRACE)["signature"]
        tests = tests.filter(is_called | pl.col("signature").is_in(common.to_list()))
    order = pl.when(is_called).then("q").otherwise(1)
    return tests.sort(order, -pl.col("units"), maintain_order=True).head(MOST_SIGNATURES)


def by_part(tests: pl.DataFrame, means: pl.DataFrame, *, as_weights: bool = False) -> Figure:
    """Of one comparison: Fig. 5b, or with weights Fig. 4b."""
    parts: dict[str, dict[str, Any]] = {}
    for (part,), own in means.partition_by("part", as_dict=True).items():
        rows = tests.select("signature").join(own, "signature", maintain_order="left")
        errors = {"array": rows["error"].to_list(), "color": INK, "thickness": 1, "width": 2}
        parts[str(part)] = {"y": rows["weight" if as_weights else "scaled"].to_list()}
        parts[str(part)] |= {} if as_weights else {"error_y": errors}
    xaxis = _starred(tests["signature"].to_list(), tests["q"].to_list())
    return _bars(parts, xaxis, "Mean weight" if as_weights else "Scaled activity")


def fold_changes(tests: pl.DataFrame, activities: pl.DataFrame) -> Figure:
    """Each unit's last part over its first: Figs. 5a and 5c."""
    activity = pl.col("activity")
    ratio = (activity.last() / activity.first()).log(2).clip(-WIDEST_EFFECT, WIDEST_EFFECT).round(2)
    changes = activities.group_by("signature", "unit", maintain_order=True).agg(change=ratio)
    traces = [
        {
            "type": "box",
            "x0": at,
            "name": plain(name),
            "y": (own := changes.filter(signature=name).drop_nans())["change"].to_list(),
            "text": list(map(plain, own["unit"])) if len(own) <= 200 else [],
            "boxpoints": "all" if len(own) <= 200 else False,
            "pointpos": 0,
            "marker": {"color": colour(name), "size": 4},
        }
        for at, name in enumerate(tests["signature"])
    ]
    xaxis = _starred(tests["signature"].to_list(), tests["q"].to_list())
    return figure(traces, height=340, xaxis=xaxis, yaxis=axis("log2 fold change"))


def by_type(types: pl.DataFrame, parts: list[str]) -> Figure:
    bars = {
        part: {"y": types[key].to_list()}
        for part, key in zip(parts, ("first", "second"), strict=True)
    }
    return _bars(bars, _starred(types["type"].to_list(), types["q"].to_list()), "Mutations")


def along_trait(tests: pl.DataFrame, trend: pl.DataFrame, title: str) -> Figure:
    """Fig. 3: the samples sorted by their score, and each signature's activity and q-value."""
    tests = tests.drop_nulls("q").head(MOST_SIGNATURES + 8).reverse()
    rows = [trend.filter(signature=name)["activity"].to_numpy() for name in tests["signature"]]
    score = trend.unique("bin", maintain_order=True)["score"].to_list()
    names = [
        n + " (falls)" * (e < 0 and q < FDR) for n, e, q in tests["signature", "effect", "q"].rows()
    ]
    heat = {
        "type": "heatmap",
        "z": [(row / max(row.mean(), 1e-300)).round(2).tolist() for row in rows],
        "zmin": 0,
        "zmax": 2.5,
        "colorscale": [[0, "white"], [1, ACCENT]],
        "colorbar": {"title": {"text": "Activity / mean", "side": "right"}, "thickness": 10},
        "hovertemplate": "%{z} times the mean<extra></extra>",
    }
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": (-tests["q"].clip(1e-300).log10()).round(2).to_list(),
        "xaxis": "x2",
        "marker": {"color": [INK if q < FDR else "#cbd2d9" for q in tests["q"]]},
        "hoverinfo": "x",
    }
    line = {"type": "scatter", "y": score, "yaxis": "y2", "line": {"color": INK}, "hoverinfo": "y"}
    height = 190 + 22 * len(names)
    return figure(
        [heat, bars, line],
        height=height,
        xaxis=axis("Samples, sorted by the score", domain=[0, 0.76], showticklabels=False),
        xaxis2=axis("−log10 q", domain=[0.8, 1], rangemode="tozero"),
        yaxis=name_axis(names, domain=[0, 1 - 115 / height]),
        yaxis2=axis(plain(title[:16]), domain=[1 - 95 / height, 1]),
    )


def among_genes(null: pl.DataFrame, own: float, gene: str) -> Figure:
    """Extended Data Fig. 10, for one signature."""
    bars = {"type": "bar", "x": null["correlation"].to_list(), "y": null["genes"].to_list()}
    top = int(null["genes"].to_numpy().max())
    mark = {"type": "scatter", "mode": "lines", "x": [own, own], "y": [0, top], "name": plain(gene)}
    traces: list[dict[str, Any]] = [
        bars | {"name": "Other genes", "marker": {"color": "#b8c1cb"}},
        mark | {"line": {"color": ALERT}},
    ]
    axes = {"xaxis": axis("Pearson's r"), "yaxis": axis("Genes")}
    return figure(traces, height=260, bargap=0.05, **axes, **LEGEND_ABOVE)


def quantiles(tests: pl.DataFrame) -> Figure:
    """Extended Data Fig. 17b: the pairs' p-values against chance, with and without the guard."""
    expected = -np.log10((np.arange(len(tests)) + 0.5) / len(tests))
    ends = [0, expected[0]]
    traces: list[dict[str, Any]] = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": ends,
            "y": ends,
            "name": "Chance",
            "line": {"color": MUTED, "dash": "dash"},
        }
    ]
    for column, name, shade in (
        ("p_fisher", "Fisher's test", "#b8c1cb"),
        ("p", "Beyond the load", ACCENT),
    ):
        rows = tests.sort(column).head(MOST_POINTS // 3)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": name,
                "x": expected[: len(rows)].round(3).tolist(),
                "y": (-rows[column].clip(1e-300).log10()).round(3).to_list(),
                "text": [plain(f"{gene}, {own}") for gene, own in rows["gene", "signature"].rows()],
                "marker": {"color": shade},
            }
        )
    axes = {"xaxis": axis("Expected −log10 p"), "yaxis": axis("Observed −log10 p")}
    return figure(traces, height=380, **axes, **LEGEND_ABOVE)


def rainfall(table: pl.DataFrame) -> Figure:
    """One sample's. Of a dense one, an even share of the mutations is drawn, and the foci's."""
    ends = dict(table.group_by("chromosome").agg(pl.col("position").max()).rows())
    names = sorted(ends, key=chromosome_order)
    edges = np.cumsum([0, *(ends[name] for name in names)])
    start = pl.col("chromosome").replace_strict(names, edges[:-1].tolist(), return_dtype=pl.Int64)
    table = table.with_columns(x=start + pl.col("position"))
    foci = table.drop_nulls("focus").group_by("focus").agg(pl.col("x").median()).sort("focus")
    parts = table.drop_nulls("distance").with_columns(is_in=pl.col("focus").is_not_null())
    drawn = [
        part.gather_every(-(-len(part) // MOST_POINTS)) for part in parts.partition_by("is_in")
    ]
    points = pl.concat([parts.clear(), *drawn])
    traces = []
    for place, group in enumerate(SBS96.groups):
        own = points.filter(pl.col("channel") // len(group.labels) == place)
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": plain(group.title),
                "x": own["x"].to_list(),
                "y": own["distance"].clip(1).to_list(),
                "text": [plain(f"{c}:{p:,}") for c, p in own["chromosome", "position"].rows()],
                "hoverinfo": "text+y",
                "marker": {"color": group.colour, "size": 4},
            }
        )
    marker = {"color": INK, "symbol": "triangle-up", "size": 9}
    at = {"x": foci["x"].to_list(), "y": [0.6] * len(foci), "hoverinfo": "name"}
    traces.append(
        {"type": "scatter", "mode": "markers", "name": "Kataegis", "marker": marker, **at}
    )
    middles = ((edges[1:] + edges[:-1]) / 2).tolist()
    lines = {"tickvals": edges.tolist(), "showgrid": True, "gridcolor": "#d5dae0"}
    xaxis = name_axis(names, "Chromosome", tickvals=middles, minor=lines, range=[0, int(edges[-1])])
    yaxis = axis("Bases from the last substitution", type="log", dtick=1)
    return figure(traces, height=420, xaxis=xaxis, yaxis=yaxis, **LEGEND_ABOVE)
