"""The atlas's routes. Each page of Explore has one, and a list also comes as `format=tsv`."""

from functools import lru_cache
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from fastapi import APIRouter, Depends, Form, Query, Response, UploadFile
from pydantic import BaseModel

from sigatlas.atlas import entries, finding, graphs
from sigatlas.atlas.library import REFERENCE_SET, Atlas
from sigatlas.atlas.shapes import Association, Edge, Prevalence
from sigatlas.errors import OptionError, listed
from sigatlas.files import InputFile
from sigatlas.names import loose, tidy
from sigatlas.reference.bundled import find_organ
from sigatlas.reference.pack_sets import WithPacks
from sigatlas.tables import frame_tsv, matrix_tsv
from sigatlas_app.api.reference import AnyType, Type, not_found
from sigatlas_app.api.shapes import TSV, Page, attachment
from sigatlas_app.dependencies import TheStore
from sigatlas_app.store import Store

router = APIRouter(tags=["Explore"])

COHORTS = (entries.ALL_COHORTS, "ICGC", "Hartwig", "GEL")


@lru_cache(maxsize=2)
def _atlas_of(store: Store, source: WithPacks) -> Atlas:
    return Atlas(source, store.seeded.atlas_table)


def _atlas(store: TheStore) -> Atlas:
    return _atlas_of(store, store.signatures)


TheAtlas = Annotated[Atlas, Depends(_atlas)]
Format = Annotated[Literal["json", "tsv"], Query(alias="format")]
Share = Annotated[float, Query(ge=0, le=1)]
Words = Annotated[str, Query(max_length=200)]


def _tsv(content: bytes, name: str) -> Response:
    return Response(content, headers=attachment(f"{name}.tsv"), media_type=TSV)


def _table(items: list[Any], shape: type[BaseModel], name: str, form: str) -> Any:
    if form == "json":
        return Page.whole(items)
    columns = [key for key in shape.model_fields if key != "profile"]
    cells = (
        [getattr(value, "name", value) for value in map(vars(each).get, columns)] for each in items
    )
    return _tsv(
        frame_tsv(pl.DataFrame(list(cells), columns, orient="row", infer_schema_length=None)), name
    )


def cohort_named(name: str) -> str:
    if found := [each for each in COHORTS if each.lower() == name.lower()]:
        return found[0]
    raise OptionError(f"there is no cohort {listed([name])}. They are {', '.join(COHORTS)}")


@router.get("/signatures/{set_id}/{name}")
def get_signature(
    atlas: TheAtlas, set_id: str, name: str, type_id: Type = "sbs96"
) -> entries.SignatureEntry:
    """Its profile, and all that the atlas knows of it. `Biliary_2_13` also finds `Biliary_C`."""
    with not_found():
        return entries.signature_entry(atlas, set_id.strip().lower(), name, type_id)


@router.get("/organs/{name}")
def get_organ(atlas: TheAtlas, name: str) -> entries.OrganEntry:
    with not_found():
        return entries.organ_entry(atlas, name)


@router.get("/prevalence", response_model=Page[Prevalence])
def list_prevalence(
    atlas: TheAtlas,
    type_id: Type = "sbs96",
    set_id: Annotated[str, Query(alias="set")] = "",
    cohort: str = "",
    organ: str = "",
    signature: str = "",
    form: Format = "json",
) -> Any:
    """How many tumours of each organ and cohort have each signature, where any has."""
    found = atlas.set(set_id.lower() or REFERENCE_SET, type_id)
    rows = atlas.rows(
        "prevalence", Prevalence, type=type_id, set=found.info.id,
        signature=found.names[found.index(signature)] if signature else None,
        cohort=cohort_named(cohort) if cohort else None,
        organ=find_organ(organ).name if organ else None,
    )  # fmt: skip
    return _table(rows, Prevalence, "prevalence", form)


def find_drivers(atlas: Atlas, gene: str, signature: str, *, suggestive: bool) -> list[Association]:
    """`R3` is RefSigR3."""
    names = {
        loose(name): name
        for name in atlas.table("prevalence").filter(set=REFERENCE_SET)["signature"].unique()
    }
    name = names.get("refsig" + loose(signature).removeprefix("refsig"))
    if signature.strip() and not name:
        raise OptionError(
            f"{listed([signature])} was not tested. Give a name such as RefSig3 or R3"
        )
    rows = atlas.rows(
        "associations", Association, signature=name, significant=None if suggestive else True
    )
    return [each for each in rows if gene.strip().lower() in ("", each.gene.lower())]


