"""The routes that follow and manage analyses."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from sigatlas import limits
from sigatlas_app.api.shapes import AnalysisState, Page
from sigatlas_app.dependencies import Owned, TheStore, Workspace, find_analysis, unauthorised
from sigatlas_app.store import analyses
from sigatlas_app.store.models import ACTIVE

router = APIRouter(tags=["Analyses"])

_LONGEST_WAIT = 600


@router.get("/analyses")
def list_analyses(
    store: TheStore,
    workspace: Workspace,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, lt=2**31)] = 0,
) -> Page[AnalysisState]:
    """The workspace's analyses, newest first."""
    if workspace is None:
        raise unauthorised("send the token that your first upload returned")
    found, total = analyses.of_workspace(store, workspace, limit=limit, offset=offset)
    return Page(items=[AnalysisState.of(store, each) for each in found], total=total)


@router.get("/analyses/{analysis_id}")
async def get_analysis(
    store: TheStore,
    analysis_id: str,
    wait: Annotated[
        float, Query(ge=0, description=f"Seconds to wait for it to end, {_LONGEST_WAIT} at most.")
    ] = 0,
) -> AnalysisState:
    start = time.monotonic()
    while True:
        analysis = await run_in_threadpool(find_analysis, store, analysis_id)
        waited = time.monotonic() - start
        left = min(wait, _LONGEST_WAIT) - waited
        if analysis.status not in ACTIVE or left <= 0:
            return await run_in_threadpool(AnalysisState.of, store, analysis)
        await asyncio.sleep(min(0.01 + waited / 20, 0.5, left))


class Changes(BaseModel, extra="forbid"):
    name: str = Field(min_length=1, max_length=limits.NAME_LENGTH)


@router.patch("/analyses/{analysis_id}")
def rename_analysis(store: TheStore, analysis: Owned, changes: Changes) -> AnalysisState:
    return AnalysisState.of(store, analyses.rename(store, analysis, changes.name))


@router.post("/analyses/{analysis_id}/cancel")
def cancel_analysis(store: TheStore, analysis: Owned) -> AnalysisState:
    """Stop it, and keep its upload for a rerun. One that has already ended stays as it is."""
    return AnalysisState.of(store, analyses.cancel(store, analysis))


@router.delete("/analyses/{analysis_id}", status_code=204)
def delete_analysis(store: TheStore, analysis: Owned) -> None:
    """Remove it, with its upload and its results."""
    analyses.remove(store, analysis)
