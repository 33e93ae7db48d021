"""The pages that start an analysis, and an analysis's page in each of its states."""

from fnmatch import fnmatch
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from fastapi.responses import RedirectResponse, Response

from sigatlas.analysis.kinds import CATALOGUE, EXTRACT, FIT, GENERATE, KINDS
from sigatlas.reading.receipt import FileReceipt
from sigatlas.reference.examples import examples_of
from sigatlas_app.api.shapes import AnalysisState
from sigatlas_app.dependencies import Linked, TheStore, Workspace
from sigatlas_app.pages import extraction, hrdetect, studies, views
from sigatlas_app.pages.fields import fields
from sigatlas_app.store import analyses
from sigatlas_app.store.models import Status
from sigatlas_app.store.results import load_result
from sigatlas_app.templating import render

router = APIRouter()

_RECEIPTS = 25
_RECENT = 5
_LISTED = 50
_PRESET = ("signatures", "type")

PageNumber = Annotated[int, Query(ge=1, le=1_000_000)]


@router.get("/analyse")
def upload(request: Request, store: TheStore, workspace: Workspace, kind: str = "") -> Response:
    recent = analyses.of_workspace(store, workspace, limit=_RECENT)[0] if workspace else []
    preset = {key: value for key, value in request.query_params.items() if key in _PRESET}
    return render(
        request,
        "upload.html",
        fields=fields(store, CATALOGUE if kind == CATALOGUE.name else FIT, preset, workspace),
        counts_only=kind == CATALOGUE.name,
        examples=examples_of(FIT.name),
        genomes=store.genomes().available(),
        recent=recent,
    )


@router.get("/generate")
def generate(request: Request, store: TheStore) -> Response:
    return render(request, "generate.html", fields=fields(store, GENERATE))


@router.get("/analyses")
def workspace_page(
    request: Request, store: TheStore, workspace: Workspace, page: PageNumber = 1
) -> Response:
    found, total = analyses.of_workspace(
        store, workspace or 0, limit=_LISTED, offset=(page - 1) * _LISTED
    )
    return render(request, "analyses.html", found=found, page=page, pages=-(-total // _LISTED))


@router.get("/analyses/{analysis_id}")
def analysis_page(
    request: Request,
    store: TheStore,
    analysis: Linked,
    workspace: Workspace,
    sample_name: Annotated[str | None, Query(alias="sample")] = None,
    page: PageNumber = 1,
    group: str | None = None,
    rerun: bool = False,
) -> Response:
    kind = KINDS[analysis.kind]
    values: dict[str, Any] = {
        "analysis": AnalysisState.of(store, analysis),
        "is_owner": workspace == analysis.workspace_id,
        "rerun": rerun,
        "fit": None,
        "fields": {} if kind.operator_page else fields(store, kind, analysis.options, workspace),
    }
    if analysis.status != Status.done:
        return render(request, "pending.html", **values)
    if kind.operator_page:
        return RedirectResponse(kind.operator_page, 303)
    values["files"] = {
        name: about
        for pattern, about in kind.results.items()
        for name in analysis.results
        if fnmatch(name, pattern) and (values["is_owner"] or not kind.is_private(name))
    }
    if kind is GENERATE:
        view = views.generated_view(analyses.job(store, analysis))
        return render(request, "generated.html", **values | view)
    if kind.study:
        query, is_owner = request.query_params, values["is_owner"]
        view = studies.result_view(store, analysis, query, is_owner=is_owner)
        receipts = [] if kind.reads_activities else load_result(store, analysis).cohort.receipts
        return render(request, "studies/result.html", **values | view | _shown(receipts))

    result = load_result(store, analysis)
    cohort, receipts = result.cohort, result.cohort.receipts
    if result.scores:
        template, view = hrdetect.result_view(result.scores, sample_name, page)
    elif kind is EXTRACT:
        template, view = extraction.result_view(store, analysis, request.query_params)
    else:
        template, view = views.result_view(result, sample_name, page, group)
    if sample_name and result.summary["samples"] > 1:
        receipts = [each for each in receipts if sample_name in each.samples]
    return render(
        request,
        template,
        summary=result.summary,
        catalogue=cohort.catalogue,
        catalogues=cohort.catalogues,
        **values | view | _shown(receipts),
    )


def _shown(receipts: list[FileReceipt]) -> dict[str, Any]:
    return {
        "receipts": sorted(receipts, key=lambda each: not each.error)[:_RECEIPTS],
        "more_receipts": max(len(receipts) - _RECEIPTS, 0),
    }
