"""The web application."""

from importlib.metadata import version

from fastapi import FastAPI

from sigatlas_app import api, assets, monitoring, pages
from sigatlas_app.access import Access
from sigatlas_app.guard import Guard
from sigatlas_app.problems import handle_errors
from sigatlas_app.store import Store


def create_app(store: Store, access: Access) -> FastAPI:
    app = FastAPI(
        title="SigAtlas",
        version=version("sigatlas"),
        summary="Mutational signatures in cancer: look them up, and fit them to tumours.",
        docs_url=None,
        redoc_url=None,
    )
    app.state.store, app.state.access = store, access
    app.add_middleware(Guard, access, store.settings.max_upload_mb)
    monitoring.watch(app, store)
    handle_errors(app)
    app.include_router(api.router)
    app.include_router(monitoring.router, responses=api.PROBLEMS)
    app.include_router(pages.router, include_in_schema=False)
    assets.serve(app)
    return app
