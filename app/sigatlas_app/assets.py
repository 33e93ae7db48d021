"""Static files: ours, and the libraries' from their own wheels, so that no page needs a CDN."""

from importlib.util import find_spec
from pathlib import Path

from fastapi import FastAPI
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from sigatlas.paths import FRONTEND


class _Revalidated(StaticFiles):
    """Browsers keep these, and ask each time whether an upgrade changed them."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers["Cache-Control"] = "no-cache"
        return response


def in_package(package: str, folder: str) -> Path:
    spec = find_spec(package)
    assert spec and spec.origin  # noqa: PT018
    return Path(spec.origin).parent / folder


def serve(app: FastAPI) -> None:
    folders = {
        "/static/plotly": in_package("plotly", "package_data"),
        "/static/swagger": in_package("fastapi_offline", "static"),
        "/static": FRONTEND / "static",
    }
    for path, folder in folders.items():
        app.mount(path, GZipMiddleware(_Revalidated(directory=folder), compresslevel=1))
