"""The checks that every request passes, and the headers that every response carries."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sigatlas_app.access import HEADERS, KEY_HEADER, Access
from sigatlas_app.problems import problem, wants_page
from sigatlas_app.templating import render

_WITHOUT_KEY = ("/healthz", "/access", "/operator")
_SMALL_BODY = 1 << 16


def _host(request: Request) -> str:
    try:
        return urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
    except ValueError:
        return ""


def _is_cross_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


class Guard:
    def __init__(self, app: ASGIApp, access: Access, max_upload_mb: int) -> None:
        self._app, self._access, self._max_upload = app, access, max_upload_mb << 20

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        is_upload = scope["path"].startswith("/api/") and request.headers.get(
            "content-type", ""
        ).startswith("multipart/")
        limit = self._max_upload if is_upload else _SMALL_BODY
        too_large = f"the request is larger than the limit of {limit >> 10:,} kB"
        if is_upload:
            too_large = f"the upload is larger than this server's limit of {limit >> 20:,} MB"
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise HTTPException(413, too_large)
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(request)
        if not refusal and int(request.headers.get("content-length", 0)) > limit:
            refusal = problem(request, 413, too_large)
        return await (refusal or self._app)(scope, limited, with_headers)

    def _refusal(self, request: Request) -> Response | None:
        path = request.scope["path"]
        if not self._access.knows_host(_host(request)):
            detail = "this server does not answer to that host name. See SIGATLAS_ALLOWED_HOSTS"
            return problem(request, 400, detail)
        if request.method not in ("GET", "HEAD") and _is_cross_site(request):
            return problem(request, 403, "another site may not send requests here")
        if path in _WITHOUT_KEY or path.startswith("/static/") or self._access.admits(request):
            return None
        if wants_page(request):
            target = request.url.path + (f"?{request.url.query}" if request.url.query else "")
            return render(request, "access.html", status=401, target=target)
        return problem(request, 401, f"this server needs its access key, in {KEY_HEADER}")
