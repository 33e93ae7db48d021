"""The list of a set's signatures, and each signature's page."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response

from sigatlas.figures.profiles import channel_colours, profile
from sigatlas.fitting.choosing import ORGAN_SET
from sigatlas.reference.bundled import organs
from sigatlas.signatures import find_set, load_set
from sigatlas_app.api.reference import Type, find_signatures, not_found
from sigatlas_app.dependencies import TheStore
from sigatlas_app.templating import render

router = APIRouter()


@router.get("/signatures")
def signature_list(
    request: Request,
    store: TheStore,
    set_id: Annotated[str, Query(alias="set")] = ORGAN_SET,
    type_id: Type = "sbs96",
    organ: str = "",
) -> Response:
    # The form keeps its other menus when the set changes, and the new set may not have them.
    with not_found():
        info = find_set(store.signatures, set_id)
    type_id = type_id if type_id in info.types else info.types[0]
    has_organs = store.signatures.load(info, type_id).organ_specific
    found = find_signatures(store, set_id, type_id, organ if has_organs else None)
    heights = (40 * found.profiles / found.profiles.max(axis=1, keepdims=True)).round().astype(int)
    return render(
        request,
        "signatures.html",
        sets=store.signatures.sets(),
        organs=organs() if has_organs else [],
        organ=found.members[0].organ if organ and has_organs else "",
        found=found,
        sketches=[_sketch(row, channel_colours(found.type)) for row in heights.tolist()],
    )


def _sketch(heights: list[int], colours: list[str]) -> dict[str, str]:
    """A small profile as one SVG path for each colour."""
    paths = dict.fromkeys(colours, "")
    for x, (height, colour) in enumerate(zip(heights, colours, strict=True)):
        paths[colour] += f"M{x}.5 40v-{height}" if height else ""
    return paths


@router.get("/signatures/{set_id}/{name}")
def signature_page(
    request: Request, store: TheStore, set_id: str, name: str, type_id: Type = "sbs96"
) -> Response:
    with not_found():
        found = load_set(store.signatures, set_id, type_id)
        row = found.index(name)
    member = found.members[row]
    converted_here = [
        (info, other)
        for info in store.signatures.sets()
        if info.reference_set == found.info.id
        for other in store.signatures.load(info, type_id).members
        if member.name in (other.conversion or {})
    ]
    values = found.profiles[row]
    return render(
        request,
        "signature.html",
        found=found,
        member=member,
        converted_here=converted_here,
        peaks=[(found.type.labels[i], values[i]) for i in (-values).argsort(kind="stable")[:3]],
        figure=profile(found.type, 100 * values, unit="Share (%)"),
    )
