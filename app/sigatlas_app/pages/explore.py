"""The atlas's pages that span many signatures."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, Query, Request
from fastapi.responses import RedirectResponse, Response
from starlette.datastructures import QueryParams

from sigatlas.atlas import entries, finding, graphs
from sigatlas.atlas.combinations import LEAST_COSINE
from sigatlas.atlas.library import REFERENCE_SET, Atlas
from sigatlas.atlas.shapes import Prevalence, signature_path
from sigatlas.channels import CLASSES, ClassId
from sigatlas.errors import InputError, OptionError
from sigatlas.figures import atlas as figures
from sigatlas.figures.profiles import profile
from sigatlas.figures.style import Figure, colour
from sigatlas.figures.targets import targets
from sigatlas.files import InputFile
from sigatlas.fitting.choosing import ORGAN_SET
from sigatlas.kernels import Floats
from sigatlas.reference.bundled import organs
from sigatlas.reference.pack_sets import pack_of
from sigatlas.reference.packs import find_pack
from sigatlas.signatures import find_set
from sigatlas_app.api import explore as api
from sigatlas_app.api.explore import Share, TheAtlas, Words
from sigatlas_app.api.reference import Type, not_found
from sigatlas_app.templating import render

router = APIRouter(prefix="/explore")

_MOST_HITS = 100
_MOST_TARGETS = 60


def show(request: Request, atlas: Atlas, page: str, **values: Any) -> Response:
    known: dict[str, Any] = {
        "sets": atlas.infos,
        "packs": atlas.source.installed,
        "cosmic": atlas.newest_cosmic,
    }
    return render(request, f"explore/{page}.html", **known, **values)


def pack_needed(request: Request, atlas: Atlas, set_id: str, type_id: str) -> Response | None:
    """A page that says how to get these signatures, if their pack is missing."""
    pack = pack_of(set_id, type_id)
    if not pack or pack in atlas.source.installed:
        return None
    return show(request, atlas, "needs_pack", pack=find_pack(pack), type_id=type_id)


def _shares(type_id: ClassId, values: Floats | list[float], top: float | None = None) -> Figure:
    return profile(
        CLASSES[type_id], 100 * np.array(values), unit="Share (%)", top=top and 100 * top
    )


@router.get("")
def overview(
    request: Request, atlas: TheAtlas, type_id: Type = "sbs96", cohort: str = "All"
) -> Response:
    cohort = api.cohort_named(cohort)
    rows = atlas.rows("prevalence", Prevalence, type=type_id, set=REFERENCE_SET, cohort=cohort)
    return pack_needed(request, atlas, REFERENCE_SET, type_id) or show(
        request, atlas, "overview", type_id=type_id, cohort=cohort, cohorts=api.COHORTS,
        organs=organs(), tumours={each.organ: each.tumours for each in rows},
        signatures=sorted({each.signature for each in rows}, key=figures.natural),
        figure=figures.overview(rows) if rows else None,
    )  # fmt: skip


@router.get("/network")
def network(
    request: Request,
    atlas: TheAtlas,
    type_id: Type = "sbs96",
    min_weight: Share = graphs.PAPER_WEIGHT,
    min_cosine: Share = LEAST_COSINE,
) -> Response:
    if response := pack_needed(request, atlas, ORGAN_SET, type_id):
        return response
    with not_found():
        names = sorted(atlas.set(REFERENCE_SET, type_id).names, key=figures.natural)
    return show(
        request, atlas, "network", type_id=type_id, min_weight=min_weight, min_cosine=min_cosine,
        least_cosine=LEAST_COSINE, colours=[(name, colour(name)) for name in names],
    )  # fmt: skip


@router.get("/network/fit")
def edge(
    request: Request, atlas: TheAtlas, target: Words, organ: Words, type_id: Type = "sbs96"
) -> Response:
    if response := pack_needed(request, atlas, ORGAN_SET, type_id):
        return response
    fit = api.get_edge_fit(atlas, target, organ, type_id)
    top = max(*fit.target.profile, *fit.model)
    return show(
        request, atlas, "edge", fit=fit, target=_shares(type_id, fit.target.profile, top),
        model=_shares(type_id, fit.model, top),
        parts_shown=[_shares(type_id, each.profile) for each in fit.parts],
    )  # fmt: skip


@router.get("/tree")
def tree(request: Request, atlas: TheAtlas, type_id: Type = "sbs96") -> Response:
    if response := pack_needed(request, atlas, ORGAN_SET, type_id):
        return response
    found = api.get_tree(atlas, type_id)
    labels = [
        f"{name} · {group}" for name, group in zip(found.signatures, found.groups, strict=True)
    ]
    paths = [signature_path(ORGAN_SET, name, type_id) for name in found.signatures]
    figure = figures.dendrogram(atlas.tree(type_id), labels, list(map(colour, found.groups)), paths)
    return show(request, atlas, "tree", type_id=type_id, found=found, figure=figure)


@router.get("/drivers")
def drivers(
    request: Request,
    atlas: TheAtlas,
    gene: Words = "",
    signature: Words = "",
    suggestive: bool = False,
) -> Response:
    try:
        rows, problem = api.find_drivers(atlas, gene, signature, suggestive=suggestive), None
    except OptionError as error:
        rows, problem = [], str(error)
    shown = [each for each in rows if each.enriched][:_MOST_TARGETS]
    shown.sort(key=lambda each: figures.natural(each.signature))
    return show(
        request, atlas, "drivers", rows=rows, gene=gene, signature=signature, suggestive=suggestive,
        figure=targets(shown) if shown else None, organs=organs(), most=_MOST_TARGETS,
        problem=problem,
    )  # fmt: skip


@router.get("/experiments")
def experiments(request: Request, atlas: TheAtlas, type_id: Type = "sbs96") -> Response:
    return show(
        request, atlas, "experiments", type_id=type_id, rows=entries.experiments(atlas, type_id)
    )


@router.get("/compare")
def compare(
    request: Request,
    atlas: TheAtlas,
    signature: Annotated[list[str], Query()] = [],  # noqa: B006 (FastAPI copies it)
    type_id: Type = "sbs96",
    add_set: Words = "",
    add: Words = "",
) -> Response:
    found, problem = finding.compare(atlas, signature, type_id), None

    def query(keys: list[str]) -> str:
        return str(QueryParams([("type", type_id), *(("signature", key) for key in keys)]))

    keys = [f"{each.set}/{each.name}" for each in found.signatures]
    if add:
        try:
            finding.compare(atlas, [*keys, f"{add_set}/{add}"], type_id)
        except OptionError as error:
            problem = str(error)
        else:
            return RedirectResponse(f"/explore/compare?{query([*keys, f'{add_set}/{add}'])}", 303)
    profiles = [each.profile for each in found.signatures]
    return show(
        request, atlas, "compare", type_id=type_id, found=found, keys=keys, query=query,
        problem=problem, add_set=add_set or atlas.newest_cosmic,
        figures=[_shares(type_id, each) for each in profiles],
        difference=_shares(type_id, -np.diff(profiles, axis=0)[0]) if len(profiles) == 2 else None,
    )  # fmt: skip


@router.get("/similarity")
def similarity(
    request: Request,
    atlas: TheAtlas,
    rows: Words = "",
    columns: Words = "",
    type_id: Type = "sbs96",
) -> Response:
    usable = [info.id for info in atlas.infos if type_id in info.types]
    rows, columns = (find_set(atlas.source, each).id if each else "" for each in (rows, columns))
    # The form keeps its sets when the class changes, and they may not have it.
    rows = rows if rows in usable else REFERENCE_SET if REFERENCE_SET in usable else usable[-1]
    columns = columns if columns in usable else atlas.newest_cosmic
    found = finding.set_similarity(atlas.set(rows, type_id), atlas.set(columns, type_id))
    best = [
        (name, max(zip(own, found.columns, strict=True)))
        for name, own in zip(found.rows, found.cosines, strict=True)
    ]
    return show(
        request, atlas, "similarity", type_id=type_id, rows=rows, columns=columns, best=best,
        figure=figures.heatmap(found.rows, found.columns, found.cosines),
    )  # fmt: skip


@router.get("/search")
def search(request: Request, atlas: TheAtlas, q: Words = "") -> Response:
    hits = finding.search(atlas, q)
    return show(request, atlas, "search", q=q, hits=hits[:_MOST_HITS], total=len(hits))


@router.get("/match")
def match_form(request: Request, atlas: TheAtlas) -> Response:
    return show(request, atlas, "match", matches=[], problem=None)


@router.post("/match")
def match(
    request: Request, atlas: TheAtlas, file: Annotated[InputFile, Depends(api.spectrum_file)]
) -> Response:
    try:
        found = [(each, _shares(each.type, each.profile)) for each in finding.match(atlas, file)]
    except InputError as error:
        return show(request, atlas, "match", matches=[], problem=str(error), status=422)
    return show(request, atlas, "match", matches=found, problem=None)
