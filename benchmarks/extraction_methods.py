"""The Signal paper's Fig. 1a-c again: every combination of methods, on its simulated catalogues."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np
import plotly.graph_objects as go
import polars as pl
from plotly.subplots import make_subplots

from benchmarks.published import SHARED
from sigatlas.analysis.local import cores
from sigatlas.extraction.options import Clustering, ExtractOptions, Objective
from sigatlas.extraction.runs import run_bootstrap
from sigatlas.extraction.solutions import summarise
from sigatlas.extraction.suggesting import suggest
from tests.support.extraction import paper_simulations, recovered

FIGURE = Path("extraction-methods.html")
RANKS = list(range(8, 13))
TRUE_RANK = 10
# Both make 1,000 runs at each rank.
FILTERS = {"filter": {}, "no filter": {"no_filter": True, "bootstraps": 1_000, "runs": 1}}

_COLOURS = {"kl": "#0b6e8a", "frobenius": "#f28e2b", "nsnmf": "#7a5195"}
_DASHES = {"matching": "solid", "hierarchical": "dash", "pam": "dot"}


def _solutions(catalogue, options):
    """For each way of clustering the same runs, the solution at each rank."""
    found = {method: [] for method in get_args(Clustering)}
    for rank in RANKS:
        tables = [
            run_bootstrap(catalogue.counts, rank, n, options) for n in range(options.bootstraps)
        ]
        for method, solutions in found.items():
            chosen = options.model_copy(update={"clustering": method})
            solutions.append(summarise(pl.concat(tables), chosen))
    return found


def _figure():
    titles = [
        f"{title}, {name}"
        for title in ("a. Cosine to the true signatures", "b. Silhouette width", "c. Error")
        for name in FILTERS
    ]
    figure = make_subplots(3, 2, subplot_titles=titles, shared_yaxes=True, vertical_spacing=0.13)
    for column in (1, 2):
        figure.update_xaxes(title="Rank", dtick=1, row=2, col=column)
        figure.update_xaxes(title="Rank", dtick=1, row=3, col=column)
    title = "Ways to extract signatures, on the Signal paper's simulated catalogues"
    return figure.update_layout(title=title, height=1_200, template="plotly_white")


def _draw(figure, column, objective, method, cosines, series):
    name, colour = f"{objective}, {method}", _COLOURS[objective]
    box = go.Box(y=cosines.ravel(), name=name, boxpoints="all", pointpos=0, showlegend=False)
    figure.add_trace(box.update(marker={"color": colour, "size": 4}), 1, column)
    for row, measure in ((2, lambda s: s.silhouette), (3, lambda s: s.errors["error"])):
        values = np.array([[measure(each) for each in solutions] for solutions in series])
        line = go.Scatter(
            x=RANKS, y=values.mean(axis=0), name=name, legendgroup=name,
            error_y={"array": values.std(axis=0, ddof=1) / len(values) ** 0.5},
            line={"color": colour, "dash": _DASHES[method]}, showlegend=(row, column) == (2, 1),
        )  # fmt: skip
        figure.add_trace(line, row, column)


def rows(bench):
    (truth, catalogues), figure = paper_simulations(SHARED), _figure()
    yield [
        "Objective", "Runs", "Clustering", "Over 0.9", "Lowest cosine", "Suggested ranks",
        "Silhouette at 10", "At 11",
    ]  # fmt: skip
    at = RANKS.index(TRUE_RANK)
    for (column, name), objective in product(enumerate(FILTERS, 1), get_args(Objective)):
        options = ExtractOptions(objective=objective, **FILTERS[name])
        with ThreadPoolExecutor(min(cores(), len(catalogues))) as pool:
            found = list(pool.map(_solutions, catalogues, [options] * len(catalogues)))
        for method in get_args(Clustering):
            series = [each[method] for each in found]
            cosines = np.array([recovered(truth, each[at].profiles) for each in series])
            _draw(figure, column, objective, method, cosines, series)
            widths = np.mean([[each.silhouette for each in own] for own in series], axis=0)
            yield [
                objective, name, method, f"{(cosines > 0.9).sum()} of {cosines.size}",
                f"{cosines.min():.3f}", ", ".join(str(suggest(each).rank) for each in series),
                f"{widths[at]:.2f}", f"{widths[at + 1]:.2f}",
            ]  # fmt: skip
    figure.write_html(FIGURE)
    print(f"\nThe figure is in {FIGURE}")
