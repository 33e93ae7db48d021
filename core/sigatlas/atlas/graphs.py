"""The organ signatures of 2020 as a network and as a tree."""

from functools import lru_cache

import numpy as np
from pydantic import BaseModel, Field

from sigatlas.atlas.library import Atlas
from sigatlas.atlas.shapes import Edge, Profile
from sigatlas.channels import ClassId
from sigatlas.errors import OptionError, listed
from sigatlas.fitting.choosing import ORGAN_SET
from sigatlas.kernels import Floats

PAPER_WEIGHT = 0.65
"""Figs 2k and 3 show the edges of this weight or more."""

_STEPS = 250


class Node(BaseModel):
    name: str
    organ: str
    alias: str
    reference: str = Field(description="The reference signature that most of it converts to.")
    x: float
    y: float


class Network(BaseModel):
    nodes: list[Node] = Field(description="With any `min_weight`, only those that have an edge.")
    edges: list[Edge]


def _layout(attraction: Floats) -> Floats:
    """Fruchterman and Reingold's springs, with a pull to the centre that keeps islands near."""
    places = np.random.default_rng(0).normal(size=(len(attraction), 2)) @ [1, 1j] * 5
    for heat in np.geomspace(3, 0.02, _STEPS):
        apart = places[:, None] - places
        distance = np.abs(apart) + 1e-3
        force = (apart * (1 / distance**2 - attraction * distance)).sum(axis=1) - 0.6 * places
        places += force * np.minimum(1, heat / (np.abs(force) + 1e-9))
    return np.column_stack([places.real, places.imag])


@lru_cache(maxsize=4)
def _whole(atlas: Atlas, type_id: ClassId) -> Network:
    found = atlas.set(ORGAN_SET, type_id)
    edges = atlas.rows("network", Edge, type=type_id)
    row = {name: at for at, name in enumerate(found.names)}
    attraction = np.zeros((len(row), len(row)))
    for edge in edges:
        attraction[row[edge.source], row[edge.target]] = 0.1 * edge.weight**4
    nodes = []
    for member, (x, y) in zip(
        found.members, _layout(attraction + attraction.T).round(2), strict=True
    ):
        shares = member.conversion or {}
        reference = max(shares, key=shares.__getitem__)
        nodes.append(
            Node(
                name=member.name,
                organ=member.organ,
                alias=member.alias,
                reference=reference,
                x=x,
                y=y,
            )
        )
    return Network(nodes=nodes, edges=edges)


def network_at(
    atlas: Atlas, type_id: ClassId, min_weight: float = 0, min_cosine: float = 0
) -> Network:
    whole = _whole(atlas, type_id)
    edges = [
        each for each in whole.edges if each.weight >= min_weight and each.cosine >= min_cosine
    ]
    linked = {name for each in edges for name in (each.source, each.target)}
    nodes = [each for each in whole.nodes if each.name in linked or not min_weight]
    return Network.model_construct(nodes=nodes, edges=edges)


class Part(Profile):
    weight: float


class EdgeFit(BaseModel):
    target: Profile
    organ: str
    parts: list[Part]
    model: list[float]
    cosine: float


def edge_fit(atlas: Atlas, type_id: ClassId, target: str, organ: str) -> EdgeFit:
    """The fit behind the edges that lead from `organ` to `target`."""
    found = atlas.set(ORGAN_SET, type_id)
    row = found.index(target)
    edges = atlas.rows("network", Edge, type=type_id, target=found.names[row], source_organ=organ)
    if not edges:
        raise OptionError(f"no fit of {listed([organ])}'s signatures rebuilds {found.names[row]}")
    rows, weights = [found.index(each.source) for each in edges], [each.weight for each in edges]
    return EdgeFit(
        target=Profile.of(found, row, profile=found.profiles[row].tolist()),
        organ=organ,
        parts=[
            Part.of(found, at, profile=found.profiles[at].tolist(), weight=weight)
            for at, weight in zip(rows, weights, strict=True)
        ],
        model=(weights @ found.profiles[rows]).tolist(),
        cosine=edges[0].cosine,
    )


class Dendrogram(BaseModel):
    signatures: list[str]
    groups: list[str] = Field(description="The reference signature that each is a member of.")
    merges: list[tuple[int, int, float]] = Field(
        description="Two nodes and their cosine distance. Nodes count the signatures, then these."
    )


def dendrogram(atlas: Atlas, type_id: ClassId) -> Dendrogram:
    names = atlas.set(ORGAN_SET, type_id).names
    group = {row: name for name, rows in atlas.groups(type_id).items() for row in rows}
    groups = [group[row] for row in range(len(names))]
    return Dendrogram(signatures=names, groups=groups, merges=atlas.tree(type_id).merges)
