"""The upload page, and an analysis's page in each of its states."""

from fnmatch import fnmatch
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import RedirectResponse, Response

from sigatlas.analysis.catalogue import STATUS_WARNINGS
from sigatlas.analysis.fit import POOR_FIT
from sigatlas.analysis.kinds import FIT, GENOME, KINDS
from sigatlas.figures import cohort, sample
from sigatlas.figures.profiles import profile
from sigatlas.fitting.diagnostics import OUTLIER_MIN_SAMPLES
from sigatlas.reference.examples import EXAMPLES
from sigatlas_app.api.shapes import AnalysisState
from sigatlas_app.dependencies import Linked, TheStore, Workspace
from sigatlas_app.pages.fields import fields
from sigatlas_app.store import analyses
from sigatlas_app.store.models import Status
from sigatlas_app.store.results import Result, load_result
from sigatlas_app.templating import render

router = APIRouter()

_ROWS = 100
_RECEIPTS = 25


@router.get("/analyse")
def upload(request: Request, store: TheStore, workspace: Workspace) -> Response:
    recent = analyses.of_workspace(store, workspace, limit=_ROWS)[0] if workspace else []
    return render(
        request,
        "upload.html",
        fields=fields(store, FIT),
        examples=EXAMPLES,
        genomes=store.genomes().available(),
        recent=recent,
    )


@router.get("/analyses/{analysis_id}")
def analysis_page(
    request: Request,
    store: TheStore,
    analysis: Linked,
    workspace: Workspace,
    sample_name: Annotated[str | None, Query(alias="sample")] = None,
    page: Annotated[int, Query(ge=1, le=1_000_000)] = 1,
) -> Response:
    kind = KINDS[analysis.kind]
    values: dict[str, Any] = {
        "analysis": AnalysisState.of(store, analysis),
        "is_owner": workspace == analysis.workspace_id,
        "fields": fields(store, kind, analysis.options) if kind is not GENOME else {},
    }
    if analysis.status != Status.done:
        return render(request, "pending.html", **values)
    if kind is GENOME:
        return RedirectResponse("/genomes", 303)

    result = load_result(store, analysis)
    catalogue, receipts = result.cohort.catalogue, result.cohort.receipts
    row = result.row(sample_name) if sample_name else 0 if len(catalogue.samples) == 1 else None
    if sample_name and row is None:
        raise HTTPException(404, "this analysis has no sample of that name")
    if row is None:
        template = "cohort.html"
        values |= _cohort_view(result, page)
    else:
        template = "sample.html"
        values |= _sample_view(result, row)
        if len(catalogue.samples) > 1:
            receipts = [each for each in receipts if catalogue.samples[row] in each.samples]
    files = {
        name: about
        for pattern, about in kind.results.items()
        for name in analysis.results
        if fnmatch(name, pattern)
    }
    return render(
        request,
        template,
        summary=result.summary,
        catalogue=catalogue,
        fit=result.fit,
        files=files,
        receipts=sorted(receipts, key=lambda each: not each.error)[:_RECEIPTS],
        more_receipts=max(len(receipts) - _RECEIPTS, 0),
        **values,
    )


def _sample_view(result: Result, row: int) -> dict[str, Any]:
    catalogue = result.cohort.catalogue
    view: dict[str, Any] = {
        "sample": catalogue.samples[row],
        "mutations": int(catalogue.totals[row]),
        "warning": STATUS_WARNINGS.get(catalogue[row : row + 1].statuses()[0]),
        "report": None,
    }
    detail = result.detail(row)
    if detail is None or not view["mutations"]:
        return view | {"figures": {"catalogue": profile(catalogue.type, catalogue.counts[row])}}
    if detail.fit.fits_poorly[row]:
        view["warning"] = ". ".join(filter(None, [view["warning"], POOR_FIT]))
    exposures = detail.report.exposures
    ranked = sorted(
        sample.leading(detail), key=lambda j: (-exposures[j].exposure, -exposures[j].median)
    )
    members = detail.fit.signatures.members
    figures = dict(zip(("catalogue", "model", "residual"), sample.spectra(detail), strict=True))
    return view | {
        "report": detail.report,
        "rows": [(exposures[j], members[j]) for j in ranked],
        "trade_offs": sample.trade_offs(detail),
        "figures": figures
        | {
            "exposures": sample.exposures(detail),
            "distributions": sample.distributions(detail),
            "correlations": sample.correlations(detail),
            "conversion": sample.conversion(detail),
        },
    }


def _cohort_view(result: Result, page: int) -> dict[str, Any]:
    rows = slice((page - 1) * _ROWS, page * _ROWS)
    table = result.samples[rows].to_dicts()
    view = {"sample": None, "page": page, "pages": -(-len(result.samples) // _ROWS), "rows": table}
    if (fit := result.fit) is None:
        return view
    names, totals = fit.signatures.names, fit.catalogue.totals
    for entry, exposures in zip(table, fit.exposures[rows], strict=True):
        entry["largest"] = names[exposures.argmax()] if exposures.any() else None
    present = (fit.exposures > 0).sum(axis=0)
    common = [
        (fit.signatures.members[j], present[j]) for j in (-present).argsort(kind="stable")[:3]
    ]
    return view | {
        "common": [(member, count) for member, count in common if count],
        "tested": (totals > 0).sum() >= OUTLIER_MIN_SAMPLES,
        "limits": {
            "bars": cohort.MOST_BARS,
            "points": cohort.MOST_POINTS,
            "tested": OUTLIER_MIN_SAMPLES,
        },
        "figures": {"exposures": cohort.exposures(fit), "errors": cohort.errors(fit)},
    }
