"""The routes that give an analysis's files, and the detail on one sample."""

from collections.abc import Iterator
from typing import BinaryIO

from fastapi import APIRouter, HTTPException
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from sigatlas.analysis.detail import SampleReport
from sigatlas.analysis.hrdetect_report import TumourReport, tumour_report
from sigatlas.analysis.kinds import FIT, HRDETECT
from sigatlas.analysis.methods.bootstrap import BootstrapReport
from sigatlas.analysis.methods.signet import SignetReport
from sigatlas_app.api.shapes import TSV, Page, attachment
from sigatlas_app.dependencies import Linked, Owned, TheStore
from sigatlas_app.store import analyses
from sigatlas_app.store.models import Analysis, Status
from sigatlas_app.store.results import load_result

router = APIRouter(prefix="/analyses/{analysis_id}", tags=["Results"])


def _require_done(analysis: Analysis) -> None:
    if analysis.status != Status.done:
        why = f": {analysis.error}" if analysis.error else ""
        raise HTTPException(409, f"there are no results, as the status is {analysis.status}{why}")


def _download(stream: BinaryIO, name: str, media_type: str) -> StreamingResponse:
    def blocks() -> Iterator[bytes]:
        with stream:
            yield from iter(lambda: stream.read(1 << 20), b"")

    return StreamingResponse(blocks(), headers=attachment(name), media_type=media_type)


@router.get("/files/{name}", response_class=StreamingResponse)
def get_result_file(store: TheStore, analysis: Linked, name: str) -> StreamingResponse:
    """The same file that the command line writes, such as `exposures.tsv`."""
    _require_done(analysis)
    if name not in analysis.results:
        raise HTTPException(404, f"the result files are {', '.join(sorted(analysis.results))}")
    media_type = {"tsv": TSV, "gz": "application/gzip"}.get(name.split(".")[-1], "application/json")
    return _download(store.files.open(analysis.results[name]), name, media_type)


@router.get("/samples/{sample:path}", response_model=BootstrapReport | SignetReport | TumourReport)
def get_sample(store: TheStore, analysis: Linked, sample: str) -> SampleReport | TumourReport:
    """One sample's fit, or its HRDetect score. These have their replicates or draws."""
    _require_done(analysis)
    if analysis.kind in (FIT.name, HRDETECT.name):
        result = load_result(store, analysis)
        if result.scores and sample in result.scores.rows:
            return tumour_report(result.scores, sample)
        row = result.row(sample)
        if row is not None and (detail := result.detail(row)):
            return detail.report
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
