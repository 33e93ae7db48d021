"""What routes ask for: the store, the caller's workspace, and the analysis in the path."""

from typing import Annotated, cast

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from sigatlas_app.access import WORKSPACE_COOKIE, Access
from sigatlas_app.store import Store, analyses, workspaces
from sigatlas_app.store.models import Analysis, Status

_bearer = HTTPBearer(auto_error=False, description="A workspace's token, from its first upload.")


async def _store(request: Request) -> Store:
    return cast(Store, request.app.state.store)


async def _access(request: Request) -> Access:
    return cast(Access, request.app.state.access)


TheStore = Annotated[Store, Depends(_store)]
TheAccess = Annotated[Access, Depends(_access)]


def unauthorised(detail: str) -> HTTPException:
    return HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]


def find_workspace(request: Request, store: TheStore, bearer: Bearer) -> int | None:
    """A wrong bearer token is an error. A stale cookie just means a new workspace."""
    token = bearer.credentials if bearer else request.cookies.get(WORKSPACE_COOKIE)
    found = workspaces.find(store, token) if token else None
    if bearer and found is None:
        raise unauthorised("that token belongs to no workspace. Leave it out to start a new one")
    return found


Workspace = Annotated[int | None, Depends(find_workspace)]


def find_analysis(store: TheStore, analysis_id: str) -> Analysis:
    analysis = analyses.find(store, analysis_id)
    if analysis is None:
        raise HTTPException(404, "there is no such analysis. It may have been deleted")
    return analysis


Linked = Annotated[Analysis, Depends(find_analysis)]
"""An analysis whose id the caller knows, which lets them read its results."""


def require_owner(analysis: Linked, workspace: Workspace) -> Analysis:
    if workspace is None:
        raise unauthorised("send the token of the workspace that made this analysis")
    if workspace != analysis.workspace_id:
        raise HTTPException(403, "only the workspace that made this analysis may do that")
    return analysis


Owned = Annotated[Analysis, Depends(require_owner)]


def require_done(analysis: Analysis) -> None:
    if analysis.status != Status.done:
        why = f": {analysis.error}" if analysis.error else ""
        raise HTTPException(409, f"there are no results, as the status is {analysis.status}{why}")
