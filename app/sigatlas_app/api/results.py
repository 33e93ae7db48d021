"""The routes that give an analysis's files, and the detail on one sample."""

import tempfile
import zipfile
from collections.abc import Iterator
from typing import BinaryIO, cast

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic import BaseModel

from sigatlas.analysis.detail import SampleReport
from sigatlas.analysis.hrdetect_report import TumourReport, tumour_report
from sigatlas.analysis.kinds import FIT, HRDETECT, KINDS
from sigatlas.analysis.methods.bootstrap import BootstrapReport
from sigatlas.analysis.methods.fitms import FitmsReport
from sigatlas.analysis.methods.signet import SignetReport
from sigatlas.analysis.methods.sparse import SparseReport
from sigatlas_app.api.shapes import TSV, Page, attachment
from sigatlas_app.dependencies import (
    Bearer,
    Linked,
    Owned,
    TheStore,
    Workspace,
    find_workspace,
    require_done,
    require_owner,
)
from sigatlas_app.reporting import report_html
from sigatlas_app.store import Store, analyses
from sigatlas_app.store.models import Analysis
from sigatlas_app.store.results import load_result

router = APIRouter(prefix="/analyses/{analysis_id}", tags=["Results"])


def _download(stream: BinaryIO, name: str, media_type: str) -> StreamingResponse:
    def blocks() -> Iterator[bytes]:
        with stream:
            yield from iter(lambda: stream.read(1 << 20), b"")

    return StreamingResponse(blocks(), headers=attachment(name), media_type=media_type)


@router.get("/files/{name}", response_class=StreamingResponse)
def get_result_file(
    store: TheStore, analysis: Linked, name: str, request: Request, bearer: Bearer
) -> StreamingResponse:
    """The same file that the command line writes, such as `exposures.tsv`. Those with variants'
    positions are for the owner alone."""
    require_done(analysis)
    if KINDS[analysis.kind].is_private(name):
        require_owner(analysis, find_workspace(request, store, bearer))
    if name not in analysis.results:
        raise HTTPException(404, f"the result files are {', '.join(sorted(analysis.results))}")
    media_type = {"tsv": TSV, "gz": "application/gzip"}.get(name.split(".")[-1], "application/json")
    return _download(store.files.open(analysis.results[name]), name, media_type)


def _report(store: Store, analysis: Analysis) -> bytes:
    return report_html(
        analysis.name, analysis.results, lambda n: store.files.read(analysis.results[n])
    )


@router.get("/report.html", response_class=HTMLResponse)
def get_report(store: TheStore, analysis: Linked) -> HTMLResponse:
    """A fit as one page that needs no server, with its methods and citations."""
    require_done(analysis)
    if analysis.kind != FIT.name:
        raise HTTPException(404, "only a fit has a report")
    return HTMLResponse(_report(store, analysis), headers=attachment("report.html"))


@router.get("/export.zip", response_class=StreamingResponse)
def get_export(store: TheStore, analysis: Linked, workspace: Workspace) -> StreamingResponse:
    """Every result file that the caller may read, and a fit's report."""
    require_done(analysis)
    kind, scratch = KINDS[analysis.kind], cast(BinaryIO, tempfile.TemporaryFile())  # noqa: SIM115
    with zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, key in sorted(analysis.results.items()):
            if workspace == analysis.workspace_id or not kind.is_private(name):
                archive.writestr(name, store.files.read(key))
        if kind is FIT:
            archive.writestr("report.html", _report(store, analysis))
    scratch.seek(0)
    return _download(scratch, f"{analysis.name.replace('/', '_')}.zip", "application/zip")


@router.get(
    "/samples/{sample:path}",
    response_model=SparseReport | SignetReport | BootstrapReport | FitmsReport | TumourReport,
)
def get_sample(store: TheStore, analysis: Linked, sample: str) -> SampleReport | TumourReport:
    """One sample's fit beside the other methods', or its HRDetect score with its draws."""
    require_done(analysis)
    if analysis.kind in (FIT.name, HRDETECT.name):
        result = load_result(store, analysis)
        if result.scores and sample in result.scores.rows:
            return tumour_report(result.scores, sample)
        row = result.row(sample)
        if row is not None and (fitted := result.fitted):
            return fitted.detail(row).report.model_copy(update={"trust": fitted.trust(row)})
    raise HTTPException(404, "this analysis fitted no sample of that name")


class InputInfo(BaseModel):
    index: int
    name: str
    size: int
    role: str


@router.get("/inputs")
def list_inputs(store: TheStore, analysis: Owned) -> Page[InputInfo]:
    files = enumerate(analyses.inputs(store, analysis))
    return Page.whole([InputInfo(index=i, name=f.name, size=f.size, role=f.role) for i, f in files])


@router.get("/inputs/{index}", response_class=StreamingResponse)
def get_input(store: TheStore, analysis: Owned, index: int) -> StreamingResponse:
    """An uploaded file, for its owner alone."""
    files = analyses.inputs(store, analysis)
    if not 0 <= index < len(files):
        raise HTTPException(404, f"this analysis has {len(files)} inputs, numbered from 0")
    name = files[index].name.rpartition("/")[2]
    return _download(files[index].open(), name, "application/octet-stream")
