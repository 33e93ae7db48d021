"""From a user's options to the signatures that are fitted."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from sigatlas.channels import SBS96, ClassId
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.files import InputFile
from sigatlas.kernels import Floats
from sigatlas.names import split
from sigatlas.options import FitOptions
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reference.builds import Build
from sigatlas.reference.bundled import abundances, find_organ
from sigatlas.reference.territory import NO_SITES, Territory
from sigatlas.signatures import SignatureSet, SignatureSource, load_set, newest_cosmic

ORGAN_SET = "signal-2020"


@dataclass(frozen=True)
class Organs:
    each: list[str | None]
    """Each sample's, where it is known."""
    are_asked: bool
    """Whether the options or the sample sheet gave them all, and not a catalogue's own column."""
    lacking: list[str] = field(default_factory=list)
    """The samples with none."""
    are_guesses: bool = False
    """Before the files are read, `each` is every organ that they might name."""

    @classmethod
    def of(cls, options: FitOptions) -> "Organs":
        organ = find_organ(options.organ).name if options.organ else None
        return cls([organ], are_asked=bool(organ))

    @property
    def distinct(self) -> list[str]:
        return sorted(set(filter(None, self.each)))


def _without(signatures: SignatureSet, organs: Organs) -> list[str]:
    known = {each.organ for each in signatures.members}
    return [] if organs.are_guesses else [name for name in organs.distinct if name not in known]


def own_signatures(file: InputFile, type_id: ClassId) -> SignatureSet:
    found = read_signatures(file)
    if found.type.id != type_id:
        problem = f"its signatures are {found.type}, and the type option is {type_id}"
        raise InputError(file.name, problem)
    return found


def choose_signatures(
    source: SignatureSource,
    options: FitOptions,
    own: InputFile | None = None,
    organs: Organs | None = None,
    *,
    uses_organ: Callable[[SignatureSet], bool] = lambda signatures: False,
) -> tuple[SignatureSet, list[str]]:
    """The signatures, and notes on anything that was asked for and could not be had.

    `uses_organ` says whether the method heeds the organ with a set that is not divided by it.
    """
    organs = organs or Organs.of(options)
    if own:
        chosen = own_signatures(own, options.type)
    else:
        usable = [info.id for info in source.sets() if options.type in info.types]
        cosmic = newest_cosmic(source, options.type)
        default = ORGAN_SET if organs.are_asked and ORGAN_SET in usable else cosmic
        if default == ORGAN_SET and _without(load_set(source, default, options.type), organs):
            default = cosmic
        chosen = load_set(source, options.signatures or default, options.type)

    notes, named = [], organs.distinct
    if chosen.organ_specific and not options.subset:
        if None in organs.each:
            whose = f" for {listed(organs.lacking)}" if named else ""
            problem = f"{chosen.info.id} is fitted one organ at a time"
            raise OptionError(f"{problem}. Choose an organ{whose}")
        if absent := _without(chosen, organs):
            raise OptionError(
                f"{chosen.info.id} has no {chosen.type} signatures for {listed(absent)}"
            )
        chosen = chosen.of_organ(*named)
        notes += ["Each sample was fitted with its own organ's signatures."] * (len(named) > 1)
    elif named and not chosen.organ_specific:
        note = f"{chosen.info.id} is not divided by organ"
        is_heeded = uses_organ(chosen)
        note += "." if is_heeded else f", so {listed(named)} changed nothing."
        was_passed_over = not (own or options.signatures) and ORGAN_SET in usable
        if was_passed_over and organs.are_asked:
            note += f" It was used as {ORGAN_SET} lacks {chosen.type} signatures for an organ."
        elif was_passed_over:
            what = "give every sample an organ" if organs.lacking else f"choose {ORGAN_SET}"
            note += f" To fit each sample with its organ's signatures, {what}."
        notes += [note] * (was_passed_over or not is_heeded)
    if options.subset:
        if not split(options.subset):
            raise OptionError("subset: name the signatures, separated by commas")
        chosen = chosen.subset(split(options.subset))
    return chosen, notes


def rescaling(
    signatures: SignatureSet, build: Build | None, assay: str | Territory
) -> tuple[Floats | None, list[str]]:
    """Each channel's sites in what was sequenced, over its sites in the signatures' own genome.

    None means that the two are alike. The notes say what was assumed. A user's own signatures
    are taken to describe whole genomes of the samples' build.
    """
    notes = []
    if build and build.species != "human" and signatures.info.genome:
        notes.append(f"{signatures.info.id} describes human tumours. These are {build.species}.")
    if signatures.type is not SBS96:
        if assay != "genome":
            notes.append(f"{signatures.type} signatures are not rescaled to the assay.")
        return None, notes
    unknown = signatures.info.genome if assay == "genome" else "GRCh38"
    target = build.abundances if build else unknown
    origin = signatures.info.genome or target
    if not target or not origin or (origin, "genome") == (target, assay):
        return None, notes
    if isinstance(assay, Territory):
        sites = np.maximum(assay.abundances, NO_SITES)
        words = f"{assay.name} ({assay.bases:,} bases)"
    else:
        sites, words = abundances(target, assay), f"the {target} {assay}"
        words += f", which stands in for {build.name}'s" if build and build.name != target else ""
    notes.append(f"Signatures were rescaled to the trinucleotide content of {words}.")
    return sites / abundances(origin, "genome"), notes


def adapt_signatures(
    signatures: SignatureSet, build: Build | None, assay: str | Territory
) -> tuple[SignatureSet, list[str]]:
    """Rescale to the trinucleotide content of what was sequenced, and say what was done."""
    factors, notes = rescaling(signatures, build, assay)
    return signatures.rescaled(factors), notes
