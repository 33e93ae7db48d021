"""From a user's options to the signatures that are fitted."""

import numpy as np

from sigatlas.channels import SBS96
from sigatlas.errors import InputError, OptionError
from sigatlas.files import InputFile
from sigatlas.kernels import Floats
from sigatlas.names import split
from sigatlas.options import FitOptions
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reference.builds import Build
from sigatlas.reference.bundled import abundances, find_organ
from sigatlas.reference.territory import NO_SITES, Territory
from sigatlas.signatures import SignatureSet, SignatureSource, load_set

ORGAN_SET = "signal-2020"


def choose_signatures(
    source: SignatureSource, options: FitOptions, own: InputFile | None = None
) -> tuple[SignatureSet, list[str]]:
    """The signatures, and notes on anything that was asked for and could not be had."""
    organ = find_organ(options.organ) if options.organ else None
    if own:
        chosen = read_signatures(own)
        if chosen.type.id != options.type:
            problem = f"its signatures are {chosen.type}, and the type option is {options.type}"
            raise InputError(own.name, problem)
    else:
        usable = [info.id for info in source.sets() if options.type in info.types]
        cosmic = next(set_id for set_id in usable if set_id.startswith("cosmic"))
        default = ORGAN_SET if organ and ORGAN_SET in usable else cosmic
        chosen = load_set(source, options.signatures or default, options.type)

    notes = []
    if organ and chosen.organ_specific:
        if not options.subset:
            chosen = chosen.of_organ(organ.name)
    elif organ:
        notes.append(f"{chosen.info.id} is not divided by organ, so {organ.name} changed nothing.")
    elif chosen.organ_specific and not options.subset:
        raise OptionError(f"{chosen.info.id} is fitted one organ at a time. Choose an organ")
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
