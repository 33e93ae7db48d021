"""What is thought to cause each signature."""

from functools import lru_cache

from sigatlas.atlas.library import REFERENCE_SET, Atlas
from sigatlas.atlas.shapes import Cause
from sigatlas.atlas.similarity import similarities
from sigatlas.signatures import SignatureSet

_COSMIC_OF_2022 = "cosmic-3.2"
_ALIKE = 0.8


@lru_cache(maxsize=2)
def _recorded(atlas: Atlas) -> dict[str, Cause]:
    return {
        name: Cause(**row | {"genes": (row["genes"] or "").split()})
        for row in atlas.table("causes").to_dicts()
        for name in row["signatures"].split()
    }


def causes_of(atlas: Atlas, found: SignatureSet, row: int) -> list[Cause]:
    """None means that the cause is unknown."""
    member, set_id = found.members[row], found.info.id
    if treatment := atlas.treatment(set_id, member.name):
        is_gene = treatment.dose is None and treatment.family != "Control"
        what = treatment.full_name or treatment.compound
        text = f"It arose in cultured human stem cells, with {what}{' knocked out' * is_gene}."
        text = "It is the background in untreated cells." if treatment.family == "Control" else text
        genes = [treatment.compound] * is_gene
        return [Cause(title=treatment.family, text=text, source=found.info.citation, genes=genes)]
    if set_id == REFERENCE_SET or set_id.startswith("cosmic"):
        cause = _recorded(atlas).get(member.name)
        is_numbered_after = set_id == REFERENCE_SET and cause and cause.source.startswith("COSMIC")
        if cause and is_numbered_after:
            return [cause.model_copy(update={"through": "the COSMIC signature of its number"})]
        return [cause] if cause else []
    if found.info.reference_set:
        other, shares = atlas.set(found.info.reference_set, found.type.id), member.conversion or {}
        rows = [other.index(name) for name in sorted(shares, key=lambda name: -shares[name])]
    else:  # Signal's numbers of 2022 are COSMIC's as far as COSMIC then went.
        other = atlas.set(_COSMIC_OF_2022, found.type.id)
        rows = [
            at
            for at, name in enumerate(other.names)
            if member.name in (name, name.rstrip("abcd"))
            and similarities(found.profiles[row], other.profiles[at]) >= _ALIKE
        ]
    causes = {
        cause.title: cause.model_copy(
            update={"through": f"{other.members[at].name} of {other.info.id}"}
        )
        for at in rows[::-1]
        for cause in causes_of(atlas, other, at)
    }
    return list(causes.values())[::-1]
