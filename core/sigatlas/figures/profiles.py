"""The conventional bar plot of a catalogue or a signature, for any mutation class."""

from sigatlas.channels import MutationClass
from sigatlas.figures.style import Figure, axis, figure, name_axis, plain
from sigatlas.kernels import Floats, Ints


def channel_colours(mutation_class: MutationClass) -> list[str]:
    return [group.colour for group in mutation_class.groups for _ in group.labels]


def profile(
    mutation_class: MutationClass,
    values: Floats | Ints,
    *,
    unit: str = "Mutations",
    top: float | None = None,
    errors: Floats | None = None,
) -> Figure:
    """`top` fixes the axis, so that several profiles can be compared."""
    bands, headings, start = [], [], -0.5
    for group in mutation_class.groups:
        end = start + len(group.labels)
        span = {"x0": start + 0.15, "x1": end - 0.15, "yref": "paper", "y0": 1.01, "y1": 1.05}
        bands.append({"type": "rect", **span, "fillcolor": group.colour, "line": {"width": 0}})
        headings.append(
            {
                "text": plain(group.title),
                "x": (start + end) / 2,
                "y": 1.05,
                "yref": "paper",
                "yanchor": "bottom",
                "showarrow": False,
                "font": {"size": 12 if len(mutation_class.groups) < 12 else 9},
            }
        )
        start = end
    bars: Figure = {
        "type": "bar",
        "y": values.round(4).tolist(),
        "marker": {"color": channel_colours(mutation_class)},
        "hovertext": [plain(label) for label in mutation_class.labels],
        "hovertemplate": "%{hovertext}: %{y:,.4~f}<extra></extra>",
    }
    if errors is not None:
        bars["error_y"] = {
            "array": errors.round(4).tolist(),
            "thickness": 1,
            "width": 1.5,
            "color": "#52606d",
        }
    ticks = [tick for group in mutation_class.groups for tick in group.ticks]
    font = {"family": "ui-monospace, monospace", "size": 9}
    return figure(
        [bars],
        height=240,
        margin={"l": 64, "r": 12, "t": 36, "b": 36},
        bargap=0.25,
        shapes=bands,
        annotations=headings,
        xaxis=name_axis(ticks, tickangle=-90, tickfont=font, range=[-0.5, start]),
        yaxis=axis(unit, **({"range": [0, 1.05 * top]} if top else {})),
    )


def sketch(mutation_class: MutationClass, values: list[float]) -> dict[str, str]:
    """A small profile, 40 high, as one SVG path for each colour."""
    colours, scale = channel_colours(mutation_class), 40 / max(values)
    paths = dict.fromkeys(colours, "")
    for x, (value, colour) in enumerate(zip(values, colours, strict=True)):
        paths[colour] += f"M{x}.5 40v-{height}" if (height := round(value * scale)) else ""
    return paths