@router.get("/drivers", response_model=Page[Association])
def list_drivers(
    atlas: TheAtlas,
    gene: Words = "",
    signature: Words = "",
    suggestive: bool = False,
    type_id: AnyType = "",
    form: Format = "json",
) -> Any:
    """The significant associations. `suggestive` adds all with a p under 0.01 before correction."""
    rows = find_drivers(atlas, gene, signature, suggestive=suggestive)
    return _table(
        [each for each in rows if type_id in ("", each.type)], Association, "drivers", form
    )


@router.get("/network", response_model=graphs.Network)
def get_network(
    atlas: TheAtlas,
    type_id: Type = "sbs96",
    min_weight: Share = 0,
    min_cosine: Share = 0,
    form: Format = "json",
) -> Any:
    """Which organs' signatures rebuild each other. As TSV, its edges."""
    with not_found():
        found = graphs.network_at(atlas, type_id, min_weight, min_cosine)
    return found if form == "json" else _table(found.edges, Edge, "network", form)


@router.get("/network/fit")
def get_edge_fit(
    atlas: TheAtlas, target: Words, organ: Words, type_id: Type = "sbs96"
) -> graphs.EdgeFit:
    with not_found():
        return graphs.edge_fit(atlas, type_id, target, find_organ(organ).name)


@router.get("/tree")
def get_tree(atlas: TheAtlas, type_id: Type = "sbs96") -> graphs.Dendrogram:
    with not_found():
        return graphs.dendrogram(atlas, type_id)


@router.get("/experiments", response_model=Page[entries.Experiment])
def list_experiments(atlas: TheAtlas, type_id: Type = "sbs96", form: Format = "json") -> Any:
    """Mutagens, and with their pack gene knockouts."""
    return _table(entries.experiments(atlas, type_id), entries.Experiment, "experiments", form)


@router.get("/compare", response_model=finding.Comparison)
def compare_signatures(
    atlas: TheAtlas,
    signature: Annotated[list[str], Query(description="Repeated, as in cosmic-3.6/SBS3.")],
    type_id: Type = "sbs96",
    form: Format = "json",
) -> Any:
    found = finding.compare(atlas, signature, type_id)
    names = [f"{each.set}/{each.name}" for each in found.signatures]
    return (
        found
        if form == "json"
        else _tsv(matrix_tsv("signature", names, names, np.array(found.cosines)), "cosines")
    )


@router.get("/similarity", response_model=finding.SetSimilarity)
def compare_sets(
    atlas: TheAtlas, rows: Words, columns: Words, type_id: Type = "sbs96", form: Format = "json"
) -> Any:
    """The cosine of each signature of one set with each of another."""
    found = finding.set_similarity(
        atlas.set(rows.lower(), type_id), atlas.set(columns.lower(), type_id)
    )
    if form == "json":
        return found
    return _tsv(
        matrix_tsv("signature", found.rows, found.columns, np.array(found.cosines)), "cosines"
    )


@router.get("/search", response_model=Page[finding.Hit])
def search(atlas: TheAtlas, q: Words, form: Format = "json") -> Any:
    """By name, cause, organ, gene or compound."""
    return _table(finding.search(atlas, q), finding.Hit, "search", form)


def spectrum_file(
    spectrum: UploadFile | None = None,
    text: Annotated[str, Form(description="The table itself, in place of a file.")] = "",
) -> InputFile:
    if spectrum and spectrum.size:
        content = spectrum.file.read(finding.SPECTRUM_BYTES + 1)
        return finding.spectrum_table(content, tidy(spectrum.filename or ""))
    return finding.spectrum_table(text.encode())


@router.post("/nearest")
def find_nearest(
    atlas: TheAtlas, file: Annotated[InputFile, Depends(spectrum_file)]
) -> Page[finding.Match]:
    """The signatures and tumours most like each spectrum of a table. Nothing is stored."""
    return Page.whole(finding.match(atlas, file))
