"""Finding signatures: by words, by likeness to a spectrum, and side by side."""

import re
from functools import lru_cache
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from sigatlas.atlas.causes import causes_of
from sigatlas.atlas.library import REFERENCE_SET, Atlas
from sigatlas.atlas.shapes import Association, Profile, Similar, signature_path
from sigatlas.atlas.similarity import similarities
from sigatlas.channels import CLASSES, ClassId
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.files import InputFile
from sigatlas.kernels import Floats
from sigatlas.names import loose
from sigatlas.reading.labels import channel_of
from sigatlas.reading.matrix import NoMatrixError
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reference.bundled import organs
from sigatlas.signatures import SignatureSet

MOST_COMPARED = 12
MOST_SPECTRA = 10
SPECTRUM_BYTES = 60_000

_NEAREST = 10
_SPELLINGS = {"aging": "ageing", "artifact": "artefact", "ovarian": "ovary", "gastric": "stomach"}
_NOISE = ("cancer", "tumor", "tumour", "signature", "signatures")


def nearest_in(found: SignatureSet, profile: Floats, most: int) -> list[Similar]:
    cosines = similarities(found.profiles, profile)
    rows = np.argsort(-cosines, kind="stable")[:most].tolist()
    return [Similar.of(found, row, cosine=cosines[row]) for row in rows]


class Hit(BaseModel):
    kind: Literal["organ", "signature"]
    name: str
    set: str | None
    type: ClassId | None
    about: str = Field(description="Its causes, and the drivers that it goes with.")
    path: str = Field(description="Of its page.")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


@lru_cache(maxsize=2)
def _index(atlas: Atlas) -> list[tuple[Hit, set[str], str]]:
    """Each hit, its own names, and all the words that find it, each between spaces."""
    titles, found = {}, []

    def add(hit: Hit, names: list[str], *more: str) -> None:
        words = _words(" ".join([*names, hit.about, *more])) + [loose(name) for name in names]
        found.append((hit, {loose(name) for name in names}, f" {' '.join(words)} "))

    for organ in organs():
        path, titles[organ.name] = f"/explore/organs/{organ.name}", organ.title
        hit = Hit(kind="organ", name=organ.title, set=None, type=None, about="", path=path)
        add(hit, [organ.name, organ.title, *organ.pcawg, *organ.tcga])
    drivers = atlas.rows("associations", Association, significant=True, enriched=True)
    sets = [each for name in CLASSES for each in atlas.sets(CLASSES[name].id)]
    sets.append(atlas.set("cosmic-2", "sbs96"))  # Its names are its own.
    for each in sorted(sets, key=lambda each: each.organ_specific):
        for row, member in enumerate(each.members):
            causes, set_id = causes_of(atlas, each, row), each.info.id
            genes = [
                d.gene
                + f" (in {(d.organs or '').partition(':')[0]})" * ("," not in (d.organs or ""))
                for d in drivers
                if (set_id, d.signature) == (REFERENCE_SET, member.name)
            ]
            about = "; ".join(cause.title for cause in causes) or "Cause unknown"
            hit = Hit(
                kind="signature", name=member.name, set=set_id, type=each.type.id,
                about=about + f". Goes with {', '.join(genes)}" * bool(genes),
                path=signature_path(set_id, member.name, each.type.id),
            )  # fmt: skip
            said = [word for cause in causes for word in (cause.text, *cause.genes)]
            names = [member.name, *filter(None, [member.alias])]
            if family := re.fullmatch(r"(SBS\d+)[a-d]", member.name):
                names.append(family[1])
            add(hit, names, set_id, titles.get(member.organ or "", ""), *said)
    return found


def search(atlas: Atlas, query: str) -> list[Hit]:
    """What has that name, and then all those words. One with no digit may start a longer word."""
    name = loose(query)
    asked = [_SPELLINGS.get(word, word) for word in _words(query)[:10] if word not in _NOISE]
    words = [f" {word}" + " " * bool(re.search(r"\d", word)) for word in asked]
    if not words:
        return []
    named = [hit for hit, names, _ in _index(atlas) if name in names]
    if named and re.search(r"\d", name):  # "SBS 3" is one word.
        words = [f" {name} "]
    return named + [
        hit
        for hit, names, text in _index(atlas)
        if all(word in text for word in words) and name not in names
    ]


