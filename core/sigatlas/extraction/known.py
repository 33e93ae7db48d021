"""Known signatures: those that are held fixed, and those that new ones are compared with."""

import numpy as np
from pydantic import BaseModel, Field

from sigatlas.atlas.combinations import alternatives
from sigatlas.atlas.similarity import similarities
from sigatlas.errors import OptionError
from sigatlas.extraction.options import ExtractOptions
from sigatlas.files import InputFile
from sigatlas.fitting.choosing import own_signatures
from sigatlas.fitting.kl import solve
from sigatlas.names import split
from sigatlas.signatures import SignatureSet, SignatureSource, load_set, newest_cosmic

_ALSO_COMPARED = ("refsig-2022", "refsig-2020", "signal-2020")
_CANDIDATES = 8


class Likeness(BaseModel):
    """How one known set explains a new signature."""

    set: str
    nearest: str
    cosine: float
    mix: dict[str, float] = Field(description="One, two or three signatures, and their shares.")
    mix_cosine: float

    @property
    def words(self) -> str:
        parts = (f"{share:.2f} {name}" for name, share in self.mix.items())
        return " + ".join(parts) if len(self.mix) > 1 else next(iter(self.mix))


def known_sets(
    source: SignatureSource, options: ExtractOptions, own: InputFile | None
) -> list[SignatureSet]:
    """The one that the options name comes first, or else the newest COSMIC."""
    usable = [info.id for info in source.sets() if options.type in info.types]
    cosmic = newest_cosmic(source, options.type)
    if own:
        first = own_signatures(own, options.type)
    else:
        first = load_set(source, options.signatures or cosmic, options.type)
    others = [
        each for each in (cosmic, *_ALSO_COMPARED) if each in usable and each != first.info.id
    ]
    return [first, *(load_set(source, each, options.type) for each in others)]


def held(known: SignatureSet, options: ExtractOptions) -> SignatureSet:
    """The fixed signatures, of which there may be none."""
    if options.fixed and not split(options.fixed):
        raise OptionError("fixed: name the signatures, separated by commas")
    return known if (options.fixed or "").lower() == "all" else known.subset(split(options.fixed))


def likeness(signatures: SignatureSet, known: SignatureSet) -> list[Likeness]:
    """For each signature. A mix has as few parts as the atlas's conversion would give it.

    Trying every three of a hundred would take seconds. The parts are sought among the nearest,
    and those that lead a fit of the whole set.
    """
    found = []
    is_blend = np.array([name.startswith("RefSigMIXED") for name in known.names])
    for name, profile in zip(signatures.names, signatures.profiles, strict=True):
        cosines = similarities(known.profiles, profile)
        exposures = solve(known.profiles, 1e4 * profile[None], tolerance=1e-3).exposures[0]
        rows = {
            row
            for scores in (cosines, exposures)
            for row in np.argsort(is_blend - scores / (1 + scores), kind="stable")[:_CANDIDATES]
        }
        parts = known.subset([known.names[row] for row in rows])
        chosen = alternatives(signatures.subset([name]), parts).filter("chosen")
        nearest, cosine = known.names[cosines.argmax()], round(cosines.max(), 4)
        mix = dict(zip(chosen["reference"], chosen["share"].round(4), strict=True))
        found.append(
            Likeness(
                set=known.info.id,
                nearest=nearest,
                cosine=cosine,
                mix=mix or {nearest: 1},
                mix_cosine=round(chosen["cosine"][0], 4) if mix else cosine,
            )
        )
    return found
