"""HRDetect's guided form, and what its result pages show."""

from typing import Any

import numpy as np
import polars as pl
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response

from sigatlas.analysis.hrdetect import Scores
from sigatlas.analysis.kinds import HRDETECT
from sigatlas.channels import SBS96, SV32
from sigatlas.figures import hrdetect, hrdetect_cohort
from sigatlas.figures.cohort import MOST_POINTS
from sigatlas.figures.profiles import profile
from sigatlas.hrdetect import model
from sigatlas.reference.examples import examples_of
from sigatlas_app.dependencies import TheStore
from sigatlas_app.pages.fields import fields
from sigatlas_app.pages.views import ROWS
from sigatlas_app.templating import render

router = APIRouter()


@router.get("/hrdetect")
def form(request: Request, store: TheStore, cohort: bool = False) -> Response:
    found = fields(store, HRDETECT)
    del found["one_tumour"]
    return render(
        request,
        "hrdetect/form.html",
        fields=found,
        is_cohort=cohort,
        examples=examples_of(HRDETECT.name),
        has_pack="signal" in store.settings.packs().installed(),
    )


def result_view(scores: Scores, sample: str | None, page: int) -> tuple[str, dict[str, Any]]:
    """The template, and its values."""
    if sample and sample not in scores.rows:
        raise HTTPException(404, "this analysis has no sample of that name")
    if sample or len(scores.table) == 1:
        return "hrdetect/tumour.html", _tumour(scores, sample or scores.table["sample"][0])
    table = scores.table.sort("score", descending=True, nulls_last=True, maintain_order=True)
    return "hrdetect/cohort.html", {
        "sample": None,
        "rows": table[(page - 1) * ROWS : page * ROWS].to_dicts(),
        "page": page,
        "pages": -(-len(table) // ROWS),
        "is_thinned": len(table) > MOST_POINTS,
        "model": model,
        "figures": {
            "ranked": hrdetect_cohort.ranked(table),
            "rules": hrdetect_cohort.rules(table),
            "heatmap": hrdetect_cohort.heatmap(table),
        },
    }


def _tumour(scores: Scores, sample: str) -> dict[str, Any]:
    tumour, found = scores.detail(sample)
    has_score, figures = bool(len(found.draws)), {}
    if has_score:
        figures["distribution"] = hrdetect.distribution(found)
    if found.status != "refused":
        figures["contributions"] = hrdetect.contributions(found)
    if tumour.deletions:
        figures["deletions"] = hrdetect.deletions(tumour.deletions)
    if tumour.loh is not None and scores.segments is not None:
        own = scores.segments.filter(pl.col("sample") == scores.rows[sample])
        figures["segments"] = hrdetect.segments(own)
    panels = scores.panels.get(tumour.organ)
    catalogues = zip((SBS96, SV32), (tumour.substitutions, tumour.rearrangements), strict=True)
    spectra = [
        (each, sum(counts), profile(each, np.array(counts)), panels[at] if panels else None)
        for at, (each, counts) in enumerate(catalogues)
        if counts
    ]
    terms, turns = model.contributions(found.features), found.turning_points
    return {
        "sample": sample,
        "tumour": tumour,
        "found": found,
        "row": scores.table.row(scores.rows[sample], named=True),
        "features": list(zip(model.FEATURES, found.features, terms, turns, strict=True)),
        "spectra": spectra,
        "figures": figures,
        "model": model,
        "warnings": found.notes,
        "facts": scores.cohort.facts_of(sample),
    }
