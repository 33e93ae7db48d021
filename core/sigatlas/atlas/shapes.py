"""What the atlas's views are made of. Pages and REST show the same objects."""

from typing import Self
from urllib.parse import quote

from pydantic import BaseModel, Field

from sigatlas.channels import ClassId
from sigatlas.signatures import SignatureSet


class Named(BaseModel):
    """A signature's key."""

    set: str
    type: ClassId
    name: str

    @classmethod
    def of(cls, found: SignatureSet, row: int, **more: object) -> Self:
        return cls(set=found.info.id, type=found.type.id, name=found.members[row].name, **more)

    @property
    def path(self) -> str:
        return signature_path(self.set, self.name, self.type)


def signature_path(set_id: str, name: str, type_id: str) -> str:
    """Of its page, and under `/api/v1` of its entry."""
    return f"/signatures/{set_id}/{quote(name, safe='')}" + f"?type={type_id}" * (
        type_id != "sbs96"
    )


class Similar(Named):
    cosine: float


class Profile(Named):
    profile: list[float] = Field(description="Each channel's probability.")


class Cause(BaseModel):
    title: str
    text: str
    source: str
    genes: list[str]
    through: str | None = Field(
        None, description="The signature that it is taken from, if another."
    )


class Prevalence(BaseModel):
    type: ClassId
    set: str
    cohort: str
    organ: str
    signature: str
    tumours: int
    with_signature: int
    median_mutations: int = Field(description="Among the tumours that have it.")

    @property
    def share(self) -> float:
        return self.with_signature / self.tumours


class Association(BaseModel):
    type: ClassId
    signature: str = Field(description="Of refsig-2020.")
    gene: str
    tumours: int = Field(description="Of the organs in which both are found.")
    with_signature: int
    with_driver: int
    with_both: int
    p: float
    organs: str | None = Field(description="The tumours with both, as in Breast:4,Ovary:9.")
    p_adjusted: float
    significant: bool
    enriched: bool = Field(description="Whether they go together, or else apart.")


class Edge(BaseModel):
    source: str
    target: str
    source_organ: str
    weight: float = Field(description="The source's share of the fit that rebuilds the target.")
    cosine: float = Field(description="Of that fit.")


class Treatment(BaseModel):
    """What was done to cultured cells."""

    compound: str = Field(description="Or the gene that was knocked out.")
    full_name: str | None
    family: str
    dose: str | None
    s9: bool = Field(description="Whether a liver extract was added, to activate the compound.")
