"""Every error's one shape: an RFC 9457 problem document, or its page for a browser."""

import errno
import logging
from collections.abc import Mapping
from http import HTTPStatus

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from pydantic import BaseModel
from sqlalchemy import exc as sql
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sigatlas.errors import SigAtlasError
from sigatlas_app.access import HEADERS
from sigatlas_app.store import analyses
from sigatlas_app.templating import render

MEDIA_TYPE = "application/problem+json"

_DATABASE_ERRORS = (sql.OperationalError, sql.InterfaceError, sql.TimeoutError)
_RETRY = {"Retry-After": "5"}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str


def wants_page(request: Request) -> bool:
    is_api = request.scope["path"].startswith("/api/")
    return not is_api and "text/html" in request.headers.get("accept", "")


def problem(
    request: Request, status: int, detail: str, headers: Mapping[str, str] | None = None
) -> Response:
    document = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail)
    if wants_page(request):
        page = render(request, "problem.html", status=status, problem=document)
        page.headers.update(headers or {})
        return page
    return JSONResponse(document.model_dump(), status, headers, MEDIA_TYPE)


def _answer(request: Request, error: Exception) -> Response:
    match error:
        case HTTPException():
            return problem(request, error.status_code, error.detail, error.headers)
        case RequestValidationError():
            faults = [f"{each['loc'][-1]}: {each['msg']}" for each in error.errors()]
            return problem(request, 422, "; ".join(faults))
        case SigAtlasError():
            return problem(
                request, 429 if isinstance(error, analyses.BusyError) else 422, str(error)
            )
        case ClientDisconnect():
            return problem(request, 400, "the upload was cut short")
    # This answer is sent from outside the guard.
    return problem(request, 500, "something went wrong. The server's log has the details", HEADERS)


def _is_full(error: Exception) -> bool:
    """By the system's, SQLite's or PostgreSQL's name for it."""
    cause = getattr(error, "orig", error)
    return (
        getattr(cause, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
        or getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL"
        or getattr(cause, "sqlstate", None) == "53100"
    )


def _answer_outage(request: Request, error: Exception) -> Response:
    """The request was sound, and something that the server needs has failed."""
    log.error("A request met an outage", exc_info=error)
    if _is_full(error):
        return problem(request, 507, "the server's disk is full, so nothing was stored")
    part = "the database" if isinstance(error, _DATABASE_ERRORS) else "the server's storage"
    return problem(request, 503, f"{part} is not available. Try again shortly", _RETRY)


def _answer_if_deleted(request: Request, error: Exception) -> Response:
    """An analysis's files may vanish in mid-request, when its owner deletes it."""
    analysis_id = request.path_params.get("analysis_id")
    if analysis_id and not analyses.find(request.app.state.store, analysis_id):
        return problem(request, 404, "this analysis has been deleted")
    return _answer_outage(request, error)


def handle_errors(app: FastAPI) -> None:
    app.add_exception_handler(FileNotFoundError, _answer_if_deleted)
    for outage in (OSError, *_DATABASE_ERRORS):
        app.add_exception_handler(outage, _answer_outage)
    # Starlette logs whatever reaches the handler for Exception.
    for kind in (HTTPException, RequestValidationError, SigAtlasError, ClientDisconnect, Exception):
        app.add_exception_handler(kind, _answer)
