"""Associations of drivers and signatures, as the target plots of the Signal paper's Fig. 6."""

import math
from typing import Any

from sigatlas.atlas.shapes import Association
from sigatlas.figures.style import Figure, figure, organ_colour, plain

_COLUMNS = 5
_ROW_HEIGHT = 190
_DARKEST = 20


def _shade(strength: float, dark: tuple[int, int, int]) -> str:
    return "#" + "".join(f"{round(245 + (part - 245) * min(strength, 1)):02x}" for part in dark)


def _rings(each: Association) -> list[tuple[float, float, list[int], list[str], list[str]]]:
    """From the outside: each ring's radius and hole, and its slices' sizes, colours and words."""
    counts = [part.rpartition(":") for part in (each.organs or "").split(",") if part]
    shares = each.with_both / each.with_signature, each.with_both / each.with_driver
    halves = [
        f"{shares[0]:.0%} of the tumours with {each.signature} have a driver in {each.gene}",
        f"{shares[1]:.0%} of the tumours with a driver in {each.gene} have {each.signature}",
    ]
    strength = -math.log10(max(each.p, 1e-300)) / _DARKEST
    p_value = f"p = {each.p:.1e}"
    return [
        (
            1, 0.8, [int(n) for _, _, n in counts], [organ_colour(name) for name, _, _ in counts],
            [f"{name}: {n}" for name, _, n in counts],
        ),
        (0.76, 0.58, [1, 1], [_shade(share, (8, 69, 148)) for share in shares], halves),
        (0.4, 0, [1], [_shade(0.15 + 0.7 * min(strength, 1), (222, 45, 38))], [p_value]),
    ]  # fmt: skip


def targets(associations: list[Association]) -> Figure:
    rows = -(-len(associations) // _COLUMNS)
    traces: list[dict[str, Any]] = []
    labels = []
    for at, each in enumerate(associations):
        x, y = (at % _COLUMNS + 0.5) / _COLUMNS, 1 - (at // _COLUMNS + 0.58) / rows
        for radius, hole, sizes, colours, words in _rings(each):
            dx, dy = 0.48 * radius / _COLUMNS, 0.36 * radius / rows
            traces.append(
                {
                    "type": "pie", "values": sizes, "hole": hole, "sort": False, "textinfo": "none",
                    "direction": "clockwise", "hoverinfo": "text",
                    "hovertext": list(map(plain, words)),
                    "marker": {"colors": colours, "line": {"color": "white", "width": 1}},
                    "domain": {"x": [x - dx, x + dx], "y": [y - dy, y + dy]},
                }
            )  # fmt: skip
        title = plain(f"{each.signature} {'and' if each.enriched else 'without'} {each.gene}")
        place = {"xref": "paper", "yref": "paper", "xanchor": "center", "yanchor": "middle"}
        labels += [
            {"text": text, "x": x, "y": height, "showarrow": False, **place}
            for text, height in ((title, y + 0.44 / rows), (f"<b>{each.with_both}</b>", y))
        ]
    margin = dict.fromkeys("lrtb", 4)
    return figure(traces, height=_ROW_HEIGHT * rows, annotations=labels, margin=margin)
