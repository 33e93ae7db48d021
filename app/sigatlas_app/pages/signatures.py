"""The pages of a set, a signature and an organ."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request
from fastapi.responses import Response

from sigatlas.atlas import entries
from sigatlas.atlas.clustering import Tree
from sigatlas.atlas.finding import nearest_in
from sigatlas.atlas.library import REFERENCE_SET, Atlas
from sigatlas.atlas.shapes import Named, Prevalence, signature_path
from sigatlas.channels import CLASSES
from sigatlas.figures import atlas as figures
from sigatlas.figures import style
from sigatlas.figures.profiles import profile
from sigatlas.figures.targets import targets
from sigatlas.fitting.choosing import ORGAN_SET
from sigatlas.reference.bundled import find_organ, organs
from sigatlas.signatures import find_set
from sigatlas_app.api.explore import TheAtlas, get_organ, get_signature
from sigatlas_app.api.reference import Type, find_signatures, not_found
from sigatlas_app.pages.explore import pack_needed, show

router = APIRouter()

_OUTSIDERS = 6
_MOST_LEAVES = 60


@router.get("/signatures")
def signature_list(
    request: Request,
    atlas: TheAtlas,
    set_id: Annotated[str, Query(alias="set")] = ORGAN_SET,
    type_id: Type = "sbs96",
    organ: str = "",
) -> Response:
    if response := pack_needed(request, atlas, set_id, type_id):
        return response
    # The form keeps its other menus when the set changes, and the new set may not have them.
    with not_found():
        info = find_set(atlas.source, set_id)
    type_id = type_id if type_id in info.types else info.types[0]
    present = {member.organ for member in atlas.set(info.id, type_id).members}
    asked = find_organ(organ).name if organ else ""
    organ = asked if asked in present else ""
    return show(
        request,
        atlas,
        "signatures",
        organs=[each for each in organs() if each.name in present],
        organ=organ,
        lacks=asked if asked != organ and None not in present else "",
        found=find_signatures(atlas.source, info.id, type_id, organ),
    )


@router.get("/signatures/{set_id}/{name}")
def signature_page(
    request: Request, atlas: TheAtlas, set_id: str, name: str, type_id: Type = "sbs96"
) -> Response:
    if response := pack_needed(request, atlas, set_id, type_id):
        return response
    entry = get_signature(atlas, set_id, name, type_id)
    found, values = atlas.set(entry.set, type_id), np.array(entry.profile)
    errors = 100 * np.array(entry.standard_error) if entry.standard_error else None
    shown: dict[str, Any] = {
        "profile": profile(found.type, 100 * values, unit="Share (%)", errors=errors)
    }
    overall = [each for each in entry.prevalence if each.cohort == entries.ALL_COHORTS]
    if overall[1:]:
        paths = [f"/explore/organs/{each.organ}" for each in overall]
        shown["prevalence"] = figures.prevalence(overall, [each.organ for each in overall], paths)
    if entry.members[1:]:
        shown["spread"] = figures.spread(entry.members)
    if entry.members:
        shown["dendrogram"] = _dendrogram(atlas, entry)
    if drivers := [each for each in entry.drivers if each.enriched]:
        shown["drivers"] = targets(drivers)
    return show(
        request,
        atlas,
        "signature",
        found=found,
        entry=entry,
        overall=overall,
        organs={each.name: each for each in organs()},
        peaks=[(entry.channels[at], values[at]) for at in (-values).argsort(kind="stable")[:3]],
        figures=shown,
    )


def _dendrogram(atlas: Atlas, entry: entries.SignatureEntry) -> style.Figure:
    """Its members, among the few other organ signatures that come closest."""
    members = {(each.set, each.name): each for each in entry.members[:_MOST_LEAVES]}
    own = atlas.set(entry.members[0].set, entry.type)
    near = nearest_in(own, np.array(entry.profile), len(entry.members) + _OUTSIDERS)
    inside = {each.name for each in entry.members}
    leaves: list[Named] = [
        *members.values(),
        *[e for e in near if e.name not in inside][:_OUTSIDERS],
    ]
    if entry.set == REFERENCE_SET:
        tree = atlas.tree(entry.type).pruned([own.index(each.name) for each in leaves])
    else:
        sets = [atlas.set(each.set, each.type) for each in leaves]
        tree = Tree(
            np.array([s.profiles[s.index(e.name)] for s, e in zip(sets, leaves, strict=True)])
        )
    colours = [style.ACCENT if each.name in inside else style.UNASSIGNED for each in leaves]
    names, paths = [each.name for each in leaves], [each.path for each in leaves]
    return figures.dendrogram(tree, names, colours, paths)


@router.get("/explore/organs/{name}")
def organ_page(request: Request, atlas: TheAtlas, name: str) -> Response:
    entry = get_organ(atlas, name)
    overall: dict[tuple[str, str], list[Prevalence]] = {}
    for row in (each for each in entry.prevalence if each.cohort == entries.ALL_COHORTS):
        overall.setdefault((row.type, row.set), []).append(row)
    bars = {
        type_id: figures.prevalence(
            rows, [each.signature for each in rows],
            [signature_path(set_id, each.signature, type_id) for each in rows],
        )
        for (type_id, set_id), rows in overall.items()
        if set_id == REFERENCE_SET
    }  # fmt: skip
    own = {each.signature: each for each in overall.get(("sbs96", ORGAN_SET), ())}
    cohorts = {each.cohort: each.tumours for each in entry.prevalence if each.type == "sbs96"}
    return show(
        request, atlas, "organ", entry=entry, bars=bars, own=own, cohorts=cohorts, classes=CLASSES
    )
