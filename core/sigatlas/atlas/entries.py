"""Everything that the atlas knows of one signature, or of one organ."""

from itertools import groupby

import numpy as np
from pydantic import BaseModel, Field

from sigatlas.atlas.causes import causes_of
from sigatlas.atlas.clustering import Group
from sigatlas.atlas.finding import nearest_in
from sigatlas.atlas.library import REFERENCE_SET, Atlas
from sigatlas.atlas.shapes import (
    Association,
    Cause,
    Edge,
    Named,
    Prevalence,
    Profile,
    Similar,
    Treatment,
)
from sigatlas.atlas.similarity import similarities
from sigatlas.channels import ClassId
from sigatlas.fitting.choosing import ORGAN_SET
from sigatlas.reference.bundled import Organ, find_organ
from sigatlas.signatures import SignatureSet

ALL_COHORTS = "All"


class Alternative(BaseModel):
    shares: dict[str, float]
    cosine: float
    rank: int = Field(description="Among the mixes of its size.")
    published: bool


class Version(Profile):
    cosine: float


class SignatureEntry(Profile):
    organ: str | None
    conversion: dict[str, float] | None = Field(description="Shares by reference signature.")
    alias: str | None = Field(description="Its name by that conversion.")
    channels: list[str]
    causes: list[Cause] = Field(description="None means that it is unknown.")
    treatment: Treatment | None
    nearest: list[Similar] = Field(
        description="In the other sets, and the five of COSMIC's newest."
    )
    prevalence: list[Prevalence]
    alternatives: list[Alternative] = Field([], description="Other conversions that fit it.")
    edges: list[Edge] = Field([], description="The fits of other organs' signatures to it.")
    members: list[Similar] = Field([], description="The organ signatures that it is the mean of.")
    standard_error: list[float] | None = Field(None, description="Of that mean.")
    converted_from: list[Named] = Field([], description="Those that convert to it, even in part.")
    drivers: list[Association] = Field([], description="The significant associations.")
    versions: list[Version] = Field([], description="The same or a split name in each COSMIC.")


def signature_entry(atlas: Atlas, set_id: str, name: str, type_id: ClassId) -> SignatureEntry:
    found = atlas.set(set_id, type_id)
    row, set_id = found.index(name), found.info.id
    member, profile = found.members[row], found.profiles[row]
    nearest = [
        match
        for other in atlas.sets(type_id)
        for match in nearest_in(other, profile, 5 if other.info.id == atlas.newest_cosmic else 1)
        if (match.set, match.name) != (set_id, member.name)
    ]
    own = {"type": type_id, "signature": member.name}
    entry = SignatureEntry.of(
        found, row, profile=profile.tolist(), organ=member.organ, conversion=member.conversion,
        alias=member.alias, channels=list(found.type.labels), causes=causes_of(atlas, found, row),
        treatment=atlas.treatment(set_id, member.name),
        nearest=sorted(nearest, key=lambda each: -each.cosine),
        prevalence=atlas.rows("prevalence", Prevalence, set=set_id, **own),
    )  # fmt: skip
    if set_id == ORGAN_SET:
        entry.alternatives = _alternatives(atlas, entry)
        entry.edges = atlas.rows("network", Edge, type=type_id, target=member.name)
    elif set_id == REFERENCE_SET:
        entry.drivers = atlas.rows("associations", Association, significant=True, **own)
    elif set_id.startswith("cosmic"):
        entry.versions = _versions(atlas, entry)
    _add_members(atlas, entry)
    return entry


def _alternatives(atlas: Atlas, entry: SignatureEntry) -> list[Alternative]:
    rows = atlas.table("alternatives").filter(type=entry.type, signature=entry.name).to_dicts()
    found = []
    for (_, rank, cosine), parts in groupby(rows, lambda r: (r["size"], r["rank"], r["cosine"])):
        shares = {part["reference"]: part["share"] for part in parts}
        is_published = shares.keys() == (entry.conversion or {}).keys()
        found.append(Alternative(shares=shares, cosine=cosine, rank=rank, published=is_published))
    return found


