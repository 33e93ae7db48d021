"""What all figures share."""

import colorsys
import html
import re
import zlib
from typing import Any

from sigatlas.reference.bundled import organs

Figure = dict[str, Any]

INK = "#1f2933"
MUTED = "#7b8794"
ACCENT = "#0b6e8a"
ALERT = "#c8372d"
UNASSIGNED = "#d5dae0"

_PALETTE = [
    "#4e79a7", "#f28e2b", "#e15759", "#76b7b2", "#59a14f", "#edc948", "#b07aa1", "#ff9da7",
    "#9c755f", "#2f4b7c", "#7a5195", "#a0cbe8", "#8cd17d", "#b6992d", "#d37295",
]  # fmt: skip


def colour(signature: str) -> str:
    """A signature's colour, which depends on its name alone."""
    if match := re.fullmatch(r".+_([A-O])", signature):
        return _PALETTE[ord(match[1]) - ord("A")]
    if match := re.fullmatch(r"(?:SBS|DBS|ID|SV|RefSigR?|Signature_)(\d{1,3})([a-z]?)", signature):
        number = int(match[1]) + (7 * (ord(match[2]) - ord("a")) if match[2] else 0)
    else:
        number = zlib.crc32(signature.encode())
    # Steps of the golden angle keep neighbouring numbers far apart in hue.
    hue, lightness = number * 0.381966 % 1, (0.42, 0.56, 0.68)[number % 3]
    return "#" + "".join(f"{round(255 * c):02x}" for c in colorsys.hls_to_rgb(hue, lightness, 0.55))


def organ_colour(organ: str) -> str:
    """Signal's organs each have their own."""
    names = [each.name for each in organs()]
    return colour(f"SBS{names.index(organ)}") if organ in names else UNASSIGNED


def plain(text: str) -> str:
    """Plotly reads tags in its labels, and LaTeX between dollars. This keeps a name as text."""
    return html.escape(text, quote=False).replace("$", "&#36;")


def axis(title: str = "", **settings: Any) -> dict[str, Any]:
    common = {"gridcolor": "#edf0f3", "zerolinecolor": "#cbd2d9", "automargin": True}
    return {"title": {"text": title, "standoff": 8}, **common, **settings}


def name_axis(names: list[str], title: str = "", **settings: Any) -> dict[str, Any]:
    """An axis of names at 0, 1, 2…, so that one such as `2021` is never read as a number."""
    labels = [plain(name if len(name) <= 24 else f"{name[:23]}…") for name in names]
    ticks = {"tickmode": "array", "tickvals": list(range(len(names))), "ticktext": labels}
    return axis(title, **{**ticks, "showgrid": False, "zeroline": False, **settings})


def level(height: float, names: int, title: str) -> dict[str, Any]:
    """A dashed line across a `name_axis`."""
    return {
        "type": "scatter",
        "mode": "lines",
        "name": title,
        "x": [-0.5, names - 0.5],
        "y": [height, height],
        "line": {"color": "#2f9e44", "dash": "dash", "width": 1.5},
    }


def figure(traces: list[dict[str, Any]], *, height: int, **layout: Any) -> Figure:
    common = {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "margin": {"l": 60, "r": 12, "t": 12, "b": 40},
        "paper_bgcolor": "white",
        "plot_bgcolor": "white",
        "showlegend": False,
        "hovermode": "closest",
    }
    return {"data": traces, "layout": {**common, "height": height, **layout}}


LEGEND_ABOVE = {
    "showlegend": True,
    "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
}
