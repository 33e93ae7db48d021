"""Each request's time, as a metric and a log line. They name its route, as its path is a secret."""

import logging
import time
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sigatlas_app.api import PREFIX

_BUCKETS = (0.01, 0.05, 0.25, 1, 5, 30)

log = logging.getLogger(__name__)


def request_seconds(registry: CollectorRegistry) -> Histogram:
    about = "Requests that this web process answered."
    labels = ("method", "route", "status")
    return Histogram("sigatlas_request_seconds", about, labels, registry=registry, buckets=_BUCKETS)


def _route(scope: Scope) -> str:
    """A route does not know the prefix that its router was included under."""
    if not (path := str(getattr(scope.get("route"), "path", ""))):
        return "other"
    return PREFIX + path.removeprefix(PREFIX) if scope["path"].startswith(PREFIX) else path


class Observer:
    def __init__(self, app: ASGIApp, seconds: Histogram) -> None:
        self._app, self._seconds = app, seconds

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        start, status = time.perf_counter(), 500

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, noting)
        finally:
            seconds = time.perf_counter() - start
            request = {
                "method": scope["method"] if scope["method"] in HTTPMethod.__members__ else "other",
                "route": _route(scope),
                "status": status,
            }
            self._seconds.labels(**request).observe(seconds)
            log.info("A request was answered", extra=request | {"seconds": round(seconds, 4)})