class NearTumour(BaseModel):
    sample: str
    cancer_type: str
    mutations: int
    cosine: float


class Match(BaseModel):
    name: str
    type: ClassId
    profile: list[float]
    signatures: list[Similar]
    tumours: list[NearTumour] | None = Field(description="PCAWG's, with the pcawg pack.")


def spectrum_table(content: bytes, name: str = "") -> InputFile:
    """Two columns that were copied without their header get one."""
    first = re.match(rb"\s*([!-+.-:<-~-]+)([\t,; ]) *[\d.,eE+-]+%?\s*\n", content)
    if first and channel_of(first[1].decode()):
        content = b"channel" + first[2] + b"The_spectrum\n" + content
    return InputFile.of(
        name or "the spectrum", content if b"\0" in content else content.replace(b"%", b"")
    )


def match(atlas: Atlas, file: InputFile) -> list[Match]:
    """For each spectrum of a table, in counts or shares, the nearest signatures and tumours."""
    if file.size > SPECTRUM_BYTES:
        raise InputError(
            file.name, f"it is over {SPECTRUM_BYTES // 1000} kB, the limit for spectra"
        )
    try:
        spectra, found = read_signatures(file), []
    except NoMatrixError:
        problem = "it needs its channels' labels, such as A[C>A]A, as tools order them differently"
        raise InputError(file.name, problem) from None
    if len(spectra.members) > MOST_SPECTRA:
        raise InputError(file.name, f"it has over {MOST_SPECTRA} spectra, the limit")
    type_id = spectra.type.id
    for name, profile in zip(spectra.names, spectra.profiles, strict=True):
        # A few from each set, or one organ signature's many look-alikes would fill the list.
        near = [each for other in atlas.sets(type_id) for each in nearest_in(other, profile, 3)]
        near.sort(key=lambda each: -each.cosine)
        tumours = _nearest_tumours(atlas, type_id, profile)
        found.append(
            Match(
                name=name, type=type_id, profile=profile.tolist(), signatures=near, tumours=tumours
            )
        )
    return found


def _nearest_tumours(atlas: Atlas, type_id: ClassId, profile: Floats) -> list[NearTumour] | None:
    if not (tumours := atlas.tumours(type_id)):
        return None
    cosines, found = similarities(tumours.counts, profile), []
    for row in np.argsort(-cosines, kind="stable")[:_NEAREST].tolist():
        cancer_type, _, sample = tumours.samples[row].rpartition("::")
        total, cosine = tumours.totals[row], cosines[row]
        found.append(
            NearTumour(sample=sample, cancer_type=cancer_type, mutations=total, cosine=cosine)
        )
    return found


class Comparison(BaseModel):
    signatures: list[Profile]
    cosines: list[list[float]]


def compare(atlas: Atlas, keys: list[str], type_id: ClassId) -> Comparison:
    """Each key is a set and a name, as in `cosmic-3.6/SBS3`."""
    if len(keys) > MOST_COMPARED:
        raise OptionError(f"compare at most {MOST_COMPARED} signatures at once")
    found = {}
    for key in keys:
        set_id, slash, name = key.partition("/")
        if not slash:
            raise OptionError(f"{listed([key])} must be a set and a name, as in cosmic-3.6/SBS3")
        own = atlas.set(set_id.strip().lower(), type_id)
        row = own.index(name.strip())
        found[own.info.id, row] = Profile.of(own, row, profile=own.profiles[row].tolist())
    profiles = np.array([each.profile for each in found.values()])
    cosines = similarities(profiles, profiles).tolist() if found else []
    return Comparison(signatures=list(found.values()), cosines=cosines)


class SetSimilarity(BaseModel):
    rows: list[str]
    columns: list[str]
    cosines: list[list[float]]


def set_similarity(rows: SignatureSet, columns: SignatureSet) -> SetSimilarity:
    cosines = similarities(rows.profiles, columns.profiles).round(4).tolist()
    return SetSimilarity.model_construct(rows=rows.names, columns=columns.names, cosines=cosines)
