"""A fit as one HTML file. It is made from the result files alone, wherever they are kept."""

import json
from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from markupsafe import Markup

from sigatlas.catalogue import Catalogue
from sigatlas.channels import CLASSES
from sigatlas.figures import cohort, sample
from sigatlas.fitting.detection import VERDICTS
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.groups import FDR, read_groups
from sigatlas.kernels import Floats
from sigatlas.paths import FRONTEND
from sigatlas.signatures import SetInfo, Signature, SignatureSet
from sigatlas.tables import read_frame, read_matrix_tsv
from sigatlas_app.assets import in_package
from sigatlas_app.templating import fill

_DETAILED = 25
_LISTED = 1_000
_COMPARED = 5


def comparison(groups: pl.DataFrame, heading: str) -> dict[str, Any]:
    """One column of the sample sheet: its figure, and a row for each signature."""
    table = groups.filter(column=heading)
    ends = pl.struct("group", "mean", "samples", "with_signature").sort_by("mean")
    rows = table.group_by("signature", maintain_order=True).agg(
        pl.col("p", "q").first(), lowest=ends.first(), highest=ends.last()
    )
    return {
        "heading": heading,
        "groups": table["group"].n_unique(),
        "rows": rows.sort("q", "p", maintain_order=True).to_dicts(),
        "differing": rows.filter(pl.col("q") < FDR).sort("p")["signature"].to_list(),
        "fdr": FDR,
        "figure": cohort.groups(table),
    }


def _fit(summary: dict[str, Any], read: Callable[[str], bytes]) -> Fit:
    about, mutations = summary["signatures"], CLASSES[summary["options"]["type"]]

    def numbers(name: str) -> Floats:
        return read_matrix_tsv(read(name))[1].astype(np.float64)

    members = [Signature(name) for name in about["names"]]
    info = SetInfo(about["set"], about["set"], [mutations.id])
    signatures = SignatureSet(info, mutations, members, numbers("signatures.tsv").T)
    samples, counts = read_matrix_tsv(read(f"catalogue.{mutations.id}.tsv"))
    catalogue = Catalogue(mutations, samples, counts.T.astype(np.int64))
    arrays = numbers("exposures.tsv")[:, :-1], numbers("lower.tsv"), numbers("upper.tsv")
    return Fit(catalogue, signatures, *arrays)


def report_html(title: str, files: Collection[str], read: Callable[[str], bytes]) -> bytes:
    summary = json.loads(read("result.json"))
    fit = _fit(summary, read)
    verdicts, limits = np.full(fit.exposures.shape, -1), np.full(fit.exposures.shape, np.nan)
    if "verdicts.tsv" in files:
        verdicts = read_matrix_tsv(read("verdicts.tsv"), words=VERDICTS)[1].astype(np.int64)
        limits = read_matrix_tsv(read("detection_limits.tsv"))[1]
        fit = replace(fit, eligible=~np.isnan(limits))
    comparisons = []
    if "groups.tsv" in files:
        groups = read_groups(read("groups.tsv"))
        headings = groups["column"].unique(maintain_order=True)[:_COMPARED]
        comparisons = [comparison(groups, heading) for heading in headings]
    samples = [
        {
            "row": row,
            "ranked": np.argsort(-fit.exposures[row])[: np.count_nonzero(fit.exposures[row])],
            "unclear": sorted(
                np.flatnonzero((verdicts[row] == 2) & (fit.exposures[row] == 0)).tolist(),
                key=lambda j: -fit.upper[row, j],
            ),
            "spectra": sample.spectra(fit, row)[:2],
        }
        for row in np.flatnonzero(fit.catalogue.totals)[:_DETAILED].tolist()
    ]
    plotly = (in_package("plotly", "package_data") / "plotly.min.js").read_text("utf-8")
    return fill(
        "report.html",
        title=title,
        summary=summary,
        fit=fit,
        overview=cohort.overview(cohort.Columns(fit, linked=False), verdicts == 0),
        comparisons=comparisons,
        samples=samples,
        verdicts=np.array(VERDICTS)[verdicts[: max((s["row"] for s in samples), default=0) + 1]],
        limits=limits,
        diagnostics=read_frame(read("diagnostics.tsv"), text=("sample", "status")),
        listed=_LISTED,
        style=Markup((FRONTEND / "static/site.css").read_text("utf-8")),
        plotly=Markup(plotly.replace("</script", r"<\/script")),
    ).encode()
