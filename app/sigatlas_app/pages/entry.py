"""The home, API and data pages, and those that take a key or the operator's token."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, HTTPException, Request
from fastapi.responses import RedirectResponse, Response

from sigatlas.analysis.kinds import KINDS
from sigatlas.figures.profiles import profile
from sigatlas.fitting.choosing import ORGAN_SET
from sigatlas.reference.examples import EXAMPLES
from sigatlas.signatures import load_set
from sigatlas_app.access import KEY_COOKIE, OPERATOR_COOKIE, set_cookie
from sigatlas_app.api.reference import list_packs
from sigatlas_app.dependencies import TheAccess, TheStore
from sigatlas_app.templating import render

router = APIRouter()


@router.get("/")
def home(request: Request, store: TheStore) -> Response:
    organ_set = load_set(store.signatures, ORGAN_SET)
    shown = organ_set.profiles[organ_set.index("Breast_K")]
    return render(
        request,
        "home.html",
        examples={key: each for key, each in EXAMPLES.items() if not KINDS[each.kind].study},
        sets=store.signatures.sets(),
        figure=profile(organ_set.type, 100 * shown, unit="Share (%)"),
    )


@router.get("/docs")
def api_docs(request: Request) -> Response:
    return render(request, "docs.html")


@router.post("/access")
def take_key(
    request: Request,
    access: TheAccess,
    key: Annotated[str, Form()] = "",
    target: Annotated[str, Form()] = "/",
) -> Response:
    if not access.is_key(key.strip()):
        return render(request, "access.html", status=401, target=target, wrong=True)
    is_local = re.fullmatch(r"/(?![/\\])[!-~]*", target)
    response = RedirectResponse(target if is_local else "/", 303)
    if access.key:
        set_cookie(request, response, KEY_COOKIE, access.key)
    return response


@router.get("/operator")
def take_operator_token(request: Request, access: TheAccess, token: str = "") -> Response:
    if not access.is_operator_token(token):
        raise HTTPException(403, "open the operator's link that the server printed when it started")
    response = RedirectResponse("/data#genomes", 303)
    set_cookie(request, response, OPERATOR_COOKIE, token)
    return response


@router.get("/data")
def data(request: Request, store: TheStore, access: TheAccess) -> Response:
    return render(
        request,
        "data.html",
        sets=store.signatures.sets(),
        packs=list_packs(store).items,
        genomes=store.genomes().available(),
        is_operator=access.is_operator(request),
    )


@router.get("/genomes")
def genomes() -> Response:
    return RedirectResponse("/data#genomes", 308)
