"""The routes for signatures, organs, genomes and packs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, BeforeValidator, Field

from sigatlas.channels import ClassId
from sigatlas.errors import OptionError
from sigatlas.reading.labels import labels_for
from sigatlas.reference.bundled import Organ, find_organ, organs
from sigatlas.reference.genomes import Availability
from sigatlas.reference.packs import known_packs
from sigatlas.signatures import SetInfo, SignatureSet, SignatureSource, find_set, load_set
from sigatlas.tables import matrix_tsv
from sigatlas_app.api.shapes import TSV, Page, attachment
from sigatlas_app.dependencies import TheStore, Workspace
from sigatlas_app.store.private_sets import WithPrivate

router = APIRouter(tags=["Reference data"])

Type = Annotated[
    ClassId, BeforeValidator(lambda text: text.lower() or "sbs96"), Query(alias="type")
]
AnyType = Annotated[ClassId | Literal[""], BeforeValidator(str.lower), Query(alias="type")]


def _sets(store: TheStore, workspace: Workspace) -> WithPrivate:
    return WithPrivate(store, workspace)


Sets = Annotated[WithPrivate, Depends(_sets)]


@contextmanager
def not_found() -> Iterator[None]:
    """A name that is part of the path is a missing resource, and not a bad option."""
    try:
        yield
    except OptionError as error:
        raise HTTPException(404, str(error)) from None


def find_signatures(
    source: SignatureSource, set_id: str, type_id: ClassId, organ: str | None
) -> SignatureSet:
    with not_found():
        found = load_set(source, set_id, type_id)
    if organ and not found.organ_specific:
        raise OptionError(f"{found.info.id} is not divided by organ")
    if organ and not (found := found.of_organ(find_organ(organ).name)).members:
        raise HTTPException(404, f"{found.info.id} has no {found.type} signatures for that organ")
    return found


class SignatureInfo(BaseModel):
    set: str
    type: ClassId
    name: str
    organ: str | None
    conversion: dict[str, float] | None = Field(description="Shares by reference signature.")


@router.get("/signature-sets")
def list_signature_sets(source: Sets) -> Page[SetInfo]:
    """The published sets, and then the workspace's private ones."""
    return Page.whole(source.sets())


@router.get("/signature-sets/{set_id}.tsv", response_class=Response)
def get_signature_matrix(
    source: Sets,
    set_id: str,
    type_id: Type = "sbs96",
    organ: str | None = None,
    tool: Literal["", "sigprofiler", "mutationalpatterns"] = "",
) -> Response:
    """With `tool`, in the order and the labels that that tool needs."""
    found = find_signatures(source, set_id, type_id, organ)
    name = f"{found.info.id}.{type_id}.tsv"
    labels = labels_for(tool, found.type)
    text = matrix_tsv("MutationType", [*labels], found.names, found.profiles.T[[*labels.values()]])
    return Response(text, headers=attachment(name), media_type=TSV)


@router.get("/signatures")
def list_signatures(
    source: Sets,
    set_id: Annotated[str | None, Query(alias="set")] = None,
    organ: str | None = None,
    type_id: AnyType = "",
) -> Page[SignatureInfo]:
    """Every signature that matches all the filters given."""
    sets = [find_set(source, set_id)] if set_id else source.sets()
    organ = organ and find_organ(organ).name
    return Page.whole(
        [
            SignatureInfo(set=info.id, type=each, **vars(member))
            for info in sets
            for each in info.types
            if type_id in ("", each)
            for member in source.load(info, each).members
            if not organ or member.organ == organ
        ]
    )


@router.get("/organs")
def list_organs() -> Page[Organ]:
    return Page.whole(organs())


@router.get("/genomes")
def list_genomes(store: TheStore) -> Page[Availability]:
    """The standard builds and the added genomes. The operator installs one with `kind=genome`."""
    return Page.whole(store.genomes().available())


class PackInfo(BaseModel):
    name: str
    title: str
    contents: str
    citation: str
    licence: str
    size: int = Field(description="In bytes.")
    installed: bool


@router.get("/packs")
def list_packs(store: TheStore) -> Page[PackInfo]:
    """The data packs. The operator installs one with `kind=pack`."""
    installed = store.settings.packs().installed()
    return Page.whole(
        [
            PackInfo(**vars(pack), size=pack.size, installed=pack.name in installed)
            for pack in known_packs()
        ]
    )
