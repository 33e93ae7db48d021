"""The web application."""

from importlib.metadata import version

from fastapi import FastAPI
from sqlalchemy import select

from sigatlas_app import api, assets, pages
from sigatlas_app.access import Access
from sigatlas_app.dependencies import TheStore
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
    handle_errors(app)
    app.include_router(api.router)
    app.include_router(pages.router, include_in_schema=False)
    assets.serve(app)

    @app.get("/healthz", tags=["Server"], responses=api.PROBLEMS)
    def health(store: TheStore) -> dict[str, str]:
        """Answers 200 when the server can take an upload."""
        with store.database.read() as session:
            session.execute(select(1))
        return {"status": "ok"}

    return app