def _versions(atlas: Atlas, entry: SignatureEntry) -> list[Version]:
    """SBS7 was split into SBS7a to SBS7d, and was Signature_7 before."""

    def parts(name: str) -> tuple[str, str]:
        stem = name.replace("Signature_", "SBS").rstrip("abcd")
        return stem, name[-1] if name[-1].isalpha() else ""

    number, letter = parts(entry.name)
    return [
        Version.of(
            other, row, profile=other.profiles[row].tolist(),
            cosine=similarities(other.profiles[row], np.array(entry.profile)),
        )
        for other in atlas.sets(entry.type, superseded=True)
        if other.info.id.startswith("cosmic")
        for row, (own, suffix) in enumerate(map(parts, other.names))
        if own == number and (suffix == letter or not suffix or not letter)
    ]  # fmt: skip


def _add_members(atlas: Atlas, entry: SignatureEntry) -> None:
    members: list[tuple[SignatureSet, int]] = []
    for other in (each for each in atlas.sets(entry.type) if each.info.reference_set == entry.set):
        shares = [(each.conversion or {}).get(entry.name, 0) for each in other.members]
        entry.converted_from += [Named.of(other, row) for row, share in enumerate(shares) if share]
        whole = [row for row, share in enumerate(shares) if share == 1]
        rows = atlas.groups(entry.type)[entry.name] if entry.set == REFERENCE_SET else whole
        members += [(other, row) for row in rows]
    if members:
        profiles = np.array([other.profiles[row] for other, row in members])
        cosines = similarities(profiles, np.array(entry.profile)).tolist()
        entry.members = [
            Similar.of(*each, cosine=c) for each, c in zip(members, cosines, strict=True)
        ]
        entry.members.sort(key=lambda each: -each.cosine)
        if members[1:] and entry.set == REFERENCE_SET:
            group = Group.of(profiles, list(range(len(members))))
            entry.standard_error = group.standard_error.tolist()


class OrganSignature(Profile):
    alias: str | None
    conversion: dict[str, float] | None
    causes: list[str]


class OrganEntry(BaseModel):
    organ: Organ
    signatures: list[OrganSignature]
    prevalence: list[Prevalence]


def organ_entry(atlas: Atlas, name: str) -> OrganEntry:
    organ = find_organ(name)
    sets = (atlas.set(i.id, each) for i in atlas.infos if i.reference_set for each in i.types)
    signatures = [
        OrganSignature.of(
            found, row, profile=found.profiles[row].tolist(), alias=member.alias,
            conversion=member.conversion, causes=[c.title for c in causes_of(atlas, found, row)],
        )
        for found in sets
        for row, member in enumerate(found.members)
        if member.organ == organ.name
    ]  # fmt: skip
    prevalence = atlas.rows("prevalence", Prevalence, organ=organ.name)
    return OrganEntry(organ=organ, signatures=signatures, prevalence=prevalence)


class Experiment(Profile, Treatment):
    nearest_cosmic: Similar


def experiments(atlas: Atlas, type_id: ClassId) -> list[Experiment]:
    """By family and compound."""
    cosmic = atlas.set(atlas.newest_cosmic, type_id)
    found = [
        Experiment.of(
            each, row, profile=profile.tolist(), **dict(treatment),
            nearest_cosmic=nearest_in(cosmic, profile, 1)[0],
        )
        for each in atlas.sets(type_id)
        for row, profile in enumerate(each.profiles)
        if (treatment := atlas.treatment(each.info.id, each.members[row].name))
    ]  # fmt: skip

    def order(each: Experiment) -> tuple[bool, str, str, float]:
        dose = float(each.dose.split()[0]) if each.dose else 0
        return each.family == "Control", each.family, each.compound.casefold(), dose

    return sorted(found, key=order)
